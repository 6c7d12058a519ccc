"""An organisation from start to finish: a real server, three homes and Chromium."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from boundaries.bounded import id_in
from playwright.sync_api import expect, sync_playwright
from team.machines import run, run_json, work
from team.plane import plane
from team.postgres import postgres

from support import DAY, NOW
from tokenops.settings.errors import TokenOpsError

PEOPLE = {"lead": 1000, "first": 2000, "second": 4000}  # and the tokens that each used
HOLD = "boundaries: [{name: hold, action: share, require: 'approver:admin', stage: enforce}]"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium: run .ci/install-desktop")
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline, env=env)


@pytest.fixture(params=["sqlite", "postgresql"])
def server(request, tmp_path):
    with ExitStack() as stack:
        database = stack.enter_context(postgres())() if request.param == "postgresql" else None
        yield stack.enter_context(plane(tmp_path, "--allow-signup", database=database))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def create(server, page):
    command = [sys.executable, "-P", "-m", "tokenops.cli", "team", "create", "--name", "owner"]
    page.goto(server.url)
    page.get_by_text("Sign in with GitHub").click()
    with subprocess.Popen([*command, "--server", server.url], stdout=subprocess.PIPE) as creating:
        try:
            code = re.search(r"code: (\S+)", creating.stdout.readline().decode())[1]
            page.get_by_label("Code").fill(code)
            page.get_by_role("button", name="Continue").click()
            page.get_by_label("Organisation").fill("Example")
            with page.expect_navigation():
                page.get_by_role("button", name="Approve").click()
            assert "Approved" in page.get_by_role("main").inner_text(), server.log.read_text()
            assert b"joined default in Example" in creating.communicate(timeout=90)[0]
        finally:
            creating.kill()


def test_an_organisation_from_creating_to_leaving(server, page, tmp_path, monkeypatch):
    def at(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.setenv("HOME", str(tmp_path / name))

    def admin(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(tmp_path / "home"))
            return run("team", "admin", *arguments)

    create(server, page)
    admin("create-team", "core")
    for name, used in PEOPLE.items():
        at(name)
        work(name, NOW - 10 * DAY, used - 100, 100)
        run(*shlex.split(admin("invite", "core").splitlines()[-1])[1:], "--name", name)
        assert [run_json("team", "sync")["duplicate"] for _ in range(2)] == [False, True]
    assert re.search(r"core +3", admin("teams"))
    assert "Seats: 4" in admin("billing")

    at("lead")
    page.goto(run("team", "web").strip())
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("row", name="core")).to_contain_text("7.0k", timeout=90_000)
    page.get_by_role("link", name="People").click()
    expect(page.get_by_role("row", name="first")).to_contain_text("not granted", timeout=90_000)
    admin("role", "lead", "lead")
    grant = admin("grant", "lead", "--team", "core", "--reason", "coaching").split()[-1].strip(".")
    page.reload()
    page.get_by_role("row", name="first").get_by_role("link", name="View").click()
    expect(page.locator(".stats")).to_contain_text("2.0k", timeout=90_000)

    at("first")
    me = run_json("team", "status")["me"]
    assert [(each["name"], each["reason"]) for each in me["viewers"]] == [("lead", "coaching")]
    assert [each["viewer"] for each in me["views"]] == ["lead"]
    assert "coaching" in admin("grants")

    (rules := tmp_path / "rules.yaml").write_text(HOLD)
    admin("set-boundaries", rules)
    assert "approver:admin" in admin("boundaries")
    held = {}
    for name in ("second", "first"):
        at(name)
        with pytest.raises(TokenOpsError, match="organisation's admin") as refusal:
            run("team", "sync")
        held[name] = id_in(str(refusal.value))
        assert held[name] in admin("approvals")
    admin("approve", held["first"])
    admin("deny", held["second"])
    assert "already has" in run("team", "sync")
    at("second")
    with pytest.raises(TokenOpsError, match="owner denied"):
        run("team", "sync")

    assert "stay on the server" in run("team", "leave", "--keep-history")
    at("first")
    assert "erased" in run("team", "leave")
    assert run_json("boundaries", "status")["rules"] == []
    assert page.reload().status == 404
    page.goto(f"{server.url}/people")
    page.get_by_role("row", name="second").get_by_role("link", name="View").click()
    expect(page.locator(".stats")).to_contain_text("4.0k", timeout=90_000)

    admin("revoke", grant)
    assert page.reload().status == 403
    admin("remove", "second")
    assert [each["name"] for each in json.loads(admin("members", "--json"))] == ["lead", "owner"]
    admin("set", "--retention-days", "90")
    assert "Retention days: 90" in admin("settings")
    assert "figures erased" in admin("audit", "--json")
    admin("logout")
    with pytest.raises(TokenOpsError, match="not signed in"):
        admin("teams")
