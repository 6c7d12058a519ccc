"""A member's `team` commands."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..reports.done import Done
from .options import JsonOption
from .output import print_bytes, print_json, say, tell, warn

if TYPE_CHECKING:
    from ..settings.enrolment import Enrolment
    from ..sinks.team.membership import Code

NameOption = Annotated[
    str | None,
    typer.Option("--name", help="How those granted to see your figures see you. Else your login."),
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", help="A name for this machine. Else its host name.")
]
ServerOption = Annotated[
    str | None, typer.Option("--server", metavar="URL", help="The team server's address.")
]


def create(
    server: Annotated[str, typer.Option("--server", metavar="URL", help="Your team server.")],
    name: NameOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    from ..sinks.team import membership

    show = partial(_show_code, err=as_json)
    done = _welcome(membership.create(server, membership.own_names(name, device), show))
    done.messages.append("Invite someone with `tokenops team admin invite TEAM`.")
    tell(done, as_json)


def join(
    url: Annotated[str, typer.Argument(help="The server's address, which comes with the invite.")],
    invite: Annotated[str, typer.Argument(help="The tot_inv_… code. It works once.")],
    name: NameOption = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    from ..sinks.team import membership

    tell(_welcome(membership.join(url, invite, membership.own_names(name, device))), as_json)


def preview(
    ctx: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="The upload, byte for byte.")] = False,
) -> None:
    from ..sinks.team import uploading

    due = uploading.preview()
    if as_json:
        warn(*due.warnings)
        print_bytes(b"\n".join(due.bodies))
    else:
        _present(ctx, due, "preview", as_json)


def sync(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..sinks.team import uploading

    _present(ctx, uploading.sync(), "sent", as_json)


def status(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..sinks.team import membership

    result = membership.standing()
    _present(ctx, result, "standing", as_json)
    raise typer.Exit(result.exit_code)


def web() -> None:
    from ..reports.views.parts import local_time
    from ..sinks.team import membership

    link = membership.web_link()
    say(link.url)
    typer.echo(f"The link signs you in once, until {local_time(link.expires_at)}.", err=True)


def leave(
    keep_history: Annotated[
        bool, typer.Option("--keep-history", help="Leave this machine's figures on the server.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Forget the team even if its server cannot be told.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    from ..sinks.team import membership

    told = membership.leave(keep_history=keep_history, force=force)
    if told:
        fate = "stay on the server" if keep_history else "are erased"
        said = [f"This machine has left the team, and its figures {fate}."]
    else:
        said = [
            "This machine has forgotten the team. The server did not confirm it:",
            "an admin can erase what it still holds, with `tokenops team admin remove`.",
        ]
    tell(Done(True, {"server_told": told, "erased": told and not keep_history}, said), as_json)


def login(server: ServerOption = None, as_json: JsonOption = False) -> None:
    from ..sinks.team import membership

    done = membership.login(server, membership.own_names(), partial(_show_code, err=as_json))
    said = f"Signed in to {done.org_name} as {done.role}, until {done.expires_at:%Y-%m-%d}."
    tell(Done(True, _only(done, "url", "org_name", "role", "expires_at"), [said]), as_json)


def logout(server: ServerOption = None, as_json: JsonOption = False) -> None:
    from ..sinks.team import membership

    membership.logout(server)
    tell(Done(True, None, ["Signed out. That credential no longer works."]), as_json)


def _show_code(code: "Code", *, err: bool) -> None:
    say(f"Open {code.verification_url} and type this code: {code.user_code}", err=err)
    say("Waiting for you to approve it there.", err=err)


def _welcome(joined: "Enrolment") -> Done:
    from ..sinks.team import governance

    said = [
        f"This machine joined {joined.team_name} in {joined.org_name}.",
        "`tokenops team preview` shows what it shares. The daemon uploads that hourly,",
        "and `tokenops team sync` does it now.",
    ]
    result = _only(joined, "url", "org_name", "team_name", "member_id", "device_id")
    return Done(True, result, said, governance.renew())


def _only(issued: object, *fields: str) -> dict[str, Any]:
    """What the server issued also holds a token, which is never printed."""
    from ..reports.views.terminal import inert

    return inert({name: getattr(issued, name) for name in fields})


def _present(ctx: typer.Context, result: Any, view: str, as_json: bool) -> None:
    from ..reports.views.terminal import inert, show
    from ..sinks.team import views

    if as_json:
        print_json(inert(result))
    else:
        show(result, getattr(views, view), ctx.obj["color"] or "auto")
