"""Words for plans' windows, and for the findings that the glance itself makes."""

from math import floor

from ...pipelines.vendors.names import vendor_label
from ...settings.plans import LABELS
from ..finding_words import Figures, Words
from ..words import count, duration
from ..work.dx_words import advice_on

ACCOUNT_CHARS = 6


def label(provider: str, account: str | None = None) -> str:
    """With the start of an account's id, to tell it from the provider's others."""
    name = LABELS.get(provider) or vendor_label(provider)
    return f"{name} {account[:ACCOUNT_CHARS]}" if account else name


def left(used_percent: float) -> str:
    """Rounded down, so that it promises no more than there is. Only nothing is 0%."""
    share = max(0, round(100 - used_percent, 6))
    return "<1% left" if 0 < share < 1 else f"{floor(share)}% left"


def wait(seconds: float) -> str:
    """To the minute: the seconds would be wrong before they were read."""
    return duration(max(1, round(seconds / 60)) * 60)


def _window(f: Figures) -> Words:
    length, dot, series = f["name"].partition(" · ")
    whose = label(f["provider"], f["account"] if f["accounts"] > 1 else None)
    subject = f"{whose}'s {length.lower().removesuffix('window')}{dot}{series}"
    subject = f"{subject.rstrip()} window"
    resets = f["resets_in_seconds"]
    resets = "its reset is not known" if resets is None else f"it resets in {wait(resets)}"
    if f["runs_out_in_seconds"] is None:
        title, evidence = f"{subject} is used up", f"0% left; {resets}"
        action = "Wait for the reset; more work before it is refused, or billed as extra usage."
    else:
        title = f"{subject} runs out in {wait(f['runs_out_in_seconds'])} at this pace"
        lead = f"{count(f['delta_percent'], 'point')} ahead of an even pace"
        evidence = f"{left(f['used_percent'])}, {lead}; {resets}"
        action = "Slow down or use a smaller model until the reset."
    if f["other"]:
        other = label(f["other"], f["other_account"] if f["other_accounts"] > 1 else None)
        room = left(100 - f["other_left_percent"])
        action = f"Until the reset, move what you can to {other}, which has {room}."
    return Words(title, evidence, action)


def _unreadable(f: Figures) -> Words:
    causes = (
        f["unreadable"] and f"{count(f['unreadable'], 'path')} could not be read",
        f["unknown"] and f"{count(f['unknown'], 'file')} in no format this version knows",
    )
    return Words(
        "Some transcripts cannot be read, so usage may be missing",
        "; ".join(cause for cause in causes if cause),
        "Check the permissions of the paths that `tokenops refresh` names, or update TokenOps.",
    )


def _dx(f: Figures) -> Words:
    title, evidence, action = advice_on(f["metric"], f["value"])
    return Words(title, evidence, f"{action} `tokenops dx` has the figures.")


GLANCE_WORDS = {
    "window-used-up": _window,
    "window-running-out": _window,
    "unreadable-source": _unreadable,
    "dx": _dx,
}
