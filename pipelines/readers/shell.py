"""What a shell command does, told from its text."""

import re
from typing import NamedTuple

from .rows import Step


class Sign(NamedTuple):
    flag: str
    words: frozenset[str]  # the pattern cannot match without one, and a set test is far cheaper
    pattern: str  # compiled at first use, as most commands never read a shell call


def _sign(flag: str, words: str, pattern: str) -> Sign:
    return Sign(flag, frozenset(words.split()), f"(?m){pattern}")


# Every repeat that can run past the next separator is bounded, which keeps a search linear.
WORD = r"""(?:[^\s"';&|(]|"[^"\n]{0,200}"|'[^'\n]{0,200}'){1,200}+"""
RUNNER = r"sudo|time|env|xargs(?: -\w+)?|timeout \w+|do|then|uv run|poetry run"
START = (
    r"""(?:^|[;&|(]| -exec | -l?c ['"])[ \t]*+"""
    rf"(?:(?:\w++=(?:{WORD})?|{RUNNER})[ \t]++){{0,4}}(?:[\w./~-]{{0,200}}/)?"
)
GIT = rf"\bgit(?: ++(?:-[cC] ++|--){WORD}){{0,4}} ++"
END = r"(?![\w-])"
REST = r"[^;&|\n]{0,200}?"
VERIFIER = START + (
    r"(?:go (?:test|vet)|golangci-lint|(?:python3? -m )?pytest|npm (?:run )?test"
    r"|pnpm test|cargo test|make (?:test|verify))(?![\w.-])"
)
# A command's status is its last part's, so `pytest | tail` verifies nothing.
TO_THE_END = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\\\n|&&|[<>]&|&>|[^;&|\n]){0,500}+[\s;]*+\Z"""
GIT_WRITES = "checkout switch restore reset stash pull merge rebase apply revert cherry-pick"
SIGNS = (
    _sign("commits", "commit", f"{GIT}commit{END}"),
    _sign("verifier", "test vet verify pytest golangci-lint", VERIFIER + TO_THE_END),
    _sign(
        "destructive",
        "rm chmod killall shutdown reboot",
        START + rf"(?:rm(?= ){REST} (?:-[a-zA-Z]{{0,8}}[rR]|--recursive)|sudo rm\b"
        rf"|chmod +(?:-R +)?0?777|(?:killall|shutdown|reboot){END})",
    ),
    _sign(
        "destructive",
        "push --no-verify",
        rf"{GIT}push\b{REST} (?:-[a-z]{{0,4}}f|--force|\+\w)|--no-verify{END}",
    ),
    _sign(
        "destructive",
        "drop truncate delete",
        r"(?i:\b(?:(?:drop|truncate) +table|delete +from)\b)",
    ),
    _sign(
        "writes",
        "tee mv cp rm patch sed perl black prettier rustfmt gofmt",
        START + rf"(?:(?:tee|mv|cp|rm|patch|black|prettier|rustfmt|gofmt){END}"
        rf"|(?:sed|perl)\b{REST} (?:-[a-zA-Z]{{0,8}}i|--in-place))",
    ),
    _sign("writes", GIT_WRITES, f"{GIT}(?:{GIT_WRITES.replace(' ', '|')}){END}"),
    _sign("writes", "fmt format --fix --write", r" (?:fmt|format|--fix|--write)\b"),
)
SIGN_WORDS = frozenset[str]().union(*(sign.words for sign in SIGNS))
SEPARATORS = bytes.maketrans(b";&|()\"'/", b"        ")
REDIRECT = re.compile(r">(?<![-=>]>)>?(?![>&=]| */dev/null)")
FILE = r"""(?P<quote>['"]?)(?P<path>(?![-\s])[^;&|<>*$`'"\n]+?)(?P=quote)\s*"""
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
    spaced = command.encode().translate(SEPARATORS).lower().decode()
    if words := SIGN_WORDS.intersection(spaced.split()):
        for sign in SIGNS:
            if not words.isdisjoint(sign.words) and re.search(sign.pattern, command):
                setattr(step, sign.flag, True)
