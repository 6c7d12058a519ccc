"""Questions for the person at the terminal."""

import sys
from collections.abc import Callable
from typing import Any

import typer

from ..reports.words import printable


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def go_ahead(question: str, otherwise: str) -> None:
    try:
        typer.confirm(question, abort=True, err=True)
    except typer.Abort:
        if not sys.stdin.isatty():
            typer.echo(f"\n{otherwise} To go ahead unasked, add --yes.", err=True)
        raise


def ask_until_valid(question: str, default: str, read: Callable[[str], Any]) -> Any:
    while True:
        try:
            return read(typer.prompt(printable(question), default).strip() or default)
        except ValueError as error:
            typer.echo(error)


def ask_hidden(what: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.read()
    prompt = f"{what} (not shown): "
    if sys.platform == "win32":
        from getpass import getpass

        text = getpass(prompt)
        while text.endswith("\\"):
            text += "\n" + getpass("")
        return text
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)  # a terminal that edits lines cuts a pasted one at 1,024 bytes
        typer.echo(prompt, nl=False, err=True)
        text = ""
        while (key := sys.stdin.read(1)) not in ("", "\x04") and (key != "\n" or text[-1:] == "\\"):
            text = text[:-1] if key in "\b\x7f" else text + key
        return text
    finally:
        # Flushed, so that no rest of a paste reaches the shell.
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
        typer.echo(err=True)
