"""`tokenops coach-hook`: at the end of a turn, price the session and give at most one tip."""

import math
from contextlib import suppress
from typing import Any

import msgspec

from ..guards import ledger, limits, open_tip, session_cost
from ..guards.calls import CLAUDE_CODE, CURSOR, RESET, STOP, Call, Verdict
from ..guards.interruptions import SAID
from ..guards.ledger import MODEL_ADVICE
from ..guards.segments import Style
from ..settings import epoch, notes, places, snapshot
from ..settings.state_files import converted
from ..settings.thresholds.tips import LIMITS_FILE, session_budget
from . import cursor, journal, policy, session_file, tips
from .meter import Meter, note_fork
from .records import BUDGET, COMPACT, Given, Journal, Limit, Rules, Session, Tip, Window

REFRESH_SECONDS = 3600


def respond(call: Call, config: dict[str, Any], options: dict[str, str]) -> Verdict | None:
    if call.event == RESET and call.session and call.payload.get("source") == "fork":
        note_fork(call)
    if call.event != STOP or not call.session:
        return None
    turn_end = TurnEnd(call, config, _own_budget(options))
    try:
        words = turn_end.run()
    except session_file.Damaged:  # the file is gone now
        words = turn_end.run()
    return Verdict(tell_user=f"TokenOps: {words}") if words else None


class TurnEnd:
    def __init__(self, call: Call, config: dict[str, Any], own_budget: float | None) -> None:
        self.call, self.config, self.own_budget = call, config, own_budget
        self.rules, self.now = msgspec.convert(config["coach"], Rules), epoch.seconds()
        self.style = Style(config, self.now, colour=False)

    def run(self) -> str | None:
        with session_file.opened(self.call) as database:
            meter = Meter(database, self.call)
            session = self._measure(meter)
            cost = session.usd, session.unpriced_turns
            session_cost.keep(session.client, session.id, *cost, behind=meter.behind)
            if meter.behind:  # a tip would rest on a part of the session, and an old context
                return None
            windows = _status_line_windows(self.call) or meter.windows()
            found = tips.tips_for(session, windows, _limits(), self.style)
            with journal.editing(self.now) as recent:
                self._settle(recent, session, meter)
                words = self._give(found, session, recent) if session.turns else None
                if session.client == CLAUDE_CODE:
                    journal.post_open_tip(recent, session.id)
                self._refresh_hourly(recent)
        return words

    def _measure(self, meter: Meter) -> Session:
        if self.call.client != CURSOR:
            meter.read_on()
        elif (turn := cursor.turn_of(self.call, self.now)) and not meter.has(turn):
            meter.add(turn, main=False)  # its counts sum many requests, so they are no context
            if self.config["storing"]:
                cursor.store(turn, self.call)
        name = f"{self.call.client}:{self.call.session}"
        line = next((at for prefix, at in self.rules.compact_at if name.startswith(prefix)), None)
        session = meter.session(session_budget(self.own_budget), line)
        return msgspec.structs.replace(session, mute=self.call.payload.get("mute") is True)

    def _settle(self, recent: Journal, session: Session, meter: Meter) -> None:
        for tip in (tip for tip in recent.tips if tip.is_open and tip.kind != MODEL_ADVICE):
            if (tip.client, tip.session) == (session.client, session.id):
                tip.active_at = self.now
                least = meter.least_context(tip.last_at)
                settled = policy.outcome(tip, session, least, seen=open_tip.was_seen(tip.id))
            else:
                settled = ("followed", "ended") if policy.has_ended(tip, self.now) else None
            if settled:
                tip.outcome, how = settled
                if tip.outcome != "unseen" and self.config["storing"]:
                    ledger.answer(tip.id, tip.outcome, how=how)

    def _give(self, found: list[Tip], session: Session, recent: Journal) -> str | None:
        midnight = snapshot.midnight(self.config, self.now)
        for tip in found:
            ruling = policy.ruling(tip, session, recent, self.rules, self.now, midnight)
            if ruling is None:
                continue
            recent.tips.append(given := self._record(tip, ruling, session))
            if ruling.delivery == SAID:
                return self._words(tip, given, session)
            if ruling.delivery:
                break
        return None

    def _record(self, tip: Tip, ruling: policy.Ruling, session: Session) -> Given:
        tip_id = ledger.decision_id(tip.kind, tip.key, tip.until)
        tokens, expected_usd = tips.saving(session)
        if self.config["storing"]:
            ledger.decide(
                self.call,
                tip.kind,
                "advise" if ruling.delivery else "shadow",
                id=tip_id,
                tokens=tokens,
                model=session.model,
                **tip.evidence,
                **ruling._asdict(),
                held=ruling.why == "held",
                cost_usd=session.usd,
                unpriced_turns=session.unpriced_turns,
                turns=session.turns,
                context_tokens=session.context,
                expected_usd=expected_usd if tip.kind in (BUDGET, COMPACT) else None,
            )
        return Given(
            id=tip_id,
            kind=tip.kind,
            key=tip.key,
            about=tip.about,
            short=tip.short,
            client=session.client,
            session=session.id,
            at=self.now,
            until=tip.until,
            urgent=tip.urgent,
            delivery=ruling.delivery,
            model=session.model,
            context=session.context,
            last_at=session.last_at,
            turn_ends=session.turn_ends,
            active_at=self.now,
        )

    def _words(self, tip: Tip, given: Given, session: Session) -> str:
        if self.rules.verbosity != "verbose":
            return tip.words
        tokens, usd = tips.saving(session)
        each_turn = f", {self.style.money(usd)} a turn" if usd else ""
        worth = f" Compacting would drop about {tokens:,} tokens{each_turn}." if tokens else ""
        return f"{tip.words}{worth} Answer: tokenops coach tip ack|expected|snooze --id {given.id}"

    def _refresh_hourly(self, recent: Journal) -> None:
        if self.config["refreshing"] and abs(self.now - recent.refreshed_at) >= REFRESH_SECONDS:
            from ..settings.background import start_refresh

            recent.refreshed_at = self.now
            start_refresh("--prices")


def _own_budget(options: dict[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        if 0 < (usd := float(options["budget"])) < math.inf:
            return usd
    return None


def _status_line_windows(call: Call) -> list[Window]:
    """Claude Code tells its plan's windows to the status line alone."""
    account, figures = limits.of_session(call.session) if call.client == CLAUDE_CODE else ("", {})
    return [
        Window("anthropic", account, limits.MINUTES[name], figure["used"], figure["resets_at"])
        for name, figure in figures.items()
        if figure["resets_at"]
    ]


def _limits() -> list[Limit]:
    return converted(notes.read(places.data(*LIMITS_FILE)).get("limits"), list[Limit]) or []
