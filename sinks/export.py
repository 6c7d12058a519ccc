"""`spend export`: a window of spend as one file's bytes."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..reports.answer import opened
from ..settings.clock import Window
from ..settings.periods import window_of

if TYPE_CHECKING:
    from ..pipelines.extract import OnProgress
    from ..pipelines.runner import Run
    from ..reports.spend.fleet_options import Fleet, Reach

TABLES = ("turns", "readings")
THIS_MACHINE = (
    "This is the part of one of {} synced machines, and their exports add up. "
    "For one file that covers them all, give --all-machines."
)
ALL_MACHINES = "This covers all {} synced machines, so load no other's export beside it."


class Export(NamedTuple):
    pieces: Iterable[bytes]
    rows: int
    window: Window
    warnings: list[str]
    fleet: "Reach | None" = None


def export(
    format_name: str,
    since: str | None,
    until: str | None,
    all_machines: bool = False,
    *,
    demo: bool = False,
    on_progress: "OnProgress | None" = None,
) -> Export:
    """Of synced machines, each exports its own part unless asked, so that their files add up."""
    with opened(TABLES, _window(since, until), demo=demo, on_progress=on_progress) as context:
        run, warnings = context.run, context.warnings
        if context.from_lake and (others := run["other_machines"]):
            scope = ALL_MACHINES if all_machines else THIS_MACHINE
            warnings = [*warnings, scope.format(len(others) + 1)]
            run = run if all_machines else _own_part(run)
        made = FORMATS[format_name](run)
    pieces = list(made.pieces)  # the API keeps its answers, and gives them again
    return made._replace(pieces=pieces, warnings=warnings + made.warnings)


def export_fleet(
    fleet: "Fleet", since: str | None, until: str | None, on_progress: "OnProgress | None" = None
) -> Export:
    """Usage alone, since nothing says what other people's plans cost."""
    from ..pipelines.fleet.jobs import charge_sums, job_for
    from ..reports.spend.fleet import gathered

    window = _window(since, until)
    context = gathered(fleet, on_progress, job_for(charge_sums, TABLES, window, window))
    made = _focus(context.run.varied(fee_charges=context.run["usage_charges"].clear()))
    return made._replace(warnings=context.warnings + made.warnings, fleet=context.fleet)


def _window(since: str | None, until: str | None) -> Window:
    return window_of(since, until, "UTC", default="month")


def _own_part(run: "Run") -> "Run":
    """Turns are billed before they are picked, as a plan's limits count every machine's."""
    from ..transforms.identity import not_from

    turns = run["billed_turns"].filter(not_from(run["other_machines"]))
    return run.varied(billed_turns=turns, fee_charges=run["own_fee_charges"])


def _focus(run: "Run") -> Export:
    from .focus import caveat, focus_csv  # Polars must not load before the readers fork

    charges = run["charges"].collect()
    note = caveat(charges)
    return Export(focus_csv(charges), len(charges), run.window, [note] if note else [])


def _parquet(run: "Run") -> Export:
    turns = run["tagged_turns"].sort("time", "turn_id").collect()
    turns.write_parquet(file := io.BytesIO())
    return Export([file.getvalue()], len(turns), run.window, [])


FORMATS = {"focus": _focus, "parquet": _parquet}
