"""A member's `team` commands."""

import getpass
import platform
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import JsonOption
from .output import print_bytes, print_json, say, warn

if TYPE_CHECKING:
    from ..settings.sections.team import Enrolment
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
) -> None:
    from ..sinks.team import membership

    _welcome(membership.create(server, _names(name, device), _show_code))
    typer.echo("Invite someone with `tokenops team admin invite TEAM`.")


def join(
    url: Annotated[str, typer.Argument(help="The server's address, which comes with the invite.")],
    invite: Annotated[str, typer.Argument(help="The tot_inv_… code. It works once.")],
    name: NameOption = None,
    device: DeviceOption = None,
) -> None:
    from ..sinks.team import membership

    _welcome(membership.join(url, invite, _names(name, device)))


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

    _present(ctx, result := membership.standing(), "standing", as_json)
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
) -> None:
    from ..guards.boundaries.policy import binds
    from ..reports.boundaries.changes import require_a_person
    from ..settings import org_rules
    from ..sinks.team import membership

    if any(map(binds, org_rules.held().rules)):
        require_a_person("team leave")
    if membership.leave(keep_history=keep_history, force=force):
        fate = "stay on the server" if keep_history else "are erased"
        typer.echo(f"This machine has left the team, and its figures {fate}.")
    else:
        typer.echo("This machine has forgotten the team. The server did not confirm it:")
        typer.echo("an admin can erase what it still holds, with `tokenops team admin remove`.")


def login(server: ServerOption = None) -> None:
    from ..sinks.team import membership

    done = membership.login(server, _names(None, None), _show_code)
    until = f"{done.expires_at:%Y-%m-%d}"
    say(f"Signed in to {done.org_name} as {done.role}, until {until}.")


def logout(server: ServerOption = None) -> None:
    from ..sinks.team import membership

    membership.logout(server)
    typer.echo("Signed out. That credential no longer works.")


def _names(name: str | None, device: str | None) -> dict[str, str]:
    with suppress(KeyError, OSError):  # a container's user may have no name
        name = name or getpass.getuser()
    return {"display_name": name or "member", "device_name": device or platform.node() or "machine"}


def _show_code(code: "Code") -> None:
    say(f"Open {code.verification_url} and type this code: {code.user_code}")
    typer.echo("Waiting for you to approve it there.")


def _welcome(joined: "Enrolment") -> None:
    from ..sinks.team import governance

    say(f"This machine joined {joined.team_name} in {joined.org_name}.")
    typer.echo("`tokenops team preview` shows what it shares. The daemon uploads that hourly,")
    typer.echo("and `tokenops team sync` does it now.")
    warn(*governance.renew())


def _present(ctx: typer.Context, result: Any, view: str, as_json: bool) -> None:
    from ..reports.views.terminal import inert, show
    from ..sinks.team import views

    if as_json:
        print_json(inert(result))
    else:
        show(result, getattr(views, view), ctx.obj["color"] or "auto")
