import os
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from shutil import rmtree

import polars as pl
import pytest

from support import DAY, HOUR, MINUTE, NOW, TOKENS, read_home, tokenops
from tokenops.pipelines.demo.home import demo_home, write_home
from tokenops.pipelines.repositories import repository_of
from tokenops.pipelines.runner import Run
from tokenops.reports.findings import worded
from tokenops.settings.clock import last_days

HARNESSES = {"claude-code", "codex", "opencode", "gemini-cli", "pi"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_read_as_invented(truth):
    tables, faults = read_home()
    assert faults == []
    usage = {}
    sums = tables["turns"].group_by("harness", "model").agg(*map(pl.sum, TOKENS), turns=pl.len())
    for row in sums.iter_rows(named=True):
        usage[row.pop("harness"), row.pop("model")] = row
    assert usage == {key: {n: true[n] for n in ("turns", *TOKENS)} for key, true in truth.items()}
    for name in ("steps", "instructions", "marks"):
        invented = Counter()
        for (harness, _), true in truth.items():
            invented[harness] += true[name]
        assert Counter(tables[name]["harness"]) == invented, name
    return tables


def rereads(tables):
    """Whole reads whose result the agent already had, by replaying each agent's context."""
    held, count = defaultdict(dict), 0
    events = [*tables["steps"].to_dicts(), *tables["marks"].to_dicts()]
    for event in sorted(events, key=lambda event: event["time"]):
        files = held[event["session_id"], event["subagent_id"]]
        if event["kind"] == "compaction":
            files.clear()
        elif event["kind"] == "edit":
            files.pop(event["path"], None)
        elif event["kind"] == "read" and event["line_count"] is None:
            count += files.get(event["path"]) == event["result_bytes"]
            files[event["path"]] = event["result_bytes"]
    return count


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_readers_find_what_was_invented(home, seed):
    truth = write_home(home, seed=seed, days=10)

    tables = assert_read_as_invented(truth)

    assert {harness for harness, _ in truth} == HARNESSES
    assert set(tables["marks"]["kind"]) == {"compaction", "interrupt"}
    assert tables["steps"]["outcome"].null_count() == 0
    commits = tables["steps"].filter("commits")["commit_hash"]
    assert len(commits) > 0 == commits.null_count()


@pytest.mark.parametrize(
    "now",
    [
        pytest.param("2027-01-04T03:10:00Z", id="a monday night"),
        pytest.param("2027-01-06T13:00:00Z", id="a wednesday noon"),
        pytest.param("2027-01-08T23:59:00Z", id="a friday midnight"),
        pytest.param("2027-01-10T18:30:00Z", id="a sunday evening"),
    ],
)
def test_the_last_week_has_every_agent_and_something_to_find(monkeypatch, now):
    monkeypatch.setenv("TOKENOPS_NOW", now)
    now = datetime.fromisoformat(now)

    with demo_home() as home:
        tables, _ = read_home(days=7)
        last_changed = max(path.stat().st_mtime for path in home.rglob("*.jsonl"))
        for folder in tables["turns"].filter(pl.col("source") != "proxy")["directory"].unique():
            assert repository_of(folder).remote == f"demo/{Path(folder).name}"
            assert 4000 <= Path(folder, "CLAUDE.md").stat().st_size <= 12_000

    week = {name: rows.filter(pl.col("time") >= now - 7 * DAY) for name, rows in tables.items()}
    assert now - HOUR < week["turns"]["time"].max() < now
    assert week["turns"]["time"].max().timestamp() <= last_changed < now.timestamp()
    assert set(week["turns"]["harness"]) == HARNESSES
    assert "codex-auto-review" in week["turns"]["model"]
    assert 6 <= rereads(week) <= 20
    lookups = week["instructions"].filter(kind="lookup")["session_id"]
    on_opus = week["turns"].filter(model="claude-opus-5-6")["session_id"].to_list()
    assert len(lookups) >= 10
    assert lookups.is_in(on_opus).mean() > 0.25


def test_a_fork_repeats_responses_in_a_second_file(home):
    write_home(home, days=1, agents=["claude-code"])

    ids = read_home(["turns"])[0]["turns"]["response_id"]

    files = [path.read_text() for path in home.glob(".claude/projects/*/*.jsonl")]
    assert max(sum(response_id in text for text in files) for response_id in ids) == 2


def test_plan_windows_fill_with_use_and_reset_on_time(home):
    write_home(home, agents=["codex"])

    readings = read_home(["readings"])[0]["readings"].sort("time")

    assert set(readings["plan"]) == {"prolite"}
    for minutes in (300, 10_080):
        series = readings.filter(window_minutes=minutes)
        assert series["resets_at"].n_unique() >= 4
        assert 30 < series["used_percent"].max() <= 100
        for before, after in pairwise(series.to_dicts()):
            assert after["time"] < after["resets_at"] <= after["time"] + minutes * MINUTE
            if after["time"] < before["resets_at"]:
                assert after["resets_at"] == before["resets_at"]
                assert after["used_percent"] >= before["used_percent"]
            else:
                assert after["used_percent"] < 15


def test_a_home_grows_to_the_size_asked_for(home):
    truth = write_home(home, days=10, agents=["claude-code"], size_bytes=60_000_000)

    turns = assert_read_as_invented(truth)["turns"]

    size = sum(path.stat().st_size for path in home.rglob("*.jsonl"))
    assert size == pytest.approx(60_000_000, rel=0.1)
    assert size / len(turns) == pytest.approx(20_000, rel=0.2)
    assert set(turns["harness"]) == {"claude-code"}
    assert NOW - 10 * DAY <= turns["time"].min() < NOW - 7 * DAY


def test_the_seed_decides_every_byte(home):
    def written(seed):
        rmtree(home)
        write_home(home, seed=seed, days=7)
        return contents(home)

    assert written(1) == written(1) != written(2)


@pytest.mark.parametrize("unset", ["HOME", "USERPROFILE"])
def test_the_demo_hides_the_users_folders_and_leaves_nothing_behind(home, monkeypatch, unset):
    redirects = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR"]
    redirects += ["OPENCODE_DB", "XDG_DATA_HOME", "TOKENOPS_HOME"]
    for name in redirects:
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv(unset)
    before, inside = dict(os.environ), {}

    def fail_inside():
        with demo_home():
            inside.update(os.environ)
            assert (Path.home() / ".claude").is_dir()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_inside()

    assert set(before) - set(inside) == {*redirects, "TOKENOPS_STORAGE_BACKGROUND_REFRESH"}
    assert inside["HOME"] == inside["USERPROFILE"] != str(home)
    assert not Path(inside["HOME"]).exists()
    assert dict(os.environ) == before
    assert contents(home) == {}


@pytest.mark.parametrize(
    ("now", "zone"),
    [
        pytest.param("2027-01-04T00:01:00Z", "UTC", id="just into a monday"),
        pytest.param("2027-01-05T22:59:00Z", "Europe/Berlin", id="the end of a tuesday"),
        pytest.param("2027-01-09T03:00:00Z", "Asia/Tokyo", id="a saturday noon"),
        pytest.param("2027-03-15T12:00:00Z", "America/New_York", id="after the clocks change"),
    ],
)
def test_the_demo_has_plans_advice_a_budget_and_an_unusual_day(monkeypatch, now, zone):
    monkeypatch.setenv("TOKENOPS_NOW", now)
    monkeypatch.setenv("TZ", zone)

    with demo_home():
        tables, faults = read_home(["turns", "readings", "events"], days=35)
        run = Run({name: rows.lazy() for name, rows in tables.items()}, last_days(35))
        run.keep("billed_turns", "window_readings")
        names = ("advised_plans", "window_pace", "window_instances", "budget_windows")
        plans, pace, instances, budgets = (run[name].collect() for name in names)
        [advice], [unusual] = worded(run["known_advice"]), worded(run["anomaly_findings"])

    assert faults == []
    assert plans["plan"].to_list() == ["claude-max-5x", "gpt-pro-5x"]
    assert pace.filter("running_out", provider="anthropic", name="Weekly")["runs_out_at"].item()
    claude = Counter(instances.filter(provider="anthropic")["name"])
    assert claude["Weekly"] >= 4
    assert claude["Session"] >= 20
    assert advice.figures["plan"] == "gpt-plus"
    assert len(budgets) == 1
    assert unusual.figures["cause"] == "one-session"


@pytest.mark.parametrize("command", ["lake status", "sources", "boundaries status"])
def test_every_report_on_the_demo_says_so(command):
    assert tokenops("--demo", *command.split()).stdout.startswith("DEMO: ")


@pytest.mark.parametrize(
    "command",
    ["refresh", "lake forget --before 1d --yes", "config set timezone UTC", "statusline install"],
)
def test_a_command_that_changes_something_refuses_the_demo(home, command):
    done = tokenops("--demo", *command.split(), check=False)
    assert (done.returncode, list(home.iterdir())) == (2, [])
    assert "Leave out --demo" in done.stderr
