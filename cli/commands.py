"""Every command, by the words that call it."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from ..reports.registry import REPORTS, report_named
from ..sinks.team.admin_table import ADMIN
from .report_commands import command_for, root


class Command(NamedTuple):
    summary: str
    load: Callable[[], Callable[..., None]] | None = None  # None for a group of commands
    changes: bool = False
    hidden: bool = False  # other programs run it, so --help leaves it out


def written(target: str, summary: str, *, changes: bool = True, hidden: bool = False) -> Command:
    """A command that is no plain report, written out as `module.function` in this folder."""
    module, _, function = target.partition(".")

    def load() -> Callable[..., None]:
        return getattr(import_module(f".{module}", __package__), function)

    return Command(summary, load, changes, hidden)


def _admin_command(name: str) -> Callable[..., None]:
    return import_module(".team_admin_commands", __package__).command_for(name)


COMMANDS = {
    "": Command(
        "What your coding agents used, what it was worth and what was wasted.", lambda: root
    ),
    **{report.command: Command(report.summary, partial(command_for, report)) for report in REPORTS},
    "init": written("setup_commands.init", "Write the config, and wire every installed client."),
    "uninstall": written("setup_commands.uninstall", "Take all wiring out. Your history stays."),
    "refresh": written("lake_commands.refresh", "Read all that is new into the lake."),
    "checkup": written("checkup_commands.checkup", report_named("checkup").summary, changes=False),
    "dashboard": written("page_commands.dashboard", "Open the local page.", changes=False),
    "menubar": written("page_commands.menubar", "Show what is left as a tray icon."),
    "story": written("story_commands.story", "Tell your work back, one task at a time."),
    "coach preset": written("coach_commands.preset", "Choose how it works, and wire the agents."),
    "coach autonomy": written("coach_commands.autonomy", "Set the default for every power."),
    "coach set": written("coach_commands.set_power", "Set one power."),
    "coach verbosity": written("coach_commands.verbosity", "Set how much it says."),
    "coach off": written("coach_commands.off", "Only record: say and do nothing."),
    "coach holdout": written("coach_commands.holdout", "Set the share of tips held back."),
    "coach delivery": written("coach_commands.delivery", "Show or set the older, single level."),
    "coach migrate": written("coach_commands.migrate", "Turn that level into `coach` settings."),
    "coach tip": Command("Answer a tip, or an unusual-spend finding."),
    "coach tip ack": written("coach_commands.ack", "You have seen it."),
    "coach tip expected": written("coach_commands.expected", "It is normal for you."),
    "coach tip snooze": written("coach_commands.snooze", "Not now: tips of its kind wait."),
    "mode": written(
        "coach_commands.mode", "Show or set what TokenOps does unasked.", changes=False
    ),
    "explain": written(
        "explain_commands.explain", "Say what a figure means, or list them all.", changes=False
    ),
    "lake": Command("Look after the stored history."),
    "lake check": written("lake_commands.check", "Check the lake, and rebuild what is damaged."),
    "lake sync": written("lake_commands.sync", "Share the history among your machines."),
    "lake forget": written("lake_commands.forget", "Delete old rows, or a repository's."),
    "plan": Command("Name your plans; see what is left, and which would fit."),
    "plan set": written("plan_commands.set_plan", "Record a provider's plan, and since when."),
    "plan unset": written("plan_commands.unset_plan", "End a provider's plan from now on."),
    "pricing": Command("Show, refresh and override model prices."),
    "pricing refresh": written("pricing_commands.refresh", "Fetch list prices and store changes."),
    "pricing set": written("pricing_commands.set_rate", "Give a model your own rates."),
    "pricing alias": written("pricing_commands.alias", "Price one model id as another."),
    "pricing unset": written("pricing_commands.unset", "Remove a private rate or alias."),
    "provider": Command("Name the upstreams that the proxy may forward to."),
    "provider set": written("provider_commands.set_provider", "Add one, or change its URL."),
    "provider unset": written("provider_commands.unset_provider", "Stop forwarding to one."),
    "budget": Command("Set limits on money or tokens, by the day, week or month."),
    "budget set": written("budget_commands.set_budget", "Add a budget, or change one."),
    "budget unset": written("budget_commands.unset_budget", "Remove a budget, or one window."),
    "boundaries": Command("Set limits on what agents may do without asking."),
    "boundaries promote": written("boundary_commands.promote", "Enforce a rule."),
    "boundaries demote": written("boundary_commands.demote", "Put a rule back in shadow."),
    "boundaries figures": written(
        "boundary_commands.figures", "Renew the figures that rules test.", hidden=True
    ),
    "approve": written("boundary_commands.approve", "Let a step past a boundary that stopped it."),
    "deny": written("boundary_commands.deny", "Refuse a step that a boundary asked about."),
    "routing": Command("Send proxied requests for one model to another."),
    "routing decide": written("routing_commands.decide", "Approve or deny a proposal."),
    "routing rule": Command("List, set and remove routing rules."),
    "routing rule set": written("routing_commands.set_rule", "Add a rule, or change one."),
    "routing rule unset": written("routing_commands.unset_rule", "Remove a rule."),
    "preferred-model": Command("Set the dearest model that a route may go to."),
    "preferred-model set": written("routing_commands.set_ceiling", "Set a provider's ceiling."),
    "preferred-model unset": written("routing_commands.unset_ceiling", "Remove it."),
    "fmt": written(
        "fmt_commands.fmt", "Run a command and compress its output: fmt -- COMMAND.", changes=False
    ),
    "fmt recover": written("fmt_commands.recover", "Print a run's whole output."),
    "fmt learn": written("fmt_commands.learn", report_named("fmt learn").summary),
    "fmt bench": written("fmt_commands.bench", "Measure savings on saved output.", changes=False),
    "fmt hook": written("fmt_commands.hook", "Print wrappers for bash and zsh.", changes=False),
    "rules": Command("Size, check and trim CLAUDE.md, AGENTS.md and Cursor rules."),
    "rules compress": written("rule_commands.compress", report_named("rules compress").summary),
    "rules bench": written("rule_commands.bench", "Rank ways to select rules.", changes=False),
    "task": Command("Mark where a task starts and ends, to see what it used."),
    "task start": written("task_commands.start", "Mark the start of a task."),
    "task done": written("task_commands.done", "Mark the end of a task."),
    "outcome": Command("Record whether a piece of work succeeded."),
    "outcome record": written("outcome_commands.record", "Record your own assessment."),
    "outcome detect": written("outcome_commands.detect", "Record a session's last test run."),
    "outcome check-json": written("outcome_commands.check_json", "Check a value in a JSON file."),
    "experiment": Command("Try one model in place of another, in randomized pairs."),
    "experiment start": written("experiment_commands.start", "Start a bounded trial."),
    "experiment status": written(
        "experiment_commands.status", "Print its state and its route's evidence.", changes=False
    ),
    "experiment stop": written("experiment_commands.stop", "End it, and keep its evidence."),
    "config": Command("Show and change settings."),
    "config path": written(
        "config_commands.path", "Print where the config file is.", changes=False
    ),
    "config set": written("config_commands.set_key", "Set one key, keeping your comments."),
    "config unset": written("config_commands.unset_key", "Put one key back to its default."),
    "start": written("daemon_commands.start", "Run the daemon in the foreground.", hidden=True),
    "daemon": Command("Keep the daemon running as a service."),
    "daemon install": written("daemon_commands.install", "Start it, now and at each login."),
    "daemon uninstall": written("daemon_commands.uninstall", "Stop it, and remove its unit."),
    "daemon restart": written("daemon_commands.restart", "Restart it, and wait until it answers."),
    "daemon status": written("daemon_commands.status", "Show whether it runs.", changes=False),
    "statusline": written("statusline_commands.statusline", "Draw Claude Code's status line."),
    "statusline install": written("statusline_commands.install", "Add it, keeping your own."),
    "statusline uninstall": written("statusline_commands.uninstall", "Remove it, and remember."),
    "serve": written("serve_commands.serve", "Run the MCP server on stdio.", hidden=True),
    "hooks": Command("Wire the coach and the guards into your agents."),
    "hooks install": written("hook_commands.install", "Add hooks to an agent, keeping your own."),
    "hooks status": written("hook_commands.status", "Show an agent's hooks.", changes=False),
    "hooks uninstall": written("hook_commands.uninstall", "Remove the hooks named, or all."),
    "vendor-usage": Command("Read your plans' windows and balances from the vendors."),
    "vendor-usage setup": written("vendor_commands.setup", "Check a credential, then save it."),
    "vendor-usage enable": written("vendor_commands.enable", "Turn a source on or off."),
    "vendor-usage backfill": written("vendor_commands.backfill", "Fetch past Anthropic API usage."),
    "vendor-usage probe": written("vendor_commands.probe", "Show a reply's shape, values masked."),
    "team": Command("Share totals with your team, on a server that you run."),
    "team server": written("team_server_commands.server", "Run the team server."),
    "team create": written("team_commands.create", "Start an organisation, and join it."),
    "team join": written("team_commands.join", "Enrol this machine with an invite."),
    "team preview": written("team_commands.preview", "Show the next upload, and send nothing."),
    "team sync": written("team_commands.sync", "Upload now."),
    "team status": written("team_commands.status", "Show who may see your figures, and who did."),
    "team web": written("team_commands.web", "Print a link that signs you in, once."),
    "team leave": written("team_commands.leave", "Revoke this machine, and erase its figures."),
    "team admin": Command("Run the organisation: people, grants and boundaries."),
    "team admin login": written("team_commands.login", "Sign in, with a code for the browser."),
    "team admin logout": written("team_commands.logout", "Revoke this machine's admin sign-in."),
    **{
        f"team admin {name}": Command(request.summary, partial(_admin_command, name), changes=True)
        for name, request in ADMIN.items()
    },
    "spend export": written("export_commands.export", "Write spend as FOCUS CSV or Parquet."),
}
