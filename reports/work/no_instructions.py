"""What `dx`, `story` and `coach prompts` say of the instructions that they do not show."""

from typing import Protocol

from ..words import count


class Chosen(Protocol):
    @property
    def scratch_sessions(self) -> int: ...
    @property
    def transcripts(self) -> int: ...
    @property
    def source(self) -> str | None: ...


def what_next(result: Chosen, days: int, nothing: str, demo_hint: str) -> str:
    if result.scratch_sessions:
        return f"{nothing} {left_out(result.scratch_sessions)}"
    if not result.transcripts:
        return (
            f"No transcripts found. `tokenops checkup` lists the folders searched, and {demo_hint}"
        )
    other_agents = ", or leave out --source" if result.source else ""
    return f"No instructions in these days. Try --days {max(30, days * 4)}{other_agents}."


def left_out(scratch_sessions: int) -> str:
    sessions = count(scratch_sessions, "session")
    return f"Left out {sessions} in throwaway directories; see --include-scratch."
