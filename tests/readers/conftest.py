import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def open_home(home, monkeypatch):
    """A home that any user may enter, which pytest's own folders are not."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("HOME", folder)
        yield Path(folder)
