import os

import pytest
from fmt_runs.wrapping import set_up

from tokenops.pipelines.snapshot import write_snapshot


@pytest.fixture(autouse=True)
def noisy(home, monkeypatch):
    set_up(home)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    monkeypatch.chdir(home)
    write_snapshot()
