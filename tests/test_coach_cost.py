"""The cost that the end-of-turn hook keeps is the one that `spend` reports."""

import polars as pl
import pytest
from coaching import stop

from support import CAPTURES, install, read_home
from tokenops.guards import session_cost
from tokenops.pipelines.runner import Run
from tokenops.settings.clock import last_days

NAMES = [
    path.name
    for path in sorted(CAPTURES.iterdir())
    if path.name.startswith(("claude-code", "codex", "opencode"))
]


def spend_by_session():
    turns = read_home(("turns",))[0]["turns"].lazy()
    priced = Run({"turns": turns}, last_days(3650))["priced_turns"]
    usd = pl.col("api_equivalent_usd")
    totals = priced.group_by("harness", "session_id").agg(usd.sum(), unpriced=usd.null_count())
    return totals.collect().rows()


@pytest.mark.parametrize("name", NAMES)
def test_each_session_of_a_capture_costs_what_spend_says(name, home):
    install(CAPTURES / name, home)
    sessions = spend_by_session()
    assert any(usd for _, _, usd, _ in sessions)
    for client, session, usd, unpriced in sessions:
        transcript = next(home.rglob(f"*{session}.jsonl*"), None)
        for _ in range(2):  # the second call has nothing new, and adds nothing
            stop(session, transcript, client)
            assert (session_cost.cost_usd(client, session) or 0) == pytest.approx(usd)
            assert session_cost.unpriced_turns(client, session) == unpriced


@pytest.mark.parametrize("name", ["claude-code-2.1.358", "codex-0.177.4", "codex-0.63.0"])
def test_a_transcript_that_arrives_in_torn_pieces_costs_the_same(name, home):
    install(CAPTURES / name, home)
    for client, session, usd, _ in spend_by_session():
        if transcript := next(home.rglob(f"*{session}.jsonl"), None):
            whole = transcript.read_bytes()
            for end in [*range(0, len(whole), len(whole) // 7), len(whole)]:
                transcript.write_bytes(whole[:end])
                stop(session, transcript, client)
            assert (session_cost.cost_usd(client, session) or 0) == pytest.approx(usd)
