"""The options of `explain`."""

import re
from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True, slots=True)
class ExplainOptions:
    term: Annotated[str | None, "A term, or a decision's id. With none, list every term."] = None

    def decision_id(self) -> str | None:
        """What follows `decision:`, a boundary's id, or a run of hex digits, which no term is."""
        said = (self.term or "").strip()
        found = re.fullmatch(r"decision:\s*(.+)|(bnd-[0-9a-f]+|[0-9a-f]{8,})", said, re.IGNORECASE)
        return found and (found[1] or found[2].lower())
