"""`detect`, `init` and `uninstall`."""

import json
import os
import plistlib
import pty
import subprocess
import sys
import tomllib

import pytest

from support import DAY, NOW, tokenops, tokenops_json
from tokenops.pipelines.plans import stored_bindings
from tokenops.reports.options import NoOptions
from tokenops.reports.setup import detect
from tokenops.reports.setup.init import InitOptions, config_text, init, uninstall
from tokenops.reports.setup.questions import take_default
from tokenops.reports.setup.wiring_steps import DAEMON, unwire, wire
from tokenops.settings.config import config_path, load_config
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.sections.coach import preset_in_effect
from tokenops.wiring import desktop, launcher, mcp, service
from tokenops.wiring.json_files import read_json
from tokenops.wiring.region import MACOS_SETTINGS, system_currency

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These are Linux's folders.")

OTHER = {"other": {"command": "npx", "args": ["-y", "café"]}}
THEIR_HOOK = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
JSON_FILES = {
    ".claude.json": {"numStartups": 3, "mcpServers": {}},
    ".claude/settings.json": {
        "statusLine": {"type": "command", "command": "mine", "padding": 2},
        "hooks": THEIR_HOOK,
    },
    ".config/Claude/claude_desktop_config.json": {"mcpServers": OTHER},
    ".codex/hooks.json": {"hooks": THEIR_HOOK},
    ".cursor/mcp.json": {"mcpServers": OTHER},
    ".cursor/hooks.json": {"version": 1, "hooks": {}},
    ".gemini/settings.json": {"ui": {"theme": "Dracula"}},
    ".config/opencode/opencode.json": {"$schema": "https://opencode.ai/config.json"},
}
CODEX, OPENCODE = ".codex/config.toml", ".config/opencode/opencode.jsonc"
TOML = '# mine\nmodel = "o3"  # why\n\n[mcp_servers.other]\ncommand = "npx"\n\n# b\n[tui]\na = 1\n'
FILES = {name: json.dumps(data, indent=2) + "\n" for name, data in JSON_FILES.items()}
FILES[CODEX] = TOML
FORMS = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no final newline": str.rstrip,
    "empty": lambda text: "",
}


@pytest.fixture(autouse=True)
def no_programs(home, tmp_path, monkeypatch):
    """Neither this machine's clients nor its service manager can be found."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.chdir(home)


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(text.encode())


def foreign(home):
    """Every file, link and folder that is not TokenOps' own."""
    return {
        str(path.relative_to(home)): (
            path.lstat().st_mode,
            path.is_symlink() and os.readlink(path),
            path.is_file() and path.read_bytes(),
        )
        for path in home.rglob("*")
        if not {".tokenops", "tokenops"} & set(path.relative_to(home).parts)
        and path != home / ".config"
    }


def differing(one, other):
    return {f"~/{name}" for name in one | other if one.get(name) != other.get(name)}


def run_init(**options):
    return init(InitOptions(**options), take_default)


def signed_in(home, kind, **more):
    put(home, ".claude.json", json.dumps({"oauthAccount": {"organizationType": kind, **more}}))


def at_a_terminal(*arguments, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = [sys.executable, "-P", "-m", "tokenops.cli", *arguments]
    done = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, timeout=120)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while piece := screen.read(1 << 16):
            shown += piece
    return done.returncode, shown.decode()


@pytest.mark.parametrize("form", [*FORMS, "links"])
def test_uninstall_gives_every_file_back_byte_for_byte(home, form):
    for name, text in FILES.items():
        put(home, name, FORMS.get(form, str)(text))
        (home / name).chmod(0o640)
        if form == "links":
            (home / name).symlink_to((home / name).rename(home / name.replace("/", "-")[1:]))
    before = foreign(home)

    assert run_init(preset="autopilot").refusals == []
    wired = foreign(home)
    assert {f"~/{name}" for name in FILES} <= differing(before, wired)
    assert all(wired[name][:2] == before[name][:2] for name in before)
    assert run_init().edits == []
    assert foreign(home) == wired
    assert uninstall().refusals == []

    assert foreign(home) == before
    assert (home / ".tokenops/lake").is_dir()


def test_each_host_gets_the_entry_of_its_own_schema(home):
    for name, text in FILES.items():
        put(home, name, text)
    wire([DAEMON])
    program, *arguments = [*launcher.launcher(), "serve"]
    call = {"command": program, "args": arguments}

    def servers(name, section="mcpServers"):
        return (tomllib if name == CODEX else json).loads((home / name).read_text())[section]

    assert servers(".claude.json") == {"tokenops": {"type": "stdio", **call}}
    assert servers(".config/Claude/claude_desktop_config.json") == OTHER | {"tokenops": call}
    assert servers(".cursor/mcp.json") == OTHER | {"tokenops": call}
    assert servers(".gemini/settings.json") == {"tokenops": call}
    assert servers(CODEX, "mcp_servers") == {"other": {"command": "npx"}, "tokenops": call}
    assert servers(".config/opencode/opencode.json", "mcp") == {
        "tokenops": {"type": "local", "enabled": True, "command": [program, *arguments]}
    }


def test_what_only_we_made_goes_and_every_changed_file_is_named(home, tmp_path):
    for program in ("claude", "codex", "cursor", "gemini", "opencode"):
        (tmp_path / "bin" / program).touch(0o755)
    before = foreign(home)

    named = {edit.file for edit in run_init(preset="autopilot").edits}
    made = {f"~/{name}" for name in foreign(home) if (home / name).is_file()}
    assert len(made) == 9
    assert named == made | {"~/.config/tokenops/config.yaml"}

    assert {(edit.action, edit.file) for edit in uninstall().edits} == {
        ("removed", n) for n in made
    }
    assert foreign(home) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(CODEX, 'mcp_servers.a.command = "x"\nmodel = "o3"\n', id="dotted keys"),
        pytest.param(CODEX, 'mcp_servers = { a = { command = "x" } }\n', id="inline table"),
        pytest.param(CODEX, "[mcp_servers.a]\n[tui]\n[mcp_servers.b]\n", id="tables apart"),
        pytest.param(CODEX, "since = 2026-01-01\n[mcp_servers]", id="a date and a bare header"),
        pytest.param(OPENCODE, '// a\n{\n  "u": "http://x/*", // b\n}\n', id="trailing comma"),
        pytest.param(OPENCODE, '{ /* "mcp": 1, */\r\n  // c\r\n}', id="only comments"),
        pytest.param(OPENCODE, '{"mcp": {"a": {"command": ["x",],}, /* d */},}', id="one line"),
        pytest.param(".gemini/settings.json", '{\n  "a": 1 // e\n}\n', id="Gemini's comments"),
    ],
)
def test_toml_and_comments_keep_their_meaning_and_come_back(home, name, text):
    put(home, name, text)
    client = {CODEX: "codex", OPENCODE: "opencode"}.get(name, "gemini-cli")
    section, before = mcp.HOSTS[client].section, read_json(home / name)

    mcp.register(client, actor="cli")
    after = read_json(home / name)
    assert after[section].pop("tokenops")
    assert after == {section: {}} | before
    for comment in ("// a", "// b\n", "// c", "/* d */", '/* "mcp": 1, */', "// e"):
        assert (comment in text) == (comment in (home / name).read_text())

    mcp.unregister(client, actor="cli")
    assert (home / name).read_bytes() == text.encode()


def test_edits_made_in_between_stay(home):
    put(home, OPENCODE, '{\n  "theme": "x" // why\n}\n')
    put(home, CODEX, 'model = "o3"\n')
    (home / ".claude").mkdir()
    wire([DAEMON])
    added = '# on b\n[mcp_servers.b]\ncommand = "b"\n'
    put(home, CODEX, (home / CODEX).read_text() + added)
    put(home, OPENCODE, (home / OPENCODE).read_text().replace('"x"', '"y"'))
    for name in (".claude.json", ".claude/settings.json"):
        put(home, name, json.dumps(read_json(home / name) | {"mine": 1}))
    put(home, ".config/opencode/plugins/mine.ts", "")

    assert unwire().refusals == []

    assert (home / CODEX).read_text() == f'model = "o3"\n\n{added}'
    assert (home / OPENCODE).read_text() == '{\n  "theme": "y" // why\n}\n'
    assert read_json(home / ".claude.json") == {"mine": 1}
    assert read_json(home / ".claude/settings.json") == {"mine": 1}
    assert os.listdir(home / ".config/opencode/plugins") == ["mine.ts"]


def test_an_older_entry_is_updated_and_keeps_what_the_user_added(home, monkeypatch):
    old = {"command": "/old/bin/tokenops", "args": ["serve"], "env": {"TZ": "UTC"}}
    put(home, ".cursor/mcp.json", json.dumps({"mcpServers": {"tokenops": old}}))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "my settings"))
    mcp.register("cursor", actor="cli")
    entry = read_json(home / ".cursor/mcp.json")["mcpServers"]["tokenops"]
    assert (entry["command"], entry["env"]) == (launcher.launcher()[0], {"TZ": "UTC"})
    assert entry["args"][-3:] == ["--config", f"{home}/my settings/tokenops/config.yaml", "serve"]


def test_a_file_that_cannot_be_edited_is_named_and_stops_no_other(home):
    bad = {
        ".claude/settings.json": '{"a": 1,}',
        CODEX: "model = \n",
        ".gemini/settings.json": '{"mcpServers": []}',
        ".cursor/mcp.json": '{"mcpServers": {"tokenops": {"url": "http://localhost"}}}',
    }
    for name, text in bad.items():
        put(home, name, text)

    done = tokenops("init", "--json", "--preset", "autopilot", check=False)

    refusals = json.loads(done.stdout)["refusals"]
    assert done.returncode == 1
    assert [sum(f"~/{name}" in each for each in refusals) for name in bad] == [1, 1, 1, 1]
    assert {name: (home / name).read_text() for name in bad} == bad
    assert "tokenops" in read_json(home / ".claude.json")["mcpServers"]


def test_uninstall_also_takes_the_unit_and_the_tray_but_init_can_follow(home):
    (home / ".claude").mkdir()
    run_init()
    service.install(load=False)
    desktop.launch_at_login(True)

    removed = {edit.file for edit in uninstall().edits}

    assert "~/.config/systemd/user/tokenops.service" in removed
    assert [name for name in foreign(home) if (home / name).is_file()] == []
    run_init()
    assert "statusLine" in read_json(home / ".claude/settings.json")


def test_a_status_line_that_was_turned_off_stays_off(home):
    (home / ".claude").mkdir()
    edit_config({"statusline.enabled": False}, actor="cli")
    run_init()
    assert list(read_json(home / ".claude/settings.json")) == ["hooks"]


def test_the_daemon_is_handed_to_a_service_manager_that_runs(home, tmp_path, monkeypatch):
    (tmp_path / "run/systemd").mkdir(parents=True)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    put(tmp_path, "bin/systemctl", '#!/bin/sh\necho "no room" >&2; exit 1\n')
    (tmp_path / "bin/systemctl").chmod(0o755)
    before = foreign(home)

    declined = init(InitOptions(), lambda q, default, read: read("n" if "daemon" in q else default))
    assert (declined.refusals, foreign(home)) == ([], before)

    result = run_init()
    assert "no room" in result.refusals[0]
    assert result.edits == []

    put(tmp_path, "bin/systemctl", "#!/bin/sh\n")
    monkeypatch.setattr("tokenops.wiring.service.START_SECONDS", 0)
    result = run_init()
    assert [edit.file for edit in result.edits] == ["~/.config/systemd/user/tokenops.service"]
    assert "no daemon answered" in result.refusals[0]
    uninstall()
    assert foreign(home) == before


def test_print_only_and_no_wire_leave_other_programs_alone(home):
    (home / ".claude").mkdir()
    shown = config_text(InitOptions(currency="chf", preset="guided"))
    assert list(home.rglob("*")) == [home / ".claude"]

    run_init(currency="chf", preset="guided", wire=False)

    assert config_path().read_text().endswith(shown + "\n")
    assert (load_config().money.currency, load_config().coach.powers.models) == ("CHF", "ask")
    assert list(foreign(home)) == [".claude"]


def test_a_second_run_keeps_the_currency_and_the_coach_unless_they_are_named(monkeypatch):
    def settings():
        config = load_config()
        return config.money.currency, preset_in_effect(config.coach, config.coaching)

    monkeypatch.setenv("LANG", "ja_JP.UTF-8")
    run_init()
    assert settings() == ("JPY", "advise")
    run_init(preset="observe")
    monkeypatch.setenv("LANG", "en_GB.UTF-8")
    run_init()
    assert settings() == ("JPY", "observe")
    run_init(currency="eur")
    assert settings() == ("EUR", "observe")
    with pytest.raises(UsageError, match="--currency is 'euro'"):
        run_init(currency="euro")


def test_a_broken_config_is_replaced_only_by_force_and_is_kept(home):
    put(home, ".config/tokenops/config.yaml", "money: [\n")
    with pytest.raises(TokenOpsError, match=r"config\.yaml, line"):
        run_init()
    run_init(force=True)
    assert load_config().rules.enabled
    assert (home / ".config/tokenops/config.yaml.bak").read_text() == "money: [\n"


@pytest.mark.parametrize(
    ("repository", "start", "root"),
    [
        pytest.param("shop", "shop/src/api", "shop", id="from deep inside"),
        pytest.param(".", ".", None, id="home, though it is a repository"),
        pytest.param(".", "notes", None, id="below a home that is one"),
        pytest.param("shop", "notes", None, id="outside any"),
    ],
)
def test_the_rules_root_is_the_repository(home, monkeypatch, repository, start, root):
    (home / repository / ".git").mkdir(parents=True)
    (home / start).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(home / start)
    run_init()
    rules = load_config().rules
    assert (rules.enabled, rules.root, rules.repo_id) == (True, root and home / root, root)


@pytest.mark.parametrize(
    ("variables", "apple", "currency"),
    [
        pytest.param({}, None, "USD", id="no region"),
        pytest.param({"LANG": "de_AT@euro"}, None, "EUR", id="the language's region"),
        pytest.param({"LANG": "en_US", "LC_MONETARY": "de_CH.UTF-8"}, None, "CHF", id="money's"),
        pytest.param({"LANG": "en_ZZ"}, None, "USD", id="unknown"),
        pytest.param({"LANG": "en_US"}, "en_DE", "EUR", id="English in Germany"),
        pytest.param({"LANG": "en_US"}, "en_US@rg=sezzzz", "SEK", id="macOS' region setting"),
        pytest.param({}, "zh-Hans_CN", "CNY", id="with a script"),
    ],
)
def test_the_currency_follows_the_region(home, monkeypatch, variables, apple, currency):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if apple:
        put(home, MACOS_SETTINGS, plistlib.dumps({"AppleLocale": apple}).decode())
    assert system_currency() == currency


def test_a_reported_plan_and_a_switch_are_each_said_once(home, monkeypatch):
    def said():
        return [each for each in run_init(wire=False).notices if "plan" in each]

    signed_in(home, "claude_pro")
    assert said() == ["Your anthropic plan is Claude Pro: Claude Code reports “claude_pro”."]
    assert said() == []
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + DAY).isoformat())
    signed_in(home, "claude_max", userRateLimitTier="default_claude_max_20x")
    assert said()[0].endswith("tokenops plan set anthropic claude-pro --since 2027-01-04T12:00:00Z")
    assert said() == []
    assert [line.plan for line in stored_bindings()] == ["claude-pro", "claude-max-20x"]


def test_a_terminal_is_asked_what_no_client_says(home):
    signed_in(home, "claude_team")
    typed = "loud\nguided\nclaude-team-p\n1,5\n119.5\n"

    code, shown = at_a_terminal("init", "--currency", "EUR", typed=typed)

    assert code == 0
    assert "Give one of observe, advise, guided, autopilot." in shown
    assert "written like 1234.5" in shown
    assert load_config().coach.powers.models == "ask"
    (line,) = stored_bindings()
    assert (line.plan, line.price, line.currency) == ("claude-team-premium", 119.5, "EUR")
    assert "Changed ~/.claude.json" in shown


def test_a_plan_billed_by_use_asks_for_its_limit(home):
    signed_in(home, "claude_enterprise")
    assert at_a_terminal("init", typed="\n400\n")[0] == 0
    assert stored_bindings()[-1].spend_limit_usd == 400


def test_yes_asks_nothing_and_binds_no_guess(home):
    signed_in(home, "claude_team")
    code, shown = at_a_terminal("init", "--yes", typed="")
    assert (code, stored_bindings()) == (0, [])
    assert "tokenops plan set anthropic PLAN" in shown


def test_uninstall_wants_a_yes(home):
    (home / ".cursor").mkdir()
    wire([DAEMON])
    assert tokenops("uninstall", check=False).returncode == 2
    assert at_a_terminal("uninstall", typed="\n")[0] == 1
    assert (home / ".cursor/mcp.json").exists()
    assert at_a_terminal("uninstall", typed="y\n")[0] == 0
    assert os.listdir(home / ".cursor") == []


def test_detect_writes_nothing_and_calls_a_key_metered(home):
    assert detect.build(NoOptions()) == detect.Detected([], [])
    signed_in(home, "claude_pro")
    (home / "elsewhere").mkdir()
    before = sorted(home.rglob("*"))

    found = tokenops_json("detect", OPENAI_API_KEY="sk-made-up", CODEX_HOME=f"{home}/elsewhere")

    assert [(each["client"], each["found_at"], each["plan"]) for each in found["clients"]] == [
        ("claude-code", "~/.claude.json", "claude-pro"),
        ("codex", "~/elsewhere", None),
    ]
    assert found["api_keys"] == [
        {"variable": "OPENAI_API_KEY", "provider": "openai", "basis": "metered"}
    ]
    assert sorted(home.rglob("*")) == before
