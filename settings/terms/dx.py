"""The figures of `dx`."""

from functools import partial

from ..scratch import USUAL_ROOTS
from ..thresholds import grades as rule
from ..thresholds.grades import DX
from .base import Term

term = partial(Term, area="dx", where=("dx",))
UNITS = {"count": (1, ""), "percent": (1, "%"), "seconds": (60, " min"), "tokens": (1000, "k")}


def _bands(key: str) -> str:
    metric = DX[key]
    size, unit = UNITS[metric.unit]
    side = "from" if metric.higher_is_better else "up to"
    bounds = zip(rule.GRADES, metric.bounds, strict=False)
    return (
        ", ".join(f"{grade} {side} {bound / size:g}{unit}" for grade, bound in bounds) + ", else F."
    )


def _spellings(key: str, *more: str) -> tuple[str, ...]:
    return (*more, DX[key].figure)


TERMS = (
    term(
        name="instruction",
        aliases=("instructions", "prompts", "N", "per instruction", "unanswered_prompts"),
        short="A prompt that you typed, and all that the agent did before the next.",
        what="The unit of `dx`, within one session. Tool results, summaries and text that the "
        "client adds in your name are not prompts.",
        how="Work on a prompt typed before the window is left out. A subagent's turns and tool "
        "calls belong to the instruction that was running.",
        read="One with no answer (an API error, a usage limit, a prompt followed at once by "
        "another) is counted, but is in no median. It is in no share of instructions either, "
        "unless you interrupted it. N is the number of instructions behind a row.",
        where=("dx", "checkup", "coach prompts"),
    ),
    term(
        name="turns",
        aliases=_spellings("turns", "turns per instruction"),
        short="Model responses; `dx` grades the median for an instruction.",
        what="A turn is one model response. Reports of usage count every billed one.",
        how="In `dx`, a compaction or other side call adds its tokens to the instruction, but is "
        "no turn and has no part in the time, context or model.",
        read="Each turn sends the whole context again, so many turns are slow and dear. They "
        "often mean that the agent had to search for what the prompt could have said.",
        grades=_bands("turns"),
        where=(
            "dx",
            "checkup",
            "sources",
            "provider list",
            "spend",
            "spend waste",
            "spend units",
            "task list",
            "spend daily",
        ),
    ),
    term(
        name="wall-clock",
        aliases=_spellings("duration", "time", "duration"),
        short="How long an instruction took, at the median.",
        what="The wait between giving an instruction and having its answer.",
        how="From the prompt to its last turn.",
        read="It includes any time that the agent waited for your approval.",
        grades=_bands("duration"),
    ),
    term(
        name="rework",
        aliases=_spellings("rework", "rework rate", "total_edits"),
        short="The share of edits that go back to a file after an edit of another.",
        what="Returns to a file within one instruction. Edits of a, a, b, a, a hold one rework "
        "in five.",
        how="For each agent apart, since subagents run side by side. A patch is one edit for each "
        "file that it changes. A file changed by a shell command is not an edit.",
        read="A high share suggests that the agent edits before it has a plan.",
        grades=_bands("rework"),
    ),
    term(
        name="interrupt",
        aliases=_spellings("interrupt", "interrupts", "interrupt rate"),
        short="The share of instructions that you stopped.",
        what="Instructions in which you broke off the main agent's work.",
        how="An interrupt counts only where the client writes it to its transcript.",
        read="A high share suggests that the agent often starts in the wrong direction.",
        grades=_bands("interrupt"),
    ),
    term(
        name="escalation",
        aliases=_spellings("escalation", "escalation rate"),
        short="The share of instructions that called a subagent.",
        what="Instructions in which the agent handed work to another.",
        how="An instruction counts once, however many subagents it called.",
        read="Delegating is often right, so the bands are wide. Each subagent builds a context of "
        "its own, which costs tokens.",
        grades=_bands("escalation"),
    ),
    term(
        name="first-try",
        aliases=_spellings("first_try", "first-try rate", "1st try"),
        short="The share of instructions that went through cleanly.",
        what="Instructions answered with no rework, interrupt or subagent.",
        how="Those, over all that were answered or interrupted.",
        read="Higher is better. It says that the work went smoothly, not that it was right.",
        grades=_bands("first_try"),
    ),
    term(
        name="context-growth",
        aliases=_spellings("context_growth"),
        short="Tokens added from one turn to the next, at the median.",
        what="How fast the context fills.",
        how="The median of all rises in context from one turn to the next, within instructions "
        "and for each agent apart.",
        read="Large steps come from whole files and long command output. Every later turn "
        "carries them.",
        grades=_bands("context_growth"),
    ),
    term(
        name="compactions",
        aliases=_spellings("compaction"),
        short="How often a session's context was summarised, on average.",
        what="The mean number of times that a session's history was replaced by a summary.",
        how="Only the main agent's count, and only where the client writes them to its transcript.",
        read="A summary loses detail. Several in a session suggest that it held several tasks.",
        grades=_bands("compaction"),
    ),
    term(
        name="overall",
        aliases=("grade", "overall grade", "sessions", "overall_driver", "recommendation", "dx"),
        short="The worst of the grades of `dx`.",
        what="One letter for your sessions. `checkup` shows it as Sessions, with the default "
        "options of `dx`.",
        how="Rates are rounded to one decimal, then graded. A value on a bound earns that grade. "
        "A metric with nothing to measure, such as rework with no edits, is `-` (`null` in JSON) "
        "and has no grade.",
        read="Its driver is the first metric in the report with that grade; an A has none. The "
        "recommendation is for the first C or F among "
        f"{', '.join(DX[key].label.lower() for key in rule.FIX_FIRST)}.",
        where=("dx", "checkup", "glance"),
    ),
    term(
        name="tool-calls",
        aliases=("median_tool_calls_per_prompt",),
        short="Tool calls in an instruction, at the median.",
        what="The reads, searches, edits and commands of the agent and its subagents.",
        how="A patch is one call, however many files it changes. Calls with one timestamp are "
        "taken in a fixed order, which may not be the agent's.",
        read="Not graded: a large task needs many.",
    ),
    term(
        name="percentile",
        aliases=("90th percentile", "p90", "median"),
        short="The value that a given share of instructions stay within.",
        what="Half of the instructions stay within the median, and nine in ten within the 90th.",
        how="Percentiles interpolate linearly.",
        read="A 90th percentile far above the median means that a few instructions run away.",
    ),
    term(
        name="rejected",
        aliases=("rejected rate", "rejected_rate_pct"),
        short="The share of answers that your next prompt turned down.",
        what="An answer is rejected when the next prompt says so.",
        how='That prompt holds "no,", "wrong", "try again", "revert", "still broken" or the like.',
        read="Not graded. Only English is recognised.",
    ),
    term(
        name="repeated",
        aliases=("repeated rate", "repeated_rate_pct"),
        short="The share of tool calls that the agent had just made.",
        what="The same call by the same agent, with the same arguments.",
        how=f"It is looked for among that agent's last {rule.REPEAT_LOOK_BACK} in the session.",
        read="Not graded, since running a test again is a repeat too. Compare it across context "
        "sizes.",
    ),
    term(
        name="peak-context",
        aliases=("context", "quality against context", "by_context"),
        short="The largest context of an instruction.",
        what="Context is a turn's whole input: uncached, read from the cache and written to it.",
        how=f"Instructions are put in bands of {rule.CONTEXT_BAND_TOKENS // 1000}k; the last is "
        f"over {rule.LAST_BAND_TOKENS // 1000}k. A band needs {rule.FEWEST_FOR_BAND} instructions.",
        read="If rejections and repeats rise with the band, compact or start afresh sooner.",
    ),
    term(
        name="drift",
        short="More repeated calls in large contexts than in small ones.",
        what="A sign that the agent loses track of what it has done.",
        how=f"Reported when the bands over {rule.DRIFT_LINE_TOKENS // 1000}k repeat calls at least "
        f"{rule.DRIFT_RATIO:g} times as often as the bands below.",
        read="Compact or start a new session before that size.",
    ),
    term(
        name="effort",
        aliases=("reasoning effort", "by model and effort", "by_effort"),
        short="The reasoning effort that an instruction ran with.",
        what="A row is one model at one effort. Its turns, time and tokens are medians.",
        how="The model is the one behind most of the main agent's turns, and the effort and "
        "provider are those it mostly ran with. In a tie the later one wins.",
        read=f"A row of under {rule.FEWEST_FOR_EFFORT} instructions is marked `*`: too small to "
        "compare. The rows cover different tasks, so a gap between two is a reason to try both "
        "on like work, not a proof.",
    ),
    term(
        name="kind-of-work",
        aliases=("kind", "lookup", "research", "edit", "deep"),
        short="Whether a prompt asks for a lookup, research, an edit or deep work.",
        what='"Show me" is a lookup, "compare" research, "fix" an edit and "debug" deep work.',
        how="From the prompt's opening words, else from a word of deep work or research anywhere "
        'in it. A rejection is deep. A prompt that names none, such as "go on", keeps the kind '
        "before it.",
        read="It goes by English wording alone, so trust it over many prompts and not for one.",
        where=("checkup", "sql"),
    ),
    term(
        name="scratch",
        aliases=("scratch session", "throwaway directories"),
        short="A session in a throwaway directory, which `dx` leaves out.",
        what="Benchmarks and temporary clones, which say nothing about how you work.",
        how="Its first prompt in the window was typed in or under "
        f"{', '.join(f'`{root}`' for root in USUAL_ROOTS)} (each also under `/private`), an "
        "`AppData\\Local\\Temp` folder, or the folder that `TMPDIR`, `TEMP` or `TMP` names. If "
        "your home is itself in one of these, sessions under it are kept.",
        read="`dx` says how many there were, and `--include-scratch` grades them. Their usage "
        "still counts as spend.",
    ),
)
