"""How TokenOps itself is doing: what is in its way, and what to do about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from ...coach import compaction
from ...pipelines.lake.cursors import Cursors
from ...pipelines.lake.layout import configured_lake
from ...pipelines.lake.refresh import failed_jobs, last_failure
from ...pipelines.sources import SourceState, source_states
from ...pipelines.vendors.polls import vendor_faults
from ...settings import daemon, org_rules
from ...settings.config import checked_config, load_config
from ...settings.enrolment import stored_enrolment
from ...settings.errors import TokenOpsError
from ...settings.sections.coach import chosen
from ..boundaries.hooks import unhooked
from ..options import NoOptions
from ..vendors.sources import polled
from ..vendors.words import fault_words
from ..warnings import describe_faults
from .daemon_state import DaemonState, daemon_state

INSTALL = "Run `tokenops daemon install` for alerts, and to store history unasked."
RESTART = "Run `tokenops daemon restart`."
BY_HAND = "Stop the daemon, and run `tokenops start` again."
FIX_CONFIG = "Correct the config; `tokenops config path` says where it is."
REFRESH = "Fix that, then run `tokenops refresh`."


@dataclass(frozen=True, slots=True)
class Blocker:
    kind: str
    cause: str
    action: str


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    ran_at: datetime
    error: str | None


@dataclass(frozen=True, slots=True)
class Status:
    state: Literal["ok", "blocked"]
    version: str
    daemon: DaemonState
    refreshed_at: datetime | None  # the last full refresh
    sources: dict[str, str]  # the state of each
    tasks: list[Task]
    blockers: list[Blocker]
    next_actions: list[str]
    vendors: dict[str, str]  # those that are asked, and the state of each


def build(options: NoOptions) -> Status:
    """It must answer when nothing else does: with no daemon, a bad config or a damaged lake."""
    process = daemon_state()
    health = daemon.health() if process.pid else daemon.Health()
    blockers = [*_of_config(process), *_of_daemon(process, health)]
    sources: list[SourceState] = []
    vendors: dict[str, str] = {}
    refreshed_at = None
    advice = [] if process.installed or process.pid else [INSTALL]
    try:
        lake, storage = configured_lake(), load_config().storage
        sources = list(source_states())
        blockers += _of_sources(sources, synced=bool(lake.others()))
        blockers += _of_wiring()
        blockers += _of_vendors()
        blockers += _of_team(health)
        vendors = {each.source: each.state for each in polled()}
        blockers += (Blocker("refresh_failed", said, REFRESH) for said in last_failure(lake))
        blockers += (Blocker("job_failed", said, REFRESH) for said in failed_jobs(lake))
        if lake.manifest() and (at := Cursors.load(lake).complete_at):
            refreshed_at = datetime.fromtimestamp(at / 1000, UTC)
        if process.pid and not storage.refreshes:
            key = "background_refresh" if storage.enabled else "enabled"
            advice.append(
                f"For the daemon to refresh, run `tokenops config set storage.{key} true`."
            )
    except (TokenOpsError, OSError) as error:
        if not any(each.cause.startswith(str(error)) for each in blockers):
            blockers.append(Blocker("lake_unreadable", str(error), "Run `tokenops lake check`."))
    return Status(
        "blocked" if blockers else "ok",
        daemon.build(),
        process,
        refreshed_at,
        {each.source: each.state for each in sources},
        [Task(name, last.ran_at, last.error) for name, last in sorted(health.tasks.items())],
        blockers,
        list(dict.fromkeys([*(each.action for each in blockers), *advice])),
        vendors,
    )


def _of_config(process: DaemonState) -> Iterator[Blocker]:
    try:
        checked_config()
    except TokenOpsError as error:
        meanwhile = " The daemon goes on with the last good one." if process.pid else ""
        yield Blocker("config_invalid", f"{error}{meanwhile}", FIX_CONFIG)


def _of_daemon(process: DaemonState, health: daemon.Health) -> Iterator[Blocker]:
    again, see_log = RESTART if process.supervised else BY_HAND, f"See {process.log}."
    if process.state == "stopped" and process.installed:
        cause = f"The service is installed, but no daemon runs. {see_log}"
        yield Blocker("daemon_stopped", cause, RESTART)
    if process.state == "not_answering":
        cause = f"The daemon (pid {process.pid}) does not answer at {process.url}. {see_log}"
        yield Blocker("daemon_not_answering", cause, again)
    if process.pid and process.version != daemon.build():
        cause = f"The daemon runs version {process.version}, and this is {daemon.build()}."
        action = "Run `tokenops daemon install`." if process.supervised else BY_HAND
        yield Blocker("daemon_outdated", cause, action)
    for setting, cause in health.faults.items():
        if setting != "config":  # which is checked afresh
            action = f"Correct the setting. The daemon stays at {process.url} meanwhile."
            yield Blocker(f"{setting}_failed", cause, action)
    for name, last in sorted(health.tasks.items()):
        if last.error:
            action = f"{see_log} A failed task is tried again within 15 minutes."
            yield Blocker("task_failed", f"The task `{name}` failed: {last.error}", action)


def _of_wiring() -> Iterator[Blocker]:
    """Settings that the agents' own files do not carry out."""
    config = load_config()
    for agent, rules, fix in unhooked(config):
        cause = f"{agent} does not check these boundaries: {', '.join(rules)}."
        yield Blocker("boundary_unhooked", cause, f"{fix[0].upper()}{fix[1:]}.")
    if not compaction.is_wanted(config) and compaction.is_applied():
        cause = "The coach's `context` is no longer autonomous, but an agent still compacts early."
        rung = chosen(config.coach, config.coaching)["context"].rung
        yield Blocker("compaction_stale", cause, f"Run `tokenops coach set context {rung}`.")


def _of_vendors() -> Iterator[Blocker]:
    for fault in vendor_faults():
        title, evidence, _, command = fault_words(fault)
        yield Blocker("vendor_failing", f"{title}: {evidence}.", f"Run `{command}`.")


def _of_team(health: daemon.Health) -> Iterator[Blocker]:
    team, again = load_config().team, "Fix that, then run `tokenops team sync`."
    try:
        joined = stored_enrolment(team)
    except TokenOpsError as error:
        yield Blocker("team_damaged", str(error), "Run `tokenops team leave --force`.")
        return
    error = joined and team.enabled and joined.uploads.error
    if error and error not in [last.error for last in health.tasks.values()]:
        yield Blocker("team_upload_failed", f"The last team upload failed: {error}", again)
    if fault := org_rules.held().fault:
        yield Blocker("team_boundaries", fault, "Run `tokenops team sync` to fetch them again.")


def _of_sources(sources: list[SourceState], *, synced: bool) -> Iterator[Blocker]:
    for each in sources:
        for said in describe_faults(each.faults):
            action = f"Make {each.label}'s files readable, or upgrade if their format is new."
            yield Blocker("source_failing", f"{each.label}: {said}", action)
    if not synced and all(each.state in ("no_files", "off") for each in sources):
        action = "Use a coding agent once. `tokenops sources` shows where its files are looked for."
        yield Blocker("no_transcripts", "No agent's transcripts were found.", action)
