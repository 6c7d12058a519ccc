"""Command-output compression."""

from .base import Term

TERMS = (
    Term(
        name="compressible",
        aliases=("command", "runs", "output tokens"),
        area="fmt",
        short="The tokens that `fmt` would have left out of past shell output.",
        what="Each shell call's output in the transcripts, put through today's formatters.",
        how="Bytes over 4, up to the 30,000 that an agent shows. A failed command, a pipeline, a "
        "line of several commands and output meant for a program all count as nothing.",
        read="It is an upper estimate: `fmt` leaves stderr alone if it is captured apart.",
        where=("fmt analyze",),
    ),
    Term(
        name="loss-level",
        aliases=("conservative", "balanced", "aggressive", "recovered", "fmt"),
        area="fmt",
        short="How much of a command's output `fmt` may leave out.",
        what="conservative drops colour, blank runs and repeats; balanced also progress and "
        "banners; aggressive also folds lists into counts.",
        how="--level, else optimizer.command_fmt.overrides, else its default. A run is recovered "
        "when `fmt recover` is asked for it, and then it has saved nothing.",
        read="A command that is recovered in over a tenth of its runs needs a lower level.",
        where=("fmt learn", "fmt bench", "coach stats"),
    ),
)
