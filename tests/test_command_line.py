"""What all commands share: their help, their options' names, and the commands they suggest."""

import ast
import os
import re
import shlex
import signal
import sys
from functools import cache
from subprocess import PIPE, Popen

import pytest
from test_layers import LAYERS

from support import ROOT, tokenops, tokenops_json
from tokenops.cli.app import build, children
from tokenops.cli.commands import COMMANDS
from tokenops.cli.main import HOOKS
from tokenops.settings.errors import UsageError
from tokenops.settings.extras import install_line

# `tokenops` where a command line starts: in backticks, at the start of a text, or after a colon.
SUGGESTED = re.compile(
    r"(?:^|`|<code>|: |\$ |→ |  )tokenops ((?:[^`<\n#|;()\"']|(?<=\w)\|)+)", re.MULTILINE
)


@cache
def flags_of(path):
    own = (flag for each in build(path).params for flag in (*each.opts, *each.secondary_opts))
    return {"--help", *own}


def given(line):
    """The values that the command of this line would be called with."""
    words = line.split()
    path = " ".join(word for word in words[:2] if word[0] != "-")
    path = path if path in COMMANDS else words[0]
    return build(path).make_context(path, words[len(path.split()) :]).params


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("spend --days 30", "since", "30d"),
        ("spend waste --days=3", "since", "3d"),
        ("spend export --days 3", "since", "3d"),
        ("checkup --since 30d", "days", 30),
        ("plan advise --since 2w", "days", 14),
        ("dx --since 48h", "days", 2),
        ("spend --limit 2", "top", 2),
        ("story --top 2", "limit", 2),
        ("plan windows --limit 2", "last", 2),
        ("spend --session-id ab", "session", "ab"),
        ("coach prompts --session ab", "session_id", "ab"),
        ("spend --workflow w", "workflow_id", "w"),
        ("lake forget -y", "yes", True),
    ],
)
def test_an_option_takes_the_name_it_has_elsewhere(line, name, value):
    assert given(line)[name] == value


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("spend --days 3 --since 4d", "not both"),
        ("dx --since 4d --days 3", "not both"),
        ("spend --days 0", "--days is '0'. Give a number from 1"),
        ("spend --days 1h2", "--days is '1h2'"),
        ("spend --days 99999999", "--days is '99999999'"),
        ("dx --since 36h", "whole days"),
        ("dx --since 2027-01-01", "whole days"),
    ],
)
def test_a_period_that_does_not_translate_is_refused(line, said):
    with pytest.raises(UsageError, match=said):
        given(line)


def test_both_spellings_report_the_same_period():
    spend = tokenops_json("spend", "--days", "14")["window"]
    assert spend == tokenops_json("checkup", "--since", "2w")["window"]
    assert spend["since"].startswith("2026-12-20T12:00")


def test_a_name_with_another_meaning_gains_no_spelling():
    assert "--session-id" not in flags_of("approve")
    assert "--since" not in flags_of("experiment start")
    assert "--days" not in flags_of("plan set")


def test_help_lists_each_command_once_under_a_purpose():
    page = tokenops("--help", COLUMNS="80").stdout
    first, *others = page[page.index("Start here:") :].split("\n\n")
    listed = re.findall(r"^  (\S+)", "\n".join([first, *others]), re.MULTILINE)
    assert listed[:2] == ["checkup", "init"]
    assert sorted(listed) == [name for name in children("") if not COMMANDS[name].hidden]
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_the_mcp_server_while_its_stdin_is_open():
    command = [sys.executable, "-P", "-m", "tokenops.cli", "serve"]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert b'"result"' in server.stdout.readline()
        os.killpg(server.pid, signal.SIGINT)
        assert server.wait(20) == -signal.SIGINT
        assert server.stderr.read() == b""


def texts():
    """The manual, and every text that the product can print."""
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        yield path, path.read_text("utf-8")
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*")):
        if path.suffix in (".html", ".toml", ".js"):
            yield path, path.read_text("utf-8")
        elif path.suffix == ".py":
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield path, node.value


def unknown_part(line):
    """The first word of a command line that is neither a command nor one of its options."""
    path, words = "", re.split(" --(?: |$)", line)[0].replace("\\", " ").split()
    in_arguments = False
    for word in (re.split("[=|]", word.strip("[].,:"))[0] for word in words):
        if word in HOOKS and not path:
            return None
        if re.fullmatch("--[a-z][a-z0-9-]*[a-z0-9]", word):
            if word not in flags_of(path):
                return word
            in_arguments = word != "--demo" or bool(path)
        elif not in_arguments and word in children(path):
            path = children(path)[word]
        elif not in_arguments and children(path) and re.fullmatch("[a-z][a-z-]+", word):
            return word
        else:
            in_arguments = True
    return None


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("plan set PROVIDER PLAN --price 20", None),
        ("--demo spend --by repo", None),
        ("fmt -- git log --oneline", None),
        ("plan choose PLAN", "choose"),
        ("spent", "spent"),
        ("spend waste --by repo", "--by"),
    ],
)
def test_the_check_of_a_command_line(line, unknown):
    assert unknown_part(line) == unknown


def test_every_suggested_command_exists():
    found = {(path, line) for path, text in texts() for line in SUGGESTED.findall(text)}
    wrong = [(path.name, line, word) for path, line in found if (word := unknown_part(line))]
    assert len(found) > 500
    assert sorted(wrong) == []


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {path.name for path in ROOT.glob("docs/*.md")}


@pytest.mark.parametrize(
    ("made_by", "has_pip", "start"),
    [
        ("pipx_metadata.json", True, ["pipx", "inject", "tokenops"]),
        ("pyvenv.cfg", True, [sys.executable, "-m", "pip", "install"]),
        ("uv-receipt.toml", False, ["uv", "pip", "install", "--python", sys.executable]),
    ],
)
def test_an_extra_is_installed_by_its_libraries_with_the_tool_at_hand(
    tmp_path, monkeypatch, made_by, has_pip, start
):
    (prefix := tmp_path / "tokenops").mkdir()
    (prefix / made_by).touch()
    declared = ["rich>=15", 'pillow>=11; extra == "tray"', 'pystray>=0.19.5; extra == "tray"']
    monkeypatch.setattr("importlib.metadata.requires", lambda _: [*declared, 'a; extra == "s3"'])
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: has_pip)
    assert shlex.split(install_line("tray")) == [*start, "pillow>=11", "pystray>=0.19.5"]
