"""What the coach may do and how much it says: the `coach` and `coaching` sections."""

from datetime import timedelta
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import Meta, Struct

from .. import periods
from ..errors import UsageError
from ..values import Checked
from .context_limits import DEFAULT_LIMITS, ContextLimit

Rung = Literal["off", "advise", "ask", "autonomous"]
Power = Literal["inform", "waste", "models", "context"]
Verbosity = Literal["quiet", "normal", "verbose"]
Delivery = Literal["observe", "advise", "intervene"]
PresetName = Literal["observe", "advise", "guided", "autopilot"]
Answer = Literal["ack", "expected", "snooze"]
RUNGS: tuple[Rung, ...] = get_args(Rung)
POWERS: tuple[Power, ...] = get_args(Power)
MOST_HELD_PERCENT = 10
# The rungs that a power lacks, and why. Each acts as `advise`.
LACKS: dict[tuple[Power, Rung], str] = {
    ("inform", "ask"): "a tip needs no approval",
    ("inform", "autonomous"): "a tip changes nothing by itself",
    ("waste", "ask"): "a question at every re-read would cost more than the read",
    ("context", "ask"): "no client lets a hook offer to compact",
}


class Gap(Checked):
    allowed = "0, or a length of time such as 90s, 20m or 2h"

    @staticmethod
    def tidy(text: str) -> str | None:
        return text.lower() if text == "0" or periods.duration(text) is not None else None


class Powers(Struct, frozen=True):
    """One that is unset follows `autonomy`."""

    inform: Rung | None = None
    waste: Rung | None = None
    models: Rung | None = None
    context: Rung | None = None


class Coach(Struct, frozen=True):
    autonomy: Rung = "advise"
    verbosity: Verbosity = "normal"
    powers: Powers = Powers()
    holdout: Annotated[int, Meta(ge=0, le=MOST_HELD_PERCENT)] = MOST_HELD_PERCENT


class Quiet(Struct, frozen=True):
    min_interval: Gap = Gap("0")
    max_per_session: Annotated[int, Meta(ge=0)] = 0  # 0 is no cap
    max_per_day: Annotated[int, Meta(ge=-1)] = 6  # -1 is no cap


class Coaching(Struct, frozen=True):
    delivery: Delivery | None = None
    quiet: Quiet = Quiet()
    context_limits: list[ContextLimit] = []


class Preset(NamedTuple):
    coach: Coach
    does: str


PRESETS: dict[PresetName, Preset] = {
    "observe": Preset(Coach("off", "quiet"), "only records what it would have said or done"),
    "advise": Preset(Coach(), "gives each kind of tip once, and changes nothing"),
    "guided": Preset(
        Coach(powers=Powers(waste="autonomous", models="ask")),
        "refuses needless re-reads, and asks before moving a subagent",
    ),
    "autopilot": Preset(
        Coach("autonomous", "quiet", Powers(inform="advise")),
        "refuses, moves and sets compaction without asking, and says little",
    ),
}
DELIVERIES: dict[Delivery, Coach] = {
    "observe": Coach("off"),
    "advise": Coach(),
    "intervene": Coach(powers=Powers(waste="autonomous")),
}


class Chosen(NamedTuple):
    rung: Rung
    key: str  # the setting that decides it


def chosen(coach: Coach, coaching: Coaching) -> dict[Power, Chosen]:
    """Each power's rung as it was set. `delivery` counts until `coach` sets one."""
    if coaching.delivery and (coach.autonomy, coach.powers) == ("advise", Powers()):
        older = chosen(DELIVERIES[coaching.delivery], Coaching())
        return {power: Chosen(each.rung, "coaching.delivery") for power, each in older.items()}
    return {
        power: Chosen(own, f"coach.powers.{power}")
        if (own := getattr(coach.powers, power))
        else Chosen(coach.autonomy, "coach.autonomy")
        for power in POWERS
    }


def rungs(coach: Coach, coaching: Coaching) -> dict[Power, Rung]:
    """Each power's rung as the hooks apply it."""
    return {
        power: "advise" if (power, rung) in LACKS else rung
        for power, (rung, _) in chosen(coach, coaching).items()
    }


def preset_in_effect(coach: Coach, coaching: Coaching) -> PresetName | None:
    ours = rungs(coach, coaching), coach.verbosity
    for name, (preset, _) in PRESETS.items():
        if ours == (rungs(preset, Coaching()), preset.verbosity):
            return name
    return None


def nearest_delivery(coach: Coach, coaching: Coaching) -> Delivery:
    now = rungs(coach, coaching)
    if now["waste"] == "autonomous":
        return "intervene"
    return "observe" if set(now.values()) == {"off"} else "advise"


def holdout_percent(text: str) -> int:
    shares = {str(each): each for each in range(MOST_HELD_PERCENT + 1)}
    shares |= {"off": 0, "on": MOST_HELD_PERCENT}
    if (percent := shares.get(text.lower().removesuffix("%"))) is None:
        raise UsageError(f"The holdout is {text!r}. Give off, on, or a whole percent from 0 to 10.")
    return percent


def compaction_lines(coaching: Coaching) -> list[tuple[str, int]]:
    """Prefixes of `agent:session`, the first that fits deciding, and the context to compact at."""
    limits = (*coaching.context_limits, *DEFAULT_LIMITS)
    return [(each.workflow_prefix, at) for each in limits if (at := each.compact_at_tokens)]


def for_hooks(coach: Coach, coaching: Coaching) -> dict[str, Any]:
    """The snapshot's `coach` key."""
    quiet = coaching.quiet
    return {
        "powers": rungs(coach, coaching),
        "verbosity": coach.verbosity,
        "holdout": coach.holdout,
        "min_interval": (periods.duration(quiet.min_interval) or timedelta()).total_seconds(),
        "max_per_session": quiet.max_per_session,
        "max_per_day": quiet.max_per_day,
        "compact_at": compaction_lines(coaching),
    }
