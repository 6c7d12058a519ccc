"""How work is joined to commits: the spans, the bases and the reasons."""

from datetime import timedelta

# What a report must read to use `turn_commits`, `turn_pulls` and the stages behind them.
COMMIT_TABLES = ("turns", "steps", "instructions")

NEXT_COMMIT = timedelta(days=1)  # how far ahead a turn looks, with no edited file to follow
LATE_COMMIT = timedelta(days=7)  # how long an edit waits for a commit of its file
QUIET_COMMIT = timedelta(minutes=2)  # from a `git commit` that printed no hash to its commit
NEXT_PULL = timedelta(days=7)

# Strongest first. A stored placement gives way only to a stronger one.
BASES = {
    "printed": "the agent committed, and git printed the hash",
    "quiet": "the agent ran git commit at that moment",
    "files": "the commit holds a file that the agent edited",
    "branch": "your next commit on that branch",
    "worktree": "your next commit in that worktree",
    "time": "your next commit in that repository",
}
SYNCED_COMMIT = "sync"  # the source of a commit that is known only from another machine
GUESSES = ("branch", "worktree", "time")  # the bases that have only time to go by
REASONS = {
    "not_yet_committed": "not yet committed",
    "no_commit_within_a_day": "no commit of yours within a day",
    "outside_repository": "outside a repository",
    "no_directory": "no directory recorded",
    "other_machine": "on no commit, on another machine",
    "directory_gone": "directory moved or deleted",
    "repository_gone": "repository moved or deleted",
    "unknown_author": "no user.email to tell your commits by",
    "unsafe_directory": "git calls the directory unsafe",
    "git_missing": "git is not installed",
    "git_timeout": "git took too long",
    "git_failed": "git could not read the repository",
}
# Conventional Commits types. A subject with none of them is `other`.
CHANGE_CLASSES = {
    "feature": ("feat",),
    "bugfix": ("fix",),
    "refactor": ("refactor", "perf"),
    "test": ("test",),
    "docs": ("docs",),
    "chore": ("chore", "ci", "build", "style", "revert"),
    "other": (),
}
