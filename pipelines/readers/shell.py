"""What a shell command does, told from its text."""

import re
from typing import NamedTuple

from .rows import Step


class Sign(NamedTuple):
    flag: str
    words: frozenset[str]  # the pattern cannot match without one, and a set test is far cheaper
    pattern: re.Pattern[str]


def _sign(flag: str, words: str, pattern: str) -> Sign:
    return Sign(flag, frozenset(words.split()), re.compile(pattern, re.MULTILINE))


START = r"(?:^|[;&|(])[ \t]*(?:(?:\w+=\S*|sudo|time|xargs|uv run|poetry run)[ \t]+){0,4}"
GIT = r"git(?: +-[cC] +\S+){0,4} +"
REST = r"[^;&|\n]{0,200}?"
SIGNS = (
    _sign("commits", "commit", GIT + r"commit\b"),
    _sign(
        "verifier",
        "test vet verify pytest golangci-lint",
        START + r"(?:go (?:test|vet)|golangci-lint|(?:python3? -m )?pytest|npm (?:run )?test"
        r"|pnpm test|cargo test|make (?:test|verify))\b",
    ),
    _sign(
        "destructive",
        "rm chmod killall shutdown reboot",
        START + r"(?:rm +(?:-\S+ +){0,4}(?:-[a-zA-Z]*[rR]|--recursive)|sudo rm\b"
        r"|chmod +(?:-R +)?0?777|killall\b|shutdown\b|reboot\b)",
    ),
    _sign("destructive", "push --no-verify", rf"{GIT}push\b{REST} (?:-f\b|--force)|--no-verify"),
    _sign(
        "destructive",
        "drop truncate delete DROP TRUNCATE DELETE",
        r"(?i:\b(?:(?:drop|truncate) +table|delete +from)\b)",
    ),
    _sign(
        "writes",
        "tee mv cp rm patch sed perl black prettier rustfmt gofmt",
        START + r"(?:(?:tee|mv|cp|rm|patch|black|prettier|rustfmt|gofmt)\b"
        rf"|(?:sed|perl)\b{REST} -[a-z]*i)",
    ),
    _sign(
        "writes",
        "checkout switch restore reset stash pull merge rebase apply revert cherry-pick",
        GIT + "(?:checkout|switch|restore|reset|stash|pull|merge|rebase|apply|revert|cherry-pick)",
    ),
    _sign("writes", "fmt format --fix --write", r" (?:fmt|format|--fix|--write)\b"),
)
SIGN_WORDS = frozenset[str]().union(*(sign.words for sign in SIGNS))
SEPARATORS = bytes.maketrans(b";&|()\"'", b"       ")
REDIRECT = re.compile(r">(?<![-=>]>)>?(?![>&=]| */dev/null)")
FILE = r"""(?P<quote>['"]?)(?P<path>[^-\s'"][^;&|<>*$`'"\n]*?)(?P=quote)\s*"""
READ = re.compile(
    r"(?:cat(?: -n)?|nl -ba|head -(?:n ?)?(?P<count>\d{1,9})"
    r"""|sed -n ['"]?(?P<first>\d{1,9}),(?P<last>\d{1,9})p['"]?) """ + FILE
)
SCANNED_CHARS = 20_000  # the rest of a longer command is a here-document


def describe_command(step: Step, command: str) -> None:
    """Set the step's flags. A command that only prints one file becomes a read of it."""
    command = command[:SCANNED_CHARS]
    read = READ.fullmatch(command) if len(command) < 500 else None
    if read and (read["quote"] or " " not in read["path"]):
        step.kind, step.path = "read", read["path"]
        if read["count"]:
            step.first_line, step.line_count = 1, int(read["count"])
        elif read["first"]:
            step.first_line = int(read["first"])
            step.line_count = max(0, int(read["last"]) - step.first_line + 1)
        return
    step.writes = REDIRECT.search(command) is not None
    if words := SIGN_WORDS.intersection(command.encode().translate(SEPARATORS).decode().split()):
        for sign in SIGNS:
            if not words.isdisjoint(sign.words) and sign.pattern.search(command):
                setattr(step, sign.flag, True)
