"""The first lines of chosen prompts, read from their transcripts when asked for. Never stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ..settings import clock
from .discovery import File, find_files
from .extract import file_id
from .readers.registry import configured_agents
from .readers.rows import Instruction, Rows, millis
from .rereading import AllFoundError, read_again
from .titles import SESSION_IN_PATH, title_of


@dataclass(frozen=True, slots=True)
class Typed:
    """Where the `instructions` table says that a prompt is."""

    instruction_id: str
    time: datetime
    harness: str
    session_id: str
    file_id: str


def quotes_of(prompts: Sequence[Typed]) -> dict[str, str]:
    """By instruction id. A prompt whose transcript is gone is left out."""
    found: dict[str, str] = {}
    if not prompts:
        return found
    since = min(prompt.time for prompt in prompts)
    for file, ids in _places(prompts, since).items():
        if wanted := ids - found.keys():
            _read(file, millis(since), wanted, found)
    return found


def _places(prompts: Sequence[Typed], since: datetime) -> dict[File, set[str]]:
    """The file each was read from, then others of its session: it may have been archived."""
    harnesses, oldest = {prompt.harness for prompt in prompts}, clock.oldest_mtime_ns(since)
    files, _ = find_files(agent for agent in configured_agents() if agent.harness in harnesses)
    named: dict[tuple[str, str | None], list[File]] = defaultdict(list)
    for file in files:
        if file.changed_ns >= oldest:
            session = None if file.path == file.root else SESSION_IN_PATH[file.harness](file.path)
            for name in (file_id(file.path), session):
                named[file.harness, name].append(file)
    places: dict[File, set[str]] = defaultdict(set)
    names = [(each.file_id, each.session_id, each.session_id[:8], None) for each in prompts]
    for guesses in zip(*names, strict=True):
        for prompt, name in zip(prompts, guesses, strict=True):
            for file in named[prompt.harness, name]:
                places[file].add(prompt.instruction_id)
    return places


def _read(file: File, since: int, wanted: set[str], found: dict[str, str]) -> None:
    def take(prompt: Instruction, text: str) -> None:
        if prompt.id in wanted:
            found[prompt.id] = title_of(text)
            wanted.remove(prompt.id)
        if not wanted:
            raise AllFoundError

    rows = Rows(activity=True, key=b"", since=since)
    rows.on_prompt = take
    read_again(file, rows)
