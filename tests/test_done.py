"""Commands that change a setting give scripts one shape."""

import pytest
from team.machines import run, run_json

from tokenops.cli.app import build
from tokenops.cli.commands import COMMANDS
from tokenops.settings.config import config_path, load_config

# These serve, ask a person, or print one thing that is the data itself.
WITHOUT_JSON = {
    *("", "dashboard", "menubar", "start", "serve", "team server", "statusline"),
    *("approve", "boundaries figures"),
    *("fmt", "fmt recover", "fmt hook", "config path", "team web", "spend export"),
}
RULE = {"provider": "openai", "from_model": "a", "to_model": "b", "quality": 0.9, "fallbacks": []}
HARD = "budget set cap --limit-tokens 9 --mode hard"
STAGE = {"name": "budget-cap-monthly", "stage": "enforce"}
HOOKS = {"client": "claude-code", "file": "~/.claude/settings.json", "hooks": ["coach"]}


def test_every_other_command_takes_json():
    flags = {
        name: {flag for each in build(name).params for flag in each.opts}
        for name, command in COMMANDS.items()
        if command.load
    }
    assert {name for name in flags if "--json" not in flags[name]} == WITHOUT_JSON


@pytest.mark.parametrize(
    ("earlier", "line", "undo", "result"),
    [
        (
            None,
            "config set money.currency eur",
            "config unset money.currency",
            [{"key": "money.currency", "before": None, "after": "EUR"}],
        ),
        (
            None,
            "config set otel.headers.authorization hunter2",
            "config unset otel.headers",
            [{"key": "otel.headers.authorization", "before": None, "after": "[redacted]"}],
        ),
        (
            None,
            "pricing alias mine claude-opus-5-5",
            "pricing unset mine",
            [{"key": "aliases.mine", "before": None, "after": "claude-opus-5-5"}],
        ),
        (
            None,
            "provider set local http://127.0.0.1:9",
            "provider unset local",
            {
                "name": "local",
                "upstream": "http://127.0.0.1:9",
                "local_url": "http://127.0.0.1:7878/local",
            },
        ),
        (None, "routing rule set openai a b", "routing rule unset openai a", RULE),
        (None, "preferred-model set openai a", "preferred-model unset openai", {"openai": "a"}),
        (HARD, f"boundaries promote {STAGE['name']}", f"boundaries demote {STAGE['name']}", STAGE),
        (None, "hooks install --coach", "hooks uninstall", HOOKS),
        (None, "statusline install", "statusline uninstall", {"file": HOOKS["file"]}),
    ],
)
def test_a_change_says_what_was_set_and_whether_it_was_new(earlier, line, undo, result):
    if earlier:
        run(*earlier.split())
    first, again, undone = (run_json(*each.split()) for each in (line, line, undo))
    assert list(first) == list(undone) == ["changed", "result", "messages", "warnings"]
    assert first["result"] == result
    assert [each["changed"] for each in (first, again, undone)] == [True, False, True]


def test_a_budget_lists_its_windows_and_carries_its_warnings():
    done = run_json(*HARD.split())
    [window] = done["result"]["windows"]
    assert (done["result"]["name"], done["result"]["basis"]) == ("cap", "tokens")
    assert (window["window"], window["limit_tokens"], window["mode"]) == ("monthly", 9, "hard")
    assert "boundaries promote budget-cap-monthly" in done["warnings"][0]
    assert run_json("budget", "unset", "cap")["result"] is None


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("unset openai b", {"a": "x"}),
        ("set openai b y", {"a": "x", "b": "y"}),
        ("set openai c y", {"a": "x", "b": "x", "c": "y"}),
    ],
)
def test_an_empty_list_item_does_not_shift_an_edit_to_another_rule(line, left):
    rules = [f"    - {{provider: openai, from_model: {name}, to_model: x}}\n" for name in "ab"]
    config_path().parent.mkdir(parents=True)
    config_path().write_text("optimizer:\n  routing_rules:\n    - # for later\n" + "".join(rules))
    run("routing", "rule", *line.split())
    assert {r.from_model: r.to_model for r in load_config().optimizer.routing_rules} == left
