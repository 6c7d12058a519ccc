"""Command output read back from the recovery store."""

import re
from contextlib import suppress
from typing import BinaryIO

from ..guards import ledger
from ..guards.fmt import recovery
from ..settings.errors import TokenOpsError, UsageError
from ..settings.sections.command_fmt import FMT


def recovered(run_id: str) -> BinaryIO:
    """A run's output. Asking for it is noted, and takes back what the run saved."""
    if not re.fullmatch(r"[0-9]{8}T[0-9]{6}-[0-9a-f]{12}", run_id):
        raise UsageError(f"{run_id!r} is not a run's id. Copy it from the output's last line.")
    recovery.expire()
    try:
        output = open(recovery.path(run_id), "rb")  # noqa: SIM115
    except FileNotFoundError:
        raise TokenOpsError(
            f"The output of {run_id} is not stored. It is kept {recovery.KEPT_DAYS} days at most. "
            "Run the command again."
        ) from None
    with suppress(OSError):  # a full disk must not keep the output from being read
        recovery.note(type="access", id=run_id)
        if any(each.get("id") == run_id and each.get("emitted") for each in recovery.index()):
            ledger.answer(ledger.decision_id(FMT, run_id), "retried")
    return output
