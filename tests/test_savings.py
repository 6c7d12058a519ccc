"""The coach's evidence: the holdout, graduation, forecasts, findings and the reports of them."""

import itertools
import json
import subprocess
import sys

import polars as pl
import pytest

from bench.holdout import LOSS, SAVING, percent, verdicts
from judging import context_of, shown
from support import DAY, HOUR, MINUTE, NOW, run_of, tokenops, tokenops_json
from tokenops.guards import ledger
from tokenops.pipelines import results
from tokenops.pipelines.readers.rows import millis
from tokenops.reports.coach import stats as coach_stats
from tokenops.reports.coach.decision import recorded
from tokenops.reports.coach.options import StatsOptions
from tokenops.reports.coach.powers import powers
from tokenops.reports.coach.stats_view import view
from tokenops.reports.findings import worded
from tokenops.settings import notes, places, spool
from tokenops.settings.config import load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.thresholds.tips import BUDGET_FILE
from tokenops.transforms.coach.difference import difference
from tokenops.transforms.coach.savings import tip_commits
from tokenops.wiring import hooks

THEN, MODEL = NOW - 3 * DAY, "claude-sonnet-4-5"
ADVISING = dict.fromkeys(("inform", "waste", "models", "context"), "advise")
_ids = itertools.count()


def decided(kind, stage="advise", *answers, time=THEN, session="s1", tokens=None, **evidence):
    """A decision, and the answers that it got."""
    row = {"decision_id": f"d{next(_ids)}", "kind": kind, "stage": stage, "time": time}
    row |= {"session_id": session, "tokens": tokens, "evidence": json.dumps(evidence)}
    about = {"kind": "decision_answer", "target": row["decision_id"], "time": time}
    said = [("events", about | {"detail": json.dumps({"answer": each})}) for each in answers]
    return [("decisions", row), *said]


def times(number, *arguments, **evidence):
    return [row for _ in range(number) for row in decided(*arguments, **evidence)]


def spent(usd, session="s1", time=THEN + MINUTE, model=MODEL):
    """At $15 for a million output tokens."""
    turn = {"session_id": session, "time": time, "model": model}
    return [("turns", turn | {"output_tokens": round(usd * 1e6 / 15)})]


def tipped(usd, *, held=False, kind="compact_tip", **when):
    session = f"s{next(_ids)}"
    stage = "shadow" if held else "advise"
    evidence = {"eligible": True, "held": held, "expected_usd": 0.5}
    return decided(kind, stage, session=session, **evidence, **when) + spent(usd, session)


def trial(got, held):
    sides = [*(tipped(usd) for usd in got), *(tipped(usd, held=True) for usd in held)]
    return [row for side in sides for row in side]


def tables(rows):
    return {name: [row for table, row in rows if table == name] for name, _ in rows}


def rows_of(stage, rows, **given):
    return run_of(90, given, **tables(rows))[stage].collect().to_dicts()


CHEAPER = trial([3, 6, 9, 12, 15], [18, 21, 24, 27, 30])


@pytest.mark.parametrize(
    ("treated", "control", "estimate", "established"),
    [
        pytest.param([1] * 9, [50] * 4, None, False, id="four a side is too few"),
        pytest.param([1, 2, 3, 4, 5], [6, 7, 8, 9, 10], 5, True, id="1 split in 252 is as far"),
        pytest.param([6, 7, 8, 9, 10], [1, 2, 3, 4, 5], -5, True, id="a loss"),
        pytest.param([1, 3, 5, 7, 9], [2, 4, 6, 8, 10], 1, False, id="interleaved"),
        pytest.param([1] * 45, [1, 1, 1, 1, 501], 100, False, id="one runaway proves nothing"),
        pytest.param([0] * 5, [0] * 5, 0, False, id="nothing spent"),
    ],
)
def test_a_difference_is_established_only_when_luck_cannot_explain_it(
    treated, control, estimate, established
):
    found = difference(treated, control)
    assert (found.estimate, found.established) == (estimate, established)
    assert estimate is None or found.low <= estimate <= found.high
    assert difference(reversed(treated), reversed(control)) == found


def test_the_verdict_is_that_of_trying_every_split():
    for shift in (0.5, 1.5, 2.5, 3.5, 4.5):
        treated = [1, 2, 4, 5, 7]
        control = [usd + shift for usd in treated]
        sums = [sum(each) for each in itertools.combinations(treated + control, 5)]
        chance = sum(total >= sum(control) for total in sums) / len(sums)
        assert difference(treated, control).established == (chance <= 0.025), shift


def test_the_holdout_finds_a_planted_saving_and_seldom_claims_a_false_one():
    none = pl.concat(verdicts(range(50), 100, sigma) for sigma in (0.5, 1.0, 1.5, 2.0))
    assert percent(none, SAVING) <= 5
    assert percent(none, LOSS) <= 5
    assert percent(verdicts(range(20), 300, 0.5, saved=0.5), SAVING) >= 90


def test_a_session_counts_once_from_its_first_tip_and_only_when_that_is_a_day_old():
    rows = [
        *decided("budget_tip", eligible=True, percent=50),
        *decided("budget_tip", eligible=True, percent=75, time=THEN + HOUR),
        *spent(30, time=THEN - MINUTE) + spent(3) + spent(6, time=THEN + 2 * HOUR),
        ("marks", {"kind": "compaction", "time": THEN + HOUR}),
        *decided("budget_tip", session="spent", percent=100),
        *decided("budget_tip", session="young", eligible=True, time=NOW - 23 * HOUR),
        *decided("budget_tip", "shadow", session="ended", eligible=True, held=True),
        *spent(9, "ended", THEN - MINUTE),
        ("marks", {"kind": "compaction", "time": THEN - HOUR, "session_id": "ended"}),
        *decided("budget_tip", session="unpriced", eligible=True),
        *spent(3, "unpriced") + spent(3, "unpriced", model="unheard-of"),
    ]
    found = {
        row["session_id"]: (row["held"], row["spend_after_usd"], row["compacted"])
        for row in rows_of("tip_sessions", rows)
        if row["kind"] == "budget_tip"
    }
    assert found == {
        "s1": (False, pytest.approx(9), True),
        "ended": (True, 0, False),
        "unpriced": (False, None, False),
    }


@pytest.mark.parametrize(
    ("repository", "after", "fault", "expected"),
    [
        pytest.param("shop", 23 * HOUR, None, [True], id="within a day"),
        pytest.param("shop", 25 * HOUR, None, [False], id="too late"),
        pytest.param("shop", -HOUR, None, [False], id="before the tip"),
        pytest.param("blog", HOUR, None, [False], id="elsewhere"),
        pytest.param("blog", HOUR, "git_missing", [], id="unknown is not no"),
    ],
)
def test_a_commit_counts_in_the_sessions_repository_within_a_day(
    repository, after, fault, expected
):
    found = tip_commits(
        pl.LazyFrame({"kind": "any", "session_id": "s1", "tipped_at": THEN}),
        pl.LazyFrame({"session_id": "s1", "repository": "shop", "fault": fault}).cast(pl.String),
        pl.LazyFrame({"repository": repository, "moment": THEN + after}),
    )
    assert found.collect()["committed"].to_list() == expected


def test_stats_keep_expected_and_realized_apart_and_name_unpriced_models():
    rows = CHEAPER + decided("reread", "act", tokens=900) + spent(1, model="unheard-of")
    rows += decided("reread", "act", "retried", tokens=50)
    result = coach_stats.build(StatsOptions(), context_of(StatsOptions(), **tables(rows)))
    tips, reads = result.savings.ledger
    assert (tips.shown, tips.held, tips.expected_usd) == (5, 5, 0.5)
    assert tips.realized_usd == pytest.approx(15)
    assert (reads.expected_tokens, reads.realized_usd) == (900, None)
    lines = shown(result, view)
    assert "compact tip 5 5 0 ~$0.50 a turn $15.00 a session" in lines
    assert "compact tip, held 5 $24.00 0% -" in lines
    assert "unheard-of: 1 turn" in lines
    assert any(line.startswith("Realized: $15.00 a session (95% interval $") for line in lines)


def test_stats_say_where_the_session_budget_came_from():
    figures = {"usd": 45, "percentile": 90, "percentile_usd": 71.8, "sessions": 113}
    figures |= {"held_from_usd": 72, "previous_usd": 36, "derived_on": "2027-01-01"}
    notes.write(places.data(*BUDGET_FILE), figures, 9)
    rows = decided("budget_tip", percent=50, budget_usd=45) + spent(36)
    rows += decided("budget_tip", percent=75, budget_usd=45)
    result = coach_stats.build(StatsOptions(), context_of(StatsOptions(), **tables(rows)))
    assert result.budget.reached == {"50": 1, "75": 1, "100": 0, "200": 0}
    lines = shown(result, view)
    assert "Session budget: $45.00, from your p90 session ($71.80)" in lines
    assert "held from $72.00: it was $36.00, and moves at most 25% a week" in lines
    assert any(line.endswith("$36.00 $45.00 75%") for line in lines)


@pytest.mark.parametrize(
    ("rows", "usd"),
    [
        pytest.param(CHEAPER, 5 * 15, id="established, for each session tipped"),
        pytest.param(trial([3, 9, 15, 21, 27], [6, 12, 18, 24, 30]), None, id="not established"),
        pytest.param(decided("reread", "act", "retried", tokens=9) + spent(3), 0, id="asked again"),
    ],
)
def test_waste_counts_as_realized_only_what_is_established(rows, usd):
    assert rows_of("realized_savings", rows)[0]["usd"] == pytest.approx(usd)


def test_token_efficiency_is_the_refused_tokens_over_new_input():
    turn = {"input_tokens": 1000, "cache_write_tokens": 9000, "cache_read_tokens": 500_000}
    rows = [("turns", turn), *decided("reread", "shadow", tokens=7000)]

    def teu(rows):
        period = run_of()["window"]
        return [r["value"] for r in rows_of("kpi_values", rows, period=period) if r["kpi"] == "teu"]

    assert teu(rows) == []
    assert teu(rows + decided("reread", "act", tokens=1200)) == [12]


def rereads(right, wrong=0):
    return times(right, "reread", "shadow", tokens=1) + times(wrong, "reread", "act", "retried")


def refusals(held, retried):
    return times(held, "reread", "act", tokens=1) + rereads(0, retried)


def test_a_guard_that_never_refused_has_no_precision():
    steps = rows_of("graduation", rereads(50), coach_rungs=ADVISING)
    [criteria] = [each["criteria"] for each in steps if each["kind"] == "reread"]
    assert [each["value"] for each in criteria if each["name"] == "refusals"] == [None]


def shadows(right, wrong):
    calls = times(right, "budget_tip", "shadow", "ignored") + times(9, "budget_tip", "shadow")
    return calls + times(wrong, "budget_tip", "shadow", "followed")


HEEDED = times(45, "compact_tip", "advise", "followed") + times(
    5, "compact_tip", "advise", "ignored"
)
DEARER = trial([18, 21, 24, 27, 30], [3, 6, 9, 12, 15])


@pytest.mark.parametrize(
    ("rows", "kind", "rungs", "committed", "unmet"),
    [
        pytest.param(refusals(45, 5), "reread", {}, None, [], id="50 refusals, 90% held"),
        pytest.param(rereads(50), "reread", {}, None, [], id="never refused"),
        pytest.param(rereads(95, 5), "reread", {}, None, ["refusals"], id="every refusal wrong"),
        pytest.param(rereads(49), "reread", {}, None, ["calls"], id="49 re-reads"),
        pytest.param(refusals(89, 10), "reread", {}, None, ["refusals"], id="89.9% held"),
        pytest.param(shadows(45, 5), "budget_tip", {"inform": "off"}, None, [], id="shadow tips"),
        pytest.param(
            shadows(44, 5), "budget_tip", {"inform": "off"}, None, ["calls", "precision"], id="open"
        ),
        pytest.param(HEEDED, "compact_tip", {}, True, ["saving", "harm"], id="no holdout"),
        pytest.param(HEEDED + CHEAPER, "compact_tip", {}, True, [], id="heeded, and it saves"),
        pytest.param(HEEDED + DEARER, "compact_tip", {}, True, ["saving", "harm"], id="it costs"),
        pytest.param(HEEDED + CHEAPER, "compact_tip", {}, "held", ["harm"], id="fewer commits"),
    ],
)
def test_graduation_needs_every_criterion(rows, kind, rungs, committed, unmet):
    sessions = run_of(90, **tables(rows))["tip_sessions"]
    commits = sessions.select("kind", "session_id", committed=committed or False)
    steps = rows_of("graduation", rows, coach_rungs=ADVISING | rungs, tip_commits=commits)
    [step] = [each for each in steps if each["kind"] == kind]
    assert [each["name"] for each in step["criteria"] if not each["met"]] == unmet
    assert step["ready"] == (not unmet)


def window(peak, reset):
    reading = {"provider": "anthropic", "kind": "window", "series": "claude", "window_minutes": 300}
    return [
        ("readings", reading | {"used_percent": peak, "resets_at": reset, "time": reset - HOUR})
    ]


def quota(reset, state="running_out"):
    about = {"provider": "anthropic", "window_minutes": 300, "resets_at": reset.timestamp() + 30.5}
    return decided("quota_tip", time=reset - 2 * HOUR, state=state, **about)


def test_forecasts_are_judged_by_their_own_window():
    before, true, false, missed, told, calm = (NOW - days * DAY for days in range(6, 0, -1))
    rows = window(100, before) + quota(true) + window(100, true) + quota(false) + window(90, false)
    rows += window(100, missed) + quota(told, "used_up") + window(40, calm) + quota(NOW + HOUR)
    assert [row["result"] for row in rows_of("forecast_results", rows)] == [
        *("came_true", "lasted", "unforecast", "unforecast", "open")
    ]
    counts = {"came_true": 1, "lasted": 1, "open": 1, "unforecast": 2}
    assert rows_of("forecast_counts", rows) == [counts]


def test_a_session_counts_at_every_step_of_its_budget_that_it_reached():
    sessions = pl.LazyFrame({"percent": [50.0, 100.0, 900.0]})
    steps = rows_of("budget_steps", [], budget_sessions=sessions)
    assert {row["step"]: row["sessions"] for row in steps} == {"50": 3, "75": 2, "100": 2, "200": 1}


def test_an_answered_tip_is_neither_followed_nor_ignored():
    rows = decided("budget_tip", "advise", "seen", "ignored", "snooze", "ack")
    rows += decided("budget_tip", "advise", "snooze") + decided("budget_tip", "advise", "followed")
    rows += decided("budget_tip", "shadow", "ignored")
    counts = {"given": 3, "ack": 1, "expected": 0, "snooze": 1, "followed": 1, "ignored": 0}
    assert rows_of("tip_answers", rows) == [{"kind": "budget_tip", "snoozed_percent": 50} | counts]


SNOOZES = times(3, "compact_tip", "advise", "snooze")
POSTED = {"delivery": "status_line", "time": NOW - HOUR}
UNHEARD = decided("compact_tip", "shadow", why="ignored")


@pytest.mark.parametrize(
    ("rows", "rungs", "found"),
    [
        pytest.param([], {}, [], id="nothing"),
        pytest.param(rereads(2), {}, ["notice rereads-let-through"], id="let through"),
        pytest.param(rereads(60), {"waste": "autonomous"}, [], id="it refuses by now"),
        pytest.param(decided("reread", "shadow", time=NOW - 8 * DAY), {}, [], id="last week"),
        pytest.param(decided("reread", "act"), {}, ["info rereads-refused"], id="refused"),
        pytest.param(decided("budget_tip", percent=75), {}, [], id="within budget"),
        pytest.param(decided("budget_tip", percent=100), {}, ["notice over-budget"], id="over"),
        pytest.param(
            SNOOZES + times(3, "compact_tip", "advise", "ack"),
            {},
            ["notice often-snoozed"],
            id="snoozed half the time",
        ),
        pytest.param(SNOOZES + times(4, "compact_tip", "advise", "ack"), {}, [], id="under half"),
        pytest.param(SNOOZES[2:], {}, [], id="snoozed twice"),
        pytest.param([], dict.fromkeys(ADVISING, "off"), ["info observing"], id="observing"),
        pytest.param(decided("compact_tip", **POSTED), {}, ["info tips-waiting"], id="waiting"),
        pytest.param(decided("compact_tip", "advise", "ack", **POSTED), {}, [], id="answered"),
        pytest.param(UNHEARD, {}, ["info quieted"], id="quieted"),
        pytest.param(
            decided("model_advice", "shadow", why="ignored"), {}, ["info quieted"], id="advice too"
        ),
        pytest.param(UNHEARD + decided("compact_tip", time=NOW - DAY), {}, [], id="speaks again"),
        pytest.param(
            rereads(50), {}, ["notice rereads-let-through", "info graduation"], id="ready"
        ),
    ],
)
def test_the_coachs_findings(rows, rungs, found):
    run = run_of(90, {"coach_rungs": ADVISING | rungs}, **tables(rows))
    assert [f"{each.level} {each.kind}" for each in worded(run["coach_findings"])] == found


def test_damaged_evidence_and_answers_are_passed_over():
    rows = decided("budget_tip", "advise", "ack", percent="many", expected_usd=[1], held="no")
    rows += [("decisions", {"kind": "quota_tip", "stage": "advise", "evidence": "{torn"})]
    rows += [("events", {"kind": "decision_answer", "target": "gone", "detail": "[1"})]
    result = coach_stats.build(StatsOptions(), context_of(StatsOptions(), **tables(rows)))
    assert [(each.shown, each.expected_usd) for each in result.savings.ledger] == [(1, None)] * 2


def test_the_glance_shows_stored_findings_until_the_setting_changes_and_loads_no_scipy():
    for number in range(50):
        ledger.decide(("claude-code", "s1"), "reread", "shadow", tokens=100)
        facts = json.dumps({"eligible": True, "held": number < 5})
        whose = {"session_id": f"s{number}", "at": millis(THEN)}
        spool.append("decisions", kind="compact_tip", stage="advise", evidence=facts, **whose)
        counts = dict.fromkeys(("input_tokens", "cache_read_tokens", "cache_write_tokens"), 0)
        spool.append("turns", **counts, output_tokens=1, model=MODEL, provider=None, **whose)
    tokenops("refresh")
    assert results.stored("holdout_savings").frame["estimate"].to_list() == [0, 0]
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", "glance", "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    commands = {each["kind"]: each["command"] for each in json.loads(done.stdout)["findings"]}
    assert commands["graduation"] == "tokenops coach set waste autonomous"
    assert "scipy" not in done.stderr
    edit_config({"coach.powers.waste": "autonomous"}, actor="cli")
    assert "graduation" not in {each["kind"] for each in tokenops_json("glance")["findings"]}


def test_a_power_is_lowered_with_its_reason():
    def effective():
        return {each.power: (each.effective, each.reason) for each in powers(load_config())}

    edit_config({"coach.autonomy": "ask"}, actor="cli")
    assert {rung for rung, _ in effective().values()} == {"off"}
    assert "hooks install --read-guard" in effective()["waste"][1]
    hooks.install(hooks.COACHING, "opencode")
    assert effective()["waste"][0] == "advise"
    assert effective()["models"] == ("advise", "only Claude Code's subagents can be moved")
    hooks.install(["route-guard"], "claude-code")
    assert effective()["models"] == ("ask", None)


def test_a_boundary_is_explained_with_who_answered_how():
    facts = {"rule": "big-spend", "crossed": "the session's cost is $23.10 (>= $20.00)"}
    ledger.decide(("codex", "s1"), "boundary", "act", id="bnd-0123456789ab", **facts)
    ledger.answer("bnd-0123456789ab", "approved", actor="cli", user="me", session=True)
    found = json.loads(tokenops("explain", "bnd-0123").stdout)
    keys = "decision_id stage kind selected alternatives evidence policy authority confidence "
    assert set(f"{keys}rationale rule actor approval outcome history".split()) <= set(found)
    assert (found["rule"], found["actor"], found["outcome"]) == ("big-spend", "me", "approved")
    assert (found["selected"], found["approval"]["detail"]["session"]) == ("stop the call", True)
    assert "$23.10" in found["rationale"]


def test_a_held_tip_is_explained_as_not_said():
    facts = {"percent": 50, "budget_usd": 45, "why": "held"}
    ledger.answer(id := ledger.decide(("codex", "s1"), "budget_tip", "shadow", **facts), "ignored")
    found = recorded(id)
    assert (found.selected, found.outcome, found.actor) == ("say nothing", "ignored", None)
    assert found.rationale == "The session reached 50% of its budget of $45. It was not said: held."


def test_a_move_by_the_model_policy_is_not_put_down_to_the_coach():
    models = {"model": "big", "advised_model": "small"}
    found = recorded(ledger.decide(("codex", "s1"), "model_advice", "act", policy=True, **models))
    assert (found.policy, found.selected) == ("model_policy", "use small")


def test_the_demo_has_a_coach_whose_decisions_can_be_explained():
    stats = tokenops_json("coach", "stats", "--demo")
    assert stats["budget"]["session_budget"]["source"] == "own"
    assert min(stats["read_guard"][key] for key in ("let_through", "refused")) > 0
    assert all(each["shown"]["committed_percent"] for each in stats["savings"]["holdout"])
    latest = stats["savings"]["latest"][0]
    found = json.loads(tokenops("--demo", "explain", latest["decision_id"]).stdout)
    assert found["kind"] == latest["kind"]


def test_the_stats_fold_no_label_at_sixty_columns():
    lines = tokenops("coach", "stats", "--demo", COLUMNS="60").stdout.splitlines()
    assert max(map(len, lines)) <= 60
    kinds = [line for line in lines if line.startswith("  model advice ")]
    assert len(kinds) == 2  # its counts, and what it saved
    assert kinds[1].endswith("not established")
