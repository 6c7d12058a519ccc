"""A user's terminal: command lines as they are typed, with a stand-in for all they reach."""

import io
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path

from team.plane import approve

from tokenops.cli import app

# The entry point takes these before Typer loads, or they keep the process's own streams.
OWN_PROCESS = re.compile(r"fmt .*-- |coach-hook |statusline$|serve$|menubar$|eval ")
VARIABLE = re.compile(r"\w+=")


class Screen(io.TextIOWrapper):
    """Its reader types any sign-in code that appears into the browser, as a person would."""

    def __init__(self, browser):
        super().__init__(io.BytesIO(), encoding="utf-8", write_through=True)
        self.browser = browser

    def write(self, text):
        written = super().write(text)
        if asked := re.search(r"type this code: (\S+)", text):
            approve(self.browser, asked[1], org_name="Example")
        return written


def enter(line, typed, monkeypatch, browser):
    """The exit code, and both streams as one text."""
    if OWN_PROCESS.match(line):
        script = line if line.startswith("eval") else f"tokenops {line}"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", script], input=typed, text=True, timeout=120, **pipes)
        return done.returncode, done.stdout
    words, screen = shlex.split(line), Screen(browser)
    with monkeypatch.context() as patch, redirect_stdout(screen), redirect_stderr(screen):
        while words and VARIABLE.match(words[0]):
            patch.setenv(*words.pop(0).split("=", 1))
        patch.setattr(sys, "argv", [shutil.which("tokenops"), *words])
        patch.setattr(sys, "stdin", io.StringIO(typed))
        patch.setattr(os, "isatty", lambda handle: handle == 0 and words[:1] == ["approve"])
        try:
            app.run()
        except SystemExit as done:
            code = done.code
    return code, screen.buffer.getvalue().decode()


def programs(folder, **printing):
    """A folder for PATH: the product, a service manager, and programs that print a file."""
    folder.mkdir()
    (folder / "tokenops").symlink_to(Path(sys.executable).with_name("tokenops"))
    for name in ("bash", "cat", "git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    manager = (
        f"#!{sys.executable} -IS\n" + (Path(__file__).parent / "daemon/manager.py").read_text()
    )
    scripts = dict.fromkeys(("systemctl", "launchctl"), manager)
    scripts |= {name: f"#!/bin/sh\ncat {shlex.quote(str(file))}" for name, file in printing.items()}
    for name, text in scripts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return folder


def sign_in_to_chrome(home, host, name, value):
    """A cookie that Chrome has left unencrypted."""
    (profile := home / ".config/google-chrome/Default").mkdir(parents=True)
    columns = "host_key, path, is_secure, expires_utc, name, value, encrypted_value, is_httponly"
    with closing(sqlite3.connect(profile / "Cookies")) as store, store:
        store.execute(f"CREATE TABLE cookies ({columns})")
        store.execute(
            "INSERT INTO cookies VALUES (?, '/', 1, 0, ?, ?, x'', 1)", (host, name, value)
        )
