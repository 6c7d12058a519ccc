"""`spend` and `spend waste` over many lakes: the usual results, built from the lakes' sums."""

from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from ...pipelines.fleet.graph import Job, summed
from ...pipelines.fleet.jobs import job_for, spend_sums, waste_sums
from ...pipelines.runner import Run
from ...settings.cuts import CUTS
from ...settings.errors import UsageError
from ...transforms.money.spend import DEAREST_FIRST
from ..answer import Context
from ..registry import Report
from . import by_key, waste
from .fleet_options import Fleet, LeftOut, Reach
from .options import SpendOptions
from .waste_options import WasteOptions

if TYPE_CHECKING:
    from ...pipelines.extract import OnProgress


def answer_over(
    fleet: Fleet, report: Report, options: Any, on_progress: "OnProgress | None"
) -> Any:
    build = {"spend": _spend, "spend waste": _waste}[report.command]
    return build(options, report.given(options), partial(gathered, fleet, on_progress))


def gathered(fleet: Fleet, on_progress: "OnProgress | None", job: Job) -> Context:
    """A run in which the stages that pass over turns are done, for the whole fleet."""
    sums = summed(fleet.lakes, fleet.scheduler, job, on_progress)
    frames = {name: rows.lazy() for name, rows in sums.frames.items()}
    left_out = [LeftOut(*each) for each in sums.left_out]
    return Context(
        Run({}, job.period, **job.given, **frames),
        [f"Left out {each.lake}: {each.reason}." for each in left_out],
        files=0,
        demo=False,
        fleet=Reach(sums.lakes, sums.copies, left_out),
    )


def _spend(options: SpendOptions, report: Report, gather: partial[Context]) -> by_key.Spend:
    refused = {
        "--by commit needs the repositories": options.by_commit(),
        "--session looks in this machine's lake": options.session is not None,
        f"--since {options.since} is of one person's plan": options.plan_window(),
        "--forecast is of one person's days": options.days_ahead(),
    }
    if reason := next((reason for reason, given in refused.items() if given), None):
        raise UsageError(f"{reason}, so it does not go with --lakes.")
    period, cut = options.period(), CUTS[options.cut_name()]
    work = partial(spend_sums, workflows=options.needs_workflows(), scopes=options.scopes())
    given = {"cut": cut, "zone": options.zone() or "UTC", "included_sources": options.sources()}
    context = gather(job_for(work, report.tables, period, period, **given))
    keys = context.run["spend_by_key"].sort(DEAREST_FIRST, nulls_last=True)
    run = context.run.varied(spend_by_key=keys, top=options.most_rows())
    return by_key.result_of(run, options, context)


def _waste(options: WasteOptions, report: Report, gather: partial[Context]) -> waste.Waste:
    context = gather(job_for(waste_sums, report.tables, options.window(), options.period()))
    # A plan's windows and the coach's evidence are one person's, and do not add up.
    run = context.run.varied(waste_shares=pl.LazyFrame())
    unjudged = run["waste_totals"].filter(part="used").collect()["sessions"].item()
    return waste.result_of(run, [], unjudged, context)
