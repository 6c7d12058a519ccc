"""Which build this is."""

from dataclasses import dataclass
from importlib.resources import files

from ... import settings
from ..options import NoOptions


@dataclass(frozen=True, slots=True)
class Version:
    version: str
    commit: str | None  # None when built outside a git checkout
    built_at: str


def build(options: NoOptions) -> Version:
    version, node, built_at = (files(settings) / "build.txt").read_text("utf-8").split()
    return Version(version, None if node == "None" else node.removeprefix("g")[:12], built_at)
