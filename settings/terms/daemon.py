"""How TokenOps itself is doing."""

from functools import partial

from .base import Term

term = partial(Term, area="daemon")

TERMS = (
    term(
        name="blocker",
        aliases=("next_actions",),
        short="Something that keeps TokenOps from reading, storing or serving.",
        what="A config that does not load, a source that cannot be read, a failed task or job, "
        "or a daemon that is stopped, stuck or out of date.",
        how="Checked afresh by each `tokenops status`, whether or not a daemon runs.",
        read="Each comes with a next action. All that it does not name goes on working.",
        where=("status",),
    ),
    term(
        name="vendor source",
        aliases=("credential", "last read", "rows"),
        short="One way to read a vendor's own figures, and how it last answered.",
        what="`ok`, `empty`, or why it failed, such as `refused` or `rate limited`; where its "
        "credential was found; and the rows that it gave within the window.",
        how="The daemon, or `refresh --vendors`, asks each at its own interval.",
        read="After a failure the figures are the last good ones, as old as the last read.",
        where=("vendor-usage status",),
    ),
    term(
        name="source state",
        aliases=("source", "state", "files", "last turn", "last_turn_at"),
        short="Whether an agent's files are found and can be read.",
        what="`ok`, `no files`, `off` in the config, or `failing`: a file cannot be opened, or "
        "none is in a known format.",
        how="Files are counted whatever their age; turns and the last turn, within the period.",
        read="A failing source's usage is unknown, not zero. Turns outlive their files.",
        where=("sources", "status", "vendor-usage status"),
    ),
    term(
        name="upstream",
        short="The base URL to which the proxy forwards a provider's requests.",
        what="A request for `/NAME/rest` on the daemon goes to this URL plus `/rest`.",
        how="It is `providers.NAME` in the config, which `tokenops provider set` writes.",
        read="A provider that is not set gets no request, whether or not it has a preset.",
        where=("provider list",),
    ),
    term(
        name="unknown usage",
        aliases=("unknown_usage",),
        short="Proxied responses that did not say all that they used.",
        what="A Chat Completions stream that was not asked for its usage, or a response that was "
        "cut off. Any counts that it gave first are in a partial turn.",
        how="Each is an event of kind `proxy_usage_unknown`, with its model and latency.",
        read="They may have been billed. No count is guessed, so totals are too low.",
        where=("provider list", "spend", "glance"),
    ),
)
