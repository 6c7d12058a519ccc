"""What a finding's figures are turned into."""

from typing import Any, NamedTuple

Figures = dict[str, Any]


class Words(NamedTuple):
    title: str
    evidence: str
    action: str
    command: str | None = None
