"""The cost of a commit, a merged pull request and an outcome, on a real repository."""

import json
import os
import subprocess
from random import Random

import msgspec
import pytest

from judging import context_of, shown, weekly
from spending import worth
from support import DAY, HOUR, NOW
from tokenops.reports.spend.units import build
from tokenops.reports.spend.units_view import view
from tokenops.reports.work import scorecard
from tokenops.reports.work.scorecard_options import ScorecardOptions, UnitsOptions
from tokenops.reports.work.scorecard_view import view as scorecard_view

# Days ago, the subject, and the value of the turn an hour before.
COMMITS = (
    (20, "feat: cart (#1)", 30),
    (14, "fix: tax (#2)", 18),
    (6, "feat(ui)!: menu (#3)", 12),
    (4, "fix: rounding (#4)", 9),
    (3, "perf: index", 6),
    (1, "notes by hand", None),
)


def judged(execution, result, session):
    detail = json.dumps({"result": result, "strength": "human", "session_id": session})
    return {"kind": "outcome", "target": execution, "detail": detail}


@pytest.fixture
def shop(tmp_path):
    """The columns of a turn that ran in a repository with COMMITS."""
    folder = tmp_path / "shop"

    def git(*arguments, **env):
        subprocess.run(["git", "-C", folder, *arguments], check=True, env=os.environ | env)

    folder.mkdir()
    git("init", "-q", "-b", "main")
    git("config", "user.email", "dev@example.com")
    git("config", "user.name", "dev")
    for days, subject, _ in COMMITS:
        (folder / f"{days}.txt").write_text(subject)
        git("add", ".")
        at = (NOW - days * DAY).isoformat()
        git("commit", "-qm", subject, GIT_AUTHOR_DATE=at, GIT_COMMITTER_DATE=at)
    place = str(folder.resolve())
    return {"directory": place, "repository": place, "provider": "anthropic"}


@pytest.fixture
def month(shop):
    turns = [
        worth(usd, time=NOW - days * DAY - HOUR, session_id=f"session-{days}", **shop)
        for days, _, usd in COMMITS
        if usd
    ]
    events = [
        judged("execution-1", "achieved", "session-6"),
        judged("execution-2", "not_achieved", "session-4"),
        judged("execution-3", "achieved", None),
    ]
    return {"turns": [*turns, worth(5, **shop)], "events": events}


def units(options=None, **tables):
    options = options or UnitsOptions()
    return build(options, context_of(options, **tables))


def test_a_week_against_the_four_before(month):
    lines = shown(units(**month), view)
    start = lines.index("PER UNIT UNITS BASELINE UNITS CHANGE") + 1
    assert lines[start : start + 7] == [
        "commit $9.00 3 $24.00 2 -62% better",
        "feature $12.00 1 $30.00 1 -60% better",
        "bugfix $9.00 1 $18.00 1 -50% better",
        "refactor $6.00 1 - 0",
        "merged PR $10.50 2 $24.00 2 -56% better",
        "recorded outcome $10.50 2 - 0",
        "achieved outcome $21.00 1 - 0",
    ]
    assert {
        "Not counted, having no agent work: 1 commit, 1 recorded outcome.",
        "commit 84.4% not yet committed $5.00 1",
        "merged PR 65.6% in no merged pull request $11.00 2",
        "recorded outcome 65.6% no outcome recorded $11.00 2",
    } <= set(lines)


def test_the_scorecard_shows_the_same_costs(month):
    options = ScorecardOptions()
    lines = shown(scorecard.build(options, context_of(options, **month)), scorecard_view)
    assert lines[-3:] == [
        "commit $9.00 3 $24.00 2 -62% better",
        "merged PR $10.50 2 $24.00 2 -56% better",
        "achieved outcome $21.00 1 - 0",
    ]


def test_a_unit_as_a_share_of_the_window(month):
    # The window held the $30 turn alone and reached 50%, so 1% of it is 60 cents of these turns.
    shares = units(**month, readings=[weekly(50, NOW - 19 * DAY)]).window_shares
    found = {share.kind: (share.percent, share.baseline_percent) for share in shares}
    assert found["commit"] == pytest.approx((15, 40))
    assert found["achieved_outcome"] == (pytest.approx(35), None)


def test_the_result_holds_no_subject_path_or_id(month, shop):
    text = msgspec.json.encode(units(**month)).decode()
    assert not [word for word in ("menu", "shop", "session-", "execution-") if word in text]


def test_a_past_period_sees_what_was_committed_and_judged_after_it(month):
    until = (NOW - 6 * DAY - HOUR / 2).isoformat()
    costs = {
        cost.kind: cost.per_unit_usd for cost in units(UnitsOptions(until=until), **month).units
    }
    assert costs == pytest.approx(dict.fromkeys(costs, 12))


@pytest.mark.parametrize(
    ("turn", "result", "line"),
    [
        pytest.param(worth(4), "partial", "achieved outcome - 0 - 0", id="nothing achieved"),
        pytest.param(
            {"model": "mystery", "input_tokens": 9},
            "achieved",
            "achieved outcome unpriced 1 - 0",
            id="no price",
        ),
    ],
)
def test_an_unknown_cost_is_not_zero(turn, result, line):
    assert line in shown(units(turns=[turn], events=[judged("e", result, "s1")]), view)


@pytest.mark.parametrize(
    ("now", "direction"), [(10.4, "unchanged"), (10.5, "worse"), (9.5, "better")]
)
def test_a_cost_moves_by_five_percent(now, direction):
    turns = [worth(10, time=NOW - 9 * DAY, session_id="old"), worth(now)]
    events = [judged("a", "achieved", "old"), judged("b", "achieved", "s1")]
    assert units(turns=turns, events=events).units[-1].direction == direction


@pytest.mark.parametrize("seed", range(3))
def test_placed_and_unplaced_add_up_to_the_periods_total(shop, seed):
    rng = Random(seed)
    turns = [
        worth(
            rng.randint(1, 9), time=NOW - rng.randint(1, 900) * HOUR, session_id=rng.choice("abc")
        )
        | rng.choice([shop, shop, {"directory": None}, {"directory": "/gone"}])
        for _ in range(200)
    ]
    events = [
        judged("x", "achieved", "a"),
        judged("y", "partial", "a"),
        judged("z", "partial", "b"),
    ]
    week = [turn["input_tokens"] * 5e-6 for turn in turns if turn["time"] >= NOW - 7 * DAY]
    result = units(turns=turns, events=events)
    for kind in ("commit", "merged_pr", "outcome"):
        parts = [part for part in (*result.units, *result.unplaced) if part.kind == kind]
        assert sum(part.turns for part in parts) == len(week)
        assert sum(part.api_equivalent_usd or 0 for part in parts) == pytest.approx(sum(week))
    assert sum(each.turns for each in result.change_classes) == result.units[0].turns
