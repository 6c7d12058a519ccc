"""Replace an instruction file with its compressed self, as it was saved."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from ..settings.errors import TokenOpsError
from ..settings.files import write_file
from ..transforms.rules.compression import compressed
from ..transforms.rules.markdown import LINE, parse
from .rule_files import codec_of


class Rewrite(NamedTuple):
    path: Path
    name: str
    before: bytes
    after: bytes

    def diff(self) -> Iterator[str]:
        old, new = self._lines(self.before), self._lines(self.after)
        return unified_diff(old, new, f"a/{self.name}", f"b/{self.name}", lineterm="")

    def _lines(self, content: bytes) -> list[str]:
        text = content.decode(codec_of(self.before), "replace")
        return [line.rstrip("\r\n") for line in LINE.findall(text)]


def rewrite_of(path: Path, name: str, similarity: float) -> Rewrite:
    """Bytes that are not UTF-8 pass through, as do the byte order mark and each line's end."""
    codec = codec_of(before := path.read_bytes())
    try:
        text = before.decode(codec, "surrogateescape")
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        shorter, _ = compressed(parse(text.removeprefix(mark)), similarity)
        return Rewrite(path, name, before, (mark + shorter).encode(codec, "surrogateescape"))
    except UnicodeError:
        raise TokenOpsError(f"{name} is not valid {codec}. Save it as UTF-8.") from None


def write(rewrites: list[Rewrite]) -> None:
    for each in rewrites:
        if each.path.read_bytes() != each.before:
            raise TokenOpsError(
                f"{each.name} changed meanwhile. Nothing was written; run it again."
            )
    for each in rewrites:
        write_file(each.path, each.after)
