from collections.abc import Iterator

from rich.console import RenderableType

from ..money import amount
from ..views.parts import indented, local_time, note, table, title
from ..words import count
from .rules import Rule, Rules


def view(result: Rules) -> Iterator[RenderableType]:
    if not result.rules:
        yield "No routing rule is set.\nAdd one with `tokenops routing rule set PROVIDER FROM TO`."
        return
    yield title("Routing rules", f"replayed on history since {local_time(result.window.since)}")
    rows = table("ROUTE", "STATE", ">QUALITY", ">TURNS", ">API VALUE", ">WOULD SAVE")
    for rule in result.rules:
        targets = "\n  or ".join((rule.to_model, *rule.fallbacks))
        money = (rule.api_equivalent_usd, rule.saving_usd)
        rows.add_row(
            f"{rule.provider} {rule.from_model}\n  → {targets}",
            *(rule.state, f"{rule.quality:g}", f"{rule.turns:,}"),
            *(amount(each, result.currency, rule.unpriced_turns) for each in money),
        )
    yield indented(rows)
    yield from (
        indented(note(f"{r.from_model}: {n}.")) for r in result.rules for n in _notes(r, result)
    )
    if result.mode != "active":
        yield note("Nothing is rewritten until `tokenops mode active`, and then only in the proxy.")


def _notes(rule: Rule, result: Rules) -> Iterator[str]:
    if rule.why:
        yield rule.why
    if rule.lost_cache_usd:
        lost = amount(rule.lost_cache_usd, result.currency)
        yield f"net of {lost} to fill the target's prompt cache"
    if rule.unpriced_turns:
        yield f"{count(rule.unpriced_turns, 'turn')} left out, with no price on one of the models"
