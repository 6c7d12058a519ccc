"""What `explain` says of a figure. Every other module of this package lists its own in `TERMS`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Term:
    name: str
    aliases: tuple[str, ...] = ()  # other spellings, such as a report's label or a JSON key
    area: str
    short: str  # one line
    what: str
    how: str  # how it is worked out
    read: str  # what to make of it
    grades: str | None = None  # its thresholds, if it is graded
    where: tuple[str, ...]  # the commands that print it, without "tokenops"
