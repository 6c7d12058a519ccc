"""Marks a result's field as holding a path, a commit subject or prompt text.

Written `title: Private[str | None]`. An interface other than the command line withholds these.
"""

from typing import Annotated, TypeVar

from msgspec import Meta

T = TypeVar("T")
PRIVATE = Meta(extra_json_schema={"x-private": True})
WITHHELD = Meta(description="True when private fields were left null.")
Private = Annotated[T, PRIVATE]
Withheld = Annotated[bool, WITHHELD]
