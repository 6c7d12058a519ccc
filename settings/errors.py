"""Failures that are shown as one message, with no traceback."""


class TokenOpsError(Exception):
    """Something could not be done. The message names the cause and the fix."""

    exit_code = 1


class UsageError(TokenOpsError):
    """An option or variable has a value that cannot be used."""

    exit_code = 2


class Refused(TokenOpsError):
    """A program asked for a change that only the user may make, in a terminal."""


def described(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."
