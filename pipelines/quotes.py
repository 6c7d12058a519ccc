"""The first lines of chosen prompts, read from their transcripts when asked for. Never stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from ..settings import clock
from .discovery import File
from .extract import file_id
from .readers.rows import Instruction, Rows, millis
from .rereading import AllFoundError, files_by_session, read_again
from .titles import title_of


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
    named = files_by_session({prompt.harness for prompt in prompts})
    for file in list(chain.from_iterable(named.values())):
        named[file.harness, file_id(file.path)].append(file)
    places: dict[File, set[str]] = defaultdict(set)
    names = [(each.file_id, each.session_id, each.session_id[:8], None) for each in prompts]
    for guesses in zip(*names, strict=True):
        for prompt, name in zip(prompts, guesses, strict=True):
            for file in named[prompt.harness, name]:
                places[file].add(prompt.instruction_id)
    oldest = clock.oldest_mtime_ns(since)
    return {file: ids for file, ids in places.items() if file.changed_ns >= oldest}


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
