"""Instruction files."""

from ..thresholds.findings import BYTES_PER_TOKEN
from .base import Term

TERMS = (
    Term(
        name="rule-cost",
        aliases=("tokens", "turns", "API value"),
        area="rules",
        short="What sending an instruction file with every turn was worth at list prices.",
        what="The turns of agents that load the file, in directories where they would.",
        how=f"Its size today, at {BYTES_PER_TOKEN} bytes to a token. In each turn it is priced as "
        "a cache read, a cache write or plain input, by where the end of the conversation's "
        "opening prompt falls.",
        read="Most of it is cache reads, so a file costs far less than its tokens at the input "
        "rate. A file that loads only on demand has no figure.",
        where=("rules analyze",),
    ),
    Term(
        name="rule-quality",
        aliases=("quality", "compressed", "tokens"),
        area="rules",
        short="The share of an instruction file that is left after compression.",
        what="The file without repeated sections, repeated lines and spare white space.",
        how="Tokens after, over tokens before.",
        read="It measures size, not meaning. Below --quality-floor the file is left alone.",
        where=("rules compress",),
    ),
    Term(
        name="rule-score",
        aliases=("score", "section", "matched", "tokens"),
        area="rules",
        short="How well a section of the rules fits a piece of work.",
        what="Points for each way in which it matches the files, tools and words given.",
        how="1 for a global rule, a file, each tool, and each keyword in a heading; 0.5 for the "
        "repository, each keyword in the text, and the workflow or agent in a heading.",
        read="Sections from --min-score up are taken, best first, while they fit the budget.",
        where=("rules inject",),
    ),
    Term(
        name="rule-roi",
        aliases=("ROI", "profile", "tokens sent"),
        area="rules",
        short="The tokens that a profile's rules are assumed to save, for each token they cost.",
        what="A scenario's saving, against the selected tokens times its requests.",
        how="Saved less sent, over sent. Saved is the fall in output, plus 800 for each retry "
        "below one in ten requests. With no baseline, output is taken to fall from 108%.",
        read="An estimate: every profile is given the same saving, so the smaller selection wins.",
        where=("rules bench",),
    ),
)
