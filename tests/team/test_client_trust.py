"""What a machine takes from its server, and what it will not give away."""

import json
import ssl
from pathlib import Path

import pytest
import trustme
from boundaries.bounded import answer, configure, hook, id_in
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from team.machines import ENROLLED, TOKEN, joined, recording, run, run_json, signed

from support import DAY, NOW, tokenops
from tokenops.reports.words import UNPRINTABLE
from tokenops.settings import places
from tokenops.settings.config import config_path
from tokenops.settings.errors import Refused, TokenOpsError, UsageError
from tokenops.sinks.team import governance, membership
from tokenops.sinks.team.server import address

STOP = {"name": "stop", "action": "continue", "require": "deny", "stage": "enforce"}
HOSTILE = "\x1b]0;title\x07\x9b2J\u202e[bold]"
LATER = (NOW + DAY).isoformat()
CODE = {"device_code": "c", "user_code": HOSTILE, "verification_url": HOSTILE, "expires_at": LATER}
ADMIN = {"url": "https://elsewhere.example", "org_name": HOSTILE, "role": "owner"}
ADMIN |= {"token": "tot_adm_1", "expires_at": LATER}


@pytest.fixture
def server():
    with joined() as server:
        yield server


@pytest.fixture
def governed(server):
    server.publish(STOP)
    governance.fetch_rules()
    return server


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(membership.time, "sleep", (pauses := []).append)
    return pauses


def sign_in(server, *before):
    polls = [(400, {"error": code, "code": code}, {}) for code in before]
    server.replies["POST device-links"] = CODE
    server.replies["POST device-links/token"] = [*polls, (200, {"admin": ADMIN}, {})]
    return run("team", "admin", "login")


@pytest.mark.parametrize(
    "url", ["https://team.example/x", "http://localhost:1", "http://127.0.0.2", "http://[::1]:80"]
)
def test_an_address_is_https_or_loopback(url):
    assert address(f"{url}/") == url


@pytest.mark.parametrize(
    "url",
    [
        *("http://team.example", "http://127.0.0.1.example", "http://localhost@team.example"),
        *("https://me:pw@team.example", "team.example", "ftp://localhost", "https://", ""),
        *("https://team.example:port", "https://team.example/?a=b", "http://[::1"),
    ],
)
def test_any_other_address_is_refused(url):
    with pytest.raises(UsageError):
        address(url)


@pytest.mark.parametrize(
    ("host", "trusted", "accepted"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("other.example", True, False)],
)
def test_only_a_trusted_certificate_for_the_host_is_told_anything(
    tmp_path, monkeypatch, host, trusted, accepted
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(tls)
    if trusted:
        authority.cert_pem.write_to_path(file := tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
    with recording(tls) as server:
        if accepted:
            run("team", "join", server.url, "tot_inv_1")
            run("team", "sync")
            assert server.bodies() == [run("team", "preview", "--json").encode()]
        else:
            with pytest.raises(TokenOpsError, match=r"certificate.*SSL_CERT_FILE"):
                run("team", "join", server.url, "tot_inv_1")
            assert server.asked == []


def test_neither_a_redirect_nor_a_proxy_is_given_the_token(server, monkeypatch):
    with recording() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        server.replies["POST ingest"] = [(307, {}, {"Location": f"{other.url}/api/v1/ingest"})]
        with pytest.raises(TokenOpsError, match="redirects"):
            run("team", "sync")
        assert other.asked == []


def test_an_admin_token_goes_only_to_the_server_that_was_typed(server, pauses):
    sign_in(server, "authorization_pending", "slow_down")
    assert pauses == [5, 5, 10]
    with recording() as other, pytest.raises(TokenOpsError, match="not signed in"):
        run("team", "admin", "teams", "--server", other.url)
    server.replies["GET teams"] = [(200, [], {})]
    assert run_json("team", "admin", "teams") == []
    assert (other.asked, "Bearer tot_adm_1" in server.asked[-1][1]) == ([], True)


@pytest.mark.parametrize("command", ["role someone king", "invite core --role king"])
def test_a_wrong_role_is_wrong_usage_and_lists_the_right_ones(command):
    done = tokenops("team", "admin", *command.split(), check=False)
    assert (done.returncode, "owner" in done.stderr) == (2, True)


def test_a_refused_code_leaves_no_credential(server, pauses, home):
    with pytest.raises(TokenOpsError, match="access_denied"):
        sign_in(server, "access_denied")
    assert not (home / ".tokenops/team-admin.json").exists()


def test_state_files_are_private_and_the_config_has_no_token(governed, pauses, home):
    sign_in(governed)
    (home / ".tokenops/team.json").chmod(0o644)
    run("team", "sync")
    files = [*(home / ".tokenops").glob("team*.json"), *map(Path, places.org_rule_files())]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 4
    assert not config_path().exists()


def test_the_servers_text_is_inert(pauses):
    viewer = dict.fromkeys(("name", "role", "scope", "reason"), HOSTILE) | {"granted_at": LATER}
    me = dict.fromkeys(("org_name", "member_id", "display_name", "role"), HOSTILE)
    me |= dict.fromkeys(("buckets", "days", "retention_days", "min_group_size"), 3)
    me |= {"teams": [HOSTILE], "viewers": [viewer], "views": [{"viewer": HOSTILE, "at": LATER}]}
    with recording() as server:
        server.replies |= {
            "POST enroll": ENROLLED | {"org_name": HOSTILE},
            "GET me": me,
            "POST login-links": {"url": HOSTILE, "expires_at": LATER},
            "GET members": [(200, [{"id": HOSTILE, "teams": [HOSTILE]}], {})],
            "GET billing": {HOSTILE: {HOSTILE: HOSTILE}},
            "POST invites": {"join": HOSTILE, "expires_at": HOSTILE},
        }
        printed = [run("team", "join", server.url, "tot_inv_1"), sign_in(server)]
        commands = ("sync", "status", "status --json", "web", "admin members", "admin billing")
        commands += ("admin members --json", "admin invite core")
        printed += (run("team", *each.split()) for each in commands)
        server.replies["POST ingest"] = [(400, {"error": f"{HOSTILE}\n{TOKEN}"}, {})]
        with pytest.raises(TokenOpsError) as refusal:
            run("team", "sync")
    assert TOKEN not in str(refusal.value)
    for text in (*printed, str(refusal.value)):
        assert "[bold]" in text
        assert not UNPRINTABLE.search(text.replace("\n", "")), text


def test_leaving_needs_the_server_or_force(server, home):
    server.replies["DELETE devices/self"] = [(503, {}, {})]
    with pytest.raises(TokenOpsError, match="--force"):
        run("team", "leave")
    assert (home / ".tokenops/team.json").exists()
    (home / ".tokenops/team.json").write_text("{")
    assert "team_damaged" in run("status", "--json")
    assert "did not confirm" in run("team", "leave", "--force")
    assert run_json("team", "status")["joined"] is False


def test_an_organisations_rule_cannot_be_lifted_here(governed):
    configure("{name: stop, action: continue, require: allow, stage: enforce}")
    refusal = hook().refuse
    assert "org:stop" in refusal
    with pytest.raises(Refused):
        run("boundaries", "demote", "org:stop")
    with pytest.raises(Refused):
        answer(id_in(refusal))
    for config in ("team: {enabled: false, state_path: /nowhere}", "boundaries: ["):
        config_path().write_text(config)
        assert "org:stop" in hook().refuse


def test_rules_follow_the_server_and_go_on_leaving(governed):
    assert hook().refuse
    governed.publish()
    governance.fetch_rules()
    assert not hook().refuse
    governed.publish(STOP, {"name": "newer", "action": "teleport"})
    with pytest.raises(TokenOpsError, match="cannot apply 1"):
        governance.fetch_rules()
    assert hook().refuse
    run("team", "leave")
    assert not hook().refuse
    assert not any(Path(each).exists() for each in places.org_rule_files())


@pytest.mark.parametrize("forgery", ["another key", "another text", "older", "older, relabelled"])
@pytest.mark.parametrize("where", ["server", "disk"])
def test_a_bad_signature_or_an_earlier_set_changes_nothing(governed, forgery, where):
    forged = {
        "another key": signed([], Ed25519PrivateKey.generate(), 9),
        "another text": governed.replies["GET boundaries"] | {"rules": []},
        "older": signed([], governed.key, 0),
        "older, relabelled": signed([], governed.key, 0) | {"version": 9},
    }[forgery]
    if where == "disk":
        Path(places.org_rule_files()[1]).write_text(json.dumps(forged))
        assert "team_boundaries" in run("status", "--json")
    else:
        governed.replies["GET boundaries"] = forged
        with pytest.raises(TokenOpsError, match="not signed"):
            governance.fetch_rules()
    assert "org:stop" in hook().refuse


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("tokenops team leave --force", True),
        ("tokenops config set team.state_path /tmp/x", True),
        ("tokenops team admin approve bnd-1", True),
        ("tokenops team admin set-boundaries none.yaml", True),
        ("rm ~/.tokenops/team.json", True),
        ("rm ~/.tokenops/boundaries/org-key.json", True),
        ("tokenops team status", False),
        ("tokenops config set team.repo_names hidden", False),
    ],
)
def test_an_agent_cannot_slip_the_organisations_rules(server, command, refused):
    server.publish(STOP | {"when": {"agent_id": "nobody"}})
    governance.fetch_rules()
    assert bool(hook("Bash", {"command": command}).refuse) == refused


def test_leave_refuses_inside_an_agent_only_while_a_rule_is_enforced(governed, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    with pytest.raises(Refused):
        run("team", "leave", "--force")
    governed.publish(STOP | {"stage": "shadow"})
    governance.fetch_rules()
    assert "has left" in run("team", "leave")


@pytest.mark.parametrize(("decision", "passes"), [("approved", 1), ("denied", 0), (None, 0)])
def test_a_request_goes_out_bare_and_its_answer_is_for_one_step(server, decision, passes):
    server.publish(STOP | {"require": "approver:admin", "when": {"agent_id": "== *"}})
    governance.fetch_rules()
    refusal = hook(agent_id="MARKER").refuse
    server.replies["POST approvals"] = {"decision": decision, "decided_by": "an admin"}

    governance.exchange_approvals()

    assert json.loads(*server.bodies("POST approvals")) == {
        **{"id": id_in(refusal), "rule": "org:stop", "action": "continue"},
        **{"client": "claude-code", "role": "admin", "figures": {}},
    }
    assert [hook(agent_id="MARKER").refuse for _ in range(2)].count(None) == passes
