"""Paths in the middle of a sentence."""

import pytest

from tokenops.reports.payload import without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Found 2: ~/.claude/a b/x.jsonl (3), /a/b c/d (x).", "Found 2: <path> (3), <path> (x)."),
        ("x in /srv/c.yaml names no source, so", "x in <path> names no source, so"),
        ("Cannot read /a/my.site v2/x y: denied.", "Cannot read <path>: denied."),
        ("C:\\Users\\a b\\c.txt is bad", "<path> is bad"),
        ("Run `cat /a/b/c` now", "Run `cat <path>` now"),
        ("/work", "<path>"),
        ("~/code/acme/**", "<path>"),
    ],
)
def test_a_path_is_taken_out(text, shown):
    assert without_paths(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Switch with /model.",
        "https://a.example/b/c",
        "openai/gpt-5",
        "95/80/60",
        "~/.tokenops/lake",
    ],
)
def test_other_text_is_left(text):
    assert without_paths(text) == text
