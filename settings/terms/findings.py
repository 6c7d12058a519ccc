"""What `checkup` and `glance` call to your attention."""

from functools import partial

from ..thresholds import findings as rule
from .base import Term

term = partial(Term, area="findings", where=("checkup",))

TERMS = (
    term(
        name="finding",
        aliases=("level", "warn", "notice", "info"),
        short="Something that needs attention, with its evidence and a fix.",
        what="It holds figures, never a prompt or a file's text.",
        how="Findings are ranked by level: `warn` (▲), `notice` (●), `info` (·).",
        read="Its `kind` in JSON is a term too.",
        where=("checkup", "glance"),
    ),
    term(
        name="re-read-files",
        aliases=("rereads", "unchanged files"),
        short="Unchanged files that an agent read in full again.",
        what="A full read of a file that the same agent had already read in full, with a result "
        "of the same size.",
        how="An edit of the file by any session, a shell command that may write, or a compaction "
        f"in between means that it is not one. {rule.BYTES_PER_TOKEN} bytes count as one token.",
        read="The context then holds the file twice, and every later turn carries both.",
        grades=f"notice; warn from {rule.MANY_REREADS} re-reads; info with the read guard on.",
        where=("checkup", "glance"),
    ),
    term(
        name="instruction-files",
        aliases=("CLAUDE.md", "AGENTS.md", "GEMINI.md"),
        short="The share of all input that is standing instructions.",
        what="Each `CLAUDE.md`, `AGENTS.md` or `GEMINI.md` that the agent loads in a turn's "
        "directory, with the imports and rule files that it loads too.",
        how=f"Its size today, at {rule.BYTES_PER_TOKEN} bytes to a token, times the turns, over "
        "all input.",
        read="They are sent again with every turn. Keep only what every turn needs.",
        grades=f"info; notice from {rule.HEAVY_INSTRUCTIONS_PERCENT}%.",
    ),
    term(
        name="flagship-lookups",
        aliases=("flagship", "lookups on a flagship"),
        short="The share of lookups that ran on a maker's top model.",
        what='Prompts that open like "show me" or "list", and whose work ran on a flagship.',
        how="A flagship is Opus, Fable or Mythos, or the dearest of several models that you used "
        f"from one maker. It needs {rule.FEWEST_LOOKUPS} lookups.",
        read="A smaller model usually answers these as well, for less.",
        grades=f"info; notice from {rule.MOST_LOOKUPS_PERCENT}%.",
    ),
    term(
        name="unreadable-source",
        short="A transcript that could not be read, or is in no known format.",
        what="Usage that may be missing from every report.",
        how="Paths that failed to open, and files that no reader recognised, are counted.",
        read="`tokenops refresh` names them. Check their permissions, or update TokenOps.",
        where=("glance",),
    ),
)
