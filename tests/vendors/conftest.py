import pytest

from vendors.examples import CLOCK, running


@pytest.fixture(scope="session")
def _server():
    with running() as server:
        yield server


@pytest.fixture
def vendor(_server, monkeypatch):
    """A loopback server that stands in for every vendor, at the time of the examples."""
    monkeypatch.setenv("TOKENOPS_NOW", CLOCK)
    return _server
