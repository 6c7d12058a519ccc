import json
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Annotated, get_args

import pytest
from msgspec import Meta, Struct
from ruamel.yaml import YAML

from support import ROOT, tokenops, tokenops_json
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.readers.registry import LABELS
from tokenops.reports.options import NoOptions
from tokenops.reports.setup.config import build
from tokenops.settings import schema
from tokenops.settings.config import Config, config_path, load_config
from tokenops.settings.edits import edit_config, edit_yaml, typed_value
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.files import write_file
from tokenops.settings.secrets import masked
from tokenops.settings.sections.general import Harness, Money
from tokenops.settings.yaml.files import read_yaml

SECRET = "hunter2hunter2"
EUROS = "money:\n  currency: EUR\n  per_usd: 0.9\n  fetch_rate: false\n"


@pytest.fixture(autouse=True)
def no_overrides(home, monkeypatch):
    monkeypatch.delenv("TOKENOPS_STORAGE_BACKGROUND_REFRESH")


def save(content):
    write_file(config_path(), content if isinstance(content, bytes) else content.encode())
    return config_path()


def edit(changes):
    return edit_config(changes, actor="test")


def audit(home):
    text = "".join(path.read_text() for path in home.glob(".tokenops/spool/*"))
    rows = [json.loads(line) for line in text.splitlines() if line]
    return [(r["kind"], r["target"], r["actor"], json.loads(r["detail"])) for r in rows]


def independent_load(text):
    return YAML(typ="safe", pure=True).load(text)


# Loading


def test_no_file_means_defaults_and_costs_no_parser_and_no_write(home):
    code = (
        "import sys; from tokenops.settings.config import load_config;"
        "print(load_config().storage.folder, 'ruamel.yaml' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-Pc", code], capture_output=True, text=True)
    assert done.stdout == f"{home / '.tokenops/lake'} False\n"
    assert list(home.iterdir()) == []


def test_a_refresh_spares_commands_the_parser_until_the_file_changes(home):
    def loaded():
        code = (
            "import sys; from tokenops.settings.config import load_config;"
            "print(load_config().money.currency, 'ruamel.yaml' in sys.modules)"
        )
        return subprocess.check_output([sys.executable, "-Pc", code], text=True).split()

    save(EUROS)
    refresh()
    assert loaded() == ["EUR", "False"]
    save(EUROS.replace("EUR", "GBP"))
    assert loaded() == ["GBP", "True"]
    refresh()
    tree = home / ".tokenops/cache/config-tree"
    tree.write_bytes(tree.read_bytes()[:-9])
    assert loaded() == ["GBP", "True"]


SAVED = {
    "plain": EUROS,
    "BOM and CRLF": "\ufeff" + EUROS.replace("\n", "\r\n"),
    "CR alone": EUROS.replace("\n", "\r"),
    "UTF-16, as PowerShell writes": EUROS.encode("utf-16"),
    "another letter case": EUROS.replace("EUR", "eur").replace("false", "FALSE"),
    "quoted": "money:\n  currency: 'EUR '\n  per_usd: \"0.90\"\n  fetch_rate: 'false'\n",
    "no": EUROS.replace("false", "No"),
    "off, and no leading zero": EUROS.replace("false", "off").replace("0.9", ".9"),
    "tabs as separators": EUROS.replace(": ", ":\t").replace("\n", "\t# c\n\t\n"),
    "pasted from a web page": EUROS.replace(": ", ":\xa0"),
    "JSON": '{"money": {"currency": "EUR", "per_usd": 9e-1, "fetch_rate": false}}',
    "document markers": f"---\n{EUROS}...\n---\n",
    "unknown keys": f"later: {{a: [1, 2026-02-30]}}\n{EUROS}  extra: !tag x\n",
    "an alias": "x: &x {currency: EUR, per_usd: 0.9, fetch_rate: no}\nmoney: *x\n",
    "a merge": "x: &x {currency: GBP, per_usd: 0.9, fetch_rate: no}\n"
    "money:\n  currency: EUR\n  <<: *x\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_loads_as_people_save_it(content):
    save(content)
    assert load_config() == Config(money=Money("EUR", 0.9, False))


@pytest.mark.parametrize(
    "content",
    ["", "\ufeff", "# only this\n", "---\n", "money:\nstorage: ~\n", "money:\n  currency: ''\n"],
)
def test_whatever_is_left_empty_keeps_its_default(content):
    save(content)
    assert load_config() == Config()


def test_text_stays_text_whatever_it_looks_like():
    save("allocation:\n  rules:\n  - harness: Claude_Code\n    tags: {client: no, project: 007}\n")
    (rule,) = load_config().allocation.rules
    assert (rule.harness, rule.tags.client, rule.tags.project) == ("claude-code", "no", "007")


def test_a_rule_can_name_every_agent():
    assert set(get_args(Harness)) == set(LABELS)


def test_paths_start_at_the_file_or_at_home(home):
    folder = save(
        "storage: {path: ../lake}\nvendor_usage: {pi: {root: ~/pi}, opencode: {root: [a, ~/b]}}"
    ).parent
    config = load_config()
    assert config.storage.folder == folder.parent / "lake"
    assert config.vendor_usage.pi.roots == [home / "pi"]
    assert config.vendor_usage.opencode.roots == [folder / "a", home / "b"]
    assert config.vendor_usage.gemini_cli.roots == []


def test_a_duration_gives_a_timedelta_or_none():
    save("retention:\n  keep: {turns: Forever, steps: 2W, marks: 1d12h}\n")
    kept = {table: length.timedelta for table, length in load_config().retention.keep.items()}
    assert kept == {"turns": None, "steps": timedelta(days=14), "marks": timedelta(hours=36)}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
RULE = "allocation:\n  rules:\n    - repo: a\n    - "
FAULTS = {
    "a switch": (
        "\nstorage:\n  enabled: maybe",
        "line 3: storage.enabled is 'maybe'.*true or false",
    ),
    "a choice": (
        RULE + "harness: vim",
        r"line 4: allocation.rules\[1\].harness .* codex, opencode",
    ),
    "a long tag": (RULE + "tags: {client: " + "x" * 65 + "}", "client .* at most 64 characters"),
    "a relative glob": (RULE + "dir: work/*", r"\.dir is 'work/\*'.* starts at the root"),
    "a bare glob": (RULE + "repo: *-api", "line 4: .* Put a glob in quotes"),
    "a decimal comma": ("money:\n  per_usd: 0,92", "line 2: money.per_usd is '0,92'.*1234.5"),
    "zero": ("money: {per_usd: 0}", "above 0"),
    "infinity": ("money: {per_usd: inf}", "above 0"),
    "a currency sign": ("money: {currency: €}", "ISO 4217"),
    "a zone": ("timezone: Mars/Base", "line 1: timezone is 'Mars/Base'.*IANA"),
    "months": ("retention: {keep: {turns: 6m}}", "retention.keep.turns is '6m'.*m is minutes"),
    "no unit": ("retention: {keep: {turns: 30}}", "such as 12h, 90d"),
    "a value for a section": ("money: EUR", "money is a single value.*currency, per_usd"),
    "a list for a value": ("money:\n  currency: [EUR]", "line 2: money.currency is a list"),
    "a list for the file": ("- money", "the file is a list"),
    "no space after a colon": ("money:\n  currency:EUR", "line 1: money .*space after the colon"),
    "a duplicate": ("money:\n  per_usd: 1\nmoney:\n", "line 3: money is already set on line 1"),
    "a tab": ("money:\n\tcurrency: EUR", "line 2: it is indented with a tab"),
    "a no-break space": ("money:\n\xa0\xa0currency: EUR", "line 2: .*no-break"),
    "a stray comma": ("money: {currency: EUR,, per_usd: 1}", "line 1: this is not valid YAML"),
    "an open quote": ('money:\n  currency: "EUR\n\n\nx: 1', "line 2: this is not valid YAML"),
    "a Windows path": ('storage: {path: "C:\\Users"}', "backslashes in single quotes"),
    "one that looks like escapes": ('storage: {path: "C:\\temp"}', "single quotes"),
    "an escape past Unicode": ('x: "\\UFFFFFFFF"', "not valid YAML"),
    "a later YAML": ("%YAML 1.9\n---\na: 1", "not valid YAML"),
    "half a character": ('x: "\\ud800"', "line 1: .*character"),
    "Windows-1252": ("\n# Müller".encode("cp1252"), "line 2: this is not UTF-8"),
    "a control character": ("a: 1\nb: 2\nc: \x1b", "line 3: it holds a control character"),
    "two documents": ("a: 1\n---\nb: 2", "line 3: a second document"),
    "an alias bomb": (BOMB, "expand to too much"),
    "an alias inside its anchor": ("a: &a [*a]", "names no anchor"),
    "deep nesting": ("a: " + "[" * 5000, "expand to too much"),
    "oversized": ("#" * 2**21, "over 1 MB"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_its_file_left_alone(content, message, home):
    before = save(content).read_bytes()
    for attempt in (load_config, lambda: edit({"pricing.path": "rates.yaml"})):
        with pytest.raises(TokenOpsError, match=f"config.yaml.*{message}") as caught:
            attempt()
        assert caught.value.exit_code == 1
    assert (config_path().read_bytes(), audit(home)) == (before, [])


def test_a_named_file_must_exist_and_be_a_file(monkeypatch, home):
    monkeypatch.setenv("TOKENOPS_CONFIG", "~/typo.yaml")
    with pytest.raises(UsageError, match=r"typo\.yaml does not exist"):
        load_config()
    (home / "typo.yaml").mkdir()
    with pytest.raises(TokenOpsError, match="not a regular file"):
        load_config()


def test_the_environment_outranks_the_file(monkeypatch, home):
    save(EUROS + "retention: {keep: {steps: 9d}}")
    monkeypatch.chdir(home)
    monkeypatch.setenv("TOKENOPS_MONEY_CURRENCY", "gbp")
    monkeypatch.setenv("TOKENOPS_MONEY_PER_USD", "")
    monkeypatch.setenv("TOKENOPS_MONEY_NOTHING", "1")
    monkeypatch.setenv("TOKENOPS_RETENTION_KEEP_TURNS", "30d")
    monkeypatch.setenv("TOKENOPS_RETENTION_KEEP_BY_SOURCE_CODEX_JSONL", "7d")
    monkeypatch.setenv("TOKENOPS_VENDOR_USAGE_GEMINI_CLI_ROOT", "here")
    config = load_config()
    assert config.money == Money("GBP", 0.9, False)
    assert config.retention.keep == {"steps": "9d", "turns": "30d"}
    assert config.retention.keep_by_source == {"codex-jsonl": "7d"}
    assert config.vendor_usage.gemini_cli.roots == [home / "here"]


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("TOKENOPS_STORAGE_ENABLED", "maybe")
    with pytest.raises(UsageError, match=r"TOKENOPS_STORAGE_ENABLED is 'maybe'\. Give true or"):
        load_config()


def test_a_load_is_reused_until_the_file_changes():
    stamp = save(EUROS).stat().st_mtime_ns
    assert load_config() is load_config()
    os.utime(save(EUROS.replace("EUR", "GBP")), ns=(stamp, stamp))
    assert load_config().money.currency == "GBP"


# Editing

RULES = "allocation:\n  rules:\n  - repo: a  # first\n  - repo: b\n    harness: pi\n"
EDITS = {
    "a new file": ("", {"money.currency": "EUR"}, "money:\n  currency: EUR\n"),
    "only a comment": ("# mine", {"timezone": "UTC"}, "# mine\ntimezone: UTC"),
    "a value keeps its quotes and comment": (
        'z:   1\nmoney:\n     currency:  "USD"   # why\n',
        {"money.currency": "EUR"},
        'z:   1\nmoney:\n     currency:  "EUR"   # why\n',
    ),
    "a key joins its section, above the next one's comment": (
        "money:\n   per_usd: 1.10\n\n# lake\nstorage:\n",
        {"money.currency": "EUR"},
        "money:\n   per_usd: 1.10\n   currency: EUR\n\n# lake\nstorage:\n",
    ),
    "a section takes the file's indentation": (
        "x:\n    y: no\n",
        {"retention.keep.turns": "9d"},
        "x:\n    y: no\nretention:\n    keep:\n        turns: 9d\n",
    ),
    "an empty section": (
        "money:  # later\n\nx: 1\n",
        {"money.currency": "EUR"},
        "money:  # later\n  currency: EUR\n\nx: 1\n",
    ),
    "an empty value": ("timezone: # tbd\nx: 1", {"timezone": "UTC"}, "timezone: UTC # tbd\nx: 1"),
    "BOM and CRLF": (
        "\ufeffx: 1\r\n",
        {"storage.enabled": False},
        "\ufeffx: 1\r\nstorage:\r\n  enabled: false\r\n",
    ),
    "brackets": (
        "money: { per_usd: 2, fetch_rate: no }\n",
        {"money.per_usd": None, "money.currency": "EUR"},
        "money: { fetch_rate: no, currency: EUR }\n",
    ),
    "below a block of text": (
        "x: |\n  a # b\n\n# end\n",
        {"timezone": "UTC"},
        "x: |\n  a # b\ntimezone: UTC\n\n# end\n",
    ),
    "a removal keeps comments and drops the emptied section": (
        "# top\nmoney:\n  # above\n  currency: 'A#B'  # beside\nx: 1\n",
        {"money.currency": None},
        "# top\n# above\n# beside\nx: 1\n",
    ),
    "an unknown key can be removed": ("x: 1\ny: 2\n", {"x": None}, "y: 2\n"),
    "an empty key can be removed": ("money:\ny: 2\n", {"money": None}, "y: 2\n"),
    "a bad value can be mended": ("timezone: Mars\n", {"timezone": "UTC"}, "timezone: UTC\n"),
    "an item is added": (RULES, {"allocation.rules[2].repo": "*c"}, RULES + "  - repo: '*c'\n"),
    "an item is removed": (
        RULES,
        {"allocation.rules.0": None},
        RULES.replace("- repo: a  #", "#"),
    ),
    "an item's first key is removed": (
        RULES,
        {"allocation.rules[1].repo": None},
        RULES.replace("repo: b\n    ", ""),
    ),
    "an alias is written out": (
        "x: &x {per_usd: 2}\nmoney: *x\n",
        {"money.currency": "EUR"},
        "x: &x {per_usd: 2}\nmoney:\n  per_usd: 2\n  currency: EUR\n",
    ),
    "a merged key is overridden": (
        "x: &x {per_usd: 2}\nmoney:\n  <<: *x\n",
        {"money.per_usd": 3},
        "x: &x {per_usd: 2}\nmoney:\n  <<: *x\n  per_usd: 3\n",
    ),
}


@pytest.mark.parametrize(("before", "changes", "after"), EDITS.values(), ids=EDITS)
def test_an_edit_touches_only_its_keys(before, changes, after):
    save(before)
    edit(changes)
    assert config_path().read_bytes() == after.encode()


VALUES = {
    ("timezone",): ["UTC", "Asia/Tokyo"],
    ("money", "per_usd"): [2, 0.5],
    ("money", "fetch_rate"): [True, False],
    ("retention", "keep", "turns"): ["9d", "forever"],
    ("retention", "keep_by_source", "a.b: c"): ["9d"],
    ("pricing", "path"): ["a b", "it's", "*", "x: y", "[z], w", "C:\\é", "null", "12", "- a"],
    ("vendor_usage", "pi", "root"): ["a", ["a"], ["a", "b"]],
    ("allocation", "rules"): [[{"repo": "a"}], [{"repo": "a", "tags": {"client": "no"}}] * 2],
}


def random_file(rng, data, column=0):
    """The data in a mixture of styles, with a numbered comment here and there."""
    step, lines = rng.choice([1, 2, 4]), []
    for name, value in data.items():
        head = " " * column + (name if name.isidentifier() else json.dumps(name)) + ":"
        comment = rng.choice(["", f"  # c{rng.random()}"])
        lines += rng.choice([[], [""], [f"# c{rng.random()}"]])
        if isinstance(value, dict) and rng.random() < 0.7:
            lines += [head + comment, *random_file(rng, value, column + step)]
        elif isinstance(value, list) and rng.random() < 0.7:
            dash = " " * (column + rng.choice([0, step])) + "- "
            lines += [head + comment, *(dash + json.dumps(item) for item in value)]
        else:
            spread = json.dumps(value, indent=rng.choice([None, 1]))
            lines += f"{head} {spread}{comment}".replace("\n", "\n  " + " " * column).split("\n")
    return lines


def nested(flat):
    data = {}
    for (*sections, name), value in flat.items():
        inside = data
        for section in sections:
            inside = inside.setdefault(section, {})
        inside[name] = value
    return data


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_agree_with_a_dict_and_keep_every_comment(seed):
    rng = random.Random(seed)
    flat = {key: rng.choice(VALUES[key]) for key in rng.sample(list(VALUES), 5)} | {("x",): 1}
    newline = rng.choice(["\n", "\r\n"])
    text = newline.join(random_file(rng, nested(flat))) + rng.choice(["", newline])
    comments = sorted(re.findall(r"# \S+", text))
    save(text)
    for key in rng.choices(list(VALUES), k=6):
        flat[key] = rng.choice([None, rng.choice(VALUES[key])])
        edit({key: flat[key]})
        text = config_path().read_bytes().decode()
        assert independent_load(text) == nested({k: v for k, v in flat.items() if v is not None})
        assert sorted(re.findall(r"# \S+", text)) == comments
        assert set(re.findall("\r?\n", text)) <= {newline}


REFUSED = {
    "a bad value": ({"money.per_usd": -1}, "money.per_usd is '-1'.*above 0"),
    "a typo": ({"money.curency": "EUR"}, "Did you mean money.currency"),
    "a typo in a removal": ({"mony.currency": None}, "Did you mean money.currency"),
    "the wrong section": ({"currency": "EUR"}, "Did you mean money.currency"),
    "a typo inside": ({"allocation.rules": [{"repos": "a"}]}, r"mean allocation.rules\[0\].repo"),
    "a gap in a list": ({"allocation.rules[3].repo": "a"}, "past the end"),
    "below a value": ({"timezone.name": "UTC"}, "timezone.name is not a setting"),
}


@pytest.mark.parametrize(("changes", "message"), REFUSED.values(), ids=REFUSED)
def test_one_wrong_change_stops_them_all(changes, message, home):
    save(EUROS)
    with pytest.raises(UsageError, match=message):
        edit({"storage.enabled": False, **changes})
    assert (config_path().read_text(), audit(home)) == (EUROS, [])


@pytest.mark.parametrize("change", [{"money.per_usd": 3}, {"money": None}])
def test_an_edit_never_reaches_another_key_through_an_anchor(change):
    text = "money: &m\n  per_usd: 2\nother: *m\n"
    save(text)
    with pytest.raises(TokenOpsError, match="anchor"):
        edit(change)
    assert config_path().read_text() == text


def test_a_new_file_is_private_and_an_old_one_keeps_its_link_mode_and_encoding(home):
    edit({"timezone": "UTC"})
    assert config_path().stat().st_mode & 0o777 == 0o600
    target = config_path().rename(home / "dotfile.yaml")
    target.write_text("x: é\n", "utf-16")
    target.chmod(0o640)
    config_path().symlink_to(target)
    edit({"timezone": "UTC"})
    assert config_path().is_symlink()
    assert target.stat().st_mode & 0o777 == 0o640
    assert target.read_text("utf-16") == "x: é\ntimezone: UTC\n"


def test_writers_at_the_same_time_lose_nothing():
    names = [f"source-{number}" for number in range(8)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: edit({f"retention.keep_by_source.{name}": "9d"}), names))
    assert sorted(load_config().retention.keep_by_source) == names


def test_each_real_change_is_audited_without_secrets(home):
    save(EUROS + f"old: {{api_key: {SECRET}, port: 1}}\n")
    edit({"money.currency": "GBP", "money.per_usd": 0.9, "timezone": None, "old": None})
    old = {"api_key": "[redacted]", "port": 1}
    assert audit(home) == [
        ("config_change", "money.currency", "test", {"before": "EUR", "after": "GBP"}),
        ("config_change", "old", "test", {"before": old, "after": None}),
    ]


def test_a_change_that_cannot_be_audited_is_not_kept(home):
    save(EUROS)
    (home / ".tokenops").write_text("a file, where the folder should be")
    with pytest.raises(TokenOpsError, match=r"Cannot write .*\.tokenops"):
        edit({"money.currency": "GBP"})
    assert config_path().read_text() == EUROS


@pytest.mark.parametrize(
    ("key", "text", "stored"),
    [
        ("storage.enabled", "Off", False),
        ("money.currency", "eur", "EUR"),
        ("money.per_usd", "0.90", 0.9),
        ("storage.path", "~/lake", "~/lake"),
        ("allocation.rules[0].tags.client", "007", "007"),
        ("vendor_usage.pi.root", "[a, ~/b]", ["a", "~/b"]),
        ("allocation.rules.0", "{repo: a}", {"repo": "a"}),
    ],
)
def test_typed_text_is_stored_in_its_keys_own_form(key, text, stored):
    assert edit({key: typed_value(key, text)})[0].after == stored


class Rate(Struct, forbid_unknown_fields=True):
    price: Annotated[float, Meta(ge=0)]


class Rates(Struct):
    rates: dict[str, Rate] = {}


def test_any_struct_can_be_read_and_edited(home):
    path = home / "rates.yaml"
    edit_yaml(path, Rates, {("rates", "gpt-5.5", "price"): "1.25"}, actor="test")
    assert read_yaml(path, Rates) == Rates({"gpt-5.5": Rate(1.25)})
    for entry, message in {"{}": r"m\.price is missing", "{cost: 1}": "Use price"}.items():
        path.write_text(f"rates:\n  m: {entry}")
        with pytest.raises(TokenOpsError, match=f"line 2: .*{message}"):
            read_yaml(path, Rates)


# Secrets


@pytest.mark.parametrize(
    "value",
    [
        *({name: SECRET} for name in ("key", "adminKey", "oauth_token", "APIKEY", "Password")),
        {"browser_cookies": [{"name": SECRET}]},
        {"otel": {"headers": {"x-team": SECRET}}},
        {"url": f"https://me:p@ss/{SECRET}@example.com/v1"},
        {"url": f"https://example.com/v1?a=1&api_key={SECRET}"},
        {"note": f"sk-ant-{SECRET}"},
        {"args": [f"Authorization: Bearer {SECRET}"]},
        {f"token={SECRET}": None},
    ],
    ids=str,
)
def test_what_looks_like_a_secret_is_masked(value):
    assert SECRET not in json.dumps(masked(value))


def test_ordinary_values_are_not_masked():
    value = {"limit_tokens": 5, "keychain": "login", "path": "/task-management/keys", "key": None}
    value |= {"url": "https://example.com/v1?page=2", "author": "me", "client": "Basic Industries"}
    assert masked(value) == value


@pytest.mark.parametrize(
    "line",
    [
        *(f"token: {start}{SECRET}" for start in ('"', "*", "[", "@", "!%", "|", "a: ")),
        f"token: !{SECRET}!x y",
        f"money: {SECRET}",
        f"timezone: sk-ant-{SECRET}",
        f"timezone: UTC\n  token:{SECRET}",
    ],
)
def test_an_error_never_quotes_a_secret(line):
    save(line)
    with pytest.raises(TokenOpsError) as caught:
        load_config()
    assert SECRET not in str(caught.value)


# The commands


def test_show_lists_what_has_no_effect():
    save("Money:\n  currency: EUR\nretention:\n  keep: {turn: 9d}\n  keep_by_source: {codex: 9d}\n")
    shown = build(NoOptions())
    assert [(each.key, each.line, each.did_you_mean) for each in shown.unknown_keys] == [
        ("Money", 1, "money"),
        ("retention.keep.turn", 4, "retention.keep.turns"),
    ]
    assert "codex-jsonl" in shown.warnings[0]


def test_show_prints_yaml_that_loads_to_the_same_settings(home):
    long = str(Path(home.anchor, *["a b\\c 漢字"] * 20))
    save(f"{EUROS}pricing:\n  path: '{long}'\nlater:\n  token: {SECRET}\n  note: {'word ' * 40}\n")
    before = load_config()
    text = tokenops("config", "show", TOKENOPS_TIMEZONE="UTC").stdout
    assert text.startswith(f"# {Path('~/.config/tokenops/config.yaml')}\n")
    assert "timezone comes from TOKENOPS_TIMEZONE" in text
    assert SECRET not in text
    assert independent_load(text)["pricing"]["path"] == long
    save(text)
    assert (load_config().money, load_config().pricing) == (before.money, before.pricing)


def test_the_commands_work_on_a_named_file(home):
    path = home / "work.yaml"
    config = ("--config", path, "config")
    done = tokenops(*config, "set", "timezone", "utc", "--no-restart", TOKENOPS_TIMEZONE="CET")
    assert "TOKENOPS_TIMEZONE is set" in done.stderr
    shown = tokenops_json(*config, "show")
    assert (shown["path"], shown["config"]["timezone"]) == (str(path), "UTC")
    assert tokenops(*config, "path").stdout == f"{path}\n"
    refused = tokenops(*config, "set", "api_key", SECRET, check=False)
    assert (refused.returncode, SECRET in refused.stderr) == (2, False)
    tokenops(*config, "unset", "timezone")
    assert (path.read_text(), config_path().exists()) == ("", False)
    assert [row[1:3] for row in audit(home)] == [("timezone", "cli")] * 2


def test_the_manual_names_every_key_and_its_example_loads():
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    names = {key[-1] for key in schema.all_keys(Config)}
    assert {name for name in names if not re.search(rf"[`.]{name}[`.\[]", page)} == set()
    save(re.findall(r"(?s)```yaml\n(.*?)```", page)[0])
    shown = build(NoOptions())
    assert (shown.unknown_keys, shown.warnings) == ([], [])
