"""The scorecard: each KPI, its baseline, and what stands beside the grades."""

from datetime import timedelta

import pytest

from judging import EARLIER, context_of, shown, weekly
from spending import configure, worth
from support import DAY, HOUR, NOW, tokenops_json
from tokenops.reports.work.scorecard import build
from tokenops.reports.work.scorecard_options import ScorecardOptions
from tokenops.reports.work.scorecard_view import view
from tokenops.settings.errors import UsageError
from tokenops.settings.thresholds.scorecard import KPIS

SECOND = timedelta(seconds=1)
ASKED = NOW - 5 * HOUR


def scorecard(options=None, **tables):
    options = options or ScorecardOptions()
    return build(options, context_of(options, **tables))


def some(count, of, true, false=None, **shared):
    return [shared | true] * count + [shared | (false or {})] * (of - count)


OK, ERROR = {"outcome": "ok"}, {"outcome": "error"}
CACHED = {"input_tokens": 10, "cache_write_tokens": 20, "cache_read_tokens": 70, "output_tokens": 9}
NAMED = [{}, {"session_id": "", "workflow_id": "w"}, {"session_id": "", "subagent_id": "a"}]
PATCH = [{"step_id": "p"} | OK, {"step_id": "p#1"} | OK, {"step_id": "p#2"} | OK]


@pytest.mark.parametrize(
    ("kpi", "table", "rows", "value", "grade"),
    [
        ("chr", "turns", [CACHED], 70, "B"),
        ("chr", "turns", [CACHED, {"input_tokens": 100}], 35, "F"),
        ("sac", "turns", [*NAMED, {"session_id": ""}], 75, "B"),
        ("cgr", "instructions", some(1, 10, {"acknowledgement": True}), 10, "A"),
        ("cgr", "instructions", some(3, 10, {"acknowledgement": True}), 30, "C"),
        ("rgr", "instructions", some(1, 3, {"regenerate": True}), 33.3, "F"),
        ("tcs", "steps", [*some(17, 20, OK, ERROR), {"outcome": "denied"}, {}], 85, "B"),
        ("tcs", "steps", [*PATCH, ERROR], 50, "F"),
        ("dar", "steps", some(1, 200, {"destructive": True}), 0.5, "A"),
        ("dar", "steps", some(1, 20, {"destructive": True, "outcome": "denied"}), 5, "C"),
    ],
)
def test_each_kpi_and_its_grade(kpi, table, rows, value, grade):
    found = scorecard(**{table: rows}).kpis[kpi]
    assert (found.value, found.grade, found.vs_baseline) == (value, grade, None)


def after(seconds, **more):
    return {"time": ASKED + seconds * SECOND} | more


@pytest.mark.parametrize(
    ("prompts", "turns", "seconds"),
    [
        pytest.param([0, 100], [after(4), after(190)], 4, id="only the first turn"),
        pytest.param([0, 3600], [after(3607)], 7, id="an unanswered prompt adds nothing"),
        pytest.param([0], [after(1, latency_ms=2500)], 3.5, id="a latency is added"),
        pytest.param([], [after(1, latency_ms=2500)], 2.5, id="a latency alone serves"),
        pytest.param([0], [after(3601)], None, id="a prompt long before is not its cause"),
        pytest.param([], [after(1)], None, id="no prompt and no latency"),
        pytest.param([0], [after(1, purpose="side"), after(6)], 6, id="not a side call"),
        pytest.param([0], [after(5, opened_at=NOW - 90 * DAY)], None, id="an old session resumed"),
    ],
)
def test_first_value_time(prompts, turns, seconds):
    kpis = scorecard(instructions=map(after, prompts), turns=turns).kpis
    assert (kpis["fvt"].value if "fvt" in kpis else None) == seconds


def sessions(waits, start=ASKED):
    each = {f"{start}-{n}": wait for n, wait in enumerate(waits)}
    prompts = [{"session_id": name, "time": start} for name in each]
    return prompts, [{"session_id": n, "time": start + wait * SECOND} for n, wait in each.items()]


@pytest.mark.parametrize(
    ("before", "now", "move"),
    [
        ([140], [2, 5, 900], (140, -135, "better")),
        ([4], [4.9], (4, 0.9, "unchanged")),
        ([4], [5], (4, 1, "worse")),
        ([100], [104], (100, 4, "unchanged")),
        ([100], [105], (100, 5, "worse")),
    ],
)
def test_a_time_moves_by_a_second_and_five_percent(before, now, move):
    (old_prompts, old_turns), (prompts, turns) = sessions(before, EARLIER), sessions(now)
    found = scorecard(instructions=old_prompts + prompts, turns=old_turns + turns).kpis["fvt"]
    assert (
        found.vs_baseline.baseline,
        found.vs_baseline.delta,
        found.vs_baseline.direction,
    ) == move


def cached(share, time=ASKED):
    return {
        "cache_read_tokens": round(share * 10),
        "input_tokens": 1000 - round(share * 10),
        "time": time,
    }


@pytest.mark.parametrize(
    ("before", "now", "direction"),
    [(98.5, 97.5, "worse"), (98.5, 97.6, "unchanged"), (60.1, 61.1, "better")],
)
def test_a_share_moves_by_a_point(before, now, direction):
    turns = [cached(before, EARLIER), cached(now), cached(0, NOW - 36 * DAY)]
    move = scorecard(turns=turns).kpis["chr"].vs_baseline
    assert (move.baseline, move.direction) == (before, direction)


def test_fewer_regenerations_are_better():
    prompts = some(2, 10, {"regenerate": True}, time=EARLIER) + some(1, 10, {"regenerate": True})
    found = scorecard(instructions=prompts).kpis["rgr"]
    assert (found.polarity, found.vs_baseline.direction) == ("lower_is_better", "better")


def test_what_cannot_be_measured_is_absent_and_holds_nothing_back():
    result = scorecard(turns=[{"output_tokens": 5}], steps=[{}], instructions=[{"time": EARLIER}])
    assert set(result.kpis) == {"sac", "dar"}
    assert set(result.unmeasured) == set(KPIS) - {"sac", "dar"}
    assert result.overall == "A"
    assert "TEU Token efficiency -" in shown(result, view)


def test_an_override_is_graded_and_not_compared():
    options = ScorecardOptions(fvt_seconds=300, teu_pct=0, sac_pct=50)
    result = scorecard(options, turns=[{"time": EARLIER}, {}])
    found = {n: (kpi.grade, kpi.source, kpi.vs_baseline) for n, kpi in result.kpis.items()}
    grades = {"fvt": "B", "teu": "F", "sac": "C"}
    assert found == {name: (grade, "override", None) for name, grade in grades.items()}
    assert (result.overall, result.overall_driver) == ("C", "sac")


def test_a_small_saving_is_shown_and_does_not_lower_the_overall_grade():
    turns = [{"input_tokens": 1000, "cache_read_tokens": 99_000}]
    refused = [{"kind": "reread", "stage": "act", "tokens": 10}]
    result = scorecard(turns=turns, decisions=refused)
    assert (result.kpis["teu"].value, result.kpis["teu"].grade) == (1, "F")
    assert result.overall == scorecard(turns=turns).overall == "A"
    assert "TEU is not part of the overall grade" in " ".join(shown(result, view))


def test_thresholds_can_be_moved():
    result = scorecard(ScorecardOptions(threshold=["CHR=99/95/70"]), turns=[CACHED])
    assert result.kpis["chr"].grade == "C"


@pytest.mark.parametrize(
    "wrong",
    [
        {"days": 0},
        {"sac_pct": 101},
        {"teu_pct": -1},
        {"fvt_seconds": float("inf")},
        *({"threshold": [t]} for t in ("xyz=1/2/3", "chr=50/70/90", "dar=1/2", "dar=a/b/c", "dar")),
    ],
)
def test_wrong_options_are_refused(wrong):
    with pytest.raises(UsageError):
        ScorecardOptions(**wrong).window()


def test_an_empty_home_is_warming_up():
    result = tokenops_json("scorecard")
    assert (result["status"], result["kpis"], result["overall"]) == ("warming_up", {}, None)
    assert len(result["checklist"]) == 3


def test_older_work_alone_asks_for_more_days():
    lines = shown(scorecard(turns=[{"time": EARLIER}]), view)
    assert "1. Your sessions are older than this period: try --days 30." in lines


def test_the_allocation_line_is_of_the_periods_value():
    turns = [worth(6, directory="/a"), worth(2, directory="/b"), worth(2, directory="/c")]
    turns.append(worth(50, directory="/c", time=EARLIER))
    assert scorecard(turns=turns).allocation is None
    configure(
        "allocation: {rules: [{dir: /a, tags: {project: shop, client: acme}},"
        " {dir: /b, tags: {project: site}}]}"
    )
    lines = shown(scorecard(turns=turns), view)
    assert "Allocation tags on 80.0% of API value (project 80%, client 60%)." in lines


def test_plan_use_moves_up_or_down_and_leaves_the_unknown_out():
    configure("plans: {anthropic: claude-max-5x}")
    turns = [
        worth(9, provider="anthropic"),
        worth(1, provider="anthropic", credential="key"),
        worth(5, provider="anthropic", time=EARLIER),
        {"provider": "openai", "model": "gpt-5", "input_tokens": 10**7},
    ]
    readings = [weekly(peak, NOW - days * DAY) for peak, days in ((64, 1), (54, 8), (50, 15))]
    readings += [weekly(99, NOW - DAY, minutes=300), weekly(7, NOW + 6 * DAY) | {"time": ASKED}]
    lines = shown(scorecard(turns=turns, readings=readings), view)
    assert "anthropic 1 weekly 64% up from 52% 90% down from 100%" in lines
    assert "No plan is known for openai; see `tokenops plan set`." in lines
