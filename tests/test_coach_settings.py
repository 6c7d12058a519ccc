"""Presets, powers, the clients' compaction settings, and answers to findings."""

import json
import tomllib
from datetime import timedelta

import pytest
from coaching import Talk, configure, later

from support import CAPTURES, DAY, HOUR, NOW, install, read_home, run_of, tokenops, tokenops_json
from tokenops.coach.answers import answer_anomaly
from tokenops.pipelines.snapshot import write_snapshot
from tokenops.reports.actions import perform
from tokenops.reports.coach import coach_set, mode
from tokenops.reports.coach.change_options import CoachChange
from tokenops.settings.config import load_config
from tokenops.settings.errors import UsageError
from tokenops.wiring import hooks

VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
CLAUDE, CODEX, OPENCODE = (
    ".claude/settings.json",
    ".codex/config.toml",
    ".config/opencode/opencode.json",
)


def change(**given):
    return coach_set.change(**given, actor="test")


def applied():
    coach = write_snapshot()["coach"]
    return " ".join([*coach["powers"].values(), coach["verbosity"]])


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    return home / name


@pytest.mark.parametrize(
    ("preset", "rungs"),
    [
        ("observe", "off off off off quiet"),
        ("advise", "advise advise advise advise normal"),
        ("guided", "advise autonomous ask advise normal"),
        ("autopilot", "advise autonomous autonomous autonomous quiet"),
    ],
)
def test_a_preset_sets_every_power_wires_the_clients_and_keeps_the_holdout(home, preset, rungs):
    put(home, CLAUDE, "{}")
    configure(coach={"holdout": 3, "powers": {"waste": "ask"}}, coaching__delivery="intervene")
    done = change(preset=preset)
    assert (applied(), done.preset, done.holdout_percent) == (rungs, preset, 3)
    assert {e.hook for e in hooks.status("claude-code")} == {"coach", "read-guard", "route-guard"}
    assert not (home / ".codex").exists()
    again = change(preset=preset)
    assert not any(each.changed for each in (again, *again.hooks, *again.compaction))


def test_a_power_outranks_the_autonomy_until_the_coach_is_switched_off():
    change(autonomy="ask", own={"waste": "autonomous"})
    assert applied() == "advise autonomous ask advise normal"
    coach_set.switch_off(actor="test")
    assert applied() == "off off off off normal"


@pytest.mark.parametrize(
    ("level", "rungs"),
    [
        ("observe", "off off off off normal"),
        ("advise", "advise advise advise advise normal"),
        ("intervene", "advise autonomous advise advise normal"),
    ],
)
def test_the_older_level_takes_effect_and_migrates_to_the_same(level, rungs):
    change(autonomy="autonomous")
    coach_set.set_delivery(level, actor="test")
    assert applied() == rungs
    coach_set.migrate(actor="test")
    assert (applied(), load_config().coaching.delivery) == (rungs, None)


def test_setting_one_power_keeps_what_the_older_level_gave_the_others():
    configure(coaching__delivery="intervene")
    change(own={"models": "off"})
    assert applied() == "advise autonomous off advise normal"


def test_compaction_is_set_in_each_client_and_restored_to_the_byte(home):
    install(CAPTURES / "opencode-1.19.5", home)
    [(provider, model), *_] = run_models()
    sizes = {"limit": {"context": 200_000, "output": 8_000}}
    put(home, ".cache/opencode/models.json", json.dumps({provider: {"models": {model: sizes}}}))
    texts = {
        CLAUDE: '{\n    "model": "opus"\n}\n',
        CODEX: '# mine\nmodel = "x"\n\n[tui]\nnotifications = true\n',
        OPENCODE: '{\n  // mine\n  "theme": "dark"\n}\n',
    }
    files = {name: put(home, name, text) for name, text in texts.items()}
    change(own={"context": "autonomous"})
    assert json.loads(files[CLAUDE].read_text())["env"] == {VARIABLE: "633000"}
    assert tomllib.loads(files[CODEX].read_text())["model_auto_compact_token_limit"] == 150_000
    written = json.loads(files[OPENCODE].read_text().replace("// mine", ""))["provider"]
    assert written == {
        provider: {"models": {model: {"limit": sizes["limit"] | {"input": 120_000}}}}
    }
    configure(
        coaching__context_limits=[{"workflow_prefix": "claude", "compact_at_tokens": 200_000}]
    )
    change(own={"context": "autonomous"})
    assert json.loads(files[CLAUDE].read_text())["env"] == {VARIABLE: "233000"}
    change(own={"context": "advise"})
    assert {name: file.read_text() for name, file in files.items()} == texts


def run_models():
    return read_home(("turns",))[0]["turns"].select("provider", "model").sort("model").rows()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CLAUDE, '{"autoCompactWindow": 250000}'),
        (CLAUDE, f'{{"env": {{"{VARIABLE}": "633000"}}}}'),
        (CODEX, "model_auto_compact_token_limit = 90000\n"),
    ],
)
def test_a_users_own_value_is_neither_overwritten_nor_removed(home, name, text):
    file = put(home, name, text)
    done = change(own={"context": "autonomous"})
    assert [each.state for each in done.compaction] == ["left"]
    assert done.powers[-1].effective != "autonomous"
    coach_set.switch_off(actor="test")
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("edited", "left"),
    [
        pytest.param({VARIABLE: "400000"}, {VARIABLE: "400000"}, id="our value changed"),
        pytest.param({VARIABLE: "633000", "A": "1"}, {"A": "1"}, id="a key added beside it"),
    ],
)
def test_later_edits_by_the_user_outlast_the_restore(home, edited, left):
    file = put(home, CLAUDE, "{}")
    change(own={"context": "autonomous"})
    file.write_text(json.dumps({"env": edited}))
    coach_set.switch_off(actor="test")
    assert json.loads(file.read_text()) == {"env": left}


def test_a_broken_file_is_reported_and_does_not_stop_the_next_client(home):
    put(home, CLAUDE, "{oops")
    put(home, CODEX, "")
    done = change(own={"context": "autonomous"})
    assert ([each.state for each in done.compaction], done.exit_code) == (["failed", "set"], 1)


def test_mode_gives_each_part_its_set_and_effective_rung(home):
    put(home, CLAUDE, "{}")
    change(preset="guided")
    perform("mode", {"mode": "active"}, actor="api")
    shown = mode.build()
    assert (shown.mode, "none runs" in shown.warnings[0]) == ("active", True)
    assert [(each.name, each.configured, each.effective) for each in shown.subsystems] == [
        ("coaching", "advise", "advise"),
        ("smart routing", "ask", "ask"),
        ("read guard", "autonomous", "autonomous"),
        ("compaction", "advise", "advise"),
        ("routing approval", "ask", "ask"),
        ("router", "autonomous", "off"),
    ]


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"power": "waste"},
        {"holdout": 11},
        {"tip_id": "x"},
        {"tip": "ack", "snooze_minutes": 5},
        {"tip": "snooze", "snooze_minutes": 0},
        {"tip": "ack", "preset": "guided"},
    ],
    ids=str,
)
def test_a_program_is_told_what_does_not_fit(given):
    with pytest.raises(UsageError):
        CoachChange(**given)


def test_a_program_sets_several_things_at_once():
    given = {"power": "waste", "rung": "off", "verbosity": "quiet", "holdout": 0}
    assert json.loads(perform("coach", given, actor="mcp"))["holdout_percent"] == 0
    assert applied() == "advise off advise advise quiet"
    assert CoachChange(**given).command() == (
        "tokenops coach set waste off && tokenops coach verbosity quiet && tokenops coach holdout 0"
    )


@pytest.mark.parametrize(("holdout", "percent"), [("off", 0), ("on", 10), (4, 4)])
def test_a_program_names_the_holdout_as_a_person_does(holdout, percent):
    done = json.loads(perform("coach", {"holdout": holdout}, actor="mcp"))
    assert done["holdout_percent"] == percent


def test_the_command_line(home):
    Talk(home, budget=10).turn(10)
    said = tokenops("coach", "tip", "snooze", "--for", "2h").stdout
    assert " ".join(said.split()) == (
        "Snoozed the tip at 100% of the session budget: tips like it wait until 2027-01-03 14:00."
    )
    assert tokenops_json("coach", "holdout", "off")["holdout_percent"] == 0
    assert tokenops("coach", "holdout", "11", check=False).returncode == 2
    assert "* advise" in tokenops("coach", "preset").stdout


def unusual(ago=0, repository="/work/shop"):
    """The open findings when one session in a repository carries a day's rise."""
    usual = {"model": "claude-haiku-4-5", "input_tokens": 5_000_000}
    turns = [
        usual | {"time": NOW - HOUR - day * DAY, "session_id": f"s{day}-{n}"}
        for day in range(ago, 20)
        for n in range(4)
    ]
    loop = {"input_tokens": 200_000_000, "repository": repository, "time": NOW - HOUR - ago * DAY}
    return run_of(35, turns=[*turns, usual | loop])


def flagged(**how):
    return unusual(**how)["open_anomalies"].collect()["id"].to_list()


@pytest.mark.parametrize(
    ("word", "same_place", "elsewhere"),
    [("ack", True, True), ("expected", False, True), ("snooze", False, False)],
)
def test_an_answer_closes_a_finding_and_perhaps_its_like(word, same_place, elsewhere):
    [(found, pattern)] = unusual()["anomaly_patterns"].select("id", "pattern").collect().rows()
    answer_anomaly(word, found, pattern, HOUR, actor="test")
    assert flagged() == []
    assert bool(flagged(ago=1)) == same_place
    assert bool(flagged(ago=1, repository="/work/blog")) == elsewhere


def test_an_expected_pattern_lasts_ninety_days_and_a_snooze_its_time(monkeypatch):
    answer_anomaly("expected", "anomaly-a", "one-session:shop", timedelta(), actor="test")
    answer_anomaly("snooze", "anomaly-b", None, HOUR, actor="test")
    for span, closed in ((HOUR / 2, 3), (HOUR, 2), (89 * DAY, 2), (90 * DAY, 0)):
        later(monkeypatch, span)
        assert len(run_of()["anomaly_answers"]) == closed
