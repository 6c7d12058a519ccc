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
    " --collect-only --co --listTests --showConfig --print-config -h --help --version"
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
# Any argument counts, as the options before a subcommand cannot all be known.
CONTENT_SUBCOMMANDS = {
    "apt": _words("list search show"),
    "brew": _words("cat list shellenv"),
    "bazel": _words("aquery cquery info query run"),
    "bundle": _words("list show"),
    "cargo": _words("expand metadata r run tree"),
    "composer": _words("show"),
    "docker": _words("attach cp exec export inspect run save"),
    "dotnet": _words("run"),
    "gem": _words("contents list"),
    "gh": _words("api diff gist issue"),
    "go": _words("doc env list run tool"),
    "helm": _words("get show template"),
    "kubectl": _words("attach exec kustomize run"),
    "nix": _words("eval run"),
    "npm": _words("diff explain info list ls pack pkg publish query show v view"),
    "pip": _words("freeze list show"),
    "pulumi": _words("env stack"),
    "swift": _words("run"),
    "terraform": _words("console graph output show state"),
    "uv": _words("compile export freeze list show tree"),
    "yarn": _words("info list ls view why"),
}
# What these print may hold a credential, so no copy of it is made.
SECRET_SUBCOMMANDS = _words(
    "acl auth config credential credentials get-secret-value join-token keys login secret secrets"
    " token var"
)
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
    "git": _words("-v -vv --verbose -s --short -sb -i --interactive -p --patch"),
    "helm": _words("--dry-run --dry-run=client --dry-run=server"),
    "make": _words("-n -p --dry-run --just-print"),
    "ninja": _words("-n -t"),
    "pytest": _words("--fixtures --markers --pdb"),
    "ruff": _words("-"),
}
STDOUT = _words("- /dev/stdout /dev/fd/1")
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
    if _may_print_secrets(name, words):
        return True
    if name in DATA_WITH and not DATA_WITH[name].isdisjoint(words):
        return True
    if name in LOGS_ONLY_WITH:
        return LOGS_ONLY_WITH[name].isdisjoint(words) or not STDOUT.isdisjoint(words)
    if name == "git":
        return GIT_LOGS.isdisjoint(_past_options(words)[:1])
    return name in CONTENT_SUBCOMMANDS and not CONTENT_SUBCOMMANDS[name].isdisjoint(words)


def _may_print_secrets(name: str, words: Sequence[str]) -> bool:
    if name == "env":
        return not _past_options(words)
    if name == "curl":  # when verbose, it shows the headers that it sends
        letters = (word for word in words if word.startswith("-") and word[1:].isalpha())
        traces = any(word.startswith(("--verbose", "--trace")) for word in words)
        return traces or any("v" in word for word in letters)
    has_subcommands = name in CONTENT_SUBCOMMANDS or name in LOGS_ONLY_WITH or name == "nomad"
    return has_subcommands and not SECRET_SUBCOMMANDS.isdisjoint(words)


def _asks_for_data(words: Sequence[str]) -> bool:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag.startswith(("-ojson", "-oyaml")) or flag in PARSED_FLAGS:
            return True
        if flag in FORMAT_FLAGS and (value if equals else following).startswith(PARSED_FORMATS):
            return True
    return False
