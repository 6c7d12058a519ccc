"""Routes, their ceiling and what they save."""

from .base import Term

TERMS = (
    Term(
        name="router",
        area="routing",
        short="The part of the proxy that may change a request's model.",
        what="It applies experiments, rules, trusted routes, smart routing and the model policy.",
        how="It acts in active mode, with an upstream set and the daemon running.",
        read="While it is off, proxied requests keep their model, and routes are only recorded.",
        where=("mode", "boundaries status"),
    ),
    Term(
        name="routing-rule",
        aliases=("route", "state", "quality", "fallback"),
        area="routing",
        short="Sends proxied requests for one model to another.",
        what="A provider, the model asked for, its target, and fallbacks for when that is down. "
        "Quality is your own confidence that the target does the work as well.",
        how="A whole name comes before a prefix, and a longer prefix before a shorter one. A rule "
        "whose quality is under optimizer.routing_min_quality is skipped.",
        read="live rewrites requests; passive only records; idle has no proxy; asks is over the "
        "preferred model; skipped does nothing.",
        where=("routing rule list", "optimizations"),
    ),
    Term(
        name="would-save",
        aliases=("saving_usd", "lost_cache_usd", "turns", "api value"),
        area="routing",
        short="What a rule would have taken off the API value of the turns that it matches.",
        what="The matched turns' API value, less their value on the rule's target.",
        how="Each turn is priced on both models on its own date. A conversation's first turn "
        "writes to the target's cache what it had read. A turn unpriced on either is left out.",
        read="It assumes the same tokens on both models. A trial measures whether that holds.",
        where=("routing rule list",),
    ),
    Term(
        name="optimization",
        aliases=("status", "saving"),
        area="routing",
        short="One request that the proxy routed, or would have.",
        what="applied, recommended (in passive mode), held (by a boundary), refused (by the model "
        "policy), or a proposal and its answer.",
        how="The saving is the turn's value on the model asked for, with the cache that it had "
        "there, less its value on the model routed to.",
        read="A switch in a long conversation can show a loss, as the cache is filled again.",
        where=("optimizations",),
    ),
    Term(
        name="preferred-model",
        aliases=("ceiling", "proposal"),
        area="routing",
        short="The dearest model that a provider's requests may be routed to.",
        what="A ceiling on routes. It is no default, and leaves alone what a client asks for.",
        how="Models are ranked by today's input price plus output price. One with no price "
        "counts as over the ceiling.",
        read="A route over it becomes a proposal, and applies only once you approve.",
        where=("preferred-model list", "routing proposals"),
    ),
)
