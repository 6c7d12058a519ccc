"""What a command line says about its output: who writes it, and whether it is a log at all."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Programs that start another, and the words that lead up to its name.
LAUNCHERS = {
    **dict.fromkeys(_words("bunx env nice npx sudo time timeout uvx"), ("",)),
    **dict.fromkeys(_words("hatch pdm pipenv pipx poetry uv"), ("run",)),
    "bundle": ("exec",),
    "npm": ("exec",),
    "pnpm": ("exec", "dlx"),
    "yarn": ("exec", "dlx"),
    "python": ("-m",),
}
# Options that may come before a subcommand or a launched program, and take a value.
VALUED = _words(
    "-C -c -n -p -u --context --directory --extra --from --git-dir --group --namespace --package"
    " --prefix --profile --project --python --region --with --work-tree"
)

PARSED_FLAGS = _words(
    "--json -json --porcelain -z -0 --null -print0 --print0 --parseable --machine-readable"
    " -machine-readable --csv --xml --yaml --raw -raw --jq --template --name-only --name-status"
    " --numstat --diff --stdin --stdin-filename --stdin-filepath --stdin-file-path --sql"
    " --collect-only --co --listTests --showConfig --print-config --help --version"
)
FORMAT_FLAGS = _words(
    "-f -o --format --formatter --log-format --message-format --out-format --output"
    " --output-format --reporter --reporters"
)
PARSED_FORMATS = (
    *("checkstyle", "csv", "custom-columns", "freeze", "gitlab", "go-template", "json", "junit"),
    *("ndjson", "rdjson", "sarif", "tap", "tsv", "value(", "xml", "yaml", "{{"),
)
# A repeated line or a trailing space means something in what these print.
CONTENT_PROGRAMS = _words(
    "ag awk base64 bat cat cmp column comm cut dd diff echo egrep fd fgrep find grep gunzip gzip"
    " head hexdump jq ls mysql nl od openssl paste pg_dump printenv printf psql rg sed seq sort"
    " sqlite3 tac tail tar tee tr tree uniq unzip wc xxd xz yq zcat zstd"
)
CONTENT_SUBCOMMANDS = {
    "apt": _words("list search show"),
    "brew": _words("cat list shellenv"),
    "bazel": _words("aquery cquery info query run"),
    "bundle": _words("list show"),
    "cargo": _words("expand metadata run tree"),
    "composer": _words("show"),
    "docker": _words("exec export inspect run save"),
    "dotnet": _words("run"),
    "gem": _words("contents list"),
    "gh": _words("api diff"),
    "go": _words("doc env list run"),
    "helm": _words("get show template"),
    "kubectl": _words("config exec kustomize"),
    "nix": _words("eval run"),
    "npm": _words("config ls pkg query view"),
    "pip": _words("freeze list show"),
    "pulumi": _words("config stack"),
    "swift": _words("run"),
    "terraform": _words("console graph output show state"),
    "uv": _words("export tree"),
    "yarn": _words("config info list"),
}
# These print data, unless one of these words is among the arguments.
LOGS_ONLY_WITH = {
    "aws": _words("table --output=table cp deploy mv rm sync"),
    "az": _words("table --output=table -otable"),
    "curl": _words("-I --head -sI -sSI -IL -sIL -O -o --output"),
    "gcloud": _words("deploy list submit"),
    "prettier": _words("--check -c --write -w"),
}
# With one of these, a program that otherwise logs prints commands, a manifest or a table.
DATA_WITH = {
    "git": _words("-v -vv --verbose -s --short -sb"),
    "helm": _words("--dry-run --dry-run=client --dry-run=server"),
    "make": _words("-n -p --dry-run --just-print"),
    "ninja": _words("-n -t"),
    "pytest": _words("--fixtures --markers --pdb"),
    "ruff": _words("-"),
}
GIT_LOGS = _words("add checkout clone commit fetch merge pull push rebase reset status switch")


def programs(argv: Sequence[str]) -> list[tuple[str, Sequence[str]]]:
    """Each program on the line with its arguments, the launcher before what it launches."""
    found: list[tuple[str, Sequence[str]]] = []
    while argv:
        name = os.path.basename(argv[0]).removesuffix(".exe").removesuffix(".cmd")
        name = name.partition("@")[0]
        if (plain := name.rstrip("0123456789.")) in ("python", "pip"):
            name = plain
        found.append((name, argv[1:]))
        argv = _launched(name, argv[1:])
    return found


def _launched(name: str, words: Sequence[str]) -> Sequence[str]:
    leads = LAUNCHERS.get(name, ())
    if "" in leads:
        return _past_options(words)
    return _past_options(words[1:]) if words and words[0] in leads else ()


def _past_options(words: Sequence[str]) -> Sequence[str]:
    """From the first word that is no option, option's value, variable or duration."""
    for at, word in enumerate(words):
        is_value = at > 0 and words[at - 1] in VALUED
        if not (is_value or word.startswith("-") or "=" in word or word[:1].isdigit()):
            return words[at:]
    return ()


def is_data(name: str, words: Sequence[str]) -> bool:
    """Whether this program, given these arguments, prints something other than a log."""
    if name in CONTENT_PROGRAMS or _asks_for_data(words):
        return True
    if name in DATA_WITH and not DATA_WITH[name].isdisjoint(words):
        return True
    if name in LOGS_ONLY_WITH:
        return LOGS_ONLY_WITH[name].isdisjoint(words) or "-" in words
    first, second = [*_past_options(words), "", ""][:2]
    if name == "git":
        return first not in GIT_LOGS
    if (name, first) == ("uv", "pip"):
        return second in _words("compile freeze list show tree")
    # `gh pr diff` and `docker compose run` name the action second.
    grouped = name in ("gh", "docker") and second in CONTENT_SUBCOMMANDS[name]
    return grouped or first in CONTENT_SUBCOMMANDS.get(name, ())


def _asks_for_data(words: Sequence[str]) -> bool:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag.startswith(("-ojson", "-oyaml")) or flag in PARSED_FLAGS:
            return True
        if flag in FORMAT_FLAGS and (value if equals else following).startswith(PARSED_FORMATS):
            return True
    return False
