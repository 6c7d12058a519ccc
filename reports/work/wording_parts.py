"""What the views of prompts and of replies share."""

from rich.text import Text

from ...settings.periods import EPOCH
from ..views.parts import local_time, title
from .prompts import Prompts
from .replies import Replies


def heading(text: str, result: Prompts | Replies) -> Text:
    since, until = result.window.since, result.window.until
    span = "all time" if since == EPOCH else local_time(since)
    session = f"session {result.session_id} · " if result.session_id else ""
    return title(text, f"{session}{span} to {local_time(until)}")


def nothing_found(result: Prompts | Replies, what: str) -> str:
    if result.session_id:
        return f"No {what} in such a session. `tokenops spend --by session` lists the ids."
    if not result.transcripts:
        return (
            "No transcripts found. `tokenops checkup` lists the folders searched, "
            f"and `tokenops coach {what} --demo` reads made-up ones."
        )
    return f"No {what} in this time. Try an earlier --since, or --since all."
