"""A slip, or an empty answer, is met with the next step."""

import pytest

from lines import CLAUDE, claude_reply, write
from support import tokenops, tokenops_json


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("fmt git status", 2, "put -- before it"),
        ("plan set antropic subscription", 0, "Did you mean anthropic?"),
        ("plan set gemini claude-pro", 2, "no plan of gemini, but of anthropic"),
        ("spend --days 1 --until 2026-12-20", 2, "like --days, counts back from now"),
        ("spend waste --since 30d", 0, "--since all"),
        ("spend units --since all", 0, "tokenops sources"),
        ("rules conflicts", 0, "or give --root"),
        ("vendor-usage status --days 2", 0, "rows since 2027-01-01 12:00"),
    ],
)
def test_what_is_said(home, monkeypatch, command, code, words):
    (home / "code").mkdir()
    monkeypatch.chdir(home / "code")
    done = tokenops(*command.split(), check=False)
    assert done.returncode == code
    assert words in " ".join((done.stdout + done.stderr).split())


def test_a_product_stands_for_its_provider():
    assert tokenops_json("plan", "set", "claude-code", "claude-pro")["provider"] == "anthropic"


def test_a_source_that_was_switched_on_says_what_it_lacks():
    tokenops("vendor-usage", "enable", "cursor")
    assert "tokenops vendor-usage setup cursor-web" in tokenops("vendor-usage", "status").stdout


def test_the_lake_is_not_behind_for_its_own_notes(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    tokenops("refresh")
    tokenops("config", "set", "timezone", "UTC")
    status = tokenops_json("lake", "status")
    assert (status["files"], status["files_behind"]) == (1, 0)
