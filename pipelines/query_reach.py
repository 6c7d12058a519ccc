"""What a query can reach, by DuckDB's own parse of it, so that nothing else need be read."""

import json
from typing import Any, NamedTuple

import duckdb

PLAIN_SOURCES = {"BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST"}
SIDES = ("left", "right")
UNNAMED_COLUMNS = {"STAR", "POSITIONAL_REFERENCE"}


class Reach(NamedTuple):
    views: set[str] | None  # None when it may reach one that it does not select from
    by_name: bool  # whether it spells out every column that it reads


def reach_of(database: duckdb.DuckDBPyConnection, query: str) -> Reach:
    nodes: list[dict[str, Any]] = []
    [(tree,)] = database.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    json.loads(tree, object_hook=lambda node: nodes.append(node) or node)
    sources = [node["from_table"] for node in nodes if "from_table" in node]
    sources += [node[side] for node in nodes if node.get("type") == "JOIN" for side in SIDES]
    # A PIVOT does not parse as one SELECT, and so has no sources.
    if not sources or any(each["type"] not in PLAIN_SOURCES for each in sources):
        return Reach(None, by_name=False)
    tables = [each for each in sources if each["type"] == "BASE_TABLE"]
    whole_rows = {each[key].lower() for each in tables for key in ("table_name", "alias")}
    unnamed = any(
        node.get("class") in UNNAMED_COLUMNS
        or node.get("ref_type") == "NATURAL"
        or node.get("column_name_alias")  # renames columns by their places
        or (node.get("class") == "COLUMN_REF" and node["column_names"][-1].lower() in whole_rows)
        for node in nodes
    )
    return Reach({each["table_name"].lower() for each in tables}, by_name=not unnamed)
