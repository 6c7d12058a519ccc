"""The daemon's log: a private file that cannot outgrow a few megabytes, and the terminal."""

import json
import logging
import os
import sys
from datetime import UTC, datetime
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from ..settings import daemon
from ..settings.places import open_private
from ..settings.secrets import masked
from ..settings.sections.daemon import Log

MOST_BYTES = 2 << 20


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%SZ}"
        message = "\n".join(map(masked, super().format(record).split("\n")))
        line = {"time": at, "level": record.levelname.lower(), "message": message}
        return json.dumps(line) if self.as_json else " ".join(line.values())


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", errors="replace", opener=open_private)


def apply(settings: Log) -> None:
    root = logging.getLogger()
    if not root.handlers:
        root.addHandler(_PrivateFile(daemon.file(daemon.LOG), maxBytes=MOST_BYTES, backupCount=1))
        if not os.environ.get(daemon.SUPERVISED):  # the unit sends stderr to the same file
            root.addHandler(logging.StreamHandler(sys.stderr))
    for handler in root.handlers:
        handler.setFormatter(_Lines(settings.format == "json"))
    level = logging.getLevelNamesMapping()[settings.level.upper()]
    logging.getLogger("tokenops").setLevel(level)
    root.setLevel(max(level, logging.WARNING))  # at debug, libraries print URLs and headers
