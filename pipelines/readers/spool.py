"""TokenOps' own spool: each line is a row of the table that it names."""

from typing import Any

import msgspec

from ...settings import paths
from .agent import Agent
from .lines import LineReader, decoder
from .rows import TABLES, Rows


class Spool(LineReader):
    kinds = set(TABLES)
    needles = (b"{",)
    usage = everything = decoder(dict[str, Any])

    def take(self, line: dict[str, Any], rows: Rows) -> None:
        self.opened_at, table = 0, str(line.get("type"))
        if table not in TABLES:
            return  # from a newer version
        scope = rows.scope("", None, None)
        try:
            row = msgspec.convert(line | {"scope": scope}, TABLES[table])
        except msgspec.ValidationError:
            rows.damaged += 1
        else:
            getattr(rows, table)[row.id] = row


AGENT = Agent(
    harness="tokenops",
    label="TokenOps",
    source="spool",
    roots=lambda: [paths.data_dir() / "spool"],
    pattern=r"\.jsonl$",
    read=Spool.read,
)
