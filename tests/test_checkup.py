"""`checkup` as its user runs it."""

import json
import os
import re
import sys

import pytest

from support import CAPTURES, HOUR, NOW, TOKENS, install, tokenops, tokenops_json
from tokenops.cli import progress
from tokenops.settings import clock


def transcript(home, *models, extra=""):
    lines = [
        {
            "type": "assistant",
            "sessionId": "s",
            "timestamp": (NOW - HOUR).isoformat(),
            "message": {
                "id": f"m{n}",
                "model": model,
                "usage": {"input_tokens": 10**6, "output_tokens": 0},
            },
        }
        for n, model in enumerate(models)
    ]
    path = home / ".claude/projects/p/s.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines) + extra)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_all_agents_in_one_home_add_up_and_nothing_is_written(home, tmp_path):
    names = (
        "claude-code-2.1.358",
        "codex-0.177.4",
        "gemini-cli-0.72.0",
        "opencode-2.2.5",
        "pi-0.73.1",
    )
    truths = [install(CAPTURES / name, home) for name in names]
    (tmp_path / "tmp").mkdir()
    before = snapshot(tmp_path)
    result = tokenops_json("checkup", own_process=True, TMPDIR=str(tmp_path / "tmp"))
    assert snapshot(tmp_path) == before
    counted = ("turns", *TOKENS)
    assert {(r["harness"], r["model"]): {k: r[k] for k in counted} for r in result["usage"]} == {
        (name.rpartition("-")[0], model): usage
        for name, truth in zip(names, truths, strict=True)
        for model, usage in truth["models"].items()
    }
    assert result["total"]["turns"] == sum(truth["total"]["turns"] for truth in truths)
    assert result["window"] == {"since": "2026-12-27T12:00:00Z", "until": "2027-01-03T12:00:00Z"}
    assert result["warnings"] == []


def test_an_unknown_model_is_counted_and_marked(home):
    transcript(home, "claude-opus-4-6", "gpt-9-mini")
    text = tokenops("checkup").stdout
    assert re.search(r"gpt-9-mini +1 +1\.0M +unpriced", text)
    assert re.search(r"Total +2 +2\.0M +\$5\.00\+", text)


def test_text_from_a_transcript_is_only_text(home):
    transcript(home, "[/red][link=x]a", "\x1b]0;title\x07\x9b2J\u202eb", ":smile:" + "w" * 300)
    text = tokenops("checkup").stdout
    assert "[/red][link=x]a" in text
    assert ":smile:" in text
    assert not re.search("[\x1b\x07\x9b\u202e]", text)
    assert max(map(len, text.splitlines())) <= 80


def test_one_warning_names_how_many_lines_are_damaged_and_where(home):
    transcript(home, "claude-opus-4-6", extra='{"type":"assis\n\0\0\0\n{"type":"half written')
    done = tokenops("checkup")
    assert re.fullmatch(
        r"warning: Found 2 damaged lines.*projects/p/s\.jsonl \(2\)\.\n", done.stderr
    )
    assert "$5.00" in done.stdout


def test_an_empty_home_says_where_it_looked():
    text = tokenops("checkup").stdout
    for expected in ("~/.claude/projects", "~/.codex/sessions", "tokenops checkup --demo"):
        assert expected in text


def test_the_demo_is_labelled_and_leaves_the_home_alone(home):
    transcript(home, "my-own-model")
    before = snapshot(home)
    text = tokenops("checkup", "--demo", COLUMNS="60").stdout
    assert text.startswith("DEMO")
    assert "my-own-model" not in text
    assert all(agent in text for agent in ("Claude Code", "Codex", "opencode", "Gemini CLI", "Pi"))
    assert text.count("fix: tokenops") == 3
    assert max(map(len, text.splitlines())) <= 60
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("arguments", "env", "coloured"),
    [
        pytest.param([], {}, False, id="a pipe"),
        pytest.param(["--color", "always"], {"NO_COLOR": "1"}, True, id="the option wins"),
        pytest.param([], {"FORCE_COLOR": "1", "TERM": "xterm"}, True, id="a terminal"),
        pytest.param(
            [], {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": "1"}, False, id="NO_COLOR"
        ),
        pytest.param(["--no-color"], {"FORCE_COLOR": "1", "TERM": "xterm"}, False, id="--no-color"),
    ],
)
def test_colour(arguments, env, coloured):
    assert ("\x1b[" in tokenops("checkup", *arguments, **env).stdout) == coloured


def test_a_terminal_that_lacks_our_symbols():
    done = tokenops("checkup", "--demo", own_process=True, PYTHONIOENCODING="cp1252")
    assert "Total" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--days", "0"], {}, "--days"),
        (["--days", "9999999999"], {}, "--days"),
        (["--days", "week"], {}, "--days"),
        ([], {"TOKENOPS_NOW": "tomorrow"}, "TOKENOPS_NOW"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_cause(arguments, env, cause):
    done = tokenops("checkup", "--json", *arguments, check=False, **env)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("seconds", "shown"), [(0.5, False), (1.5, True)])
def test_a_progress_bar_shows_on_a_terminal_after_a_second(monkeypatch, seconds, shown):
    screen, terminal = os.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(clock, "stopwatch", iter([0, seconds]).__next__)
    with open(terminal, "w", encoding="utf-8") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        with progress.progress_bar() as update:
            update(1, 4)
        print("done", file=stderr, flush=True)
        assert (b"Reading transcripts" in os.read(screen, 65536)) == shown
    os.close(screen)


def test_version_names_the_build():
    assert re.match(r"tokenops \d+\.\d+.*\ncommit \w+, built 20\d\d-", tokenops("version").stdout)
