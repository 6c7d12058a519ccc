"""Words for a vendor that could not be read."""

from typing import Any

from ..pipelines.vendors import polls
from .window_words import wait

OFF = "tokenops vendor-usage enable {} --disable"


def remedy(name: str, state: str) -> str:
    if state in polls.NEEDS_USER:
        return f"tokenops vendor-usage setup {name}" + " --paste-request" * (state == "challenge")
    odd_reply = state in ("unreadable", "too_large", "redirected")
    return f"tokenops vendor-usage probe {name}" if odd_reply else "tokenops refresh --vendors"


def fault_words(f: dict[str, Any]) -> tuple[str, str, str, str]:
    age, state = f["age_seconds"], f["state"]
    last = "there is no reading" if age is None else f"the last reading is {wait(age)} old"
    fix = "Connect it again" if state in polls.NEEDS_USER else "Ask it now"
    titles = {"refused": "{} refused the credential", "challenge": "{} asks for a bot check"}
    return (
        titles.get(state, "{}'s readings are stale").format(f["label"]),
        "; ".join(filter(None, (f["detail"], f"{last}, so more may be used than is shown"))),
        f"{fix}, or turn it off with `{OFF.format(f['name'])}`.",
        remedy(f["name"], state),
    )
