"""Add, change and remove budgets, touching only the keys that differ."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct, structs

from .config import Config, config_path
from .edits import edit_config, filled_places
from .errors import Refused, UsageError
from .files import holding
from .schema import Key, fields, scalar
from .sections.budgets import Budget, Limit, Period
from .yaml.files import decode_yaml, file_bytes, text_of
from .yaml.nodes import parse
from .yaml.splice import as_list

AMOUNTS = ("limit_usd", "limit_tokens")
SCOPES = ("workflow_id", "agent_id", "tag")
PROGRAMS = ("api", "mcp")  # the agent that a budget limits can reach both
Values = dict[str, Any]


class Entry(Struct):
    """Where a budget is written in the file, or where a new one goes."""

    key: Key
    budget: Budget | None = None
    written: Any = None

    def window_keys(self) -> dict[Period, Key]:
        limits = self.budget.limits if self.budget else []
        keys = [(*self.key, "windows", at) for at in filled_places(self.listed())] or [self.key]
        return {limit.window: key for limit, key in zip(limits, keys, strict=False)}

    def listed(self) -> list[Any]:
        return as_list(self.written.get("windows")) if self.written else []


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def set_budget(
    name: str, given: dict[str, str], *, add_window: bool, actor: str, dry_run: bool = False
) -> tuple[Budget, bool]:
    """The budget as it now is, and whether that is a change. An empty scope removes that scope."""
    values = {key: _value(key, text, flag(key)) for key, text in given.items()}
    name = _value("name", name, "The name")
    with _entry(name) as entry:
        old = entry.budget
        shared = {key: value for key, value in values.items() if key not in fields(Limit)}
        own = {key: value for key, value in values.items() if key in fields(Limit)}
        if not old and "limit_tokens" in own:
            shared.setdefault("basis", "tokens")
        basis = shared.get("basis", old.basis if old else "spend")
        target = _target(name, old, own, add_window)
        if target or own or not old:
            own = _with_limit(own, target, basis)
        limits = [structs.replace(each, **own) if each == target else each for each in _limits(old)]
        if own and not target:
            limits.append(Limit(**own))
        whole: Values = {**_shared(old), **shared, "name": name, "windows": limits}
        try:
            new = Budget(**whole)
        except ValueError as error:
            raise UsageError(f"Cannot set {name}: {error}") from None
        if old and actor in PROGRAMS:
            _only_tighter(old, new)
        changes = _changes(entry, new, shared, own, target)
        return new, bool(changes if dry_run else edit_config(changes, actor=actor))


def unset_budget(name: str, window: Period | None, *, actor: str) -> Budget | None:
    """What is left of the budget: nothing once its last window goes."""
    with _entry(name.strip()) as entry:
        if not (old := entry.budget):
            raise UsageError(f"There is no budget named {name!r}. `tokenops budget list` has them.")
        keys = entry.window_keys()
        if window and window not in keys:
            raise UsageError(f"{name} has no {window} window. It has: {', '.join(keys)}.")
        if not window or len(keys) == 1:
            edit_config({entry.key: None}, actor=actor)
            return None
        edit_config({keys[window]: None}, actor=actor)
        return structs.replace(old, windows=[w for w in old.windows if w.window != window])


def _only_tighter(old: Budget, new: Budget) -> None:
    if any(limit.mode == "hard" for limit in old.limits):
        raise Refused(f"{old.name} holds a hard window, so a program cannot change it.")
    amounts = {limit.window: getattr(limit, new.limit_key) for limit in new.limits}
    if not (
        new.basis == old.basis
        and all(getattr(new, scope) in (getattr(old, scope), None) for scope in SCOPES)
        and new.warn_at <= old.warn_at
        and new.crit_at <= old.crit_at
        and all(
            limit.window in amounts and amounts[limit.window] <= getattr(limit, old.limit_key)
            for limit in old.limits
        )
    ):
        raise Refused(f"That could loosen {old.name}, and a program can only tighten a budget.")


@contextmanager
def _entry(name: str) -> Generator[Entry]:
    """Locked from the read on: two new budgets would otherwise take the same place in the list."""
    path = config_path()
    lock = path.with_name(f".{path.name}.budgets.lock")
    with holding(lock, "Another program is changing a budget. Try again."):
        content = file_bytes(path) if path.exists() else b""
        budgets = decode_yaml(content, path, Config).value.budgets
        written = as_list(parse(text_of(content)).data()["budgets"]) if budgets else []
        found: dict[str, Entry] = {
            budget.name: Entry(("budgets", at), budget, written[at])
            for at, budget in zip(filled_places(written), budgets, strict=True)
        }
        yield found.get(name) or Entry(("budgets", len(written)))


def _value(key: str, text: str, label: str) -> Any:
    if key in SCOPES and not text.strip():
        return None
    try:
        return scalar(text, fields(Budget)[key].type, config_path().parent)
    except ValueError as error:
        raise UsageError(f"{label} {error}") from None


def _limits(budget: Budget | None) -> list[Limit]:
    return budget.limits if budget else []


def _shared(budget: Budget | None) -> Values:
    values = structs.asdict(budget) if budget else {}
    return {key: value for key, value in values.items() if key not in fields(Limit)}


def _target(name: str, old: Budget | None, own: Values, add_window: bool) -> Limit | None:
    """The window that an edit changes. None if it adds one, or names none of several."""
    held, window = {limit.window: limit for limit in _limits(old)}, own.get("window")
    if add_window and not window:
        raise UsageError("--add-window needs --window: daily, weekly or monthly.")
    if window in held:
        return held[window]
    if add_window or not held:
        return None
    if len(held) == 1:
        return next(iter(held.values()))
    if window:
        raise UsageError(f"{name} has no {window} window. Give --add-window to add it.")
    if own:
        raise UsageError(f"{name} has several windows. Give --window: {' or '.join(held)}.")
    return None


def _with_limit(own: Values, target: Limit | None, basis: str) -> Values:
    """The window's changes, checked, with the removal of a limit that a new basis ends."""
    other, wanted = AMOUNTS if basis == "tokens" else reversed(AMOUNTS)
    if other in own:
        raise UsageError(
            f"{flag(other)} does not fit the {basis} basis. Give {flag(wanted)} or another --basis."
        )
    if wanted not in own and not (target and getattr(target, wanted)):
        raise UsageError(f"The {basis} basis needs a limit. Give {flag(wanted)}.")
    if "require" in own and own.get("mode", target and target.mode) != "hard":
        raise UsageError("--require is for a hard window. Give --mode hard with it.")
    stale = {other: None} if target and getattr(target, other) else {}
    if target and target.mode == "hard" and own.get("mode") == "soft":
        stale |= {"require": "ask", "stage": "shadow"}  # made hard again, it starts over
    return own | stale


def _changes(
    entry: Entry, new: Budget, shared: Values, own: Values, target: Limit | None
) -> dict[Key, Any]:
    if not (old := entry.budget):
        given = {key: value for key, value in shared.items() if value is not None}
        return {entry.key: {"name": new.name, **given, **_written(new.limits[0])}}
    changes = _differing(entry.key, old, shared)
    if target:
        return changes | _differing(entry.window_keys()[target.window], target, own)
    if not own:
        return changes
    if old.windows:
        return changes | {(*entry.key, "windows", len(entry.listed())): _written(new.limits[-1])}
    moved = {(*entry.key, key): None for key in fields(Limit)}
    return changes | moved | {(*entry.key, "windows"): [_written(each) for each in new.limits]}


def _differing(key: Key, old: Limit, values: Values) -> dict[Key, Any]:
    return {(*key, name): _tidy(new) for name, new in values.items() if new != getattr(old, name)}


def _written(limit: Limit) -> Values:
    keys = ["window", *AMOUNTS, *(("mode", "require", "stage") if limit.mode == "hard" else ())]
    return {key: _tidy(value) for key in keys if (value := getattr(limit, key)) is not None}


def _tidy(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
