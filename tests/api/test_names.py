"""The routes and tool inputs that people's scripts and prompts name."""

import pytest

from tokenops.reports.actions import ACTIONS
from tokenops.reports.endpoints import ENDPOINTS
from tokenops.server.mcp.shapes import extras
from tokenops.server.mcp.tools import TOOLS

ADVICE = "instruction provider model tool_density"
INPUTS = {
    "glance": {
        "all": "",
        "headroom": "",
        "session_budget": "",
        "findings": "",
        "plan_advice": "days",
    },
    "spend": {
        "summary": "since until workflow_id agent_id include_sources",
        "top": "by top since until include_sources",
        "burn": "hours include_sources",
        "forecast": "horizon_days include_sources",
        "commits": "since limit",
        "units": "since",
        "waste": "since",
        "tags": "by since until include_sources",
    },
    "sessions": {
        "dx": "days all source",
        "story": "days all source limit",
        "prompts": "since until session_id limit",
    },
    "status": {
        **dict.fromkeys(["status", "mode", "config", "version"], ""),
        "data_sources": "since until",
        "vendor_usage": "window_hours",
    },
    "explain": {"term": "term", "decision": "decision_id"},
    "records": {
        "optimizations": "since until workflow_id agent_id limit",
        "audit": "action actor since until limit",
        "events": "",
        "workflow": "workflow_id",
        "scorecard": "since_days fvt_seconds teu_pct sac_pct",
        "verify": "days all experiment_id",
    },
    "rules": {
        "analyze": "root repo_id provider",
        "conflicts": "root repo_id",
        "compress": "root repo_id similarity_threshold quality_floor",
        "inject": "root repo_id workflow_id agent_id files tools keywords token_budget min_score "
        "include_global",
    },
    "fmt": {"learn": "recover_dir limit", "analyze": "root max_files"},
    "pricing": {"rates": "provider model limit"},
    "prepare_work": {"prepared": f"{ADVICE} repository work_id execution_id actor_id workflow_id"},
    "review_work": {"workflow": "workflow_id"},
    "outcome": {
        "record": "execution_id decision_id result caveat attention_minutes",
        "detect": "execution_id decision_id session_id",
    },
    "routing": {
        "advise": ADVICE,
        "proposals": "",
        "decide": "key decision",
        "set_rule": "provider from_model to_model quality fallbacks delete",
    },
    "configure": {
        "mode": "mode",
        "plan": "provider plan spend_limit_usd limit_window rate_factor price currency since clear",
        "budget": "name window limit_usd limit_tokens basis warn_at crit_at workflow_id agent_id "
        "tag budget_mode require add_window remove_window delete",
        "preferred_model": "provider model clear",
        "usage_meter": "org",
    },
    "boundaries": {"status": "", "decide": "id decision session"},
    "coach": {
        "report": "",
        "change": "preset autonomy power rung verbosity holdout tip tip_id snooze_minutes",
    },
    "experiment": {
        "status": "experiment_id",
        "start": "provider baseline_model variant_model objective_metric min_improvement_pct "
        "guardrails max_pairs duration_days",
        "stop": "experiment_id reason",
    },
}
GET = """
glance findings plans/headroom plans/session-budget plans/advice?days spend/summary spend/series
spend/forecast spend/cache_stats spend/top spend/burn-rate spend/commits spend/units?since
spend/waste?since spend/tags?by&since&until dx story coach/prompts scorecard workflows
workflows/{workflow_id} status mode coach config data-sources sources vendor-usage pricing
boundaries optimizations routing/proposals decisions/{id} audit domain-events rules/analyze
rules/conflicts rules/compress rules/inject
"""
POST = """
mode plans budgets preferred-models routing/rules routing/decisions outcomes coach
boundaries/decisions
"""


@pytest.mark.parametrize("name", INPUTS)
def test_a_tool_keeps_its_views_and_inputs(name):
    (tool,) = (each for each in TOOLS if each.name == f"tokenops_{name}")
    missing = [
        (view, each)
        for view, inputs in INPUTS[name].items()
        for each in {*inputs.split()} - {*tool.views[view].parameters, *extras(tool.views[view])}
    ]
    assert missing == []
    assert next(iter(tool.views)) == next(iter(INPUTS[name]))  # the default


def test_the_routes_stay():
    for route, _, query in (each.partition("?") for each in GET.split()):
        assert {*filter(None, query.split("&"))} <= ENDPOINTS[route].parameters.keys()
    assert {*POST.split()} <= ACTIONS.keys()
