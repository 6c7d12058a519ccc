"""`mode`, and the `coach` commands that set something."""

from datetime import timedelta
from typing import Annotated, Any

import typer

from ..reports.coach.change_options import ModeChange, ModeName
from ..settings.config import load_config
from ..settings.errors import UsageError
from ..settings.periods import duration
from ..settings.sections import coach as known
from ..settings.sections.coach import Answer, Delivery, Power, PresetName, Rung, Verbosity
from ..settings.thresholds.tips import SNOOZE_HOURS
from .options import JsonOption, NoRestartOption, refuse_demo
from .output import present, print_json

RungArgument = Annotated[Rung, typer.Argument(help="Who acts.", case_sensitive=False)]
IdOption = Annotated[
    str | None,
    typer.Option(
        "--id", help="A tip's id, or an unusual-spend finding's. Default: the newest tip."
    ),
]


def _optional(help_text: str) -> Any:
    return typer.Argument(help=help_text, case_sensitive=False, show_default=False)


def _change(ctx: typer.Context, as_json: bool, **given: Any) -> None:
    from ..reports.coach.coach_set import change

    present(ctx, change(**given, actor="cli"), "coach.coach_set", as_json)


def _say(as_json: bool, words: str, **figures: object) -> None:
    if as_json:
        print_json(figures)
    else:
        typer.echo(words)


def preset(
    ctx: typer.Context,
    name: Annotated[PresetName | None, _optional("Leave it out to list them.")] = None,
    as_json: JsonOption = False,
) -> None:
    if name:
        return _change(ctx, as_json, preset=name)
    config = load_config()
    current = known.preset_in_effect(config.coach, config.coaching)
    does = {each: does for each, (_, does) in known.PRESETS.items()}
    lines = [f"{'*' if each == current else ' '} {each:<10} {does[each]}" for each in does]
    if not current:
        lines.append("None is in effect: `tokenops coach` shows your own settings.")
    return _say(as_json, "\n".join(lines), preset=current, presets=does)


def autonomy(ctx: typer.Context, rung: RungArgument, as_json: JsonOption = False) -> None:
    _change(ctx, as_json, autonomy=rung)


def set_power(
    ctx: typer.Context,
    power: Annotated[Power, typer.Argument(help="The power to set.", case_sensitive=False)],
    rung: RungArgument,
    as_json: JsonOption = False,
) -> None:
    _change(ctx, as_json, own={power: rung})


def verbosity(
    ctx: typer.Context,
    level: Annotated[Verbosity, typer.Argument(help="How much it says.", case_sensitive=False)],
    as_json: JsonOption = False,
) -> None:
    _change(ctx, as_json, verbosity=level)


def off(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..reports.coach.coach_set import switch_off

    present(ctx, switch_off(actor="cli"), "coach.coach_set", as_json)


def holdout(
    ctx: typer.Context,
    share: Annotated[str | None, _optional("off, on, or a percent from 0 to 10.")] = None,
    as_json: JsonOption = False,
) -> None:
    if share is None:
        percent = load_config().coach.holdout
        words = f"Cost tips are held back in {percent}% of sessions." if percent else "It is off."
        return _say(as_json, words, holdout_percent=percent)
    return _change(ctx, as_json, holdout=known.holdout_percent(share))


def delivery(
    ctx: typer.Context,
    level: Annotated[Delivery | None, _optional("Leave it out to print it.")] = None,
    as_json: JsonOption = False,
) -> None:
    if level:
        from ..reports.coach.coach_set import set_delivery

        return present(ctx, set_delivery(level, actor="cli"), "coach.coach_set", as_json)
    config = load_config()
    current = known.nearest_delivery(config.coach, config.coaching)
    return _say(as_json, current, delivery=current)


def migrate(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..reports.coach import coach_set

    present(ctx, coach_set.migrate(actor="cli"), "coach.coach_set", as_json)


def _answer(
    ctx: typer.Context, given: Answer, tip_id: str | None, as_json: bool, span: timedelta
) -> None:
    from ..reports.coach.changes import answer

    present(ctx, answer(given, tip_id, span, actor="cli"), "coach.tip_answer", as_json)


def ack(ctx: typer.Context, tip_id: IdOption = None, as_json: JsonOption = False) -> None:
    _answer(ctx, "ack", tip_id, as_json, timedelta())


def expected(ctx: typer.Context, tip_id: IdOption = None, as_json: JsonOption = False) -> None:
    _answer(ctx, "expected", tip_id, as_json, timedelta())


def snooze(
    ctx: typer.Context,
    tip_id: IdOption = None,
    length: Annotated[str, typer.Option("--for", help="Such as 90m or 2d.")] = f"{SNOOZE_HOURS}h",
    as_json: JsonOption = False,
) -> None:
    if not (span := duration(length)):
        raise UsageError(f"--for is {length!r}. Give a length of time such as 90m, 4h or 2d.")
    _answer(ctx, "snooze", tip_id, as_json, span)


def mode(
    ctx: typer.Context,
    name: Annotated[ModeName | None, _optional("Leave it out to print it.")] = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.coach.mode import build, set_mode

    if name:
        refuse_demo(ctx)
    result = set_mode(ModeChange(name), actor="cli") if name else build()
    present(ctx, result, "coach.mode", as_json)
