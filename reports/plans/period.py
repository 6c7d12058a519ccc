"""`--since window` and `plan-week`: the span of a plan's open window, and that plan's turns."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.errors import UsageError
from ...settings.plans import provider_named
from ...transforms.plans.seating import PLAN_PROVIDER, WEEK_MINUTES
from .window_words import ACCOUNT_CHARS, label


@dataclass(frozen=True, slots=True)
class WhoseWindow:
    provider: str
    account: str
    name: str
    used_percent: float
    opened_at: datetime
    resets_at: datetime
    others: list[str]  # the --since that names each other plan's


def in_plan_window(run: Run, since: str) -> tuple[WhoseWindow, Run]:
    """`since` is `window[:PROVIDER[:ACCOUNT]]`. Of several plans' windows, the fullest is taken."""
    kind, provider, account = [*since.strip().lower().split(":", 2), "", ""][:3]
    run.keep("window_pace")
    minutes = pl.col("window_minutes")
    length = WEEK_MINUTES if kind == "plan-week" else minutes.min().over("provider", "account")
    found = run["period_windows"].filter(minutes == length).collect().to_dicts()
    providers = [row["provider"] for row in found]

    def spelling(row: dict[str, str]) -> str:
        several = providers.count(row["provider"]) > 1
        return f"{kind}:{row['provider']}" + f":{row['account'][:ACCOUNT_CHARS]}" * several

    wanted = provider_named(provider)
    fits = (r for r in found if wanted in ("", r["provider"]) and r["account"].startswith(account))
    if not (row := next(fits, None)):
        what = f"{label(wanted)} {'weekly ' * (kind == 'plan-week')}window".lstrip()
        choice = f"Give {' or '.join(map(spelling, found))}" if found else "Give a time such as 5h"
        raise UsageError(
            f"--since is {since!r}, but no reading shows an open {what}. {choice}. "
            "`tokenops plan headroom` lists the windows."
        )
    others = [spelling(each) for each in found if each is not row]
    whose = msgspec.convert(row | {"others": others}, WhoseWindow)
    return whose, _narrowed(run, whose)


def _narrowed(run: Run, whose: WhoseWindow) -> Run:
    """Without the turns that cannot have filled it: another seat's, or billed by the token."""
    span, account = Window(whose.opened_at, run["now"]), pl.col("account")
    provider = pl.col("provider") == whose.provider
    others = run["window_pace"].filter(provider, account != whose.account).select(account)
    inside = run.varied(span)
    counted = (
        inside["billed_turns"]
        .filter(whose.provider == PLAN_PROVIDER, pl.col("basis").ne_missing("metered"))
        .join(others, on="account", how="anti")
    )
    turns = inside["turns"].join(counted.select("turn_id"), on="turn_id", how="semi")
    periods = run["plan_periods"].filter(
        provider, account.fill_null(whose.account) == whose.account
    )
    return run.varied(span, turns=turns.collect().lazy(), plan_periods=periods)
