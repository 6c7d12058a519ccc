"""Editing Claude Code's settings, and the command that goes into them."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys

import pytest

from support import HOUR, NOW, tokenops, tokenops_json
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError
from tokenops.wiring import launcher, statusline
from tokenops.wiring.json_files import edit_json
from tokenops.wiring.json_text import splice

THEIRS = r'{"type":"command", "command":"printf \"it\u0027s \u00e9 \/ $0\" | cat", "padding":2}'
FILES = {
    "no file": None,
    "blank": "",
    "empty object": "{ }",
    "one line": '{"a":1.10,"b":[]}',
    "tabs and CRLF": '{\r\n\t"env": {\r\n\t\t"KEY": "s3cret"\r\n\t}\r\n}\r\n',
    "a byte order mark": '\ufeff{\n    "é": 1e3\n}',
    "a status line": f'{{\n  "statusLine": {THEIRS},\n  "env": {{"KEY": "s3cret"}}\n}}\n',
    "a repeated key": f'{{"statusLine": 1, "statusLine": {THEIRS}}}',
}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


def install(subagents=False):
    return statusline.install(subagents=subagents, actor="cli")


def uninstall():
    return statusline.uninstall(actor="cli")


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m tokenops.cli "$@"\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("name", FILES)
def test_uninstall_gives_back_the_same_bytes(name, settings, home, monkeypatch):
    if (original := FILES[name] and FILES[name].encode()) is not None:
        settings.write_bytes(original := original or b"")
    assert [install(), install(), install(subagents=True)] == [True, False, True]
    monkeypatch.setattr(sys, "argv", [str(program(home / "moved/tokenops"))])
    assert install()
    assert settings.read_text().count("moved/tokenops statusline") == 2
    assert [uninstall(), uninstall()] == [True, False]
    assert (settings.read_bytes() if settings.exists() else None) == original
    assert not any(b"s3cret" in path.read_bytes() for path in home.glob(".tokenops/**/*.json*"))


def test_an_existing_line_is_wrapped_once_and_still_runs(settings, home, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(program(home / "it's my $HOME/tokenops"))])
    settings.write_text(FILES["a status line"])
    install(), install()
    entry = json.loads(settings.read_text())["statusLine"]
    done = subprocess.run(
        ["/bin/sh", "-c", entry.pop("command")],
        input=b'{"model": {"id": "m"}}',
        env=os.environ | {"NO_COLOR": "1", "PATH": "/usr/bin:/bin"},
        capture_output=True,
    )
    assert done.stdout.decode() == "m\nit's é / sh\n"
    assert entry == {"type": "command", "padding": 2}


@pytest.mark.parametrize("name", ["a status line", "tabs and CRLF"])
def test_later_changes_survive_an_uninstall_with_no_state(name, settings, home):
    settings.write_bytes(FILES[name].encode())
    install()
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"theme": "dark"}))
    shutil.rmtree(home / ".tokenops")
    uninstall()
    assert json.loads(settings.read_text()) == json.loads(FILES[name]) | {"theme": "dark"}


def test_a_line_that_is_not_ours_is_left(settings):
    theirs = {"type": "command", "command": "tokenops statusline | cut -c1-80"}
    settings.write_text(text := json.dumps({"statusLine": theirs, "subagentStatusLine": theirs}))
    assert (uninstall(), settings.read_text()) == (False, text)
    install(subagents=True)
    assert json.loads(settings.read_text())["subagentStatusLine"] == theirs


def test_the_link_and_the_mode_survive(settings, home):
    (real := home / "dotfiles.json").write_text("{}")
    real.chmod(0o640)
    settings.symlink_to(real)
    install()
    assert json.loads(real.read_text())["statusLine"]["type"] == "command"
    assert (settings.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    "text",
    [b'{"a": 1,}', b"// note\n{}", b"[]", b'{"a": NaN}', b'{"a": "\xe9"}', b'{"statusLine": "x"}'],
)
def test_settings_that_cannot_be_understood_are_refused(text, settings):
    settings.write_bytes(text)
    with pytest.raises(TokenOpsError, match=r"~/\.claude/settings\.json"):
        install()
    assert (settings.read_bytes(), config_path().exists()) == (text, False)


def test_a_config_that_does_not_parse_stops_an_install(settings):
    config_path().parent.mkdir(parents=True)
    config_path().write_text("money: {a: 1,,}")
    with pytest.raises(TokenOpsError, match=r"config\.yaml"):
        install()
    assert (settings.exists(), config_path().read_text()) == (False, "money: {a: 1,,}")


def test_a_write_that_fails_leaves_the_file(settings, monkeypatch):
    def full(_):
        raise OSError("no space")

    settings.write_text("{}")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        edit_json(settings, lambda _: {("a",): 1})
    assert [path.read_text() for path in settings.parent.iterdir()] == ["{}"]


def test_a_write_by_the_owner_meanwhile_is_not_lost(settings):
    with pytest.raises(TokenOpsError, match="changed while"):
        edit_json(settings, lambda _: {("a",): settings.write_text('{"b": 2}')})
    assert settings.read_text() == '{"b": 2}'


def test_the_choice_is_remembered_and_audited(settings):
    assert "~/.claude/settings.json" in tokenops("statusline", "install").stdout
    tokenops("statusline", "uninstall")
    assert not load_config().statusline.enabled
    install()
    assert load_config().statusline.enabled
    query = "select kind from events where actor = 'cli' and kind like 'status%' order by event_id"
    kinds = [row["kind"] for row in tokenops_json("sql", query, TOKENOPS_NOW=str(NOW + HOUR))]
    assert kinds == ["statusline_install", "statusline_uninstall", "statusline_install"]


def test_help_is_not_a_redraw():
    assert "uninstall" in tokenops("statusline", "--help").stdout


@pytest.mark.parametrize("seed", range(30))
def test_an_edit_gives_the_text_that_writing_the_whole_file_would(seed):
    rng = random.Random(seed)

    def value(depth):
        size = rng.randrange(4)
        if not depth:
            return rng.choice([1.5, True, 'a "}" é', "\\"])
        items = [value(rng.randrange(depth)) for _ in range(size)]
        return items if rng.random() < 0.5 else dict(zip("ab]", items, strict=False))

    indent, newline = rng.choice([2, 4, "\t"]), rng.choice(["\n", "\r\n"])
    data = {"kept": 0, "a": value(3), "b": value(3)}

    def whole():
        return json.dumps(data, indent=indent, ensure_ascii=False).replace("\n", newline)

    text = whole()
    for _ in range(20):
        key, place = (), data
        while True:
            is_list = isinstance(place, list)
            name = rng.randrange(len(place) + 1) if is_list else rng.choice("ab]")
            key, there = (*key, name), name < len(place) if is_list else name in place
            if not (there and isinstance(place[name], dict | list) and rng.random() < 0.8):
                break
            place = place[name]
        if (new := None if there and rng.random() < 0.4 else value(2)) is None:
            del place[name]
        elif is_list:
            place[name : name + 1] = [new]
        else:
            place[name] = new
        change = splice(text, key, new)
        assert change.inverse(text).apply(change.apply(text)) == text
        text = change.apply(text)
        assert text == whole()


def test_missing_parents_are_made_and_wrong_ones_refused(settings):
    edit_json(settings, lambda _: {("hooks", "Stop", 0): {"a": 1}, ("absent", "key"): None})
    assert json.loads(settings.read_text()) == {"hooks": {"Stop": [{"a": 1}]}}
    with pytest.raises(TokenOpsError, match=r"`hooks\.Stop`"):
        edit_json(settings, lambda _: {("hooks", "Stop", "a"): 1})


def test_the_launcher_outlives_an_upgrade(home, monkeypatch):
    old, link = program(home / "Cellar/tokenops/1.0/bin/tokenops"), home / "my bin/tokenops"
    other = program(home / "other/tokenops")
    link.parent.mkdir()
    link.symlink_to(old)
    monkeypatch.chdir(old.parent)
    monkeypatch.setattr(sys, "argv", ["./tokenops"])
    monkeypatch.setenv("PATH", f".:{other.parent}:{old.parent}:{link.parent}")
    assert launcher.command("statusline") == f"'{link}' statusline"
    link.unlink()
    assert launcher.launcher() == [str(old)]
    assert launcher.is_fleeting(str(old))
