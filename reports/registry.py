"""Every report, declared once. The command line, the API and MCP take theirs from here."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from ..settings.thresholds.commits import COMMIT_TABLES
from ..settings.thresholds.workflows import WORKFLOW_TABLES


@dataclass(frozen=True, slots=True)
class Report:
    command: str
    summary: str
    options_class: str  # `<module>.<class>`: making every report's would slow every command
    # `reports.<module>.build(options, context)` and `reports.<module>_view.view(result)`.
    # Both load when called, so nothing here imports Polars or Rich.
    module: str
    tables: tuple[str, ...] = ()
    csv: bool = False  # whether the module has `table(result)`, a header and rows
    stored: bool = True  # False to read the transcripts, and leave the lake alone
    without_lake: tuple[str, ...] = ()  # more tables, to work out what a refresh would have stored
    live: bool = False  # whether it has --watch
    git: bool = False  # whether it reads repositories, so that the demo must make theirs
    fleet: bool = False  # whether the command has --lakes
    route: str | None = None  # under /api/. Routes with preset options are in endpoints.py

    @property
    def options(self) -> type[Any]:
        return named(self.options_class)

    def given(self, options: Any) -> "Report":
        """Options may ask for other tables or another result, as `spend --by commit` does."""
        return replace(self, **options.overrides()) if hasattr(options, "overrides") else self


def named(path: str) -> Any:
    """What `<module>.<name>` names in this folder, loaded now."""
    module, _, name = path.rpartition(".")
    return getattr(import_module(f".{module}", __package__), name)


ACTIVITY = ("turns", "steps", "instructions", "marks")
COACH_TABLES = ("turns", "steps", "marks", "readings", "events", "decisions")
REPORTS = (
    Report(
        "glance",
        "Show what is left of each plan, and what needs attention.",
        "plans.glance_options.GlanceOptions",
        "plans.glance",
        ("turns", "readings", "events"),
        without_lake=("steps", "instructions", "marks", "decisions"),
        live=True,
        route="glance",
    ),
    Report(
        "plan headroom",
        "Show each plan's windows, spend against a limit, and risk.",
        "plans.glance_options.HeadroomOptions",
        "plans.headroom",
        ("turns", "readings", "instructions"),
        route="plans/headroom",
    ),
    Report(
        "checkup",
        "Show a week of work, its value and what to fix. Writes nothing.",
        "work.options.CheckupOptions",
        "work.checkup",
        ACTIVITY,
        stored=False,
        route="checkup",
    ),
    Report(
        "spend",
        "Add up tokens and money by model, day, session, commit or tag.",
        "spend.options.SpendOptions",
        "spend.by_key",
        ("turns", "readings", "events"),
        csv=True,
        fleet=True,
        route="spend",
    ),
    Report(
        "spend waste",
        "Show how much usage was avoidable, class by class.",
        "spend.waste_options.WasteOptions",
        "spend.waste",
        (*ACTIVITY, "readings", "events", "decisions"),
        git=True,
        fleet=True,
        route="spend/waste",
    ),
    Report(
        "spend daily",
        "Add up each day's usage, model by model.",
        "options.WeekOptions",
        "spend.daily",
        ("turns",),
        route="spend/daily",
    ),
    Report(
        "plan windows",
        "Show how full each of a plan's recent windows got.",
        "plans.windows_options.WindowsOptions",
        "plans.windows",
        ("readings",),
        route="plans/windows",
    ),
    Report(
        "spend units",
        "Show the cost of a commit, a merged pull request and an outcome.",
        "work.scorecard_options.UnitsOptions",
        "spend.units",
        (*COMMIT_TABLES, "readings", "events"),
        git=True,
        route="spend/units",
    ),
    Report(
        "scorecard",
        "Grade eight KPIs against your own four weeks before.",
        "work.scorecard_options.ScorecardOptions",
        "work.scorecard",
        (*COMMIT_TABLES, "readings", "events", "decisions"),
        git=True,
        route="scorecard",
    ),
    Report(
        "verify",
        "Compare use and outcomes with and without an optimization.",
        "trials.options.VerifyOptions",
        "trials.verify",
        COACH_TABLES,
        git=True,
        route="verify",
    ),
    Report(
        "task list",
        "List the tasks you marked, and what each used.",
        "work.scorecard_options.TaskOptions",
        "work.tasks",
        ("turns",),
        route="tasks",
    ),
    Report(
        "boundaries status",
        "Show each rule, how often it matched, where it binds and what waits.",
        "boundaries.options.BoundaryOptions",
        "boundaries.standing",
        route="boundaries",
    ),
    Report(
        "budget list",
        "Show how much of each budget is used, and where it is heading.",
        "budgets.options.BudgetOptions",
        "budgets.standing",
        ("turns", "readings", "events"),
        route="budgets",
    ),
    Report(
        "dx",
        "Grade what your sessions are like to work with.",
        "work.options.DxOptions",
        "work.dx",
        ACTIVITY,
        route="dx",
    ),
    Report(
        "story",
        "Tell your work back, one task at a time.",
        "work.story_options.StoryOptions",
        "work.story",
        ACTIVITY,
        route="story",
    ),
    Report(
        "coach",
        "Show what the coach may do, and what it is ready for.",
        "coach.options.CoachOptions",
        "coach.standing",
        COACH_TABLES,
        git=True,
        route="coach",
    ),
    Report(
        "coach stats",
        "Show what the coach saw and did, and what that saved.",
        "coach.options.StatsOptions",
        "coach.stats",
        COACH_TABLES,
        git=True,
        route="coach/stats",
    ),
    Report(
        "coach prompts",
        "Find what to change in your prompts.",
        "work.story_options.PromptsOptions",
        "work.prompts",
        ACTIVITY,
        route="coach/prompts",
    ),
    Report(
        "coach replies",
        "Measure how wordy the replies are.",
        "work.story_options.RepliesOptions",
        "work.replies",
        ("turns",),
        route="coach/replies",
    ),
    Report(
        "sql",
        "Query every table and stage with read-only SQL.",
        "lake.options.SqlOptions",
        "lake.sql",
        (*ACTIVITY, "readings", "events", "decisions"),
        csv=True,
        git=True,
    ),
    Report(
        "plan advise",
        "Replay your windows against the plan's other tiers, and say which fits.",
        "plans.advise_options.AdviseOptions",
        "plans.advise",
        ("turns", "readings"),
        route="plans/advice",
    ),
    Report(
        "plan list",
        "Show the plans in force, and what is left of each.",
        "plans.options.PlanOptions",
        "plans.in_force",
        ("turns", "readings"),
        route="plans",
    ),
    Report(
        "plan catalog",
        "List the plans and their prices.",
        "plans.options.CatalogOptions",
        "plans.catalog",
        route="plans/catalog",
    ),
    Report(
        "plan history",
        "List every switch of plan.",
        "plans.options.PlanOptions",
        "plans.history",
        ("readings",),
        route="plans/history",
    ),
    Report(
        "routing rule list",
        "List the rules, and what each would have saved.",
        "routing.options.RuleOptions",
        "routing.rules",
        ("turns",),
        route="routing/rules",
    ),
    Report(
        "routing proposals",
        "List the routes that wait for your answer.",
        "options.NoOptions",
        "routing.proposals",
        route="routing/proposals",
    ),
    Report(
        "preferred-model list",
        "Show each provider's ceiling.",
        "options.NoOptions",
        "routing.preferred_models",
        route="preferred-models",
    ),
    Report(
        "optimizations",
        "List routes applied or advised, and output compressed.",
        "routing.options.OptimizationOptions",
        "routing.optimizations",
        ("turns", "events", "decisions"),
        route="optimizations",
    ),
    Report(
        "fmt learn",
        "Say which commands need a formatter, or another level.",
        "fmt.options.LearnOptions",
        "fmt.learn",
        route="fmt/learn",
    ),
    Report(
        "fmt analyze",
        "Show how much shell output in past sessions could be compressed.",
        "fmt.options.AnalyzeOptions",
        "fmt.analyze",
        route="fmt/analyze",
    ),
    Report(
        "rules analyze",
        "Show the size of each instruction file, and what it cost.",
        "rules.options.AnalyzeOptions",
        "rules.analysis",
        ("turns",),
        route="rules/analyze",
    ),
    Report(
        "rules conflicts",
        "Find rules that oppose each other, repeat or have drifted apart.",
        "rules.options.ProjectOptions",
        "rules.conflicts",
        route="rules/conflicts",
    ),
    Report(
        "rules compress",
        "Show what each instruction file could do without.",
        "rules.options.CompressOptions",
        "rules.compression",
        route="rules/compress",
    ),
    Report(
        "rules inject",
        "Select the sections that a piece of work needs.",
        "rules.options.InjectOptions",
        "rules.selection",
        route="rules/inject",
    ),
    Report(
        "pricing show",
        "Show each rate and its source.",
        "pricing.options.PricingShowOptions",
        "pricing.show",
        route="pricing",
    ),
    Report(
        "pricing diff",
        "Compare list prices at two times.",
        "pricing.options.PricingDiffOptions",
        "pricing.diff",
        route="pricing/diff",
    ),
    Report(
        "pricing lint",
        "Check the rates, and exit 1 on an anomaly.",
        "options.NoOptions",
        "pricing.lint",
        route="pricing/lint",
    ),
    Report(
        "lake status",
        "Show what the lake holds, and how fresh it is.",
        "options.NoOptions",
        "lake.status",
        route="lake",
    ),
    Report(
        "status",
        "Show how TokenOps and its daemon are doing, and what to fix.",
        "options.NoOptions",
        "health.status",
        route="status",
    ),
    Report(
        "sources",
        "Show where turns come from, and whether each can be read.",
        "health.options.SourcesOptions",
        "health.sources",
        ("turns",),
        route="sources",
    ),
    Report(
        "provider list",
        "List the proxy's upstreams, and what passed through to each.",
        "health.options.SourcesOptions",
        "routing.providers",
        ("turns", "events"),
        route="providers",
    ),
    Report(
        "vendor-usage status",
        "Show which vendors are asked, and what each said last.",
        "vendors.options.VendorOptions",
        "vendors.status",
        ("turns", "readings"),
        route="vendor-usage",
    ),
    Report(
        "audit",
        "List the changes made to settings and data.",
        "lake.options.AuditOptions",
        "lake.audit",
        ("events",),
        route="audit",
    ),
    Report(
        "events",
        "Count what TokenOps did or noticed.",
        "lake.options.EventsOptions",
        "lake.events",
        ("turns", "steps", "events", "decisions"),
        route="domain-events",
    ),
    Report(
        "otel",
        "Print the figures that the daemon pushes to OpenTelemetry.",
        "telemetry.options.OtelOptions",
        "telemetry.otel",
        (*ACTIVITY, "readings", "events", "decisions"),
        git=True,
        route="otel",
    ),
    Report(
        "detect",
        "List the clients that are installed. Changes nothing.",
        "options.NoOptions",
        "setup.detect",
        route="detect",
    ),
    Report(
        "explain",
        "Say what a figure means, or list them all.",
        "glossary.options.ExplainOptions",
        "glossary.explain",
        route="explain",
    ),
    Report(
        "config show",
        "Print the settings in force, secrets masked.",
        "options.NoOptions",
        "setup.config",
        route="config",
    ),
    Report(
        "pipeline",
        "Print the stages and what each is made from.",
        "options.NoOptions",
        "lake.pipeline",
        route="pipeline",
    ),
    Report(
        "mode",
        "Show what TokenOps may do unasked, part by part.",
        "options.NoOptions",
        "coach.mode",
        route="mode",
    ),
    Report(
        "version",
        "Print the version, commit and build date.",
        "options.NoOptions",
        "health.version",
        route="version",
    ),
)


# These have no command and no view: people get the same from `glance` and `spend`.
PROGRAM_REPORTS = (
    replace(
        REPORTS[0],  # it reads what the glance reads
        command="findings",
        summary="List what needs attention, most urgent first.",
        options_class="program_options.RecentOptions",
        module="open_findings",
        route="findings",
    ),
    Report(
        "session budget",
        "Say for each plan whether to continue, switch model, slow down or wait.",
        "plans.glance_options.HeadroomOptions",
        "plans.session_budget",
        ("turns", "readings", "instructions"),
    ),
    Report(
        "model advice",
        "Say whether to stay on a model or switch to a cheaper one.",
        "action_options.Instruction",
        "routing.model_advice",
    ),
    Report(
        "experiment status",
        "Show an experiment's state, and the evidence for its route.",
        "trials.options.TrialOptions",
        "trials.status",
        ("turns", "readings", "events", "decisions"),
        route="experiments",
    ),
    Report(
        "burn",
        "Show tokens and API value per hour, over the last hours.",
        "program_options.BurnOptions",
        "spend.burn",
        ("turns",),
        route="spend/burn-rate",
    ),
    Report(
        "cache",
        "Show how much input was read from a cache, model by model.",
        "options.WeekOptions",
        "spend.cache_stats",
        ("turns",),
        route="spend/cache_stats",
    ),
    Report(
        "workflow",
        "Show a workflow's steps, context growth, totals and findings.",
        "program_options.WorkflowOptions",
        "work.workflow",
        (*WORKFLOW_TABLES, "marks"),
        route="workflows/{workflow_id}",
    ),
)


def report_named(command: str) -> Report:
    return next(report for report in (*REPORTS, *PROGRAM_REPORTS) if report.command == command)
