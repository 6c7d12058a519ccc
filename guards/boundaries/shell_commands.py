"""The commands that a line of shell would run, however they are wrapped. Nothing is run.

It reads what people and agents write, not all that a shell can do: see docs/boundaries.md.
"""

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

TOKEN = (
    r"""(?s)(?P<gap>[ \t\r]+|\\\n)|(?P<redirect>[0-9&]?(?:<<<|<<-?|>>|>\||>&|[<>]))"""
    r"""|(?P<end>\|\||[;&|()\n])|\$?'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*)\""""
    r"""|\\(?P<escaped>.)|(?P<bare>\$\([^()]*\)|`[^`]*`|[^\s'"\\;&|()<>`$]+|.)"""
)
EXPANSION = r"(?s)\\([$`\"\\])|\$\(([^()]*)\)|`([^`]*)`|\$\{(\w+)(?::?-([^}]{0,999}+))?\}|\$(\w+)"
KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "!", "{", "export"}
# These run the rest of their line. Each has its options that take a value.
WRAPPERS = {
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g",
    "timeout": "-s -k",
    "xargs": "-I -n -P -d -L",
    **dict.fromkeys(("uv", "uvx", "pipx"), "--from --with --python -p --project --spec"),
    **dict.fromkeys(("command", "exec", "nohup", "time", "nice", "setsid", "stdbuf"), ""),
    **dict.fromkeys(("doas", "unbuffer", "faketty", "winpty", "poetry", "builtin"), ""),
}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd", "su", "eval"}
TERMINALS = {"script", "tmux", "screen", "expect", "watch"}
DEEPEST = 6
MOST_EXPANSIONS, MOST_EXPANDED_CHARS = 5000, 1_000_000  # each `a=$a$a` doubles them


class Command:
    def __init__(self, piped: "Command | None" = None) -> None:
        self.words: list[str] = []
        self.writes: list[str] = []  # the targets of its redirections
        self.input = ""  # a here-document
        self.piped = piped  # the command whose output it reads

    @property
    def program(self) -> str:
        name = self.words[0].replace("\\", "/").rpartition("/")[2] if self.words else ""
        return name.lower().removesuffix(".exe")

    def fed(self) -> str:
        """What it will read, as far as the line shows."""
        before = self.piped
        if not before:
            return self.input
        said = " ".join(word for word in before.words[1:] if not word.startswith("-"))
        return said.replace("\\n", "\n") if before.program in ("echo", "printf") else before.input


class Script:
    """`outputs` gives what known commands print, by their words, for `$(…)`."""

    def __init__(self, variables: dict[str, str], outputs: dict[str, str]) -> None:
        self.variables, self.outputs = variables, outputs
        self.expansions = self.expanded_chars = 0

    def commands(self, text: str, depth: int = 0) -> "Iterator[Command]":
        for command in self._split(text, depth) if depth < DEEPEST else ():
            command.words = self._unwrapped(command.words)
            yield command
            for inner in _scripts(command):
                yield from self.commands(inner, depth + 1)

    def _split(self, text: str, depth: int) -> "Iterator[Command]":
        command, word, redirect, at = Command(), None, "", 0
        text, token = text + "\n", re.compile(TOKEN)
        while found := token.match(text, at):
            kind, at = found.lastgroup or "", found.end()
            piece = found[kind]
            if kind == "bare" and word is None and piece.startswith("#"):
                at = text.index("\n", found.start())
            elif kind in ("single", "escaped"):
                word = (word or "") + piece
            elif kind in ("double", "bare"):
                if piece == "$" and (name := re.compile(EXPANSION).match(text, at - 1)):
                    piece, at = name[0], name.end()
                inner: list[str] = []
                word = (word or "") + self._expanded(piece, inner)
                for each in inner:
                    yield from self.commands(each, depth + 1)
            else:
                if word is not None:
                    if redirect in ("<<", "<<-"):
                        command.input, text = _here_document(text, found.start(), word)
                    else:
                        _add(command, word, redirect)
                    word, redirect = None, ""
                if kind == "redirect":
                    redirect = piece.lstrip("0123456789&")
                elif kind == "end":
                    yield command
                    command, redirect = Command(command if piece == "|" else None), ""

    def _expanded(self, piece: str, inner: list[str]) -> str:
        def value(found: "re.Match[str]") -> str:
            escaped, called, ticked, braced, default, name = found.groups()
            self.expansions += not escaped
            self.expanded_chars += len(self.variables.get(braced or name, ""))
            if self.expansions > MOST_EXPANSIONS or self.expanded_chars > MOST_EXPANDED_CHARS:
                raise OverflowError
            if escaped or braced or name:
                given = escaped or self.variables.get(braced or name)
                return given or self._expanded(default or "", inner)
            inner.append(script := called or ticked or "")
            known = (out for words, out in self.outputs.items() if script.strip().endswith(words))
            return next(known, "")

        if "<<" in piece:  # "$(cat <<'EOF' …)", as commit messages are written, is only text
            return piece
        return re.sub(EXPANSION, value, piece) if any(c in piece for c in "$`\\") else piece

    def _unwrapped(self, words: list[str]) -> list[str]:
        valued: list[str] | None = None  # None until a wrapper is met
        for at, word in enumerate(words):
            name, assigns, value = word.partition("=")
            if assigns and name.isidentifier():
                self.variables[name] = value
            elif (wrapper := os.path.basename(word)) in WRAPPERS:
                valued = WRAPPERS[wrapper].split()
            elif word not in KEYWORDS and not _is_wrappers(word, words[at - 1], valued):
                return words[at:]
        return []


def _is_wrappers(word: str, previous: str, valued: list[str] | None) -> bool:
    """Whether it is the wrapper's own: an option or its value, a duration, or a subcommand."""
    if valued is None:
        return False
    return word[:1] in "-0123456789" or word in ("run", "tool") or previous in valued


def _add(command: Command, word: str, redirect: str) -> None:
    if redirect == "<<<":
        command.input = word
    elif redirect.startswith(">"):
        command.writes.append(word)
    elif not redirect:
        command.words.append(word)


def _here_document(text: str, at: int, mark: str) -> tuple[str, str]:
    """The body that starts on the next line, and the text without it."""
    start = text.find("\n", at) + 1
    end = re.compile(rf"(?m)^\t*{re.escape(mark)}\n|\Z").search(text, start)
    stop, after = end.span() if end else (start, start)
    return text[start:stop], text[:start] + text[after:]


def _scripts(command: Command) -> "Iterator[str]":
    """The text that a shell, a terminal or `find` is given to run."""
    program, arguments = command.program, command.words[1:]
    if program in SHELLS or program in TERMINALS:
        for each in (*arguments, command.fed()):
            yield each.replace("spawn ", ";") if program == "expect" else each
    if program in TERMINALS or program in ("eval", "cmd", "find"):
        for at, word in enumerate(arguments):
            if os.path.basename(word).startswith(("tokenops", "python")) and (
                program != "find" or arguments[at - 1] == "-exec"
            ):
                yield " ".join(arguments[at:])
                break
