"""A choice of layouts, made when the terminal's width is known."""

from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderableType

UNBOUNDED = 1000


class FirstThatFits:
    """The first of these that needs no line folded, or failing that the last."""

    def __init__(self, *layouts: RenderableType) -> None:
        self.layouts = layouts

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        unbounded = options.update_width(UNBOUNDED)
        fitting = (
            each
            for each in self.layouts
            if console.measure(each, options=unbounded).maximum <= options.max_width
        )
        yield next(fitting, self.layouts[-1])
