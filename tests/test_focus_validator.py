"""FOCUS files, judged by the FinOps Foundation's own validator."""

import re
import subprocess
from datetime import UTC, datetime

import polars as pl
import pytest

from support import ROOT, run_of, tokenops
from tokenops.settings.sections.general import AllocationRule, Tags
from tokenops.sinks.focus import focus_csv
from tokenops.transforms.contracts.charges import Charges
from tokenops.transforms.money.charges import CHARGE

FOLDER = ROOT / ".cache/focus-validator"
# Rules for these features run only when asked for.
FEATURES = (
    "ACCOUNT_NAMING MULTIPLE_PRICING_CATEGORIES NEGOTIATED_PRICING PUBLIC_PRICE_LIST "
    "TAGGING UNIT_PRICING USAGE_MEASUREMENT"
)
# One of a pair joined by OR: InvoiceId is null without an invoice (004), and set with one (005).
# The validator cannot tell which holds, so it runs both and no file can pass both.
CANNOT_APPLY = {"InvoiceId-C-005-C"}
# EffectiveCost is 0 for a purchase that covers future charges. The validator takes every purchase
# for one, but a plan's fee is prorated to the days it pays for, and is no prepayment.
NOT_FOR_FEES = {"EffectiveCost-C-005-C"}

pytestmark = pytest.mark.skipif(
    not (FOLDER / "installed").exists(), reason="run .ci/install-focus-validator first"
)


def failed_rules(file):
    command = [FOLDER / "bin/python", "-m", "focus_validator.main", "--data-file", file]
    command += ["--validate-version", "1.2", "--block-download", "--applicability-criteria"]
    command += [",".join(f"{feature}_SUPPORTED" for feature in FEATURES.split())]
    site_packages = FOLDER / "lib/python3.12/site-packages"  # it opens its rules by relative path
    done = subprocess.run(command, cwd=site_packages, capture_output=True, encoding="utf-8")
    counts = re.search(r"Pass: (\d+) \| Fail: (\d+)", done.stdout)  # it exits 0 on failures
    assert counts, done.stdout + done.stderr
    failed = set(re.findall(r"(\S+): FAIL\b", done.stdout))
    assert len(failed) == int(counts[2])
    assert int(counts[1]) > 200
    return failed


def every_kind_of_charge():
    turn = {"model": "claude-sonnet-4-5", "provider": "anthropic", "input_tokens": 1000}
    turns = [turn, turn | {"branch": "x"}, turn | {"model": "=1+1"}, turn | {"model": None}]
    turns.append(turn | {"model": "claude-haiku-4-5", "input_tokens": 0, "cache_read_tokens": 1})
    rules = [AllocationRule(branch_prefix="x", tags=Tags(client='"Müller", Ltd', project="@a"))]
    unknown = run_of(turns=turns, given={"allocation_rules": rules})["charges"].collect()
    fee = {"category": "Purchase", "provider": "anthropic", "basis": "plan", "sku": "max-5x"}
    fee |= {"starts_at": datetime(2027, 1, 1, tzinfo=UTC), "months": 2 / 31}
    fee |= {"ends_at": datetime(2027, 1, 3, tzinfo=UTC)}
    fee |= {"list_usd": 100 * 2 / 31, "billed_usd": 90 * 2 / 31}
    return Charges.validate(
        pl.concat(
            [
                unknown,
                unknown.with_columns(basis=pl.lit("plan"), billed_usd=0.0),
                unknown.with_columns(basis=pl.lit("metered"), billed_usd="list_usd"),
                pl.DataFrame([fee], CHARGE),
            ]
        )
    )


def test_the_demo_passes(tmp_path):
    tokenops("spend", "export", "--demo", "--since", "40d", "-o", file := tmp_path / "demo.csv")
    assert failed_rules(file) == CANNOT_APPLY | NOT_FOR_FEES


def test_fees_plans_tags_and_unknown_costs_pass(tmp_path):
    (file := tmp_path / "charges.csv").write_bytes(b"".join(focus_csv(every_kind_of_charge())))
    assert failed_rules(file) == CANNOT_APPLY | NOT_FOR_FEES


def test_a_wrong_file_does_not_pass(tmp_path):
    wrong = b"".join(focus_csv(every_kind_of_charge())).replace(b"Recurring", b"Usage-Based")
    (file := tmp_path / "wrong.csv").write_bytes(wrong)
    assert any(rule.startswith("ChargeFrequency") for rule in failed_rules(file))
