from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import note, table, title
from ..words import tokens
from .bench import RuleBench


def view(result: RuleBench) -> Iterator[RenderableType]:
    for each in result.scenarios:
        yield title(each.scenario, f"{each.winner} wins")
        rows = table("PROFILE", ">SECTIONS", ">TOKENS SENT", ">TOKENS SAVED", ">ROI")
        for trial in each.profiles:
            figures = tokens(trial.cost_tokens), tokens(trial.saved_tokens), f"{trial.roi:+.2f}"
            rows.add_row(trial.profile, f"{trial.sections:,}", *figures)
        yield rows
        yield ""
    yield note("An estimate: the saving comes from the spec and from assumptions, not from turns.")
