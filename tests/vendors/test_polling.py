"""Setup, polling and status, against a vendor on this machine."""

import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta

import httpx
import keyring
import pytest

from loopback import reply, serving
from serving import running_daemon, until
from support import read_home
from tokenops.cli.app import build
from tokenops.pipelines.vendors import polling, polls
from tokenops.pipelines.vendors.access import Access
from tokenops.pipelines.vendors.credentials import in_use
from tokenops.pipelines.vendors.definition import load
from tokenops.pipelines.vendors.outcome import Credential
from tokenops.reports.actions import perform
from tokenops.settings import secret_store
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError, UsageError
from vendors.examples import CLOCK, EXAMPLES, set_up

START = datetime.fromisoformat(CLOCK)
REFUSED = 401, {}, b"{}"
METER = EXAMPLES["claude-usage-meter"][0].call[-1].answer
ORGANISATIONS = 200, {}, b'[{"uuid":"org-1"}]'
KEY = "vendor_usage.accounts.credentials.deepseek.key"
SESSION = "vendor_usage.claude_usage_meter.session_key"


def balance(amount):
    infos = [{"currency": "USD", "total_balance": str(amount)}]
    return 200, {}, json.dumps({"balance_infos": infos}).encode()


class User:
    """Runs commands in this process, whose every request goes to the stand-in."""

    def __init__(self, vendor, monkeypatch, capfd):
        self.vendor, self.monkeypatch, self.capfd, self.said = vendor, monkeypatch, capfd, ""
        monkeypatch.setattr(polling, "new_client", vendor.client)

    def run(self, line, *answers, typed="", minute=None):
        if minute is not None:
            self.monkeypatch.setenv("TOKENOPS_NOW", (START + timedelta(minutes=minute)).isoformat())
        self.monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        self.vendor.answers, self.vendor.received = answers, []
        self.exit_code = build().main(line.split(), standalone_mode=False) or 0
        out, self.said = self.capfd.readouterr()
        assert "SECRET" not in out + self.said
        return json.loads(out) if "--json" in line else out

    def poll(self, minute, *answers):
        """How many requests it took."""
        self.run("refresh --vendors", *answers or [balance(5)], minute=minute)
        return len(self.vendor.received)

    def sent(self, header):
        return [each.headers.get(header) for each in self.vendor.received]


@pytest.fixture
def user(vendor, monkeypatch, capfd):
    return User(vendor, monkeypatch, capfd)


@pytest.fixture
def keyed(user, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "SECRET")
    return user


def stored_rows():
    return len(read_home(("readings",))[0]["readings"])


def files_holding(home, text):
    return [p.name for p in home.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def test_a_key_is_saved_only_once_the_vendor_has_taken_it(user, home):
    with pytest.raises(TokenOpsError, match=r"refused.*Nothing was saved"):
        user.run("vendor-usage setup deepseek", REFUSED, typed="SECRET\n")
    assert files_holding(home, "SECRET") == []
    assert "balance: 17.35 USD" in user.run(
        "vendor-usage setup deepseek", balance(17.35), typed="SECRET\n"
    )
    assert user.sent("Authorization") == ["Bearer SECRET"]
    assert (files_holding(home, "SECRET"), secret_store.stored()) == (
        ["secrets.yaml"],
        {KEY: "SECRET"},
    )
    assert "[redacted]" in user.run("config show")

    user.run("vendor-usage enable deepseek --disable")
    assert user.poll(60) == 0
    user.run("vendor-usage enable deepseek")
    assert user.poll(60) == 1


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("setup deepseek SECRET", "not taken as an argument.*--paste"),
        ("enable claude-subscription --session-key SECRET", "not taken as an argument"),
        ("setup SECRET", "No source has that name"),
        ("setup deepsek", "Did you mean deepseek"),
        ("setup deepseek --browser Chrome", "--browser does not apply"),
        ("setup deepseek --scope x", "--scope does not apply"),
        ("setup claude-usage-meter --paste --paste-request", "Give one of"),
        ("setup deepseek", "Nothing was given"),
        ("setup litellm", "--base-url"),
        ("setup codex-jsonl", "is not polled"),
        ("enable claude-code-stats-cache", "cannot be read. The file does not split"),
        ("probe deepseek", "not in use"),
        ("backfill", "setup anthropic-admin"),
    ],
)
def test_a_wrong_command_says_why_and_asks_no_one(user, line, why):
    with pytest.raises(UsageError, match=why) as error:
        user.run(f"vendor-usage {line}")
    assert "secret" not in str(error.value).replace("A secret", "").lower()
    assert (user.vendor.received, config_path().exists()) == ([], False)


def test_a_scope_is_checked_kept_and_cleared_and_an_apps_token_is_not_stored(user, home):
    (file := home / ".local/share/kilo/auth.json").parent.mkdir(parents=True)
    file.write_text('{"kilo": {"access": "SECRET"}}')
    answer = EXAMPLES["kilo-account"][0].call[0].answer
    for options, scope in (("--use-app-login --scope o1", "o1"), ("", "o1"), ("--scope=", None)):
        user.run(f"vendor-usage setup kilo {options}", answer)
        assert user.sent("X-KILOCODE-ORGANIZATIONID") == [scope]
        assert load_config().vendor_usage.accounts.scopes.get("kilo") == scope
    assert files_holding(home, "SECRET") == ["auth.json"]


def test_an_expired_sign_in_is_neither_sent_nor_renewed(user, home):
    login = {
        "accessToken": "SECRET",
        "refreshToken": "r",
        "expiresAt": (START.timestamp() + 900) * 1000,
    }
    (file := home / ".claude/.credentials.json").parent.mkdir()
    file.write_text(before := json.dumps({"claudeAiOauth": login}))
    assert user.poll(0) == 0
    assert "5-hour window: 63% left" in user.run("vendor-usage setup claude-code", METER)
    assert "~/.claude/.credentials.json" in user.said
    assert user.poll(20, METER) == 0
    assert user.run("status --json")["vendors"] == {"claude-code-oauth": "expired"}
    assert (file.read_text(), polls.vendor_faults()) == (before, [])
    file.write_text(json.dumps({"claudeAiOauth": {"accessToken": "SECRET-renewed"}}))
    assert user.poll(21, METER) == 1


def test_the_keychain_is_read_only_by_setup_and_only_if_allowed(user, monkeypatch, home):
    asked = []
    item = json.dumps({"claudeAiOauth": {"accessToken": "SECRET", "refreshToken": "RENEWAL"}})
    monkeypatch.setattr(keyring, "get_password", lambda name, _: asked.append(name) or item)
    user.run("vendor-usage setup claude-code --keychain", METER)
    assert "Keychain item “Claude Code-credentials”" in user.said
    assert user.poll(20, METER) == 1
    monkeypatch.setenv("TOKENOPS_KEYCHAIN_DISABLED", "1")
    for line in ("claude-code --keychain", "claude-subscription --browser chrome"):
        with pytest.raises(UsageError, match=r"keychain\.disabled"):
            user.run(f"vendor-usage setup {line}")
    assert (asked, files_holding(home, "RENEWAL")) == (["Claude Code-credentials"], [])


@pytest.mark.skipif(sys.platform != "linux", reason="the profile is made where Linux keeps it")
def test_only_the_vendors_cookies_are_taken_from_firefox(user, home, monkeypatch):
    monkeypatch.setenv("TOKENOPS_KEYCHAIN_DISABLED", "1")
    (profile := home / ".mozilla/firefox/a.default").mkdir(parents=True)
    (profile.parent / "profiles.ini").write_text("[Profile0]\nPath=a.default\nDefault=1\n")
    cookies = [
        (".claude.ai", "sessionKey", "SECRET"),
        (".claude.ai", "tracker", "OTHER"),
        ("notclaude.ai", "sessionKey", "OTHER"),
        (".claude.ai", "cf_clearance", "c"),
    ]
    with closing(sqlite3.connect(store := profile / "cookies.sqlite")) as database, database:
        database.execute(
            "CREATE TABLE moz_cookies (id INTEGER PRIMARY KEY, name TEXT, value TEXT, host TEXT, "
            "path TEXT DEFAULT '/', expiry INTEGER, isSecure INTEGER, isHttpOnly INTEGER)"
        )
        database.executemany(
            "INSERT INTO moz_cookies (host, name, value) VALUES (?, ?, ?)", cookies
        )
    before = store.read_bytes()
    user.run("vendor-usage setup claude-subscription", ORGANISATIONS, METER)
    assert "of claude.ai, and no others.\nLooking in Firefox." in user.said
    assert set(user.sent("Cookie")[-1].split("; ")) == {"sessionKey=SECRET", "cf_clearance=c"}
    assert (files_holding(home, "OTHER"), store.read_bytes()) == (["cookies.sqlite"], before)


def test_a_pasted_request_keeps_only_the_allowed_fields(user, home):
    command = """curl 'https://claude.ai/api/organizations/org-1/usage?OTHER' \\
      -H 'Authorization: Bearer OTHER' -H 'X-Trace: OTHER' -H 'Sec-CH-UA: "A";v="1"' \\
      -H 'User-Agent: Fox/1' -b $'ajs=OTHER; sessionKey=SECRET; __cf_bm=b'"""
    user.run("vendor-usage setup claude-subscription --paste-request", METER, typed=command)
    assert user.poll(5, METER) == 1
    [request] = user.vendor.received
    assert request.url == "https://claude.ai/api/organizations/org-1/usage"
    replayed = [request.headers[name] for name in ("Cookie", "User-Agent", "Sec-CH-UA")]
    assert replayed == ["sessionKey=SECRET; __cf_bm=b", "Fox/1", '"A";v="1"']
    assert (files_holding(home, "OTHER"), files_holding(home, "SECRET")) == ([], ["secrets.yaml"])


def test_an_agent_connects_the_meter_only_with_a_key_that_is_already_set(user, monkeypatch):
    with pytest.raises(UsageError, match="setup claude-subscription"):
        perform("vendor-usage/meter", {}, actor="mcp")
    monkeypatch.setenv("TOKENOPS_CLAUDE_USAGE_METER_SESSION_KEY", "SECRET")
    user.vendor.answers = [METER]
    answer = perform("vendor-usage/meter", {"org": "org-1"}, actor="mcp")
    assert b"SECRET" not in answer
    assert [each["used_percent"] for each in json.loads(answer)["sources"][0]["figures"]] == [
        37,
        61.5,
    ]
    assert secret_store.stored() == {SESSION: "sessionKey=SECRET"}


PAUSES = {
    "a good reading": ([balance(5)], 15),
    "429 with no wait named": ([(429, {}, b"")], 15),
    "429 with a wait of 0, twice": ([(429, {"Retry-After": "0"}, b"")] * 2, 30),
    "429 with a long wait": ([(429, {"Retry-After": "3000"}, b"")], 50),
    "three errors": ([(500, {}, b"")] * 3, 60),
    "a recovery": ([(500, {}, b"")] * 3 + [balance(5)], 15),
}


@pytest.mark.parametrize(("answers", "minutes"), PAUSES.values(), ids=PAUSES)
def test_a_source_is_asked_again_only_after_its_pause(keyed, answers, minutes):
    for at, answer in enumerate(answers, 1 - len(answers)):
        assert keyed.poll(at * 60, answer) == 1
    assert (keyed.poll(minutes - 1), keyed.poll(minutes)) == (0, 1)


def test_a_rate_limit_has_a_floor_and_binds_other_processes(keyed, monkeypatch):
    monkeypatch.setenv("TOKENOPS_VENDOR_USAGE_ACCOUNTS_INTERVAL", "1m")
    keyed.poll(0, (429, {"Retry-After": "0"}, b""))
    code = (
        "import tokenops.pipelines.vendors.polls as p; print(p.load()['deepseek-account'].next_at)"
    )
    other = subprocess.run([sys.executable, "-Pc", code], capture_output=True, text=True)
    assert datetime.fromisoformat(other.stdout.strip()) == START + timedelta(minutes=10)
    with pytest.raises(TokenOpsError, match="Try again after 12:10"):
        keyed.run("vendor-usage probe deepseek")


def test_an_unchanged_reading_is_stored_about_hourly(keyed):
    for minute in range(0, 135, 15):
        keyed.poll(minute, balance(5))
    assert stored_rows() == 3
    keyed.poll(135, balance(4))
    assert stored_rows() == 4


def test_a_failure_keeps_the_last_reading_with_its_age_and_becomes_a_finding(keyed, monkeypatch):
    def findings():
        return [each["title"] for each in keyed.run("glance --json")["findings"]]

    keyed.poll(0, balance(5))
    keyed.poll(59, (500, {}, b""))
    assert (keyed.exit_code, findings()) == (1, [])
    [source] = keyed.run("vendor-usage status --json", minute=61)["sources"]
    assert (source["state"], source["read_at"], source["rows"]) == ("unavailable", CLOCK, 1)
    assert [each["amount"] for each in source["figures"]] == [5]
    assert findings() == ["DeepSeek's readings are stale"]
    assert keyed.vendor.received == []

    keyed.poll(90, REFUSED)
    assert findings() == ["DeepSeek refused the credential"]
    assert (
        "Run `tokenops vendor-usage setup deepseek`." in keyed.run("status --json")["next_actions"]
    )
    monkeypatch.setenv("DEEPSEEK_API_KEY", "SECRET-of-another")
    assert keyed.poll(91, REFUSED) == 1
    assert keyed.run("vendor-usage status --json")["sources"][0]["figures"] == []
    keyed.run("vendor-usage enable vendor-accounts --disable")
    assert findings() == []


def test_init_and_status_say_who_is_called_and_call_no_one(keyed):
    for line in ("init --no-wire --yes", "status", "vendor-usage status"):
        shown = keyed.run(line)
        assert ("deepseek" in shown, "--disable" in shown, keyed.vendor.received) == (
            True,
            True,
            [],
        )


def test_a_general_purpose_token_is_sent_only_once_its_source_is_enabled(user, home, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "SECRET")
    answer = EXAMPLES["huggingface-account"][0].call[0].answer
    assert user.poll(0, answer) == 0
    shown = user.run("vendor-usage status")
    assert "not enabled" in shown
    assert "tokenops vendor-usage enable huggingface\n" in shown
    user.run("vendor-usage enable vendor-accounts")
    assert user.poll(1, answer) == 0

    user.run("vendor-usage enable huggingface")
    assert (user.poll(2, answer), user.sent("Authorization")) == (1, ["Bearer SECRET"])
    assert files_holding(home, "SECRET") == []
    user.run("vendor-usage enable huggingface --disable")
    assert user.poll(60, answer) == 0


def test_a_backfill_asks_for_its_hours_and_never_doubles(user, monkeypatch):
    monkeypatch.setenv("TOKENOPS_ANTHROPIC_ADMIN_KEY", "sk-ant-admin-SECRET")
    user.run("vendor-usage enable anthropic-admin")
    monkeypatch.delenv("TOKENOPS_ANTHROPIC_ADMIN_KEY")
    page = EXAMPLES["vendor-usage-anthropic"][0].call[-1].answer
    user.run("vendor-usage backfill --hours 48 --dry-run", page)
    assert user.vendor.received[0].url.params["starting_at"] == "2027-03-08T12:00:00Z"
    assert stored_rows() == 0
    user.run("vendor-usage backfill", page)
    polls.path().unlink()
    assert (user.poll(10, page), stored_rows()) == (1, 1)
    monkeypatch.setenv("TOKENOPS_ANTHROPIC_ADMIN_KEY", "sk-ant-admin-SECRET-rotated")
    assert (user.poll(20, page), stored_rows()) == (1, 1)
    assert user.run("spend --json")["total"]["turns"] == 0


@pytest.mark.parametrize(("width", "limit"), [("1m", "1440"), ("1h", "168"), ("1d", "31")])
def test_a_page_of_buckets_is_as_long_as_the_api_allows(user, monkeypatch, width, limit):
    monkeypatch.setenv("TOKENOPS_VENDOR_USAGE_ANTHROPIC_ENABLED", "true")
    monkeypatch.setenv("TOKENOPS_VENDOR_USAGE_ANTHROPIC_BUCKET_WIDTH", width)
    monkeypatch.setenv("TOKENOPS_ANTHROPIC_ADMIN_KEY", "sk-ant-admin-SECRET")
    user.poll(0, EXAMPLES["vendor-usage-anthropic"][0].call[-1].answer)
    query = user.vendor.received[0].url.params
    assert (query["bucket_width"], query["limit"]) == (width, limit)


def test_a_cancelled_plan_takes_its_figures_off_the_cards(user, monkeypatch):
    monkeypatch.setenv("CHUTES_API_KEY", "SECRET")
    user.poll(0, EXAMPLES["chutes-account"][0].call[0].answer)
    assert "Chutes" in user.run("glance")
    user.poll(15, (200, {}, b'{"subscription": false}'))
    assert user.run("plan headroom --json")["plans"] == []
    assert "Chutes" not in user.run("glance")


def test_a_count_has_no_cents(user, home, monkeypatch):
    set_up(case := EXAMPLES["coderabbit-cli"][0], home, monkeypatch)
    assert f": {case.figures[0].amount:.0f} reviews" in user.run("vendor-usage setup coderabbit")


def test_fireconnects_key_is_fetched_for_each_reading_and_never_kept(user, home):
    (helper := home / "fireconnect").write_text('#!/bin/sh\necho "SEC""RET-$1-$2"\n')
    helper.chmod(0o700)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(
        json.dumps({"apiKeyHelper": f"{helper} key export"})
    )
    verified = 200, {"X-Fireworks-Account-Id": "a"}, b"{}"
    user.poll(0, verified, (200, {}, b'{"lineItems": [{"totalCost": {"units": "3"}}]}'))
    assert set(user.sent("Authorization")) == {"Bearer SECRET-key-export"}
    assert {each.url.host for each in user.vendor.received} == {"api.fireworks.ai"}
    assert files_holding(home, "SECRET") == []

    helper.write_text("#!/bin/sh\necho Please log in; exit 1\n")
    assert user.poll(15) == 0
    last = polls.load()["fireworks-usage"]
    assert (last.detail, last.figures[0].amount) == ("FireConnect gave no key", 3)


def test_an_apps_sign_in_keeps_going_to_the_address_given_at_setup(user, home):
    (file := home / ".cache/huggingface/token").parent.mkdir(parents=True)
    file.write_text("SECRET")
    answer = EXAMPLES["huggingface-account"][0].call[0].answer
    user.run(
        "vendor-usage setup huggingface --use-app-login --base-url https://hub.example", answer
    )
    [checked] = user.vendor.received
    user.poll(15, answer)
    [polled] = user.vendor.received
    assert (checked.url.host, polled.url.host) == ("hub.example", "hub.example")
    assert (user.sent("Authorization"), files_holding(home, "SECRET")) == (
        ["Bearer SECRET"],
        ["token"],
    )


def test_a_clearance_goes_along_with_any_vendors_pasted_session(user):
    cookies = "WorkosCursorSessionToken=u%3A%3ASECRET; cf_clearance=c"
    answers = [call.answer for call in EXAMPLES["cursor-web"][0].call]
    command = f"curl https://cursor.com/api/usage -b '{cookies}; other=1'"
    user.run("vendor-usage setup cursor --paste-request", *answers, typed=command)
    assert set(user.sent("Cookie")) == {cookies}


def test_a_demand_to_log_in_points_to_the_session_until_that_is_read(user, monkeypatch):
    monkeypatch.setenv("ALIBABA_CODING_PLAN_API_KEY", "sk-sp-SECRET")
    user.poll(0, REFUSED, (200, {}, b'{"code": "ConsoleNeedLogin"}'))
    assert "signed out" in (shown := user.run("vendor-usage status"))
    assert "setup alibaba --paste-request" in shown
    assert [fault["state"] for fault in polls.vendor_faults()] == ["signed_out"]

    session = EXAMPLES["alibaba-web"][0]
    command = f"curl https://modelstudio.console.alibabacloud.com/ -b '{session.secret}'"
    answers = [call.answer for call in session.call]
    user.run("vendor-usage setup alibaba --paste-request", *answers, typed=command)
    assert polls.vendor_faults() == []


def test_a_key_for_a_plain_http_gateway_never_crosses_a_proxy(monkeypatch):
    info = EXAMPLES["litellm-account"][0].call[-1].reply.encode()
    with serving(reply(info)) as (gateway, asked), serving(reply(info)) as (proxy, relayed):
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        named = Credential("SECRET", base_url=gateway, named=True)
        polling.ask([Access(load("litellm-account"), named)])
    assert (asked, relayed) == (["/key/info"], [])


@pytest.mark.parametrize("key", ["me@example.com", "key_SECRET"])
def test_a_probe_shows_no_value(keyed, key):
    body = {key: {"id": "SECRET", "n": [1, 2.5, None]}, "five_hour": True}
    done = keyed.run("vendor-usage probe deepseek --json", (200, {}, json.dumps(body).encode()))
    inner = {"id": "<text>", "n": ["<number>", None]}
    assert done["shape"] == {"balance": {"<key 0>": inner, "five_hour": "<boolean>"}}
    assert keyed.exit_code == 1


def test_an_address_gets_the_key_only_once_it_answers_as_the_gateway(user, home):
    env = {"ANTHROPIC_BASE_URL": "https://llm.example/v1", "ANTHROPIC_AUTH_TOKEN": "SECRET"}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"env": env}))
    assert user.poll(0, (404, {}, b""))
    assert not any("SECRET" in str(each.headers.raw) for each in user.vendor.received)
    assert (user.exit_code, user.poll(300)) == (0, 0)


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_a_key_is_typed_unseen_and_the_daemon_goes_on_reading(monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", CLOCK)
    key, info = b"SECRET" * 1000, EXAMPLES["litellm-account"][0].call[-1].reply.encode()
    with serving(reply(info), reply(info.replace(b"12.84", b"20"))) as (url, asked):
        screen, keyboard = os.openpty()
        command = [sys.executable, "-Pm", "tokenops.cli", "vendor-usage", "setup", "litellm"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), keyboard)
        with subprocess.Popen([*command, "--base-url", url], **streams) as process:
            shown = b""
            while b"(not shown)" not in shown:
                shown += os.read(screen, 4096)
            os.write(screen, key + b"\n")
        assert (process.returncode, b"SECRET" in os.read(screen, 65536)) == (0, False)
        os.close(screen), os.close(keyboard)
        assert [each.credential.secret for each in in_use() if each.credential.secret] == [
            key.decode()
        ]

        monkeypatch.setenv("TOKENOPS_NOW", (START + timedelta(minutes=15)).isoformat())
        with running_daemon() as served:

            def shares():
                auth = {"Authorization": f"Bearer {served.token}"}
                plans = httpx.get(f"{served.url}/api/glance", headers=auth, timeout=60).json()[
                    "plans"
                ]
                return [window["used_percent"] for plan in plans for window in plan["windows"]]

            until(lambda: shares() == [50])
    assert asked == ["/key/info"] * 2
