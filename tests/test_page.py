"""The local page, the way in to it, and the checkup as a file."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from repos import Repo
from test_windows import reading

from lines import CLAUDE, append, claude_reply, write
from serving import running_daemon, until
from support import DAY, HOUR, MINUTE, NOW, run_of, tokenops
from tokenops.reports.answer import Context
from tokenops.reports.options import WeekOptions
from tokenops.reports.plans import windows
from tokenops.reports.plans.windows_options import WindowsOptions
from tokenops.reports.spend import daily
from tokenops.reports.spend.by_key import ForecastDay
from tokenops.server import client
from tokenops.server.passes import Passes
from tokenops.settings.config import config_path, load_config
from tokenops.sinks.html import charts

SCRIPT = "<script>alert(1)</script>"
SONNET = "claude-sonnet-4-5"  # $15 for a million tokens of output
QUIET = ["--disable-background-networking", "--disable-component-update", "--no-pings"]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium: run .ci/install-desktop")
    env = {"HOME": str(tmp_path_factory.mktemp("browser")), "TZ": "UTC", "PATH": os.defpath}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET, env=env)


@pytest.fixture
def page(browser):
    """Afterwards: no dialog, no breach of the policy, and no request to anywhere else."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        here = ("http://127.0.0.1:", "file:")
        page.on("request", lambda sent: sent.url.startswith(here) or faults.append(sent.url))
        yield page
    assert faults == []


def configure(**sections):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(json.dumps(sections))


def stop_a_step(**sections):
    rule = {"name": "always", "action": "continue", "require": "ask", "stage": "enforce"}
    configure(boundaries=[rule], **sections)
    call = {"hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "Bash"}
    call |= {"tool_input": {"command": "ls"}}
    tokenops("boundary-guard", "--client", "codex", stdin=json.dumps(call))


def spent(id, usd, model=SONNET, **line):
    return claude_reply(id, 0, round(usd / 15 * 1e6), model=model, **line)


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_the_daemons_page_in_a_browser(home, page):
    repo = Repo.new(home / "<img src=x onerror=alert(2)>")
    repo.commit(6 * 1440 - 30, "a.py", subject=f"fix {SCRIPT}")
    work = {"cwd": str(repo.path)}
    turns = (
        spent("m1", 3, **work),
        spent("m2", 1, SCRIPT, **work),
        spent("m3", 6, at=NOW - 10 * DAY),
    )
    transcript = write(home / CLAUDE / "s1.jsonl", *turns)
    stop_a_step(allocation={"rules": [{"harness": "claude-code", "tags": {"client": SCRIPT}}]})
    page.clock.install()
    value = page.locator("#spend .stats b").first

    def run_until(condition):
        until(lambda: page.clock.fast_forward(30_000) or condition())

    with running_daemon() as served:
        page.goto(tokenops("dashboard", "--no-open").stdout.strip())
        settled(page)
        assert page.url == f"{served.url}/dashboard"
        assert served.token not in page.content() + str(page.context.cookies())
        assert page.evaluate("document.cookie") == ""
        assert value.inner_text() == "$9.00+"

        # Names from the data stay text.
        for heading, name in ("model", SCRIPT), ("client", SCRIPT), ("repository", repo.path.name):
            expect(page.locator(".card", has_text=f"By {heading}")).to_contain_text(name)
        expect(page.locator("#commits tbody")).to_contain_text(f"fix {SCRIPT}")
        assert page.locator("body script, img").count() == 0

        for scheme, ground in ("dark", "rgb(15, 18, 20)"), ("light", "rgb(245, 245, 241)"):
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("body")).to_have_css("background-color", ground)
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        # The chart's table opens by keyboard, and stays open and focused as a new turn arrives.
        page.locator("#day-figures").press("Enter")
        expect(page.get_by_role("row", name=f"2026-12-24 {SONNET} 1 400.0k $6.00")).to_be_visible()
        append(transcript, spent("m4", 15))
        run_until(lambda: value.inner_text() != "$9.00+")
        assert value.inner_text() == "$24.00+"
        expect(page.locator("details[open] #day-figures")).to_be_focused()

        page.get_by_role("link", name="7 days").press("Enter")
        expect(value).to_have_text("$18.00+")
        page.get_by_role("button", name="Deny always").press("Enter")
        page.wait_for_url("**#waiting")
        assert client.get("/api/boundaries")["waiting"] == []
        page.get_by_role("button", name="Observe").press("Enter")
        expect(page.get_by_role("button", pressed=True)).to_have_text("Observe")
        assert load_config().coach.autonomy == "off"
        settled(page)
    run_until(lambda: "No answer from TokenOps" in page.locator("#state").inner_text())
    expect(value).to_have_text("$24.00+")


def test_with_no_daemon_the_server_lasts_as_long_as_the_page(page):
    command = [sys.executable, "-P", "-m", "tokenops.cli", "dashboard", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().strip()
            with page.expect_response("**/hold"):
                page.goto(link)
            settled(page)
            assert page.locator(".empty h3").all_inner_texts() == [
                "No agent has worked here lately",
                "Nothing needs attention",
                "No window has been read yet",
                "No turns in these days",
                "No avoidable usage was found",
                "No work is on a commit in these days",
            ]
            expect(page.locator("#waiting")).to_be_hidden()
            check_the_way_in(link, *page.context.cookies())
            assert server.poll() is None
            page.close()
            assert server.wait(60) == 0
        finally:
            server.terminate()


def check_the_way_in(used_link, cookie):
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (
        True,
        "Strict",
        "/dashboard",
    )
    ours = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    press = "/dashboard/press/coach?value=observe"
    with httpx.Client(base_url=used_link.partition("/dashboard")[0], timeout=60) as web:
        for method, path, headers, status in [
            ("GET", used_link, {}, 401),
            ("GET", "/dashboard/assets/page.js", {}, 401),
            ("GET", "/dashboard/hold", {}, 401),
            ("POST", press, {}, 401),
            ("GET", "/api/glance", ours, 401),
            ("POST", "/api/dashboard/link", ours, 401),
            ("GET", "/dashboard", ours | {"Host": "example.com"}, 403),
            ("POST", press, ours | {"Origin": "http://127.0.0.1:1"}, 403),
            ("GET", press, ours, 405),
            ("GET", "/dashboard?days=8", ours, 400),
            ("POST", "/dashboard/press/waiting?value=bnd-0", ours, 409),
            ("GET", "/dashboard", ours, 200),
        ]:
            reply = web.request(method, path, headers=headers)
            assert reply.status_code == status, (method, path)
    assert "unsafe" not in (policy := reply.headers["content-security-policy"])
    assert policy.startswith("default-src 'none'")
    assert not config_path().exists()


def test_a_link_lapses_and_a_cookie_outlives_a_restart_for_a_week():
    now = 1000.0
    passes = Passes("token", lambda: now)
    early, late = (passes.link().partition("=")[2] for _ in range(2))
    now += 119
    cookie = passes.trade(early)
    now += 2
    assert (passes.trade(early), passes.trade(late)) == (None, None)
    assert Passes("token", lambda: now).admits(cookie)
    assert not Passes("another", lambda: now).admits(cookie)
    assert not any(map(passes.admits, ["", ".", "é", f"9{cookie}"]))
    now += 7 * 86_400
    assert not passes.admits(cookie)


def test_the_checkup_file_stands_alone_and_names_nobody(home, page, tmp_path):
    (project := home / "alice-private").mkdir()
    (project / "CLAUDE.md").write_text("Be brief. " * 5000)
    asked = {"type": "user", "message": {"role": "user", "content": "my secret plan"}}
    models = SONNET, SCRIPT, "/home/alice/models/tiny.gguf", r"C:\Users\alice\small.gguf"
    turns = [spent(f"m{at}", 3, model, cwd=str(project)) for at, model in enumerate(models)]
    write(home / CLAUDE / "alice.jsonl", turns[0] | asked, b'{"output_tokens":\n', *turns)
    assert "alice" in tokenops("checkup").stdout
    tokenops("checkup", "--html", file := tmp_path / "week.html")
    assert [word for word in ("alice", "secret", str(home)) if word in file.read_text()] == []
    assert not (home / ".tokenops").exists()
    page.goto(file.as_uri())
    assert page.locator(".stats b").all_inner_texts()[:3] == ["$3.00+", "800.0k", "4"]
    for text in (SCRIPT, "tiny.gguf", "small.gguf", "usage may be missing"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 245, 241)")


def test_a_window_is_drawn_against_its_own_length():
    rows = [
        reading(30, ago=8 * HOUR, resets_in=-4 * HOUR),
        reading(10, ago=HOUR + MINUTE / 2),
        *(reading(used, ago=HOUR - at * MINUTE) for at, used in enumerate((20, 25))),
        reading(80, ago=0 * HOUR),
    ]
    context = Context(run_of(35, readings=rows), [], 1, False)
    [window] = windows.build(WindowsOptions(), context).windows
    assert [(each.peak_percent, each.ended) for each in window.instances] == [
        (30, True),
        (80, False),
    ]
    past, current = (charts.curve(each, window) for each in window.instances)
    assert (past.line, past.outlook) == ("0.00,100.00 20.00,70.00", "")
    assert current.line == "0.00,100.00 19.83,90.00 20.33,75.00 40.00,20.00"
    assert current.outlook == "40.00,20.00 50.00,0.00"


def test_days_are_the_users_and_stack_to_scale():
    configure(timezone="Asia/Tokyo")
    turns = [
        {"model": SONNET, "output_tokens": 400_000, "time": NOW - 20 * HOUR},  # 01:00 there
        {"model": "claude-haiku-4-5", "output_tokens": 400_000},
        {"model": SONNET, "output_tokens": 200_000, "time": NOW - 22 * HOUR},
    ]
    result = daily.build(WeekOptions(), Context(run_of(2, turns=turns), [], 1, False))
    chart = charts.spend_chart(result, [ForecastDay(date(2027, 1, 4), 5, 2, 10)])
    assert [words for _, words in chart.lines] == ["$0", "$2", "$4", "$6", "$8", "$10"]
    assert [
        (column.day.day, column.x, [(round(p.y), round(p.height)) for p in column.pieces])
        for column in chart.columns
    ] == [(1, 12.5, []), (2, 37.5, [(70, 30)]), (3, 62.5, [(40, 60), (20, 20)]), (4, 87.5, [])]
    assert (chart.expected, chart.band) == ("87.50,50.00", "87.50,0.00 87.50,80.00")
