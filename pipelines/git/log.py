"""One repository's commits since a time, from one `git log`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ...settings.notes import digest
from ..readers.rows import from_seconds
from .command import Unreadable, git
from .refs import IDENTITY_VARIABLES, Made, made_here, text

# No path is empty, so two NULs in a row can only start a commit.
FORMAT = "%x00%x00" + "%n".join(("%H", "%P", "%at", "%ct", "%ae", "%aE", "%D", "%s"))
LOG = (
    *("-c", "log.showRoot=true", "log", "-z", f"--format={FORMAT}", "--encoding=UTF-8"),
    *("--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-color"),
    "-O/dev/null",  # git's way to cancel `diff.orderFile`, which would have it open any file
    *("--no-renames", "--decorate=full", "--decorate-refs=refs/heads/"),
    *("--decorate-refs=refs/remotes/", "--decorate-refs=HEAD"),
    *("--date-order", "--ignore-missing", "--branches", "--remotes", "HEAD", "--stdin"),
)
REF_PREFIX = re.compile(r"refs/(?:heads|remotes/[^/]+)/")
PULL = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$")
USUAL_DEFAULTS = ("main", "master", "trunk")


class Commit(Struct, gc=False):
    """A row of `commits`. Times are epoch milliseconds."""

    hash: str
    time: int
    authored_at: int
    subject: str | None  # None in a stored commit of someone else
    author: str  # a hash of the address, after the mailmap
    yours: bool
    files: list[str]
    branch: str | None
    worktree: str | None
    amended: bool  # it added work to an earlier commit, which a rebase does not
    merge: bool
    change: str = ""  # what the versions of one commit share: the first one's hash
    reachable: bool = False
    landed: bool = False  # on the default branch
    pull: int | None = None  # the number of the pull request that it merges
    merged_by: str | None = None  # the merge commit that brought it to the default branch


class Entry(NamedTuple):
    commit: Commit
    parents: list[str]
    refs: list[str]
    made: Made | None


class Log(NamedTuple):
    entries: dict[str, Entry]
    knows_you: bool


def read_log(repository: str, folder: Path, since: int) -> Log:
    """`since` is in epoch seconds."""
    made, emails = made_here(repository, folder, since), _your_emails(repository)
    arguments, lost = (*LOG, f"--max-age={since}"), "".join(f"{each}\n" for each in made)
    try:
        printed = git(repository, *arguments, "--name-only", "--", given=lost)
    except Unreadable as error:
        if error.reason != "git_failed":
            raise
        printed = git(repository, *arguments, "--", given=lost)  # a clone without its trees
    entries = {entry.commit.hash: entry for entry in _entries(printed, emails, made)}
    for cut_off in entries.keys() & text(folder / "shallow").split():
        entries[cut_off].commit.files = []  # with no parent, it seems to add every file
    _follow_refs(entries, text(folder / "refs/remotes/origin/HEAD").removeprefix("ref:").strip())
    return Log(entries, bool(emails or made))


def _your_emails(repository: str) -> set[str]:
    wanted = r"^((user|author)\.email|mailmap\..*)$"
    found = git(repository, "config", "-z", "--get-regexp", wanted, may_find_nothing=True)
    settings = [each.partition("\n") for each in found.split("\0")]
    emails = {value for name, _, value in settings if name.endswith(".email")}
    emails = (emails | {os.environ.get(name, "") for name in IDENTITY_VARIABLES}) - {""}
    if emails and ("mailmap." in found or os.path.exists(f"{repository}/.mailmap")):
        contacts = "".join(f"<{email}>\n" for email in emails)
        mapped = git(repository, "check-mailmap", "--stdin", given=contacts)
        emails.update(re.findall("<(.*)>", mapped))
    return {email.lower() for email in emails}


def _entries(printed: str, emails: set[str], made: dict[str, Made]) -> Iterator[Entry]:
    for record in filter(None, printed.split("\0\0")):
        head, _, names = record.strip("\0").partition("\0")
        hash, parents, authored, committed, email, mapped, refs, subject = head.split("\n", 7)
        first, last = (from_seconds(int(at or 0)) for at in (authored, committed))
        if first is None or last is None:
            continue
        here = made.get(hash)
        branch, worktree, amends = here or Made()
        named = not emails.isdisjoint((email.lower(), mapped.lower()))
        yours = named if emails else bool(here and not amends)
        files = list(filter(None, names.removeprefix("\n").split("\0")))
        facts = (subject, digest(mapped.lower()), yours, files, branch, worktree)
        commit = Commit(hash, last, first, *facts, bool(amends), " " in parents)
        yield Entry(commit, parents.split(), refs.replace(" ->", ",").split(", "), here)


def _follow_refs(entries: dict[str, Entry], origin_head: str) -> None:
    """Mark what is reachable, what has landed and by which merge, and on which branch."""
    tips = {ref: hash for hash, entry in entries.items() for ref in entry.refs if ref}
    defaults = [REF_PREFIX.sub("", origin_head)] if origin_head else USUAL_DEFAULTS
    trunks = [f"refs/{at}/{name}" for name in defaults for at in ("remotes/origin", "heads")]
    landed: set[str] = set()
    for tip in filter(None, map(tips.get, trunks)):
        for entry in reversed(list(_first_parents(entries, tip, landed))):
            if number := PULL.search(entry.commit.subject or ""):
                entry.commit.pull = int(number[1] or number[2])
            for each in _ancestors(entries, entry.commit.hash, landed):
                each.commit.landed = True
                if each is not entry:
                    each.commit.merged_by = entry.commit.hash
    reachable: set[str] = set()
    named: set[str] = set()
    for ref in sorted(tips, key=lambda ref: (ref not in trunks, ref.endswith("HEAD"), ref)):
        for entry in _ancestors(entries, tips[ref], reachable):
            entry.commit.reachable = True
        for entry in _first_parents(entries, tips[ref], named):
            named.add(entry.commit.hash)
            if not ref.endswith("HEAD"):
                entry.commit.branch = entry.commit.branch or REF_PREFIX.sub("", ref, 1)


def _first_parents(entries: dict[str, Entry], hash: str, stop: set[str]) -> Iterator[Entry]:
    while hash not in stop and (entry := entries.get(hash)):
        yield entry
        hash = entry.parents[0] if entry.parents else ""


def _ancestors(entries: dict[str, Entry], tip: str, seen: set[str]) -> Iterator[Entry]:
    """Those not yet in `seen`, which they join."""
    waiting = [tip]
    while waiting:
        if (hash := waiting.pop()) not in seen and (entry := entries.get(hash)):
            seen.add(hash)
            waiting += entry.parents
            yield entry
