"""Draw docs/glance.svg: the demo's glance at a fixed time. `--light FILE` draws a light one."""

import argparse
import io
import os
import re
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, TerminalTheme

from tokenops.pipelines.demo.home import demo_home
from tokenops.reports.answer import answer
from tokenops.reports.plans.glance_options import GlanceOptions
from tokenops.reports.plans.glance_view import view
from tokenops.reports.registry import REPORTS

NOW = "2026-10-22T15:30:00Z"
COLUMNS = 100
ANSI = [(0, 0, 0), (255, 107, 99), (63, 185, 80), (210, 153, 34)]
ANSI += [(88, 166, 255), (188, 140, 255), (57, 197, 207), (230, 237, 243)]
DARK = TerminalTheme((22, 27, 34), (230, 237, 243), ANSI)
FONTS = '"DejaVu Sans Mono", Menlo, Consolas, monospace'


def picture(theme: TerminalTheme) -> str:
    report = next(each for each in REPORTS if each.command == "glance")
    with demo_home():
        result = answer(report, GlanceOptions(), demo=True)
    console = Console(
        file=io.StringIO(),
        record=True,
        width=COLUMNS,
        color_system="truecolor",
        markup=False,
        highlight=False,
    )
    for part in view(result):
        console.print(part)
    svg = console.export_svg(title="tokenops --demo", theme=theme, unique_id="glance")
    local = re.sub(r"(?s)\s*@font-face \{.*?\}", "", svg)  # Rich's come from a CDN
    return re.sub(r"font-family: [^;]*;", f"font-family: {FONTS};", local)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--light", type=Path, metavar="FILE")
    light = parser.parse_args().light
    os.environ.update(TOKENOPS_NOW=NOW, TZ="UTC")
    time.tzset()
    target = light or Path(__file__).with_name("glance.svg")
    target.write_text(picture(DEFAULT_TERMINAL_THEME if light else DARK), "utf-8")
