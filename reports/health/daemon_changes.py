"""Install, remove and restart the daemon's service. Each result is the state that it leaves."""

from ...settings.paths import tilde
from ...wiring import launcher, service
from ..done import Done
from .daemon_state import DaemonState, daemon_state

NOT_LOADED = "To start it, now and at each login, run `tokenops daemon install`."


def install(*, load: bool, actor: str) -> Done:
    changed, state = service.install(load, actor=actor), daemon_state()
    did = f"Wrote {state.unit}." if changed else f"{state.unit} is up to date."
    return Done(changed, state, [did, _where(state) if load else NOT_LOADED], launcher.cautions())


def uninstall(*, actor: str) -> Done:
    removed, file = service.uninstall(actor=actor), tilde(service.manager().file())
    messages = [f"Removed {file}. Your history is kept." if removed else f"There is no {file}."]
    state = daemon_state()
    if state.pid:
        messages.append(
            f"A daemon is still running (pid {state.pid}). Stop it with Ctrl-C or kill."
        )
    return Done(removed, state, messages)


def restart() -> Done:
    service.restart()
    state = daemon_state()
    return Done(True, state, [_where(state)])


def _where(state: DaemonState) -> str:
    return f"The daemon answers at {state.url} (pid {state.pid})."
