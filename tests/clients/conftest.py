import pytest

from clients.agents import AGENTS


@pytest.fixture(params=AGENTS)
def agent(request, tmp_path):
    """Each real agent in turn. `parametrize("agent", [...], indirect=True)` picks some."""
    return AGENTS[request.param](tmp_path)
