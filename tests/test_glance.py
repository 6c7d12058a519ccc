"""The glance, `plan headroom` and a plan's window in `spend`."""

import io
import json
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from rich.cells import cell_len
from rich.console import Console
from test_windows import CODEX, WEEK, reading

from support import DAY, HOUR, MINUTE, NOW, run_of, tokenops, tokenops_json
from tokenops.pipelines.discovery import Fault
from tokenops.reports.answer import Context
from tokenops.reports.plans import glance, glance_view, headroom, headroom_view
from tokenops.reports.plans.glance_options import GlanceOptions, HeadroomOptions
from tokenops.reports.plans.meters import AMBER, GREEN, RED
from tokenops.reports.spend import by_key
from tokenops.reports.spend.options import SpendOptions
from tokenops.settings.config import config_path
from tokenops.settings.errors import UsageError
from tokenops.settings.thresholds.grades import DX, FIX_FIRST
from tokenops.transforms.findings import dx_findings

RACING = reading(56, resets_in=5 * DAY + 18 * HOUR, minutes=WEEK, account="c1", **CODEX)
PRO = "plans: {anthropic: claude-pro}\n"
ENTERPRISE = "plans: {anthropic: claude-enterprise}\nplan_limits: {anthropic: {%s}}\n"


def turn(usd=3, ago=HOUR, now=NOW, **more):
    """Sonnet 4.5 costs $15 for a million tokens of output."""
    tokens = round(usd / 15 * 1e6)
    return {"model": "claude-sonnet-4-5", "output_tokens": tokens, "time": now - ago} | more


def context(config="", given=None, **tables):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(config)
    return Context(run_of(35, given, **tables), [], 1, False, from_lake=True)


def glanced(config="", layout=None, **tables):
    return glance.build(
        GlanceOptions(**{layout: True} if layout else {}), context(config, **tables)
    )


def room(config="", options=None, **tables):
    return headroom.build(HeadroomOptions(**options or {}), context(config, **tables))


def drawn(result, width=100, colors=None, view=glance_view.view, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding, "replace")
    console = Console(file=file, width=width, color_system=colors, markup=False, highlight=False)
    for part in view(result):
        console.print(part)
    return file.buffer.getvalue().decode(encoding)


def three_plans(layout=None):
    readings = [RACING, reading(25), reading(70, resets_in=HOUR, account="b2")]
    return glanced(PRO, layout, readings=readings, turns=[turn()])


def test_a_window_running_out_names_the_plan_with_most_room():
    [found] = three_plans().findings
    assert (found.kind, found.level) == ("window-running-out", "warn")
    assert found.title == "Codex's weekly window runs out in 23h 34m at this pace"
    assert found.evidence == "44% left, 38 points ahead of an even pace; it resets in 5d 18h"
    assert "Claude a1, which has 75% left" in found.action


@pytest.mark.parametrize(
    ("others", "suggested"),
    [
        pytest.param([], None, id="never itself"),
        pytest.param([reading(59, resets_in=MINUTE)], "anthropic", id="under 60"),
        pytest.param([reading(60, resets_in=MINUTE)], None, id="60"),
        pytest.param([reading(5), reading(70, MINUTE, HOUR, WEEK)], None, id="by its fullest"),
        pytest.param([reading(5, DAY, -DAY + HOUR)], None, id="not one with no figure"),
    ],
)
def test_which_plan_has_room(others, suggested):
    [found] = glanced(readings=[RACING, *others]).findings
    assert found.figures["other"] == suggested


def test_with_two_accounts_findings_and_next_steps_say_which():
    readings = [reading(90, account="aaaaaa11"), reading(10, account="bbbbbb22")]
    result = glanced(readings=readings)
    [found] = result.findings
    assert found.title.startswith("Claude aaaaaa's session window runs out")
    assert "to Claude bbbbbb, which has 90% left" in found.action
    assert result.next_steps[0].command == "tokenops plan set anthropic PLAN --account aaaaaa"
    gate = room("", {"fail_under": 20}, readings=readings).gate
    assert gate.reason == "Claude aaaaaa has 10% left, which is under 20%."


def test_an_agents_own_name_for_a_provider_counts_on_its_plan():
    pi = turn(6, harness="pi", provider="openai-codex", account="p1")
    tables = {"turns": [turn(3, provider="openai", account="c1"), pi], "readings": [RACING]}
    result = glanced("plans: {codex: gpt-plus}", **tables)
    [card] = result.plans
    assert (card.plan, card.covered_turns, result.without_plan) == ("gpt-plus", 2, [])
    assert card.today.api_equivalent_usd == pytest.approx(9)
    used = by_key.build(SpendOptions(since="window"), context(**tables))
    assert used.total.api_equivalent_usd == pytest.approx(9)


@pytest.mark.parametrize(
    ("priced", "billed", "words"), [(1, 3, "$3.00+ billed"), (0, None, "no price")]
)
def test_a_bill_says_what_it_leaves_out(priced, billed, words):
    turns = [turn()] * priced + [turn(model="new", provider="anthropic")]
    result = glanced("plans: {anthropic: pay-as-you-go}", turns=turns)
    assert result.plans[0].billed_usd == pytest.approx(billed)
    assert words in drawn(result)
    assert "On the plan" not in drawn(result)


def test_a_plan_whose_work_is_not_seen_is_not_shown_as_free():
    config = "plans: {cursor: subscription}"
    assert drawn(glanced(config, "oneline")) == "Cursor no reading\n"
    assert "Today" not in drawn(glanced(config))


@pytest.mark.parametrize(
    ("command", "offered"), [("'/my bin/tokenops' statusline", False), ("ccline", True)]
)
@pytest.mark.parametrize("config", ["", PRO])
def test_the_status_line_is_offered_until_it_is_installed(home, config, command, offered):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"statusLine": {"command": command}}))
    assert ("statusline install" in drawn(glanced(config, turns=[turn()]))) == offered


def test_a_filter_that_matches_nothing_does_not_deny_the_other_plans():
    result = room(PRO, {"provider": "codex"})
    assert "No plan or reading matches" in drawn(result, view=headroom_view.view)


def test_findings_come_most_urgent_first():
    faults = [Fault("unreadable", "/secret/a"), Fault("unknown", "/b", 3), Fault("damaged", "/c")]
    budgets = "budgets: [{name: b, window: daily, basis: equivalent, limit_usd: 4}]"
    result = glanced(
        budgets, readings=[RACING, reading(100)], turns=[turn(3.1)], given={"faults": faults}
    )
    kinds = [found.kind for found in result.findings]
    assert kinds == ["window-used-up", "window-running-out", "unreadable-source", "budget"]
    assert result.findings[2].figures == {"unreadable": 1, "unknown": 3}
    assert result.budgets[0].used_percent == pytest.approx(77.5, abs=0.01)
    assert re.search(r"b · daily +22% left", drawn(result))


@pytest.mark.parametrize("name", FIX_FIRST)
def test_the_dx_finding_begins_where_grade_c_does(name):
    metric, unmeasured = DX[name], {DX[each].figure: None for each in FIX_FIRST}
    for value in (metric.bounds[1] - 1, metric.bounds[1], metric.bounds[1] + 1):
        row = pl.LazyFrame([unmeasured | {metric.figure: value}]).cast(pl.Float64)
        found = [json.loads(each) for each in dx_findings(row).collect()["figures"]]
        assert found == [{"metric": name, "value": value}] * (metric.grade(value) == "C")


def test_today_is_the_users_day_even_as_the_clocks_change(monkeypatch):
    now = datetime(2026, 10, 25, 22, 30, tzinfo=UTC)  # 24½ hours into Berlin's long day
    monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
    ages = {3: 24.4 * HOUR, 6: 24.6 * HOUR, 12: 29.9 * DAY, 24: 30.1 * DAY}
    turns = [turn(usd, ago, now) for usd, ago in ages.items()]
    [card] = glanced(PRO + "timezone: Europe/Berlin", turns=turns).plans
    values = card.today.api_equivalent_usd, card.last_30_days.api_equivalent_usd
    assert values == pytest.approx((3, 21))


@pytest.mark.parametrize(
    ("unpriced", "shown"),
    [(0, "$3.00 · 200.0k tok"), (1, "$3.00+ · 400.0k tok"), (2, "  600.0k tok")],
)
def test_money_says_what_it_leaves_out(unpriced, shown):
    turns = [turn(), *[turn(model="new", provider="anthropic")] * unpriced]
    assert shown in drawn(glanced(PRO, turns=turns))


def test_plan_use_is_of_the_longest_window_and_of_tokens():
    readings = [
        reading(90, 9 * DAY, -8 * DAY, WEEK),
        reading(40, 2 * DAY, -DAY, WEEK),
        reading(5, MINUTE, 6 * DAY, WEEK),
        reading(99, 7 * HOUR, -6 * HOUR),
    ]
    turns = [turn(9), turn(3, credential="key"), turn(30, 8 * DAY, credential="key")]
    [card] = glanced(PRO, readings=readings, turns=turns).plans
    assert card.plan_use == glance.PlanUse("Weekly", 40, 75)
    assert card.billed_usd == pytest.approx(33)


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        pytest.param([], {None: 7}, id="none known"),
        pytest.param(["a1"], {"a1": 7}, id="others join the only one"),
        pytest.param(["a1", "b2"], {"a1": 1, "b2": 2, None: 4}, id="or stand apart"),
    ],
)
def test_each_turn_is_on_one_card(read, expected):
    turns = [turn(account=name) for name in ["a1"] + ["b2"] * 2 + ["other"] * 4]
    cards = glanced(PRO, readings=[reading(5, account=name) for name in read], turns=turns).plans
    assert {card.account: card.today.turns for card in cards} == expected


def test_with_no_config_usage_shows_with_the_next_step():
    result = glanced(turns=[turn()])
    assert result.plans == []
    assert result.without_plan[0].billed_usd is None
    for words in ("$3.00", "may not be your bill", "statusline install", "plan set anthropic"):
        assert words in drawn(result)


@pytest.mark.parametrize(
    ("width", "columns"), [(20, 1), (60, 1), (79, 1), (80, 2), (100, 2), (121, 3), (180, 3)]
)
def test_the_grid_fits_any_width(width, columns):
    lines = drawn(three_plans(), width).splitlines()
    assert max(map(cell_len, lines)) <= width
    assert max(line.count("╭") for line in lines) == columns
    assert sum(line.count("╰") for line in lines) == 3
    assert all(line.count("│") % 2 == 0 for line in lines)


def test_each_terminal_gets_the_colours_it_has():
    result = three_plans()
    assert "\x1b" not in drawn(result)
    assert "38;2;" in drawn(result, colors="truecolor")
    basic = drawn(result, colors="standard")
    assert "\x1b[32m━" in basic
    assert "\x1b[33m━" in basic
    assert "38;" not in basic
    assert "###---" in drawn(result, encoding="ascii")


@pytest.mark.parametrize("colour", [GREEN, AMBER, RED])
def test_a_bar_stands_out_on_white_and_on_black(colour):
    red, green, blue = (((part / 255 + 0.055) / 1.055) ** 2.4 for part in colour)
    light = 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
    assert min(1.05 / light, light / 0.05) >= 3


def test_the_brief_and_the_line():
    assert re.search(
        r"Codex +Weekly +56% +5d 18h +\+38% · out in 23h 34m", drawn(three_plans("brief"))
    )
    readings = [RACING, reading(25), reading(9, 2 * HOUR, -HOUR, WEEK)]
    assert drawn(glanced("", "oneline", readings=readings)) == (
        "Codex wk 44% left (out in 23h 34m) | Claude 5h 75% left · wk reset\n"
    )


@pytest.mark.parametrize(
    ("used", "risk"), [(0, "low"), (59.9, "low"), (60, "medium"), (80, "high"), (100, "high")]
)
def test_risk_is_the_fullest_windows(used, risk):
    [plan] = room(readings=[reading(0), reading(used, minutes=WEEK)]).plans
    assert (plan.overage_risk, plan.window_pct, plan.windows[0].used_percent) == (risk, used, used)


@pytest.mark.parametrize(
    ("limits", "spent", "resets_in"),
    [
        pytest.param("", 30 + 15, 28.5 * DAY, id="the month began on Friday"),
        pytest.param(", window: weekly", 30 + 15 + 6, 12 * HOUR, id="the week on Monday"),
        pytest.param(", window: daily", 30, 12 * HOUR, id="daily"),
        pytest.param(", rate_factor: 0.8", 36, 28.5 * DAY, id="a discount"),
    ],
)
def test_spend_against_a_limit(limits, spent, resets_in):
    turns = [turn(30), turn(15, 2.5 * DAY), turn(6, 2.5 * DAY + MINUTE), turn(60, 8 * DAY)]
    [plan] = room(ENTERPRISE % f"spend_limit_usd: 50{limits}", turns=turns).plans
    assert (plan.spend_usd, plan.spend_pct) == pytest.approx((spent, 2 * spent))
    assert (plan.spend_source, plan.spend_resets_at) == ("estimate", NOW + resets_in)


def test_the_vendors_spend_replaces_the_estimate_until_it_resets():
    config = ENTERPRISE % "spend_limit_usd: 50, rate_factor: 0.5"
    told = {"kind": "spend", "minutes": None, "limit_usd": 200.0}
    newer = reading(85, HOUR, amount_usd=170.0, **told)
    idle = reading(20, amount_usd=40.0, session="b", **told)
    [plan] = room(config, turns=[turn(30)], readings=[newer, idle]).plans
    assert (plan.spend_usd, plan.spend_limit_usd, plan.spend_source) == (170, 200, "vendor")
    assert plan.overage_risk == "high"
    [plan] = room(config, turns=[turn(30)], readings=[newer | {"resets_at": NOW}]).plans
    assert (plan.spend_usd, plan.spend_source) == (pytest.approx(15), "estimate")


@pytest.mark.parametrize(
    ("plan", "shares"), [("claude-pro", [20]), ("claude-max-5x", [4]), ("claude-max-20x", [])]
)
def test_with_no_reading_messages_are_counted_where_the_plan_has_a_count(plan, shares):
    prompts = [{"time": NOW - n * 10 * MINUTE} for n in (*range(1, 10), 31)]
    result = room(f"plans: {{anthropic: {plan}}}", turns=[turn()] * 50, instructions=prompts)
    [found] = result.plans
    assert [window.used_percent for window in found.windows] == shares
    assert found.window_reset_estimated == bool(shares)
    assert found.window_resets_at == (NOW + 210 * MINUTE if shares else None)
    assert found.overage_risk == ("low" if shares else "unknown")
    assert ("9 of " in drawn(result, view=headroom_view.view)) == bool(shares)


def test_a_reading_outranks_a_count():
    [plan] = room(PRO, turns=[turn()], instructions=[{}] * 45, readings=[reading(7)]).plans
    assert (plan.window_pct, plan.signal_quality, len(plan.windows)) == (7, "vendor", 1)


@pytest.mark.parametrize(
    ("readings", "options", "code"),
    [
        pytest.param([reading(80)], {}, 0, id="exactly that much left"),
        pytest.param([reading(80.1)], {}, 3, id="less"),
        pytest.param([reading(5), reading(90, **CODEX)], {}, 3, id="any plan"),
        pytest.param([reading(5), reading(90, **CODEX)], {"provider": "Claude"}, 0, id="one plan"),
        pytest.param(
            [reading(5), reading(90, account="b2")], {"account": "a"}, 0, id="one account"
        ),
        pytest.param([reading(100, 2 * HOUR, -HOUR)], {}, 0, id="reset"),
        pytest.param([], {}, 1, id="unknown"),
        pytest.param([reading(5)], {"provider": "typo"}, 1, id="no such plan"),
    ],
)
def test_the_gate(readings, options, code):
    assert room("", options | {"fail_under": 20}, readings=readings).exit_code == code


def spent(since, readings):
    turns = [turn(3), turn(6, 2 * HOUR), turn(12, 121 * MINUTE), turn(24, 7 * DAY)]
    turns += [turn(48, credential="key"), turn(96, account="b2")]
    turns += [turn(192, provider="openai", account="c1")]
    return by_key.build(SpendOptions(since=since), context(PRO, turns=turns, readings=readings))


@pytest.mark.parametrize(
    ("since", "provider", "usd"),
    [
        ("window", "openai", 192),
        ("window:claude", "anthropic", 9),
        ("window:anthropic:b", "anthropic", 96),
        ("plan-week:anthropic", "anthropic", 21),
    ],
)
def test_spend_in_a_plans_window(since, provider, usd):
    readings = [RACING, reading(30), reading(9, MINUTE, DAY, WEEK), reading(5, account="b2")]
    result = spent(since, readings)
    assert result.plan_window.provider == provider
    assert result.total.api_equivalent_usd == pytest.approx(usd)
    assert result.plan_window.others


def test_spend_needs_an_open_window():
    with pytest.raises(UsageError, match="no reading shows an open window"):
        spent("window", [reading(50, 2 * HOUR, -HOUR)])
    with pytest.raises(UsageError, match="Give plan-week:openai"):
        spent("plan-week:claude", [RACING, reading(5)])


def write_rollout(home):
    resets_at = int(RACING["resets_at"].timestamp())
    window = {"used_percent": 56.0, "window_minutes": WEEK, "resets_at": resets_at}
    limits = {"primary": window, "secondary": None, "plan_type": "prolite"}
    payloads = {
        "session_meta": {"id": "t1", "cwd": "/work/shop", "model_provider": "openai"},
        "event_msg": {"type": "token_count", "info": None, "rate_limits": limits},
    }
    at = (NOW - MINUTE).isoformat()
    lines = [json.dumps({"timestamp": at, "type": k, "payload": v}) for k, v in payloads.items()]
    (folder := home / ".codex/sessions/2027/01/03").mkdir(parents=True)
    (folder / "rollout-2027-01-03T11-59-00-t1.jsonl").write_text("\n".join(lines) + "\n")


def test_from_a_rollout_to_the_commands(home):
    write_rollout(home)
    first = tokenops_json("glance", own_process=True)
    [plan] = first["plans"]
    [window] = plan["windows"]
    assert (plan["provider"], plan["plan"], window["name"]) == ("openai", "gpt-pro-5x", "Weekly")
    assert window["pace"]["delta_percent"] == 38
    assert window["pace"]["runs_out_at"].startswith("2027-01-04T11:34")
    assert first["sessions_analysed_at"] is None
    assert tokenops("plan", "headroom", "--fail-under", 45, check=False).returncode == 3
    tokenops("refresh")
    later = (NOW + 2 * HOUR).isoformat()
    bare = tokenops(own_process=True, TOKENOPS_NOW=later, PYTHONPROFILEIMPORTTIME="1")
    for words in ("44% left", "read 2h 1m ago", "sessions analysed 2h ago"):
        assert words in bare.stdout
    assert not re.search(r"\| +(numpy|scipy|statsmodels|pandera|duckdb)\b", bare.stderr)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_watch_shows_what_arrives_and_ends_cleanly(home):
    command = [sys.executable, "-P", "-m", "tokenops.cli", "glance", "--oneline", "--watch"]
    command += ["--every", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert process.stdout.readline() == "No usage\n"
            write_rollout(home)
            assert any("44% left" in process.stdout.readline() for _ in range(3))
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_demo_has_plans_and_session_findings_and_writes_nothing(home):
    result = tokenops_json("--demo", "glance")
    assert {"anthropic", "openai"} <= {
        plan["provider"] for plan in result["plans"] if plan["windows"]
    }
    assert "rereads-let-through" in [found["kind"] for found in result["findings"]]
    assert list(home.iterdir()) == []
