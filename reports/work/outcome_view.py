from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note
from ..words import count
from .outcome import Recorded

EVIDENCE = {
    "stated": "your assessment",
    "verifier_passed": "the last verifier after the final edit passed",
    "verifier_failed": "the last verifier after the final edit failed",
    "json_equal": "the value is the one expected",
    "json_different": "the value is not the one expected",
    "json_missing": "the file has nothing at that pointer",
}


def view(result: Recorded) -> Iterator[RenderableType]:
    said, execution = result.assessment, result.work.execution_id
    yield f"Recorded {execution} as {_words(said.result)}: {EVIDENCE[said.evidence]}."
    if said.caveat:
        yield f"Caveat: {said.caveat}"
    if result.standing_result != said.result:
        equals = result.standing_strength == said.strength
        why = "an earlier assessment disagrees" if equals else "stronger evidence was recorded"
        yield f"It counts as {_words(result.standing_result)}, since {why}."
    if result.turns:
        yield note(f"`tokenops spend units` joins {count(result.turns, 'turn')} to it.")
    elif result.work.session_id:
        yield note("No turn is joined to it: the session's turns went to its other outcomes.")
    else:
        yield note("No turn is joined to it, so it has no cost. --session-id names its work.")


def _words(result: str) -> str:
    return result.replace("_", " ")
