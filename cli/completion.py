"""Tab completion is Typer's, with two changes."""

from collections.abc import Mapping

from typer import _completion_shared as scripts  # pyright: ignore[reportPrivateUsage]
from typer._click.shell_completion import CompletionItem

# zsh runs the installed file at the first Tab, and Typer's would only define its function then.
scripts._completion_scripts["zsh"] += (  # pyright: ignore[reportPrivateUsage]
    '[[ "${funcstack[1]}" != _%(prog_name)s ]] || %(complete_func)s "$@"\n'
)


def starting_with(typed: str, summaries: Mapping[str, str]) -> list[CompletionItem]:
    """Typer would load every command's module to learn its summary."""
    names = (name for name in summaries if name.startswith(typed))
    return [CompletionItem(name, help=summaries[name]) for name in names]
