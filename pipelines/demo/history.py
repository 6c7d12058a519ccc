"""Real git history for the demo's projects, with the hashes that its transcripts print."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from ..git.command import environment
from .conversation import HOUR, MINUTE
from .work import Call, Session

EMAIL = "you@example.com"
SUBJECTS = (
    "feat({}): paginate the list",
    "fix({}): round totals once",
    "refactor({}): validate in one place",
    "feat({}): add a status filter",
    "fix({}): drop duplicate rows",
    "test({}): cover the empty case",
    "chore({}): tidy the imports",
)


@dataclass
class Project:
    importer: subprocess.Popen[bytes]
    main: str = ""
    pulls: int = 0
    marks: dict[str, str] = field(default_factory=dict[str, str])
    reflogs: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def commit(self, branch: str, parent: str, at: int, subject: str, files: Iterable[str]) -> str:
        ask, answers = self.importer.stdin, self.importer.stdout
        assert ask
        assert answers
        mark = f":{len(self.marks) + 1}"
        who, text = f"You <{EMAIL}> {at // 1000} +0000", f"revision = {at}\n"
        lines = [f"commit refs/heads/{branch}", f"mark {mark}", f"committer {who}"]
        lines += [
            f"data {len(subject)}",
            subject,
            *[f"from {self.marks.get(parent)}"] * bool(parent),
        ]
        lines += (f"M 644 inline {file}\ndata {len(text)}\n{text}" for file in sorted(files))
        ask.write("\n".join([*lines, f"get-mark {mark}\n"]).encode())
        ask.flush()
        if not (hash := answers.readline().decode().strip()):
            raise BrokenPipeError
        self.marks[hash] = mark
        self.reflogs[branch].append(f"{parent or '0' * 40} {hash} {who}\tcommit: {subject}\n")
        if branch == "main":
            self.main = hash
        return hash


@dataclass
class Draft:
    at: int
    session: Session
    files: set[str]
    call: Call | None = None  # None for a commit by hand
    squash: bool = False


class History:
    def __init__(self, projects: dict[str, Project], now: int) -> None:
        self.projects, self.now = projects, now

    def add(self, sessions: list[Session]) -> None:
        """Commit a shift's work. Call it before the transcripts are written."""
        tips: dict[str, str] = {}
        drafts = [draft for session in sessions if self.projects for draft in _drafts(session)]
        for draft in sorted(drafts, key=lambda draft: draft.at):
            session = draft.session
            if draft.at >= self.now or not (project := self.projects.get(session.directory.name)):
                continue
            topic = min(draft.files, default="src/build").split("/")[1]
            subject = SUBJECTS[crc32(str(draft.at).encode()) % len(SUBJECTS)].format(topic)
            branch = "main" if draft.squash else session.branch
            if draft.squash:
                project.pulls += 1
                subject += f" (#{project.pulls})"
            parent = project.main if branch == "main" else tips.get(session.id, project.main)
            with suppress(OSError):  # without a working git, the demo shows that instead
                tips[session.id] = project.commit(branch, parent, draft.at, subject, draft.files)
                if draft.call:
                    draft.call.arguments["command"] = f"git commit -am '{subject}'"
                    draft.call.result = f"[{branch} {tips[session.id][:7]}] {subject}"


def _drafts(session: Session) -> Generator[Draft]:
    """The agent's commits. Most sessions end with one by hand, and a branch with its squash."""
    changed, everything = set[str](), set[str]()
    for turn in (turn for prompt in session.prompts for turn in prompt.turns):
        for call in turn.calls:
            if call.kind == "edit":
                file = call.arguments["file_path"][len(str(session.directory)) + 1 :]
                file = file.replace(os.sep, "/")
                changed.add(file)
                everything.add(file)
            elif call.arguments.get("command", "").startswith("git commit"):
                yield Draft(turn.at, session, changed, call)
                changed = set()
    ended = session.prompts[-1].ended
    if everything and crc32(session.id.encode()) % 5:
        if changed:
            yield Draft(ended + 4 * MINUTE, session, changed)
        if session.branch != "main":
            yield Draft(ended + 45 * MINUTE, session, everything, squash=True)


@contextmanager
def recording(code: Path, names: Iterable[str], now: int) -> Generator[History]:
    """Each project has one `git fast-import`, which answers every commit with its hash."""
    projects: dict[str, Project] = {}
    began = now - 60 * 24 * HOUR
    with suppress(BrokenPipeError), ExitStack() as running:
        for name in names:
            for folder in ("objects", "refs"):
                (code / name / ".git" / folder).mkdir(parents=True, exist_ok=True)
            (code / name / ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
            with suppress(OSError):
                projects[name] = Project(running.enter_context(_importer(code / name)))
                projects[name].commit("main", "", began, "chore: start the project", ["README.md"])
        yield History(projects, now)
    for name, project in projects.items():
        with (code / name / ".git/config").open("a") as config:
            config.write(f"[user]\n\temail = {EMAIL}\n")
        for branch, lines in project.reflogs.items():
            log = code / name / ".git/logs/refs/heads" / branch
            log.parent.mkdir(parents=True, exist_ok=True)
            log.write_bytes("".join(lines).encode())


def _importer(project: Path) -> subprocess.Popen[bytes]:
    settings = ("fastimport.unpackLimit=0", "core.fsync=none", "core.logAllRefUpdates=false")
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.Popen(
        ["git", "-C", project, *options, "fast-import", "--quiet", "--force"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment(str(project)),
    )
