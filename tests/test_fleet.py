"""`--lakes` on a real Dask cluster, against single-lake reports and DuckDB."""

import csv
import io
import json
import os
import shutil
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import fields

import msgspec
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster

from bench.lakes import by_duckdb, by_key, same, turns_of, write_lake
from lake import s3
from spending import configure, shown, worth
from support import DAY, HOUR, MINUTE, NOW, ROOT, frame, tokenops
from tokenops.cli.app import build
from tokenops.pipelines.fleet import graph
from tokenops.pipelines.fleet.cluster import cluster_at
from tokenops.pipelines.fleet.lakes import matching, opened, surveyed
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.sync.index import digest
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS, report_named
from tokenops.reports.spend import fleet_options
from tokenops.reports.spend.fleet import answer_over
from tokenops.reports.spend.fleet_options import Fleet, fleet_of
from tokenops.settings.clock import last_days
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.sign_ins import account_at
from tokenops.sinks import focus
from tokenops.sinks.export import export_fleet

JANUARY = "turns/month=2027-01/rows.parquet"
SUMS = ("turns", "input_tokens", "output_tokens", "unpriced_turns", "api_equivalent_usd")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two workers whose own settings are of no use: a report that read them would fail."""
    home = tmp_path_factory.mktemp("worker")
    (home / "config.yaml").write_text("timezone: [")
    env = {"HOME": home, "TOKENOPS_CONFIG": home / "config.yaml", "TOKENOPS_NOW": "never"}
    env |= {"TZ": "Asia/Tokyo", "POLARS_MAX_THREADS": 1, "AWS_EC2_METADATA_DISABLED": "true"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(home),
            env=env,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def lakes(tmp_path):
    return tmp_path / "lakes"


@pytest.fixture
def fleet(client, lakes):
    return Fleet(f"{lakes}/*", client.scheduler.address)


def ask(fleet, command="spend", **options):
    report = report_named(command)
    return answer_over(fleet, report, report.options(**options), None)


def plain(result):
    return msgspec.to_builtins(result)


def by_hand(root, *turns, **tables):
    tables["turns"] = turns
    return write_lake(root, **{name: frame(name, *rows).collect() for name, rows in tables.items()})


def seeded(lakes, count=3):
    return [write_lake(lakes / str(n), turns=turns_of(n, 700 + 150 * n)) for n in range(count)]


def alone(lake, monkeypatch, command="spend", **options):
    monkeypatch.setenv("TOKENOPS_STORAGE_PATH", str(lake))
    report = report_named(command)
    return plain(answer(report, report.options(**options)))


@pytest.mark.parametrize(
    ("by", "key"),
    [
        ("model", "model"),
        ("session", "session_id"),
        ("day", "strftime(timezone('UTC', time) - INTERVAL 8 HOUR, '%Y-%m-%d')"),
        ("client", "CASE WHEN directory = '/work/p1' THEN 'Acme' END"),
    ],
)
def test_totals_are_duckdbs_and_the_sum_of_each_lakes(fleet, lakes, monkeypatch, by, key):
    configure(
        "timezone: America/Los_Angeles\n"
        "allocation: {rules: [{dir: /work/p1, tags: {client: Acme}}]}"
    )
    monkeypatch.setattr(graph, "FAN_IN", 2)
    roots, options = seeded(lakes), {"by": by, "since": "30d", "top": 0}

    together = plain(ask(fleet, **options))

    assert same(by_key(together), by_duckdb(fleet.lakes, key))
    expected = Counter()
    for row in (row for root in roots for row in alone(root, monkeypatch, **options)["rows"]):
        expected.update({(row["key"], name): row.get(name) or 0 for name in (*SUMS, "sessions")})
    found = {(row["key"], n): row.get(n) or 0 for row in together["rows"] for _, n in expected}
    assert found == pytest.approx(dict(expected))


def test_the_top_and_the_shares_are_of_the_sums_and_unknown_stays_unknown(fleet, lakes):
    configure("allocation: {rules: [{branch_prefix: both, tags: {project: shop}}]}")
    by_hand(lakes / "a", worth(5, branch="a"), worth(4, branch="both"))
    by_hand(lakes / "b", worth(7, branch="b"), worth(4, branch="both"))
    by_hand(lakes / "c", worth(1, model="home-grown", branch="c"))
    by_hand(lakes / "idle")

    top, projects = ask(fleet, by="branch", top=1), ask(fleet, by="project")

    assert [(row.key, row.api_equivalent_usd) for row in top.rows] == [("both", 8)]
    assert (top.others.keys, top.others.api_equivalent_usd, top.others.unpriced_turns) == (3, 12, 1)
    assert (top.total.billed_usd, top.total.unknown_billed_turns) == (None, 5)
    assert projects.coverage.tagged_percent == pytest.approx(40)
    assert [row.api_equivalent_usd for row in ask(fleet).rows] == [20, None]
    assert "Over 4 lakes." in shown(top)


def test_the_callers_rates_hold_everywhere_and_its_plan_for_its_own_turns(fleet, lakes, home):
    configure("plans: {anthropic: claude-max-20x}")
    tokenops("pricing", "set", "claude-opus-4-6", "--input", 10, "--output", 10)
    (home / ".claude/projects").mkdir(parents=True)
    (home / ".claude.json").write_text('{"oauthAccount": {"accountUuid": "me"}}')
    me = account_at("claude-code", str(home / ".claude/projects"))
    same_folder = account_at("codex", str(home / ".codex/sessions"))  # where nobody is signed in
    here = configured_lake().begin().machine
    by_hand(lakes / "a", worth(1, machine=here), worth(2, machine=here, credential="key"))
    by_hand(lakes / "b", worth(4, account=me))
    by_hand(lakes / "c", worth(8), worth(16, account=same_folder))

    result = ask(fleet)

    total = result.total
    assert (total.api_equivalent_usd, total.plan_covered_usd, total.billed_usd) == (62, 10, 4)
    assert total.unknown_billed_turns == 2
    assert [(each.reason, each.turns) for each in result.reasons] == [("api_key", 1)]
    assert (result.plans, result.fees) == ([], None)


def test_a_turn_in_several_lakes_counts_once_as_its_best_copy(fleet, lakes):
    def turn(name, **columns):
        return {"turn_id": name, "output_tokens": 10, "opened_at": NOW - DAY} | columns

    wrong = {"branch": "wrong"}
    by_hand(
        lakes / "a",
        turn("cut-short", output_tokens=1, **wrong),
        turn("proxied", source="proxy", **wrong),
        turn("forked", session_id="fork", opened_at=NOW - 2 * HOUR, **wrong),
        turn("continued", session_id="s2", **wrong),
    )
    later = [turn(name, session_id="s2") for name in ("continued", "new")]
    by_hand(lakes / "b", turn("cut-short"), turn("proxied"), turn("forked"), *later)
    (lakes / "b-again").symlink_to(lakes / "b")

    result = ask(fleet, by="branch")

    assert [(row.key, row.turns, row.output_tokens) for row in result.rows] == [(None, 5, 50)]
    assert (result.fleet.lakes, result.fleet.copied_turns) == (3, 9)


def test_overlapping_lakes_add_up_to_their_distinct_turns(fleet, lakes):
    turns = turns_of(7, 2_000)
    for seed in range(9):
        write_lake(lakes / str(seed), turns=turns.sample(fraction=0.2, seed=seed))
    distinct = by_duckdb(fleet.lakes, source="(SELECT DISTINCT * FROM turns)")
    assert same(by_key(plain(ask(fleet, since="30d"))), distinct)


def test_waste_is_the_sum_of_each_lakes_however_often_one_is_copied(fleet, lakes, monkeypatch):
    configure("coaching: {context_limits: [{workflow_prefix: claude, max_context_tokens: 90000}]}")
    roots = seeded(lakes, 2)
    refusal = {"kind": "reread", "stage": "act", "tokens": 700, "time": NOW - HOUR - MINUTE}
    roots.append(by_hand(lakes / "guarded", worth(0.1), decisions=[refusal]))
    shutil.copytree(lakes / "guarded", lakes / "guarded-backup")
    write_lake(lakes / "0-early", turns=turns_of(0, 700).head(350))

    together = plain(ask(fleet, "spend waste", since="30d"))

    def figures(result):
        parts = {each["class"]: each for each in result["classes"]}
        parts |= {name: result[name] for name in ("used", "avoidable", "realized")}
        names = ("tokens", "usd", "turns", "unpriced_turns", "sessions", "refusals")
        return {(part, name): of.get(name) or 0 for part, of in parts.items() for name in names}

    expected = Counter()
    for root in roots:
        expected.update(figures(alone(root, monkeypatch, "spend waste", since="30d")))
    assert figures(together) == pytest.approx(dict(expected))
    assert expected["oversized_context", "usd"] > 0
    assert expected["realized", "refusals"] == 1
    assert [each["max_context_tokens"] for each in together["limits"]] == [90_000]
    assert (together["classes"][-1]["measured"], together["classes"][-1]["usd"]) == (False, None)


def test_waste_with_no_price_is_not_made_zero_by_a_lake_with_none(fleet, lakes):
    by_hand(lakes / "a", {"model": "home-grown", "input_tokens": 5_000_000})
    by_hand(lakes / "b", worth(0.01, session_id="s2"))
    avoidable = ask(fleet, "spend waste").avoidable
    assert (avoidable.usd, avoidable.unpriced_turns) == (None, 1)


def test_the_export_has_a_row_for_each_day_and_model_and_comes_in_pieces(fleet, lakes, monkeypatch):
    configure("plans: {anthropic: claude-max-20x}")
    monkeypatch.setattr(focus, "ROWS_AT_ONCE", 4)
    seeded(lakes)

    pieces = list(export_fleet(fleet, "30d", None).pieces)

    rows = list(csv.DictReader(io.StringIO(b"".join(pieces).decode())))
    found = {f"{r['ChargePeriodStart'][:10]} {r['SkuId']}": float(r["ListCost"]) for r in rows}
    days = by_duckdb(fleet.lakes, "strftime(timezone('UTC', time), '%Y-%m-%d ') || model")
    assert found == pytest.approx({key: figures[-1] or 0 for key, figures in days.items()})
    assert len(rows) == len(days)
    assert {row["x_BillingBasis"] for row in rows} == {"unknown"}
    assert max(piece.count(b"\n") for piece in pieces) == 4


def publish(root):
    files = {str(p.relative_to(root)): p.read_bytes() for p in root.glob("*/*/rows.parquet")}
    listed = {name: {"sha256": digest(data), "rows": 1} for name, data in files.items()}
    (root / "lake.json").write_text(json.dumps({"format": 1, "files": listed}))
    return root


def test_every_lake_that_cannot_be_counted_is_named(fleet, lakes):
    def lake(name):
        return by_hand(lakes / name, worth(1))

    publish(lake("sound"))
    (lakes / "notes.txt").write_text("no lake")
    (lake("no-index") / "lake.json").unlink()
    (lake("bad-index") / "lake.json").write_text('{"form')
    (lake("newer") / "lake.json").write_text('{"format": 2, "files": 3}')
    (cut := lake("cut") / JANUARY).write_bytes(cut.read_bytes()[:900])
    shutil.copy(lakes / "sound" / JANUARY, publish(lake("mid-sync")) / JANUARY)
    (publish(lake("lost-file")) / JANUARY).unlink()
    pl.DataFrame({"time": [NOW], "input_tokens": ["many"]}).write_parquet(lake("odd") / JANUARY)
    # Its turns can be read, and beat those of the sound copy, before its damage shows.
    shutil.copytree(by_hand(lakes / "copy", worth(2), readings=[{}]), lakes / "a-late")
    (publish(lakes / "a-late") / (readings := JANUARY.replace("turns", "readings"))).unlink()

    result = ask(fleet)

    assert {each.lake.rpartition("/")[2]: each.reason for each in result.fleet.left_out} == {
        "a-late": f"{readings} is missing",
        "odd": f"{JANUARY} is damaged",
        "bad-index": "lake.json is damaged",
        "cut": f"{JANUARY} is damaged",
        "lost-file": f"{JANUARY} is missing",
        "mid-sync": f"{JANUARY} is not the file that lake.json lists, so it is half-written",
        "newer": "it has format version 2, and this TokenOps reads up to 1",
        "no-index": "it has no lake.json, so it is half-written or no lake",
    }
    assert (result.total.api_equivalent_usd, result.fleet.lakes, len(result.warnings)) == (3, 2, 8)
    assert "Over 2 lakes; 8 more left out." in shown(result)
    with pytest.raises(TokenOpsError, match=r"No lake that matches can be read.\n.*/cut: turns"):
        ask(Fleet(f"{lakes}/cu*", fleet.scheduler))


@pytest.mark.parametrize("command", ["spend --csv", "spend waste --json", "spend export"])
def test_figures_that_lack_a_lake_are_printed_and_exit_with_failure(fleet, lakes, command):
    def finished():
        where = ["--lakes", fleet.lakes, "--scheduler", fleet.scheduler]
        with redirect_stdout(out := io.TextIOWrapper(io.BytesIO())):
            code = build().main([*command.split(), *where], standalone_mode=False)
        return code or 0, out.buffer.getvalue()

    by_hand(lakes / "sound", worth(3))
    whole = finished()
    (by_hand(lakes / "newer", worth(1)) / "lake.json").write_text('{"format": 2}')
    short = finished()

    assert (whole[0], short[0]) == (0, 1)
    assert b"3.0" in short[1]


def test_a_lake_that_syncs_again_during_the_report_still_counts(lakes):
    publish(by_hand(lakes / "busy", worth(1)))
    store, [root] = matching(f"{lakes}/*")
    lake = surveyed(store, root, ["turns"], last_days(1))
    shutil.rmtree(root)
    publish(by_hand(lakes / "busy", worth(1), worth(2)))

    with opened(store, lake, ["turns"]) as tables:
        assert len(tables["turns"].collect()) == 2


def test_the_target_of_a_sync_is_a_fleet(fleet, lakes, tmp_path):
    turns = turns_of(0, 600)
    for number, rows in enumerate((turns.head(400), turns.tail(400))):
        home = tmp_path / f"machine-{number}"
        write_lake(home / ".tokenops/lake", f"{number:012}", turns=rows)
        tokenops("lake", "sync", lakes, "--yes", HOME=str(home), USERPROFILE=str(home))

    result = ask(fleet, since="30d")

    assert same(by_key(plain(result)), by_duckdb(write_lake(tmp_path / "whole", turns=turns)))
    assert (result.fleet.copied_turns, result.warnings) == (200, [])


def test_a_lake_of_the_first_format_counts_whole(fleet):
    root = ROOT / "fixtures/lake-v1"
    result = ask(Fleet(str(root), fleet.scheduler), since="all")
    assert result.total.turns == len(pl.read_parquet(root / "turns/*/*.parquet")) > 0


def test_lakes_in_a_bucket(client, fleet, lakes, tmp_path):
    for root in seeded(lakes):
        publish(root)
    with s3.s3_server(tmp_path / "s3") as environment:
        s3.filesystem(environment).put(str(lakes), f"{s3.BUCKET}/org", recursive=True)
        client.run(lambda: os.environ.update(environment))
        arguments = ("--since", "30d", "--json", "--scheduler", fleet.scheduler)
        url = f"s3://{s3.BUCKET}/org/*"
        done = tokenops("spend", "--lakes", url, *arguments, own_process=True, **environment)
        wrong = environment | {"AWS_SECRET_ACCESS_KEY": "wrong-key"}
        refused = tokenops("spend", "--lakes", url, *arguments, check=False, **wrong)
    assert same(by_key(json.loads(done.stdout)), by_duckdb(fleet.lakes))
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Cannot list lakes/org/*" in refused.stderr


def test_the_local_cluster_listens_on_no_port():
    def listening():
        family = (psutil.Process(), *psutil.Process().children(recursive=True))
        return {c.laddr for p in family for c in p.net_connections() if c.status == "LISTEN"}

    before = listening()
    with cluster_at(None) as client:
        assert client.submit(abs, -2).result() == 2
        assert listening() == before


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"by": "commit"}, UsageError, "--by commit needs the repositories"),
        ({"session": "s1"}, UsageError, "--session"),
        ({"since": "plan-week"}, UsageError, "--since plan-week is of one person's plan"),
        ({"forecast_days": 3}, UsageError, "--forecast"),
        ({}, TokenOpsError, "No folder matches"),
    ],
)
def test_what_makes_no_sense_is_refused_before_a_cluster_starts(lakes, options, error, words):
    with pytest.raises(error, match=words):
        ask(Fleet(f"{lakes}/*"), **options)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("spend --scheduler 127.0.0.1:1", "Give --lakes too"),
        ("spend waste --lakes x --demo", "Give --demo or --lakes"),
        ("spend export --lakes x -o x.parquet", "Give --format focus"),
    ],
)
def test_options_that_do_not_go_together(arguments, words):
    done = tokenops(*arguments.split(), check=False)
    assert done.returncode == 2
    assert words in done.stderr


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(fleet_options, "find_spec", lambda name: None)
    with pytest.raises(TokenOpsError, match=r"extra `fleet`.*install .dask"):
        fleet_of("x", None, demo=False)


def test_no_report_has_an_option_by_which_the_api_or_mcp_could_name_lakes():
    names = {field.name for report in REPORTS for field in fields(report.options)}
    assert names & {"lakes", "scheduler"} == set()
