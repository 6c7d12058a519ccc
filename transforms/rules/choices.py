"""Matters on which a project picks one way. Patterns match whole words, in lower case."""

from typing import NamedTuple


class Choice(NamedTuple):
    topic: str
    ways: tuple[str, ...]  # two of them, or one with two captured values, exclude each other
    about: str = ""  # words that only name the matter, and do not narrow a rule
    needs: bool = False  # whether one of those words must be there


CHOICES = (
    Choice("indent width", (r"(\d)[ -]spaces?",), "indent indentation level per"),
    Choice("indentation", ("tabs?", r"(?:\d[ -])?spaces?"), "indent indentation level per"),
    Choice("quotes", ("(single|double)[ -]quote[sd]?",), "string literal"),
    Choice("line ends", ("(lf|crlf)",), "line ending end"),
    Choice(
        "line length",
        (r"(\d{2,3})(?:[ -](?:char(?:acter)?s?|columns?|cols))?",),
        "line length long width wide max maximum limit wrap under below most",
        needs=True,
    ),
    Choice(
        "naming",
        ("(camel|snake|pascal|kebab)[ _-]?case",),
        "name naming convention",
    ),
    Choice("JavaScript packages", ("(npm|pnpm|yarn|bun)",), "install package manage dependency"),
    Choice("Python packages", ("(pip|uv|poetry|pipenv|pdm)",), "install package manage dependency"),
    Choice("Python tests", ("(pytest|unittest|nose)",), "run test framework runner"),
    Choice("JavaScript tests", ("(jest|vitest|mocha|jasmine)",), "run test framework runner"),
    Choice("Python formatter", ("(black|ruff|yapf|autopep8)",), "format formatter", needs=True),
    Choice("JavaScript formatter", ("(prettier|biome|dprint)",), "format formatter"),
    Choice("Python version", (r"python ?(3\.\d+)",), "target version"),
    Choice("Node version", (r"node(?:\.?js)? ?v?(\d+)",), "target version"),
    Choice("modules", ("es ?modules?|esm", "commonjs|cjs"), "module syntax"),
    Choice("exports", ("(named|default) exports?",)),
    Choice("imports", ("(relative|absolute) imports?",), "path"),
    Choice("components", ("function(?:al)? components?", "class components?"), "react"),
    Choice("styling", ("tailwind(?: ?css)?", "css modules", "styled[ -]components"), "style css"),
    Choice("docstrings", ("(google|numpy|sphinx)[ -]style",), "docstring"),
    Choice("spelling", ("american", "british"), "english spell"),
    Choice(
        "language",
        ("in (english|german|french|spanish|portuguese|chinese|japanese|korean|russian)",),
        "respond response reply answer",
    ),
    Choice("time zone", ("utc", "local time"), "store time timestamp date"),
    Choice(
        "length",
        (
            "concise(?:ly)?|brief(?:ly)?|terse|short",
            "thorough(?:ly)?|detailed|verbose|comprehensive",
        ),
        "explain explanation respond response reply answer give",
    ),
    Choice(
        "tests",
        (
            "tdd|red-green-refactor|tests?[ -]first|tests? before",
            "tests? after(?:wards)?",
            "skip tests",
        ),
        "implement implementation practice",
    ),
    Choice(
        "autonomy",
        (
            "ask before acting|confirm with (?:the )?user|wait for approval"
            "|ask for (?:confirmation|approval|permission)|ask",
            "act autonomously|skip confirmation",
        ),
        "first",
    ),
)
# Sayings, and the plain rule that each stands for.
SYNONYMS = {"document every function": "comment", "comments are noise": "no comments"}
