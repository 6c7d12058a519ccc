"""Reports that have a baseline, over hand-made rows."""

import io
import os
from contextlib import redirect_stdout
from unittest.mock import patch

from support import DAY, HOUR, NOW, frame
from tokenops.pipelines.readers.rows import TABLES
from tokenops.pipelines.runner import Run
from tokenops.reports.answer import Context
from tokenops.reports.views.terminal import show

EARLIER = NOW - 10 * DAY  # in the baseline


def context_of(options, **tables):
    frames = {name: frame(name, *tables.get(name, ())) for name in TABLES}
    return Context(Run(frames, options.window()), [], len(tables), False)


def weekly(peak, reset, minutes=10_080):
    """The last reading of a window."""
    reading = {"provider": "anthropic", "kind": "window", "series": "claude", "time": reset - HOUR}
    return reading | {"used_percent": peak, "window_minutes": minutes, "resets_at": reset}


def shown(result, view):
    with redirect_stdout(io.StringIO()) as out, patch.dict(os.environ, COLUMNS="80"):
        show(result, view, "never")
    return [" ".join(line.split()) for line in out.getvalue().splitlines()]
