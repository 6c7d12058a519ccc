from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ..views.parts import agent_label, indented, note, title
from ..words import count, duration
from .standing import Boundaries, BoundaryRule

STYLES = {"enforced": "green", "shadow": "dim", "waiting": "yellow", "idle": "dim"}
PLACES = {"router": "Router", "team": "Team upload", "otel": "OTel export", "cursor": "Cursor"}


def view(result: Boundaries) -> Iterator[RenderableType]:
    if not result.rules:
        yield (
            "No boundary is set. Add one under `boundaries` in the config, or make a budget hard "
            "with `tokenops budget set NAME --limit-usd 10 --window daily --mode hard`."
        )
        return
    enforced = sum(rule.stage == "enforce" for rule in result.rules)
    yield title("Boundaries", f"{enforced} enforced, {len(result.rules) - enforced} in shadow")
    for rule in result.rules:
        yield ""
        yield from _rule(rule, result)
    if result.waiting:
        yield ""
        yield title("Waiting on you")
    for each in result.waiting:
        ago = duration((result.now - each.asked_at).total_seconds())
        where = f" in {_label(each.client)} {each.session[:8]}" if each.session else ""
        yield indented(Text.assemble((each.id, "bold"), f"  {each.rule}{where}, {ago} ago"))
        role = f" The organisation's {each.approver} approves it." if each.approver else ""
        yield indented(f"{each.crossed[0].upper()}{each.crossed[1:]}.{role}", 4)
    if result.waiting:
        yield indented(note("Answer with `tokenops approve ID` or `tokenops deny ID`."))
    if enforced < len(result.rules):
        yield ""
        yield note("A rule in shadow only records. Enforce it: `tokenops boundaries promote NAME`.")


def _rule(rule: BoundaryRule, result: Boundaries) -> Iterator[RenderableType]:
    yield title(rule.name, "enforce" if rule.stage == "enforce" else "shadow")
    when = f"when {' and '.join(rule.when)}" if rule.when else "always"
    yield indented(f"{rule.action}: {rule.require} {when}")
    if rule.last_matched_at:
        ago = duration((result.now - rule.last_matched_at).total_seconds())
        verb = "Matched" if rule.stage == "enforce" else "Would have fired"
        yield indented(f"{verb} {count(rule.matches, 'time')}, last {ago} ago.")
    else:
        yield indented("Never matched.")
    for each in rule.binds:
        state = "does not bind" if each.state == "waiting" else each.state
        why = f"; {each.why}" if each.why else ""
        yield indented(Text.assemble(f"{_label(each.place)}: ", (state, STYLES[each.state]), why))


def _label(place: str) -> str:
    return PLACES.get(place) or agent_label(place)
