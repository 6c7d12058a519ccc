"""Turns placed on the commits of real repositories."""

import csv
import io
import os
import shutil
import sys
from random import Random

import polars as pl
import pytest
from repos import ME, START, Agent, Repo, placed, report, stage_rows

from support import MINUTE, TOKENS, tokenops, tokenops_json
from tokenops.pipelines.git import command
from tokenops.pipelines.lake.forgetting import Wish, forget
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.lake.partitions import read
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.lake.repair import repair
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import UsageError

DAY, OTHER = 1440, "colleague@example.com"
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


@pytest.fixture
def shop(home):
    return Repo.new(home.resolve() / "code/shop")


def stored(table):
    lake = configured_lake()
    return read(lake, table, lake.months(table))


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_parallel_sessions_each_get_the_commit_that_they_printed(shop):
    one, two = Agent(shop.path, "one").asked(0), Agent(shop.path, "two").asked(0)
    one.says("think", 1).edits("edit", 2, "a.py")
    second = shop.commit(5, "a.py")
    two.edits("other edit", 3, "a.py").commits("other commit", 5, shop.printed)
    first = shop.commit(9, "a.py")
    one.commits("commit", 9, shop.printed).says("done", 10).asked(20).says("later", 21)
    assert placed() == {
        **dict.fromkeys(("think", "edit", "commit", "done"), (first, "printed")),
        **dict.fromkeys(("other edit", "other commit"), (second, "printed")),
        "later": "not_yet_committed",
    }


@pytest.mark.parametrize(("failed", "basis"), [(False, "quiet"), (True, "worktree")])
def test_a_commit_that_printed_nothing_is_found_by_its_time(shop, failed, basis):
    earlier, own = shop.commit(3, "b.py"), shop.commit(9, "a.py", flags=["-q"])
    Agent(shop.path).asked(0).says("think", 1).commits("commit", 9, failed=failed)
    assert placed()["think"] == (earlier if failed else own, basis)


def test_edited_files_outrank_the_next_commit_and_wait_for_a_late_one(shop):
    agent = Agent(shop.path).asked(0).says("research", 1)
    agent.asked(2).edits("edit", 3, "docs/é x.md").says("reply", 4)
    shop.commit(5, "é x.md")
    late = shop.commit(3 * DAY, "docs/é x.md")
    assert placed() == dict.fromkeys(("research", "edit", "reply"), (late, "files"))


def test_a_commit_by_hand_takes_its_files_from_the_agents_later_commit(shop):
    agent = Agent(shop.path).asked(0).edits("first", 1, "a.py")
    by_hand, own = shop.commit(2, "a.py"), shop.commit(6, "b.py")
    agent.asked(3).edits("second", 4, "b.py").commits("commit", 6, shop.printed)
    agent.edits("third", 7, "c.py").says("reply", 8)
    assert placed() == {
        "first": (by_hand, "files"),
        **dict.fromkeys(("second", "commit"), (own, "printed")),
        **dict.fromkeys(("third", "reply"), "not_yet_committed"),
    }


def test_without_evidence_a_turn_goes_by_branch_then_worktree_then_time(shop):
    idle = shop.worktree(shop.path.with_name("idle"), "--detach")
    tree = shop.worktree(shop.path.with_name("tree"), "--detach")
    soonest, in_tree = shop.commit(2, "a.py"), tree.commit(3, "b.py")
    shop.git("switch", "-c", "topic")
    on_topic = shop.commit(4, "c.py")
    shop.commit(3 * DAY, "d.py")
    Agent(shop.path, "a", "topic").says("branch", 1).says("too early", DAY)
    Agent(tree.path, "b").says("worktree", 1)
    Agent(idle.path, "c").says("time", 1)
    assert placed() == {
        "branch": (on_topic, "branch"),
        "worktree": (in_tree, "worktree"),
        "time": (soonest, "time"),
        "too early": "no_commit_within_a_day",
    }


def test_a_subdirectory_and_a_link_to_it_are_in_their_repository(shop, home):
    shop.commit(2, "a.py")
    commit = shop.commit(3, "src/a.py")
    (home / "link").symlink_to(shop.path / "src")
    Agent(shop.path / "src", "a").edits("inside", 1, "a.py")
    Agent(home / "link", "b").edits("linked", 1, "a.py")
    Agent(shop.path.parent, "c").edits("above", 1, "shop/src/a.py")
    assert placed() == dict.fromkeys(("inside", "linked", "above"), (commit, "files"))


@pytest.mark.parametrize("where", ["code/shop-fix", "code/shop/.claude/worktrees/fix"])
@pytest.mark.parametrize("removal", ["none", "by git", "by hand"])
def test_a_worktree_is_placed_even_if_it_was_removed_before_any_ingest(shop, home, where, removal):
    tree = shop.worktree(home.resolve() / where, "-b", "fix")
    shop.commit(2, "a.py")
    commit = tree.commit(3, "src/a.py")
    Agent(tree.path, branch="fix").asked(0).edits("edit", 1, "src/a.py")
    if removal == "by git":
        shop.git("worktree", "remove", tree.path)
    elif removal == "by hand":
        shutil.rmtree(tree.path)
    assert placed() == {"edit": (commit, "files")}


def test_a_printed_hash_finds_the_repository_of_a_worktree_removed_far_away(shop, home):
    tree = shop.worktree(home / "trees/1a2b", "-b", "fix")
    commit = tree.commit(3, "a.py")
    Agent(tree.path).asked(0).says("think", 1).commits("commit", 3, tree.printed)
    Agent(shop.path, "s2").says("elsewhere", 9)
    shop.git("worktree", "remove", tree.path)
    assert placed()["think"] == (commit, "printed")


def amend(shop):
    shop.commit(30, "b.py", subject="feat: reworded", flags=["--amend"])


def amend_as_new(shop):
    shop.commit(30, "b.py", subject="feat: reworded", flags=["--amend", "--reset-author"])


def rebase(shop):
    shop.git("switch", "main")
    shop.commit(20, "theirs.py", author=OTHER)
    shop.git("rebase", "main", "topic", at=30)


def fix_up(shop):
    shop.commit(20, "a.py", subject="fixup! feat: first")
    shop.git("-c", "sequence.editor=true", "rebase", "-i", "--autosquash", "main", at=30)


@pytest.mark.parametrize("rewrite", [amend, amend_as_new, rebase, fix_up])
@pytest.mark.parametrize("seen_before", [False, True])
def test_a_rewritten_commit_is_one_unit_under_its_new_hash(shop, rewrite, seen_before):
    shop.git("switch", "-c", "topic")
    old = shop.commit(2, "a.py", subject="feat: first")
    Agent(shop.path).asked(0).says("think", 1).commits("commit", 2, shop.printed)
    if seen_before:
        assert placed()["think"] == (old, "printed")
    rewrite(shop)
    assert shop.head() != old
    assert placed()["think"] == (shop.head(), "printed")
    assert [row["hash"] for row in stage_rows("own_commits")] == [shop.head()]


def test_an_amend_takes_the_work_before_it_and_a_rebase_takes_none(shop):
    shop.git("switch", "-c", "topic")
    shop.commit(2, "a.py")
    shop.commit(10, "b.py", flags=["--amend"])
    rebase(shop)
    Agent(shop.path).says("before amend", 5).says("before rebase", 25)
    assert placed() == {
        "before amend": (shop.head(), "worktree"),
        "before rebase": "not_yet_committed",
    }


def test_a_rewrite_is_still_one_unit_when_the_reflog_is_gone(shop):
    shop.commit(2, "a.py")
    Agent(shop.path).asked(0).commits("commit", 2, shop.printed)
    report()
    amend(shop)
    shop.git("reflog", "expire", "--expire=all", "--all")
    assert [(each.hash, each.turns) for each in report().commits] == [(shop.head(), 1)]


@pytest.mark.parametrize("cloned", [False, True])
def test_two_commits_of_one_second_stay_two(shop, cloned):
    hashes = {shop.commit(2, "a.py", subject="wip"), shop.commit(2, "a.py", subject="wip")}
    if cloned:
        shutil.rmtree(shop.path / ".git/logs")
    Agent(shop.path).says("turn", 1)
    assert {row["hash"] for row in stage_rows("own_commits")} == hashes


def squashed(shop):
    shop.git("switch", "-c", "topic")
    work = shop.commit(2, "a.py", subject="wip")
    Agent(shop.path, branch="topic").asked(0).edits("edit", 1, "a.py")
    shop.git("switch", "main")
    shop.commit(50, "other.py", subject="fix: something else (#6)")
    shop.git("merge", "--squash", "topic")
    shop.git("commit", "-m", "feat(cart)!: add it (#7)", at=2 * DAY)
    return work, shop.head()


def prune(shop):
    shop.git("branch", "-D", "topic")
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("gc", "--prune=now")


@pytest.mark.parametrize("seen_before", [False, True])
def test_work_on_a_squashed_and_deleted_branch_is_behind_its_pull_request(shop, seen_before):
    work, squash = squashed(shop)
    if seen_before:
        report()
    prune(shop)
    assert placed() == {"edit": (work if seen_before else squash, "files")}
    assert [each.reachable for each in report().commits] == [not seen_before]
    assert [(row["hash"], row["number"]) for row in stage_rows("turn_pulls")] == [(squash, 7)]


def test_merged_pulls_are_yours_and_on_the_default_branch(shop):
    for number, author in ((1, ME), (2, OTHER)):
        shop.git("switch", "-c", f"topic{number}", "main")
        shop.commit(10 * number, f"{number}.py", author=author)
        shop.git("switch", "main")
        subject = f"Merge pull request #{number} from fork/topic"
        shop.git("merge", "--no-ff", "-m", subject, f"topic{number}", at=11 * number, author=OTHER)
    shop.commit(30, "3.py", subject="docs: theirs (#3)", author=OTHER)
    shop.commit(40, "direct.py")
    shop.commit(4 * DAY, "5.py", subject="perf: faster (#5)")
    shop.git("switch", "-c", "open")
    shop.commit(4 * DAY + 1, "4.py", subject="fix: not merged (#4)")
    Agent(shop.path).says("merged", 5).says("pushed to main", 35).says("no commit", DAY)
    assert [row["number"] for row in stage_rows("merged_pulls")] == [1, 5]
    pulls = {row["turn_id"].partition(":")[0]: row["number"] for row in stage_rows("turn_pulls")}
    assert pulls == {"merged": 1, "no commit": 5}


def test_a_subjects_type_is_its_change_class(shop):
    classes = {
        "feat(a)!: x": "feature",
        "Fix: x": "bugfix",
        "perf: x": "refactor",
        "ci: x": "chore",
    }
    classes |= {
        "test: x": "test",
        "docs(b): x": "docs",
        "fix the thing": "other",
        "wip: x": "other",
    }
    for at, subject in enumerate(classes, 1):
        shop.commit(at, "a.py", subject=subject)
    Agent(shop.path).says("turn", 0)
    assert {row["subject"]: row["change_class"] for row in stage_rows("own_commits")} == classes


@pytest.mark.parametrize(
    "known_by", ["case", "global", "mailmap", "mailmap of mine", "printed", ""]
)
def test_a_second_address_is_yours_only_when_something_says_so(shop, known_by):
    alias = ME.upper() if known_by == "case" else "me@work.example"
    if known_by == "global":
        shop.git("config", "--global", "user.email", alias)
    elif known_by == "printed":
        shop.commit(0, "b.py", author=alias)
        Agent(shop.path, "s2").commits("commit", 0, shop.printed)
    elif "mailmap" in known_by:
        proper, other = (ME, alias) if known_by == "mailmap" else (alias, ME)
        (shop.path / ".mailmap").write_text(f"<{proper}> <{other}>\n")
    shop.commit(2 * DAY + 2, "a.py", author=OTHER)
    commit = shop.commit(2 * DAY + 3, "a.py", author=alias)
    Agent(shop.path).edits("edit", 2 * DAY, "a.py")
    assert placed()["edit"] == ((commit, "files") if known_by else "not_yet_committed")


def test_only_your_own_commits_are_stored_with_their_words(shop):
    mine = shop.commit(2, "a.py", subject="feat: mine")
    shop.git("switch", "-c", "their-branch")
    theirs = shop.commit(3, "secret.py", subject="their plan", author=OTHER)
    Agent(shop.path).edits("edit", 1, "a.py")
    assert placed() == {"edit": (mine, "files")}
    assert stored("commits").select("hash", "subject", "files", "branch").rows() == [
        (mine, "feat: mine", ["a.py"], "main"),
        (theirs, None, [], None),
    ]
    assert tokenops("lake", "check").returncode == 0


def test_a_repositorys_way_of_showing_diffs_does_not_hide_its_files(shop):
    shop.commit(2, "b.py")
    commit = shop.commit(3, "a.py")
    shop.git("config", "diff.orderFile", "missing")
    Agent(shop.path).edits("edit", 1, "a.py")
    assert placed() == {"edit": (commit, "files")}


def test_commits_stored_as_anothers_get_their_words_back_once_they_prove_yours(shop):
    alias = "me@work.example"
    by_hand = shop.commit(2, "a.py", subject="fix: by hand", author=alias)
    Agent(shop.path).edits("edit", 1, "a.py")
    own = shop.commit(9, "b.py", subject="feat: printed", author=alias)
    assert placed() == {"edit": "not_yet_committed"}
    Agent(shop.path, "s2").commits("commit", 9, shop.printed)
    assert [each.subject for each in report().commits] == ["feat: printed", "fix: by hand"]
    shutil.rmtree(shop.path)
    assert placed() == {"edit": (by_hand, "files"), "commit": (own, "printed")}
    assert stored("commits")["subject"].to_list() == ["fix: by hand", "feat: printed"]


def test_with_no_address_the_commits_made_in_this_clone_are_yours(home):
    shop = Repo.new(home / "shop", email=None)
    commit = shop.commit(2, "a.py")
    shop.git("clone", shop.path, home / "copy")
    Agent(shop.path).says("here", 1)
    assert placed() == {"here": (commit, "worktree")}
    Agent(home / "copy", "s2").says("there", 3)
    shutil.rmtree(shop.path)
    shutil.rmtree(configured_lake().root)
    assert placed()["there"] == "unknown_author"


def cloned(shop, *flags):
    shop.git("config", "uploadpack.allowFilter", "true")
    copy = Repo(shop.path.with_name("copy"))
    shop.git("clone", *flags, shop.path.as_uri(), copy.path)
    copy.git("config", "user.email", ME)
    return copy


def test_the_first_commit_of_a_shallow_clone_does_not_hold_every_file(shop):
    shop.commit(2, "b.py")
    copy = cloned(shop, "--depth=1")
    commit = copy.commit(5, "README.md")
    Agent(copy.path).edits("edit", 1, "README.md")
    assert placed() == {"edit": (commit, "files")}


@posix
def test_reading_runs_nothing_of_the_repositorys_and_changes_nothing(shop, home):
    first = shop.commit(2, "a.py")
    shop.commit(3, "b.py")
    copy, ran = cloned(shop, "--filter=tree:0"), home / "ran"
    helper = script(home / "helper", f"touch {ran}")
    header, _, message = copy.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----"
    (home / "signed").write_text(f"{header}\n{signature}\n\n{message}")
    copy.git("branch", "signed", copy.git("hash-object", "-wtcommit", home / "signed").strip())
    (copy.path / ".gitattributes").write_text("* diff=x\n")
    for hook in ("reference-transaction", "post-index-change", "pre-auto-gc"):
        shutil.copy(helper, copy.path / ".git/hooks" / hook)
    helpers = "core.fsmonitor core.pager pager.log gpg.program diff.external diff.x.textconv"
    settings = dict.fromkeys([*helpers.split(), "remote.origin.uploadpack"], helper)
    settings |= {"log.showSignature": "true", "alias.log": f"!{helper}", "color.ui": "always"}
    for name, value in (settings | {"protocol.file.allow": "always"}).items():
        copy.git("config", name, value)
    (copy.path / ".git/index.lock").touch()
    Agent(copy.path).says("turn", 1)

    def files():
        return {path: path.stat().st_mtime_ns for path in copy.path.rglob("*")}

    before = files()
    assert placed() == {"turn": (first, "time")}
    assert (ran.exists(), files()) == (False, before)
    copy.git("log", "-1", "signed")
    assert ran.exists()  # as it does for a plain `git log`


@posix
def test_git_is_asked_again_only_when_the_refs_change(shop, home, monkeypatch):
    calls, real = home / "calls", shutil.which("git")
    script(home / "bin/git", f'echo "$GIT_OPTIONAL_LOCKS $*" >> {calls}; exec {real} "$@"')
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    Agent(shop.path).says("turn", 1)

    def logs():
        report()
        return [line[0] for line in calls.read_text().splitlines() if " log " in line]

    assert [logs(), logs()] == [["0"], ["0"]]
    shop.commit(2, "a.py")
    assert logs() == ["0", "0"]


@posix
@pytest.mark.parametrize(
    "reason", ["git_missing", "git_timeout", "git_failed", "unsafe_directory", "repository_gone"]
)
def test_a_repository_that_cannot_be_read_is_a_reason(shop, home, monkeypatch, reason):
    shop.commit(2, "a.py")
    Agent(shop.path).says("turn", 1)
    report(by="model")
    if reason == "git_missing":
        monkeypatch.setenv("PATH", str(home))
    elif reason == "git_timeout":
        script(home / "bin/git", "exec sleep 5")
        monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
        monkeypatch.setattr(command, "TIMEOUT_SECONDS", 0.05)
    elif reason == "git_failed":
        (shop.path / ".git/HEAD").write_text("nonsense")
    elif reason == "unsafe_directory":
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    else:
        shop.path.rename(home / "moved")
    assert placed() == {"turn": reason}


def test_work_with_no_repository_says_why(home):
    Agent(home, "a").says("home", 1)
    Agent(home / "gone", "b").says("gone", 1)
    nowhere = Agent(home, "c")
    nowhere.line["cwd"] = None
    nowhere.says("nowhere", 1)
    reasons = {"home": "outside_repository", "gone": "directory_gone", "nowhere": "no_directory"}
    assert placed() == reasons


def test_a_hooks_environment_does_not_aim_git_elsewhere(shop, home, monkeypatch):
    commit, other = shop.commit(2, "a.py"), Repo.new(home / "other")
    Agent(shop.path).says("turn", 1)
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert placed() == {"turn": (commit, "worktree")}


def test_a_refresh_keeps_placements_past_the_repository_and_the_steps(shop):
    shop.commit(2, "b.py")
    commit = shop.commit(3, "a.py")
    Agent(shop.path).edits("edit", 1, "a.py")
    assert refresh().notes == []
    shutil.rmtree(shop.path)
    edit_config({"retention.keep.steps": "1d"}, actor="test")
    assert refresh().removed["steps"] == 1
    assert placed() == {"edit": (commit, "files")}


def test_a_placement_by_time_gives_way_to_later_evidence(shop):
    agent, guess = Agent(shop.path).asked(0).says("think", 1), shop.commit(2, "b.py")
    assert placed() == {"think": (guess, "worktree")}
    assert [each.guessed_turns for each in report().commits] == [1]
    own = shop.commit(5, "a.py")
    agent.commits("commit", 5, shop.printed)
    assert placed()["think"] == (own, "printed")
    assert stored("placements")["basis"].to_list() == ["printed"] * 2


def test_evidence_past_the_windows_end_still_counts(shop):
    shop.commit(2, "b.py")
    own = shop.commit(60, "a.py")
    Agent(shop.path).asked(0).says("think", 1).commits("commit", 60, shop.printed)
    [commit] = report(until=(START + 30 * MINUTE).isoformat(), since="all").commits
    assert (commit.hash, commit.turns) == (own, 1)


def test_a_busy_or_disabled_lake_changes_no_answer(shop):
    commit = shop.commit(2, "a.py")
    Agent(shop.path).edits("edit", 1, "a.py")
    report(by="model")
    with configured_lake().lock():
        assert placed() == {"edit": (commit, "files")}
    edit_config({"storage.enabled": False}, actor="test")
    assert placed() == {"edit": (commit, "files")}
    assert (len(stored("commits")), len(stored("placements"))) == (0, 0)


@pytest.mark.parametrize("how", ["repository", "before", "retention"])
def test_what_is_forgotten_stays_out(shop, how):
    shop.commit(2, "a.py")
    Agent(shop.path).says("turn", 1)
    report()
    assert (len(stored("commits")), len(stored("placements"))) == (1, 1)
    if how == "retention":
        edit_config({"retention.keep.turns": "1d", "retention.keep.commits": "1d"}, actor="test")
        refresh()
    else:
        wish = Wish(START + 9 * MINUTE, None) if how == "before" else Wish(None, str(shop.path))
        forget(configured_lake(), wish, "test")
    Agent(shop.path).says("new", 6 * DAY)
    report()
    assert (len(stored("commits")), len(stored("placements"))) == (0, 0)


@pytest.mark.parametrize("table", ["commits", "placements"])
@pytest.mark.parametrize("damage", ["bytes", "contract"])
def test_a_check_sets_a_damaged_table_aside_and_git_fills_it_again(shop, table, damage):
    commit, lake = shop.commit(2, "a.py"), configured_lake()
    Agent(shop.path).edits("edit", 1, "a.py")
    report()
    assert repair(lake) == []
    path = lake.partition(table, lake.months(table)[0])
    if damage == "bytes":
        path.write_bytes(b"junk")
    else:
        stored(table).with_columns(change=pl.lit("no hash")).write_parquet(path)
    assert [problem.path for problem in repair(lake)] == [path]
    assert placed() == {"edit": (commit, "files")}
    assert len(stored(table)) == 1


@pytest.mark.parametrize("seed", range(4))
def test_placed_and_unplaced_add_up_to_spend(shop, home, seed):
    rng, tree = Random(seed), shop.worktree(home / "tree", "-b", "topic")
    folders = [shop.path, shop.path, tree.path, shop.path / "src", home, home / "gone"]
    agents = [Agent(folder, f"s{number}") for number, folder in enumerate(folders)]
    for number, at in enumerate(sorted(rng.choices(range(0, 6 * DAY, 60), k=60))):
        agent, name, file = rng.choice(agents), f"t{number}", rng.choice(["a.py", "src/a.py"])
        match rng.choice(["asked", "says", "edits", "edits", "commit"]):
            case "asked":
                agent.asked(at)
            case "says":
                agent.says(name, at)
            case "edits":
                agent.edits(name, at, file)
            case _:
                repo = rng.choice([shop, tree])
                repo.commit(at, file, flags=rng.choice([[], ["-q"], ["--amend"]]))
                agent.commits(name, at, repo.printed)
    for options in ({}, {"since": "3d", "top": 2}, {"session": "s0"}):
        result, total = report(**options), report(by="model", **options).total
        parts = [*result.commits, *filter(None, [result.others]), *result.unplaced]
        assert result.commits
        for name in ("turns", *TOKENS, "api_equivalent_usd", "unpriced_turns"):
            assert sum(getattr(part, name) for part in parts) == pytest.approx(getattr(total, name))


def test_the_command_prints_json_csv_sql_and_a_view_of_80_columns(shop):
    cheap, dear = shop.commit(9, "b.py"), shop.commit(3, "a.py", subject="=[b]\x1b[2J" + "w" * 90)
    agent = Agent(shop.path).asked(0).edits("a", 1, "a.py").says("reply", 2)
    agent.asked(4).edits("b", 5, "b.py").asked(10).says("rest", 11)
    result = tokenops_json("spend", "--by", "commit")
    commits = [(each["hash"], each["repo"], each["turns"]) for each in result["commits"]]
    assert commits == [(cheap, "shop", 1), (dear, "shop", 2)]
    assert [(e["reason"], e["turns"]) for e in result["unplaced"]] == [("not_yet_committed", 1)]
    lines = tokenops("spend", "--by", "commit", "--top", 1, "--csv").stdout
    rows = [(row["hash"], row["turns"]) for row in csv.DictReader(io.StringIO(lines))]
    assert rows == [(dear, "2"), ("(others)", "1"), ("(unplaced)", "1")]
    query = "SELECT hash FROM turn_commits JOIN turns USING (turn_id) WHERE response_id = 'b'"
    assert tokenops_json("sql", query) == [{"hash": cheap}]
    text = tokenops("spend", "--by", "commit", COLUMNS="80").stdout
    assert "2 commits" in text
    assert "75% of API value placed" in text
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_forecast_by_commit_is_refused():
    with pytest.raises(UsageError, match="forecast"):
        report(forecast=True)


def test_the_demo_has_history_that_its_sessions_made():
    result = tokenops_json("spend", "--by", "commit", "--demo", "--since", "30d")
    assert {"printed", "files"} <= {row["basis"] for row in result["placed"]}
    assert "quiet" not in {row["basis"] for row in result["placed"]}  # every hash is real
    assert {"feature", "bugfix"} <= {row["change_class"] for row in result["commits"]}


def test_the_demos_reports_agree_on_its_commits_and_outcomes():
    commits, units, waste, tasks = (
        tokenops_json(*command.split(), "--demo")
        for command in ("spend --by commit", "spend units", "spend waste", "task list --since 7d")
    )
    counts = {unit["kind"]: unit["units"] for unit in units["units"]}
    assert counts["commit"] == len(commits["commits"])
    assert 0 < counts["achieved_outcome"] < counts["outcome"] == len(tasks["tasks"])
    assert waste["used"]["usd"] == pytest.approx(commits["total"]["api_equivalent_usd"])
    assert waste["unjudged_sessions"] == 0
