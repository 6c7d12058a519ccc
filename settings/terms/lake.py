"""What is stored."""

from functools import partial

from .base import Term

term = partial(Term, area="lake", where=("lake status",))

TERMS = (
    term(
        name="lake",
        aliases=("table", "rows", "size", "first", "last", "forgotten"),
        short="The stored history, which outlives the agents' transcripts.",
        what="Parquet tables of turns, tool calls, prompts, readings and more. It holds no "
        "prompt, reply or file text.",
        how="Each table's rows, its size on disk, and the times of its first and last row.",
        read="Nothing is deleted but by `tokenops lake forget`, or by a retention that you set.",
    ),
    term(
        name="refresh",
        aliases=("last full refresh", "refreshed_at", "not read to the end", "files_behind"),
        short="When every table last held every transcript.",
        what="A report reads only the new bytes that it needs. A refresh reads the rest.",
        how="A file is behind when it has changed since it was last read into every table.",
        read="Some agents delete transcripts after 30 days, so run a report at least that often.",
    ),
    term(
        name="sync",
        aliases=("last sync", "synced_at", "published", "published_at"),
        short="Sharing the history among your machines, through a folder or a bucket.",
        what="Each machine publishes the rows that it read, and keeps a copy of the others'.",
        how="A machine's rows last changed at the time under `published`. A copied transcript is "
        "in the turns of both machines here, and counts once in reports.",
        read="Reports are as new as the last `tokenops lake sync`, which the daemon repeats.",
    ),
    term(
        name="event",
        aliases=("audit", "action", "count", "kind"),
        short="One thing that TokenOps did or noticed.",
        what="A changed setting, a switch of plan or a budget's threshold, for example.",
        how="`events` counts them by kind, with `workflow.started` for each workflow's first turn "
        "in the period, and `optimization.applied` for each route taken or output compressed. "
        "`audit` lists those that someone made: the changes.",
        read="`tokenops lake forget` leaves the audit log alone.",
        where=("events", "audit"),
    ),
    term(
        name="decision",
        aliases=("decision_id",),
        short="One piece of advice or one refusal by a guard, with its evidence.",
        what="A row of the `decisions` table.",
        how="Its stage is `shadow` (it would have), `advise` or `act`.",
        read="`tokenops explain decision:ID` (or `bnd-…`) prints one as JSON, with its answers.",
        where=("explain", "sql"),
    ),
)
