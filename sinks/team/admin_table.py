"""Every `team admin` command that is one request. Every command line loads this, so it is data."""

from typing import Any, Literal, NamedTuple

Role = Literal["member", "lead", "admin", "owner"]  # the wire's would load msgspec for --help
REQUIRED: Any = ...


class Input(NamedTuple):
    """An option if it is typed with dashes. It fills `{field}` in the route, or else the body."""

    typed: str
    field: str
    help: str
    default: Any = REQUIRED
    kind: Any = str


class Request(NamedTuple):
    summary: str
    route: str  # with its method
    inputs: tuple[Input, ...] = ()
    columns: str = ""  # of a listing
    says: str = ""  # filled in from the inputs and the reply; without it, the reply is shown
    fixed: dict[str, Any] = {}
    by_a_person: bool = False  # it could lift a limit on the agent that runs it


MEMBER = Input("member", "member", "A member's name or id.")
APPROVAL = Input("id", "id", "The bnd-… id.")
ADMIN = {
    "teams": Request("List the teams.", "GET teams", columns="id name members"),
    "create-team": Request(
        "Add a team.",
        "POST teams",
        (Input("name", "name", "The team's name."),),
        says="Added the team {name}.",
    ),
    "invite": Request(
        "Make an invite, for one person.",
        "POST invites",
        (
            Input("team", "team", "The team's name or id."),
            Input("--role", "role", "The role that they get.", "member", Role),
            Input("--ttl-hours", "ttl_hours", "How long it lasts, up to 720.", 168, int),
            Input("--email", "email", "Who it is for. Only admins see it.", None),
        ),
        says="Send them this command. It works once, until {expires_at}.\n{join}",
    ),
    "members": Request("List the members.", "GET members", columns="id name role teams email"),
    "remove": Request(
        "Remove a member, and erase their figures.",
        "DELETE members/{member}",
        (MEMBER,),
        says="Removed {member}, and erased their figures.",
    ),
    "role": Request(
        "Change a member's role.",
        "PUT members/{member}/role",
        (MEMBER, Input("role", "role", "The new role.", kind=Role)),
        says="{member} is now {role}.",
    ),
    "grants": Request(
        "List who may see individuals' figures.",
        "GET grants",
        columns="id name scope reason revoked_at",
    ),
    "grant": Request(
        "Let a lead or an admin see individuals' figures.",
        "POST grants",
        (
            Input("member", "grantee_id", "Who may see them: a name or an id."),
            Input("--reason", "reason", "Why. Everyone it covers can read this."),
            Input("--team", "team", "Only this team's. Else everyone's.", None),
        ),
        says="{name} may now see the figures of {scope}, who are told so. The grant is {id}.",
    ),
    "revoke": Request(
        "End a grant.",
        "DELETE grants/{id}",
        (Input("id", "id", "The grant's id."),),
        says="Revoked {id}.",
    ),
    "billing": Request("Show the seats in use.", "GET billing"),
    "audit": Request(
        "List what was changed, and by whom.", "GET audit", columns="at actor action subject detail"
    ),
    "settings": Request("Show the smallest group and the retention.", "GET settings"),
    "set": Request(
        "Change the smallest group or the retention.",
        "PUT settings",
        (
            Input("--min-group-size", "min_group_size", "Fewest people in a total.", None, int),
            Input("--retention-days", "retention_days", "How long figures are kept.", None, int),
        ),
    ),
    "boundaries": Request(
        "List the organisation's boundaries.",
        "GET boundaries",
        columns="name action when require stage",
    ),
    "set-boundaries": Request(
        "Replace the organisation's boundaries.",
        "PUT boundaries",
        (Input("file", "rules", "A YAML file with a `boundaries` list, as in the config."),),
        says="Set. Each machine's daemon fetches them within 5 minutes.",
        by_a_person=True,
    ),
    "approvals": Request(
        "List the steps that wait for an approver.",
        "GET approvals",
        columns="id requester rule figures decision",
    ),
    "approve": Request(
        "Let one step past a boundary.",
        "POST approvals/{id}",
        (APPROVAL,),
        says="Approved {id}.",
        fixed={"decision": "approved"},
        by_a_person=True,
    ),
    "deny": Request(
        "Refuse that step.",
        "POST approvals/{id}",
        (APPROVAL,),
        says="Denied {id}.",
        fixed={"decision": "denied"},
    ),
}
