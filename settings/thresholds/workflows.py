"""How a workflow that an agent opens is tied to its turns."""

from datetime import timedelta

PREPARED = "work_prepared"  # the kind of event, whose target is the workflow's id
PREPARING_TOOL = "tokenops_prepare_work"  # clients put their own prefix before it
CALL_TO_ANSWER = timedelta(minutes=10)  # the user may be asked to allow the call first
WORKFLOW_TABLES = ("turns", "steps", "events")
