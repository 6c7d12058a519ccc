"""Which arm of an experiment an execution is in. The router asks on every request.

This note only deals out the arms. Results come from the lake, which gets each start, stop and
assignment as a row.
"""

from functools import lru_cache
from random import SystemRandom
from typing import Any

import msgspec

from ..guards import ledger, state
from ..settings import epoch, notes
from ..settings.errors import TokenOpsError
from ..settings.model_ids import read_spelling
from ..settings.state_files import converted
from ..settings.thresholds.trials import ARMS, ASSIGNMENT, ROUTE_DAYS, trusted_routes_file

NOTE = ("trials", "all")


class Trial(msgspec.Struct):
    id: str
    provider: str
    baseline: str
    variant: str
    ends_at: float
    arms: list[str]  # drawn at the start, two to a pair
    executions: list[str] = []  # in order of arrival, so each has the arm at its place

    def takes(self, provider: str, model: str) -> bool:
        named = self.provider == provider and self.baseline in read_spelling(model).ids
        return named and epoch.seconds() < self.ends_at

    def has_room(self) -> bool:
        return len(self.executions) < len(self.arms)


def concerns(provider: str, model: str, execution_id: str | None) -> bool:
    return bool(execution_id) and any(trial.takes(provider, model) for trial in _saved())


def arm_model(
    provider: str, model: str, execution_id: str | None, session_id: str | None = None
) -> str | None:
    """The model that a running experiment gives this execution: `model` itself on the baseline.

    It costs one stat, except for an execution's first request, which also writes the note.
    """
    if not execution_id:
        return None
    execution = ledger.storable(execution_id)
    trials = _saved()
    if _vacancy(trials, provider, model, execution):
        try:
            trials = _assigned(provider, model, execution, session_id or "")
        except OSError:
            return None  # an arm that cannot be recorded would not last
    for trial in trials:
        if execution in trial.executions and trial.takes(provider, model):
            arm = trial.arms[trial.executions.index(execution)]
            return trial.variant if arm == "variant" else model
    return None


def trusted_model(provider: str, model: str) -> str | None:
    """The variant that experiments have earned trust for in place of this model, if any."""
    path = trusted_routes_file()
    if not (routes := _note_at(path, *notes.version(path)).get(provider)):
        return None
    for name in read_spelling(model).ids:
        if (route := routes.get(name)) and epoch.seconds() < route["until"]:
            return route["model"]
    return None


def enrol(id: str, provider: str, baseline: str, variant: str, pairs: int, ends_at: float) -> None:
    arms = [arm for _ in range(pairs) for arm in SystemRandom().sample(ARMS, 2)]
    with state.Editing(*NOTE) as note:
        require_no_rival(provider, baseline)
        # Ended trials stay for as long as they are evidence, so that no execution joins two.
        kept = [t for t in _trials(note) if epoch.seconds() < t.ends_at + ROUTE_DAYS * epoch.DAY]
        trial = Trial(id, provider, baseline, variant, ends_at, arms)
        note["trials"] = msgspec.to_builtins([*kept, trial])


def require_no_rival(provider: str, baseline: str) -> None:
    for trial in _trials(state.read(*NOTE)):
        if trial.takes(provider, baseline) and trial.has_room():
            raise TokenOpsError(
                f"{trial.id} is still taking executions of {baseline}. Let it finish, or run "
                f"`tokenops experiment stop {trial.id}`."
            )


def end(id: str) -> None:
    with state.Editing(*NOTE) as note:
        for trial in (trials := _trials(note)):
            if trial.id == id:
                trial.ends_at = min(trial.ends_at, epoch.seconds())
        note["trials"] = msgspec.to_builtins(trials)


def _vacancy(trials: list[Trial], provider: str, model: str, execution: str) -> Trial | None:
    if any(execution in trial.executions for trial in trials):
        return None
    return next((t for t in trials if t.has_room() and t.takes(provider, model)), None)


def _assigned(provider: str, model: str, execution: str, session: str) -> list[Trial]:
    with state.Editing(*NOTE) as note:
        if trial := _vacancy(trials := _trials(note), provider, model, execution):
            place = len(trial.executions)
            trial.executions.append(execution)
            note["trials"] = msgspec.to_builtins(trials)
            ledger.decide(
                ("proxy", session),
                ASSIGNMENT,
                "act",
                id=ledger.decision_id(trial.id, place),
                model=model,
                advised_model=trial.variant if trial.arms[place] == "variant" else model,
                experiment_id=trial.id,
                execution_id=execution,
                pair=place // 2 + 1,
                arm=trial.arms[place],
            )
    return trials


def _saved() -> list[Trial]:
    path = state.path(*NOTE)
    return _trials_at(path, *notes.version(path))


@lru_cache(2)  # with its version in the key, a file is read again only once it has changed
def _note_at(path: str, *version: int) -> dict[str, Any]:
    return notes.read(path)


@lru_cache(1)
def _trials_at(path: str, *version: int) -> list[Trial]:
    return _trials(notes.read(path))


def _trials(note: dict[str, Any]) -> list[Trial]:
    return converted(note.get("trials"), list[Trial]) or []
