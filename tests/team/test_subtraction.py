"""A member tries to work out a colleague's figures from every answer that they can get."""

from contextlib import ExitStack
from datetime import timedelta
from itertools import product

import numpy as np
import pytest
from starlette.testclient import TestClient
from team.world import MONDAY, URL, World, upload

from tokenops.server.team.app import create_app
from tokenops.server.team.calls import Site
from tokenops.server.team.database import address, connect

PLACES = [(0, "app", "edit"), (0, "lib", "deep"), (1, "app", "edit")]


@pytest.fixture
def world(tmp_path):
    with ExitStack() as stack:
        stack.callback((engine := connect(address(str(tmp_path / "team.db")))).dispose)
        yield World(engine, stack.enter_context(TestClient(create_app(engine, Site(URL)), URL)))


def answers(world, token):
    members = world.ok(token, "GET members")
    routes = [f"aggregates?team={team}" for team in ("", "a", "b")]
    routes += [f"members/{each['id']}/metrics?" for each in members if each["can_view"]]
    for route, by, period in product(routes, ("team", "repo", "kind"), ("day", "week")):
        for row in world.ok(token, f"GET {route}&by={by}&period={period}")["rows"]:
            yield row["tokens"]


@pytest.mark.parametrize(
    ("members", "granted", "has_totals"),
    [
        pytest.param("a:me a:them a:third", None, True, id="a team of three"),
        pytest.param("a:me a:them", None, False, id="a team of two"),
        pytest.param("a:me a:x a:y b:them", "a", True, id="the whole less a large team"),
        pytest.param("a:me a:x b:them", "a", False, id="two small teams less a granted one"),
        pytest.param("a:me a:them a:Them", None, False, id="two machines or a return"),
        pytest.param("a:me a:them:t@x a:alias:T@x", None, False, id="two names for one address"),
    ],
)
def test_no_sum_or_difference_is_one_colleagues_alone(world, members, granted, has_totals):
    """Each bucket's tokens are a bit of their own, so an answer spells out what it adds up."""
    owner, joined, theirs = world.person("owner"), [], []
    for team in "ab":
        world.ok(owner.admin, "POST teams", {"name": team})
    for team, name, *email in (each.split(":") for each in members.split()):
        new = {"team": team, "role": "lead", "email": "".join(email)}
        invite = world.ok(owner.admin, "POST invites", new)["invite"]
        names = {"display_name": name, "device_name": "laptop"}
        joined.append(world.ok("", "POST enroll", {"invite": invite, **names}))
        buckets = []
        for day, repo, kind in PLACES[: 2 if name == "me" else 3]:
            place = {"day": str(MONDAY + timedelta(day)), "repo": repo, "kind": kind}
            buckets.append(place | {"tokens": 1 << len(theirs)})
            theirs.append(name.lower() in ("them", "alias"))
        world.ok(joined[-1]["device_token"], "POST ingest", upload(*buckets))
    me = joined[0]
    if granted:
        grant = {"grantee_id": me["member_id"], "team": granted, "reason": "coaching"}
        world.ok(owner.admin, "POST grants", grant)

    sums = set(answers(world, me["device_token"]))

    seen = np.array([[each >> bit & 1 for bit in range(len(theirs))] for each in sums])
    # Dropping their columns lowers the rank just when some combination holds nothing but theirs.
    assert np.linalg.matrix_rank(seen[:, ~np.array(theirs)]) == np.linalg.matrix_rank(seen)
    assert bool(world.ok(me["device_token"], "GET aggregates")["rows"]) == has_totals
