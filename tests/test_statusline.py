"""The status line, on what the real client sent."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import psutil
import pytest

from loopback import reply, serving
from support import CAPTURES, ROOT, install, tokenops, tokenops_json
from tokenops.guards import limits, wrapped
from tokenops.guards.segments import Style
from tokenops.guards.statusline import output
from tokenops.pipelines.snapshot import renew_snapshot, write_snapshot
from tokenops.settings import snapshot
from tokenops.settings.config import config_path
from tokenops.settings.sign_ins import account_at
from tokenops.transforms.contracts.tables import Readings

PAYLOADS = ROOT / "fixtures/payloads/claude-code"
ASKED = 1798890946  # the plan payload's last response: Saturday 2 January 2027, 11:55:46 UTC
START = ASKED + 14
FIVE_HOUR_RESET = 1798898145  # 13:55:45
COMMAND = [sys.executable, "-P", "-m", "tokenops.cli", "statusline"]


@pytest.fixture(autouse=True)
def clock(home, monkeypatch):
    def pin(at):
        monkeypatch.setenv("TOKENOPS_NOW", datetime.fromtimestamp(at, UTC).isoformat())

    pin(START)
    monkeypatch.setenv("NO_COLOR", "1")
    time.tzset()
    return pin


def payload(name="statusLine-plan", **changes):
    """A captured payload; `a__b=1` sets a.b."""
    found = json.loads((PAYLOADS / f"{name}.json").read_text())
    for key, value in changes.items():
        *parents, last = key.split("__")
        place = found
        for parent in parents:
            place = place[parent]
        place[last] = value
    return found


def draw(given, wrap=None):
    return output(json.dumps(given).encode(), wrap, write_snapshot).decode().rstrip("\n")


def segment(given, word):
    return next((part for part in draw(given).split(" · ") if word in part), None)


def says(session, used, responses=1, asked=ASKED, resets_at=FIVE_HOUR_RESET):
    """The 5-hour segment, without its bar, as a session that has had so many responses draws it."""
    given = payload(
        session_id=session,
        rate_limits={"five_hour": {"used_percentage": used, "resets_at": resets_at}},
        cost__total_api_duration_ms=responses * 900,
        prompt_cache__expires_at=asked + 300,
    )
    found = segment(given, "5h")
    return found and found.lstrip("▰▱ ").partition(" ↻")[0]


def spooled(home, *keys):
    lines = [
        line
        for path in sorted(home.glob(".tokenops/spool/*"))
        for line in path.read_text().split("\n")
    ]
    rows = [json.loads(line) for line in lines if line]
    values = [tuple(row[key] for key in keys) for row in rows if row["type"] == "readings"]
    return [value[0] for value in values] if len(keys) == 1 else values


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def sign_in(path, person, workspace="w1"):
    who = {"accountUuid": person, "emailAddress": "a@example.com", "organizationUuid": workspace}
    write(path, json.dumps({"projects": {}, "oauthAccount": who}, indent=2))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("startup", "Opus 5.6 medium"),
        (
            "plan",
            "Opus 5.6 medium · ▰▰▰▰▱▱ 5h 62% left ↻13:55 · wk 41% left ↻Tue 11:55 · ctx 5% used"
            " · cache 95% hit, cold in 4m (12:00) · $0.07 value",
        ),
        (
            "limit-reached",
            "Sonnet 5.6 medium · ▱▱▱▱▱▱ 5h used up ↻13:57 · wk 41% left ↻Tue 11:57 · ctx 6% used"
            " · cache 95% hit, cold in 6m (12:02) · $0.40 value",
        ),
        ("api-key", "Opus 5.6 medium · ctx 7% used · cache 93% hit, cold in 6m (12:02) · $0.32"),
    ],
)
def test_the_line_for_each_captured_payload(name, line):
    assert draw(payload(f"statusLine-{name}")) == line


def test_a_subagent_gets_a_row():
    given = payload("subagentStatusLine")
    given["tasks"] += [None, {"name": "no id"}, {"id": "b", "name": "x\x1b[2J\n", "effort": "low"}]
    assert list(map(json.loads, draw(given).split("\n"))) == [
        {
            "id": "a6e9b0a5463c25e0b",
            "content": "Review calc · claude-haiku-5-5 · ctx 2% used of 1M",
        },
        {"id": "b", "content": "x\ufffd[2J\ufffd · low"},
    ]


@pytest.mark.parametrize(("used", "code"), [(59, 32), (60, 33), (79, 33), (80, 31)])
def test_a_window_turns_amber_then_red(used, code, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "")
    line = draw(payload(rate_limits__seven_day__used_percentage=used))
    assert f"\x1b[{code}mwk {100 - used}% left\x1b[0m" in line


@pytest.mark.parametrize(
    ("after", "words"), [(255, "cold in 45s (12:00)"), (300, "cold"), (9000, "cold")]
)
def test_the_prompt_cache_counts_down(after, words, clock):
    clock(ASKED + after)
    assert segment(payload(), "cache") == f"cache 95% hit, {words}"


def usage(tokens, percent, size=1_000_000, **changes):
    used = {"input_tokens": 24, "cache_read_input_tokens": tokens - 24, "output_tokens": 900}
    window = {"current_usage": used, "used_percentage": percent, "context_window_size": size}
    return payload(context_window=window, **changes)


@pytest.mark.parametrize(
    ("given", "setting", "words"),
    [
        pytest.param(usage(101_024, 25), None, "ctx 25% used", id="the client's own default"),
        pytest.param(usage(101_024, 40), 250_000, "ctx 40% used of 250k", id="a client that knows"),
        pytest.param(usage(101_024, 10), 250_000, "ctx 40% used of 250k", id="one that does not"),
        pytest.param(usage(300_000, 100, 200_000), None, "ctx 30% used of 1M", id="a wrong size"),
        pytest.param(usage(300_000, 100, 200_000), 500_000, "ctx 60% used of 500k", id="both"),
        pytest.param(
            usage(100_000, 50, 200_000), 500_000, "ctx 50% used of 200k", id="small model"
        ),
        pytest.param(
            usage(100_000, 50, 200_000, model__id="claude-opus-5-6[1m]"),
            None,
            "ctx 10% used of 1M",
            id="a long model by name",
        ),
        pytest.param(payload("statusLine-startup"), 250_000, None, id="no response yet"),
    ],
)
def test_context_is_measured_against_where_it_is_compacted(given, setting, words, home):
    write(home / ".claude/settings.json", json.dumps({"autoCompactWindow": setting}))
    assert segment(given, "ctx") == words


def test_the_nearest_compaction_setting_counts(home, monkeypatch):
    given, seen = usage(100_000, 10, workspace__project_dir=str(home / "app")), []
    files = {
        ".claude/settings": 800,
        "app/.claude/settings": 500,
        "app/.claude/settings.local": 400,
    }
    for name, thousands in files.items():
        write(home / f"{name}.json", json.dumps({"autoCompactWindow": thousands * 1000}))
        seen.append(segment(given, "ctx").rpartition(" ")[2])
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "200000")
    assert [*seen, segment(given, "ctx")] == ["800k", "500k", "400k", "ctx 50% used of 200k"]


def test_no_figure_from_before_a_compaction_is_shown(home):
    answer = {"type": "assistant", "message": {"content": 'the line says "compact_boundary"'}}
    boundary = {"type": "system", "subtype": "compact_boundary"}
    summary = {"type": "user", "message": {"content": 'a summary of what "assistant" did'}}
    given, lines, seen = usage(380_000, 95, transcript_path=str(home / "s.jsonl")), "", []
    for line in (answer, boundary, summary, answer):
        write(home / "s.jsonl", lines := lines + json.dumps(line) + "\n")
        seen.append(segment(given, "ctx"))
    assert seen == ["ctx 95% used", "ctx compacted", "ctx compacted", "ctx 95% used"]


def test_only_a_changed_reading_is_spooled(home, clock):
    for second, (used, responses) in enumerate([(38, 1), (38, 1), (38, 2), (39, 3), (39, 3)]):
        clock(START + second)
        says("a", used, responses, resets_at=FIVE_HOUR_RESET + second * 0.4)
    assert spooled(home, "used_percent", "at") == [(38, ASKED * 1000), (39, (START + 3) * 1000)]


@pytest.mark.parametrize(
    ("redraws", "shown", "kept"),
    [
        pytest.param([("idle", 20), ("a", 60), ("idle", 20)], 40, [20, 60], id="an idle terminal"),
        pytest.param([("a", 60), ("idle", 20)], 40, [60], id="one never seen before"),
        pytest.param([("a", 60), ("a", 2, 2)], 98, [60, 2], id="an early reset"),
        pytest.param(
            [("idle", 60), ("a", 60), ("a", 2, 2), ("idle", 60)],
            98,
            [60, 2],
            id="a higher figure from before an early reset",
        ),
        pytest.param([("a", 2), ("idle", 60, 1, ASKED - 99)], 98, [2], id="the same, never seen"),
        pytest.param(
            [("b", 20), ("a", 60), ("b", 20, 2, ASKED + 5)],
            80,
            [20, 60, 20],
            id="an old figure again, from a new response",
        ),
        pytest.param(
            [("b", 50), ("a", 60, 1, ASKED + 9), ("b", 58, 2, ASKED + 5)],
            40,
            [50, 60],
            id="a slow response that was overtaken",
        ),
        pytest.param([("a", 99), ("a", 100)], 0, [99, 100], id="a refusal, which costs nothing"),
    ],
)
def test_arriving_later_is_not_being_newer(redraws, shown, kept, home):
    last = [says(*redraw) for redraw in redraws][-1]
    assert last == (f"5h {shown}% left" if shown else "5h used up")
    assert spooled(home, "used_percent") == kept


@pytest.mark.parametrize("seed", range(5))
def test_every_terminal_shows_the_figure_of_the_last_response(seed, home, clock):
    rng, used, sessions, changes = random.Random(seed), 0, {}, []
    for now in range(START, START + 120):
        clock(now)
        name = rng.choice("abcd")
        if name not in sessions or rng.random() < 0.3:
            used = rng.randrange(3) if rng.random() < 0.1 else min(99, used + rng.randrange(4))
            sessions[name] = (used, now - ASKED, now)
            changes += [used] * (changes[-1:] != [used])
        assert says(name, *sessions[name]) == f"5h {100 - used}% left"
    assert spooled(home, "used_percent") == changes


def test_a_window_past_its_reset_shows_as_reset_until_there_is_a_new_one(home, clock):
    says("idle", 90)
    clock(FIVE_HOUR_RESET)
    assert (says("idle", 90), says("never seen", 95)) == ("5h reset", "5h reset")
    assert segment(payload(session_id="idle", rate_limits={}), "5h") == "5h reset"
    says("a", 1, asked=FIVE_HOUR_RESET, resets_at=FIVE_HOUR_RESET + 18_000)
    assert says("idle", 90) == "5h 99% left"
    assert spooled(home, "used_percent") == [90, 1]


@pytest.mark.parametrize(
    ("used", "words", "kept"),
    [
        (1790000000, None, []),
        (-1, None, []),
        (float("nan"), None, []),
        ("38", None, []),
        (True, None, []),
        (None, None, []),
        (1.0, "5h 99% left", [1]),
        (0.38, "5h 99% left", [0.38]),
        (42.4, "5h 57% left", [42.4]),  # rounded down, as in the glance
        (99.7, "5h 1% left", [99.7]),
        (101, "5h used up", [100]),
    ],
)
def test_a_share_is_a_percentage_or_nothing(used, words, kept, home):
    assert (says("a", used), spooled(home, "used_percent")) == (words, kept)


@pytest.mark.parametrize(
    ("period", "words", "dollars"),
    [("monthly", " of $300.00", (120, 300)), ("weekly", "", (None, None))],
)
def test_a_gateways_spend_limit(period, words, dollars, home):
    limit = {"used_percentage": 40, "resets_at": 1801440000, "used_usd": 120, "limit_usd": 300}
    line = draw(payload(rate_limits={"spend_limit": limit | {"period": period}}))
    assert f"spend 60% left{words} ↻1 Feb" in line
    assert line.endswith("$0.07")
    assert spooled(home, "kind", "amount_usd", "limit_usd") == [("spend", *dollars)]


@pytest.mark.parametrize("other", [("p2", "w1"), ("p1", "w2")])
def test_nothing_carries_over_to_another_sign_in(other, home):
    sign_in(home / ".claude.json", "p1")
    says("a", 60)
    sign_in(home / ".claude.json", *other)
    assert [says("a", 60), says("a", 60)] == [None, None]
    assert says("b", 5) == says("a", 60) == "5h 95% left"
    (used, first), (then, second) = spooled(home, "used_percent", "account")
    assert (used, then, first == second) == (60, 5, False)


def test_two_profiles_keep_their_own_windows(home, monkeypatch):
    for name, used in [("work", 60), ("own", 20), ("work", 60)]:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / name))
        assert says(name, used) == f"5h {100 - used}% left"
    assert len(set(spooled(home, "account"))) == 2


def test_an_account_is_the_same_however_its_file_is_laid_out(home):
    who, found = {"accountUuid": "p", "organizationUuid": "w"}, set()
    for document in (
        {"oauthAccount": who},
        {"cache": {"oauthAccount": {"accountUuid": "other"}}, "oauthAccount": who},
        {"history": ['"oauthAccount": null'], "oauthAccount": {"note": "é" * 20_000} | who},
    ):
        write(home / ".claude.json", json.dumps(document))
        found.add(account_at("claude-code", str(home / ".claude/projects")))
    write(home / ".claude.json", '{"oauthAccount": null}')
    assert len(found) == 1
    assert account_at("claude-code", str(home / ".claude")) not in found


def test_readings_reach_the_lake_under_the_account_of_the_turns(home, clock):
    install(CAPTURES / "claude-code-2.1.358", home)
    sign_in(home / ".claude.json", "p1")
    draw(payload())
    clock(START + 86_400)
    [turns] = tokenops_json("sql", "select distinct account from turns")
    stored = pl.read_parquet(home / ".tokenops/lake/readings/*/*.parquet")
    Readings.validate(stored)
    same = {"provider": "anthropic", "kind": "window", "series": "claude", "harness": "claude-code"}
    same |= {"source": "claude-code-statusline", "session_id": payload()["session_id"], **turns}
    assert stored.select(list(same)).unique().to_dicts() == [same]
    figures = stored.select("window_minutes", "used_percent", pl.col("resets_at").dt.epoch("s"))
    assert sorted(figures.rows()) == [(300, 38, FIVE_HOUR_RESET), (10_080, 59, 1799150145)]


def test_state_stays_bounded(home, monkeypatch):
    for number in range(limits.SESSIONS_KEPT * 2):
        monkeypatch.setenv("TOKENOPS_ANYTHING", str(number // 8))
        says(f"../{number}", 38)
    assert len(os.listdir(home / ".tokenops/statusline/sessions")) <= limits.SESSIONS_KEPT
    assert len(os.listdir(home / ".tokenops/cache/snapshots")) <= snapshot.KEPT
    assert spooled(home, "used_percent") == [38]


@pytest.mark.parametrize("damage", ["", "[1", '{"figures": 3, "five_hour": {"used": "x"}}'])
def test_damaged_state_is_made_again(damage, home):
    says("a", 38)
    for path in home.glob(".tokenops/**/*.json"):
        path.write_text(damage)
    assert says("a", 39, 2) == "5h 61% left"


def test_the_line_is_drawn_where_nothing_can_be_written(home):
    (home / ".tokenops").write_text("a file in the folder's place")
    assert says("a", 38) == "5h 62% left"


def test_a_config_edited_by_hand_takes_effect_at_once(home):
    given, seen = payload(cost__total_cost_usd=10), []
    for text in (
        "money: {currency: EUR, per_usd: 0.8}",
        "money: {currency: EUR, per_usd: 0.9}",
        "money: {currency: JPY, per_usd: 150}",
        "money: {currency: EUR}",
        "money: [",
        "statusline: {enabled: false}",
    ):
        write(config_path(), text)
        os.utime(config_path(), (1, 1))
        seen.append(draw(given).rpartition(" · ")[2])
    amounts = ["8.00 EUR value", "9.00 EUR value", "1,500 JPY value", "$10.00 value"]
    assert seen == [*amounts, "config error: tokenops config show", ""]


def test_with_storage_off_nothing_is_spooled(home, monkeypatch):
    monkeypatch.setenv("TOKENOPS_STORAGE_ENABLED", "false")
    assert (says("a", 38), spooled(home, "at")) == ("5h 62% left", [])


def test_a_refresh_fetches_the_rate_and_a_redraw_never_does():
    rates = b'<r><Cube time="2027-01-01"><Cube currency="USD" rate="1.25"/></Cube></r>'
    given = payload(cost__total_cost_usd=10)
    with serving(reply(rates)) as (url, _):
        write(config_path(), f"money: {{currency: EUR, rate_url: '{url}'}}")
        assert segment(given, "value") == "$10.00 value"
        renew_snapshot()
    assert segment(given, "value") == "8.00 EUR value"


def test_a_reset_is_on_the_users_day(clock):
    clock(datetime(2026, 2, 28, tzinfo=UTC).timestamp())
    resets_at = datetime(2026, 3, 3, 2, tzinfo=UTC).timestamp()
    given = payload(rate_limits={"seven_day": {"used_percentage": 1, "resets_at": resets_at}})
    by_variable = tokenops("statusline", stdin=json.dumps(given), TZ="America/Los_Angeles")
    write(config_path(), "timezone: America/Los_Angeles")
    assert "↻Mon 18:00" in by_variable.stdout
    assert "↻Mon 18:00" in draw(given)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "America/St_Johns"])
def test_the_snapshot_holds_each_clock_change(zone):
    write(config_path(), f"timezone: {zone}")
    compiled, midnight = write_snapshot(), datetime(2027, 1, 3, tzinfo=UTC)
    for moment in (midnight + timedelta(minutes=30 * step) for step in range(48 * 250)):
        shown = Style(compiled, moment.timestamp(), colour=False).when(moment.timestamp())
        assert shown == f"{moment.astimezone(ZoneInfo(zone)):%H:%M}"


def test_a_null_or_wrong_field_costs_only_its_own_segment():
    def keys(value, above=()):
        for name, inner in value.items() if isinstance(value, dict) else ():
            yield (key := (*above, name))
            yield from keys(inner, key)

    for key in keys(payload()):
        for wrong in (None, "\ud800\0", [], -1, 1e400):
            line = draw(payload(**{"__".join(key): wrong}))
            assert ("95% hit" if key[0] == "model" else "Opus 5.6") in line, (key, wrong)


@pytest.mark.parametrize(
    "given", [b"", b"\xff\xfe\x00", b'{"model":', b"null", b"[" * 100_000], ids=range(5)
)
def test_garbage_draws_nothing_and_exits_0(given):
    done = subprocess.run([*COMMAND, "--from-another-version"], input=given, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("redirect", ["<&-", ">&-", ">/dev/full"])
def test_a_broken_stream_exits_0(redirect):
    shell = ["sh", "-c", f'"$@" {redirect}', "sh", *COMMAND]
    done = subprocess.run(shell, input=json.dumps(payload()).encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_line_is_utf_8_whatever_the_locale():
    done = tokenops("statusline", stdin=json.dumps(payload()), PYTHONIOENCODING="cp1252")
    assert "▰▰▰▰▱▱ 5h 62% left ↻13:55" in done.stdout


def test_a_redraw_loads_little_and_opens_no_history(home):
    tokenops("config", "set", "timezone", "Asia/Tokyo")
    watch = (
        "import sys; sys.addaudithook(lambda event, args: print(event, args[0], file=sys.stderr)"
        " if event in ('import', 'open', 'os.scandir') or event.startswith('socket') else None);"
        "sys.argv[1:] = ['statusline', '--wrap', 'true']; import tokenops.cli.main as m; m.main()"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", watch],
        input=json.dumps(payload()),
        capture_output=True,
        encoding="utf-8",
    )
    assert "↻22:55" in done.stdout
    heavy = ("typer", "msgspec", "subprocess", "hashlib", "zoneinfo", "dataclasses", "typing")
    unwanted = [*(f"import {name}\n" for name in heavy), "socket", "scandir", ".tokenops/lake"]
    assert [word for word in [*unwanted, "settings/paths"] if word in done.stderr] == []


def test_a_wrapped_line_gets_the_same_input_and_comes_second(home):
    given = payload("statusLine-startup", session_name="é" * 200_000)
    assert draw(given, "cat > ~/seen; echo one; echo two") == "Opus 5.6 medium\none\ntwo"
    assert (home / "seen").read_text() == json.dumps(given)
    assert draw(given, "no-such-command") == "Opus 5.6 medium"
    assert output(b"garbage", "cat", write_snapshot) == b"garbage\n"


def ends(pid_file):
    """Whether the process is gone within ten seconds."""
    for _ in range(1000):
        try:
            if psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize("closing", ["", "exec >&-;"])
def test_a_wrapped_line_that_hangs_is_ended_with_its_children(closing, home, monkeypatch):
    monkeypatch.setattr(wrapped, "SECONDS", 0.5)
    started, command = time.monotonic(), f"echo so far; {closing} sleep 30 & echo $! > ~/pid; wait"
    assert draw(payload("statusLine-startup"), command) == "Opus 5.6 medium\nso far"
    assert time.monotonic() - started < 15
    assert ends(home / "pid")


def test_a_wrapped_line_ends_when_the_redraw_is_killed(home):
    command = [*COMMAND, "--wrap", "sleep 30 & echo $! > ~/draft; mv ~/draft ~/pid; wait"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as redraw:
        while not (home / "pid").exists() and redraw.poll() is None:
            time.sleep(0.01)
        redraw.send_signal(signal.SIGKILL)
    assert ends(home / "pid")


def test_a_wrapped_line_that_never_stops_printing_is_cut():
    assert len(wrapped.output_of("yes", b"")) == wrapped.MOST_BYTES
