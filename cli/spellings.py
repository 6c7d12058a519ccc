"""An option that goes by two names takes both, on every command that has either."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from typer.core import TyperOption

from ..settings.errors import UsageError

SYNONYMS = (
    ("--limit", "--top", "--last"),
    ("--session", "--session-id"),
    ("--workflow-id", "--workflow"),
    ("--agent-id", "--agent"),
    ("--hours", "--window-hours"),
)


class Translated(TyperOption):
    """An option that gives another its value."""

    def __init__(self, flag: str, target: str, convert: Callable[[str], str], **how: Any) -> None:
        super().__init__(param_decls=[flag], expose_value=False, is_eager=True, **how)
        self.target, self.convert = target, convert

    def handle_parse_result(self, ctx: Any, opts: Any, args: list[str]) -> tuple[Any, list[str]]:
        if isinstance(given := opts.get(self.name), str) and not ctx.resilient_parsing:
            if self.target in opts:
                raise UsageError("Give --days or --since, not both.")
            opts[self.target] = self.convert(given)
        return None, args


def add_spellings(params: list[Any]) -> None:
    flags = {flag: param for param in params for flag in param.opts}
    for names in SYNONYMS:
        own = next((flags[name] for name in names if name in flags), None)
        if own and not own.is_flag:  # `approve --session` takes no id
            own.opts += [name for name in names[:2] if name not in flags]
    if "--demo" not in flags:  # where no history is read, these two mean something else
        return
    if "--since" in flags and "--days" not in flags:
        said = "The same as --since Nd."
        other = Translated("--days", "since", _as_since, metavar="N", help=said)
        params.insert(params.index(flags["--since"]) + 1, other)
    elif "--days" in flags and "--since" not in flags:
        said = "The same as --days, such as 30d or 2w."
        other = Translated("--since", "days", _as_days, metavar="LENGTH", help=said)
        params.insert(params.index(flags["--days"]) + 1, other)


def _as_since(days: str) -> str:
    from ..settings.periods import LONGEST, duration

    if not (days.isdecimal() and duration(f"{days}d")):
        raise UsageError(f"--days is {days!r}. Give a number from 1 to {LONGEST.days}.")
    return f"{days}d"


def _as_days(since: str) -> str:
    from ..settings.periods import duration

    length = duration(since.strip())
    if not length or length % timedelta(days=1):
        raise UsageError(
            f"--since is {since!r}, and this report counts whole days back from now. "
            "Give a length such as 30d or 2w."
        )
    return str(length.days)
