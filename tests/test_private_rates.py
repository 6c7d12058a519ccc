"""The user's rates file, and the commands that edit it."""

import json
import re

import pytest

from support import DAY, NOW, ROOT, run_of, tokenops, tokenops_json
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.private_rate_edits import set_alias, set_rate, unset
from tokenops.settings.private_rates import private_path
from tokenops.settings.rate_snapshots import Entry, Snapshot, write_snapshot
from tokenops.settings.rates import price, rate_card

FILE = """\
currency: USD  # as agreed
rates:
  anthropic:
    claude-opus-5-5:
      input_per_million: 3
      output_per_million: 15.5
aliases:
  team-default: claude-opus-5-5
"""
BOTH = "{input_per_million: 1, output_per_million: 2}"


def save(content):
    private_path().parent.mkdir(parents=True, exist_ok=True)
    private_path().write_bytes(content if isinstance(content, bytes) else content.encode())


def rates(model, tier="standard", size=0, at=NOW):
    """Input, output, cache read, cache write and 1-hour cache write."""
    rate = rate_card().rate(model, at, tier, size)
    return rate and rate[6:11]


def test_omitted_prices_inherit_and_tiers_keep_their_ratio():
    save(FILE)
    assert rates("claude-opus-5-5[1m]") == rates("Team-Default") == (3, 15.5, 0.2, 5, 8)
    assert rates("claude-opus-5-5", "fast") == (6, 31, 0.4, 10, 16)
    assert rates("claude-opus-5-6") == (4, 20, 0.2, 5, 8)


def test_a_private_rate_holds_on_every_date_and_at_every_hour():
    save(f"rates: {{openai: {{gpt-5.6-sol: {BOTH}}}, deepseek: {{deepseek-v4-pro: {BOTH}}}}}")
    for at in (NOW - 300 * DAY, NOW - 60 * DAY, NOW, NOW.replace(hour=2)):
        assert rates("gpt-5.6-sol", at=at)[:2] == rates("deepseek-v4-pro", at=at)[:2] == (1, 2)
        assert rates("gpt-5.6-sol", size=272_001, at=at)[:2] == (2, 3)


def test_cache_that_is_billed_as_input_follows_the_private_input():
    save("rates: {openai: {gpt-5.5: {input_per_million: 4}}}")
    assert rates("gpt-5.5") == (4, 30, 0.5, 4, 4)


def test_a_private_rate_outranks_a_fetched_one_and_inherits_from_it():
    row = 0, 0, 2, 10, 0.1, 2.5, 4, 10, 1.1
    entry = Entry("anthropic", "claude-opus-5-5", "standard", "litellm", [row])
    write_snapshot(Snapshot(1, NOW, [], [entry]), ())
    save(FILE)
    assert rates("claude-opus-5-5") == (3, 15.5, 0.1, 2.5, 4)


def test_the_most_exact_entry_wins_each_price():
    save("""
rates:
  Anthropic:
    Claude-Opus-5.5: {input_per_million: 1}
    claude-opus-5*: {input_per_million: 2, output_per_million: 9}
    "*": {input_per_million: 3, output_per_million: 8, cached_input_per_million: 0.03}
""")
    assert rates("claude-opus-5-5")[:3] == (1, 9, 0.03)
    assert rates("claude-opus-5-6")[:3] == rates("claude-opus-5-9")[:3] == (2, 9, 0.03)
    assert rates("claude-haiku-4-5")[:3] == (3, 8, 0.03)
    assert (rates("gpt-5.5")[0], rates("homemade")) == (5, None)


def test_an_alias_or_dated_id_with_a_rate_leaves_its_model_alone():
    save(f"rates: {{openai: {{gpt-5-codex: {BOTH}, gpt-5.5-2026-04-23: {BOTH}}}}}")
    assert (rates("gpt-5-codex")[:3], rates("gpt-5")[0]) == ((1, 2, 0.125), 1.25)
    assert (rates("gpt-5.5-2026-04-23")[:3], rates("gpt-5.5")[0]) == ((1, 2, 0.5), 5)


@pytest.mark.parametrize(
    ("written", "recorded"),
    [
        ("acme/Coder:7B", "acme/coder:7b"),
        ("acme-*", "Acme-Coder-2"),
        ("gpt-oss-fast", "gpt-oss-fast"),
        ("claude-next.1", "us.anthropic.claude-next-1-20270101-v1:0"),
    ],
)
def test_a_new_model_is_priced(written, recorded):
    set_rate(written, {"input": 1.0, "output": 2.0}, None, actor="test")
    assert price(rate_card(), recorded, NOW, input_tokens=10**6, output_tokens=10**6) == 3


def test_a_rate_that_is_not_given_is_unknown_and_one_of_zero_is_free():
    set_rate("local", {"input": 0.0, "output": 0.0, "cache_write": 0.0}, "ollama", actor="test")
    needs = [
        {},
        {"cache_write_tokens": 5},
        {"cache_read_tokens": 1},
        {"cache_write_tokens": 5, "cache_write_1h_tokens": 1},
        {"web_searches": 1},
        {"tier": "fast"},
    ]
    values = [price(rate_card(), "local", NOW, output_tokens=9, **each) for each in needs]
    assert values == [0, 0, None, None, None, None]


def test_reports_use_the_file():
    save(FILE)
    turns = [{"model": "team-default", "output_tokens": 2_000_000}]
    assert run_of(turns=turns)["usage_total"].collect()["api_equivalent_usd"].item() == 31


def test_the_card_is_kept_until_the_file_or_its_path_changes(monkeypatch, home):
    save(FILE)
    assert rate_card() is rate_card()
    save(FILE.replace("15.5", "16.5"))
    assert rates("team-default")[1] == 16.5
    monkeypatch.setenv("TOKENOPS_PRICING_PATH", str(home / "other.yaml"))
    with pytest.raises(TokenOpsError, match=r"other\.yaml does not exist"):
        rate_card()
    set_alias("team-default", "gpt-5.5", actor="test")
    assert rates("team-default")[1] == 30


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(FILE.encode("utf-8-sig"), id="BOM"),
        pytest.param(FILE.encode("utf-16"), id="UTF-16"),
        pytest.param(FILE.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(FILE.replace("USD", "usd"), id="lower-case currency"),
        pytest.param(FILE.replace("claude-opus", "Claude-Opus"), id="capitals in ids"),
        pytest.param(FILE.replace("anthropic", "ANTHROPIC"), id="capitals in the provider"),
        pytest.param(FILE.replace("15.5", '"15.50"').replace("3", "' 3'"), id="quoted numbers"),
    ],
)
def test_a_file_is_read_and_edited_as_people_save_it(content):
    save(content)
    assert rates("team-default")[:3] == (3, 15.5, 0.2)
    set_rate("claude-opus-5-5", {"cache_read": 0.1}, None, actor="test")
    assert rates("team-default")[:3] == (3, 15.5, 0.1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FILE.replace("USD", "EUR"), "must be in USD. Convert them"),
        (FILE.replace("15.5", "15,5"), "line 6: .* is '15,5'. Give a number"),
        (FILE.replace("15.5", "$15.50"), "line 6: .* Give a number"),
        (FILE.replace("15.5", "-1"), "of 0 or more"),
        (FILE.replace("15.5", ".nan"), "Give a number"),
        (FILE.replace("output_per_million", "output"), "is not a key. Use input_per_million"),
        (FILE.replace("rates", "Rates"), "Rates is not a key. Use currency, rates, aliases"),
        (FILE.replace("anthropic", "bedrock"), "Use anthropic as the provider"),
        (f"rates: {{azure: {{gpt-5*: {BOTH}}}}}", "Use openai as the provider"),
        (f"rates: {{ollama: {{'*': {BOTH}}}}}", "goes under the model's maker"),
        (f"rates: {{acme: {{a*b: {BOTH}}}}}", "is no model id"),
        (f"rates: {{anthropic: {{claude-haiku-4-5-*: {BOTH}}}}}", "Name claude-haiku-4-5"),
        (f"rates: {{openai: {{gpt-5.5-fast: {BOTH}}}}}", "Name gpt-5.5"),
        (f"rates: {{a: {{coder: {BOTH}}}, b: {{Coder: {BOTH}}}}}", "are the same model"),
        ("rates: {acme: {coder: {input_per_million: 1}}}", "give both input_per_million"),
        ("rates: {acme: {coder*: {input_per_million: 1}}}", "give both input_per_million"),
        ("aliases: {a: b, b: c, c: a}", "a → b → c → a"),
        ("aliases: {a: gpt-9}", "points to gpt-9, which has no rate"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(content, cause):
    save(content)
    with pytest.raises(TokenOpsError, match=rf"pricing\.yaml.*{cause}"):
        rate_card()


def test_aliases_chain_and_outrank_the_card():
    save(FILE + "  mine: team-default\n  gpt-5.5: mine\n")
    assert rates("mine")[0] == rates("openai/gpt-5.5")[0] == 3


@pytest.mark.parametrize(
    ("edit", "arguments", "cause"),
    [
        (set_rate, ("coder", {"input": 1.0}, None), "give both"),
        (set_rate, ("gpt-5.5", {"input": -1.0}, None), "of 0 or more"),
        (set_rate, ("gpt-5.5", {"input": float("nan")}, None), "Give a number"),
        (set_rate, ("gpt-5.5", {"input": float("inf")}, None), "Give a number"),
        (set_rate, ("gpt-5.5", {"input": 1.0}, "azure"), "Use openai"),
        (set_rate, (" ", {"input": 1.0, "output": 1.0}, None), "is no model id"),
        (set_rate, ("team-default", {"input": 1.0, "output": 1.0}, None), "already has an alias"),
        (set_alias, ("mine", "gpt-9"), "has no rate"),
        (set_alias, ("mine", ""), "is no model id"),
        (set_alias, ("mine", "Mine"), "loop"),
        (set_alias, ("gpt-5.5", "gpt-5.5-codex"), "loop"),
        (set_alias, ("mine", "claude-opus-4-8-fast"), "Name claude-opus-4-8"),
    ],
)
def test_a_refused_edit_leaves_no_trace(home, edit, arguments, cause):
    save(FILE)
    with pytest.raises(UsageError, match=cause):
        edit(*arguments, actor="test")
    assert (private_path().read_text(), (home / ".tokenops").exists()) == (FILE, False)


def test_a_model_cannot_be_removed_from_under_its_alias():
    set_rate("coder", {"input": 1.0, "output": 2.0}, None, actor="test")
    set_alias("mine", "coder", actor="test")
    with pytest.raises(UsageError, match=r"aliases\.mine points to coder"):
        unset("coder", None, actor="test")


def test_an_edit_can_mend_a_bad_value():
    save(FILE.replace("15.5", "15,5"))
    set_rate("claude-opus-5-5", {"output": 15.5}, None, actor="test")
    assert private_path().read_text() == FILE


def test_the_commands_edit_the_file_and_are_audited(home):
    save(FILE)
    done = tokenops("pricing", "set", "coder", "--input", 1, "--output", 2, "--cache-read", 0.1)
    assert "stay unpriced: --cache-write, --cache-write-1h" in done.stderr
    tokenops("pricing", "alias", "mine", "coder")
    (row,) = tokenops_json("pricing", "show", "--model", "mine")["rates"]
    assert (row["model"], row["cache_read"], row["cache_write"]) == ("coder", 0.1, None)
    assert (row["source"], row["private"]) == ("private", ["input", "output", "cache_read"])
    tokenops("pricing", "unset", "mine")
    unset("Coder", None, actor="cli")
    assert (private_path().read_text(), unset("coder", None, actor="cli")) == (FILE, [])
    lines = (home / ".tokenops/spool/2027-01-03.jsonl").read_text().splitlines()
    events = [json.loads(line) for line in lines if line]
    assert {event["actor"] for event in events} == {"cli"}
    targets = [event["target"] for event in events]
    assert targets[2:] == [
        "rates.custom.coder.cached_input_per_million",
        *("aliases.mine", "aliases.mine", "rates.custom.coder"),
    ]


def test_the_manuals_example_loads():
    save(re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/pricing.md").read_text("utf-8"))[0])
    assert rates("team-default")[:2] == (3.2, 16)
