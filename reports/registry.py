"""Every report, declared once. The command line takes its options and JSON from here."""

from dataclasses import dataclass, replace
from typing import Any

from ..settings.commits import COMMIT_TABLES
from .advise_options import AdviseOptions
from .budget_options import BudgetOptions
from .explain_options import ExplainOptions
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
from .scorecard_options import ScorecardOptions, TaskOptions, UnitsOptions
from .story_options import PromptsOptions, RepliesOptions, StoryOptions
from .waste_options import WasteOptions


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
    git: bool = False  # whether it reads repositories, so that the demo must make theirs

    def given(self, options: Any) -> "Report":
        """`spend --by commit` shares its options with `spend`, but has a result of its own."""
        if isinstance(options, SpendOptions) and options.by_commit():
            return replace(self, module="commits", tables=(*COMMIT_TABLES, "readings"), git=True)
        return self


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
        "Add up tokens, API value and billed money by model, day, session, commit or tag.",
        SpendOptions,
        "spend",
        ("turns", "readings"),
        csv=True,
    ),
    Report(
        "spend waste",
        "Show how much usage was avoidable, class by class.",
        WasteOptions,
        "waste",
        (*ACTIVITY, "readings", "events", "decisions"),
    ),
    Report(
        "spend units",
        "Show the cost of a commit, a merged pull request and an outcome.",
        UnitsOptions,
        "units",
        (*COMMIT_TABLES, "readings", "events"),
        git=True,
    ),
    Report(
        "scorecard",
        "Grade eight KPIs, and set them against your own four weeks before.",
        ScorecardOptions,
        "scorecard",
        (*COMMIT_TABLES, "readings", "events"),
        git=True,
    ),
    Report("task list", "List the tasks you marked, and what each used.", TaskOptions, "tasks"),
    Report(
        "budget list",
        "Show how much of each budget is used, and where it is heading.",
        BudgetOptions,
        "budgets",
        ("turns", "readings"),
    ),
    Report("dx", "Grade what your sessions are like to work with.", DxOptions, "dx", ACTIVITY),
    Report("story", "Tell your work back, one task at a time.", StoryOptions, "story", ACTIVITY),
    Report(
        "coach prompts",
        "Find what to change in your prompts.",
        PromptsOptions,
        "prompts",
        ACTIVITY,
    ),
    Report(
        "coach replies",
        "Measure how wordy the replies are.",
        RepliesOptions,
        "replies",
        ("turns",),
    ),
    Report(
        "sql",
        "Query every table and stage with read-only SQL.",
        SqlOptions,
        "sql",
        (*ACTIVITY, "readings", "events", "decisions"),
        csv=True,
        git=True,
    ),
    Report(
        "plan advise",
        "Replay your windows against the plan's other tiers, and say which fits.",
        AdviseOptions,
        "advise",
        ("turns", "readings"),
    ),
    Report(
        "plan list",
        "Show the plans in force, and what is left of each.",
        PlanOptions,
        "plan_list",
        ("turns", "readings"),
    ),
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
    Report("explain", "Say what a figure means, or list them all.", ExplainOptions, "explain"),
    Report("config show", "Print the settings in force, secrets masked.", NoOptions, "config"),
    Report("pipeline", "Print the stages and what each is made from.", NoOptions, "pipeline"),
    Report("version", "Print the version, commit and build date.", NoOptions, "version"),
)
