"""Words for a switch of plan that a client reported."""

from ...pipelines.readers.known import AGENTS
from ..finding_words import Figures, Words


def followed(f: Figures) -> Words:
    client = AGENTS[f["actor"]].label if f["actor"] in AGENTS else "A client"
    account = f" --account {f['account']}" if f["accounts"] > 1 else ""
    return Words(
        f"Your {f['provider']} plan is now {f['display']}",
        f"{client} has reported “{f['reported']}” since {f['since'][:10]}; "
        f"before that the plan was {f['before_display']}",
        "If that is wrong, put the earlier plan back.",
        f"tokenops plan set {f['provider']} {f['before']} --since {f['since']}{account}",
    )
