"""Sources that reports leave out unless asked. Options are checked before Polars loads."""

OPT_IN_SOURCES = frozenset({"mcp-session"})  # activity pings, which no model answered
CURSOR_SOURCE = "cursor-hook"  # Cursor has no transcript with usage: its hook spools each turn
