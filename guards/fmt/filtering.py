"""Which formatter a command gets, and the filter that applies it to a stream of output.

Importing this is cheap: patterns are read and compiled when the first output arrives.
"""

from __future__ import annotations

from .command_lines import is_data, programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from .sieve import Sieve

LEVELS = ("conservative", "balanced", "aggressive")

# Each has its rules in formatters/<name>.txt.
BUILT_IN = (
    *("git", "gh", "go", "cargo", "pytest", "jest", "vitest", "rspec", "playwright"),
    *("npm", "yarn", "pip", "uv", "bundle", "gem", "composer", "apt", "dnf", "brew", "nix"),
    *("make", "cmake", "ninja", "mvn", "gradle", "bazel", "sbt", "dotnet", "swift", "mix"),
    *("tsc", "eslint", "biome", "ruff", "golangci-lint", "rubocop", "prettier"),
    *("docker", "kubectl", "helm", "nomad", "terraform", "pulumi", "packer", "ansible"),
    *("aws", "gcloud", "az", "curl", "alembic", "flyway"),
)
ALIASES = {
    "ansible-playbook": "ansible",
    "apt-get": "apt",
    "ctest": "cmake",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "oc": "kubectl",
    "pip3": "pip",
    "pnpm": "yarn",
    "yum": "dnf",
}


class Formatter:
    """A built-in formatter by name, or a user's with its entry from the config."""

    def __init__(self, name: str, custom: Mapping[str, Any] | None = None) -> None:
        self.name = name
        self.custom = custom


def command_names() -> list[str]:
    """Every command with a built-in formatter, aliases included."""
    return sorted([*BUILT_IN, *ALIASES])


def formatter_for(
    argv: Sequence[str], custom: Iterable[Mapping[str, Any]] = ()
) -> Formatter | None:
    """The formatter of the innermost program that has one: `uv run pytest` gets pytest's.

    `custom` holds the config's entries: command, aliases, critical, drop{balanced, aggressive}.
    """
    own = {name: each for each in custom for name in (each["command"], *each.get("aliases", ()))}
    for program, _ in reversed(programs(argv)):
        name = ALIASES.get(program, program)
        if entry := own.get(program) or own.get(name):
            return Formatter(entry["command"], entry)
        if name in BUILT_IN:
            return Formatter(name)
    return None


def passes_unchanged(argv: Sequence[str]) -> bool:
    """Whether the output is for a program to parse, or is content rather than a log."""
    return any(is_data(ALIASES.get(name, name), words) for name, words in programs(argv))


class Filter:
    """Compresses a stream. The result depends on the bytes and the level, not on the chunks."""

    def __init__(self, formatter: Formatter | None, level: str) -> None:
        self._formatter = formatter
        self._depth = LEVELS.index(level)
        self._sieve: Sieve | None = None

    @property
    def dropped(self) -> int:
        """Lines left out so far."""
        return self._sieve.dropped if self._sieve else 0

    def feed(self, chunk: bytes) -> bytes:
        if not chunk:
            return b""
        if not self._sieve:
            from .rule_files import steps_for
            from .sieve import Sieve

            self._sieve = Sieve(steps_for(self._formatter, LEVELS[: self._depth + 1]))
        return self._sieve.feed(chunk)

    def finish(self, *, counts: bool = True) -> bytes:
        """Without `counts` for a failure, whose last words must not be "tests passed"."""
        return self._sieve.finish(counts=counts) if self._sieve else b""
