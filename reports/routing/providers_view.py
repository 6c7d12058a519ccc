from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, note, table, title
from .providers import Providers


def view(result: Providers) -> Iterator[RenderableType]:
    window = result.window
    yield title("Providers", f"{local_time(window.since)} to {local_time(window.until)}")
    if result.providers:
        rows = table("PROVIDER", "UPSTREAM", ">TURNS", ">UNKNOWN USAGE")
        for each in result.providers:
            counts = f"{each.turns:,}", f"{each.unknown_usage:,}"
            rows.add_row(each.provider, each.upstream or note("not set"), *counts)
        yield rows
        yield ""
        yield f"Point a client at {result.proxy_url}/PROVIDER."
        yield note("A turn that a transcript also holds is counted there, not here.")
        if not result.running:
            yield "The daemon is not running: `tokenops daemon install` starts it."
    else:
        yield "None is set, so nothing is forwarded. Add one: tokenops provider set NAME [URL]"
    if any(each.unknown_usage for each in result.providers):
        yield (
            "Unknown usage is in no total. It comes of a reply that was cut short, or of a Chat "
            "Completions stream that was not asked for it with stream_options.include_usage."
        )
    yield note(f"These need no URL: {', '.join(result.presets)}.")
