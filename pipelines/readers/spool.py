"""TokenOps' own spool: each line is a row of the table that it names."""

from typing import Any

import msgspec

from .lines import LineReader, decoder
from .rows import TABLES, Rows

MOST = 10**15  # of any whole number, so that none overflows its column


class Whose(msgspec.Struct):
    """A line that is about an agent's session says so. Other lines are TokenOps' own."""

    harness: str = ""
    source: str = ""
    account: str = ""
    session_id: str = ""
    directory: str | None = None
    subagent_id: str | None = None
    workflow_id: str | None = None


class Spool(LineReader):
    kinds = set(TABLES)
    needles = (b"{",)
    usage = everything = decoder(dict[str, Any])

    def take(self, line: dict[str, Any], rows: Rows) -> None:
        self.opened_at, table = 0, str(line.get("type"))
        if table not in TABLES:
            return  # from a newer version
        try:
            scope = _scope(msgspec.convert(line, Whose), rows)
            row = msgspec.convert(line | {"scope": scope}, TABLES[table])
        except msgspec.ValidationError:
            row = None
        if row and all(0 <= n <= MOST for n in msgspec.structs.astuple(row) if type(n) is int):
            getattr(rows, table)[row.id] = row
        else:
            rows.damaged += 1


def _scope(whose: Whose, rows: Rows) -> int:
    own = rows.origin
    rows.origin = (
        whose.harness or own[0],
        whose.source or own[1],
        whose.account or own[2],
        *own[3:],
    )
    ids = whose.subagent_id, whose.workflow_id
    scope = rows.scope(whose.session_id, None, whose.directory, None, *ids)
    rows.origin = own
    return scope


read = Spool.read
