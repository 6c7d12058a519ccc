"""How prompts and replies are worded, from counts and classes. No text reaches these stages."""

import polars as pl

from ...settings.thresholds import story as limits
from ..measures import TOKEN_COLUMNS, TOKENS, tally

WORDS, CHARS = pl.col("words"), pl.col("chars")
# The prompts that each piece of advice is about.
SUBJECTS = {
    "scope_directives": pl.col("directive"),
    "fewer_confirmations": pl.col("acknowledgement"),
    "stop_repeating": pl.col("repeated"),
    "cite_paths": WORDS.is_between(*limits.FILELESS_WORDS) & ~pl.col("names_file"),
    "front_load": WORDS.lt(limits.BRIEF_UNDER_WORDS),
}


def chosen_prompts(
    chosen_episodes: pl.LazyFrame, instructions: pl.LazyFrame, session_prefix: str
) -> pl.LazyFrame:
    """One row per typed prompt to be coached, with how often its text was typed."""
    return (
        instructions.filter(pl.col("session_id").str.starts_with(session_prefix))
        .join(chosen_episodes.select("instruction_id"), on="instruction_id", how="semi")
        .with_columns(times=pl.len().over("text_hash").cast(pl.Int64))
        .with_columns(
            repeated=CHARS.gt(limits.REPEAT_OVER_CHARS) & (pl.col("times") >= limits.REPEAT_TIMES)
        )
    )


def prompt_figures(chosen_prompts: pl.LazyFrame) -> pl.LazyFrame:
    """One row for all the chosen prompts."""
    return chosen_prompts.select(
        prompts=pl.len(),
        sessions=pl.col("session_id").n_unique(),
        mean_words=WORDS.mean().round(1),
        vague_short=(CHARS.lt(limits.VAGUE_UNDER_CHARS) & WORDS.le(limits.VAGUE_MOST_WORDS)).sum(),
        acknowledgements=pl.col("acknowledgement").sum(),
        short_questions=(pl.col("question") & CHARS.lt(limits.QUESTION_UNDER_CHARS)).sum(),
    ).cast({pl.UInt32: pl.Int64})


def prompt_lengths(chosen_prompts: pl.LazyFrame) -> pl.LazyFrame:
    """One row per band of length in words, empty ones too."""
    starts = list(limits.LENGTH_BANDS.values())
    ends = [*starts[1:], float("inf")]
    return (
        chosen_prompts.select(
            tally(WORDS.is_between(start, end, "left")).alias(band)
            for band, start, end in zip(limits.LENGTH_BANDS, starts, ends, strict=True)
        )
    ).unpivot(variable_name="words", value_name="prompts")


def prompt_repeats(chosen_prompts: pl.LazyFrame) -> pl.LazyFrame:
    """One row per text that was typed again and again, the commonest few."""
    return _commonest(chosen_prompts.filter("repeated")).head(limits.REPEATS_LISTED)


def prompt_advice(
    chosen_prompts: pl.LazyFrame, episode_turns: pl.LazyFrame, priced_turns: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per piece of advice that applies, biggest first, valued at the mean turn."""
    total, kind, changed = tally(), pl.col("kind"), pl.col("prompts")
    found = {name: tally(subject) for name, subject in SUBJECTS.items()}
    confirming, fileless = found["fewer_confirmations"], found["cite_paths"]
    enough = limits.FEWEST_PROMPTS
    counts = chosen_prompts.select(
        scope_directives=found["scope_directives"],
        fewer_confirmations=pl.when(100 * confirming > limits.CONFIRMING_OVER_PERCENT * total).then(
            confirming - total * limits.CONFIRMING_FAIR_PERCENT // 100
        ),
        stop_repeating=found["stop_repeating"] - pl.col("text_hash").filter("repeated").n_unique(),
        cite_paths=pl.when(
            total >= enough, 100 * fileless > limits.FILELESS_OVER_PERCENT * total
        ).then(fileless),
        front_load=pl.when(total > enough, WORDS.mean() < limits.BRIEF_MEAN_WORDS).then(
            found["front_load"]
        ),
    )
    mean_turn = (
        episode_turns.select("turn_id", "instruction_id")
        .join(chosen_prompts.select("instruction_id"), on="instruction_id", how="semi")
        .join(priced_turns.select("turn_id", *TOKEN_COLUMNS, "api_equivalent_usd"), on="turn_id")
        .select(tokens=TOKENS.mean(), usd=pl.col("api_equivalent_usd").mean())
    )
    saves, weighs = (
        changed * kind.replace_strict({name: each[part] for name, each in limits.ADVICE.items()})
        for part in (0, 1)
    )
    return (
        counts.unpivot(variable_name="kind", value_name="prompts")
        .filter(changed > 0)
        .filter((kind != "front_load") | (pl.len() == 1))
        .join(mean_turn, how="cross")
        .select(
            *("kind", "prompts"),
            weight=weighs,
            turns_saved=saves.round(2),
            tokens_saved=(saves * pl.col("tokens")).round().cast(pl.Int64),
            usd_saved=saves * pl.col("usd"),
            hours_saved=saves * limits.TURN_SECONDS / 3600,
        )
        .sort(-pl.col("weight"), "kind")
    )


def prompt_evidence(chosen_prompts: pl.LazyFrame) -> pl.LazyFrame:
    """One row per kind of advice and prompt that would be quoted for it."""
    texts = _commonest(chosen_prompts)
    return pl.concat(
        texts.filter(subject)
        .sort(pl.col("repeated") & (kind == "cite_paths"), maintain_order=True)  # quoted elsewhere
        .head(limits.QUOTES)
        .with_columns(kind=pl.lit(kind))
        for kind, subject in SUBJECTS.items()
    )


def reply_sessions(replies: pl.LazyFrame, session_prefix: str) -> pl.LazyFrame:
    """One row per session with a reply to read, wordiest first, and whether it reads as terse."""
    english = (_per_word("foreign_words", 100) < limits.FOREIGN_PERCENT) & (
        WORDS.lt(limits.LONG_TEXT_WORDS)
        | (_per_word("small_words", 100) >= limits.SMALL_WORD_PERCENT)
    )
    judged = english & (pl.col("replies") >= limits.TERSE_FEWEST_REPLIES)
    terse = (_per_word("articles", 100) < limits.TERSE_ARTICLE_PERCENT) & (
        _per_word("fillers", 100) < limits.TERSE_FILLER_PERCENT
    )
    unwritten = WORDS * limits.TOKENS_PER_WORD * limits.TERSE_SAVES / (1 - limits.TERSE_SAVES)
    return (
        replies.drop_nulls("reply_id")
        .filter(pl.col("session_id").str.starts_with(session_prefix))
        .group_by("session_id", "harness")
        .agg(
            pl.col("words", "letters", "articles", "fillers", "foreign_words").sum(),
            pl.col("small_words", "chars", "code_chars").sum(),
            replies=tally(),
            last_reply_at=pl.col("time").max(),
        )
        .with_columns(**_style(), caveman_likely=pl.when(judged).then(terse))
        .with_columns(
            estimated_tokens_saved=pl.when("caveman_likely").then(unwritten.round().cast(pl.Int64))
        )
        .sort(-WORDS, "session_id")
    )


def reply_total(
    reply_sessions: pl.LazyFrame, replies: pl.LazyFrame, turns: pl.LazyFrame, session_prefix: str
) -> pl.LazyFrame:
    """One row for all replies, with how many sessions have turns but no transcript any more."""
    session = pl.col("session_id")
    gone = turns.filter(session.str.starts_with(session_prefix)).join(
        replies.select(session), on="session_id", how="anti"
    )
    return (
        reply_sessions.select(
            pl.col("replies", "words", "letters", "articles", "fillers").sum(),
            pl.col("chars", "code_chars", "estimated_tokens_saved").sum(),
            sessions=pl.len(),
            judged_sessions=pl.col("caveman_likely").count(),
            caveman_sessions=pl.col("caveman_likely").sum(),
        )
        .with_columns(**_style())
        .join(gone.select(gone_sessions=session.n_unique()), how="cross")
        .cast({pl.UInt32: pl.Int64})
    )


def _commonest(prompts: pl.LazyFrame) -> pl.LazyFrame:
    """Each text's newest copy, whose transcript is the likeliest to be there still."""
    in_order = prompts.sort("times", "time", "instruction_id", descending=True)
    return in_order.filter(pl.col("text_hash").is_first_distinct())


def _style() -> dict[str, pl.Expr]:
    return {
        "article_pct": _per_word("articles", 100).round(2),
        "filler_pct": _per_word("fillers", 100).round(2),
        "mean_word_letters": _per_word("letters").round(2),
        "code_pct": pl.when(CHARS.gt(0)).then(100 * pl.col("code_chars") / CHARS).round(2),
    }


def _per_word(column: str, scale: int = 1) -> pl.Expr:
    return pl.when(WORDS.gt(0)).then(scale * pl.col(column) / WORDS)
