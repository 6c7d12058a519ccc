"""The team server's application in this process, with people put straight into its database."""

from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

from sqlalchemy.orm import Session

from support import NOW
from tokenops.server.team import tokens
from tokenops.server.team.models import Device, Member
from tokenops.server.team.organisation import found
from tokenops.settings import clock

URL = "https://team.test"
MONDAY = NOW.date() - timedelta(20)  # of a week that is due for release


class World:
    def __init__(self, engine, client):
        self.engine, self.client = engine, client

    def person(self, name, role="member", beside=None):
        """With one credential of each kind, whatever their role. Alone, they own a new one."""
        with Session(self.engine) as db, db.begin():
            member = Member(name=name, role=role)
            if beside:
                member.org_id, member.team_id = beside.org_id, beside.team_id
                db.add(member)
            else:
                found(db, f"org of {name}", member)
            db.flush()
            db.add(device := Device(member_id=member.id, name="laptop"))
            db.flush()
            return SimpleNamespace(
                id=member.id,
                org_id=member.org_id,
                team_id=member.team_id,
                device=tokens.issue(db, "device", member.id, device_id=device.id).text,
                **{k: tokens.issue(db, k, member.id).text for k in ("admin", "session", "link")},
            )

    def send(self, token, request, body=None, **more):
        """A route of the API has no leading slash. The token goes as bearer and as cookie."""
        method, route = request.split()
        headers = {"Authorization": f"Bearer {token}", "Cookie": f"tokenops_team={token}"}
        path = route if route[0] == "/" else f"/api/v1/{route}"
        headers |= {"Origin": URL} | more.pop("headers", {})
        return self.client.request(method, path, json=body, headers=headers, **more)

    def ok(self, token, request, body=None):
        reply = self.send(token, request, body)
        assert reply.status_code == 200, reply.text
        return reply.json()


def upload(*buckets, at=None):
    rows = [{"day": str(MONDAY), "repo": "app", "kind": "edit"} | each for each in buckets]
    days = sorted({row["day"] for row in rows})
    stamp = {"schema": 1, "batch_id": str(uuid4()), "computed_at": (at or clock.now()).isoformat()}
    return stamp | {"days": days, "buckets": rows}
