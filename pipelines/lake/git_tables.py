"""The tables that come from repositories, not from transcripts, and so have no session."""

import polars as pl

from ..frames import TIME

# `source`, `directory` and `repository` are what `retention` and `lake forget` go by.
_WHERE = {"time": TIME, **dict.fromkeys(("source", "directory", "repository"), pl.String())}
GIT_SCHEMAS = {
    "commits": pl.Schema(
        {
            "commit_id": pl.String(),
            **_WHERE,
            "authored_at": TIME,
            **dict.fromkeys(("hash", "change", "subject", "author"), pl.String()),
            **dict.fromkeys(("branch", "worktree", "merged_by"), pl.String()),
            **dict.fromkeys(("yours", "amended", "merge", "reachable", "landed"), pl.Boolean()),
            "pull": pl.Int64(),
            "files": pl.List(pl.String()),
        }
    ),
    "placements": pl.Schema(
        {"placement_id": pl.String(), **_WHERE, "change": pl.String(), "basis": pl.String()}
    ),
}
