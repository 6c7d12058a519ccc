"""Words for a vendor that could not be read."""

from typing import Any

from ...pipelines.vendors import polls
from ..plans.window_words import wait

OFF = "tokenops vendor-usage enable {} --disable"
FAILED = {
    "refused": "refused the credential",
    "signed_out": "asks for a browser's sign-in",
    "challenge": "asks for a bot check",
    "rate_limited": "asks for a pause",
    "unavailable": "cannot be reached",
}


def digits(amount: float, unit: str) -> str:
    """Money has cents. Other things have only the decimals that they need."""
    return f"{amount:,.2f}" if unit.isupper() else f"{amount:,.2f}".rstrip("0").rstrip(".")


def remedy(name: str, state: str) -> str:
    if state in polls.NEEDS_USER:
        how = "" if state == "refused" else " --paste-request"
        return f"tokenops vendor-usage setup {name}{how}"
    odd_reply = state in ("unreadable", "too_large", "redirected")
    return f"tokenops vendor-usage probe {name}" if odd_reply else "tokenops refresh --vendors"


def fault_words(fault: dict[str, Any]) -> tuple[str, str, str, str]:
    label, age, state = fault["label"], fault["age_seconds"], fault["state"]
    needs_user = state in polls.NEEDS_USER
    last = "there is no reading" if age is None else f"the last reading is {wait(age)} old"
    fix = "Connect it again" if needs_user else "Ask it now"
    return (
        f"{label} {FAILED[state]}" if needs_user else f"{label}'s readings are stale",
        "; ".join(filter(None, (fault["detail"], f"{last}, so more may be used than is shown"))),
        f"{fix}, or turn it off with `{OFF.format(fault['name'])}`.",
        remedy(fault["name"], state),
    )
