"""The shell wrappers, in real bash and zsh. Only what the agent reads may change."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from fmt_runs.wrapping import COMPACT, FOOTER, RAW, fmt

from tokenops.pipelines.snapshot import write_snapshot
from tokenops.wiring.shell_wrappers import wrappers

# Each leaves what a program would have got in the file `got`.
DIVERTED = [
    "noisy >got",
    "noisy >got 2>&1",
    "noisy | cat >got",
    "noisy 2>&1 | tee got >/dev/null",
    'printf "%s\\n" "$(noisy)" >got',
    "cat <(noisy) >got",
    "(noisy) >got",
    "{ noisy; } >got",
    "for i in 1; do noisy; done >got",
    "f() { noisy; }; f >got",
    "noisy >got & wait",
    "exec 5>&1 >got; noisy; exec >&5",
    "$SH -c '. ./hook; noisy' >got",
    "$SH -c '. ./hook; noisy' | cat >got",
    "$SH script >got",
]
READ = ["noisy", "noisy 2>&1", "(cd bin && noisy)", "true | noisy </dev/null", "eval quietly"]


@pytest.fixture(params=["bash", "zsh"])
def shell(request, home, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed: run .ci/install-shells")
    monkeypatch.setenv("TOKENOPS_FMT", "1")
    monkeypatch.setenv("SH", request.param)
    write_snapshot()
    (home / "hook").write_text(wrappers(["noisy", "absent"]))
    (home / "script").write_text(". ./hook; noisy\n")
    return request.param


def captured(shell, line, into=None):
    """What an agent reads, through a pipe or a file."""
    if not into:
        done = subprocess.run([shell, "-c", line], capture_output=True, stdin=subprocess.DEVNULL)
        assert done.stderr == b""
        return done.stdout
    into.parent.mkdir(parents=True, exist_ok=True)
    with into.open("ab") as file:
        subprocess.run([shell, "-c", line], stdout=file, stderr=file, stdin=subprocess.DEVNULL)
    return into.read_bytes()


@pytest.mark.parametrize("agent", ["pipe", "file", "snapshot", "Claude Code"])
def test_only_what_the_agent_reads_is_compressed(shell, agent, home, monkeypatch):
    start, into = ". ./hook", home / "capture" if agent == "file" else None
    if agent in ("snapshot", "Claude Code"):  # functions are replayed, and nothing else
        captured(shell, ". ./hook; typeset -f >snapshot")
        start = ". ./snapshot"
    if agent == "Claude Code":
        variables = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s", "CLAUDE_CODE_TMPDIR": home}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        into = home / "claude-0/project/s/tasks/b1.output"
    diverted = [line for line in DIVERTED if agent != "snapshot" or "$SH" not in line]
    lines = [f"{line}; mv got got{n}" for n, line in enumerate(diverted)]
    aliases = "shopt -s expand_aliases 2>/dev/null; alias quietly='noisy true'"
    script = "\n".join([start, aliases, *lines, *(f"{line}; echo END" for line in READ)])

    *read, _ = captured(shell, script, into).split(b"END\n")

    got = {line: Path(f"got{n}").read_bytes() for n, line in enumerate(diverted)}
    assert got == dict.fromkeys(diverted, RAW)
    assert [FOOTER.sub(b"", each) for each in read] == [COMPACT] * len(READ)


def test_a_shell_that_is_replaced_by_another_keeps_its_note(shell):
    captured(shell, ". ./hook; exec $SH -c '. ./hook; noisy' >got")
    assert Path("got").read_bytes() == RAW


@pytest.mark.parametrize("redirect", ["", ">log"])
def test_killing_a_background_job_ends_the_command(shell, redirect):
    then = "trap 'echo ended >state; kill $!; exit' TERM; sleep 20 & echo >up; wait"
    os.mkfifo("up")
    captured(shell, f". ./hook; noisy {shlex.quote(then)} {redirect} & read x <up; kill $!; wait")
    assert Path("state").read_text() == "ended\n"


def test_a_line_that_names_a_job_keeps_its_pipes(shell):
    line = ". ./hook; echo typed | noisy 'cat; exit 3' | cat; (noisy 'exit 3' >log); echo $? # $!"
    assert captured(shell, line) == RAW + b"typed\n3\n"


def test_nothing_changes_without_the_variable(shell):
    assert captured(shell, ". ./hook; unset TOKENOPS_FMT; noisy") == RAW


def test_aliases_own_functions_and_missing_commands_are_left_as_they_are(shell):
    aliased = "shopt -s expand_aliases 2>/dev/null; alias noisy='noisy \"echo mine\"'\n"
    output = captured(shell, f"{aliased}. ./hook; eval noisy; command -v absent")
    assert FOOTER.sub(b"", output) == COMPACT + b"mine\n"
    assert captured(shell, "noisy() { echo own; }; . ./hook; noisy") == b"own\n"


def test_which_gives_the_path_of_a_wrapped_command(shell, home):
    output = captured(shell, ". ./hook; echo $(which noisy env); which absent >log || echo none")
    assert output.decode() == f"{home}/bin/noisy {shutil.which('env')}\nnone\n"


def test_the_printed_hook_keeps_arguments_and_exit_codes_under_strict_options(shell):
    Path("hook").write_bytes(fmt("hook", "--shell", shell).stdout)
    then = shlex.quote("echo 'a  *'; exit 4")
    output = captured(shell, f'set -eu; eval "$(cat hook)"; noisy; noisy {then} || echo $?')
    assert output.startswith(COMPACT + b"[40 lines")
    assert output.endswith(RAW + b"a  *\n4\n")
