"""Which commits are versions of one change: amended, rebased, picked or fixed up."""

import re
from collections import defaultdict
from collections.abc import Iterable

from .log import Commit, Entry

FIXUP = re.compile(r"^(?:(?:fixup|squash|amend)! )+")


def with_history(entries: dict[str, Entry], stored: Iterable[Commit], since: int) -> list[Commit]:
    """A fresh log merged with the stored commits. What git has since forgotten is kept."""
    commits = {commit.hash: commit for commit in stored}
    for commit in commits.values():
        if commit.time >= since * 1000 and commit.hash not in entries:
            commit.reachable = False
    authored: dict[tuple[str, int], list[Commit]] = defaultdict(list)
    by_subject: dict[tuple[str, str | None], Commit] = {}

    def remember(commit: Commit) -> None:
        commits[commit.hash] = by_subject[commit.author, commit.subject] = commit
        authored[commit.author, commit.authored_at].append(commit)

    for commit in list(commits.values()):
        remember(commit)
    parents_first = reversed(entries.values())
    for entry in sorted(parents_first, key=lambda each: each.commit.time):
        new = entry.commit
        if old := commits.get(new.hash):
            new.change, new.files = old.change, new.files or old.files
            new.branch, new.worktree = old.branch or new.branch, old.worktree or new.worktree
            new.yours, new.amended = old.yours or new.yours, old.amended or new.amended
            commits[new.hash] = new
            continue
        earlier = commits.get(entry.made.amends or "") if entry.made else None
        if new.subject and FIXUP.match(new.subject):
            earlier = earlier or by_subject.get((new.author, FIXUP.sub("", new.subject)))
        if not entry.made:
            earlier = earlier or _rewritten(entry, authored[new.author, new.authored_at], entries)
        new.change = earlier.change if earlier else new.hash
        remember(new)
    return list(commits.values())


def _rewritten(entry: Entry, same_second: list[Commit], entries: dict[str, Entry]) -> Commit | None:
    """A rewrite keeps the author's time. But a script can make several commits in one second."""
    new, below = entry.commit, set[str]()
    while entry.parents and (parent := entries.get(entry.parents[0])):
        if parent.commit.authored_at != new.authored_at:
            break
        below.add(parent.commit.change)
        entry = parent
    others = [each for each in same_second if each.change not in below]
    alike = [each for each in others if each.subject == new.subject]
    alike += [each for each in others if not set(each.files).isdisjoint(new.files)]
    return next(iter(alike), None)
