"""Avoidable usage: named cases worked out by hand, and a slow model over random sessions."""

import itertools
import json
import random
from collections import defaultdict
from datetime import timedelta

import polars as pl
import pytest

from support import DAY, HOUR, MINUTE, NOW, TOKENS, run_of
from tokenops.pipelines.waste import narrowed
from tokenops.settings.clock import Window, last_days
from tokenops.settings.sections.context_limits import ContextLimit
from tokenops.settings.thresholds.waste import CLASSES
from tokenops.transforms.contracts.base import contract_of

REREAD, REBUILD, TIER, LOOP, OVERSIZE, ABANDONED = CLASSES
DEAR, CHEAP, UNPRICED = "claude-sonnet-4-5", "claude-haiku-4-5", "claude-unheard-of"
# Dollars per million: input, output, cache read, cache write.
RATES = {DEAR: (3, 15, 0.3, 3.75), CHEAP: (1, 5, 0.1, 1.25)}
START = NOW - 3 * DAY
NO_COMMIT, OUTSIDE, UNREADABLE = "not_yet_committed", "outside_repository", "repository_gone"


def turn(read=0, written=0, fresh=0, out=0, **more):
    counts = dict(zip(TOKENS, (fresh, out, read, written), strict=True))
    return "turns", {"model": DEAR, **counts, **more}


def call(text="ls", **more):
    return "steps", {"kind": "shell", "call_hash": text, **more}


def read(size=4000, **more):
    return call("read", **{"kind": "read", "path": "/a.py", "result_bytes": size} | more)


def prompt(text="fix the parser", **more):
    return "instructions", {"text_hash": text, "kind": "edit", **more}


def mark(kind="compaction", **more):
    return "marks", {"kind": kind, **more}


def advice(**more):
    row = {"kind": "model_advice", "stage": "advise", "work_kind": "lookup"}
    return "decisions", row | {"model": DEAR, "advised_model": CHEAP} | more


def outcome(**whose):
    detail = json.dumps({"result": "achieved", "strength": "human", **whose})
    return "events", {"kind": "outcome", "target": "e1", "detail": detail}


def tables_of(events):
    """A minute apart. A turn's `why` says why it is on no commit; without one it is on one."""
    tables, unplaced = defaultdict(list), []
    for n, (table, row) in enumerate(events):
        row = {"time": START + n * MINUTE, **row}
        if table == "turns":
            row["turn_id"] = f"t{n:04}"
            if why := row.pop("why", None):
                unplaced.append((row["turn_id"], why))
        tables[table].append(row)
    return tables, pl.LazyFrame(unplaced, {"turn_id": str, "reason": str}, orient="row")


def judged(events, limits=(), period=None):
    tables, unplaced = tables_of(events)
    given = {"unplaced_turns": unplaced, "context_limits": list(limits)}
    return narrowed(run_of(49, given, **tables), period or last_days(7))


def by_class(events, **how):
    rows = judged(events, **how)["waste_by_class"].collect().to_dicts()
    return {row["class"]: row for row in rows}


def wasted(events, **how):
    return {name: row["tokens"] for name, row in by_class(events, **how).items() if row["tokens"]}


def growing(rise, turns=10, **more):
    return [turn(fresh=1000 + rise * n, **more) for n in range(turns)]


WARM, COLD, SMALL = turn(60_000, 10_000), turn(0, 72_000), turn(fresh=100)
LOOKUP, LEFT = prompt("where is it", kind="lookup"), turn(fresh=100, why=NO_COMMIT)
CASES = {
    "a re-read": ([read(), WARM, read(), turn(70_000, 1500)], {REREAD: 1000}),
    "a re-read that was never sent": ([read(), WARM, read()], {}),
    "a re-read larger than the prompt": ([read(), SMALL, read(), SMALL], {REREAD: 100}),
    "an expired cache": ([WARM, COLD], {REBUILD: 70_000}),
    "a cache whose start was kept": ([WARM, turn(20_000, 52_000)], {REBUILD: 50_000}),
    "only half lost": ([WARM, turn(35_000, 37_000)], {}),
    "a large write on a warm cache": ([WARM, turn(70_000, 90_000)], {}),
    "a first write": ([COLD], {}),
    "another model": ([WARM, turn(0, 72_000, model=CHEAP)], {}),
    "after a compaction": ([WARM, mark(), COLD], {}),
    "after a compacting turn": ([WARM, turn(70_000, purpose="compaction"), COLD], {}),
    "after a subagent's compaction": ([WARM, mark(subagent_id="x"), COLD], {REBUILD: 70_000}),
    "a subagent's first write": ([WARM, turn(0, 72_000, subagent_id="x"), turn(70_000)], {}),
    "a side call between": ([WARM, turn(5, model=CHEAP, purpose="side"), COLD], {REBUILD: 70_000}),
    "advice ignored": ([SMALL, LOOKUP, advice(), SMALL, SMALL], {TIER: 200}),
    "advice followed": ([LOOKUP, advice(), turn(fresh=100, model=CHEAP)], {}),
    "advice on other work": ([LOOKUP, advice(), prompt(), SMALL, LOOKUP, SMALL], {TIER: 100}),
    "advice in another session": ([LOOKUP, advice(session_id="s2"), SMALL], {}),
    "a move that was made": ([LOOKUP, advice(stage="act"), SMALL], {}),
    "a prompt sent again": ([prompt(), SMALL, prompt(), SMALL, SMALL], {LOOP: 200}),
    "sent again for want of an answer": ([prompt(), prompt(), SMALL], {}),
    "sent again after a limit": ([prompt(), SMALL, mark("limit"), prompt(), SMALL], {}),
    "sent again after other work": ([prompt(), SMALL, LOOKUP, SMALL, prompt(), SMALL], {}),
    "go on, twice": ([prompt("go on", continuation=True), SMALL] * 2, {}),
    "one call four times": ([call(), SMALL] * 4, {}),
    "one call six times": ([call(), SMALL] * 6, {LOOP: 200}),
    "a subagent's long work": (
        [e for n in range(9) for e in (call(str(n), subagent_id="x"), turn(5, subagent_id="x"))],
        {},
    ),
    "growth at the limit": (growing(5000), {}),
    "growth past it": (growing(6000), {LOOP: 9000}),
    "growth for nine turns": (growing(6000, 9), {}),
    "growth that Codex may have": (growing(15_000, harness="codex"), {}),
    "nineteen turns above the line": ([turn(650_000)] * 19, {}),
    "twenty": ([turn(650_000)] * 20, {OVERSIZE: 1_000_000}),
    "above the ceiling once": ([turn(950_000)], {OVERSIZE: 50_000}),
    "above Codex's ceiling": ([turn(260_000, harness="codex")], {OVERSIZE: 10_000}),
    "an ordinary Gemini session": ([turn(180_000, harness="gemini-cli")] * 30, {}),
    "an ordinary opencode session": ([turn(180_000, harness="opencode")] * 30, {}),
    "no commit": ([LEFT, LEFT], {ABANDONED: 200}),
    "one turn on a commit": ([SMALL, LEFT], {}),
    "a commit before the period": ([turn(5, time=NOW - 20 * DAY), LEFT], {}),
    "begun before the period": (
        [turn(5, time=NOW - 20 * DAY, why=NO_COMMIT), LEFT],
        {ABANDONED: 100},
    ),
    "begun before all that was read": ([turn(5, opened_at=NOW - 90 * DAY, why=NO_COMMIT)], {}),
    "not over for a day": ([LEFT, turn(5, time=NOW - 23 * HOUR, why=NO_COMMIT)], {}),
    "an outcome": ([LEFT, outcome(session_id="s1")], {}),
    "another session's outcome": ([LEFT, outcome(session_id="s2")], {ABANDONED: 100}),
    "outside a repository": ([turn(5, why=OUTSIDE)], {}),
    "a repository that cannot be read": ([LEFT, turn(5, why=UNREADABLE)], {}),
    "a rebuild in an abandoned session": (
        [turn(0, 1000, why=NO_COMMIT), turn(0, 1200, out=50, why=NO_COMMIT)],
        {REBUILD: 1000, ABANDONED: 1250},
    ),
    "a rebuild of the period's first turn": (
        [turn(0, 1000, time=NOW - 8 * DAY), turn(0, 1200)],
        {REBUILD: 1000},
    ),
}


@pytest.mark.parametrize(("events", "expected"), CASES.values(), ids=CASES)
def test_each_class_takes_its_tokens(events, expected):
    assert wasted(events) == expected


def test_a_session_that_went_on_after_the_period_is_judged_whole():
    period = Window(START - DAY, START + HOUR)
    assert wasted([LEFT, turn(5, time=NOW - 2 * DAY)], period=period) == {}
    assert wasted([LEFT, turn(5, time=NOW - 2 * DAY, why=NO_COMMIT)], period=period) == {
        ABANDONED: 100
    }


@pytest.mark.parametrize(
    ("limits", "tokens"),
    [
        pytest.param([ContextLimit("claude-code:", 40)], 60, id="an agent"),
        pytest.param([ContextLimit("nightly", 40)], 60, id="a workflow"),
        pytest.param([ContextLimit("codex:", 40)], 0, id="another agent"),
        pytest.param([ContextLimit("claude", 70), ContextLimit("", 40)], 30, id="the first wins"),
        pytest.param([ContextLimit("", None, 9), ContextLimit("", 40)], 60, id="key by key"),
    ],
)
def test_limits_are_set_by_prefix(limits, tokens):
    found = by_class([turn(100, workflow_id="nightly-7")], limits=limits)
    assert found[OVERSIZE]["tokens"] == tokens


@pytest.mark.parametrize(
    ("events", "name", "usd", "unpriced"),
    [
        pytest.param([WARM, COLD], REBUILD, 70_000 * 3.45e-6, 0, id="writing less reading"),
        pytest.param([LOOKUP, advice(), SMALL], TIER, 100 * 2e-6, 0, id="the difference"),
        pytest.param([LOOKUP, advice(advised_model=UNPRICED), SMALL], TIER, None, 1, id="unknown"),
        pytest.param([turn(5, model=UNPRICED, why=NO_COMMIT)], ABANDONED, None, 1, id="unpriced"),
        pytest.param(
            [LEFT, turn(5, model=UNPRICED, why=NO_COMMIT)], ABANDONED, 3e-4, 1, id="partly priced"
        ),
        pytest.param([SMALL], ABANDONED, 0, 0, id="none found"),
        pytest.param([SMALL], TIER, None, 0, id="not measured"),
        pytest.param([turn(5, why=UNREADABLE)], ABANDONED, None, 0, id="no session judged"),
    ],
)
def test_what_a_class_is_worth(events, name, usd, unpriced):
    found = by_class(events)[name]
    assert (found["usd"], found["unpriced_turns"]) == (pytest.approx(usd), unpriced)


def reread_decision(stage):
    return "decisions", {"kind": "reread", "stage": stage, "tokens": 2000}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([SMALL], (False, 0, None), id="no guard"),
        pytest.param([reread_decision("shadow"), SMALL], (True, 0, 0), id="only observed"),
        pytest.param([reread_decision("act"), SMALL], (True, 2000, 0.006), id="refused"),
        pytest.param([SMALL, reread_decision("act")], (True, 2000, None), id="no turn to price"),
    ],
)
def test_realized_savings_are_the_refused_rereads(events, expected):
    row = judged(events)["realized_savings"].collect().row(0, named=True)
    assert (row["measured"], row["tokens"], row["usd"]) == pytest.approx(expected)


def week(weeks_ago, tokens, peak, **more):
    """A weekly window that reset so long ago, with one turn and then one reading in it."""
    reset = NOW - timedelta(weeks=weeks_ago)
    reading = {"provider": "anthropic", "kind": "window", "series": "claude", "resets_at": reset}
    reading |= {"window_minutes": 10_080, "used_percent": peak, "time": reset - HOUR}
    return [
        turn(tokens, time=reset - DAY, session_id=f"w{weeks_ago}"),
        ("readings", reading | more),
    ]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param(
            [*week(1, 4000, 40), *week(2, 9000, 30), *week(3, 1000, 5)], [200], id="median"
        ),
        pytest.param([*week(1, 4000, 40), *week(2, 9000, 4)], [100], id="a nearly empty week"),
        pytest.param([*week(1, 4000, 40), *week(5.5, 9000, 10)], [100], id="an old week"),
        pytest.param(week(-0.001, 4000, 40), [], id="a week that is still open"),
        pytest.param(
            [*week(1, 4000, 40), turn(999, time=NOW - 7 * DAY - MINUTE)], [100], id="unread use"
        ),
        pytest.param(
            [*week(1, 4000, 40), week(1, 0, 90, window_minutes=300)[1]], [100], id="the longest"
        ),
        pytest.param(
            [*week(1, 4000, 40, plan="pro"), *week(2, 500, 50, plan="plus")],
            [100],
            id="an old tier",
        ),
    ],
)
def test_a_window_is_sized_by_those_before_it(events, expected):
    assert judged(events)["window_sizes"].collect()["tokens_per_percent"].to_list() == expected


@pytest.mark.parametrize(
    ("before", "now", "percent"),
    [
        pytest.param(DEAR, turn(read=1000), 10, id="as before"),
        pytest.param(DEAR, turn(fresh=1000), 100, id="uncached tokens weigh ten times as much"),
        pytest.param(DEAR, turn(read=3000, model=CHEAP), 10, id="a cheap model a third"),
        pytest.param(DEAR, turn(fresh=1000, model=UNPRICED), 10, id="no price now"),
        pytest.param(UNPRICED, turn(fresh=1000), 10, id="no price before"),
    ],
)
def test_a_window_fills_by_what_tokens_are_worth(before, now, percent):
    ((_, past), reading), ours = week(2, 4000, 40), {"provider": "anthropic"}
    shares = judged(
        [("turns", past | ours | {"model": before}), reading, ("turns", now[1] | ours)]
    )["waste_shares"]
    assert shares.filter(part="used").collect()["percent"].item() == pytest.approx(percent)


def test_waste_is_a_share_of_its_own_providers_window():
    other = turn(700, model="gpt-5", session_id="s2", why=NO_COMMIT)
    shares = judged([*week(2, 4000, 40), LEFT, turn(300, session_id="s3"), other])["waste_shares"]
    assert dict(shares.select("part", "percent").collect().rows()) == pytest.approx(
        {"used": 3 + 10, "avoidable": 10, ABANDONED: 10}  # 100 uncached tokens are 1,000 cached
    )


CEILING, LINE, GROWTH, REPEATS = 230, 60, 3, 2


def random_events(rng):
    events, sizes = [], defaultdict(lambda: 20)
    reasons = {s: rng.choice([[None, NO_COMMIT], [NO_COMMIT], [NO_COMMIT, OUTSIDE]]) for s in "abc"}
    for _ in range(400):
        session = {"session_id": rng.choice("abc")}
        agent = session | {"subagent_id": rng.choice([None] * 5 + ["x"])}
        key, dice = tuple(agent.values()), rng.random()
        if dice < 0.01:
            events.append(mark(**agent))
            sizes[key] = 20
        elif dice < 0.08:
            events.append(prompt(rng.choice("pq"), kind=rng.choice(["edit", "lookup"]), **session))
        elif dice < 0.09:
            events.append(advice(advised_model=rng.choice([CHEAP, CHEAP, UNPRICED]), **session))
        elif dice < 0.1:
            events.append(mark("interrupt", **session))
        else:
            if rng.random() < 0.8:
                events.append(call(**agent) if rng.random() < 0.7 else read(40, **agent))
            size = sizes[key] = sizes[key] + rng.choice([0, 1, 2, 15])
            kept = rng.choice([size - 3] * 3 + [rng.randrange(size - 3)])
            model = rng.choice([DEAR] * 9 + [CHEAP, UNPRICED])
            more = {"model": model, "why": rng.choice(reasons[key[0]])}
            events.append(turn(kept, size - kept - 1, 1, rng.randrange(9), **more, **agent))
    return events


def value(row, model):
    rates = RATES.get(model)
    return rates and sum(row[name] * rate for name, rate in zip(TOKENS, rates, strict=True)) / 1e6


def walked(events):
    """Each turn with what came before it, and each agent's turns between compactions."""
    turns, stretches = [], []
    agents = defaultdict(lambda: {"stretch": [], "held": False, "calls": [], "reread": 0})
    sessions = defaultdict(lambda: {"advice": {}, "text": None, "kind": None, "retry": False})
    for n, (table, row) in enumerate(events):
        session, agent = (
            sessions[row["session_id"]],
            agents[row["session_id"], row.get("subagent_id")],
        )
        if table == "instructions":
            retry = (
                session["text"] == row["text_hash"] and session["answered"] and not session["cut"]
            )
            session |= {"text": row["text_hash"], "kind": row["kind"], "retry": retry}
            session |= {"answered": False, "cut": False}
        elif table == "decisions":
            session["advice"][row["model"], row["work_kind"]] = row["advised_model"]
        elif row.get("kind") == "interrupt":
            session["cut"] = True
        elif table == "marks":
            agent |= {"stretch": [], "held": False}
        elif table == "steps":
            agent["calls"].append(row["call_hash"])
            if row["kind"] == "read":
                agent["reread"] += row["result_bytes"] // 4 * agent["held"]
                agent["held"] = True
        else:
            advised = session["advice"].get((row["model"], session["kind"]))
            seen = {"id": f"t{n:04}", "retry": session["retry"], "reread": agent["reread"]}
            seen |= {"calls": agent["calls"], "advised": not row["subagent_id"] and advised}
            seen["size"] = sum(row[name] for name in TOKENS) - row["output_tokens"]
            if not agent["stretch"]:
                stretches.append(agent["stretch"])
            turns.append(row | seen)
            agent["stretch"].append(turns[-1])
            agent |= {"calls": [], "reread": 0}
            session["answered"] = True
    return turns, stretches


def claims(stretch, n, turns):
    """The positions of the tokens that each class claims in a turn, and what one is worth."""
    row, last = stretch[n], stretch[n - 1] if n else None
    size, start, worth = row["size"], row["cache_read_tokens"], value(row, row["model"])
    every = range(size + row["output_tokens"])
    mean = worth and worth / len(every)
    yield REREAD, range(max(0, size - row["reread"]), size), mean
    if last and last["model"] == row["model"]:
        cached = last["cache_read_tokens"] + last["cache_write_tokens"]
        again = [at for at in range(start, start + row["cache_write_tokens"]) if at < cached]
        if len(again) > cached / 2:
            yield REBUILD, again, worth and (RATES[row["model"]][3] - RATES[row["model"]][2]) / 1e6
    if row["advised"]:
        cheaper = value(row, row["advised"])
        yield TIER, every, cheaper and (worth - cheaper) / len(every)
    recent = [each["calls"] for each in stretch[: n + 1]][-REPEATS - 1 :]
    long = len(stretch) >= 10
    if row["retry"] or (row["calls"] and recent == [row["calls"]] * (REPEATS + 1)):
        yield LOOP, every, mean
    elif last and long and stretch[-1]["size"] - stretch[0]["size"] > GROWTH * (len(stretch) - 1):
        yield LOOP, range(last["size"] + GROWTH, size), mean
    runs = (list(run) for _, run in itertools.groupby(stretch, lambda each: each["size"] > LINE))
    late = any(row in run and len(run) >= 20 for run in runs)
    yield OVERSIZE, range(LINE if late else CEILING, size), mean
    reasons = {each["why"] for each in turns if each["session_id"] == row["session_id"]}
    if reasons - {OUTSIDE} == {NO_COMMIT}:
        yield ABANDONED, every, mean


def slow_model(events):
    turns, stretches = walked(events)
    tokens, dollars = {}, {}
    for stretch in stretches:
        for n, row in enumerate(stretch):
            taken, left = set(), value(row, row["model"])
            for name, positions, rate in claims(stretch, n, turns):
                if new := set(positions) - taken:
                    taken |= new
                    usd = rate and min(left, len(new) * rate)
                    left = left and left - (usd or 0)
                    tokens[row["id"], name], dollars[row["id"], name] = len(new), usd
    return tokens, dollars


def test_random_sessions_agree_with_a_slow_model_and_never_exceed_usage():
    met = set()
    for seed in range(12):
        events = random_events(random.Random(seed))
        run = judged(events, [ContextLimit("", CEILING, LINE, GROWTH, REPEATS)])
        found = contract_of("wasted_turns").validate(run["wasted_turns"].collect())
        rows = found.select("turn_id", "class", "tokens", "usd").rows()
        tokens, dollars = slow_model(events)
        assert {(id_, name): count for id_, name, count, _ in rows} == tokens, seed
        assert {(id_, name): usd for id_, name, _, usd in rows} == pytest.approx(dollars), seed
        met |= set(found["class"])

        used = {row["id"]: row for row in walked(events)[0]}
        for id_, count, usd in found.group_by("turn_id").agg(pl.sum("tokens", "usd")).rows():
            assert count <= sum(used[id_][name] for name in TOKENS)
            assert usd <= (value(used[id_], used[id_]["model"]) or 0) + 1e-12
        total, avoidable = run["waste_totals"].collect().to_dicts()
        classes = run["waste_by_class"].collect()
        assert classes["tokens"].sum() == avoidable["tokens"] <= total["tokens"]
        assert classes["usd"].sum() == pytest.approx(avoidable["usd"])
        assert avoidable["usd"] <= total["usd"]
    assert met == set(CLASSES)
