"""`approve`, `deny`, and `boundaries promote` and `demote`."""

import os
from typing import Annotated

import typer

from ..reports.boundaries import changes
from ..reports.done import Done
from ..settings.errors import Refused, TokenOpsError
from .options import JsonOption, NoRestartOption
from .output import say, tell

IdArgument = Annotated[str, typer.Argument(help="The bnd-… id that the boundary gave.")]
NameArgument = Annotated[str, typer.Argument(help="The rule's name.")]
SessionOption = Annotated[
    bool, typer.Option("--session", help="Cover the rest of the session, not one step.")
]


def approve(
    id: IdArgument,
    session: SessionOption = False,
    confirm: Annotated[bool, typer.Option("--confirm", help="Show what waits, then ask.")] = False,
) -> None:
    changes.require_a_person("approve")
    if not os.isatty(0):
        raise Refused("`tokenops approve` runs only at a terminal. Open one, and run it there.")
    request = changes.approvable(id)
    if confirm:
        where = " ".join((request["client"], request["session"])).strip()
        say(f"Rule:    {request['rule']['name']} ({request['rule']['require']})")
        say(f"Crossed: {request['crossed']}")
        say(f"Where:   {where if request['session'] else request['scope']}")
        if not typer.confirm(f"Approve for {changes.covers(request, session)}?"):
            raise TokenOpsError("Not approved. It still waits.")
    say(_sentence(changes.give(request, "approved", session=session, actor="cli")))


def deny(id: IdArgument, session: SessionOption = False, as_json: JsonOption = False) -> None:
    answered = changes.give(changes.open_request(id), "denied", session=session, actor="cli")
    tell(Done(True, answered, [_sentence(answered)]), as_json)


def promote(
    name: NameArgument, as_json: JsonOption = False, no_restart: NoRestartOption = False
) -> None:
    from ..reports.boundaries.standing import cautions

    changed = changes.set_stage(name, "enforce", actor="cli")
    changes.renew_figures()
    said = f"{name} is {'now' if changed else 'already'} enforced."
    tell(Done(changed, {"name": name, "stage": "enforce"}, [said], cautions(name)), as_json)


def demote(
    name: NameArgument, as_json: JsonOption = False, no_restart: NoRestartOption = False
) -> None:
    changes.require_a_person("boundaries demote")
    changed = changes.set_stage(name, "shadow", actor="cli")
    said = f"{name} is {'back' if changed else 'already'} in shadow: it only records."
    tell(Done(changed, {"name": name, "stage": "shadow"}, [said]), as_json)


def figures() -> None:
    changes.renew_figures()


def _sentence(done: changes.Answered) -> str:
    return f"{done.answer.title()} {done.id} ({done.rule}) for {done.covers}."
