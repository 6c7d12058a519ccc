"""Nothing is deleted unless the user asks, and what they delete stays deleted."""

import shutil
from datetime import UTC, datetime

import pytest

from lake.stored import refreshed, table
from lines import CLAUDE, append, claude_reply, write
from support import DAY, NOW, tokenops, tokenops_json
from tokenops.settings import spool
from tokenops.settings.edits import edit_config


@pytest.fixture
def transcript(home):
    (home / "shop/.git").mkdir(parents=True)
    return write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("ancient", at=NOW - 3000 * DAY),
        claude_reply("old", at=NOW - 40 * DAY, cwd=str(home / "shop/src")),
        claude_reply("new", cwd=str(home / "shop-two")),
    )


def kept():
    return {name for (name,) in refreshed("response_id")}


@pytest.mark.parametrize(
    ("retention", "expected"),
    [
        ({}, {"ancient", "old", "new"}),
        ({"keep.turns": "30d"}, {"new"}),
        ({"keep.steps": "30d"}, {"ancient", "old", "new"}),
        ({"keep.turns": "30d", "keep_by_source.claude-code-jsonl": "60d"}, {"old", "new"}),
        (
            {"keep.turns": "30d", "keep_by_source.claude-code-jsonl": "forever"},
            {"ancient", "old", "new"},
        ),
        ({"keep.turns": "30d", "keep_by_source.opencode": "forever"}, {"new"}),
    ],
)
def test_retention(transcript, retention, expected):
    kept()
    edit_config({f"retention.{key}": value for key, value in retention.items()}, actor="test")
    assert kept() == expected


@pytest.mark.parametrize(("reply", "expected"), [("", 3), ("n\n", 3), ("y\n", 1)])
def test_forget_asks_first(transcript, reply, expected):
    done = tokenops("lake", "forget", "--before", "2027-01-01", stdin=reply, check=False)
    assert "deletes 2 turns" in done.stderr
    assert len(kept()) == expected


def test_a_forgotten_repository_stays_forgotten_but_new_work_counts(home, transcript):
    tokenops("lake", "forget", "--repo", home / "shop", "--yes")
    shutil.copy(transcript, transcript.with_name("copy.jsonl"))
    append(transcript, claude_reply("later", at=NOW + DAY, cwd=str(home / "shop")))
    assert kept() == {"ancient", "new", "later"}
    [entry] = tokenops_json("audit")["entries"]
    assert (entry["action"], entry["actor"], entry["detail"]) == ("lake_forget", "cli", {"rows": 1})


@pytest.mark.parametrize("arguments", [[], ["--before", "2026-02-30"], ["--before", "2030-01-01"]])
def test_forget_refuses_what_is_unclear(transcript, arguments):
    assert tokenops("lake", "forget", "--yes", *arguments, check=False).returncode == 2
    assert len(kept()) == 3


def test_audit_lists_changes_newest_first_and_events_counts_them():
    for zone in ("Europe/Berlin", "Asia/Tokyo"):
        edit_config({"timezone": zone}, actor="cli")
    edit_config({"money.fetch_rate": False}, actor="api")
    audit = tokenops_json("audit", "--actor", "cli", "--limit", 1)
    assert [entry["detail"] for entry in audit["entries"]] == [
        {"before": "Europe/Berlin", "after": "Asia/Tokyo"}
    ]
    assert audit["older"] == 1
    assert "Europe/Berlin → Asia/Tokyo" in tokenops("audit", COLUMNS="120").stdout
    assert [(k["kind"], k["count"]) for k in tokenops_json("events")["kinds"]] == [
        ("config_change", 3)
    ]


def test_a_clock_pinned_ahead_expires_nothing_and_a_longer_retention_restores(home, monkeypatch):
    today = datetime.now(UTC)
    write(
        home / CLAUDE / "s1.jsonl",
        claude_reply("new", at=today),
        claude_reply("old", at=today - 400 * DAY),
    )
    assert kept() == {"new", "old"}
    edit_config({"retention.keep.turns": "365d"}, actor="test")
    monkeypatch.setenv("TOKENOPS_NOW", (today + 900 * DAY).isoformat())
    assert kept() == {"new"}
    [pruned] = tokenops_json("audit", "--action", "lake_prune")["entries"]
    assert pruned["detail"] == {"turns": 1}
    edit_config({"retention.keep.turns": None}, actor="test")
    assert kept() == {"new", "old"}


def test_mending_the_manifest_keeps_what_was_forgotten_out(home, transcript):
    tokenops("lake", "forget", "--repo", home / "shop", "--yes")
    append(home / ".tokenops/lake/lake.json", b"x")
    tokenops("lake", "check", check=False)
    shutil.copy(transcript, transcript.with_name("copy.jsonl"))
    assert kept() == {"ancient", "new"}


@pytest.mark.parametrize(
    ("option", "left"), [("--before", {"change"}), ("--repo", {"change", "outcome"})]
)
def test_events_about_work_are_forgotten_and_the_audit_log_is_not(home, monkeypatch, option, left):
    (shop := home / "shop").mkdir()
    with monkeypatch.context() as earlier:
        earlier.setenv("TOKENOPS_NOW", (NOW - 9 * DAY).isoformat())
        spool.record_event("change", "money.currency", "cli")
        spool.record_event("outcome", "run-1", caveat="needed a fix")
        spool.record_event("prepared", "work-1", repository=str(shop))
    kept()
    tokenops("lake", "forget", option, shop if option == "--repo" else "2027-01-01", "--yes")
    assert set(table("events")["kind"]) - {"lake_forget"} == left
