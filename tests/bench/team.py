"""A day's uploads from 5,000 machines, and views of their last 90 days, on SQLite."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from runpy import run_path
from uuid import uuid4

from measure import row
from sqlalchemy import insert
from sqlalchemy.orm import Session

from tokenops.server.team import tokens
from tokenops.server.team.cells import monday_of
from tokenops.server.team.database import address, connect
from tokenops.server.team.models import Device, Member, Team, Week
from tokenops.server.team.organisation import found
from tokenops.server.team.serve import chores
from tokenops.settings.team_wire import FIGURES

MACHINES, TEAMS, KINDS = 5_000, 100, ("edit", "lookup")
NOW = datetime.now(UTC)
DAYS = [day for back in range(90) if (day := NOW.date() - timedelta(back)).weekday() < 5]


def history(path):
    """Fill the database with earlier working days, release them, and return the credentials."""
    engine = connect(address(path))
    with Session(engine) as db, db.begin():
        found(db, "bench", owner := Member(name="owner"))
        org, ids = {"org_id": owner.org_id}, list(map(str, range(MACHINES)))
        db.execute(insert(Team), [org | {"id": n, "name": f"t{n}"} for n in ids[:TEAMS]])
        people = [{"id": n, "name": n, "team_id": str(int(n) % TEAMS)} for n in ids]
        db.execute(insert(Member), [each | org | {"role": "member"} for each in people])
        db.execute(insert(Device), [{"id": n, "member_id": n, "name": n} for n in ids])
        db.execute(insert(Week), [org | {"monday": day} for day in set(map(monday_of, DAYS))])
        db.connection().connection.executemany(
            f"INSERT INTO buckets VALUES (?, ?, ?, ?{', 7' * len(FIGURES)})",
            ((n, str(day), f"r{int(n) % 300}", k) for n in ids for day in DAYS for k in KINDS),
        )
        credentials = [tokens.issue(db, "device", n, device_id=n).text for n in ids]
    chores(engine)
    engine.dispose()
    return credentials


def team(bench=None):
    plane = run_path(str(Path(__file__).parents[1] / "team/plane.py"))["plane"]
    with tempfile.TemporaryDirectory() as folder:
        credentials = history(path := os.path.join(folder, "team.db"))
        with plane(Path(folder), database=path) as server:
            client, days = server.browser(), [str(day) for day in DAYS[:10]]
            buckets = [{"day": d, "repo": "r", "kind": k, "turns": 7} for d in days for k in KINDS]
            body = {"schema": 1, "computed_at": NOW.isoformat(), "days": days, "buckets": buckets}

            def send(method, route, token, **more):
                headers = {"Authorization": f"Bearer {token}"}
                reply = client.request(method, f"/api/v1/{route}", headers=headers, **more)
                return reply.raise_for_status()

            def upload(token):
                return send("POST", "ingest", token, json=body | {"batch_id": str(uuid4())})

            started = time.perf_counter()
            with ThreadPoolExecutor(4) as pool:
                accepted = sum(each.json()["accepted"] for each in pool.map(upload, credentials))
            taken = time.perf_counter() - started
            assert accepted == MACHINES * len(buckets)
            rate = f"{MACHINES / taken:.0f} a second"
            row("team server: 5,000 machines upload", f"{taken:.0f} s", "", rate, None, True)
            for view in ("by=team&period=week", "by=team&period=day", "by=repo&period=day"):
                replies = [send("GET", f"aggregates?{view}", credentials[0]) for _ in range(5)]
                ms = statistics.median(each.elapsed.total_seconds() for each in replies) * 1000
                rows = f"{len(replies[0].json()['rows']):,} rows"
                row(f"team server: 90 days, `{view}`", f"{ms:.0f} ms", rows, "", "300 ms", ms < 300)


if __name__ == "__main__":
    team()
