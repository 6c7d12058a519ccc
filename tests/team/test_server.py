"""The team server's rules, on SQLite and on PostgreSQL."""

import os
import random
import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import combinations, product

import httpx
import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from sqlalchemy import select
from starlette.testclient import TestClient
from team.plane import CLIENT_ID, CLIENT_SECRET, approve, mock_github, plane
from team.postgres import PASSWORD, postgres
from team.world import MONDAY, URL, World, upload

from support import NOW
from tokenops.server.team.app import create_app
from tokenops.server.team.calls import GitHub, Site
from tokenops.server.team.database import address, connect
from tokenops.server.team.models import Base
from tokenops.server.team.routes import ROUTES
from tokenops.server.team.serve import chores
from tokenops.settings import clock
from tokenops.settings.errors import UsageError
from tokenops.settings.team_wire import ROLES, canonical


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request, tmp_path_factory):
    if request.param == "sqlite":
        yield lambda: str(tmp_path_factory.mktemp("team") / "team.db")
    else:
        with postgres() as new_database:
            yield new_database


@pytest.fixture(scope="module")
def engine(database):
    yield (engine := connect(address(database())))
    engine.dispose()


@pytest.fixture
def world(engine):
    with TestClient(create_app(engine, Site(URL)), URL, follow_redirects=False) as client:
        yield World(engine, client)


def later(monkeypatch, **span):
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + timedelta(**span)).isoformat())


def stored(engine):
    with engine.connect() as db:
        return repr([db.execute(select(table)).all() for table in Base.metadata.sorted_tables])


def test_the_migrations_make_the_models(engine):
    with engine.connect() as db:
        assert compare_metadata(MigrationContext.configure(db), Base.metadata) == []


ASK = {"id": "r1", "rule": "org:cap", "action": "spend", "client": "codex", "role": "lead"}
WHO = {
    ("", ""): "POST enroll, POST device-links, POST device-links/token, GET /login, POST /login, "
    "GET /login/github, GET /login/github/callback",
    ("device", "member"): "POST ingest, POST approvals, DELETE devices/self",
    ("device admin", "member"): "GET me, POST login-links, GET aggregates, GET members, "
    "GET members/{id}/metrics, GET boundaries, GET approvals",
    ("admin", "admin"): "GET teams, POST teams, POST invites, DELETE members/{id}, GET grants, "
    "PUT members/{id}/role, GET billing, GET audit, PUT boundaries, POST approvals/{id}, "
    "DELETE tokens/self",
    ("admin", "owner"): "POST grants, DELETE grants/{id}, GET settings, PUT settings",
    ("session", "member"): "GET /, GET /people, GET /people/{id}, POST /approvals/{id}, "
    "GET /device, POST /device, GET /github, POST /logout",
}
CASES = [(route, *who) for who, routes in WHO.items() for route in routes.split(", ")]


def test_every_route_answers_only_those_it_is_for(world):
    declared = {f"{each.method} {each.path.removeprefix('/api/v1/')}" for each in ROUTES}
    assert {case[0] for case in CASES} == declared
    owner = world.person("owner")
    people = {role: world.person(role, role, owner) for role in ROLES}
    for route, kinds, least in CASES:
        for role, kind in product(ROLES if kinds else (), ("device", "admin", "session", "link")):
            allowed = kind in kinds and ROLES.index(role) >= ROLES.index(least)
            spends = allowed and re.search("self|logout", route)
            person = world.person(role, role, owner) if spends else people[role]
            reply = world.send(getattr(person, kind), route.replace("{id}", "absent"))
            to_login = reply.headers.get("location") == "/login" and not spends
            assert reply.status_code < 500
            assert (reply.status_code in (401, 403) or to_login) != allowed, (route, role, kind)
        stranger = world.send("nothing", route.replace("{id}", "absent"))
        assert (stranger.status_code in (303, 401)) == (bool(kinds) or route == "POST /login")


def test_another_organisation_can_neither_see_nor_change_ours(world):
    ours, theirs = world.person("planted-owner"), world.person("outsider")
    for each in (ours, *(world.person(f"planted-{n}", beside=ours) for n in range(2))):
        world.ok(each.device, "POST ingest", upload({"repo": "planted", "turns": 1}))
    assert world.ok(ours.admin, "GET aggregates?by=repo")["rows"][0]["key"] == "planted"
    grant = world.ok(ours.admin, "POST grants", {"grantee_id": ours.id, "reason": "planted"})
    world.ok(ours.admin, "PUT boundaries", {"rules": [RULE | {"name": "planted"}]})
    world.ok(ours.device, "POST approvals", ASK)
    world.ok(theirs.admin, "POST grants", {"grantee_id": theirs.id, "reason": "everyone"})
    before = stored(world.engine)
    for route, kinds, _ in (case for case in CASES if case[1]):
        token = getattr(theirs, kinds.split()[0])
        if "{id}" in route:
            id = "r1" if "approvals" in route else grant["id"] if "grants" in route else ours.id
            form = {"data": {"decision": "denied"}} if route.startswith("POST /") else {}
            reply = world.send(token, route.replace("{id}", id), **form)
            assert reply.status_code == 404, route
        elif route.startswith("GET") and route != "GET /github":
            reply = world.send(token, f"{route}?by=repo" if "aggregates" in route else route)
            assert (reply.status_code, "planted" in reply.text) == (200, False), route
    for route, body in (
        ("POST invites", {"team": ours.team_id}),
        ("POST grants", {"grantee_id": ours.id, "reason": "x"}),
        (f"GET aggregates?team={ours.team_id}", None),
    ):
        assert world.send(theirs.admin, route, body).status_code == 404
    assert stored(world.engine) == before


@pytest.mark.parametrize("seed", range(2))
def test_no_combination_of_views_depends_on_fewer_than_three_people(world, monkeypatch, seed):
    """Each bucket is one bit of the figures, so a row spells out exactly which buckets it sums."""
    chance, owner = random.Random(seed), world.person("owner")
    teams = [world.ok(owner.admin, "POST teams", {"name": name})["id"] for name in "abcd"]
    fields, people, whose = ("sessions", "turns", "tool_calls", "tokens"), [], []

    def work(person, count):
        places = list(product((0, 1, 7), ("app", "app2"), ("edit", "deep")))
        buckets = []
        for day, repo, kind in chance.sample(places, count):
            field, bit = divmod(len(whose), 39)
            whose.append(person.id)
            place = {"day": str(MONDAY + timedelta(day)), "repo": repo, "kind": kind}
            buckets.append(place | {fields[field]: 1 << bit})
        world.ok(person.device, "POST ingest", upload(*buckets))

    def views():
        spans = ("", f"&since={MONDAY + timedelta(1)}", f"&until={MONDAY}")
        scopes = [*product(spans, [""]), ("", "a"), ("", "c")]
        for by, period, (span, team) in product(("team", "repo", "kind"), ("day", "week"), scopes):
            route = f"GET aggregates?by={by}&period={period}&team={team}{span}"
            for row in world.ok(owner.admin, route)["rows"]:
                yield tuple(row[field] >> bit & 1 for field in fields for bit in range(39))

    for team, size in zip(teams, (6, 4, 2, 1 + seed), strict=True):
        owner.team_id = team
        people += [world.person(f"{team}-{n}", beside=owner) for n in range(size)]
    later(monkeypatch, days=-5)  # only the first week is due
    for person in people[1:]:
        work(person, chance.randint(5, 9))
    seen = set(views())
    work(people[0], 8)
    work(people[1], 8)
    world.ok(people[2].device, "DELETE devices/self")
    later(monkeypatch, days=0)
    seen |= set(views())
    world.ok(owner.admin, f"DELETE members/{people[3].id}")
    seen |= set(views())

    shown = np.array(sorted(seen), float)[:, : len(whose)]
    rank = np.linalg.matrix_rank(shown)
    assert rank >= 8
    for pair in combinations(sorted(set(whose)), 2):
        # The rank would fall if some combination were zero everywhere but on these two.
        assert np.linalg.matrix_rank(shown[:, ~np.isin(whose, pair)]) == rank


def test_uploads_replace_days_and_a_released_week_never_changes(world):
    owner = world.person("owner")
    others = [world.person(name, beside=owner) for name in "ab"]
    first = upload({"turns": 5}, {"repo": "old", "turns": 7})
    assert world.ok(owner.device, "POST ingest", first) == {"accepted": 2}
    assert world.ok(owner.device, "POST ingest", first) == {"accepted": 0, "duplicate": True}
    older = upload({"turns": 9}, at=NOW - timedelta(hours=1))
    assert world.ok(owner.device, "POST ingest", older)["stale"] == [str(MONDAY)]
    world.ok(owner.device, "POST ingest", upload({"turns": 100}))
    for each, turns, expected in zip(others, (20, 3), ([], [123]), strict=True):
        world.ok(each.device, "POST ingest", upload({"turns": turns}))
        totals = world.ok(owner.device, "GET aggregates")
        assert [row["turns"] for row in totals["rows"]] == expected
    world.ok(others[0].device, "DELETE devices/self")
    world.ok(others[1].device, "DELETE devices/self?keep=true")
    assert world.ok(owner.device, "GET aggregates") == totals
    assert [each.id in stored(world.engine) for each in others] == [False, True]
    assert world.send(others[1].device, "GET me").status_code == 401
    assert world.ok(owner.admin, "GET billing")["seats"] == 1


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        pytest.param(None, [], id="who never uploaded"),
        pytest.param({"turns": 0}, [], id="who uploaded only zeros"),
        pytest.param({"turns": 1, "day": str(MONDAY - timedelta(1))}, [], id="of another week"),
        pytest.param({"turns": 1}, [102], id="unlike those who worked"),
    ],
)
def test_a_group_is_not_filled_by_members(world, sent, shown):
    owner = world.person("owner")
    world.ok(owner.device, "POST ingest", upload({"turns": 100}))
    for name in "ab":
        member = world.person(name, beside=owner)
        if sent:
            world.ok(member.device, "POST ingest", upload(sent))

    assert [row["turns"] for row in world.ok(owner.admin, "GET aggregates")["rows"]] == shown


def test_a_person_is_seen_only_under_a_grant_and_knows_of_it(world):
    owner = world.person("owner")
    lead, member = world.person("lead", "lead", owner), world.person("member", beside=owner)
    world.ok(member.device, "POST ingest", upload({"turns": 4}))
    look = f"GET members/{member.id}/metrics"
    world.ok(owner.admin, "POST teams", {"name": "other"})
    for team, status in (("other", 403), ("default", 200)):
        world.ok(owner.admin, "POST grants", {"grantee_id": lead.id, "team": team, "reason": "1:1"})
        assert world.send(lead.device, look).status_code == status
    assert world.send(owner.admin, look).status_code == 403
    assert world.send(owner.session, f"GET /people/{member.id}").status_code == 403
    me = world.ok(member.device, "GET me")
    assert [(each["name"], each["reason"]) for each in me["viewers"]] == [("lead", "1:1")]
    assert [each["viewer"] for each in me["views"]] == ["lead"]
    world.ok(owner.admin, f"PUT members/{lead.id}/role", {"role": "member"})
    assert world.send(lead.device, look).status_code == 403
    world.ok(owner.admin, f"DELETE members/{member.id}")
    assert member.id not in stored(world.engine)
    actions = [each["action"] for each in world.ok(owner.admin, "GET audit")]
    assert actions == ["remove", "role", "view", "grant", "grant", "create-team", "create"]


def test_nobody_reaches_above_their_role_and_one_owner_stays(world):
    owner = world.person("owner")
    admin = world.person("admin", "admin", owner)
    for person, route, body, status in (
        (admin, "POST invites", {"team": "default", "role": "owner"}, 403),
        (admin, f"PUT members/{admin.id}/role", {"role": "owner"}, 403),
        (admin, f"DELETE members/{owner.id}", None, 403),
        (owner, f"PUT members/{owner.id}/role", {"role": "admin"}, 409),
        (owner, f"DELETE members/{owner.id}", None, 409),
        (owner, "PUT settings", {"min_group_size": 2}, 400),
        (owner, "POST teams", {"name": "a\0"}, 400),
        (owner, "POST teams", {"name": "a" * 70_000}, 413),
    ):
        assert world.send(person.admin, route, body).status_code == status, route


def test_links_and_invites_are_hashed_work_once_and_expire(world, monkeypatch):
    owner = world.person("owner")
    invites = [world.ok(owner.admin, "POST invites", {"team": "default"}) for _ in range(2)]
    assert "tot_" not in stored(world.engine)

    def join(invite):
        names = {"display_name": "new", "device_name": "laptop"}
        return world.send("", "POST enroll", {"invite": invite["invite"], **names}).status_code

    def sign_in(link, **more):
        return world.send("", "POST /login", data={"token": link}, **more).status_code

    assert sign_in(owner.link, headers={"Origin": "https://elsewhere.test"}) == 403
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(join, invites[:1] * 6)) == [200] + [401] * 5
        assert sorted(pool.map(sign_in, [owner.link] * 6)) == [303] + [401] * 5
    link = world.ok(owner.device, "POST login-links")["url"].partition("=")[2]
    later(monkeypatch, minutes=10)
    assert sign_in(link) == 401
    later(monkeypatch, days=7)
    assert [join(invites[1]) for _ in range(25)] == [401] * 24 + [429]


RULE = {"name": "cap", "action": "spend", "require": "approver:lead"}


def test_boundaries_are_signed_and_a_colleague_of_the_role_approves(world):
    owner = world.person("owner")
    member = world.person("member", beside=owner)
    world.ok(owner.admin, "PUT boundaries", {"rules": [RULE]})
    signed = world.ok(member.device, "GET boundaries")
    key = Ed25519PublicKey.from_public_bytes(b64decode(signed["public_key"]))
    rules = [RULE | {"when": {}, "stage": "shadow"}]
    key.verify(b64decode(signed["signature"]), canonical(rules, signed["version"]))
    assert world.ok(owner.admin, "PUT boundaries", {"rules": rules})["version"] > signed["version"]
    world.ok(owner.device, "POST approvals", ASK)
    for person, status in ((owner, 403), (member, 403), (world.person("lead", "lead", owner), 303)):
        reply = world.send(person.session, "POST /approvals/r1", data={"decision": "approved"})
        assert reply.status_code == status
    assert world.ok(owner.device, "POST approvals", ASK)["decided_by"] == "lead"


def test_figures_go_when_retention_ends(world, monkeypatch):
    owner = world.person("owner")
    for each in (owner, *(world.person(name, beside=owner) for name in "ab")):
        world.ok(each.device, "POST ingest", upload({"turns": 1}))
    world.ok(owner.admin, "PUT settings", {"retention_days": 30})
    monkeypatch.setattr(clock, "no_later_than_real", clock.now)
    for days, kept in ((10, 1), (11, 0)):
        later(monkeypatch, days=days)
        chores(world.engine)
        assert world.ok(owner.device, "GET me")["buckets"] == kept
        assert len(world.ok(owner.device, "GET aggregates")["rows"]) == kept


@pytest.mark.parametrize("signup", [False, True])
def test_a_github_account_signs_in_only_as_the_member_who_tied_it(world, signup):
    owner = world.person("owner")
    member = world.person("the-member", beside=owner)
    with mock_github() as github:
        github.sign_in_as(member.id, "someone")
        app = create_app(
            world.engine, Site(URL, GitHub(CLIENT_ID, CLIENT_SECRET, github.url), signup)
        )

        def through_github(start, link=None):
            with TestClient(app, URL, follow_redirects=False) as browser:
                if link:
                    browser.post("/login", data={"token": link}, headers={"Origin": URL})
                    own_page = re.search(r'href="(\S+)">You<', browser.get("/people").text)[1]
                    assert f'href="{start}"' in browser.get(own_page).text
                back = httpx.get(browser.get(start).headers["location"]).headers["location"]
                assert browser.get(f"{back}0").status_code == 400
                return browser.get(back).status_code, "the-member, " in browser.get("/device").text

        assert through_github("/login/github") == (200 if signup else 403, False)
        assert through_github("/github", member.link) == (200, True)
        assert through_github("/github", owner.link) == (409, False)
        assert through_github("/login/github") == (200, True)


def test_the_first_owner_needs_only_the_printed_link_and_no_secret_is_logged(database, tmp_path):
    with plane(tmp_path, database=(place := database())) as server:
        stranger, wish = server.browser(), {"create": True, "enroll": True, "admin": True}
        code = stranger.post("/api/v1/device-links", json=wish).json()

        def poll():
            body = {"device_code": code["device_code"]}
            return stranger.post("/api/v1/device-links/token", json=body).json()

        stranger.get(server.first_link)
        form = {"code": code["user_code"], "decision": "approve", "org_name": "Example"}
        assert stranger.post("/device", data=form).url.path == "/login"
        assert poll()["code"] == "authorization_pending"
        approve(server.browser(server.first_link), code["user_code"].lower(), org_name="Example")
        assert poll()["admin"]["role"] == "owner"
        assert poll()["code"] == "expired_token"
    log = server.log.read_text()
    assert "GET /login 200" in log
    assert not re.search(r"tot_|\?", log)
    assert PASSWORD not in log + server.printed
    assert "://" in place or os.stat(place).st_mode & 0o777 == 0o600


@pytest.mark.parametrize("url", ["postgresql://a:secret@db/x", "postgres://db/x?password=secret"])
def test_a_password_is_refused_as_an_argument(url):
    with pytest.raises(UsageError, match="PGPASSWORD") as refusal:
        address(url, is_argument=True)
    assert "secret" not in str(refusal.value)
