"""The words of boundaries."""

from functools import partial

from .base import Term

term = partial(Term, area="boundaries", where=("boundaries status",))

TERMS = (
    term(
        name="boundary",
        aliases=("boundaries", "hard window"),
        short="A limit set beforehand on what an agent may do without asking.",
        what="A rule in the config, or a budget's hard window. In shadow it only records.",
        how="The hook tests every tool call. Of the enforced rules that match, the strictest wins: "
        "deny, approver, ask, allow. A figure that cannot be read never matches.",
        read="Watch how often a rule would have fired, then promote it. Where it does not bind, "
        "`boundaries status` says what is missing.",
    ),
    term(
        name="waiting-on-you",
        short="Steps that a boundary stopped in the last day, and that have no answer.",
        what="One for each rule and session, under an id that starts with `bnd-`.",
        how="It stays until it is answered. A prompt answered in Claude Code does not clear it.",
        read="`tokenops approve ID` lets one step through; `tokenops deny ID` refuses one.",
    ),
)
