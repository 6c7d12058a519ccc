"""Every report, declared once. The command line takes its options and JSON from here."""

from dataclasses import dataclass
from typing import Any

from .advise_options import AdviseOptions
from .budget_options import BudgetOptions
from .glance_options import GlanceOptions, HeadroomOptions
from .options import (
    AuditOptions,
    CheckupOptions,
    DxOptions,
    EventsOptions,
    NoOptions,
    PricingDiffOptions,
    PricingShowOptions,
    SpendOptions,
    SqlOptions,
)
from .plan_options import CatalogOptions, PlanOptions


@dataclass(frozen=True, slots=True)
class Report:
    command: str
    summary: str
    options: type[Any]
    # `reports.<module>.build(options, context)` and `reports.views.<module>.view(result)`.
    # Both load when called, so nothing here imports Polars or Rich.
    module: str
    tables: tuple[str, ...] = ()
    csv: bool = False  # whether the module has `table(result)`, a header and rows
    stored: bool = True  # False to read the transcripts, and leave the lake alone
    without_lake: tuple[str, ...] = ()  # more tables, to work out what a refresh would have stored
    live: bool = False  # whether it has --watch


ACTIVITY = ("turns", "steps", "instructions", "marks")
REPORTS = (
    Report(
        "glance",
        "Show what is left of each plan, its pace, and what needs attention.",
        GlanceOptions,
        "glance",
        ("turns", "readings"),
        without_lake=("steps", "instructions", "marks"),
        live=True,
    ),
    Report(
        "plan headroom",
        "Show each plan's windows, spend against a limit, and risk.",
        HeadroomOptions,
        "headroom",
        ("turns", "readings", "instructions"),
    ),
    Report(
        "checkup",
        "Show a week of agent work, its value and what to fix. Writes nothing.",
        CheckupOptions,
        "checkup",
        ACTIVITY,
        stored=False,
    ),
    Report(
        "spend",
        "Add up tokens, API value and billed money by model, day, session, repo or tag.",
        SpendOptions,
        "spend",
        ("turns", "readings"),
        csv=True,
    ),
    Report(
        "budget list",
        "Show how much of each budget is used, and where it is heading.",
        BudgetOptions,
        "budgets",
        ("turns", "readings"),
    ),
    Report("dx", "Grade what your sessions are like to work with.", DxOptions, "dx", ACTIVITY),
    Report(
        "sql",
        "Query every table and stage with read-only SQL.",
        SqlOptions,
        "sql",
        (*ACTIVITY, "readings", "events", "decisions"),
        csv=True,
    ),
    Report(
        "plan advise",
        "Replay your windows against the plan's other tiers, and say which fits.",
        AdviseOptions,
        "advise",
        ("turns", "readings"),
    ),
    Report("plan list", "Show the plans in force.", PlanOptions, "plan_list", ("readings",)),
    Report("plan catalog", "List the plans and their prices.", CatalogOptions, "plan_catalog"),
    Report("plan history", "List every switch of plan.", PlanOptions, "plan_history", ("readings",)),
    Report("pricing show", "Show each rate and its source.", PricingShowOptions, "pricing_show"),
    Report("pricing diff", "Compare list prices at two times.", PricingDiffOptions, "pricing_diff"),
    Report("pricing lint", "Check the rates, and exit 1 on an anomaly.", NoOptions, "pricing_lint"),
    Report("lake status", "Show what the lake holds, and how fresh it is.", NoOptions, "lake"),
    Report(
        "audit", "List the changes made to settings and data.", AuditOptions, "audit", ("events",)
    ),
    Report("events", "Count what TokenOps did or noticed.", EventsOptions, "events", ("events",)),
    Report("config show", "Print the settings in force, secrets masked.", NoOptions, "config"),
    Report("pipeline", "Print the stages and what each is made from.", NoOptions, "pipeline"),
    Report("version", "Print the version, commit and build date.", NoOptions, "version"),
)
