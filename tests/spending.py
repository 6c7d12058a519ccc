"""`spend` over hand-made turns."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import polars as pl

from support import frame
from tokenops.pipelines.runner import Run
from tokenops.reports.answer import Context
from tokenops.reports.spend.by_key import build
from tokenops.reports.spend.by_key_view import view
from tokenops.reports.spend.options import SpendOptions
from tokenops.reports.views.terminal import show
from tokenops.settings.config import config_path

OPUS = "claude-opus-4-6"  # $5 for a million input tokens
MILLION = 10**6


def worth(usd, **columns):
    return {"model": OPUS, "input_tokens": round(usd / 5 * MILLION)} | columns


def configure(text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)


def spend(turns, **chosen):
    """Where turns give a `credential` of plan or metered, it is taken as their basis."""
    options = SpendOptions(**chosen)
    others = {name: frame(name) for name in ("readings", "steps", "events")}
    run = Run({"turns": frame("turns", *turns), **others}, options.window())
    if any("credential" in turn for turn in turns):
        basis = pl.col("credential")
        billed = (
            pl.when(basis == "metered").then("api_equivalent_usd").when(basis == "plan").then(0)
        )
        priced = run.varied(turns=run["workflow_turns"])["billed_turns"]
        run = run.varied(billed_turns=priced.with_columns(basis=basis, billed_usd=billed))
    return build(options, Context(run, [], 0, False))


def shown(result):
    out = io.StringIO()
    with redirect_stdout(out), redirect_stderr(out), patch.dict(os.environ, COLUMNS="80"):
        show(result, view, "never")
    return out.getvalue()
