"""Every module loads where Unix's modules and names are missing, as on Windows."""

import subprocess
import sys

from test_layers import SOURCES

from support import ROOT

# Other projects' modules load first, as they are: they know this platform by more than its name.
PROGRAM = """
import importlib, os, signal, socket, sys

names = sys.argv[1:]
for name in names:
    importlib.import_module(name)
for name in [name for name in sys.modules if name.startswith("tokenops")]:
    del sys.modules[name]

sys.platform = "win32"
unix = "fcntl grp posix pty pwd readline resource syslog termios tty uvloop"
sys.modules.update(dict.fromkeys(unix.split()))
lacking = {
    os: "O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK WNOHANG chown fchmod fork getegid "
    "geteuid getgid getpgid getpgrp getuid killpg mkfifo nice openpty posix_spawn pread pwrite "
    "register_at_fork sched_getaffinity setsid sysconf tcgetpgrp uname",
    socket: "AF_UNIX SO_REUSEPORT",
    signal: "alarm pthread_sigmask setitimer",
}
for module, attributes in lacking.items():
    for attribute in attributes.split():
        vars(module).pop(attribute, None)
for name in set(signal.Signals.__members__) - {
    "SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM"
}:
    delattr(signal, name)

for name in names:
    try:
        importlib.import_module(name)
    except (ImportError, AttributeError) as error:
        print(f"{name}: {error}")
"""


def test_every_module_loads_without_what_only_unix_has():
    paths = (path.relative_to(ROOT).with_suffix("") for path in SOURCES)
    names = [".".join(("tokenops", *p.parts)) for p in paths if not p.name.startswith("__")]
    command = [sys.executable, "-P", "-c", PROGRAM, *names]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "tokenops.guards.fmt.process" in names
    assert (done.stdout, done.stderr, done.returncode) == ("", "", 0)
