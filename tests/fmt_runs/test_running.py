"""`fmt -- COMMAND` behaves as the command does."""

import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from fmt_runs.wrapping import COMPACT, FMT, FOOTER, KEPT, NOISE, RAW, fmt, run_id

from tokenops.guards.fmt import recovery, relay
from tokenops.guards.fmt.filtering import Filter, formatter_for
from tokenops.settings.config import config_path, load_config
from tokenops.settings.errors import TokenOpsError


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*FMT, *arguments], **pipes, start_new_session=True)


def test_the_last_line_counts_what_is_left_out_and_recover_gives_the_exact_bytes():
    done = fmt("--", "noisy", "echo aside >&2")
    assert FOOTER.sub(b"", done.stdout) == COMPACT
    assert FOOTER.search(done.stdout)[1] == b"40"
    assert done.stderr.startswith(b"aside\ntokenops fmt: %d " % len(RAW))
    assert fmt("recover", run_id(done.stdout)).stdout == RAW


@pytest.mark.parametrize(
    ("flags", "then", "code", "shown"),
    [
        pytest.param([], "exit 3", 3, RAW, id="a failure is raw"),
        pytest.param(["--no-raw-on-error"], "exit 3", 3, COMPACT, id="unless asked"),
        pytest.param([], "kill -SEGV $$", -signal.SIGSEGV, RAW, id="death by signal"),
        pytest.param([], "kill -KILL $$", -signal.SIGKILL, RAW, id="death by SIGKILL"),
        pytest.param(["--level", "conservative"], "", 0, RAW, id="conservative"),
        pytest.param(["--level=aggressive"], "", 0, COMPACT[:-10], id="aggressive"),
        pytest.param([], "cat", 0, COMPACT + b"typed\n", id="stdin"),
        pytest.param([], "printf end", 0, COMPACT + b"end\n", id="the footer has its own line"),
        pytest.param([], "--json", 127, RAW, id="output for a program"),
    ],
)
def test_output_and_exit_code(flags, then, code, shown):
    done = fmt(*flags, "--", "noisy", then, input=b"typed\n")
    assert (done.returncode, FOOTER.sub(b"", done.stdout)) == (code, shown)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--", "no-such-program"], 127, b"command not found"),
        (["--", ""], 127, b"command not found"),
        (["--", "./.config/tokenops/config.yaml"], 126, b"Permission denied"),
        (["--", "./bin"], 126, b"./bin"),
        (["--"], 2, b"Give a command"),
        (["--level", "max", "--", "true"], 2, b"conservative, balanced, aggressive"),
        (["--loud", "--", "true"], 2, b"--loud is not an option"),
    ],
)
def test_what_cannot_run(arguments, code, said):
    done = fmt(*arguments)
    assert (done.returncode, done.stdout) == (code, b"")
    assert said in done.stderr


def test_the_command_gets_our_environment_and_default_signals(home):
    script = home / "bin/plain"
    script.write_text('echo "[$LC_CTYPE]"; grep -E "Sig(Ign|Blk)" /proc/self/status')  # no #!
    script.chmod(0o755)
    direct = subprocess.run(["sh", script], capture_output=True)
    assert fmt("--", "plain", env={"LANG": "C"}).stdout == direct.stdout


@pytest.mark.parametrize("code", [0, 1])
def test_two_streams_sent_to_one_place_keep_their_order(code):
    then = f"echo fetching more >&2; echo cause >&2; echo effect; exit {code}"
    shown = fmt("--quiet", "--", "noisy", then, stderr=subprocess.STDOUT).stdout
    whole = RAW + b"fetching more\ncause\neffect\n"
    assert FOOTER.sub(b"", shown) == (whole if code else COMPACT + b"cause\neffect\n")
    assert code or fmt("recover", run_id(shown)).stdout == whole


@pytest.mark.parametrize("code", [0, 1])
def test_a_failure_does_not_end_with_a_count_of_what_passed(code, home):
    os.rename("bin/noisy", "bin/go")
    then = f"seq -f '--- PASS: Test%g (0.00s)' 20; exit {code}"
    shown = fmt("--no-raw-on-error", "--", "go", then).stdout
    assert FOOTER.sub(b"", shown) == RAW + (b"" if code else b"[tests passed: 20]\n")


def test_the_environment_is_not_stored():
    assert b"KEY=hunter2" in fmt("--", "env", env={"KEY": "hunter2"}).stdout
    assert not os.path.exists(recovery.folder())


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(["sh", "-c", "echo hunter2"], id="nothing to leave out"),
        pytest.param(["sh", "-c", "echo hunter2; echo hunter2"], id="too small a saving"),
        pytest.param(["sh", "-c", r"printf '\033[1mhunter2\033[0m\n'"], id="only colours"),
        pytest.param(["noisy", "echo hunter2; exit 1"], id="a failure, shown whole"),
    ],
)
def test_output_that_lost_no_line_is_not_stored(command):
    assert b"hunter2" in fmt("--", *command).stdout
    assert os.listdir(recovery.folder()) == ["index.jsonl"]


def test_a_saving_that_would_not_pay_for_the_footer_is_not_made():
    assert fmt("--", "sh", "-c", "echo a; echo a; echo a").stdout == b"a\na\na\n"


def test_no_recover_and_quiet_leave_nothing_behind(home):
    done = fmt("--no-recover", "--quiet", "--", "noisy", env={"TMPDIR": str(home / "bin")})
    assert done.stdout == COMPACT + b"[40 lines left out: run it again without tokenops fmt]\n"
    assert (done.stderr, os.listdir("bin")) == (b"", ["noisy"])
    assert not os.path.exists(recovery.folder())


def test_a_signal_is_forwarded_and_what_was_held_is_shown():
    with started("--", "noisy", "trap 'echo bye; exit 7' TERM; echo >&2; read x; read x") as run:
        run.stderr.readline()
        run.terminate()
        assert (run.stdout.read(), run.wait()) == (RAW + b"bye\n", 7)


def test_a_group_killed_while_output_is_held_still_shows_it():
    with started("--", "noisy", "read x") as run:
        while _holders(run.stdout) < 2 or _copy_in(run.pid) != RAW:  # until the keeper is there
            pass
        while Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().count(" ") > 1:
            pass
        os.killpg(run.pid, signal.SIGKILL)
        assert run.stdout.read() == RAW
    assert os.listdir(recovery.folder()) == []


def _copy_in(pid):
    """The copy has no name, so it is read through the process's own handle."""
    handles = Path(f"/proc/{pid}/fd").iterdir()
    return b"".join(each.read_bytes() for each in handles if "/recovery/" in os.path.realpath(each))


def _holders(pipe):
    """How many processes have it as their stdout."""
    name = f"pipe:[{os.fstat(pipe.fileno()).st_ino}]"
    links = (f"/proc/{pid}/fd/1" for pid in os.listdir("/proc") if pid.isdecimal())
    return sum(os.path.realpath(link).endswith(name) for link in filter(os.path.exists, links))


def test_a_command_that_runs_on_shows_its_lines_and_its_question():
    with started("--", "sh", "-c", 'echo ready; printf "Name? "; read x; echo "$x"') as run:
        assert run.stdout.read(12) == b"ready\nName? "
        assert run.communicate(b"Ada\n")[0] == b"Ada\n"


def test_a_background_child_does_not_hold_us_and_its_output_still_arrives():
    with started("--", "noisy", "exec 3<&0; (read x <&3; echo late) &") as run:
        assert run.wait(30) == 0
        run.stdin.close()
        assert run.stdout.read().partition(b"]\n")[::2][1] == b"late\n"


def test_a_closed_pipe_ends_the_command_as_it_would_have():
    with started("--", "noisy", "exec yes") as run:
        run.stdout.close()
        assert (run.wait(30), run.stderr.read()) == (-signal.SIGPIPE, b"")


def test_a_full_stdout_is_a_failure():
    with open("/dev/full", "wb") as full:
        done = fmt("--", "noisy", stdout=full)
    assert done.returncode != 0
    assert b"No space left" in done.stderr


@pytest.mark.parametrize("room", [0, 300])
def test_a_disk_that_fills_loses_no_output(room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = fmt("--emit", "--", "noisy", preexec_fn=limit)
    assert (done.returncode, done.stdout, done.stderr) == (0, RAW, b"")


def test_a_store_that_cannot_be_made_loses_no_output():
    Path(recovery.folder()).touch()
    done = fmt("--", "noisy")
    assert (done.returncode, done.stdout) == (0, RAW)
    assert b"not compressed" in done.stderr


def test_a_bad_pattern_is_a_load_error_and_output_passes_whole():
    config_path().write_text(config_path().read_text().replace("[error]", "['(']"))
    with pytest.raises(TokenOpsError, match="not a regular expression"):
        load_config()
    assert fmt("--", "noisy").stdout == RAW


def test_a_silent_command_loads_little_and_writes_nothing():
    loaded = fmt("--", "true", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode().split()
    assert "select" in loaded
    assert {"subprocess", "typer", "json", "msgspec"}.isdisjoint(loaded)
    assert not os.path.exists(recovery.folder())


class Stream:
    """A relay on a clock that the test moves, with no keeper."""

    def __init__(self, monkeypatch, recoverable=False):
        self.now, self.out = 0, bytearray()
        monkeypatch.setattr(relay.epoch, "stopwatch", lambda: self.now)
        monkeypatch.setattr(relay, "send", self.out.extend)
        monkeypatch.setattr(relay, "detach", lambda: False)
        own = [{"command": "noisy", "critical": ["error"], "drop": {"balanced": ["^fetching "]}}]
        sieve = Filter(formatter_for(["noisy"], own), "balanced")
        copy = recovery.Copy(recoverable=recoverable)
        self.relay = relay.Relay(sieve, copy, kept=True, raw_on_error=True)

    def wait(self, seconds):
        self.now += seconds
        self.relay.tick()
        self.relay.tick()


def test_after_five_seconds_filtered_output_flows_and_a_failure_gets_the_footer(monkeypatch):
    stream = Stream(monkeypatch)
    stream.relay.feed(RAW)
    stream.wait(4)
    assert stream.out == b""
    stream.wait(1)
    assert stream.out == COMPACT
    stream.relay.feed(NOISE + KEPT)
    stream.relay.close(failed=True)
    assert FOOTER.sub(b"", stream.out) == COMPACT + KEPT
    assert FOOTER.search(stream.out)[1] == b"80"


def test_output_is_stored_from_the_moment_that_a_line_is_left_out(monkeypatch):
    stream = Stream(monkeypatch, recoverable=True)
    stream.relay.feed(b"plain\n" * 30_000 + RAW)
    assert recovery.outputs() == []
    stream.wait(5)
    stream.relay.feed(NOISE)
    stream.relay.close(failed=False)
    stored = Path(recovery.path(run_id(stream.out)))
    assert stored.read_bytes() == b"plain\n" * 30_000 + RAW + NOISE


def test_no_line_is_left_out_if_the_store_goes_meanwhile(monkeypatch):
    stream = Stream(monkeypatch, recoverable=True)
    stream.relay.feed(RAW)
    os.rmdir(recovery.folder())
    stream.relay.close(failed=False)
    assert stream.out == RAW


@pytest.mark.parametrize(("tail", "asks"), [(b"Continue? [Y/n] ", True), (b"a::test[1] ", False)])
def test_a_question_ends_the_hold_and_a_slow_test_does_not(tail, asks, monkeypatch):
    stream = Stream(monkeypatch)
    stream.relay.feed(RAW + tail)
    stream.wait(0.5)
    assert stream.out == b""
    stream.wait(0.5)
    assert stream.out == (RAW + tail) * asks


def test_whatever_the_timing_output_never_grows_and_every_missing_line_is_counted(monkeypatch):
    for seed in range(400):
        draw, stream = random.Random(seed), Stream(monkeypatch)
        kinds = [b"fetching part %d\n"] * draw.randrange(6) + [b"error %d\n", b"plain %d\n"]
        lines = [draw.choice(kinds) % n for n in range(draw.randrange(60))]
        left = raw = b"".join(lines)
        while left:
            stream.relay.feed(left[: (size := draw.randrange(1, 300))])
            left = left[size:]
            stream.wait(draw.choice([0, 0, 1, 6]))
            if draw.random() < 0.05:
                stream.relay.stop_filtering()
        stream.relay.close(failed=draw.random() < 0.3)

        shown = FOOTER.sub(b"", bytes(stream.out)).splitlines(keepends=True)
        missing = [line for line in lines if line not in shown]
        assert len(stream.out) <= len(raw)
        assert shown == [line for line in lines if line in shown]
        assert all(line.startswith(b"fetching") for line in missing)
        assert len(missing) == (int(found[1]) if (found := FOOTER.search(stream.out)) else 0)
