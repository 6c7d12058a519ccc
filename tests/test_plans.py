"""The catalog, the history of plans, and following what clients report."""

import json
import re
from datetime import UTC, date, datetime
from random import Random

import pytest
from test_windows import WEEK, reading

from spending import configure, worth
from support import CAPTURES, DAY, HOUR, NOW, frame, install, run_of, tokenops, tokenops_json
from tokenops.pipelines.plan_changes import ROUTES_FILE, Route, bind, follow
from tokenops.pipelines.plans import stored_bindings
from tokenops.reports.answer import Context
from tokenops.reports.findings import worded
from tokenops.reports.plans import in_force as plan_list
from tokenops.reports.plans.options import PlanOptions
from tokenops.reports.plans.plan_set import Terms, set_plan
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.plan_history import FILE, Binding, in_force
from tokenops.settings.plans import RENAMED, catalog, versions
from tokenops.settings.sign_ins import account_at
from tokenops.settings.state_files import read_lines
from tokenops.wiring.reported_plans import claude_plan

PRO, MAX, ULTRA = "claude-pro", "claude-max-5x", "claude-max-20x"


@pytest.fixture
def travel(monkeypatch):
    return lambda days: monkeypatch.setenv("TOKENOPS_NOW", (NOW + days * DAY).isoformat())


def sign_in(home, kind="claude_max", tier="default_claude_max_20x", user="u1"):
    (home / ".claude").mkdir(exist_ok=True)
    account = {"accountUuid": user, "organizationType": kind, "organizationRateLimitTier": tier}
    (home / ".claude.json").write_text(json.dumps({"projects": {}, "oauthAccount": account}))
    return account_at("claude-code", str(home / ".claude"))


def choose(plan, account=None, provider="anthropic", **terms):
    return set_plan(provider, plan, account, Terms(**terms), actor="cli")


def plans_at(*days, account="a1", provider="anthropic", readings=()):
    """The plan of a turn on each of these days from NOW."""
    turns = [{"provider": provider, "account": account, "time": NOW + n * DAY - HOUR} for n in days]
    billed = run_of(days=400, turns=turns, readings=readings)["billed_turns"]
    return billed.collect()["plan"].to_list()


def codex_says(plan, days, session):
    row = {"harness": "codex", "provider": "openai", "kind": "window", "series": "codex"}
    return row | {"plan": plan, "time": NOW + days * DAY, "session_id": session}


@pytest.mark.parametrize(
    ("day", "offered"), [("2026-10-26", 30), ("2026-10-27", 38), ("2027-01-03", 38)]
)
def test_later_plans_are_offered_from_their_date(day, offered):
    plans = [plan.id for plan in catalog(date.fromisoformat(day)) if plan.provider]
    assert len(plans) == len(set(plans)) == offered


@pytest.mark.parametrize(
    ("plan", "day", "usd", "five_hours", "week"),
    [
        (ULTRA, "2026-10-29", 200, 20, 20),
        (ULTRA, "2026-10-30", 200, None, 10),
        ("claude-max", "2026-10-30", 100, 5, 5),
        ("gpt-pro-500", "2026-11-14", 500, None, None),
        ("gpt-pro-500", "2026-11-15", 500, None, 50),
        ("cursor-super", "2020-01-01", 100, None, 15),
    ],
)
def test_a_plan_has_the_terms_of_its_day(plan, day, usd, five_hours, week):
    editions = versions()[RENAMED.get(plan, plan)]
    terms = next(each for each in editions if date.fromisoformat(day) < each.until)
    assert (terms.monthly_usd, terms.multiples) == (usd, {300: five_hours, 10_080: week})


@pytest.mark.parametrize(
    ("account", "plan"),
    [
        ({"organizationType": "claude_pro"}, PRO),
        ({"organizationType": "claude_enterprise"}, "claude-enterprise"),
        ({"organizationType": "claude_team", "seatTier": "team_premium"}, "claude-team-premium"),
        (
            {"organizationType": "claude_max", "organizationRateLimitTier": "max_20x"}
            | {"userRateLimitTier": "default_claude_max_5x"},
            MAX,
        ),
        ({"organizationType": "claude_max"}, None),
        ({"organizationType": "claude_team", "seatTier": "standard_premium"}, None),
        ({"organizationType": "claude_galaxy"}, None),
        ({"organizationType": 7}, None),
        (None, None),
    ],
)
def test_a_report_counts_only_if_it_fits_one_plan(home, account, plan):
    (home / "state.json").write_text(json.dumps({"oauthAccount": account}))
    assert (claude_plan(home / "state.json") or [None])[0] == plan


def test_a_report_covers_all_history_of_its_account_before_anything_is_stored(home):
    account = sign_in(home)
    assert plans_at(-300, 0, account=account) == [ULTRA, ULTRA]
    assert plans_at(0, account="other") == [None]
    assert not (home / ".tokenops").exists()


def test_a_first_plan_covers_the_past_and_a_second_does_not(travel):
    assert choose(PRO).since is None
    travel(2)
    assert choose(MAX).since == NOW + 2 * DAY
    travel(4)
    choose(None)
    travel(6)
    assert plans_at(-300, 2, 3, 5) == [PRO, PRO, MAX, None]
    assert load_config().plans == {}
    assert not choose(None).changed


def test_backdating_leaves_a_later_switch_of_the_users(travel):
    choose(MAX, since="5d")
    assert choose(PRO, since="9d").plan_now == MAX
    assert plans_at(-10, -7, -1) == [None, PRO, MAX]
    assert load_config().plans == {"anthropic": MAX}


def test_a_switch_is_followed_said_for_a_week_and_undone_by_its_command(home, travel):
    account = sign_in(home)
    follow(run_of())
    assert worded(run_of()["plan_findings"]) == []
    travel(1)
    sign_in(home, tier="default_claude_max_5x")
    follow(run_of())
    travel(8)
    assert worded(run_of()["plan_findings"]) == []
    travel(7.9)
    assert plans_at(0, 2, account=account) == [ULTRA, MAX]
    (finding,) = worded(run_of()["plan_findings"])
    assert finding.command == f"tokenops plan set anthropic {ULTRA} --since 2027-01-04T12:00:00Z"
    tokenops(*finding.command.split()[1:])
    follow(run_of())
    assert plans_at(0, 2, 7, account=account) == [ULTRA] * 3
    assert worded(run_of()["plan_findings"]) == []


def test_a_plan_that_was_set_is_kept_until_the_client_reports_another(home, travel):
    account = sign_in(home)
    choose(PRO)
    travel(2)
    follow(run_of())
    sign_in(home, tier="default_claude_max_5x")
    follow(run_of())
    travel(4)
    assert plans_at(-1, 1, 3, account=account) == [ULTRA, PRO, MAX]


def test_a_price_for_the_reported_plan_holds_from_that_plans_start(home):
    account = sign_in(home)
    assert choose(ULTRA, price=214.6, currency="eur").since is None
    span = in_force(stored_bindings(), "anthropic", account, NOW - 99 * DAY)
    assert (span.binding.price, span.binding.currency) == (214.6, "EUR")


def test_an_accounts_own_plan_outlasts_a_change_for_all(home, travel):
    account = sign_in(home)
    choose("claude-team-premium", account[:4])
    travel(1)
    assert choose(PRO).warnings == [f"Account {account} keeps its own plan, claude-team-premium."]
    travel(3)
    assert plans_at(2, account=account) + plans_at(2) == ["claude-team-premium", PRO]


def test_codex_switches_when_a_session_first_names_the_plan():
    readings = [codex_says("plus", -20, "s1"), codex_says("prolite", -9, "s2")]
    readings += [codex_says("plus", -8, "s1"), codex_says("galaxy", -4, "s3")]
    expected = ["gpt-plus", "gpt-plus", "gpt-pro-5x", "gpt-pro-5x"]
    assert plans_at(-30, -10, -7, 0, provider="openai", readings=readings) == expected
    for _ in range(2):
        follow(run_of(days=400, readings=readings))
    assert len(stored_bindings()) == 2
    assert plans_at(-30, -10, -7, 0, provider="openai") == expected


def test_a_plan_typed_into_the_config_outranks_the_report_and_a_variable_both(
    home, travel, monkeypatch
):
    account = sign_in(home)
    configure("plans: {anthropic: claude-max}")
    assert plans_at(-9, 0, account=account) == [MAX, MAX]
    follow(run_of())
    configure("plans: {anthropic: claude-pro}")
    follow(run_of())
    travel(2)
    assert plans_at(-9, 1, account=account) == [MAX, PRO]
    monkeypatch.setenv("TOKENOPS_PLAN_ANTHROPIC", "pay-as-you-go")
    follow(run_of())
    assert plans_at(-9, 1, account=account) == ["pay-as-you-go"] * 2
    assert "pay-as-you-go" not in [line.plan for line in stored_bindings()]


def test_a_limit_that_the_vendor_reported_stands_in_for_the_users():
    spent = {"provider": "anthropic", "kind": "spend", "account": "work", "limit_usd": 600.0}
    readings = frame("readings", spent, spent | {"account": "own", "limit_usd": None})
    with pytest.raises(UsageError, match="--spend-limit"):
        bind(Binding("anthropic", "claude-enterprise", NOW, account="own"), readings)
    bind(Binding("anthropic", "claude-enterprise", NOW, account="work"), readings)
    assert [each.account for each in stored_bindings()] == ["work"]


def test_a_wrong_plan_in_the_settings_lists_the_right_ones(monkeypatch):
    configure("plans: {anthropic: gpt-plus}")
    with pytest.raises(TokenOpsError, match=r"anthropic, but of openai\. Give one of: claude-pro,"):
        load_config()
    configure("")
    monkeypatch.setenv("TOKENOPS_PLAN_OPENCODE_GO", "big")
    with pytest.raises(UsageError, match=r"TOKENOPS_PLAN_OPENCODE_GO.*opencode-go-plus"):
        load_config()


def test_each_month_keeps_its_spend_limit():
    configure("plan_limits: {anthropic: {rate_factor: 0.8}}")
    choose("claude-enterprise", spend_limit=1500, limit_window="weekly", since="2026-09-01")
    choose("claude-enterprise", spend_limit=500, since="2026-10-01")
    periods = run_of()["plan_periods"].collect()
    assert periods.select("since", "spend_limit_usd", "limit_window", "rate_factor").rows() == [
        (datetime(2026, 9, 1, tzinfo=UTC), 1500, "weekly", 0.8),
        (datetime(2026, 10, 1, tzinfo=UTC), 500, "weekly", 0.8),
    ]


@pytest.mark.parametrize(
    ("plan", "given", "message"),
    [
        ("gpt-plus", {}, "no plan of anthropic"),
        ("", {}, "no plan of anthropic"),
        ("claude-enterprise-seat", {}, "Seat-based Enterprise.* is not modelled"),
        ("claude-enterprise", {}, "--spend-limit"),
        (PRO, {"since": "2027-02-01"}, "in the future"),
        (PRO, {"price": float("nan")}, "--price"),
        (PRO, {"price": 5, "currency": "euros"}, "ISO 4217"),
        (PRO, {"currency": "EUR"}, "--price"),
        (PRO, {"rate_factor": 0}, "above 0"),
        (PRO, {"account": "nobody"}, "matches no accounts"),
        ("subscription", {"provider": "a b"}, "provider"),
    ],
)
def test_a_bad_binding_changes_nothing(plan, given, message):
    with pytest.raises(UsageError, match=message):
        choose(plan, **given)
    assert stored_bindings() == []
    assert not config_path().exists()


def listed(provider=None, **tables):
    context = Context(run_of(400, **tables), [], 1, False)
    return plan_list.build(PlanOptions(provider), context).plans


def test_the_list_has_each_plans_tightest_limit():
    bind(Binding("anthropic", MAX, NOW, account="own"), frame("readings"))
    choose(PRO)
    choose("pay-as-you-go", provider="fireworks", spend_limit=20)
    choose("subscription", provider="cursor")
    readings = [reading(30), reading(70, minutes=WEEK, account="b2"), reading(95, account="own")]
    plans = listed(readings=readings, turns=[worth(5, provider="fireworks", time=NOW - HOUR)])
    assert {plan.plan: (plan.left_percent, plan.tightest) for plan in plans} == {
        PRO: (30, "Weekly"),
        MAX: (5, "Session"),
        "pay-as-you-go": (75, "Spend limit"),
        "subscription": (None, None),
    }


@pytest.mark.parametrize(
    ("name", "plan", "provider"),
    [("Claude", PRO, "anthropic"), ("codex", "subscription", "openai")],
)
def test_a_provider_can_be_given_by_the_name_on_its_card(name, plan, provider):
    assert choose(plan, provider=name).provider == provider
    assert [each.provider for each in listed(name)] == [provider]


def test_a_plan_for_all_accounts_says_whose_reported_plan_it_replaces(home, travel):
    first = sign_in(home)
    follow(run_of())
    sign_in(home, "claude_pro", user="u2")
    travel(1)
    [warning] = choose(PRO).warnings
    assert warning.startswith(f"Account {first} reported {ULTRA}, which this replaces.")


def test_a_torn_line_costs_only_itself(home):
    choose(PRO, since="9d")
    with (home / ".tokenops" / FILE).open("ab") as file:
        file.write(b'\xff\n{"provider":"anthropic","plan":"cla')
    choose(MAX, since="5d")
    assert plans_at(-7, -1) == [PRO, MAX]
    assert (home / ".tokenops" / FILE).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_turn_has_the_last_plan_begun_before_it(seed):
    rng, said = Random(seed), {}
    for _ in range(6):
        day, plan = rng.randrange(-99, 0), rng.choice([PRO, MAX, ULTRA, "pay-as-you-go"])
        bind(Binding("anthropic", plan, NOW, NOW + day * DAY), frame("readings"))
        said[day] = plan
    days = range(-100, 1)
    expected = [said.get(max((at for at in said if at < day), default=None)) for day in days]
    assert plans_at(*days) == expected


def test_changes_of_base_url_and_sign_in_are_recorded_without_secrets(home):
    first, settings = sign_in(home), home / ".claude/settings.json"
    follow(run_of())
    url = "https://me:hunter2@gateway.example:8443/hunter2?key=hunter2"
    settings.write_text(json.dumps({"env": {"ANTHROPIC_BASE_URL": url}}))
    follow(run_of())
    second = sign_in(home, user="u2")
    follow(run_of())
    settings.write_text('{"env": ')
    follow(run_of())
    gateway = "https://gateway.example:8443"
    routes = [(each.account, each.base_url) for each in read_lines(ROUTES_FILE, Route)]
    assert routes == [(first, None), (first, gateway), (second, gateway)]
    written = "".join(path.read_text() for path in (home / ".tokenops").rglob("*.jsonl"))
    assert "hunter2" not in written
    assert re.findall(r"(?:base_url|sign_in)_change", written) == [
        "base_url_change",
        "sign_in_change",
    ]


def test_the_commands_on_real_transcripts(home):
    install(CAPTURES / "codex-0.177.4", home)
    assert tokenops_json("spend")["total"]["billed_usd"] == 0
    tokenops("refresh")
    assert [(line.plan, line.actor) for line in stored_bindings()] == [("gpt-pro-20x", "codex")]
    tokenops("plan", "set", "fireworks", "pay-as-you-go", "--spend-limit", "200")
    listed = tokenops("plan", "list").stdout
    assert re.search(r"openai +ChatGPT Pro 200 +\$200\.00 +always +Codex", listed)
    assert "monthly limit $200.00" in listed
    assert re.search(r"always +fireworks +pay-as-you-go +cli", tokenops("plan", "history").stdout)
    entries = tokenops_json("audit", "--action", "plan_change")["entries"]
    assert {(each["actor"], each["target"]) for each in entries} == {
        ("codex", "openai"),
        ("cli", "fireworks"),
    }
    offered = tokenops("plan", "catalog", "--provider", "openai", "--on", "2026-10-01").stdout
    assert re.search(r"gpt-business +\$25\.00/seat", offered)
    assert PRO not in offered
