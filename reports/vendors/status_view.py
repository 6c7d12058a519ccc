from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from ...pipelines.vendors.outcome import Figure
from ...settings import clock
from ..plans.window_words import left
from ..views.parts import indented, local_time, note, table, title
from ..words import duration
from .sources import VendorSource
from .status import VendorStatus
from .words import OFF, digits

QUIET = ("ok", "empty", "waiting", "local", "off", "not_enabled", "not_set_up", "no_reader")


def view(result: VendorStatus) -> Iterator[RenderableType]:
    yield title("Vendor usage", f"rows since {local_time(result.window.since)}")
    if not result.sources:
        yield "No source is in use."
    else:
        rows = table("SOURCE", "STATE", "CREDENTIAL", ">ROWS", ">LAST READ")
        for each in result.sources:
            rows.add_row(each.source, _state(each), each.credential, f"{each.rows:,}", _age(each))
        yield rows
    yield from readings([each for each in result.sources if each.credential])
    yield ""
    for each in result.sources:
        if each.state == "no_credential":
            yield f"{each.source} is on, but has no credential: {each.hint}"
    yield note("To add one (--all lists them): tokenops vendor-usage setup SOURCE")
    yield note(f"To stop one: {OFF.format('SOURCE')}")


def readings(sources: Sequence[VendorSource]) -> Iterator[RenderableType]:
    for each in sources:
        yield ""
        read = f"read {_age(each)}" if each.read_at else "not read yet"
        yield title(each.label, f"{each.credential}, {read}")
        yield from (indented(_figure(figure)) for figure in each.figures)
        if each.state not in QUIET:
            yield indented(Text.assemble(_state(each), f": {each.detail}"))
        if each.state == "empty":
            yield indented("The vendor has nothing to report for this account.")
        if each.state == "not_enabled":
            yield indented(
                "This credential opens more than models, so it is not sent. To allow it:"
            )
        if each.state == "rate_limited":
            yield indented(f"It is asked again at {local_time(each.next_at)}.")
        elif each.hint:
            yield indented(Text(each.hint, "cyan"))


def _state(source: VendorSource) -> Text:
    return Text(source.state.replace("_", " "), "" if source.state in QUIET else "red")


def _age(source: VendorSource) -> str:
    if not source.read_at:
        return "-"
    seconds = (clock.now() - source.read_at).total_seconds()
    return "just now" if seconds < 60 else f"{duration(seconds)} ago"


def _figure(figure: Figure) -> str:
    length = _length(figure.window_minutes) if figure.window_minutes else None
    name = " ".join(filter(None, (length, figure.name, figure.kind, figure.period)))
    if figure.used_percent is not None and figure.amount is None:
        value = left(figure.used_percent)
    else:
        unit, amounts = figure.unit or "", (figure.amount, figure.limit)
        value = f"{' of '.join(digits(each, unit) for each in amounts if each is not None)} {unit}"
    resets = f", resets {local_time(figure.resets_at)}" if figure.resets_at else ""
    return f"{name}: {value}{resets}"


def _length(minutes: int) -> str:
    return f"{minutes / 1440:g}-day" if minutes >= 1440 else f"{minutes / 60:g}-hour"
