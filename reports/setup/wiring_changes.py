"""Put in or take out one piece of wiring: an agent's hooks, or the status line."""

import math

from ...pipelines.exchange import exchange_rate
from ...pipelines.snapshot import write_snapshot
from ...settings.config import load_config
from ...settings.errors import TokenOpsError, UsageError
from ...settings.paths import claude_settings, tilde
from ...wiring import hooks, launcher, statusline
from ...wiring.hook_table import COACH, EVENTS, READ_GUARD
from ..done import Done


def install_hooks(
    named: list[str], client: str, budget: float | None, *, shell_reads: bool, actor: str
) -> Done:
    """With none named, all that the client supports. A budget implies the coach."""
    wanted = named or hooks.supported(client)
    if budget is not None:
        if not 0 <= budget < math.inf:
            raise UsageError("--budget is an amount of dollars, such as 25.")
        wanted = [*wanted, COACH]
    change = hooks.install(wanted, client, budget, shell_reads=shell_reads, actor=actor)
    powers = write_snapshot()["coach"]["powers"]
    done = _hooks_done(change, "Installed in" if change.changed else "Already installed in")
    if READ_GUARD in change.hooks and powers["waste"] != "autonomous":
        done.messages.append(
            "The read guard only observes until `tokenops coach set waste autonomous`."
        )
    done.messages.extend(launcher.cautions())
    return done


def uninstall_hooks(named: list[str], client: str | None, *, actor: str) -> Done:
    """One agent's unreadable file does not keep the hooks in the others."""
    each, failures = list[Done](), list[str]()
    for name in [client] if client else EVENTS:
        try:
            change = hooks.uninstall(named or hooks.HOOKS, name, actor=actor)
        except TokenOpsError as error:
            failures.append(str(error))
        else:
            if change.changed or client:
                did = "Removed from" if change.changed else "Nothing to remove from"
                each.append(_hooks_done(change, did))
    messages = [message for done in each for message in done.messages]
    if failures:
        raise TokenOpsError("\n".join([*failures, *messages]))
    result = {"clients": [done.result for done in each]}
    changed = any(done.changed for done in each)
    return Done(changed, result, messages or ["Nothing to remove from any agent."])


def _hooks_done(change: hooks.Change, did: str) -> Done:
    file, listed = tilde(change.file), ", ".join(change.hooks)
    result = {"client": change.client, "file": file, "hooks": change.hooks}
    sentence = f"{did} {file}: {listed}." if listed else f"{did} {file}."
    return Done(change.changed, result, [sentence, *change.notices])


def install_status_line(*, subagents: bool, actor: str) -> Done:
    changed = statusline.install(subagents=subagents, actor=actor)
    _, warnings = exchange_rate(load_config().money)
    if not write_snapshot()["enabled"]:
        warnings.append("TOKENOPS_STATUSLINE_ENABLED turns the line off wherever it is set.")
    entries, file = statusline.installed(), tilde(claude_settings())
    messages = [f"Put the status line in {file}." if changed else f"It is already in {file}."]
    if "--wrap" in entries.get(statusline.MAIN, ()):
        messages.append("Your own shows below it. `tokenops statusline uninstall` gives that back.")
    if subagents and statusline.SUBAGENTS not in entries:
        warnings.append(f"You have your own {statusline.SUBAGENTS}, which was left as it is.")
    return Done(changed, {"file": file}, messages, [*warnings, *launcher.cautions()])


def uninstall_status_line(*, actor: str) -> Done:
    changed, file = statusline.uninstall(actor=actor), tilde(claude_settings())
    did = f"Took the status line out of {file}." if changed else f"It is not in {file}."
    return Done(changed, {"file": file}, [did, "It stays off until `tokenops statusline install`."])
