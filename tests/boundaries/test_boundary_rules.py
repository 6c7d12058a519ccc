"""Which rules load, and which steps they stop."""

import json

import httpx
import pytest
from boundaries.bounded import (
    ASK,
    HARD,
    compiled,
    configure,
    hook,
    id_in,
    move_clock,
    rule,
    spooled,
)

from lines import CLAUDE, claude_reply, write
from serving import running_daemon, until
from support import CAPTURES, DAY, HOUR, MINUTE, NOW, install, tokenops
from tokenops.guards import limits, session_cost
from tokenops.guards.boundaries import figures
from tokenops.guards.boundaries.crossing import check
from tokenops.pipelines.lake.refresh import refresh
from tokenops.reports.boundaries import standing
from tokenops.reports.boundaries.changes import renew_figures, set_stage
from tokenops.settings import notes
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError
from tokenops.wiring import hooks


def status():
    return standing.build(standing.BoundaryOptions())


def use_tokens(home, tokens, id="m1", **line):
    write(home / CLAUDE / f"{id}.jsonl", claude_reply(id, tokens, 0, **line))


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ([rule(action="fly")], "action is 'fly'"),
        (["{name: r, require: ask}"], "action is missing"),
        ([rule(require="maybe")], "require is 'maybe'"),
        ([rule(require="approver:")], "require is 'approver:'"),
        ([rule(stage="live")], "stage is 'live'"),
        ([rule("moon: '> 1'")], "moon is no condition of continue"),
        ([rule("budget_used_pct: '> 1'")], "budget_used_pct is no condition of continue"),
        ([rule("agent_id: x", "share")], "agent_id is no condition of share"),
        ([rule("session_cost_usd: 20")], 'Give a test such as ">= 20"'),
        ([rule("session_cost_usd: '> lots'")], "session_cost_usd is '> lots'"),
        ([rule("plan_left_pct: '< 500'")], "a share up to 100"),
        ([rule("plan_left_pct: '< 5', window: day")], "Give 5h or week"),
        ([rule("window: week")], "window says which plan_left_pct"),
        ([rule("model_tier: '> gpt'", "model_route")], "haiku, sonnet or opus"),
        ([rule("destination: '> team'", "share")], "team or otel"),
        ([rule("agent_id: '!= a'")], "agent_id is '!= a'"),
        ([rule("budget_used_pct: '> 1', budget: x", "spend")], "watches the budget 'x'"),
        ([rule(), rule()], "two boundaries are named"),
    ],
)
def test_a_load_error_names_the_rule(rules, says):
    configure(*rules)
    with pytest.raises(TokenOpsError) as error:
        load_config()
    assert says in str(error.value)
    assert "'r'" in str(error.value)


def test_a_misspelt_key_cannot_make_a_rule_match_everything():
    configure("{name: r, action: continue, wen: {session_cost_usd: '> 9'}, require: deny}")
    with pytest.raises(TokenOpsError, match="wen is not a key"):
        load_config()


@pytest.mark.parametrize(
    ("test", "cost", "unpriced", "stopped"),
    [
        (">= 20", 20, 0, True),
        (">= 20", 19.99, 0, False),
        ("> 20", 20, 0, False),
        ("< 20", 19, 0, True),
        ("<= 20", 21, 0, False),
        ("== 20", 20, 0, True),
        pytest.param("< 20", None, 0, False, id="unknown is not zero"),
        pytest.param("< 20", 5, 3, False, id="a floor is not under a line"),
        pytest.param("> 20", 25, 3, True, id="a floor can be past a line"),
    ],
)
def test_a_session_cost_is_compared(test, cost, unpriced, stopped):
    configure(rule(f"session_cost_usd: '{test}'"))
    session_cost.keep("claude-code", "s1", cost, unpriced)
    assert bool(hook().refuse) == stopped


@pytest.mark.parametrize(
    ("tool", "asked", "own", "stopped"),
    [
        ("Agent", "opus", "claude-haiku-5-5", True),
        ("Agent", "sonnet", "claude-opus-5-6", False),
        ("Agent", None, "claude-opus-5-6", True),
        ("task", None, "claude-sonnet-4-5", False),
        ("Read", None, "claude-opus-5-6", False),
        ("collaborationspawn_agent", "gpt-5", "gpt-5-mini", True),
        ("collaborationspawn_agent", "gpt-5-mini", "gpt-5", False),
        ("Agent", "never-heard-of", None, False),
    ],
)
def test_a_subagent_is_judged_by_the_model_it_will_run(tool, asked, own, stopped):
    offer = "optimizer: {smart_routing: {models: {openai: [gpt-5, gpt-5-mini]}}}"
    configure(rule("model_tier: '> sonnet'", "subagent_model"), more=offer)
    assert bool(hook(tool, {"model": asked}, model=own).refuse) == stopped


def test_a_wildcard_picks_subagents_and_workflows(tmp_path):
    write(tmp_path / "s1/subagents/workflows/nightly-7/agent-a1.jsonl")
    where = {"transcript_path": str(tmp_path / "s1.jsonl")}
    configure(rule("agent_id: '*'"))
    assert [bool(hook(agent_id=each).refuse) for each in ("a1", None)] == [True, False]
    configure(rule("workflow_id: '== nightly-*'"))
    assert [bool(hook(agent_id=a, **where).refuse) for a in ("a1", "a2")] == [True, False]


@pytest.mark.parametrize(
    ("window", "later", "stopped"),
    [
        pytest.param("", 0, True, id="the tightest"),
        pytest.param(", window: week", 29, True, id="the week"),
        pytest.param(", window: 5h", 0, False, id="five hours have room"),
        pytest.param("", 30, False, id="too old to go by"),
    ],
)
def test_what_is_left_of_a_plan_comes_from_the_status_line(window, later, stopped, monkeypatch):
    configure(rule(f"plan_left_pct: '< 5'{window}"))
    resets_at = (NOW + HOUR).timestamp()
    shares = {"five_hour": 40, "seven_day": 96}
    windows = {name: {"used_percentage": n, "resets_at": resets_at} for name, n in shares.items()}
    limits.newest({"session_id": "s1", "rate_limits": windows}, NOW.timestamp(), storing=False)
    move_clock(monkeypatch, later * MINUTE)
    assert bool(hook().refuse) == stopped


def test_the_plan_of_another_provider_stops_nobody_and_old_figures_lapse(home, monkeypatch):
    install(CAPTURES / "codex-0.177.4", home)
    configure(rule("plan_left_pct: '<= 100'"))
    renew_figures()
    assert hook(client="codex").refuse
    assert not hook(client="claude-code").refuse
    move_clock(monkeypatch, 5 * MINUTE)
    assert not hook(client="codex").refuse


def test_the_strictest_enforced_match_wins_and_every_match_is_counted():
    configure(
        rule(name="open", require="allow"),
        rule(name="asks"),
        rule(name="admin", require="approver:admin"),
        rule(name="never", require="deny", stage="shadow"),
    )
    assert "boundary admin:" in hook().refuse
    set_stage("never", "enforce", actor="cli")
    assert "boundary never:" in hook().refuse
    assert [each.matches for each in status().rules] == [2, 2, 2, 2]


def test_shadow_counts_every_match_and_records_one_decision_a_session():
    configure(rule(require="deny", stage="shadow"))
    assert [hook(session_id=each).refuse for each in "aaab"] == [None] * 4
    rows = spooled("decisions", "boundary")
    assert [(row["session_id"], row["stage"]) for row in rows] == [("a", "shadow"), ("b", "shadow")]
    assert (status().rules[0].matches, status().waiting) == (4, [])


def test_a_hard_budget_binds_from_a_refresh_until_its_window_ends(home, monkeypatch):
    configure(more=HARD)
    use_tokens(home, 999)
    renew_figures()
    assert not hook().refuse
    use_tokens(home, 1, "m2")
    refresh()
    assert "budget-team-daily: the budget's share used is 100.0%" in hook().refuse
    move_clock(monkeypatch, 3 * HOUR)
    assert hook().refuse, "what was spent stays spent, however old the figure"
    move_clock(monkeypatch, DAY)
    assert not hook().refuse


def test_a_raised_limit_holds_at_once(home):
    configure(more=HARD)
    use_tokens(home, 1500)
    renew_figures()
    assert hook().refuse
    configure(more=HARD.replace("1000", "2000"))
    assert not hook().refuse


def test_a_tags_budget_stops_only_the_work_that_drew_on_it(home):
    tags = "allocation: {rules: [{dir: /work/shop, tags: {client: acme}}]}"
    configure(more=HARD.replace("basis", "tag: client=acme, basis") + tags)
    use_tokens(home, 1500)
    renew_figures()
    assert [bool(hook(cwd=cwd).refuse) for cwd in ("/work/shop", "/work/blog")] == [True, False]


def test_with_no_daemon_the_hook_has_the_figures_renewed(home, monkeypatch):
    monkeypatch.delenv("TOKENOPS_STORAGE_BACKGROUND_REFRESH")
    configure(more=HARD)
    use_tokens(home, 1500)
    assert "could not decide" in hook().tell_user
    until(lambda: notes.read(figures.path()))
    assert hook().refuse


def test_the_daemon_writes_the_figures_and_its_api_only_denies(home):
    configure(more=HARD)
    use_tokens(home, 1500)
    with running_daemon() as (url, token):
        until(lambda: notes.read(figures.path()))
        answer = {"id": id_in(hook().refuse)}
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}) as api:
            [waiting] = api.get("/api/boundaries", timeout=60).json()["waiting"]
            sent = [
                api.post("/api/boundaries/decisions", json=answer | {"decision": each}, timeout=60)
                for each in ("approve", "deny")
            ]
    assert waiting["id"] == answer["id"]
    assert [each.status_code for each in sent] == [403, 200]
    assert "denied" in hook().refuse


def test_status_says_where_a_rule_does_not_bind(home, monkeypatch):
    def places():
        return {each.place: (each.state, each.why or "") for each in status().rules[0].binds}

    configure(more=HARD)
    (home / ".codex").mkdir()
    hooks.install(["boundary"], "claude-code")
    assert "nothing renews its figures" in places()["claude-code"][1]
    monkeypatch.delenv("TOKENOPS_STORAGE_BACKGROUND_REFRESH")
    assert places()["claude-code"] == ("enforced", "")
    assert "hooks install --boundary --client codex" in places()["codex"][1]
    hooks.install(["boundary"], "codex")
    assert "trust" in places()["codex"][1]
    configure(rule("session_cost_usd: '> 1'"))
    assert "hooks install --coach" in places()["claude-code"][1]


def test_promote_and_demote_change_only_the_stage():
    configure(more="")
    before = (
        "boundaries:\n  - name: r  # mine\n    action: continue\n    require: ask\n"
        "    stage: shadow\n" + HARD
    )
    config_path().write_text(before)
    assert tokenops("boundaries", "promote", "r").stdout == "r is now enforced.\n"
    assert config_path().read_text() == before.replace("shadow", "enforce")
    assert set_stage("budget-team-daily", "shadow", actor="cli")
    assert [each.stage for each in status().rules] == ["enforce", "shadow"]
    with pytest.raises(TokenOpsError, match="No boundary is named 'x'"):
        set_stage("x", "enforce", actor="cli")


def test_an_enforced_rule_that_cannot_decide_says_so_once_and_a_shadow_one_never():
    configure(
        rule("session_cost_usd: '> 1'"), rule("plan_left_pct: '< 1'", stage="shadow", name="s")
    )
    first = hook()
    assert (first.refuse, first.tell_user.count("could not decide")) == (None, 1)
    assert hook().tell_user is None


def test_a_session_that_has_no_cost_yet_is_no_cause_for_a_notice():
    configure(rule("session_cost_usd: '> 1'"))
    hooks.install(["coach"], "claude-code")
    assert hook().tell_user is None
    session_cost.keep("claude-code", "s1", None)
    assert "could not decide" in hook().tell_user


def test_a_config_that_stops_loading_lifts_no_rule():
    for rules in ([ASK], [], [ASK]):  # the third finds the snapshot of the first
        configure(*rules)
        hook()
    config_path().write_text("boundaries: [")
    verdict = hook()
    assert "boundary all:" in verdict.refuse
    assert "config does not load" in verdict.tell_user
    assert "hold as they last loaded" in status().warnings[0]


def test_a_config_that_cannot_be_read_is_not_taken_for_none():
    hook()
    configure(ASK)
    hook()
    config_path().unlink()
    config_path().mkdir()
    assert "boundary all:" in hook().refuse


def test_a_config_that_never_loaded_says_that_nothing_is_enforced():
    configure(ASK, rule(action="fly"))
    assert "no boundary is enforced" in hook().tell_user


@pytest.mark.parametrize(
    "damage", ["", "[1]", '{"a": {"id": 5, "round": [], "answer": 1}, "r": 2}']
)
def test_damaged_state_changes_no_ruling(home, damage):
    configure(rule(), more=HARD)
    renew_figures()
    hook()
    for file in [*home.glob(".tokenops/hooks/*/*.json"), *home.glob(".tokenops/boundaries/*.json")]:
        file.write_text(damage)
    assert status().waiting == []
    assert "tokenops approve bnd-" in hook().refuse


@pytest.mark.parametrize(("stage", "stopped"), [("shadow", False), ("enforce", True)])
def test_when_nothing_can_be_saved_only_an_enforced_match_stops_a_step(home, stage, stopped):
    configure(rule(stage=stage))
    (home / ".tokenops").write_text("")
    assert ("cannot be written" in (hook().refuse or "")) == stopped


def test_shares_and_routes_ask_one_function():
    configure(
        rule("destination: team", "share", "deny", name="share"),
        rule("model_tier: '>= opus'", "model_route", name="route"),
    )
    steps = [("share", "team"), ("share", "otel")]
    steps += [("model_route", "claude-opus-5-6"), ("model_route", "claude-haiku-5-5")]
    assert [bool(check(compiled(), *each).refusal) for each in steps] == [True, False, True, False]
    assert not hook().refuse
    evidence = json.loads(spooled("decisions", "boundary")[0]["evidence"])
    assert (evidence["rule"], evidence["figures"]) == ("share", {"destination": "team"})
