"""The MCP tools: each is a choice among endpoints and actions, the first being the default."""

from .shapes import Tool, get, post, unrouted

SQL = unrouted("sql")  # it can reach private columns, and no route may
DX = get("dx")
SCORECARD = get("scorecard", days="since_days")
DECIDE = post("routing/decisions")
BUDGET = post("budgets")
WORKFLOW = get("workflows/{workflow_id}")

TOOLS = (
    Tool(
        "glance",
        "Plan headroom",
        "What is left of the user's plans. Check session_budget before long or parallel work.",
        {
            "all": get("glance"),
            "headroom": get("plans/headroom"),
            "session_budget": get("plans/session-budget"),
            "findings": get("findings"),
            "plan_advice": get("plans/advice"),
            "budgets": get("budgets"),
            "plans": get("plans"),
            "plan_windows": get("plans/windows"),
            "plan_catalog": get("plans/catalog"),
            "plan_history": get("plans/history"),
        },
    ),
    Tool(
        "spend",
        "Usage and spend",
        "Tokens, their value at API list prices, and money billed. Null is unknown, not zero.",
        {
            "summary": get("spend/summary"),
            "top": get("spend/top"),
            "series": get("spend/series"),
            "daily": get("spend/daily"),
            "burn": get("spend/burn-rate"),
            "forecast": get("spend/forecast"),
            "cache": get("spend/cache_stats"),
            "commits": get("spend/commits"),
            "units": get("spend/units"),
            "waste": get("spend/waste"),
            "tags": get("spend/tags"),
        },
    ),
    Tool(
        "sessions",
        "How sessions went",
        "What the agents' sessions were like.",
        {
            "dx": DX,
            "story": get("story"),
            "prompts": get("coach/prompts"),
            "replies": get("coach/replies"),
            "coach_stats": get("coach/stats"),
            "checkup": get("checkup"),
            "tasks": get("tasks"),
        },
    ),
    Tool(
        "status",
        "TokenOps status",
        "How TokenOps itself is set up and running.",
        {
            "status": get("status"),
            "mode": get("mode"),
            "config": get("config"),
            "data_sources": get("sources"),
            "vendor_usage": get("vendor-usage"),
            "clients": get("detect"),
            "providers": get("providers"),
            "otel": get("otel"),
            "lake": get("lake"),
            "pipeline": get("pipeline"),
            "version": get("version"),
        },
    ),
    Tool(
        "explain",
        "Explain a figure or a decision",
        "Say what a term means, or why a decision was made. With neither, list the terms.",
        {"term": get("explain"), "decision": get("decisions/{id}", term="decision_id")},
        selector=None,
    ),
    Tool(
        "records",
        "Records",
        "What TokenOps has recorded. The view sql needs quote.",
        {
            "optimizations": get("optimizations"),
            "audit": get("audit"),
            "events": get("domain-events"),
            "workflows": get("workflows"),
            "workflow": WORKFLOW,
            "scorecard": SCORECARD,
            "verify": get("verify"),
            "sql": SQL,
        },
    ),
    Tool(
        "pricing",
        "Model prices",
        "Dollars per million tokens. Give a provider or a model, as there are many.",
        {"rates": get("pricing"), "diff": get("pricing/diff"), "lint": get("pricing/lint")},
    ),
    Tool(
        "fmt",
        "Command-output compression",
        "How `tokenops fmt -- COMMAND` has done, and what it could save.",
        {"learn": get("fmt/learn"), "analyze": get("fmt/analyze")},
    ),
    Tool(
        "rules",
        "Instruction files",
        "CLAUDE.md, AGENTS.md and Cursor rules in this project. Their text needs quote.",
        {name: get(f"rules/{name}") for name in ("analyze", "conflicts", "compress", "inject")},
    ),
    Tool(
        "prepare_work",
        "Prepare a piece of work",
        "Call it before a task. Keep the workflow_id for review_work and outcome.",
        {"prepared": post("workflows")},
        selector=None,
    ),
    Tool(
        "review_work",
        "Review a piece of work",
        "Call it after a task, with the workflow_id from prepare_work.",
        {"workflow": WORKFLOW},
        selector=None,
    ),
    Tool(
        "outcome",
        "Record an outcome",
        "Say whether a piece of work succeeded. A test run or the user's word outranks yours.",
        {"record": post("outcomes"), "detect": post("outcomes/detect")},
        selector="action",
    ),
    Tool(
        "routing",
        "Choose a model",
        "Which model a piece of work needs, and the proxy's routes. The user confirms a change.",
        {
            "advise": unrouted("model advice"),  # a URL is no place for a prompt
            "proposals": get("routing/proposals"),
            "decide": DECIDE,
            "rules": get("routing/rules"),
            "set_rule": post("routing/rules"),
            "preferred_models": get("preferred-models"),
        },
        selector="action",
    ),
    Tool(
        "experiment",
        "Experiments",
        "Paired trials of a model through the proxy. The user is asked to confirm a start or stop.",
        {
            "status": get("experiments"),
            "start": post("experiments"),
            "stop": post("experiments/stop"),
        },
        selector="action",
    ),
    Tool(
        "boundaries",
        "Boundaries",
        "The limits set on agents, and what waits. You can deny a step; only the user can approve.",
        {"status": get("boundaries"), "decide": post("boundaries/decisions")},
        selector="action",
    ),
    Tool(
        "configure",
        "Change a setting",
        "The user is asked to confirm. A budget or cap can only be tightened here.",
        {
            "mode": post("mode"),
            "plan": post("plans"),
            "usage_meter": post("vendor-usage/meter"),
            "budget": post("budgets", mode="budget_mode"),
            "preferred_model": post("preferred-models"),
        },
        selector="setting",
        has_default=False,
    ),
    Tool(
        "coach",
        "The coach",
        "With no input, how the coach is set. The user is asked to confirm a change.",
        {"report": get("coach"), "change": post("coach")},
        selector=None,
    ),
    Tool("agent_dx", "Session grades", "As sessions, view dx.", {"dx": DX}, selector=None),
    Tool("scorecard", "Scorecard", "As records, view scorecard.", {"kpis": SCORECARD}, None),
    Tool("routing_decide", "Answer a proposal", "As routing, decide.", {"answer": DECIDE}, None),
    Tool("budget_set", "Set a budget", "The user is asked to confirm.", {"budget": BUDGET}, None),
)
