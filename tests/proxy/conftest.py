import pytest

from proxy.vendors import Upstream


@pytest.fixture
def upstream(home, monkeypatch):
    """The mock, as the provider `mock`."""
    with Upstream() as server:
        monkeypatch.setenv("TOKENOPS_PROVIDER_MOCK_URL", server.url + "/base")
        yield server
