"""Which repository a turn's directory belongs to."""

import shutil
import subprocess
import time

import pytest

from lines import CLAUDE, claude_reply, write
from readers.reading import turns
from tokenops.pipelines.repositories import Repository, repository_of


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_worktrees_and_links_join_their_repository_and_home_swallows_nothing(home):
    app = home / "my-app"
    git(home, "init")
    git(app, "init")
    git(app, "remote", "add", "origin", "git@example.com:acme/my-app.git")
    git(app, "commit", "--allow-empty", "-m", "Start")
    git(app, "worktree", "add", "../feature")
    git(app, "worktree", "add", ".claude/worktrees/removed")
    shutil.rmtree(app / ".claude")
    git(app / "vendor/lib", "init")
    (home / "shortcut").symlink_to(app / "vendor")
    expected = {
        "": (None, None),
        "notes": (None, None),
        "my-app/vendor/lib/src": (str(app / "vendor/lib"), None),
        **dict.fromkeys(
            ["my-app", "my-app/src", "feature/src", "my-app/.claude/worktrees/removed", "shortcut"],
            (str(app), "acme/my-app"),
        ),
    }
    replies = (claude_reply(f"in {name}", cwd=str(home / name)) for name in expected)
    write(home / CLAUDE / "s1.jsonl", *replies)

    found = {id[3:]: tuple(rest) for id, *rest in turns("response_id", "repository", "remote")}
    assert found == expected


def test_a_home_behind_a_link_swallows_nothing(home, tmp_path, monkeypatch):
    (home / ".git").mkdir()
    (tmp_path / "alias").symlink_to(home)
    monkeypatch.setenv("HOME", str(tmp_path / "alias"))

    assert repository_of(str(home / "notes")) == Repository()


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("https://example.com/acme/shop.git", "acme/shop"),
        ("https://example.com/group/acme/shop/", "acme/shop"),
        ("ssh://git@example.com:22/acme/shop", "acme/shop"),
        ("git@example.com:shop.git", "shop"),
        ("https://user:secret@example.com/shop.git", "shop"),
        ("https://user:sec/ret@example.com/shop.git?token=secret", "shop"),
        ("/srv/git/shop.git", ".../git/shop"),
    ],
)
def test_the_remote_has_no_host_or_secret(home, url, remote):
    config = f'[remote "up"]\n\turl = a/b\n[remote "origin"]\n\tpushurl = c/d\n\turl = {url}\n'
    write(home / "shop/.git/config", config.encode())

    assert repository_of(str(home / "shop")).remote == remote


@pytest.mark.parametrize(
    ("name", "content"),
    [(".git", b"gitdir: gone"), (".git", b"\0\xff"), (".git/config", b"\xff" + b"\n" * 100_000)],
    ids=["a link to nothing", "junk for a link", "junk for a config"],
)
def test_broken_git_files_still_mark_a_repository(home, name, content):
    write(home / "shop" / name, content)
    start = time.thread_time()

    assert repository_of(str(home / "shop")) == Repository(str(home / "shop"), None)
    assert time.thread_time() - start < 0.5


@pytest.mark.parametrize(
    "directory",
    [None, "", "relative", "C:\\work", "/a\0b", "/" + "x" * 300, "/a" * 100_000],
    ids=lambda directory: repr(directory)[:12],
)
def test_what_is_no_directory_here_has_no_repository(directory):
    assert repository_of(directory) == Repository()
