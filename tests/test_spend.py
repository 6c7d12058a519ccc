"""`spend`: its cuts, its windows and its totals."""

import csv
import io
import json
import re
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import msgspec
import pytest

from spending import MILLION, OPUS, configure, shown, spend, worth
from support import CAPTURES, DAY, HOUR, NOW, TOKENS, install, run_of, tokenops, tokenops_json
from tokenops.reports.answer import answer
from tokenops.reports.registry import REPORTS
from tokenops.reports.spend.options import SpendOptions
from tokenops.reports.work.options import CheckupOptions
from tokenops.settings.cuts import CUTS
from tokenops.settings.errors import UsageError

SUMMED = ("turns", *TOKENS, "unpriced_turns", "api_equivalent_usd")
UNKNOWN = {"model": "no-such-model", "input_tokens": MILLION}


def report(command, options):
    entry = next(each for each in REPORTS if each.command == command)
    return msgspec.to_builtins(answer(entry, options))


def values(result):
    return [(row.key, row.api_equivalent_usd) for row in result.rows]


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def added(rows, name):
    known = [row[name] for row in rows if row[name] is not None]
    return sum(known) if known else None


@pytest.mark.parametrize("capture", sorted(CAPTURES.glob("*/")), ids=lambda path: path.name)
def test_spend_agrees_with_checkup_and_the_truth(capture, home):
    truth = install(capture, home)
    checkup = report("checkup", CheckupOptions())
    result = report("spend", SpendOptions(top=0))
    assert result["window"] == checkup["window"]
    assert {name: result["total"][name] for name in SUMMED} == pytest.approx(checkup["total"])
    assert {row["key"]: row["api_equivalent_usd"] for row in result["rows"]} == pytest.approx(
        {row["model"]: row["api_equivalent_usd"] for row in checkup["usage"]}
    )
    counts = {row["key"]: {n: row[n] for n in ("turns", *TOKENS)} for row in result["rows"]}
    assert counts == truth["models"]


def random_turn(rng):
    repository = rng.choice([None, "/a/app", "/b/app", "/a/shop"])
    return {name: rng.randrange(10**6) for name in TOKENS} | {
        "time": NOW - timedelta(minutes=rng.randrange(-100, 90 * 1440)),
        "model": rng.choice([OPUS, OPUS, "no-such-model", None]),
        "provider": rng.choice(["anthropic", "bedrock"]),
        "harness": rng.choice(["codex", "pi"]),
        "session_id": f"s{rng.randrange(9)}",
        "subagent_id": rng.choice([None, "x", "y"]),
        "repository": repository,
        "remote": "acme/shop" if repository == "/a/shop" else None,
        "directory": repository,
        "branch": rng.choice([None, "main", "fix/tax"]),
        "account": rng.choice("abc"),
        "machine": rng.choice("mn"),
        "credential": rng.choice([None, "plan", "metered"]),
    }


def slow_key(turn, by, zone):
    day = turn["time"].astimezone(ZoneInfo(zone)).date()
    names = {"/a/app": "app (a)", "/b/app": "app (b)", "/a/shop": "acme/shop"}
    return {
        "day": str(day),
        "week": str(date.fromisocalendar(*day.isocalendar()[:2], 1)),
        "month": f"{day:%Y-%m}",
        "session": turn["session_id"],
        "subagent": turn["subagent_id"],
        "workflow": f"{turn['harness']}:{turn['session_id']}",
        "repo": names.get(turn["repository"]),
        "project": "upkeep" if turn["branch"] == "fix/tax" else None,
        "client": "Acme" if turn["remote"] else None,
        "cost_center": "7" if turn["harness"] == "pi" else None,
    }.get(by, turn.get(by))


def slow_figures(turn):
    rates = dict(zip(TOKENS, (5, 25, 0.5, 6.25), strict=True))
    value = sum(turn[n] * rates[n] for n in TOKENS) / 1e6 if turn["model"] == OPUS else None
    billed = {"plan": 0, "metered": value}.get(turn["credential"])
    return {name: turn[name] for name in TOKENS} | {
        "turns": 1,
        "api_equivalent_usd": value,
        "unpriced_turns": value is None,
        "billed_usd": billed,
        "unknown_billed_turns": billed is None,
        "plan_covered_usd": value if turn["credential"] == "plan" else None,
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_cut_matches_a_plain_loop_and_sums_to_the_same_total(seed):
    rng = Random(seed)
    configure(
        "allocation: {rules: [{branch_prefix: fix, tags: {project: upkeep}},"
        " {repo: acme/*, tags: {client: Acme}}, {harness: pi, tags: {cost_center: 7}}]}"
    )
    turns = [random_turn(rng) for _ in range(150)]
    zone = ("America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati", "Etc/GMT+12")[seed]
    inside = [(t, slow_figures(t)) for t in turns if NOW - 70 * DAY <= t["time"] < NOW]
    names = inside[0][1]
    total = {name: added([figures for _, figures in inside], name) for name in names}
    for by in CUTS:
        groups = defaultdict(list)
        for turn, figures in inside:
            groups[slow_key(turn, by, zone)].append(figures)
        top = rng.randrange(4)
        result = msgspec.to_builtins(spend(turns, by=by, since="70d", tz=zone, top=top))
        assert len(result["rows"]) == min(top or len(groups), len(groups))
        for row in result["rows"]:
            expected = {name: added(groups[row["key"]], name) for name in names}
            assert {name: row[name] for name in names} == pytest.approx(expected)
        parts = [*result["rows"], *filter(None, [result["others"]])]
        assert {name: added(parts, name) for name in names} == pytest.approx(total)
        assert result["total"] == pytest.approx(total)


def test_one_subagent_or_workflow_is_counted_alone_and_named():
    turns = [worth(1), worth(2, subagent_id="x"), worth(4, subagent_id="y", workflow_id="w")]
    agent, workflow = spend(turns, agent_id="x"), spend(turns, workflow_id="claude-code:s1")
    assert (agent.total.api_equivalent_usd, workflow.total.api_equivalent_usd) == (2, 3)
    assert "Only subagent x" in shown(agent)


def test_the_five_dearest_are_shown_and_the_rest_are_one_line():
    turns = [worth(usd, branch=f"b{usd}") for usd in (3, 7, 1, 5, 6, 2, 4)]
    result = spend([UNKNOWN | {"branch": "unpriced"}, *turns], by="branch")
    assert [row.key for row in result.rows] == ["b7", "b6", "b5", "b4", "b3"]
    assert re.search(r"\(3 others\) +3 +1\.6M +\$3\.00\+\nTotal +8 .* \$28\.00\+", shown(result))
    assert spend(turns, by="branch", top=7).others is None


def test_billed_money_and_plan_covered_value_stay_apart():
    turns = [worth(40, credential="plan"), worth(2, credential="metered"), worth(100)]
    text = shown(spend(turns))
    assert re.search(r"API VALUE +BILLED\n.* \$142\.00 +\$2\.00\+\n", text)
    assert re.search(r"Plan-covered +\$40\.00 .*\nBilled +\$2\.00\+ .*unknown for 1 turn", text)
    assert "$42.00" not in text


def test_a_bill_is_unknown_while_nothing_says_who_pays():
    billed = run_of(turns=[worth(5)])["billed_turns"].collect()
    assert billed.select("basis", "billed_usd").rows() == [(None, None)]
    text = shown(spend([worth(5)]))
    assert re.search("Billed +unknown", text)
    assert "BILLED" not in text


@pytest.mark.parametrize(
    ("zone", "by", "days"),
    [
        pytest.param("UTC", "day", {"2026-03-03T02:00": "2026-03-03"}, id="UTC"),
        pytest.param("America/Los_Angeles", "day", {"2026-03-03T02:00": "2026-03-02"}, id="west"),
        pytest.param(
            "Europe/Berlin",
            "day",
            {
                "2026-03-28T22:59:59.999": "2026-03-28",
                "2026-03-28T23:00": "2026-03-29",
                "2026-03-29T21:59": "2026-03-29",
                "2026-03-29T22:00": "2026-03-30",
            },
            id="23 hours",
        ),
        pytest.param(
            "Europe/Berlin",
            "day",
            {
                "2026-10-24T22:00": "2026-10-25",
                "2026-10-25T22:59": "2026-10-25",
                "2026-10-25T23:00": "2026-10-26",
            },
            id="25 hours",
        ),
        pytest.param(
            "America/Santiago",
            "day",
            {"2025-09-07T03:59": "2025-09-06", "2025-09-07T04:00": "2025-09-07"},
            id="no midnight",
        ),
        pytest.param(
            "Pacific/Apia",
            "day",
            {"2011-12-30T09:59": "2011-12-29", "2011-12-30T10:00": "2011-12-31"},
            id="no such day",
        ),
        pytest.param(
            "Asia/Tokyo",
            "week",
            {"2026-12-27T14:59": "2026-12-21", "2027-01-02T00:00": "2026-12-28"},
            id="a week across the new year",
        ),
        pytest.param(
            "Asia/Tokyo",
            "month",
            {"2026-12-31T14:59": "2026-12", "2026-12-31T15:00": "2027-01"},
            id="months",
        ),
    ],
)
def test_periods_run_between_local_midnights(zone, by, days):
    turns = [{"input_tokens": 2**n, "time": at(moment)} for n, moment in enumerate(days)]
    expected = defaultdict(int)
    for n, key in enumerate(days.values()):
        expected[key] += 2**n
    result = spend(turns, by=by, since="all", tz=zone)
    assert [(row.key, row.tokens) for row in result.rows] == list(expected.items())
    if by == "day":  # a date given as a bound is the same day
        for day, tokens in expected.items():
            assert spend(turns, since=day, until=day, tz=zone).total.tokens == tokens


def test_the_view_lists_idle_periods_and_draws_bars_to_scale():
    turns = [worth(8, time=NOW - 3 * DAY), worth(4), worth(0.001, time=NOW - DAY)]
    result = spend(turns, by="day", since="2026-12-30", until="2027-06-01")
    assert len(result.rows) == 3
    lines = [line.split() for line in shown(result).splitlines() if line.startswith("20")]
    assert [(line[0], *line[3:]) for line in lines] == [
        ("2026-12-30", "$0.00"),
        ("2026-12-31", "$8.00", "█" * 24),
        ("2027-01-01", "$0.00"),
        ("2027-01-02", "<$0.01", "▏"),
        ("2027-01-03", "$4.00", "█" * 12),
    ]
    assert "\n2026-12-30" not in shown(spend(turns, by="day", since="all"))
    assert values(spend(turns, by="day", top=2)) == [("2026-12-31", 8), ("2027-01-03", 4)]


def test_a_window_cuts_turns_and_not_whole_sessions():
    turns = [worth(100, time=at("2026-12-04T10:00")), worth(10, time=at("2026-12-14T10:00"))]
    for since in ("2026-12-14", "20261214", "2026-12-14T11:00:00+01:00", "21d"):
        assert values(spend(turns, by="session", since=since)) == [("s1", 10)]
    assert values(spend(turns, by="session", since="all", until="2026-12-04")) == [("s1", 100)]


SESSIONS = [
    worth(1, session_id="abc", time=NOW - 400 * DAY),
    worth(2, session_id="abc", subagent_id="helper"),
    worth(4, session_id="abcd"),
    worth(8, session_id="xyz-1"),
]


@pytest.mark.parametrize(
    ("options", "session", "usd"),
    [
        pytest.param({"session": "abc"}, "abc", 3, id="a whole id, for its whole life"),
        pytest.param({"session": "x"}, "xyz-1", 8, id="a prefix"),
        pytest.param({"session": "abc", "since": "7d"}, "abc", 2, id="since"),
        pytest.param({"session": "abc", "until": "7d"}, "abc", 1, id="until"),
    ],
)
def test_one_session(options, session, usd):
    result = spend(SESSIONS, **options)
    assert (result.session, result.total.api_equivalent_usd) == (session, usd)


@pytest.mark.parametrize(
    ("prefix", "cause"), [("ab", r"2 sessions.*\n +abc\n +abcd"), (".", "no session")]
)
def test_a_prefix_must_name_one_session(prefix, cause):
    with pytest.raises(UsageError, match=cause):
        spend(SESSIONS, session=prefix)


def test_rows_say_whose_they_are():
    long = "01a2d63e-3259-7c0"
    turns = [
        worth(3, session_id=long + "0", remote="acme/later", harness="codex", account="a2"),
        worth(3, session_id=long + "0", remote="acme/shop", harness="codex", time=NOW - 2 * HOUR),
        worth(3, session_id=long + "0", harness="codex", time=NOW - 3 * HOUR, directory=None),
        worth(1, session_id=long + "1", subagent_id="helper", account="a3"),
    ]
    assert f"{long}0 · Codex · acme/shop " in shown(spend(turns, by="session"))
    assert re.findall(r"a\d · \w+", shown(spend(turns, by="account"))) == [
        "a1 · Codex",
        "a2 · Codex",
        "a3 · Claude",
    ]
    assert re.search(
        r"\(main agent\) +3.*\nhelper · Claude Code · in 01a2d63e-3259 ",
        shown(spend(turns, by="subagent")),
    )


def test_a_tag_cut_says_how_much_is_tagged_and_why_not():
    configure("allocation: {rules: [{dir: /work, tags: {client: Acme}}]}")
    turns = [worth(30), worth(30, session_id="s2"), worth(15, directory="/play")]
    result = spend([*turns, worth(5, directory=None)], by="client", top=1)
    assert (result.rows[0].key, result.rows[0].sessions) == ("Acme", 2)
    assert (
        "75% of the work carries a client, by API value.\n"
        "Untagged: $20.00 in 2 turns.\nOf that, with no directory recorded: $5.00 in 1 turn."
    ) in shown(result)
    unpriced = shown(spend([UNKNOWN, UNKNOWN | {"directory": "/play"}], by="client"))
    assert "50% of the work carries a client, by turns.\nUntagged: 1 turn." in unpriced
    assert "(untagged)" in unpriced


@pytest.mark.parametrize(
    ("named", "turns"), [(None, 1), (["mcp-session"], 2), (["mcp-session, mcp-session,"], 2)]
)
def test_pings_count_only_when_asked_for(named, turns):
    assert spend([worth(1), {"source": "mcp-session"}], include_source=named).total.turns == turns


@pytest.mark.parametrize("by", CUTS)
def test_no_turns_is_no_value_rather_than_zero(by):
    result = spend([], by=by, forecast=True)
    assert (result.rows, result.total.turns, result.total.api_equivalent_usd) == ([], 0, None)
    assert "No turns" in shown(result)


@pytest.mark.parametrize("by", ["model", "day", "session", "client"])
def test_the_view_fits_80_columns_and_shows_names_as_text(by):
    configure("money: {currency: IDR, per_usd: 16000}")
    name = "[/red]\x1b[2J" + "w" * 90
    turn = worth(10**6, session_id=name, remote=name, credential="metered")
    text = shown(spend([turn, UNKNOWN | {"model": name}], by=by))
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert re.search(r"Total .* 16,000,000,000\+ IDR +16,000,000,000\+ IDR", text)
    assert ("[/red]" in text) == (by in ("model", "session"))


def transcript(home, name, directory, *models):
    lines = [
        {"type": "assistant", "sessionId": name, "cwd": str(directory)}
        | {"timestamp": "2027-01-03T02:00:00Z"}
        | {"message": {"id": f"{name}{n}", "model": model, "usage": {"input_tokens": MILLION}}}
        for n, model in enumerate(models)
    ]
    path = home / f".claude/projects/p/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_a_worktree_joins_its_repository_and_home_swallows_nothing(home):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=home, check=True, capture_output=True)

    for folder in (".", "work/my-app", "play/my-app"):
        git("init", folder)
    git("-C", "work/my-app", "commit", "--allow-empty", "-m", "start")
    git("-C", "work/my-app", "worktree", "add", str(home / "trees/tax"))
    for n, folder in enumerate(("work/my-app", "trees/tax", "play/my-app", "notes")):
        transcript(home, f"s{n}", home / folder, OPUS)
    rows = report("spend", SpendOptions(by="repo"))["rows"]
    expected = {"my-app (work)": 2, "my-app (play)": 1, "notes": 1}
    assert {row["key"]: row["turns"] for row in rows} == expected


def test_two_config_directories_are_two_accounts(home):
    transcript(home / "a", "s1", "/work", OPUS, OPUS)
    transcript(home / "b", "s2", "/work", OPUS)
    roots = "[~/a/.claude/projects, ~/b/.claude/projects]"
    configure(f"vendor_usage: {{claude_code_jsonl: {{root: {roots}}}}}")
    rows = report("spend", SpendOptions(by="account"))["rows"]
    assert [(row["harness"], row["turns"]) for row in rows] == [
        ("claude-code", 2),
        ("claude-code", 1),
    ]


def test_names_that_look_like_formulas_stay_text_in_csv(home):
    names = ["=1+1", "+1", "-2", "@SUM(A1)"]
    transcript(home, "s", "/work", OPUS, *names, "zz")
    configure("allocation: {rules: [{tags: {client: '=cmd|x'}}]}")
    rows = list(csv.DictReader(io.StringIO(tokenops("spend", "--csv").stdout)))
    assert [row["key"] for row in rows] == [OPUS, *sorted("'" + n for n in names), "(others)"]
    assert [row["api_equivalent_usd"] for row in rows] == ["5.0", *[""] * 5]
    assert "\n'=cmd|x,1,6," in tokenops("spend", "--by", "client", "--csv").stdout


def test_json_on_a_system_with_no_zone_database(home):
    transcript(home, "s", "/work", OPUS)
    zone = "America/Los_Angeles"
    result = tokenops_json("spend", "--by", "day", "--tz", zone, own_process=True, PYTHONTZPATH="")
    assert (result["by"], result["timezone"], result["others"]) == ("day", zone, None)
    assert result["rows"] == [result["total"] | {"key": "2027-01-02"}]
    assert result["total"] == dict.fromkeys(SUMMED, 0) | {
        "turns": 1,
        "input_tokens": MILLION,
        "api_equivalent_usd": 5,
        "billed_usd": None,
        "plan_covered_usd": None,
        "unknown_billed_turns": 1,
    }


def test_json_loads_no_library_that_it_does_not_use(home, monkeypatch):
    transcript(home, "s", "/work", OPUS)
    monkeypatch.delenv("TZ")
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", "spend", "--json"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "polars" in loaded
    assert loaded & {"rich", "statsmodels", "httpx", "numpy", "tzlocal", "pandera"} == set()


@pytest.mark.parametrize(
    "options",
    [
        {"by": "colour"},
        {"top": -1},
        {"top": 10**30},
        {"since": "2026-02-30"},
        {"since": "2026-03-02", "until": "2026-03-01"},
        {"until": "soon"},
        {"tz": "Mars/Base"},
        {"session": " "},
        {"session": "a", "forecast": True},
        {"forecast_days": 0},
        {"include_source": ["mcp-session,mpc"]},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_before_anything_is_read(options):
    with pytest.raises(UsageError, match="--" + next(iter(options)).replace("_", "-")):
        SpendOptions(**options).window()


def test_a_bad_option_exits_2():
    done = tokenops("spend", "--json", "--include-source", "x", "--include-source=y", check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--include-source is 'x'" in done.stderr
