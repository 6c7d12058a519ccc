"""Every command, typed in turn by one user, in a home that holds the demo's month.

A row is a command line and a pattern for its output, in which white space is one space. A named
group of a pattern fills that `$name` in later rows. The first row that fails ends the test, as
later ones build on it.
"""

import json
import os
import re
import shlex
import sys
from contextlib import ExitStack, suppress
from itertools import takewhile
from string import Template
from typing import NamedTuple
from uuid import uuid4

import pytest
from boundaries.bounded import hook, id_in
from team.plane import plane
from terminal import enter, programs, sign_in_to_chrome

from lines import CLAUDE, append, claude_call, claude_reply, claude_result
from loopback import reply, serving
from serving import QUIET
from support import DAY, MINUTE, NOW, ROOT
from tokenops.cli.commands import COMMANDS
from tokenops.coach.router import Request, route
from tokenops.pipelines.demo.home import write_demo
from tokenops.pipelines.demo.material import PROJECTS
from tokenops.pipelines.vendors import polling
from tokenops.settings.config import load_config
from vendors.examples import EXAMPLES, running


class Row(NamedTuple):
    line: str
    shows: str
    code: int = 0
    typed: str = ""
    vendor: tuple = ()  # its answers, in order


def answers(source, case=0):
    return tuple(call.answer for call in EXAMPLES[source][case].call)


METER, ENTERPRISE = answers("claude-usage-meter"), answers("claude-usage-meter", 2)
BUCKETS = answers("vendor-usage-anthropic")
CURL = "curl 'https://claude.ai/api/organizations/org-1/usage' -b 'sessionKey=sk-ant-sid01-SECRET'"
REDRAW = {"model": {"display_name": "Opus"}, "rate_limits": {"five_hour": {"used_percentage": 62}}}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
HELLO |= {"clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
STOP = {"hook_event_name": "Stop", "session_id": "9420028c", "transcript_path": "session.jsonl"}
ASKING = "{name: session-spend, action: continue, require: ask}"
TRIAL = "--objective tokens --min-improvement-pct 10 --guardrail quality"
ECB = b'<r><Cube time="2027-01-01"><Cube currency="USD" rate="1.25"/></Cube></r>'

SETTING_UP = [
    ("version", r"^tokenops \d\S+ commit \w+, built \d{4}-"),
    (
        "checkup",
        r"last 7 days .* unpriced Total (?P<turns>[\d,]+) \S+ .(?P<usd>[\d.]+)\+",
    ),
    ("checkup --days 30 --json", r'"since": "2026-12-04T12:00:00Z".*"findings": \[ \{'),
    ("detect", r"Claude Code ~/.claude claude-max-5x"),
    ("init --print-only", r"rules: enabled: true root: ~/code/storefront"),
    ("init --no-wire", r"^Changed \S+config.yaml config Instruction files"),
    ("init --detect", r"tokenops plan set anthropic .* ~/.claude.json MCP server"),
    ("init --force", r"config.yaml.bak"),
    ("init --currency EUR", r"^Changed \S+config.yaml"),
    ("init --preset guided", r"on `guided`"),
    ("init --yes", r"^No file changed"),
    ("refresh", r"added [\d,]+ steps"),
    ("spend", r"Total $turns .* EUR \(.$usd\+\) .* 1 USD = 0.8 EUR"),
    ("config set money.currency usd", r"money.currency to USD"),
    ("config unset money.currency", r"Removed money.currency"),
    ("config path", r"/.config/tokenops/config.yaml$"),
    ("config show", r"mode: passive .* waste: autonomous"),
    ("config show --json", r'"mode": "passive"'),
]
READING = [
    ("", r"╭─.* Claude .* Codex .* \d+% left"),
    ("glance", r"Resets in .* Pace: ahead \(\+\d+%\) · out in .* On the plan"),
    ("glance --brief", r"^PLAN WINDOW USED RESETS PACE Claude"),
    ("glance --findings", r"^Findings .* weekly window runs out in"),
    ("glance --json", r'"pace": \{ .*"delta_percent": .*"plan_use"'),
    ("glance --color always", r"\x1b\[1m"),
    ("glance --brief --no-color", r"^PLAN [^\x1b]+$"),
    ("otel", r"pushing is off .* tokenops.plan.window.utilization"),
    ("otel --json", r'"name": "tokenops.commits.cost"'),
    ("spend --by provider --top 3 --since 24h", r"2027-01-02 12:00 to .* PROVIDER .* anthropic"),
    ("spend --forecast --forecast-days 14", r"Forecast.* 14 days"),
    ("spend --include-source=mcp-session", r"Total $turns "),
    ("spend --json", r'"by": "model", "top": 5'),
    ("spend --by commit", r"\d+ commits · median .* mean .* SUBJECT"),
    ("spend units", r"merged PR .* achieved outcome .* Share of a plan window"),
    ("spend waste", r"re-reads .* cache-miss rebuilds .* abandoned sessions .* Realized"),
    ("spend daily", r"2027-01-02"),
    (
        "config set allocation.rules '[{repo: \"*\", tags: {client: acme, project: all}}]'",
        r"^Set allocation.rules",
    ),
    ("spend --by project", r"all \d+ $turns "),
    ("spend --by client", r"acme \d+ $turns .* 100% of the work"),
    ("spend --by cost_center", r"\(untagged\) \d+ $turns "),
    ("spend export --format focus", r"^BilledCost,.*,Purchase,.*AI and Machine Learning"),
    (
        "spend export --since 2026-09-01T00:00:00Z --until 2026-10-01T00:00:00Z -o september.csv",
        r"Wrote 2 rows for 2026-09-01",
    ),
    ("scorecard", r"FVT .* CHR .* (better|worse) .* DAR .* Plan use .* Unit costs"),
    ("scorecard --days 30", r"last 30 days.* Allocation tags on 100.0%"),
    ("scorecard --days 30 --json", r'"self_baseline": \{ "since": "2026-11-06.*"polarity"'),
    ("scorecard --fvt-seconds 5 --teu-pct 20 --sac-pct 90", r"5.0s A .* 20.0% A .* 90.0% A"),
    ("dx", r"Rework .* Interrupts .* First try .* EFFORT"),
    ("dx --days 30 --source codex", r"last 30 days · Codex"),
    ("dx --json --include-scratch", r'"window".*"metrics".*"grades".*"recommendation"'),
    ("story", r"newest 10 of .* context peaked at .* where it went sideways"),
    ("story --days 1 --limit 3", r"last 1 day The newest 3 of"),
    ("story --json", r'"session_id": "(?P<session>[^"]+)"'),
    ("story --idle-gap 30m", r"new session"),
    ("story --for report", r"^Record of work (?!.*sideways).*timesheet"),
    ("story --for handoff", r"ended on friction .* ~/code/"),
    ("story --for boss", r"me, agent, report, handoff", 2),
    ("explain", r"burn-rate .* signal-quality|signal-quality .* burn-rate"),
    ("explain wall-clock", r"^wall-clock · dx .* Grades A up to"),
    ('explain "first-try rate"', r"^first-try · dx"),
    ("sql 'SELECT max(decision_id) FROM decisions' --csv", r"(?P<decision>decision:\w+)"),
    ("explain $decision", r'"decision_id": "$decision".*"evidence".*"alternatives"'),
    ("sources", r"claude-code-jsonl ok .* pi-sessions ok"),
    ("pipeline", r"priced_turns ← .*turns"),
]
PLANS = [
    ("plan list", r"anthropic Claude Max .100.00 .* Claude Code"),
    ("plan catalog", r"claude-team-standard .* 1.25x Pro .* claude-team-premium .* 6.25x Pro"),
    ("plan headroom", r"Claude: overage risk"),
    ("plan windows", r"Claude Session .* Claude Weekly"),
    ("plan advise", r"LOCKOUTS BLOCKED PEAK .* Claude Pro \+ overflow .* API at list price"),
    ("plan advise --days 60 --json", r'"since": "2026-11-04.*"recommendation"'),
    ("plan set anthropic claude-max-20x", r"on claude-max-20x since 2027-01-03"),
    ("plan set cursor cursor-pro", r"cursor is on cursor-pro"),
    ("plan unset cursor", r"cursor has no plan"),
    ("plan set openai gpt-pro-5x --since 2026-09-28", r"on gpt-pro-5x since 2026-09-28"),
    ("plan set openai gpt-pro-5x --since 2030-01-01", r"in the future", 2),
    ("plan set anthropic claude-max-20x --price 214.60 --currency EUR", r"on claude-max-20x"),
    ("plan set anthropic claude-enterprise", r"--spend-limit", 2),
    (
        "plan set anthropic claude-enterprise --spend-limit 1500 --since 2026-09-01",
        r"since 2026-09-01",
    ),
    (
        "plan set anthropic claude-enterprise --spend-limit 500 --since 2026-10-01",
        r"since 2026-10-01",
    ),
    (
        "plan set anthropic claude-enterprise --spend-limit 5000 --limit-window monthly",
        r"on claude-enterprise",
    ),
    ("plan set fireworks pay-as-you-go --spend-limit 200", r"fireworks is on pay-as-you-go"),
    ("plan history", r"200.00 2026-09-01 .*1,500.00 .* 2026-10-01 .*500.00 .*5,000.00"),
    ("plan set anthropic claude-max-5x", r"on claude-max-5x"),
    ("pricing refresh --dry-run", r"litellm and models.dev .* openai/gpt-9-mini"),
    ("pricing refresh --source litellm", r"^Fetched litellm · .* openai/gpt-9 "),
    ("pricing show --json", r'"snapshot": "latest".*"model": "gpt-9"'),
    ("pricing diff --from baseline --to latest", r"Added (?!.*gpt-9-mini).* openai/gpt-9 "),
    ("pricing lint", r"^No anomalies"),
    ("pricing set house-model --input 1 --output 4", r"house-model.output_per_million to 4"),
    ("pricing alias house-latest house-model", r"house-latest to house-model"),
    ("pricing unset house-latest", r"Removed aliases.house-latest"),
]
COACHING = [
    ("coach", r"preset guided .* waste autonomous autonomous models ask ask .* Graduation"),
    ("coach delivery", r"^intervene$"),
    ("coach delivery intervene", r"waste autonomous autonomous coaching.delivery"),
    ("coach migrate", r"waste autonomous autonomous coach.powers.waste"),
    ("coach preset", r"observe .* advise .* guided .* autopilot"),
    ("coach preset advise", r"waste advise advise .* Codex: "),
    ("coach holdout off", r"no holdout"),
    Row("coach-hook --budget 1", r"200% of its .1.00 budget", typed=json.dumps(STOP)),
    ("coach tip snooze --for 2h", r"Snoozed .* 14:00"),
    ("coach autonomy ask", r"inform ask advise .* models ask ask"),
    ("coach set models advise", r"models advise advise coach.powers.models"),
    ("coach set waste autonomous", r"waste autonomous autonomous"),
    ("coach verbosity quiet", r"verbosity quiet"),
    ("coach stats", r"Session budget: .* Savings"),
    ("coach stats --json", r'"budget".*"session_budget".*"read_guard".*"savings"'),
    ("glance --findings --json", r'"(?P<anomaly>anomaly-[\w-]+)"'),
    ("coach tip ack --id $anomaly", r"$anomaly"),
    ("coach tip expected --id $anomaly", r"$anomaly as expected.* until 2027-04-03"),
    ("coach holdout 5", r"holdout 5%"),
    ("coach holdout on", r"holdout 10%"),
    ("coach off", r"inform off off .* context off off"),
    ("coach prompts --since 7d", r"BIGGEST WIN"),
    ("coach prompts --since 30d --json", r'"since": "2026-12-04.*"lengths"'),
    ("coach prompts --session-id $session", r"session $session .* in 1 session"),
    ("coach replies --since 7d", r"ARTICLES FILLER .* CAVEMAN"),
    ("coach replies --json", r'"article_pct"'),
    ("hooks uninstall", r"Removed .*: coach, read-guard, route-guard"),
    ("hooks install --route-guard", r"~/.claude/settings.json: route-guard"),
    ("hooks install --read-guard", r"~/.claude/settings.json: read-guard"),
    ("hooks install --coach --budget 80", r"~/.claude/settings.json: coach"),
    ("hooks install --boundary", r"~/.claude/settings.json: boundary"),
    ("hooks install --coach --client codex", r"~/.codex/hooks.json.* Not armed yet.*/hooks"),
    ("hooks install --read-guard --client codex", r"no file-read tool", 1),
    ("hooks install --coach --client cursor", r"~/.cursor/hooks.json: coach"),
    ("hooks install --read-guard --client cursor", r"beforeReadFile", 1),
    ("hooks install --read-guard --client opencode", r"opencode/plugins/tokenops-read-guard.ts"),
    ("hooks install --coach --client opencode", r"toast"),
    ("hooks status", r"coach \(.80\) installed"),
    ("hooks status --client cursor", r"coach installed stop .* route-guard not installed"),
    ("hooks uninstall --route-guard", r"Removed \S+ \S+ route-guard\.$"),
    ("statusline uninstall", r"Took the status line out"),
    ("statusline install", r"status line in ~/.claude/settings.json"),
    Row("statusline", r"Opus.* 5h 38% left", typed=json.dumps(REDRAW)),
]
LIMITS = [
    (
        "budget set monthly --limit-usd 200",
        r"200.00 billed monthly \(soft\); warning at 75%, critical at 95%",
    ),
    (
        "budget set weekly-tokens --basis tokens --limit-tokens 50000000 --window weekly",
        r"50.0M tokens weekly",
    ),
    ("budget set planner --limit-usd 50 --agent-id planner", r"50.00 .* agent planner"),
    (
        "budget set acme --basis equivalent --limit-usd 300 --tag client=acme",
        r"300.00 at API prices .* client=acme",
    ),
    ("budget list --json", r'"name": "weekly-tokens", "window": "weekly", "basis": "tokens"'),
    ("budget unset monthly", r"Removed budget monthly"),
    ("budget set team --limit-usd 100", r"100.00 billed monthly \(soft\)"),
    (
        "budget set team --add-window --window daily --limit-usd 10 --mode hard",
        r"monthly \(soft\), .10.00 billed daily \(hard\)",
    ),
    ("boundaries promote budget-team-daily", r"budget-team-daily is now enforced"),
    ("budget unset team --window daily", r"leaves team: .100.00 billed monthly \(soft\);"),
    (f"config set boundaries '[{ASKING}]'", r"^Set boundaries"),
    ("boundaries promote session-spend", r"session-spend is now enforced"),
    ("boundaries figures", r"^$"),
    ("approve $stopped", r"^Approved .* next step"),
    ("approve $stopped --session", r"^Approved .* rest of the session"),
    Row("approve $stopped --confirm", r"^Rule: session-spend .*\[y/N\]: Approved", typed="y\n"),
    ("deny $stopped --session", r" (?P<denied>bnd-\w+)"),
    ("explain $denied", r'"rule": "session-spend".*denied'),
    ("boundaries status", r"Matched 4 times.* Claude Code: enforced"),
    ("boundaries status --json", r'"require": "ask", "stage": "enforce"'),
    ("boundaries demote session-spend", r"back in shadow"),
]
ROUTING = [
    ("mode", r"^Mode: passive .* smart routing .* read guard .* compaction .* routing approval"),
    ("mode active", r"^Mode: active"),
    ("mode --json", r'"mode": "active"'),
    (
        "provider set anthropic https://api.anthropic.com",
        r"providers.anthropic to https://api.anthropic.com",
    ),
    ("provider list", r"anthropic https://api.anthropic.com"),
    (
        "experiment start anthropic claude-opus-5 claude-sonnet-5 " + TRIAL,
        r"(?P<trial>experiment:\w+)",
    ),
    ("experiment status $trial", r'"$trial".*"max_pairs": 10'),
    ('experiment stop $trial --reason "enough evidence"', r'"stopped".*"enough evidence"'),
    (
        "routing rule set anthropic claude-opus-5 claude-sonnet-5 --quality 0.9",
        r"claude-opus-5 → claude-sonnet-5, at quality 0.9",
    ),
    (
        "routing rule set anthropic 'claude-fable-5*' claude-sonnet-5 --quality 0.9",
        r"claude-fable-5\* → ",
    ),
    (
        "routing rule list --json",
        r'"from_model": "claude-opus-5".*"from_model": "claude-fable-5\*"',
    ),
    ("routing rule unset anthropic claude-opus-5", r"^Removed anthropic claude-opus-5 "),
    ("preferred-model set anthropic claude-sonnet-5", r"dearer .* than claude-sonnet-5"),
    ("preferred-model list", r"anthropic claude-sonnet-5$"),
    ("routing rule set anthropic claude-sonnet-5 claude-opus-5 --quality 0.9", r"asks first"),
    ("routing decide $proposed deny", r"^Denied anthropic claude-sonnet-5 → claude-opus-5"),
    ("routing proposals --json", r'"key": "anthropic\|claude-sonnet-5\|claude-opus-5"'),
    ("preferred-model unset anthropic", r"no ceiling"),
    ("provider unset anthropic", r"Removed providers.anthropic"),
    ("mode passive", r"^Mode: passive"),
]
WORKING = [
    ('task start "fix auth middleware"', r"^Started (?P<task>\w+): fix auth middleware"),
    ("task done", r"^Finished $task "),
    ("task list --since 7d --metrics", r"$task .* a turn · first output after"),
    ("task list --since 30d --json", r'"id": "$task", "title": "fix auth middleware"'),
    ("rules analyze", r"CLAUDE.md 3.0k .* AGENTS.md 1.5k"),
    ("rules conflicts", r"2 files .* None found"),
    ("rules compress", r"2 files .* Nothing to take out"),
    ("rules inject --keyword test", r"2 files .* No section scores enough"),
    ("rules bench --spec spec.yaml", r"wide 2 225.0k "),
    ("fmt -- git status", r'^On branch main (?!.*\(use "git)'),
    ("fmt --level aggressive --emit -- npm install", r"^added 81 packages"),
    ("fmt --quiet -- go test ./...", r"^ok (?!.*=== RUN).* fmt recover (?P<run>[\w-]+)"),
    ("fmt recover $run", r"=== RUN"),
    ("fmt bench --corpus corpus", r"CONSERVATIVE BALANCED AGGRESSIVE go.test-verbose.txt"),
    ("fmt hook --shell zsh", r"TOKENOPS_FMT"),
    (
        'eval "$(tokenops fmt hook)"; export TOKENOPS_FMT=1; go test ./...',
        r"^ok .* lines left out",
    ),
    ("fmt learn", r"go 2 \S+ 1/2 "),
    ("fmt learn --apply", r"go 2 .* too few runs"),
    ("fmt analyze --max-files 5", r"5 transcripts .* pytest"),
    ("outcome record exec-42 --result achieved", r"exec-42 as achieved"),
    (
        'outcome record exec-42 --result partial --caveat "needed a manual fix" '
        "--attention-minutes 15",
        r"as partial.* needed a manual fix",
    ),
    ("outcome detect exec-42 --session-id 9420028c", r"as achieved: the last verifier"),
    (
        "outcome check-json exec-42 --file response.json --pointer /status --equals ok",
        r"as achieved: the value",
    ),
    ("verify --days 30 --each", r"Randomized .* 10 of 10 pairs"),
    (
        "verify --experiment-id experiment:6f1c0de3a7b2 --json",
        r'"comparison": "randomized".*"holdout"',
    ),
    ("optimizations --since 24h --json", r'"status": "denied"'),
    ("optimizations --workflow-id research-summariser --limit 200", r"^No route was applied"),
    ("audit", r"config_change .*mode: active → passive"),
    ("events", r"workflow.started \d+ .* config_change|config_change .* workflow.started"),
]
SERVING = [
    ("status", r"Daemon · stopped .* Blockers"),
    ("config set listen 127.0.0.1:0", r"^Set listen"),  # a unit is not given this test's variables
    ("config set pricing.refresh.disabled true", r"^Set pricing"),
    ("config set money.fetch_rate false", r"^Set money"),
    ("config set storage.background_refresh false", r"^Set storage"),
    ("daemon install --no-load", r"^Wrote ~/.config/systemd/user/tokenops.service"),
    ("daemon install", r"answers at \S+ \(pid (?P<pid>\d+)\)"),  # which runs `start`
    ("daemon status", r"running .* pid $pid,"),
    ("daemon restart", r"answers at (?P<daemon>\S+) \(pid (?!$pid\))"),
    ("dashboard --no-open", r"^$daemon/dashboard\?link="),
    ("daemon uninstall", r"^Removed \S+tokenops.service"),
    Row(
        "serve", r'"id":1,"result":\{"capabilities":\{"tools"', typed=json.dumps(INITIALIZE) + "\n"
    ),
    ("menubar --login", r"^Wrote ~/.config/autostart/"),
    ("menubar", r"No desktop", 1),
]
TEAM = [
    ("team create --server $server", r"joined default in Example"),
    ("team admin login", r"Signed in to Example as owner"),
    ("team admin create-team core", r"Added the team core"),
    ("team admin invite core", r"(?P<invite>tot_inv_\w+)"),
    ("team preview", r"2026-12-21 to 2027-01-03 \(UTC\), (?P<rows>\d+) rows"),
    ("team preview --json", r'^\{"schema":1,'),
    ("team sync", r"^Sent Example $rows rows"),
    ("team status", r"holds $rows rows .* Who may see .* Who looked"),
    ("team web", r"^$server/login\?token="),
    (
        "HOME=$other team join $server $invite --name second --device laptop",
        r"joined core in Example",
    ),
    ("team admin teams", r"core 1 "),
    ("team admin role second lead", r"second is now lead"),
    ("team admin members", r"second lead core"),
    ("team admin grant second --team core --reason coaching", r"grant is (?P<grant>\w+)"),
    ("team admin grants", r"$grant second core coaching"),
    ("team admin revoke $grant", r"Revoked $grant"),
    ("team admin billing", r"Seats: 2"),
    ("team admin set --retention-days 90", r"Retention days: 90"),
    ("team admin settings", r"Retention days: 90"),
    ("team admin set-boundaries held.yaml", r"^Set\."),
    ("team admin boundaries", r"hold share - approver:admin enforce"),
    ("team sync", r"(?P<own>bnd-\w+)", 1),
    ("team admin deny $own", r"^Denied $own"),
    ("HOME=$other team sync", r"(?P<held>bnd-\w+)", 1),
    ("team admin approvals", r"$held second org:hold"),
    ("team admin approve $held", r"^Approved $held"),
    ("HOME=$other team leave --keep-history", r"stay on the server"),
    ("team admin remove second", r"erased their figures"),
    ("team admin audit", r"remove second .* history kept"),
    ("team admin logout", r"^Signed out"),
    ("team leave", r"figures are erased"),
]
SUBSCRIPTION = "vendor-usage setup claude-subscription"
VENDORS = [
    ("vendor-usage enable github-copilot", r"^github-copilot is on"),
    ("vendor-usage enable claude-code-jsonl", r"^claude-code-jsonl is on"),
    ("vendor-usage enable codex-jsonl", r"^codex-jsonl is on"),
    (
        "TOKENOPS_CLAUDE_USAGE_METER_SESSION_KEY=sk-SECRET vendor-usage enable claude-subscription",
        r"is on.* saved, unchecked",
    ),
    (
        "vendor-usage enable claude-subscription --session-key sk-SECRET",
        r"not taken as an argument",
        2,
    ),
    Row(SUBSCRIPTION, r"Chrome Safe Storage.* 63% left", vendor=METER),
    Row(f"{SUBSCRIPTION} --browser Chrome", r"others. Looking in Chrome.* 63% left", vendor=METER),
    Row(f"{SUBSCRIPTION} --paste", r"typed.* 63% left", typed="sk-SECRET", vendor=METER),
    Row(
        "vendor-usage setup claude-usage-meter --paste",
        r"5-hour window: 63% left",
        typed="sk-SECRET",
        vendor=METER,
    ),
    Row(f"{SUBSCRIPTION} --paste-request", r"214.50 of 600.00 USD", typed=CURL, vendor=ENTERPRISE),
    ("plan set anthropic claude-enterprise", r"on claude-enterprise"),
    ("plan headroom --provider anthropic", r"214\.50 of .600"),
    Row(
        "vendor-usage probe claude-subscription", r'"monthly_limit": "<number>"', vendor=ENTERPRISE
    ),
    ("vendor-usage enable claude-subscription --disable", r"^claude-subscription is off"),
    Row(
        "vendor-usage setup claude-code --keychain",
        r"Claude Code-credentials.* 63% left",
        vendor=METER[-1:],
    ),
    Row(
        "KILO_API_KEY=SECRET vendor-usage setup kilo --scope org_123",
        r"70% left.* 10.25 USD",
        vendor=answers("kilo-account"),
    ),
    Row(
        "V0_API_KEY=SECRET vendor-usage setup v0 --scope my-project",
        r"balance window: 64% left",
        vendor=answers("v0-account"),
    ),
    (
        "TOKENOPS_ANTHROPIC_ADMIN_KEY=sk-ant-admin-SECRET vendor-usage enable anthropic-admin",
        r"^anthropic-admin is on",
    ),
    Row(
        "vendor-usage backfill --hours 24 --dry-run",
        r"1 bucket .* Nothing was stored",
        vendor=BUCKETS,
    ),
    Row("vendor-usage backfill --hours 168", r"Stored 1 bucket", vendor=BUCKETS),
    ("vendor-usage status", r"since 2027-01-02 12:00 .* kilo-account ok"),
    (
        "vendor-usage status --window 7d --json",
        r'"since": "2026-12-27.*"source": "claude-code-oauth"',
    ),
    ("vendor-usage enable fireworks --disable", r"^fireworks is off"),
    ("vendor-usage enable vendor-accounts --disable", r"^vendor-accounts is off"),
]
LEAVING = [
    ("lake status", r"TABLE ROWS .* turns [\d,]+ "),
    ("lake sync $other/shared --yes", r"This copies to $other/shared"),
    ("lake forget --before 20d --yes", r"Deleted [\d,]+ turns"),
    ("lake check", r"Every file is readable"),
    ("uninstall --yes", r"~/.claude/settings.json hooks, status line"),
]
PARTS = (SETTING_UP, READING, PLANS, COACHING, LIMITS, ROUTING, WORKING, SERVING, TEAM, VENDORS)
ROWS = [Row(*row) for part in (*PARTS, LEAVING) for row in part]
SERVERS = {"start", "team server"}  # `daemon install` runs one, and `plane` the other

FILES = {
    "response.json": '{"status": "ok"}',
    "held.yaml": "boundaries:\n"
    "  - {name: hold, action: share, require: 'approver:admin', stage: enforce}",
    "spec.yaml": "profiles: [{name: wide, min_score: 0}]\n"
    "scenarios: [{name: fix, exposure: {requests: 50, output_tokens: 10000}}]",
}


class Names(dict):
    """What earlier lines printed, and two things that only an agent brings about."""

    def __missing__(self, name):
        if name == "stopped":  # a new session's first step meets the boundary
            return id_in(hook(session_id=uuid4().hex, client="opencode").refuse)
        if name == "proposed":  # a proxied request meets the ceiling
            route(Request("anthropic", "claude-sonnet-5"), load_config())
            return "anthropic|claude-sonnet-5|claude-opus-5"
        raise KeyError(name)


@pytest.fixture
def machine(home, tmp_path, monkeypatch):
    """The team's server and the vendors' stand-in, with the demo in the home."""
    write_demo(home, PROJECTS, coached=True)
    monkeypatch.chdir(project := home / "code" / next(iter(PROJECTS)))
    outputs = ROOT / "fixtures/fmt"
    printing = {"npm": outputs / "npm.install.txt", "go": outputs / "go.test-verbose.txt"}
    (project / "corpus").mkdir()
    for name, text in FILES.items():
        (project / name).write_text(text)
    for file in printing.values():
        (project / "corpus" / file.name).write_bytes(file.read_bytes())
    (home / CLAUDE).mkdir(parents=True)
    steps = [("edit", "Edit", {"file_path": "a.py"}), ("test", "Bash", {"command": "pytest"})]
    for n, (id, tool, given) in enumerate(steps):
        line = {"session": "9420028c", "at": NOW - DAY + n * MINUTE}
        append(
            home / CLAUDE / "9420028c.jsonl",
            claude_call(id, tool, given, **line),
            claude_result(id, "1 passed", **line),
        )
    append(project / "session.jsonl", claude_reply("dear", 500_000, session="9420028c", at=NOW))
    monkeypatch.setattr("browser_cookie3._LinuxPasswordManager.get_password", lambda *_: b"")
    sign_in_to_chrome(home, ".claude.ai", "sessionKey", "sk-SECRET")
    login = json.dumps({"claudeAiOauth": {"accessToken": "SECRET"}})
    monkeypatch.setattr("keyring.get_password", lambda *_: login)
    prices = {
        name: (ROOT / f"fixtures/prices/{name}.json").read_bytes()
        for name in ("litellm", "models_dev")
    }
    served = {f"PRICING_SOURCES_{name.upper()}": body for name, body in prices.items()}
    with ExitStack() as stack:
        for name, body in (served | {"MONEY_RATE_URL": ECB}).items():
            monkeypatch.setenv(f"TOKENOPS_{name}", stack.enter_context(serving(reply(body)))[0])
        for name, value in QUIET.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", str(programs(tmp_path / "bin", **printing)))
        vendor = stack.enter_context(running())
        monkeypatch.setattr(polling, "new_client", vendor.client)
        yield stack.enter_context(plane(tmp_path)), vendor
    with suppress(FileNotFoundError):
        os.kill(int((home / "unit.pid").read_text()), 15)


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are made for Linux")
def test_each_line_exits_and_prints_as_it_should(machine, tmp_path, monkeypatch):
    server, vendor = machine
    browser = server.browser(server.first_link)
    (other := tmp_path / "other").mkdir()
    names = Names(server=server.url, other=other)
    for row in ROWS:
        line, shows = (Template(each).safe_substitute(names) for each in (row.line, row.shows))
        vendor.answers, vendor.received = row.vendor or [(503, {}, b"")], []

        code, printed = enter(line, row.typed, monkeypatch, browser)

        found = re.search(shows, " ".join(printed.split()))
        assert (code, bool(found)) == (row.code, True), f"$ {line}\n{printed}\nWanted: {shows}"
        assert "SECRET" not in printed, line
        names |= found.groupdict()


def command_of(line):
    words = [word for word in shlex.split(line) if "=" not in word]
    paths = (" ".join(words[:n]) for n in range(len(words) + 1))
    return [*takewhile(COMMANDS.__contains__, paths)][-1]


def test_no_command_is_left_out():
    commands = {name for name, command in COMMANDS.items() if command.load}
    assert commands - {command_of(row.line) for row in ROWS} == SERVERS
