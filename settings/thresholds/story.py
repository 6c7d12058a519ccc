"""The thresholds of `story`, `coach prompts` and `coach replies`, for their stages and terms."""

IDLE_MINUTES = 10
FRICTIONS = ("interrupted", "rejected", "rework", "delegated", "unanswered")

LENGTH_BANDS = {"under 5": 0, "5 to 14": 5, "15 to 49": 15, "50 to 200": 50, "over 200": 201}
VAGUE_UNDER_CHARS, VAGUE_MOST_WORDS = 15, 3
QUESTION_UNDER_CHARS = 60
REPEAT_OVER_CHARS, REPEAT_TIMES, REPEATS_LISTED = 5, 3, 10
QUOTES = 3  # for each piece of advice

TURN_SECONDS = 45
CONFIRMING_OVER_PERCENT, CONFIRMING_FAIR_PERCENT = 15, 10
FEWEST_PROMPTS = 20  # to judge a share or a mean
FILELESS_WORDS, FILELESS_OVER_PERCENT = (3, 20), 30
BRIEF_MEAN_WORDS, BRIEF_UNDER_WORDS = 10, 5
# For each prompt that the advice would change: the turns it saves, and its weight in the ranking.
ADVICE = {
    "scope_directives": (3.0, 3.0),
    "fewer_confirmations": (1.0, 1.0),
    "stop_repeating": (1.0, 1.5),
    "cite_paths": (0.25, 0.3),
    "front_load": (0.2, 0.2),
}

ARTICLES = ("a", "an", "the")
FILLERS = (
    *("just", "really", "basically", "actually", "simply", "very"),
    *("perhaps", "essentially", "quite", "certainly", "obviously"),
)
TERSE_FEWEST_REPLIES = 3
TERSE_ARTICLE_PERCENT, TERSE_FILLER_PERCENT = 2.5, 0.5
# Other languages lack English articles too. They show in their letters, or in a long text that
# has hardly any of the small words which even terse English keeps.
FOREIGN_PERCENT = 5
SMALL_WORDS = (
    *("to", "and", "not", "it", "on", "for", "with", "now", "no"),
    *("if", "all", "from", "at", "or", "but", "then", "use"),
)
LONG_TEXT_WORDS, SMALL_WORD_PERCENT = 500, 2
TOKENS_PER_WORD, TERSE_SAVES = 1.3, 0.15
