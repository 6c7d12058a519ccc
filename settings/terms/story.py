"""The figures of `story`, `coach prompts` and `coach replies`."""

from functools import partial

from ..thresholds import story as limits
from .base import Term

_story = partial(Term, area="story", where=("story",))
_prompts = partial(Term, area="prompts", where=("coach prompts",))
_replies = partial(Term, area="replies", where=("coach replies",))
_SAVES = ", ".join(f"{kind.replace('_', ' ')} {each[0]:g}" for kind, each in limits.ADVICE.items())

TERMS = (
    _story(
        name="task",
        aliases=("tasks", "total_tasks"),
        short="A run of instructions in one session with no long pause.",
        what="The unit that a story is told in. It is inferred, and titled with the first line of "
        "its first instruction that says more than 'go on'.",
        how="A session's first instruction starts one, and so does any after an idle gap.",
        read="Each task names its boundary. If they are too fine or too coarse, change --idle-gap.",
    ),
    _story(
        name="idle-gap",
        aliases=("boundary", "split by idle gap"),
        short=f"A pause that ends a task: over {limits.IDLE_MINUTES} minutes by default.",
        what="How long a session stood still before you typed again.",
        how="From the last response of the agent or its subagents to the session's next "
        "instruction. Other sessions have no bearing on it.",
        read="An hour of the agent's own work is no pause.",
    ),
    _story(
        name="friction",
        aliases=("frictions", "where it went sideways", "ended_on_friction"),
        short="An instruction that did not go straight through.",
        what=f"One of: {', '.join(limits.FRICTIONS)}.",
        how="As `dx` finds interrupts, rejections, rework and escalation. Unanswered means that no "
        "turn followed. A task ended on friction if its last instruction had any.",
        read="It shows where to look. A task with none may still have left broken code.",
    ),
    _story(
        name="elapsed",
        short="The wall-clock time that a day's tasks covered.",
        what="Time from each task's first instruction to its last response.",
        how="A task counts on the local day it began. Time that tasks share counts once.",
        read="It includes the agent working alone, so it is no timesheet.",
    ),
    _story(
        name="context-carried",
        aliases=("context_carried_tokens",),
        short="The context of every turn of a task, added up.",
        what="A measure of how heavy one task was beside another.",
        how="Input, cache read and cache write tokens, summed over the task's turns.",
        read="Never a cost: each turn sends the same context again, mostly from the cache.",
    ),
    _prompts(
        name="prompt-length",
        aliases=("mean_words", "lengths", "words", "share"),
        short="How many words your prompts have.",
        what=f"The mean, and counts in bands: {', '.join(limits.LENGTH_BANDS)}.",
        how="Runs of characters between spaces, in prompts that a person typed.",
        read="Short is fine when the agent knows the goal, and costs turns when it must guess.",
    ),
    _prompts(
        name="vague-short",
        aliases=("vague and short",),
        short="A prompt too short to say what is wanted.",
        what="Prompts that lean wholly on what came before. Acknowledgements are among them.",
        how=f"Under {limits.VAGUE_UNDER_CHARS} characters, and {limits.VAGUE_MOST_WORDS} words at "
        "most.",
        read="Many of them mean that you steer step by step.",
    ),
    _prompts(
        name="acknowledgement",
        aliases=("acknowledgements",),
        short="A prompt that only says yes, no, ok or go on.",
        what="A round trip that added no information.",
        how="The whole prompt is one of a dozen such phrases, in any case.",
        read=f"Above {limits.CONFIRMING_OVER_PERCENT}% of prompts, say up front what the agent may "
        "do without asking.",
    ),
    _prompts(
        name="short-question",
        aliases=("short questions",),
        short="A brief prompt with a question mark.",
        what="Quick questions, each of which sends the whole context again.",
        how=f"Under {limits.QUESTION_UNDER_CHARS} characters, with a ?.",
        read="In a large context, ask several at once.",
    ),
    _prompts(
        name="repeated-prompt",
        aliases=("repeated prompts",),
        short=f"The same text, typed {limits.REPEAT_TIMES} times or more.",
        what=f"The {limits.REPEATS_LISTED} commonest are listed.",
        how=f"Prompts of over {limits.REPEAT_OVER_CHARS} characters with one keyed hash, in any "
        "case. A resumed or forked session's copies are not repeats.",
        read="Make it a standing rule or a custom command.",
    ),
    _prompts(
        name="biggest-win",
        aliases=("could save", "turns_saved", "hours_saved"),
        short="The change to your prompts that would save the most turns.",
        what="Advice with your own prompts as evidence, and a projected saving.",
        how=f"Turns saved for each prompt changed: {_SAVES}. A turn is valued at your mean tokens "
        f"and API value, and at {limits.TURN_SECONDS} seconds.",
        read="These are rules of thumb, not measures, and they overlap.",
    ),
    _replies(
        name="reply",
        aliases=("replies",),
        short="One response of the main agent that has text for you.",
        what="Thinking, tool calls and subagents' answers are not replies.",
        how="Read from the transcripts on each run. Copies in forks count once.",
        read="Replies are never stored, so a session whose transcript is gone is left out.",
    ),
    _replies(
        name="article-density",
        aliases=("articles", "article_pct"),
        short="The share of reply words that are a, an or the.",
        what="The first thing that a terse output style drops.",
        how="Articles over all words outside code fences.",
        read=f"Under {limits.TERSE_ARTICLE_PERCENT:g}% is telegraphic.",
    ),
    _replies(
        name="filler-density",
        aliases=("filler", "filler_pct"),
        short="The share of reply words that add nothing.",
        what=f"These: {', '.join(limits.FILLERS)}.",
        how="Fillers over all words outside code fences.",
        read=f"A terse style stays under {limits.TERSE_FILLER_PERCENT:g}%.",
    ),
    _replies(
        name="word-length",
        aliases=("letters", "mean_word_letters"),
        short="The mean number of letters in a reply's words.",
        what="A word is a run of letters and apostrophes.",
        how="Letters over words, outside code fences.",
        read="It rises when small words are dropped.",
    ),
    _replies(
        name="code-share",
        aliases=("code", "code_pct", "code-block ratio"),
        short="The share of reply text that is inside code fences.",
        what="The part of the replies that no writing style shortens.",
        how="Characters in fenced blocks, with their fences, over all characters.",
        read="The higher it is, the less a terse style can save.",
    ),
    _replies(
        name="caveman-likely",
        aliases=("caveman", "estimated_tokens_saved"),
        short="Whether a session's replies read as a terse output style.",
        what="A sign that an output-compression skill was at work, and what it may have saved.",
        how=f"{limits.TERSE_FEWEST_REPLIES} or more English replies, with articles under "
        f"{limits.TERSE_ARTICLE_PERCENT:g}% and filler under {limits.TERSE_FILLER_PERCENT:g}%. The "
        f"saving takes a word as {limits.TOKENS_PER_WORD:g} tokens, and the prose as "
        f"{limits.TERSE_SAVES:.0%} shorter than it would have been.",
        read="The saving is assumed, not measured.",
    ),
)
