"""Sessions' titles."""

import json

import pytest

from support import CAPTURES, NOW, install, read_home, tokenops
from tokenops.pipelines.demo.home import demo_home
from tokenops.pipelines.readers import prompts
from tokenops.pipelines.readers.known import AGENTS
from tokenops.pipelines.rereading import SESSION_IN_PATH
from tokenops.pipelines.titles import Session, titles_of
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.spend.options import SpendOptions

SPEND = next(report for report in REPORTS if report.command == "spend")


def transcript(home, *said):
    line = {"sessionId": "s", "timestamp": NOW.replace(hour=1).isoformat()}
    reply = {"id": "m", "model": "claude-opus-4-6", "usage": {"input_tokens": 1}}
    lines = [line | {"type": "user", "message": {"content": text}} for text in said]
    lines.append(line | {"type": "assistant", "message": reply})
    path = home / ".claude/projects/p/s.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def title():
    return titles_of([Session("s", "claude-code", None)]).get("s")


def titled_and_first_prompts(demo=False):
    """Each session's title, and the length of its first prompt by a full read of every file."""
    rows = answer(SPEND, SpendOptions(by="session", since="all", top=0), demo=demo).rows
    typed = read_home()[0]["instructions"].sort("time", descending=True)
    lengths = dict(typed.select("session_id", "chars").rows())
    return [(row.harness, row.title, lengths[row.key]) for row in rows if row.key in lengths]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        pytest.param(["\n fix  the\ttax \nin the cart", "more"], "fix the tax", id="first line"),
        pytest.param(["<command-name>/model</command-name>", "mine"], "mine", id="typed only"),
        pytest.param(["é" * 72], "é" * 72, id="fits"),
        pytest.param(["é" * 73], "é" * 71 + "…", id="cut"),
        pytest.param([], None, id="no prompt"),
    ],
)
def test_a_title_is_the_first_typed_line(said, expected, home):
    transcript(home, *said)
    assert title() == expected


def test_every_agent_has_a_way_to_find_its_files():
    assert SESSION_IN_PATH.keys() == AGENTS.keys()


@pytest.mark.parametrize("capture", sorted(CAPTURES.glob("*/")), ids=lambda path: path.name)
def test_every_captured_session_with_a_prompt_has_a_title(capture, home):
    install(capture, home)
    found = titled_and_first_prompts()
    assert found
    assert [len(title) for _, title, _ in found] == [chars for _, _, chars in found]


def test_the_demos_one_line_prompts_are_its_titles():
    with demo_home():
        found = titled_and_first_prompts(demo=True)
    assert {harness for harness, _, _ in found} == AGENTS.keys()
    assert [len(title) for _, title, _ in found] == [min(72, chars) for _, _, chars in found]


def test_a_title_is_found_where_the_config_says_transcripts_are(home, monkeypatch):
    transcript(home, "moved")
    (home / ".claude").rename(home / "work")
    monkeypatch.setenv("TOKENOPS_VENDOR_USAGE_CLAUDE_CODE_JSONL_ROOT", str(home / "work/projects"))
    assert title() == "moved"


def test_reading_stops_at_the_first_prompt(home, monkeypatch):
    transcript(home, "first", "second", "third")
    classified = []
    monkeypatch.setattr(prompts, "kind_of_work", classified.append)
    assert (title(), classified) == ("first", ["first"])


def test_a_title_is_shown_as_text_and_goes_with_its_transcript(home):
    path = transcript(home, "[/red] zebra \x1b[2J")
    assert "\n  [/red] zebra \ufffd[2J" in tokenops("spend", "--by", "session").stdout
    path.unlink()
    assert title() is None
    assert [p for p in home.rglob("*") if p.is_file() and b"zebra" in p.read_bytes()] == []
