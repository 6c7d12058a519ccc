"""Plan windows as Claude Code reports them: which figure is the newest, and spooling it.

A session repeats the figures of its own last response for as long as it is open. So each session
has a note of what it last said, and each account a note of its newest figures.
"""

from ..settings import notes, places, spool
from ..settings.sign_ins import account_at, sign_in_file
from .ledger import storable
from .payload import field, moment, number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Figure = dict[str, Any]  # used, resets_at, amount_usd, limit_usd; once accepted, asked_at

HARNESS = "claude-code"
MINUTES = {"five_hour": 300, "seven_day": 10_080, "spend_limit": None}
CACHE_SECONDS = {"5m": 300, "1h": 3600}
MOST_PERCENT = 110  # a last response can overshoot a window a little; more is no percentage
MOST_SPEND_PERCENT = 1000
JITTER_SECONDS = 60  # reset times this close are one window's
SESSIONS_KEPT, ACCOUNTS_KEPT = 128, 32


def newest(payload: object, now: float, *, storing: bool) -> "dict[str, Figure]":
    """The account's newest figure for each limit that this session has."""
    session_id = text(payload, "session_id") or ""
    session_note = _session_note(session_id)
    before = notes.read(session_note)
    session = _session(payload, before, now)
    account_note = _account_note(session["account"])
    known = _figures(notes.read(account_note))
    asked_at = _asked_at(payload)
    responded = session["response"] != before.get("response")
    changed = {
        name: figure | {"asked_at": asked_at}
        for name, figure in session["figures"].items()
        if (responded or figure != field(before, "figures", name))
        and not is_over(figure, now)
        and supersedes(figure, asked_at, known.get(name), witnessed=bool(before))
    }
    try:
        if session != before:  # first: without this note, every redraw would look new
            notes.write(session_note, session, SESSIONS_KEPT)
        if changed:
            notes.write(account_note, known | changed, ACCOUNTS_KEPT)
        for name, figure in changed.items() if storing else ():
            at = now if before else _first_seen(figure, MINUTES[name], now)
            _spool(figure, MINUTES[name], at, session["account"], session_id)
    except OSError:
        pass  # a full disk costs history, and not the line
    own = session["figures"] if session["figures_of"] == session["account"] else {}
    latest = own | known | changed
    return {name: latest[name] for name in MINUTES if name in session["figures"] and name in latest}


def of_session(session_id: str) -> "tuple[str, dict[str, Figure]]":
    """For a hook: the session's account, and its newest figure for each limit the session has."""
    session = notes.read(_session_note(session_id))
    account, own = text(session, "account") or "", _figures(session.get("figures"))
    known = _figures(notes.read(_account_note(account)))
    return account, {name: figure for name, figure in known.items() if name in own}


def _session_note(session_id: str) -> str:
    return places.data("statusline", "sessions", f"{notes.digest(session_id)}.json")


def _account_note(account: str) -> str:
    return places.data("statusline", "accounts", f"{account}.json")


def heard_at(session_id: str) -> float:
    """When the session's figures last came with a response. 0 if they never have."""
    return number(notes.read(_session_note(session_id)), "heard_at") or 0


def is_over(figure: "Figure", now: float) -> bool:
    return bool(figure["resets_at"] and figure["resets_at"] <= now)


def supersedes(
    figure: "Figure", asked_at: float | None, known: "Figure | None", *, witnessed: bool
) -> bool:
    """`witnessed` says that the figure was seen to arrive; otherwise it may be of any age."""
    if known is None:
        return True
    moved = (figure["resets_at"] or 0) - (known["resets_at"] or 0)
    if abs(moved) <= JITTER_SECONDS:
        used, had = ((f["used"], f["amount_usd"] or 0) for f in (figure, known))
        if used == had and figure["limit_usd"] == known["limit_usd"]:
            return False
        advances = used > had
    else:
        advances = moved > 0
    later = asked_at - known["asked_at"] if asked_at and known["asked_at"] else 0
    if witnessed:  # a fall is an early reset, unless a slow response was overtaken
        return advances or later >= 0
    return later > 0 or (advances and later == 0)


def _session(payload: object, before: "dict[str, Any]", now: float) -> "dict[str, Any]":
    folder = places.claude_dir()
    sign_in = [folder, *notes.version(sign_in_file(HARNESS, folder))]
    unchanged = before.get("sign_in") == sign_in
    account = before["account"] if unchanged else account_at(HARNESS, folder)
    said = _figures(before.get("figures"))
    over = {name: figure for name, figure in said.items() if is_over(figure, now)}
    figures = over | _reported(payload)  # a client may drop a window at its reset
    response = [number(payload, "cost", key) for key in ("total_api_duration_ms", "total_cost_usd")]
    idle = response == before.get("response") and figures.items() <= said.items()
    return {
        "sign_in": sign_in,
        "account": account,
        "response": response,
        "figures": figures,
        "figures_of": before.get("figures_of") if idle else account,
        "heard_at": before.get("heard_at") if idle else now,
    }


def _reported(payload: object) -> "dict[str, Figure]":
    figures: dict[str, Figure] = {}
    for name, minutes in MINUTES.items():
        limit = field(payload, "rate_limits", name)
        most = MOST_PERCENT if minutes else MOST_SPEND_PERCENT
        if (used := number(limit, "used_percentage", most=most)) is None:
            continue
        amount, allowed = number(limit, "used_usd"), number(limit, "limit_usd")
        monthly = text(limit, "period") == "monthly" and None not in (amount, allowed)
        figures[name] = {
            "used": round(min(used, 100) if minutes else used, 6),
            "resets_at": moment(limit, "resets_at"),
            "amount_usd": amount if monthly else None,
            "limit_usd": allowed if monthly else None,
        }
    return figures


def _figures(note: object) -> "dict[str, Any]":
    found = {name: field(note, name) for name in MINUTES}
    return {name: figure for name, figure in found.items() if number(figure, "used") is not None}


def _asked_at(payload: object) -> float | None:
    """When the session last called the model: its prompt cache has lived since then."""
    expires_at = moment(payload, "prompt_cache", "expires_at")
    life = CACHE_SECONDS.get(text(payload, "prompt_cache", "ttl") or "")
    return expires_at - life if expires_at and life else None


def _first_seen(figure: "Figure", minutes: int | None, now: float) -> float:
    """A figure that was there before we looked is dated by its response, where that can be."""
    asked_at, resets_at = figure["asked_at"], figure["resets_at"]
    opened_at = resets_at - minutes * 60 if resets_at and minutes else 0
    return asked_at if asked_at and opened_at <= asked_at < now else now


def _spool(figure: "Figure", minutes: int | None, at: float, account: str, session_id: str) -> None:
    spool.append(
        "readings",
        at=round(at * 1000),
        harness=HARNESS,
        source="claude-code-statusline",
        account=account,
        session_id=storable(session_id),
        provider="anthropic",
        kind="window" if minutes else "spend",
        series="claude",
        used_percent=figure["used"],
        window_minutes=minutes,
        resets_at=figure["resets_at"] and round(figure["resets_at"] * 1000),
        amount_usd=figure["amount_usd"],
        limit_usd=figure["limit_usd"],
    )
