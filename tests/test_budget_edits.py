"""Budgets in the config file, and the commands that change them."""

from concurrent.futures import ThreadPoolExecutor
from shutil import rmtree

import pytest

from lines import CLAUDE, claude_reply, write
from spending import configure
from support import DAY, NOW, tokenops, tokenops_json
from tokenops.settings import paths
from tokenops.settings.budget_edits import set_budget, unset_budget
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError, UsageError

FILE = """\
# ours
budgets:
  - name: team  # agreed in March
    limit_usd: 100  # a month
  -
  - name: both
    windows:
      - {window: daily, limit_usd: 10, mode: hard, require: deny, stage: enforce}  # strict
      - window: weekly
        limit_usd: 50  # loose
timezone: UTC
"""


def edit(name, add_window=False, **given):
    return set_budget(name, given, add_window=add_window, actor="cli")


def limits(name):
    (budget,) = (each for each in load_config().budgets if each.name == name)
    return [(each.window, each.limit_usd or each.limit_tokens, each.mode) for each in budget.limits]


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        (["limit_usd: -1"], 3, "budgets[0].limit_usd is '-1'. Give a number above 0"),
        (["limit_usd: 1", "window: yearly"], 4, "budgets[0].window is 'yearly'"),
        (["limit_usd: 1", "warn_at: 75"], 4, "budgets[0].warn_at is '75'"),
        (["limit_usd: 1", "tag: team=a"], 4, "budgets[0].tag is 'team=a'. Give project=NAME"),
        (["windows:", "  - limit_usd: 1", "    mode: firm"], 5, "budgets[0].windows[0].mode is"),
        (["limit_usd: 1", "crit_at: 0.5"], 2, "budgets[0]: warn_at (0.75) is above crit_at (0.5)"),
        (["basis: tokens"], 2, "budgets[0]: the monthly window has no limit. Give limit_tokens"),
        (["limit_tokens: 1"], 2, "budgets[0]: the monthly window has limit_tokens, but the basis"),
        (["windows: [{limit_usd: 1}, {limit_usd: 2}]"], 2, "budgets[0]: it has two monthly"),
        (["limit_usd: 1", "windows: [{limit_usd: 2}]"], 2, "budgets[0]: it has windows, and"),
    ],
)
def test_a_bad_budget_is_named_by_key_and_line(keys, line, message):
    configure("budgets:\n  - name: b\n" + "".join(f"    {key}\n" for key in keys))

    with pytest.raises(TokenOpsError) as error:
        load_config()

    assert f"line {line}: {message}" in str(error.value)


def test_two_budgets_cannot_share_a_name():
    configure("budgets: [{name: a, limit_usd: 1}, {name: a, limit_usd: 2}]")

    with pytest.raises(TokenOpsError, match=r"budgets\[1\].name is 'a', as budgets\[0\] is"):
        load_config()


@pytest.mark.parametrize(
    ("name", "given", "before", "after"),
    [
        ("team", {"limit_usd": "250"}, "100  #", "250  #"),
        ("both", {"limit_usd": "7.5", "window": "weekly"}, "50  #", "7.5  #"),
        ("team", {"window": "weekly"}, "a month\n", "a month\n    window: weekly\n"),
        ("both", {"warn_at": "0.5"}, "loose\n", "loose\n    warn_at: 0.5\n"),
        ("team", {"limit_usd": "100.0", "mode": "soft", "tag": ""}, "", ""),
        (
            "both",
            {"window": "daily", "mode": "soft"},
            "hard, require: deny, stage: enforce",
            "soft, require: ask, stage: shadow",
        ),
    ],
)
def test_an_edit_changes_only_its_own_text(name, given, before, after):
    configure(FILE)

    _, changed = edit(name, **given)

    assert config_path().read_text() == FILE.replace(before, after)
    assert changed == (before != after)


def test_windows_come_and_go_and_no_comment_is_lost():
    configure(FILE)

    edit("team", True, window="daily", limit_usd="10", mode="hard")
    edit("team", True, window="weekly", limit_usd="40")
    assert limits("team") == [
        ("monthly", 100, "soft"),
        ("daily", 10, "hard"),
        ("weekly", 40, "soft"),
    ]
    unset_budget("team", "daily", actor="cli")
    unset_budget("team", "monthly", actor="cli")
    edit("team", limit_usd="45")
    assert limits("team") == [("weekly", 45, "soft")]
    unset_budget("team", "weekly", actor="cli")

    assert [budget.name for budget in load_config().budgets] == ["both"]
    comments = [line.partition("#")[2] for line in FILE.splitlines() if "#" in line]
    assert all(f"#{comment}" in config_path().read_text() for comment in comments)


def test_a_new_basis_replaces_the_limit_and_an_empty_scope_removes_it():
    edit("007", limit_usd="5", agent_id="12", tag="Cost-Center = 0420")
    edit("007", basis="tokens", limit_tokens="5e7", agent_id="")

    (budget,) = load_config().budgets
    assert (budget.limit_usd, budget.limit_tokens) == (None, 50_000_000)
    assert (budget.name, budget.agent_id, budget.tag) == ("007", None, "cost_center=0420")


def test_a_token_limit_alone_makes_a_token_budget():
    assert edit("new", limit_tokens="5")[0].basis == "tokens"


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("new", {}, "Give --limit-usd"),
        ("new", {"limit_usd": "nan"}, "--limit-usd is 'nan'"),
        ("new", {"limit_tokens": "1.5"}, "--limit-tokens is '1.5'"),
        (" ", {"limit_usd": "1"}, "The name is"),
        ("My team", {"limit_usd": "1", "mode": "hard"}, "Use a name of a-z"),
        ("team", {"basis": "tokens"}, "Give --limit-tokens"),
        ("team", {"limit_tokens": "5"}, "--limit-tokens does not fit the spend basis"),
        ("team", {"warn_at": "0.99"}, "is above crit_at"),
        ("team", {"require": "deny"}, "Give --mode hard"),
        ("team", {"add_window": True, "limit_usd": "1"}, "--add-window needs --window"),
        ("team", {"add_window": True, "window": "daily"}, "Give --limit-usd"),
        ("both", {"limit_usd": "1"}, "Give --window: daily or weekly"),
        ("both", {"limit_usd": "1", "window": "monthly"}, "Give --add-window"),
        ("both", {"basis": "tokens"}, "the daily window has limit_usd"),
    ],
)
def test_a_refused_edit_says_why_and_writes_nothing(name, given, message):
    configure(FILE)

    with pytest.raises(UsageError, match=message):
        edit(name, **given)

    assert config_path().read_text() == FILE


@pytest.mark.parametrize(
    ("name", "window", "message"),
    [("nobody", None, "no budget named 'nobody'"), ("team", "daily", "It has: monthly")],
)
def test_removing_what_is_not_there_is_an_error(name, window, message):
    configure(FILE)

    with pytest.raises(UsageError, match=message):
        unset_budget(name, window, actor="cli")


def test_budgets_set_at_once_are_all_kept():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: edit(name, limit_usd="1"), "abcd"))

    assert sorted(budget.name for budget in load_config().budgets) == list("abcd")


def test_a_dollar_limit_on_a_flat_rate_plan_is_warned_of():
    assert "No plan is bound" in tokenops("budget", "set", "b", "--limit-usd", 5).stderr
    configure(config_path().read_text() + "plans: {anthropic: claude-pro}\n")

    assert "Claude Pro covers bills $0 and can never trip" in tokenops("budget", "set", "b").stderr
    assert tokenops("budget", "set", "b", "--basis", "equivalent").stderr == ""


def test_a_spent_budget_is_listed_audited_and_one_event(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1", 900, 300))
    tokenops("budget", "set", "cap", "--basis", "tokens", "--limit-tokens", 1000)

    tokenops("refresh")
    rmtree(paths.data_dir() / "cache")  # with it goes the list of what was recorded
    tokenops("refresh", TOKENOPS_NOW=(NOW + DAY).isoformat())

    later = {"TOKENOPS_NOW": (NOW + 2 * DAY).isoformat()}
    (row,) = tokenops_json("budget", "list", **later)["budgets"]
    assert (row["window"], row["used"], row["state"]) == ("monthly", 1200, "exceeded")
    events = tokenops_json("sql", "SELECT kind, target, actor FROM events ORDER BY kind", **later)
    assert events == [
        {"kind": "budget.exceeded", "target": "cap", "actor": None},
        {"kind": "config_change", "target": "budgets[0]", "actor": "cli"},
    ]
