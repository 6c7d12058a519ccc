from collections.abc import Iterator

from rich.console import Group, RenderableType

from ..views.parts import agent_label, local_time, note, table, title
from .history import PlanHistory, Switch
from .in_force_view import limits, price, with_account


def view(result: PlanHistory) -> Iterator[RenderableType]:
    if result.switches:
        switches = table("SINCE", "PROVIDER", "PLAN", "SET BY")
        for each in result.switches:
            switches.add_row(
                local_time(each.since, "always"),
                with_account(each.provider, each.account),
                Group(each.plan or "(none)", *map(note, _terms(each))),
                Group(agent_label(each.actor or "-"), *map(note, filter(None, [each.reported]))),
            )
        yield switches
    else:
        yield "No plan has been recorded. `tokenops plan set PROVIDER PLAN` adds one."
    if result.sign_ins:
        yield ""
        yield title("Sign-ins and base URLs", "as each refresh found them")
        routes = table("SINCE", "FOLDER", "ACCOUNT", "BASE URL")
        for route in result.sign_ins:
            url = route.base_url or "the vendor's"
            routes.add_row(local_time(route.since), route.folder, route.account, url)
        yield routes


def _terms(switch: Switch) -> Iterator[str]:
    if switch.price is not None:
        yield f"{price(switch.price, switch.currency)} a month"
    yield from limits(switch.spend_limit_usd, switch.limit_window, switch.rate_factor)
