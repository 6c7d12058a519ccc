from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ...pipelines.exchange import ExchangeRate
from ..money import amount, rate_line
from ..views.parts import indented, local_time, note, note_if, table
from ..words import count, duration, tokens
from .tasks import Metrics, Tasks


def view(result: Tasks) -> Iterator[RenderableType]:
    older = f"{count(result.older, 'task')} ended earlier; --since all lists every one."
    if not result.tasks:
        yield older if result.older else "No tasks yet. Begin one with `tokenops task start TITLE`."
        return
    yield from _with_metrics(result, result.currency) if result.currency else _plain(result)
    if result.older:
        yield note(older)


def _plain(result: Tasks) -> Iterator[RenderableType]:
    rows = table("ID", "STARTED", ">TOOK", "STATE", "TITLE")
    for column in rows.columns[:-1]:
        column.no_wrap = True
    for task in result.tasks:
        state = "done" if task.completed_at else "open"
        rows.add_row(
            task.id, local_time(task.started_at), duration(task.seconds), state, task.title
        )
    yield rows


def _with_metrics(result: Tasks, rate: ExchangeRate) -> Iterator[RenderableType]:
    for task in result.tasks:
        state = f"{'took' if task.completed_at else 'open for'} {duration(task.seconds)}"
        yield Text(task.title, "bold")
        yield indented(note(f"{task.id} · {local_time(task.started_at)} · {state}"))
        used = _used(task.metrics, rate) if task.metrics and task.metrics.turns else "no turns"
        yield indented(Text(used))
    yield ""
    yield note("At API prices. A task counts every session's turns while it was open.")
    if any(task.metrics and task.metrics.unpriced_turns for task in result.tasks):
        yield note("+ leaves out turns on a model with no price.")
    yield from note_if(rate_line(rate))


def _used(used: Metrics, rate: ExchangeRate) -> str:
    each = f" · {amount(used.usd_per_turn, rate)} a turn" if used.usd_per_turn is not None else ""
    waited = used.ttfuo_seconds
    first = f" · first output after {duration(waited)}" if waited is not None else ""
    return (
        f"{amount(used.api_equivalent_usd, rate, used.unpriced_turns)} · "
        f"{count(used.turns, 'turn')} in {count(used.sessions, 'session')}{each}{first}\n"
        f"{tokens(used.tokens - used.output_tokens)} tokens in "
        f"({tokens(used.cache_read_tokens)} from the cache), {tokens(used.output_tokens)} out"
    )
