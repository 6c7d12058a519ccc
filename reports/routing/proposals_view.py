from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import indented, local_time, note, title
from .options import ProposalAnswer
from .proposals import Proposals


def view(result: Proposals) -> Iterator[RenderableType]:
    if not result.proposals:
        yield "No route waits for your answer."
        yield note("`tokenops routing rule list` shows the rules that can raise one.")
    for each in (*result.proposals, *result.answered):
        yield title(f"{each.provider} {each.from_model} → {each.to_model}", each.status)
        over = f"it is not within your preferred model, {each.preferred_model}"
        why = over if each.preferred_model else "coach.powers.models is ask"
        yield indented(note(f"Raised {local_time(each.raised_at)}: {why}."))
        if each.status == "pending":
            yield indented(ProposalAnswer(each.key, "approve").command())
    if result.proposals:
        yield note("Requests keep their own model until you approve. To say no, end with deny.")
