"""The `rules` commands, on real files."""

import codecs
import csv
import json
import os
import random
from collections import Counter

import pytest

from support import DAY, MINUTE, NOW, ROOT, run_of, tokenops, tokenops_json
from tokenops.pipelines import rule_files, rule_rewrites
from tokenops.reports.answer import Context
from tokenops.reports.rules import analysis as rule_analysis
from tokenops.reports.rules import compression, conflicts, selection
from tokenops.reports.rules.bench import benched
from tokenops.reports.rules.options import (
    AnalyzeOptions,
    CompressOptions,
    InjectOptions,
    ProjectOptions,
)
from tokenops.server.work import report
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.transforms.rules.compression import compressed
from tokenops.transforms.rules.markdown import parse


@pytest.fixture
def shop(home, monkeypatch):
    (folder := home / "shop").mkdir()
    monkeypatch.chdir(folder)
    return folder


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def read(folder, files):
    save(folder, files)
    return rule_files.read_project(folder)


def analysis(turns=(), given=None, **options):
    run = run_of(days=30, given=given, turns=turns)
    return rule_analysis.build(AnalyzeOptions(**options), Context(run, [], 0, False))


def test_files_are_found_with_where_they_apply(shop):
    hidden = ["node_modules/a/CLAUDE.md", ".git/AGENTS.md", ".claude/worktrees/a/CLAUDE.md"]
    files = dict.fromkeys([*hidden, ".mcp.json", "README.md", "api/AGENTS.md", "a.mcp.json"], "x")
    files |= {
        "docs/conventions/go.md": "x",
        ".cursor/rules/all.mdc": "---\nglobs:\nalwaysApply: true\n---\nx",
        ".cursor/rules/ts.mdc": "---\nglobs: *.{ts,tsx}, src/**\nalwaysApply: false\n---\nx",
        "web/.cursor/rules/a.mdc": '---\nglobs: ["a/*.js", "b/*.js"]\n---\nx',
        ".claude/rules/py.md": "---\npaths:\n  - '**/*.py' # all of it\n---\nx",
    }
    assert {each.path: each.reach for each in read(shop, files).files} == {
        ".claude/rules/py.md": ("file-glob", "", ("**/*.py",)),
        ".cursor/rules/all.mdc": ("global", "", ()),
        ".cursor/rules/ts.mdc": ("file-glob", "", ("*.{ts,tsx}", "src/**")),
        "a.mcp.json": ("tool", "", ()),
        "api/AGENTS.md": ("repo", "api", ()),
        "docs/conventions/go.md": ("repo", "", ()),
        "web/.cursor/rules/a.mdc": ("file-glob", "web", ("a/*.js", "b/*.js")),
    }


def test_sections_split_at_headings_outside_code():
    text = "hello\n# A\n```\n# no\n```\n### B\n\n    # no\n\nC\n-\nx\n# D\n"
    assert [each.anchor for each in parse(text).sections] == ["", "A", "A/B", "A/C", "D"]


def test_imports_are_followed_five_deep_once_each_and_never_from_code(shop):
    files = {f"d/{n}.md": f"@{n + 1}.md, @../CLAUDE.md" for n in range(1, 8)}
    files |= {
        "CLAUDE.md": "See @d/1.md. `a @no.md` me@no.md @types/node @a\\ b.md#top\n```\n@no.md"
    }
    project = read(shop, files | {"no.md": "x", "a b.md": "x"})
    deep = [f"d/{n}.md" for n in range(1, 6)]
    assert [each.path for each in project.files] == ["CLAUDE.md", "a b.md", *deep]
    assert project.warnings == ["~/shop/d/6.md is over 5 imports deep, which no agent follows."]


def test_no_link_or_import_gives_away_another_file(home, shop):
    save(home, {"diary.md": "SECRET", "other/CLAUDE.md": "SECRET", "shop/.env": "SECRET"})
    save(shop, {"AGENTS.md": "@../diary.md @~/diary.md @.env @linked/CLAUDE.md"})
    links = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": ".env", "CLAUDE.local.md": "../diary.md"}
    for name, target in (links | {"linked": "../other", "loop": "."}).items():
        (shop / name).symlink_to(target)
    os.mkfifo(shop / ".cursorrules")
    answer = report("rules compress", {"emit_body": True}, True)
    assert b"SECRET" not in answer
    assert [each["source_id"] for each in json.loads(answer)["files"]] == ["AGENTS.md"]
    assert len(json.loads(answer)["warnings"]) == 4  # the diary, .env, the linked file, the pipe


@pytest.mark.parametrize("root", ["/", "~", "..", "../other", "../absent", "out", "a\0"])
@pytest.mark.parametrize("view", ["analyze", "conflicts", "compress", "inject"])
def test_a_program_cannot_leave_the_project(home, shop, root, view):
    save(home, {"other/CLAUDE.md": "x"})
    (shop / "out").symlink_to("../other")
    with pytest.raises(UsageError, match=r"--root (must be within|names no)"):
        report(f"rules {view}", {"root": root}, True)


def test_in_a_home_only_the_configured_root_is_read_and_text_needs_quote(home, shop, monkeypatch):
    save(shop, {"api/CLAUDE.md": "# Zebra\nUse tabs.\n\nUse spaces.\n"})
    monkeypatch.chdir(home)
    assert json.loads(report("rules conflicts", {}, True))["root"] is None
    (config := home / "config.yaml").write_text("rules: {enabled: true, root: ~/shop}")
    monkeypatch.setenv("TOKENOPS_CONFIG", str(config))
    asked = {"conflicts": {"root": "shop/api"}, "compress": {"emit_body": True}, "analyze": {}}
    for view, options in (asked | {"inject": {"keyword": ["tabs"], "min_score": 0}}).items():
        assert b"Zebra" in report(f"rules {view}", options, True)
        plain = report(f"rules {view}", options, False)
        assert not any(word in plain for word in (b"Zebra", b"tabs", b"CLAUDE", b"shop"))


def test_a_huge_file_or_tree_is_cut_short_and_says_so(shop, monkeypatch):
    save(shop, {f"{n}/AGENTS.md": "x" for n in range(9)} | {"CLAUDE.md": "x" * 300_000})
    assert "over 256 KB" in rule_files.read_project(shop).warnings[0]
    for limit in ("MOST_FILES", "MOST_BYTES", "MOST_ENTRIES"):
        with monkeypatch.context() as patch:
            patch.setattr(rule_files, limit, 3)
            project = rule_files.read_project(shop)
        assert len(project.files) <= 3
        assert "narrower --root" in project.warnings[0]


def turn(shop, n, input=0, read=0, write=0, **columns):
    counts = {"input_tokens": input, "cache_read_tokens": read, "cache_write_tokens": write}
    place = {"time": NOW - DAY + n * MINUTE, "directory": str(shop)}
    return {"model": "claude-sonnet-4-5"} | counts | place | columns


def test_a_file_is_priced_where_it_falls_in_the_cache(home, shop):
    """Per million tokens: $3 plain, $0.30 read, $3.75 written, $6 written for an hour."""
    save(shop, {"CLAUDE.md": "@a.md " + "x" * 2994, "a.md": "x" * 1000, "GEMINI.md": "x" * 40})
    turns = [  # the files' 1,000 tokens are those from 9,000 to 10,000
        turn(shop, 0, read=8000, write=2000),  # written: 3,750 millionths
        turn(shop, 1, read=10_000, write=5000),  # read: 300
        turn(shop, 2, write=16_000, cache_write_1h_tokens=16_000),  # the cache expired: 6,000
        turn(shop, 3, read=9500, input=8000),  # half read, half plain: 150 + 1,500
        turn(shop, 4, input=3000, session_id="s2"),  # plain: 3,000
        turn(shop, 5, input=3000, session_id="s3", model="unknown"),
        turn(shop, 6, input=3000, harness="codex"),  # it loads none of them
        turn(home, 7, input=3000),
        turn(shop, -60 * 24 * 30, input=3000),
    ]
    own, imported, unused = analysis(turns).files
    assert own.cost.api_equivalent_usd == pytest.approx(0.75 * 0.0147)
    assert imported.cost.api_equivalent_usd == pytest.approx(0.25 * 0.0147)
    assert (own.cost.turns, own.cost.unpriced_turns, own.cost.harnesses) == (6, 1, ["claude-code"])
    assert (unused.source_id, unused.cost) == ("GEMINI.md", None)
    found = json.loads(run_of(days=30, turns=turns)["instruction_findings"].collect()["figures"][0])
    assert found["tokens"] == own.cost.carried_tokens + imported.cost.carried_tokens == 6000
    assert analysis(turns[5:6]).files[0].cost.api_equivalent_usd is None
    assert analysis(turns, provider="anthropic").files[0].cost.turns == 5
    assert analysis(turns, provider="openai").files[0].cost is None
    with pytest.raises(UsageError, match="Give one of: anthropic"):
        analysis(turns, provider="antropic")


@pytest.mark.parametrize(
    ("harness", "loaded"),
    [
        ("claude-code", {"AGENTS.md", "a.md", ".claude/rules/all.md", "~/AGENTS.md"}),
        ("codex", {"AGENTS.md"}),
        ("pi", {"AGENTS.md", "~/AGENTS.md"}),
        ("gemini-cli", set()),
    ],
)
def test_each_agent_pays_only_for_what_it_loads(home, shop, harness, loaded):
    files = dict.fromkeys(["../AGENTS.md", ".git/HEAD", "a.md", "web/AGENTS.md"], "text")
    rules = {".claude/rules/all.md": "text", ".claude/rules/py.md": "---\npaths: a.py\n---\ntext"}
    save(shop, files | rules | {"AGENTS.md": "@a.md"})
    result = analysis([turn(shop / "api", 0, input=9000, harness=harness)])
    inside = {each.source_id for each in result.files if each.cost}
    assert inside | {each.path for each in result.elsewhere} == loaded


@pytest.mark.parametrize(
    ("harness", "present", "loaded"),
    [
        ("claude-code", ["AGENTS.md", "CLAUDE.md"], ["CLAUDE.md"]),
        ("claude-code", ["AGENTS.md", "CLAUDE.local.md"], ["CLAUDE.local.md"]),
        ("claude-code", ["AGENTS.md", "../CLAUDE.md"], []),
        ("claude-code", ["AGENTS.md", "../.claude/CLAUDE.md"], ["AGENTS.md"]),
        ("opencode", ["AGENTS.md", "api/CLAUDE.md"], ["AGENTS.md"]),
    ],
)
def test_a_fallback_is_paid_for_only_where_no_folder_has_the_first_choice(
    shop, harness, present, loaded
):
    save(shop, dict.fromkeys([".git/HEAD", *present], "text"))
    result = analysis([turn(shop / "api", 0, input=9000, harness=harness)])
    assert [each.source_id for each in result.files if each.cost] == loaded


def test_the_command_that_checkup_suggests_shows_its_files_from_any_folder(home, monkeypatch):
    monkeypatch.chdir(home)
    checkup = tokenops_json("checkup", "--demo")
    (command,) = [f["command"] for f in checkup["findings"] if f["kind"] == "instruction-files"]
    shown = tokenops_json(*command.split()[1:], "--demo", "--days", 7)["elsewhere"]
    assert shown
    assert {each["path"]: each["share_percent"] for each in shown} == pytest.approx(
        {each["path"]: each["share_percent"] for each in checkup["instruction_files"]}
    )


def kinds(shop, files):
    save(shop, files)
    return [each.kind for each in conflicts.build(ProjectOptions()).conflicts]


def test_the_held_out_pairs_score_as_documented(shop):
    with (ROOT / "fixtures/rules/pairs.csv").open(encoding="utf-8") as stream:
        pairs = [each for each in csv.DictReader(stream) if each["half"] == "held-out"]
    tally = Counter(
        (each["model_label"], "anti_pattern" in kinds(shop, files))
        for each in pairs
        for files in [{"CLAUDE.md": f"- {each['first']}", "AGENTS.md": f"- {each['second']}"}]
    )
    right, wrong, missed = tally["conflict", True], tally["none", True], tally["conflict", False]
    precision, recall = right / (right + wrong), right / (right + missed)
    assert precision >= 0.9
    assert (
        f"| Held out | {len(pairs)} | {precision:.0%} ({right} of {right + wrong}) "
        f"| {recall:.0%} ({right} of {right + missed}) |"
    ) in (ROOT / "docs/rules.md").read_text("utf-8")


TABS, SPACES = "Use tabs.\n", "Use spaces.\n"
SETTINGS = {
    "one file": ({"CLAUDE.md": f"# Shop\n## Style\n{TABS}## Format\n{SPACES}"}, ["anti_pattern"]),
    "said many times": ({"CLAUDE.md": f"{TABS}\n{SPACES}\n" * 9}, ["anti_pattern"]),
    "two languages": ({"CLAUDE.md": f"## Go\n{TABS}## Python\n{SPACES}"}, []),
    "a file each": ({"CLAUDE.md": f"# Go\n{TABS}", "AGENTS.md": f"# Python\n{SPACES}"}, []),
    "a folder's own": ({"CLAUDE.md": f"# A\n{TABS}", "web/CLAUDE.md": f"# A\n{SPACES}"}, []),
    "a glob": ({"CLAUDE.md": TABS, ".cursor/rules/a.mdc": f"---\nglobs: *.py\n---\n{SPACES}"}, []),
    "a rule on request": ({"CLAUDE.md": TABS, ".cursor/rules/a.mdc": SPACES}, []),
    "an example": ({"CLAUDE.md": f"{TABS}```\n{SPACES}```"}, []),
    "a list with a condition": ({"CLAUDE.md": f"{SPACES}\nIn Makefiles:\n- {TABS}"}, []),
    "a list of don'ts agrees": ({"CLAUDE.md": f"{SPACES}## Don'ts\n- {TABS}"}, []),
    "a list of don'ts opposes": ({"CLAUDE.md": f"{TABS}\n**Never:**\n- {TABS}"}, ["anti_pattern"]),
    "drift": ({"CLAUDE.md": "# Run\nmake a", "AGENTS.md": "# RUN\nmake b"}, ["drift"]),
    "a repeat": ({"CLAUDE.md": "# A\nmake  it\n# C", "AGENTS.md": "# B\nmake\nit"}, ["redundant"]),
}


@pytest.mark.parametrize(("files", "expected"), SETTINGS.values(), ids=SETTINGS)
def test_rules_conflict_only_where_both_apply(shop, files, expected):
    assert kinds(shop, files) == expected


LONG = " ".join(f"word{a}{b}" for a in "abcdef" for b in "abcdefghij")
COMPRESSED = {
    "white space": ("a   b \n\n\n\nc  \nd\n", "a b\n\nc  \nd\n"),
    "a repeated line": ("- a\n- a\n1. b\n1. b\n", "- a\n1. b\n1. b\n"),
    "a repeated section": ("## Style\nx\n## Notes\nx\n## Git\ny\n", "## Style\nx\n## Git\ny\n"),
    "a parent keeps its heading": ("x\n# Git\nx\n## B\ny\n", "x\n# Git\n## B\ny\n"),
    "a near repeat": (f"## Git\n{LONG}\n## Notes\n{LONG} too\n", f"## Git\n{LONG}\n"),
    "one more rule": (f"## Git\n{LONG}\n## Notes\n{LONG}\n- Sign tags\n", None),
    "a negation": (f"## Git\n{LONG}\n## Notes\n{LONG} never\n", None),
    "another number": (f"## Git\n{LONG} 1\n## Notes\n{LONG} 2\n", None),
    "another import": (f"## Git\n{LONG} @a.md\n## Notes\n{LONG} @b.md\n", None),
    "another language": ("## Go\nLint it.\n## Rust\nLint it.\n", None),
    "do and don't": ("## Do\nLint it.\n## Don't\nLint it.\n", None),
    "code spaced otherwise": ("## Git\n```\na b\n```\n## Notes\n```\na  b\n```\n", None),
    "code, tables and front matter": (
        "---\na:   b\n---\n`a  b`\n\n    x  y\n    x  y\n\n|a  |\n|-|\n|1|\n|1|\n\n~~~\n\n\nz  \n",
        None,
    ),
}


@pytest.mark.parametrize(("text", "expected"), COMPRESSED.values(), ids=COMPRESSED)
def test_compression_takes_out_only_what_adds_nothing(text, expected):
    assert compressed(parse(text), 0.85)[0] == (expected or text)


def test_compression_loses_no_distinct_line_and_no_fence():
    fence = "```\n# a  b\n\n\nx\nx\n```\n"
    pieces = ["## Git\n", "## Notes\n", "\n", "- a  b\n", "c \n", "> d\n", fence]
    for seed in range(300):
        text = "".join(random.Random(seed).choices(pieces, k=12))
        shorter, _ = compressed(parse(text), 0.85)
        assert len(shorter) <= len(text)
        assert (fence in shorter) == (fence in text)
        assert set(text.split()) - {"##", "Git", "Notes"} <= set(shorter.split())


BEFORE = "# Café\nKeep   it small, and say why.\n\n\n```\na  b\n\n\n```\nend"
AFTER = "# Café\nKeep it small, and say why.\n\n```\na  b\n\n\n```\nend"
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "a byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "UTF-16, big end first": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_and_is_rewritten_as_it_was_saved(shop, form):
    save(shop, {"AGENTS.md": SAVED[form](BEFORE)})
    (shop / "AGENTS.md").chmod(0o664)
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    result, rewrites = compression.planned(CompressOptions(emit_body=True))
    assert result.files[0].body == (AFTER.replace("é", "\ufffd") if "1252" in form else AFTER)
    rule_rewrites.write(rewrites)
    assert (shop / "AGENTS.md").read_bytes() == SAVED[form](AFTER)
    assert (shop / "AGENTS.md").stat().st_mode & 0o777 == 0o664
    assert (shop / "CLAUDE.md").is_symlink()


def test_a_file_below_the_floor_or_edited_meanwhile_is_left_alone(shop):
    save(shop, {"CLAUDE.md": BEFORE})
    assert compression.planned(CompressOptions(quality_floor=0.99))[1] == []
    _, rewrites = compression.planned(CompressOptions())
    save(shop, {"CLAUDE.md": "edited"})
    with pytest.raises(TokenOpsError, match="changed meanwhile"):
        rule_rewrites.write(rewrites)
    assert (shop / "CLAUDE.md").read_text() == "edited"


@pytest.mark.parametrize(
    ("flags", "typed", "code", "text"),
    [
        pytest.param([], "y\n", 0, BEFORE, id="not asked to"),
        pytest.param(["--write"], "", 1, BEFORE, id="no answer"),
        pytest.param(["--write"], "y\n", 0, AFTER, id="yes"),
        pytest.param(["--write", "--yes"], "", 0, AFTER, id="unasked"),
    ],
)
def test_a_rewrite_shows_its_diff_and_asks(shop, flags, typed, code, text):
    save(shop, {"CLAUDE.md": BEFORE})
    done = tokenops("rules", "compress", *flags, stdin=typed, check=False)
    assert (done.returncode, (shop / "CLAUDE.md").read_text("utf-8")) == (code, text)
    assert ("\n+Keep it small" in done.stdout) == bool(flags)


RULES = {  # 7, 6, 3, 3 and 4 tokens
    "CLAUDE.md": "# Testing\nRun pytest to test\n# Deploy\nShip the latest",
    ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---\n# All\nBe kind",
    ".cursor/rules/ts.mdc": "---\nglobs: src/*.{ts,tsx}\n---\n# TS\nNo enum",
    "api/AGENTS.md": "# API\nVersion it",
}
CHOSEN = {
    "nothing given": ({}, {"All": 1}),
    "no global rules": ({"include_global": False}, {}),
    "a keyword, not within a word": ({"keyword": ["test"]}, {"Testing": 1.5, "All": 1}),
    "a tool": ({"tool": ["pytest"]}, {"All": 1, "Testing": 1}),
    "a glob": ({"file": ["./src/a.tsx"]}, {"All": 1, "TS": 1}),
    "a star stops at a slash": ({"file": ["src/b/a.ts", "apix/a.py"]}, {"All": 1}),
    "a folder": ({"file": ["api/a.py"]}, {"All": 1, "API": 1}),
    "workflow and repository": ({"workflow": "deploy", "repo_id": "s"}, {"All": 1.5, "Deploy": 1}),
    "a budget skips what is too large": ({"keyword": ["test"], "token_budget": 6}, {"All": 1}),
}


@pytest.mark.parametrize(("options", "expected"), CHOSEN.values(), ids=CHOSEN)
def test_sections_are_selected_best_first(shop, options, expected):
    save(shop, RULES)
    chosen = selection.build(InjectOptions(**options)).sections
    assert [(each.place.anchor, each.score) for each in chosen] == list(expected.items())


SPEC = """
profiles: [{name: wide, root: .}, {name: tight, token_budget: 3}, {name: none, min_score: 9}]
scenarios:
  - {name: fix, keywords: [test], exposure: {requests: 50, output_tokens: 10000, retries: 4}}
"""


def test_the_profile_with_the_best_return_wins(shop):
    """Saved: 8% of 10,000, and 800 for the one retry below five."""
    save(shop, RULES | {"spec.yaml": SPEC, "empty.json": "{}"})
    (ranking,) = tokenops_json("rules", "bench", "--spec", "spec.yaml")["scenarios"]
    assert ranking["winner"] == "tight"
    assert [(each["cost_tokens"], each["roi"]) for each in ranking["profiles"]] == [
        (150, pytest.approx(1450 / 150)),
        (500, pytest.approx(1100 / 500)),
        (0, 0),
    ]
    with pytest.raises(UsageError, match="at least one"):
        benched(shop / "empty.json", ProjectOptions())
