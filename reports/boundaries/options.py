"""The options of `boundaries status`, and of a program's answer to a boundary."""

from dataclasses import dataclass
from typing import Annotated, Literal


@dataclass(frozen=True, slots=True)
class BoundaryOptions:
    pass


@dataclass(frozen=True, slots=True)
class BoundaryAnswer:
    id: Annotated[str, "The bnd-… id of what waits."]
    decision: Annotated[Literal["deny", "approve"], "Only deny is accepted here."] = "deny"
    session: Annotated[bool, "Cover the rest of the session, not one step."] = False
