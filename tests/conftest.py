import gc
import itertools
import os

import pytest

from support import NOW

KEPT = ("PATH", "SYSTEMROOT", "CI", "PYTEST_CURRENT_TEST")
_numbers = itertools.count()

gc.set_threshold(200_000)  # as the product does: loading the tests makes a million objects


def pytest_collection_finish():
    gc.freeze()  # they live to the end, so no pass need walk them


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """As pytest's own, which lists every earlier test's folder to find a free number."""
    return tmp_path_factory.mktemp(f"{request.function.__name__[:30]}{next(_numbers)}", False)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty home, a pinned clock, and nothing else of this machine's."""
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TOKENOPS_NOW", NOW.isoformat())
    monkeypatch.setenv("TOKENOPS_STORAGE_BACKGROUND_REFRESH", "false")
    monkeypatch.setenv("SSL_CERT_DIR", str(home))  # else every HTTP client parses 150 roots
    monkeypatch.setattr(os, "fsync", os.fstat)  # no test cuts the power, and each wait takes 2 ms
    return home


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr[-1]}"
    return report
