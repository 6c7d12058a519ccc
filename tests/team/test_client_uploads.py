"""What a machine uploads, as a server receives it."""

import json
from datetime import date

import msgspec
import pytest
from boundaries.bounded import answer, configure, id_in, move_clock, rule
from repos import Repo
from team.machines import joined, run, run_json, work

from lines import append, claude_call, claude_prompt, claude_reply, write
from serving import running_daemon, until
from support import DAY, HOUR, MINUTE, NOW, run_of
from tokenops.pipelines.demo.home import demo_home
from tokenops.pipelines.repositories import repository_of
from tokenops.settings.errors import TokenOpsError
from tokenops.settings.team_wire import FIGURES, Bucket, Upload
from tokenops.sinks.team.batches import batched


@pytest.fixture
def server():
    with joined() as server:
        yield server


def total(upload, figure):
    return sum(each[figure] for each in upload["buckets"])


def buckets(given=None, **tables):
    return run_of(given=given, **tables)["team_buckets"].collect().to_dicts()


def test_an_instruction_and_its_turns_fall_on_their_own_utc_days(monkeypatch):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    midnight = NOW - 12 * HOUR
    file = work("late", midnight - 2 * MINUTE, prompt="show the config")
    append(file, claude_reply("after", 200, 20, at=midnight + MINUTE, session="late"))
    append(file, claude_prompt("no, wrong", at=midnight + HOUR, session="late"))
    edits = enumerate(("/a.py", "/b.py", "/a.py"), 1)
    for n, path in edits:
        at = midnight + HOUR + n * MINUTE
        append(file, claude_call(f"e{n}", "Edit", {"file_path": path}, at=at, session="late"))

    rows = run_json("team", "preview")["buckets"]

    counts = [name for name in FIGURES if not name.endswith(("usd", "unpriced_turns"))]
    assert {(r["day"], r["kind"]): {k: r[k] for k in counts if r[k]} for r in rows} == {
        ("2027-01-02", "lookup"): {
            **dict.fromkeys(("sessions", "instructions", "turns", "first_try", "rejected"), 1),
            **{"active_seconds": 180, "tokens": 1100},
        },
        ("2027-01-03", "lookup"): {"turns": 1, "tokens": 220},
        ("2027-01-03", "deep"): {
            **{"instructions": 1, "turns": 3, "tool_calls": 3, "reworked": 1},
            **{"active_seconds": 180, "tokens": 45},
        },
    }


def test_the_sums_are_those_of_spend_and_dx(monkeypatch):
    with demo_home():
        monkeypatch.setenv("TOKENOPS_TEAM_DAYS", "62")
        upload = run_json("team", "preview")
        spend = run_json("spend", "--since", "61d")["total"]
        dx = run_json("dx", "--days", "61")["metrics"]

    assert total(upload, "turns") == spend["turns"] > 1000
    assert total(upload, "tokens") == sum(v for k, v in spend.items() if k.endswith("_tokens"))
    assert total(upload, "unpriced_turns") == spend["unpriced_turns"]
    assert total(upload, "api_equivalent_usd") == pytest.approx(spend["api_equivalent_usd"])
    assert total(upload, "cost_usd") == pytest.approx(spend["billed_usd"])
    assert total(upload, "instructions") == dx["prompts"]
    assert total(upload, "sessions") == dx["sessions"]


@pytest.mark.parametrize(
    ("names", "repository", "remote", "repo"),
    [
        ("remote", "/work/shop", "acme/store", "acme/store"),
        ("remote", "/work/shop", None, "hidden"),
        ("remote", "/work/shop", "~me/a b", "hidden"),
        ("remote", None, None, "none"),
        ("directory", "/work/shop", "acme/store", "shop"),
        ("directory", "C:\\work\\shop", None, "shop"),
        ("directory", "/work/shop\n", None, "hidden"),
        ("hidden", "/work/shop", "acme/store", "hidden"),
    ],
)
def test_a_repository_is_named_as_chosen(names, repository, remote, repo):
    [row] = buckets({"repo_names": names}, turns=[{"repository": repository, "remote": remote}])
    assert row["repo"] == repo


def test_a_day_of_very_many_repositories_keeps_its_total_in_few_rows():
    turns = [{"repository": "/r", "remote": f"a/r{n}", "input_tokens": n} for n in range(1, 311)]
    rows = {row["repo"]: row["tokens"] for row in buckets(turns=turns)}
    assert (len(rows), rows["hidden"], sum(rows.values())) == (301, 55, 310 * 311 // 2)


def test_no_marker_reaches_the_server(server, home):
    repo = Repo.new(home / "MARKER-folder" / "MARKER-checkout")
    repo.git("remote", "add", "origin", "https://MARKER-user@MARKER.example/acme/shop.git")
    commit = repo.commit(0, "MARKER.py", subject="MARKER subject")
    configure(more="allocation: {rules: [{harness: claude-code, tags: {client: MARKER-tag}}]}")
    line = {"cwd": str(repo.path), "gitBranch": "MARKER-branch"}
    file = work("MARKER-id", NOW - HOUR, prompt="fix MARKER", model="MARKER-model", **line)
    line |= {"session": "MARKER-id", "at": NOW - MINUTE}
    append(file, claude_call("c1", "Edit", {"file_path": str(repo.path / "MARKER.py")}, **line))
    append(file, claude_call("c2", "Bash", {"command": "git commit -m MARKER"}, **line))
    assert "MARKER-tag" in run("spend", "--by", "client", "--json")

    run("team", "sync")

    [bucket] = json.loads(server.bodies()[0])["buckets"]
    assert (bucket["repo"], bucket["turns"], bucket["tool_calls"]) == ("acme/shop", 3, 2)
    everything = repr(server.asked).lower()
    assert [each for each in ("marker", "opus", commit[:7], str(home)) if each in everything] == []


@pytest.mark.parametrize(
    "origin",
    [
        *("/home/me/secret/shop", "../secret/shop.git", "secret/shop", "~/secret/shop", "shop"),
        *("file:///srv/secret/shop", "C:/secret/shop", "//nas/secret/shop", "hg::../secret/shop"),
        *("me@nas:/srv/secret/shop.git", "nas:~/secret/shop"),
    ],
)
def test_an_origin_that_is_a_folder_is_not_named(home, origin):
    write(home / "shop/.git/config", f'[remote "origin"]\n\turl = {origin}\n'.encode())
    repository, remote = repository_of(str(home / "shop"))
    [row] = buckets(turns=[{"repository": repository, "remote": remote}])
    assert (remote.endswith("shop"), row["repo"]) == (True, "hidden")


def test_the_preview_is_the_upload_and_a_change_is_always_later(server, monkeypatch):
    work("a", NOW - HOUR)
    previews = []
    for minutes in range(4):
        if minutes > 1:  # the figures change, and the latest row does not
            work(f"old{minutes}", NOW - DAY)
        previews.append(run("team", "preview", "--json").encode())
        move_clock(monkeypatch, (minutes + 1) * MINUTE)
        run("team", "sync")

    assert server.bodies() == previews
    first, same, *changed = (msgspec.json.decode(each, type=Upload) for each in previews)
    assert first == same
    assert first.computed_at < changed[0].computed_at < changed[1].computed_at
    assert len({each.batch_id for each in (first, *changed)}) == 3


def test_time_offline_is_caught_up_and_an_interruption_resumes(server, monkeypatch):
    run("team", "sync")
    for day in (0, 30, 100, 149):
        work(f"s{day}", NOW + day * DAY + HOUR)
    move_clock(monkeypatch, 150 * DAY)
    taken = (200, {"accepted": 0}, {})
    server.replies["POST ingest"] = [taken, (503, {"error": "The database failed."}, {}), taken]

    with pytest.raises(TokenOpsError, match="The database failed"):
        run("team", "sync")
    [blocker] = [b for b in run_json("status")["blockers"] if b["kind"] == "team_upload_failed"]
    assert "The database failed" in blocker["cause"]
    run("team", "sync")

    _, first, _, *rest = (msgspec.json.decode(each, type=Upload) for each in server.bodies())
    days = {day for each in (first, *rest) for day in each.days}
    assert days == {(NOW + n * DAY).date() for n in range(151)}
    assert (len(first.days), len(rest), rest[0].days[0]) == (62, 2, first.days[-1])
    assert sum(row.turns for each in (first, *rest) for row in each.buckets) == 4
    assert "team_upload_failed" not in run("status", "--json")


def test_batches_stay_within_the_limits():
    days = [date(2027, 1, 1) + n * DAY for n in range(20)]
    rows = [Bucket(day, f"{'r' * 60}/{n}", "edit") for day in days for n in range(500)]
    batches = list(batched(days, rows))
    assert [row for _, held in batches for row in held] == rows
    assert [day for run_, _ in batches for day in run_] == days
    assert all(len(msgspec.json.encode(each)) < 2**20 - 200 for each in batches)
    assert len(batches) == 4


def test_nothing_is_sent_while_a_source_cannot_be_read(server, home):
    work("a", NOW - HOUR)
    (folder := home / ".local/share/opencode").mkdir(parents=True)
    (folder / "opencode.db").write_text("not a database" * 100)
    with pytest.raises(TokenOpsError, match="nothing is uploaded"):
        run("team", "sync")
    assert server.bodies() == []


def test_synced_machines_upload_a_shared_transcript_once(tmp_path, monkeypatch):
    homes, uploads = [tmp_path / "one", tmp_path / "two"], []
    (shared := tmp_path / "shared").mkdir()
    for number, home in enumerate([*homes, homes[0]]):
        monkeypatch.setenv("HOME", str(home))
        if number < 2:
            work(home.name, NOW - HOUR, 10 ** (number + 1), 0)
            work("copied", NOW - DAY, 1000, 0)
        run("lake", "sync", shared, "--yes")
    for home in homes:
        monkeypatch.setenv("HOME", str(home))
        uploads.append(run_json("team", "preview"))

    assert [total(each, "tokens") for each in uploads] in ([1010, 100], [10, 1100])
    assert sum(total(each, "instructions") for each in uploads) == 3


def test_joining_again_uploads_just_what_the_kept_history_lacks(server, monkeypatch):
    work("before", NOW - DAY, 1, 0)
    work("that-morning", NOW - HOUR, 10, 0)
    run("team", "sync")
    server.replies["DELETE devices/self?keep=true"] = {}
    run("team", "leave", "--keep-history")
    work("that-evening", NOW + HOUR, 100, 0)
    work("after", NOW + DAY, 1000, 0)
    move_clock(monkeypatch, 2 * DAY)
    run("team", "join", server.url, "tot_inv_2")
    rows = run_json("team", "preview")["buckets"]
    assert {row["day"]: row["tokens"] for row in rows} == {"2027-01-03": 100, "2027-01-04": 1000}


def test_a_share_boundary_holds_an_upload_until_it_is_approved(server):
    configure(rule("destination: team", "share"))
    assert run_json("boundaries", "status")["rules"][0]["binds"][0]["state"] == "enforced"
    with pytest.raises(TokenOpsError, match="Nothing was uploaded") as held:
        run("team", "sync")
    assert server.bodies() == []

    answer(id_in(str(held.value)))
    run("team", "preview")  # which uses up no approval
    run("team", "sync")
    with pytest.raises(TokenOpsError, match="Nothing was uploaded"):
        run("team", "sync")
    assert len(server.bodies()) == 1

    run("team", "leave")
    [place] = run_json("boundaries", "status")["rules"][0]["binds"]
    assert (place["state"], place["why"]) == ("idle", "this machine is in no team")


def test_the_daemon_uploads_and_fetches_boundaries(server):
    work("a", NOW - HOUR)
    server.publish({"name": "new", "action": "continue", "require": "ask"})
    expected = run("team", "preview", "--json").encode()
    with running_daemon():
        assert until(server.bodies) == [expected]
        until(lambda: "org:new" in run("boundaries", "status", "--json"))
