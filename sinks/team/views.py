"""The team commands' results, for a terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from ...reports.views.parts import indented, local_time, note, table, title
from ...reports.words import count, dollars, tokens
from .membership import Me, Standing

if TYPE_CHECKING:
    from .batches import Pending
    from .uploading import Sent

NEVER_SENT = "No prompt, file, path, branch, commit, model name or tag is in it."


def preview(result: "Pending") -> Iterator[RenderableType]:
    first, last = result.uploads[0].days[0], result.uploads[-1].days[-1]
    buckets = [bucket for upload in result.uploads for bucket in upload.buckets]
    yield title("Next upload", f"{first} to {last} (UTC), {count(len(buckets), 'row')}")
    rows = table("Day", "Repo", "Kind", ">Asked", ">Turns", ">Tokens", ">API value", ">Billed")
    for each in buckets:
        rows.add_row(
            *(f"{each.day:%m-%d}", each.repo, each.kind),
            *(f"{each.instructions:,}", f"{each.turns:,}", tokens(each.tokens)),
            *(dollars(each.api_equivalent_usd, each.unpriced_turns), dollars(each.cost_usd)),
        )
    yield from ("", rows if buckets else "There was no work on these days.", "")
    yield note(
        "Each row also counts sessions, tool calls, active time and how instructions ended; --json "
        f"shows every byte. {NEVER_SENT} Nothing was sent."
    )


def sent(result: "Sent") -> Iterator[RenderableType]:
    what = f"{count(result.buckets, 'row')} for {result.first_day} to {result.last_day} (UTC)"
    org = result.org_name
    yield f"{org} already has the {what}." if result.duplicate else f"Sent {org} {what}."


def standing(result: Standing) -> Iterator[RenderableType]:
    if not result.joined:
        yield "This machine is in no team, and sends nothing. `tokenops team join` enrols it."
        return
    yield title(result.me.org_name if result.me else "Team", result.url or "")
    if me := result.me:
        yield f"You are {me.display_name}, {me.role} in {', '.join(me.teams)}."
        held = f"{count(me.buckets, 'row')} of yours over {count(me.days, 'day')}"
        yield f"It holds {held}, each kept for {count(me.retention_days, 'day')}."
    last = f"Last upload: {local_time(result.uploaded_at, 'none yet')}."
    yield last if result.uploading else f"{last} Uploads are off (team.enabled)."
    if result.upload_error and result.uploading:
        yield Text(f"The latest attempt failed: {result.upload_error}", "red")
    if result.boundaries:
        yield f"The organisation's boundaries: {', '.join(result.boundaries)}."
    if result.me:
        yield from _watchers(result.me)
    else:
        yield Text(f"Who may see your figures is not known: {result.server_error}", "red")


def _watchers(me: Me) -> Iterator[RenderableType]:
    viewers, views = table("Name", "Role", "Scope", "Since", "Reason"), table("When", "Who")
    for each in me.viewers:
        viewers.add_row(each.name, each.role, each.scope, local_time(each.granted_at), each.reason)
    for view in me.views:
        views.add_row(local_time(view.at), view.viewer)
    yield from ("", title("Who may see your own figures"))
    yield indented(viewers if me.viewers else "Nobody but you.")
    yield from ("", title("Who looked"), indented(views if me.views else "Nobody."), "")
    yield note(f"Others see only totals of {me.min_group_size} people or more.")
