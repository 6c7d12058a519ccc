"""`lake sync` through real folders and a real S3 server."""

import asyncio
import json
import os
import random
import shutil
import subprocess
import time
from datetime import UTC, datetime

import duckdb
import polars as pl
import pytest
from repos import Agent, Repo, placed, report, stage_rows

from lake import s3
from lake.stored import answered, table
from lines import CLAUDE, claude_call, claude_prompt, claude_reply, write
from support import COMMAND, DAY, HOUR, NOW, tokenops, tokenops_json
from tokenops.pipelines import boundary_figures, later
from tokenops.pipelines.lake import forgetting
from tokenops.pipelines.lake.layout import DamagedLake, configured_lake
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.lake.repair import repair
from tokenops.pipelines.lake.sync import stores
from tokenops.pipelines.lake.sync.exchange import stop, sync, withdraw_forgotten
from tokenops.pipelines.lake.sync.state import State
from tokenops.pipelines.lake.sync.stores import target_of
from tokenops.reports.answer import opened
from tokenops.reports.plans.plan_set import Terms, set_plan
from tokenops.reports.telemetry import otel
from tokenops.server import chores
from tokenops.server.tasks import TASKS
from tokenops.settings import spool
from tokenops.settings.clock import last_days
from tokenops.settings.config import load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.outcomes import EVENT
from tokenops.settings.plans import DAYS_IN_MONTH
from tokenops.sinks.export import export
from tokenops.transforms.measures import TOKEN_COLUMNS

RECENT, OLD = NOW - HOUR, NOW - 60 * DAY
JANUARY = "turns/month=2027-01/rows.parquet"


@pytest.fixture(autouse=True)
def no_jobs(monkeypatch):
    monkeypatch.setattr(later, "JOBS", [])


@pytest.fixture
def shared(tmp_path):
    return tmp_path / "shared"


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Move to a machine, and return its home."""

    def move(name):
        (home := tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.setenv("HOME", str(home))
        return home

    return move


@pytest.fixture
def pair(on, shared):
    """Machines `a` and `b`, which each have a turn of the other's. Returns a's folder."""
    work(on("a"), "sa", a1=1)
    sync(str(shared))
    folder = shared / machine()
    work(on("b"), "sb", b1=20)
    sync(str(shared))
    on("a")
    sync()
    return folder


def work(home, session, at=RECENT, cwd="/work/shop", **outputs):
    line = {"at": at, "session": session, "cwd": cwd}
    replies = (claude_reply(name, output=output, **line) for name, output in outputs.items())
    write(home / CLAUDE / f"{session}.jsonl", *replies)


def outputs(days=3650):
    turns = answered(days)[0]
    assert turns["turn_id"].is_unique().all()
    return dict(turns.select("response_id", "output_tokens").rows())


def machine():
    return configured_lake().manifest().machine


def warnings():
    return " ".join(State.load(configured_lake()).warnings)


def published(shared, name="turns"):
    return pl.read_parquet(shared / "*" / name / "*/rows.parquet", hive_partitioning=False)


def forget(before=None, folder=None):
    removed = forgetting.forget(configured_lake(), forgetting.Wish(before, folder), "test")
    return removed["turns"], withdraw_forgotten()


def test_the_command_says_what_leaves_asks_repeats_and_stops(on, shared):
    work(on("b"), "sb", b1=20)
    sync(str(shared))
    other = machine()
    work(on("a"), "sa", a1=1)

    refused = tokenops("lake", "sync", shared, check=False)
    assert refused.returncode == 1
    assert all(word in refused.stderr for word in ("file's path", "branch", "subject", "--yes"))
    assert os.listdir(shared) == [other]
    assert not configured_lake().sync_state.exists()

    agreed = tokenops("lake", "sync", shared, stdin="y\n").stdout
    assert "1 file sent, 1 file taken" in " ".join(agreed.split())
    assert set(tokenops_json("lake", "sync")["files"].values()) == {0}
    status = tokenops("lake", "status").stdout
    assert all(text in status for text in ("Last sync: ", f"{machine()} (this one)", other))
    rows = report(by="machine").rows
    assert {row.key: row.output_tokens for row in rows} == {machine(): 1, other: 20}

    tokenops("lake", "sync", "--stop")
    assert (os.listdir(shared), outputs()) == ([other], {"a1": 1})
    with pytest.raises(UsageError, match="does not sync"):
        sync()


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_work_copies_and_syncs_ends_with_the_same_rows(on, shared, seed):
    """The model: a machine knows its own transcripts, and what the others had last published."""
    chance, names = random.Random(seed), "abc"
    sessions = {f"s{n}": NOW - chance.randrange(1, 70) * DAY for n in range(3)}
    own, sent, taken = ({name: {} for name in names} for _ in range(3))

    def largest(*parts):
        return {k: max(each.get(k, 0) for each in parts) for part in parts for k in part}

    def synced(name):
        on(name)
        sync(str(shared))
        sent[name] = dict(own[name])
        taken[name] = largest(*(sent[other] for other in names if other != name))

    for _ in range(14):
        home = on(name := chance.choice(names))
        if chance.random() < 0.6:  # a copy of a session, cut in the middle of its last response
            session, length = chance.choice([*sessions]), chance.randint(1, 4)
            copy = {f"{session}r{n}": 100 + n for n in range(length)}
            copy[f"{session}r{length}"] = chance.randint(1, 99)
            work(home, session, sessions[session], **copy)
            own[name] = largest(own[name], copy)
        else:
            synced(name)
        assert outputs() == largest(own[name], taken[name])
    for name in (*chance.sample(names, 3), *chance.sample(names, 3)):
        synced(name)

    ends = []
    for name in names:
        on(name)
        assert outputs() == largest(*own.values())
        ends.append(answered()[0].sort("turn_id").rows())
    assert ends[0] == ends[1] == ends[2]


def test_a_copy_stamped_in_a_later_month_counts_once_in_the_earlier(on, shared):
    work(on("a"), "sa", OLD, r1=5)
    sync(str(shared))
    work(on("b"), "sb", RECENT, r1=5, r2=7)
    sync(str(shared))

    assert outputs(days=2) == {"r2": 7}
    assert outputs() == {"r1": 5, "r2": 7}


def test_only_the_files_that_changed_move(on, shared, pair):
    work(on("a"), "old", OLD, a0=3)
    assert sync() == (1, 0, 0, 0)
    before = {path: path.stat().st_mtime_ns for path in shared.rglob("*.*")}
    assert sync() == (0, 0, 0, 0)
    assert {path: path.stat().st_mtime_ns for path in shared.rglob("*.*")} == before
    on("b")
    assert [sync(), sync()] == [(0, 0, 1, 0), (0, 0, 0, 0)]


def test_no_text_key_or_private_event_leaves(on, shared):
    home = on("a")
    write(
        home / CLAUDE / "s1.jsonl",
        claude_prompt("MARKER in a prompt", at=RECENT),
        claude_call("c1", "Bash", {"command": "echo MARKER"}, at=RECENT),
    )
    spool.record_event("approval", "MARKER", "cli")
    spool.append("decisions", kind="MARKER", stage="act")
    spool.record_event(EVENT, "run-1", result="achieved", strength="human", caveat="MARKER")
    sync(str(shared))

    files = {path.relative_to(shared / machine()): path for path in shared.rglob("*.*")}
    tables = {name.parts[0] for name in files}
    assert tables == {"lake.json", "turns", "steps", "instructions", "events"}
    for path in shared.rglob("*.parquet"):
        assert "MARKER" not in str(pl.read_parquet(path).rows())
    key = json.loads((configured_lake().root / "lake.json").read_text())["key"]
    assert key not in (shared / machine() / "lake.json").read_text()
    glob = f"read_parquet('{shared}/*/turns/*/*.parquet', hive_partitioning = true)"
    assert duckdb.sql(f"SELECT month, output_tokens FROM {glob}").fetchall() == [("2027-01", 5)]

    on("b")
    sync(str(shared))
    with opened(("events", "decisions"), last_days(1)) as context:
        assert context.run["decisions"].collect().is_empty()
        assert set(context.run["events"].collect()["kind"]) == {EVENT, "lake_sync_start"}
        assert len(context.run["audit_log"].collect()) == 1


def _newer(data):
    return json.dumps(json.loads(data) | {"format": 2, "files": "otherwise"}).encode()


@pytest.mark.parametrize(
    ("name", "spoil", "warning"),
    [
        pytest.param(JANUARY, lambda data: data[: len(data) // 2], "half-copied", id="half a file"),
        pytest.param(JANUARY, lambda d: d[:9] + bytes([d[9] ^ 1]) + d[10:], "damaged", id="a bit"),
        pytest.param(JANUARY, None, "half-copied", id="the index came first"),
        pytest.param("lake.json", lambda data: data[:40], "half-copied", id="half an index"),
        pytest.param("lake.json", None, "half-copied", id="the index is to come"),
        pytest.param("lake.json", _newer, "Upgrade", id="a newer format"),
    ],
)
def test_a_bad_file_is_passed_over_and_taken_later(on, pair, name, spoil, warning):
    work(on("a"), "sa", a1=1, a2=2)
    sync()
    whole = (pair / name).read_bytes()
    (pair / name).write_bytes(spoil(whole)) if spoil else (pair / name).unlink()
    on("b")

    sync()
    assert warning in warnings()
    assert outputs() == {"a1": 1, "b1": 20}

    (pair / name).write_bytes(whole)
    sync()
    assert (warnings(), outputs()) == ("", {"a1": 1, "a2": 2, "b1": 20})


def test_conflict_copies_are_ignored_and_the_owner_mends_its_folder(on, shared, pair):
    stale = pl.read_parquet(pair / JANUARY).with_columns(turn_id=pl.lit("x"), output_tokens=900)
    stale.write_parquet(copy := (pair / JANUARY).with_stem("rows (conflicted copy)"))
    shutil.copytree(pair, f"{pair} (1)")
    (pair / JANUARY).write_bytes(b"torn")
    on("b")
    sync()
    assert warnings().count("conflict copy") == 2
    assert outputs() == {"a1": 1, "b1": 20}

    on("a")
    sync()
    assert not copy.exists()
    assert pl.read_parquet(pair / JANUARY)["output_tokens"].to_list() == [1]


@pytest.mark.parametrize("order", ["ac", "ca"])
@pytest.mark.parametrize("at_once", [False, True], ids=["in turn", "both offline"])
def test_a_cloned_home_takes_an_id_of_its_own(on, tmp_path, shared, pair, order, at_once):
    shutil.copytree(on("a"), tmp_path / "c")
    before = shutil.copytree(pair, tmp_path / "before")
    work(on("a"), "more", a2=2)
    work(on("c"), "more", c1=300)
    for name in order:
        on(name)
        if at_once:  # neither sees the other's files, and the later write wins
            shutil.copytree(before, pair, dirs_exist_ok=True)
        sync()

    ids = set()
    for name in "acbac":
        on(name)
        sync()
    for name in "abc":
        on(name)
        ids.add(machine())
        assert outputs() == {"a1": 1, "a2": 2, "b1": 20, "c1": 300}
    assert sorted(ids) == sorted(os.listdir(shared))
    assert len(ids) == 3


@pytest.mark.parametrize(
    "remove",
    [
        pytest.param(lambda: forget(before=NOW - 30 * DAY), id="before a date"),
        pytest.param(lambda: forget(folder="/work/secret"), id="a folder"),
        pytest.param(
            lambda: (edit_config({("retention", "keep", "turns"): "30d"}, actor="test"), sync()),
            id="retention",
        ),
    ],
)
def test_removed_rows_are_withdrawn_and_do_not_come_back(on, shared, pair, monkeypatch, remove):
    monkeypatch.setattr("tokenops.settings.clock.no_later_than_real", lambda: NOW)
    for name in "aba":
        work(on(name), "old", OLD, "/work/secret", **{f"{name}0": 7})
        sync()

    remove()
    assert outputs() == {"a1": 1, "b1": 20}
    assert sorted(published(shared)["response_id"]) == ["a1", "b0", "b1"]

    work(on("b"), "older", OLD, "/work/secret", b00=8)
    sync()
    assert outputs() == {"a1": 1, "b0": 7, "b00": 8, "b1": 20}
    on("a")
    sync()
    assert outputs() == {"a1": 1, "b1": 20}


def test_a_copy_here_outlives_the_other_machines_leaving(on, shared, pair):
    work(on("b"), "sa", a1=1)
    sync()
    work(on("a"), "more", a2=2)
    sync()
    on("b")
    sync()
    on("a")
    stop()
    on("b")
    sync()
    assert outputs() == {"a1": 1, "b1": 20}


def test_an_unmounted_folder_changes_nothing_and_forgetting_says_so(on, shared, pair):
    shared.rename(away := shared.with_name("away"))
    with pytest.raises(TokenOpsError, match="not mounted"):
        sync()
    assert outputs() == {"a1": 1, "b1": 20}
    removed, (warning,) = forget(before=NOW)
    assert (removed, "stays published" in warning, shared.exists()) == (2, True, False)

    away.rename(shared)
    sync()
    assert published(shared)["response_id"].to_list() == ["b1"]


def test_a_damaged_copy_is_named_set_aside_and_taken_again(on, pair):
    on("b")
    (configured_lake().other(pair.name).root / JANUARY).write_bytes(b"torn")
    with pytest.raises(DamagedLake, match=pair.name):
        outputs()
    assert len(repair(configured_lake())) == 1
    sync()
    assert outputs() == {"a1": 1, "b1": 20}


def test_each_machine_places_its_own_turns_though_their_paths_are_alike(on, tmp_path, shared):
    on("a")
    repo = Repo.new(path := tmp_path / "shop")
    repo.commit(5, "unrelated.py", subject="no agent worked on this")
    Agent(path, "sa").asked(9).edits("a1", 10, "cart.py")
    theirs = repo.commit(11, "cart.py", subject="feat: carts")
    Agent(path, "later").asked(19).says("a2", 20)
    refresh()
    report()
    sync(str(shared))
    assert published(shared, "commits").select("subject", "files").rows() == [("feat: carts", [])]
    shutil.rmtree(path)

    on("b")
    repo = Repo.new(path)
    Agent(path, "sb").asked(7).says("b1", 8)
    ours = repo.commit(30, "pay.py")
    sync(str(shared))

    assert placed() == {"a1": (theirs, "files"), "a2": "other_machine", "b1": (ours, "worktree")}
    assert {row["subject"] for row in stage_rows("own_commits")} >= {"feat: carts"}
    assert theirs not in table("commits")["hash"]
    assert len(table("placements")) == 1


def test_one_accounts_windows_merge_and_anothers_do_not_answer_boundaries(on, shared):
    def read(account, used, minutes_ago):
        at, resets = (
            int(t.timestamp() * 1000) for t in (NOW - minutes_ago * HOUR / 60, NOW + HOUR)
        )
        window = {"kind": "window", "series": "codex", "window_minutes": 300, "resets_at": resets}
        whose = {"account": account, "harness": "codex", "provider": "openai"}
        spool.append("readings", at=at, used_percent=used, **window, **whose)

    on("a")
    read("mine", 40, 20)
    read("work", 99, 5)
    sync(str(shared))
    on("b")
    read("mine", 10, 60)
    sync(str(shared))

    with opened(("turns", "readings"), last_days(7)) as context:
        pace = context.run["window_pace"].select("account", "used_percent").collect()
        (window,) = boundary_figures._plans(context.run)["openai"]
    assert sorted(pace.rows()) == [("mine", 40), ("work", 99)]
    assert window["used"] == 40


def test_what_machines_push_to_one_receiver_adds_up(on, pair):
    def pushed():
        tokens = (p for p in otel.quick_points() if p.name.endswith("usage.tokens"))
        turns = (r for r in otel.records(DAY, True) if r.name == "tokenops.turn")
        day = sum(p.value for p in tokens if p.attributes["period"] == "24h")
        return day, sorted(r.attributes["output_tokens"] for r in turns)

    for name in "aba":
        work(on(name), "copied", both=300)
        sync()
    whole = answered()[0].select(pl.sum_horizontal(TOKEN_COLUMNS)).sum().item()
    here = pushed()
    on("b")
    there = pushed()

    assert (here[0] + there[0], sorted(here[1] + there[1])) == (whole, [1, 20, 300])
    edit_config({("otel", "all_machines"): True}, actor="test")
    assert pushed() == (whole, [1, 20, 300])


@pytest.mark.parametrize(
    ("outputs", "parts"),
    [
        pytest.param({"a1": 1, "a2": 2, "a3": 4, "b1": 8}, [0.75, 0.25], id="by covered turns"),
        pytest.param({"a1": 1}, [1, 0], id="none for an idle machine"),
        pytest.param({}, [0.5, 0.5], id="equally when nobody worked"),
    ],
)
def test_synced_machines_share_a_fee_in_their_exports(on, shared, outputs, parts):
    def fee(**how):
        file = pl.read_csv(b"".join(export("focus", "2d", None, **how).pieces))
        return sum(file.filter(ChargeCategory="Purchase")["BilledCost"])

    for name in "aba":
        work(on(name), f"old-{name}", at=OLD, **{f"old-{name}": 1})
        work(on(name), name, **{key: n for key, n in outputs.items() if key[0] == name})
        set_plan("anthropic", "claude-pro", None, Terms("2026-01-01", 30, "USD"), actor="cli")
        sync(str(shared))
    whole, here = fee(all_machines=True), fee()
    on("b")

    assert whole == pytest.approx(2 * 30 / DAYS_IN_MONTH)
    assert [here, fee()] == pytest.approx([whole * part for part in parts])


def test_synced_machines_exports_hold_each_turn_once(on, pair):
    def exported(*flags):
        done = tokenops("spend", "export", "--since", "1d", *flags)
        return pl.read_csv(done.stdout.encode())["x_OutputTokens"].sum(), done.stderr

    for name in "aba":
        work(on(name), "copied", both=300)
        sync()
    parts, turns = [], []
    for name in "ab":
        on(name)
        parts.append(exported())
        turns += pl.read_parquet(*export("parquet", "1d", None).pieces)["output_tokens"].to_list()

    assert [tokens for tokens, _ in parts] in ([301, 20], [1, 320])
    assert "--all-machines" in parts[0][1]
    assert (sorted(turns), exported("--all-machines")[0]) == ([1, 20, 300], 321)


def test_a_story_does_not_call_another_machines_transcript_gone(on, shared):
    lines = claude_prompt("fix the cart", at=RECENT), claude_reply("a1", at=RECENT + HOUR / 60)
    write(on("a") / CLAUDE / "s1.jsonl", *lines)
    sync(str(shared))
    on("b")
    sync(str(shared))
    assert "No title for 1 task: the transcript is gone, or on another machine." in " ".join(
        tokenops("story").stdout.split()
    )


def test_the_daemon_repeats_it_from_setting_up_until_stopping(on, pair):
    class Answers:
        news = 0

        def changed(self):
            self.news += 1

    (task,) = (each for each in TASKS if each.name == "lake sync")
    work(on("a"), "more", a2=2)
    sync()
    on("b")
    assert task.every(load_config()) == HOUR / 4
    asyncio.run(chores.lake_sync(answers := Answers()))
    assert (answers.news, outputs()) == (1, {"a1": 1, "a2": 2, "b1": 20})
    stop()
    assert task.every(load_config()) is None


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("s3://KEY:hunter2@lakes/mine", "AWS_ACCESS_KEY_ID"),
        ("s3://lakes/mine?secret=hunter2", "AWS_ACCESS_KEY_ID"),
        ("ftp://me:hunter2@127.0.0.1/lakes", "s3://BUCKET"),
        ("", "Give a folder"),
        ("~", "overlaps the lake"),
        ("~/.tokenops/lake/shared", "overlaps the lake"),
    ],
)
def test_a_bad_place_is_refused_without_repeating_a_key(given, words):
    with pytest.raises(UsageError, match=words) as refusal:
        target_of(given, configured_lake())
    assert "hunter2" not in str(refusal.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(stores, "find_spec", lambda _: None)
    with pytest.raises(TokenOpsError, match=r"extra `s3`.*install .s3fs"):
        target_of("s3://lakes", configured_lake())


def test_a_second_place_waits_for_a_stop(tmp_path, pair):
    with pytest.raises(UsageError, match="--stop"):
        sync(str(tmp_path / "second"))


def test_s3_syncs_that_are_killed_and_repeated_end_with_exact_totals(on, tmp_path, monkeypatch):
    months = [datetime(2026, n + 1, 15, tzinfo=UTC) for n in range(12)]
    url, truth = f"s3://{s3.BUCKET}/mine", {"b1": 20}
    for n, month in enumerate(months):
        truth |= (turns := {f"m{n}r{i}": 10 * n + i + 1 for i in range(5)})
        work(on("a"), f"s{n}", month, **turns)
    refresh()
    work(on("b"), "sb", b1=20)
    shutil.copy(tmp_path / "a" / CLAUDE / "s3.jsonl", tmp_path / "b" / CLAUDE)
    refresh()

    def killed_when(far_enough):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*COMMAND, "lake", "sync", url, "--yes"], **quiet) as process:
            while not far_enough(State.load(configured_lake()) or State(url)):
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
        assert State.load(configured_lake()).synced_at is None

    with s3.s3_server(tmp_path / "weed") as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        with monkeypatch.context() as wrong, pytest.raises(TokenOpsError) as refusal:  # noqa: PT012
            wrong.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
            sync(url)
        assert not any(key in str(refusal.value) for key in ("wrong-secret", s3.KEY))
        with pytest.raises(TokenOpsError, match="bucket"):
            sync("s3://no-such-bucket")

        on("a")
        killed_when(lambda state: len(state.sent) >= 3)
        assert 0 < sync().sent <= len(months) - 3
        on("b")
        killed_when(lambda state: any(len(peer.taken) >= 3 for peer in state.peers.values()))
        assert outputs().items() < truth.items()
        assert 0 < sync().taken <= len(months) - 3
        assert outputs() == truth
        on("a")
        assert [sync(), sync()] == [(0, 0, 2, 0), (0, 0, 0, 0)]
        assert outputs() == truth

        stop()
        on("b")
        left = s3.filesystem(environment).find(s3.BUCKET)
        assert {key.split("/")[2] for key in left} == {machine()}
        sync()
        assert len(outputs()) == 6
