"""The figures of the `pricing` commands."""

from functools import partial

from .base import Term

term = partial(Term, area="pricing", where=("pricing show", "pricing diff"))

TERMS = (
    term(
        name="rate",
        aliases=("price", "list price", "input", "output", "before", "after", "change"),
        short="A model's price in US dollars for a million tokens.",
        what="Input is what was not cached, and output includes reasoning.",
        how="The model's id must match exactly once it is normalised. One token over a "
        "long-context threshold moves the whole request to the higher rates.",
        read="`?` is unknown: a turn that needs it is unpriced. `pricing diff` gives a change as "
        "a share of the earlier price.",
    ),
    term(
        name="cache-rates",
        aliases=("read", "write", "1 hour", "cache read", "cache write", "cache_write_1h"),
        short="The prices of reading the prompt cache, and of writing to it.",
        what="Write is for the usual lifetime, and 1 hour for the long one.",
        how="With no split by lifetime in the transcript, the usual one applies. Cache with no "
        "listed rate costs the same as input.",
        read="A read costs a small part of a write, so a cache that expires in a pause is dear.",
    ),
    term(
        name="service-tier",
        aliases=("tier", "fast", "flex", "batch"),
        short="How urgently a request was served, which changes its price.",
        what="`standard`, `fast`, `ultrafast`, `flex` or `batch`.",
        how="From the turn's own record, never from today's settings.",
        read="A turn at a tier with no rate is unpriced.",
    ),
    term(
        name="rate-source",
        aliases=("source", "snapshot", "baseline", "private rate"),
        short="Where a rate came from.",
        what="The card that ships with TokenOps, a snapshot from `pricing refresh`, or your own.",
        how="Your own rates outrank the other two. Prices are joined to turns when a report runs.",
        read="A new rate needs nothing to be read again.",
    ),
)
