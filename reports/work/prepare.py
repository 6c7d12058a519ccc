"""Open a workflow, and tell the agent what it has to work with."""

import os
from dataclasses import dataclass

from ...settings import spool
from ...settings.own_text import checked_text
from ...settings.thresholds.workflows import PREPARED
from ..action_options import PreparedWork
from ..answer import answer
from ..plans.glance_options import HeadroomOptions
from ..plans.session_budget import SessionBudget
from ..registry import report_named
from ..routing import model_advice


@dataclass(frozen=True, slots=True)
class Prepared:
    workflow_id: str
    execution_id: str  # for `outcome`
    headroom: SessionBudget
    model_advice: model_advice.ModelAdvice


def prepare(options: PreparedWork, *, actor: str) -> Prepared:
    ids = {
        name: checked_text(name, given)
        for name in ("workflow_id", "execution_id", "work_id", "actor_id", "repository")
        if (given := getattr(options, name))
    }
    workflow = ids.pop("workflow_id", f"work-{os.urandom(6).hex()}")
    headroom = answer(report_named("session budget"), HeadroomOptions(options.provider))
    advice = model_advice.build(options)
    spool.record_event(PREPARED, workflow, None, work=advice.work, **ids)
    return Prepared(workflow, ids.get("execution_id", workflow), headroom, advice)
