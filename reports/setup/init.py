"""`init` and `uninstall`: every question is asked before another program's file is touched."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...pipelines.discovery import find_files
from ...pipelines.readers.known import AGENTS
from ...pipelines.readers.registry import configured_agents
from ...pipelines.snapshot import write_snapshot
from ...settings import daemon, notes
from ...settings.config import config_path
from ...settings.errors import UsageError
from ...settings.paths import tilde
from ...settings.sections.coach import PRESETS, PresetName
from ...settings.values import Currency
from ...wiring import launcher, service
from ..coach.coach_set import preset_changes
from ..options import NoOptions
from ..vendors import sources
from . import detect, init_config, init_plans
from .questions import Ask, choice, take_default
from .wiring_steps import DAEMON, Edit, Walk, can_supervise, unwire, wire

if TYPE_CHECKING:
    from ...pipelines.extract import OnProgress

Progress = Callable[[], AbstractContextManager["OnProgress | None"]]


@dataclass(frozen=True, slots=True)
class InitOptions:
    currency: str | None = None
    preset: PresetName | None = None
    force: bool = False
    wire: bool = True
    detect: bool = False


@dataclass(frozen=True, slots=True)
class Setup:
    edits: list[Edit]
    notices: list[str]
    refusals: list[str]  # each left its file as it was
    detected: detect.Detected | None = None

    @property
    def exit_code(self) -> int:
        return 1 if self.refusals else 0


def config_text(options: InitOptions) -> str:
    data = init_config.written(options.force)
    return init_config.rendered(data, _settings(options, data, take_default)[0])


def init(options: InitOptions, ask: Ask, progress: Progress = nullcontext) -> Setup:
    detected = detect.build(NoOptions()) if options.detect else None
    changes, notices = _settings(options, init_config.written(options.force), ask)
    before = notes.content(config := str(config_path()))
    edits = init_config.save(changes, options.force)
    notices += _readers() + sources.notices()
    with progress() as bar:  # it must be gone before the next question
        histories = init_plans.follow(bar)
    notices += init_plans.settle(*histories, ask)
    if notes.content(config) != before:
        edits.append(Edit(tilde(config), "changed" if before else "created", ["config"]))
    walk = _wired(ask) if options.wire else Walk(notices=["No other program's file was touched."])
    write_snapshot()  # or the first hook would wait for it
    return Setup(edits + walk.edits, notices + walk.notices, walk.refusals, detected)


def uninstall() -> Setup:
    walk = unwire()
    kept = "Your history and settings stay, in ~/.tokenops and at `tokenops config path`."
    if running := daemon.running():
        walk.notices.append(f"A daemon that was started by hand still runs (pid {running.pid}).")
    return Setup(walk.edits, [*walk.notices, kept], walk.refusals)


def _settings(
    options: InitOptions, data: dict[str, Any], ask: Ask
) -> tuple[dict[str, Any], list[str]]:
    try:
        currency = None if options.currency is None else str(Currency(options.currency))
    except ValueError as error:
        raise UsageError(f"--currency is {options.currency!r}. {error}") from None
    changes, notices = init_config.scaffold(data, currency)
    preset: Any = options.preset
    if not preset and not (data.get("coach") or (data.get("coaching") or {}).get("delivery")):
        preset = choice(ask, "How much may the coach do?", list(PRESETS), "advise")
    if preset:
        changes |= preset_changes(preset)
        notices.append(f"The coach is on `{preset}`: it {PRESETS[preset].does}.")
    return changes, notices


def _readers() -> list[str]:
    """Readers are on unless they were turned off, so there is nothing to switch."""
    files, _ = find_files(configured_agents())
    agents = [AGENTS[name] for name in dict.fromkeys(file.harness for file in files)]
    if not agents:
        return []
    block = agents[0].source.removesuffix("-sessions").replace("-", "_")
    return [
        f"Reading the sessions of {', '.join(agent.label for agent in agents)}. To leave one out: "
        f"tokenops config set vendor_usage.{block}.enabled false"
    ]


def _wired(ask: Ask) -> Walk:
    state, notices = service.status(), list[str]()
    supervise = bool(state.file) and can_supervise()
    if not state.file and not state.daemon:
        question = (
            "The daemon gives alerts and the local page. It also fetches prices, and asks each\n"
            "vendor whose key is on this machine for your balance. Keep it running?"
        )
        supervise = can_supervise() and choice(ask, question, ("yes", "no"), "yes") == "yes"
        if not supervise:
            notices.append("No daemon runs. Reports need none; alerts need `tokenops start`.")
    notices += launcher.cautions("Run init again")
    walk = wire(without=() if supervise else (DAEMON,))
    walk.notices.extend(notices)
    return walk
