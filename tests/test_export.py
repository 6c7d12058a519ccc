"""`spend export`: charges, FOCUS rows and Parquet."""

import csv
import io
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

from support import CAPTURES, DAY, HOUR, NOW, TOKENS, install, run_of, tokenops, tokenops_json
from tokenops.pipelines.demo.home import write_home
from tokenops.settings.config import config_path
from tokenops.settings.sections.general import AllocationRule, Tags
from tokenops.sinks.export import export
from tokenops.sinks.focus import caveat, focus_csv
from tokenops.transforms.money.charges import CHARGE

COSTS = ("ListCost", "ContractedCost", "BilledCost", "EffectiveCost")
COUNTS = ("x_InputTokens", "x_OutputTokens", "x_CacheReadTokens", "x_CacheWriteTokens")
DEFAULTS = {"provider": "anthropic", "model": "m", "input_tokens": 1_500_000}
DEFAULTS |= {"output_tokens": 500_000, "api_equivalent_usd": 6.0}
STATED = {"basis": pl.String, "api_equivalent_usd": pl.Float64, "billed_usd": pl.Float64}


def parsed(data):
    return list(csv.DictReader(io.StringIO(data if isinstance(data, str) else data.decode())))


def charges_of(*turns, rules=()):
    """Turns here state their own price and basis."""
    turns = [DEFAULTS | turn for turn in turns]
    facts = [{name: value for name, value in turn.items() if name not in STATED} for turn in turns]
    run = run_of(days=400, turns=facts, given={"allocation_rules": rules})
    stated = pl.DataFrame([{name: turn.get(name) for name in STATED} for turn in turns], STATED)
    billed = run["billed_turns"].collect().with_columns(stated).lazy()
    return run.varied(billed_turns=billed)["charges"].collect()


def focus_of(*turns, rules=()):
    return parsed(b"".join(focus_csv(charges_of(*turns, rules=rules))))


def test_a_usage_row():
    at = datetime(2026, 12, 31, 23, 59, 59, tzinfo=UTC)
    (row,) = focus_of({"time": at, "basis": "metered", "billed_usd": 6.0})
    expected = {
        "BillingAccountId": "anthropic/pay-as-you-go",
        "BillingCurrency": "USD",
        "BillingPeriodStart": "2026-12-01T00:00:00Z",
        "BillingPeriodEnd": "2027-01-01T00:00:00Z",
        "ChargePeriodStart": "2026-12-31T00:00:00Z",
        "ChargePeriodEnd": "2027-01-01T00:00:00Z",
        "ChargeCategory": "Usage",
        "ChargeFrequency": "Usage-Based",
        "ConsumedQuantity": "2000000.0",
        "ConsumedUnit": "Tokens",
        "PricingQuantity": "2.0",
        "PricingUnit": "1000000 Tokens",
        "ListUnitPrice": "3.0",
        "ServiceCategory": "AI and Machine Learning",
        "ServiceSubcategory": "Generative AI",
        "SkuId": "m",
        "Tags": "",
    }
    assert {name: row[name] for name in expected} == expected


def test_a_purchase_row():
    fee = {"category": "Purchase", "provider": "openai", "basis": "plan", "sku": "pro"}
    fee |= {"starts_at": datetime(2026, 11, 16, tzinfo=UTC), "months": 0.5}
    fee |= {"ends_at": datetime(2026, 12, 1, tzinfo=UTC), "list_usd": 100.0, "billed_usd": 90.0}
    charges = pl.DataFrame([fee], CHARGE)
    (row,) = parsed(b"".join(focus_csv(charges)))
    expected = {
        "BillingAccountId": "openai/subscription",
        "BillingPeriodStart": "2026-11-01T00:00:00Z",
        "ChargeFrequency": "Recurring",
        "ConsumedQuantity": "",
        "ConsumedUnit": "",
        "PricingQuantity": "0.5",
        "PricingUnit": "Months",
        "ListUnitPrice": "200.0",
        "ContractedUnitPrice": "180.0",
    }
    assert {name: row[name] for name in expected} == expected
    assert [float(row[cost]) for cost in COSTS] == [100, 90, 90, 90]
    assert caveat(charges) is None


@pytest.mark.parametrize(
    ("turn", "account", "costs", "basis"),
    [
        ({"basis": "plan", "billed_usd": 0.0}, "subscription", [6, 6, 0, 0], "plan"),
        ({"basis": "metered", "billed_usd": 6.0}, "pay-as-you-go", [6, 6, 6, 6], "metered"),
        ({}, "unclassified", [6, 6, 6, 6], "unknown"),
    ],
)
def test_the_basis_sets_the_account_and_the_costs(turn, account, costs, basis):
    (row,) = focus_of(turn)
    assert (row["BillingAccountId"], row["x_BillingBasis"]) == (f"anthropic/{account}", basis)
    assert [float(row[cost]) for cost in COSTS] == costs
    assert (caveat(charges_of(turn)) is None) == (basis != "unknown")


def test_unknown_costs_are_marked_in_the_rows_and_in_one_note():
    unpriced = {"api_equivalent_usd": None}
    turns = ({}, unpriced, unpriced | {"model": None, "basis": "metered"})
    assert [
        (row["SkuId"], row["ListCost"], row["x_Turns"], row["x_UnpricedTurns"])
        for row in focus_of(*turns)
    ] == [("unknown", "0.0", "1", "1"), ("m", "6.0", "2", "1")]
    assert charges_of(*turns)["list_usd"].to_list() == [None, 6]
    note = caveat(charges_of(*turns))
    assert "covered 1 row: BilledCost there is the list price, $6.00 in all" in note
    assert "2 rows leave out 2 turns" in note


def test_a_small_cost_has_no_exponent():
    assert focus_of({"api_equivalent_usd": 3e-08})[0]["ListCost"] == "0.00000003"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)"])
def test_a_name_that_looks_like_a_formula_stays_text(name):
    rules = [AllocationRule(tags=Tags(client=name))]
    (row,) = focus_of({"model": name, "provider": name}, rules=rules)
    assert row["SkuId"] == f"'{name}"
    assert json.loads(row["Tags"]) == {"client": name}
    assert [cell for cell in row.values() if cell.startswith(("=", "+", "-", "@"))] == []


@pytest.mark.parametrize("value", ['a "b", c', "{x}", "Müller\\", "two\nlines", "\x1b[31m"])
def test_a_tag_keeps_its_value(value):
    rules = [AllocationRule(tags=Tags(project=value, cost_center="7"))]
    assert json.loads(focus_of({}, rules=rules)[0]["Tags"]) == {
        "project": value,
        "cost_center": "7",
    }


@pytest.mark.parametrize(
    ("model", "sku"),
    [
        ("/home/me/models/q.gguf", "q.gguf"),
        ("~/models/q/", "q"),
        ("../q.gguf", "q.gguf"),
        ("C:\\Users\\me\\q.gguf", "q.gguf"),
        ("qwen/qwen3-coder", "qwen/qwen3-coder"),
        (" ", "unknown"),
    ],
)
def test_a_model_is_named_without_its_folder(model, sku):
    assert focus_of({"model": model})[0]["SkuId"] == sku


def test_rows_are_the_sums_of_their_turns():
    rng = random.Random(1)
    turns = [
        {
            "time": NOW - rng.randint(1, 100) * HOUR,
            "provider": rng.choice("pq"),
            "model": rng.choice("mn"),
            "branch": rng.choice("ab"),
            "basis": rng.choice(["plan", "metered", None]),
            "api_equivalent_usd": rng.randint(0, 99) / 4,
        }
        for _ in range(500)
    ]
    expected = Counter()
    for turn in turns:
        day, tags = f"{turn['time']:%Y-%m-%d}T00:00:00Z", '{"client":"A"}' * (turn["branch"] == "a")
        key = (day, turn["provider"], turn["model"], turn["basis"] or "unknown", tags)
        expected[key] += turn["api_equivalent_usd"]

    rows = focus_of(*turns, rules=[AllocationRule(branch_prefix="a", tags=Tags(client="A"))])

    key = ("ChargePeriodStart", "ProviderName", "SkuId", "x_BillingBasis", "Tags")
    assert len(rows) == len(expected)
    assert {tuple(map(row.get, key)): float(row["ListCost"]) for row in rows} == expected
    for row in rows:
        product = float(row["ListUnitPrice"]) * float(row["PricingQuantity"])
        assert product == pytest.approx(float(row["ListCost"]), abs=1e-6)


def test_both_formats_add_up_to_spend_and_to_the_truth(home, tmp_path):
    truth = write_home(home, days=10)
    config_path().parent.mkdir(parents=True)
    config_path().write_text("allocation: {rules: [{harness: codex, tags: {client: Acme}}]}")

    done = tokenops("spend", "export", "--format", "focus", "--since", "20d")
    tokenops("spend", "export", "--since", "20d", "-o", tmp_path / "turns.parquet")
    spend = tokenops_json("spend", "--by", "model", "--top", "0", "--since", "20d")

    charges, turns = parsed(done.stdout), pl.read_parquet(tmp_path / "turns.parquet")
    rows = [row for row in charges if row["ChargeCategory"] == "Usage"]
    fees = [float(row["BilledCost"]) for row in charges if row["ChargeCategory"] == "Purchase"]
    assert sum(fees) == pytest.approx(spend["fees"]["fee_usd"])
    for column, name in zip(COUNTS, TOKENS, strict=True):
        true = sum(totals[name] for totals in truth.values())
        assert sum(int(row[column]) for row in rows) == turns[name].sum() == true
    assert {row["SkuId"] for row in rows} == {model["key"] for model in spend["rows"]}
    for model in spend["rows"]:
        own = [row for row in rows if row["SkuId"] == model["key"]]
        value = pytest.approx(model["api_equivalent_usd"] or 0, abs=1e-6)
        assert sum(float(row["ListCost"]) for row in own) == value
        assert turns.filter(model=model["key"])["api_equivalent_usd"].sum() == value
        assert sum(int(row["x_Turns"]) for row in own) == model["turns"]
        assert sum(int(row["x_UnpricedTurns"]) for row in own) == model["unpriced_turns"]
    assert turns["time"].is_sorted()
    assert set(turns.filter(client="Acme")["harness"]) == {"codex"}
    assert {row["Tags"] for row in rows} == {"", '{"client":"Acme"}'}
    assert done.stderr.count("warning:") == 1
    for column in ("directory", "session_id", "repo"):
        assert [text for text in set(turns[column].drop_nulls()) if text in done.stdout] == []


def write_turns(home, *times):
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    usage = {"input_tokens": 1, "output_tokens": 1}
    lines = [
        {"type": "assistant", "timestamp": at, "sessionId": "s", "uuid": at}
        | {"message": {"id": at, "model": "claude-haiku-4-5", "usage": usage, "content": []}}
        for at in times
    ]
    (folder / "s.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("since", "until", "days"),
    [
        pytest.param(None, None, ["2027-01-01", "2027-01-03"], id="this month so far"),
        pytest.param("2027-01-03", None, ["2027-01-03"], id="from a date"),
        pytest.param(None, "2026-12-31", ["2026-12-31"], id="the month that until ends"),
    ],
)
def test_days_are_utc_days_in_any_zone(home, monkeypatch, since, until, days):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    write_turns(home, "2026-12-31T23:59:59Z", "2027-01-01T00:00:00Z", "2027-01-03T02:00:00Z")
    rows = parsed(b"".join(export("focus", since, until).pieces))
    assert [row["ChargePeriodStart"] for row in rows] == [f"{day}T00:00:00Z" for day in days]


def test_an_empty_window_still_has_its_columns():
    header = b"".join(export("focus", None, None).pieces).decode()
    assert re.fullmatch(r"BilledCost(,[A-Z]\w+)+(,x_\w+)+\n", header)
    assert "turn_id" in pl.read_parquet(*export("parquet", None, None).pieces).columns


def test_a_file_is_replaced_whole_or_not_at_all(home, tmp_path):
    install(CAPTURES / "pi-0.73.1", home)
    (out := tmp_path / "out").mkdir()
    (file := out / "spend.csv").write_text("old")
    since = (NOW - 5 * DAY).isoformat()
    assert tokenops("spend", "export", "--since", "soon", "-o", file, check=False).returncode == 2
    with file.open() as reader:
        done = tokenops("spend", "export", "--since", since, "-o", file)
        assert reader.read() == "old"
    assert (done.stdout, os.listdir(out)) == ("", ["spend.csv"])
    assert f"Wrote {len(parsed(file.read_text()))} row" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["export", "-o", "."], 1, "Cannot write .: Is a directory"),
        (["--since", "7d", "export"], 2, "after `export`"),
    ],
)
def test_a_mistake_is_named(arguments, code, words):
    done = tokenops("spend", *arguments, check=False)
    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        tokenops("spend", "export", "-o", pipe)
        assert reader.read().startswith(b"BilledCost,")
    assert pipe.is_fifo()


def test_parquet_is_not_printed_to_a_terminal():
    ours, theirs = os.openpty()
    command = [sys.executable, "-P", "-m", "tokenops.cli", "spend", "export", "--format", "parquet"]
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        done = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "-o FILE" in done.stderr
