"""What each turn was for: its repository, and the tags that the user's rules give it."""

import re
from collections.abc import Sequence

import polars as pl

from ...settings.sections.general import AllocationRule, Tags

TAGS = Tags.__struct_fields__
WILDCARDS = {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def tagged_turns(
    billed_turns: pl.LazyFrame, allocation_rules: Sequence[AllocationRule]
) -> pl.LazyFrame:
    """One row per turn, with its repo, project, client and cost centre. Unknown is null."""
    return billed_turns.with_columns(
        repo=_once_per_place(_repo()),
        **{tag: _once_per_place(_tag(tag, allocation_rules)) for tag in TAGS},
    )


def _once_per_place(text: pl.Expr) -> pl.Expr:
    """Work `text` out for each distinct set of its inputs: many turns share few places.

    An expression rather than a join, so that a query with no use for it drops it.
    """
    if not (columns := set(text.meta.root_names())):
        return text

    def spread(turns: pl.Series) -> pl.Series:
        places = turns.struct.unnest()
        ids = places.hash_rows()
        first = ids.arg_unique()
        texts = places[first].select(text).to_series()
        return ids.replace_strict(ids[first], texts, return_dtype=pl.String).cast(pl.String)

    return pl.struct(sorted(columns)).map_batches(spread, pl.String)


def _repo() -> pl.Expr:
    """Folders of one name are told apart by their parent's name, or else by its whole path."""
    remote, name = pl.col("remote"), _last_part(_top())
    parent = _top().str.replace("/[^/]*$", "")
    identity = pl.coalesce(remote, _top())
    short = (name, pl.format("{} ({})", name, _last_part(parent)))
    return pl.coalesce(
        remote,
        *(pl.when(identity.n_unique().over(remote.fill_null(s)) == 1).then(s) for s in short),
        pl.format("{} ({})", name, parent),
    )


def _tag(tag: str, rules: Sequence[AllocationRule]) -> pl.Expr:
    """The first rule that matches and sets the tag wins."""
    return pl.coalesce(
        *(
            pl.when(_matches(rule)).then(pl.lit(value))
            for rule in rules
            if (value := getattr(rule.tags, tag))
        ),
        pl.lit(None, pl.String),
    )


def _matches(rule: AllocationRule) -> pl.Expr:
    holds = pl.lit(True)
    if rule.repo:
        pattern, folder = f"(?is)^{_regex(rule.repo)}$", _last_part(_top())
        holds &= pl.col("remote").str.contains(pattern) | folder.str.contains(pattern)
    if rule.dir:
        top = rule.dir.replace("\\", "/").rstrip("/")
        flags = "is" if top[1:2] == ":" else "s"  # Windows ignores case
        holds &= _slashed("directory").str.contains(f"(?{flags})^{_regex(top)}(?:/|$)")
    if rule.branch_prefix:
        holds &= pl.col("branch").str.starts_with(rule.branch_prefix)
    if rule.harness:
        holds &= pl.col("harness") == rule.harness
    return holds


def _regex(glob: str) -> str:
    """`fnmatch` lets `*` cross a `/`, and writes syntax that Polars does not take."""
    tokens = re.findall(r"(?s)/\*\*(?=/|$)|\*\*?|\[!?[^]!][^]]*]|.", glob)
    translated = "".join(WILDCARDS.get(token) or _characters(token) for token in tokens)
    return f"(?:{pl.escape_regex(glob)}|{translated})"  # a folder's name may hold brackets


def _characters(token: str) -> str:
    if len(token) == 1:
        return pl.escape_regex(token)
    spans = re.findall("(?s)(.)(?:-(.))?", token[1:-1].removeprefix("!"))
    listed = ("-".join(map(pl.escape_regex, sorted((a, b or a)))) for a, b in spans)
    return f"[{'^/' * token.startswith('[!')}{''.join(listed)}]"


def _top() -> pl.Expr:
    """A folder that is no repository, or was gone when it was first read, stands for itself."""
    return pl.coalesce(_slashed("repository"), _slashed("directory").str.strip_chars_end("/"))


def _slashed(column: str) -> pl.Expr:
    return pl.col(column).str.replace_all("\\", "/", literal=True)


def _last_part(path: pl.Expr) -> pl.Expr:
    return path.str.extract("([^/]*)$")
