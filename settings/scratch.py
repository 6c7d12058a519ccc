"""Where throwaway work happens."""

import os
from pathlib import Path

USUAL_ROOTS = ("/tmp", "/var/tmp", "/var/folders")


def temp_roots() -> list[str]:
    """From the environment, since `tempfile.gettempdir` writes a file to try each folder."""
    named = [os.environ.get(variable, "") for variable in ("TMPDIR", "TEMP", "TMP")]
    folders = [
        Path(spelling)
        for folder in filter(os.path.isabs, named)
        for spelling in (folder, os.path.realpath(folder))
    ]
    return [*USUAL_ROOTS, *(_text(folder) for folder in folders if folder != folder.parent)]


def home() -> str:
    return _text(Path.home())


def _text(folder: Path) -> str:
    """Polars takes no bytes that are not UTF-8."""
    return str(folder).encode(errors="replace").decode()
