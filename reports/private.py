"""Marks a result's field as holding a path, a commit subject or prompt text.

Written `title: Private[str | None]`. An interface other than the command line withholds these.
"""

from typing import Annotated, TypeVar

T = TypeVar("T")
PRIVATE = "private"
Private = Annotated[T, PRIVATE]
