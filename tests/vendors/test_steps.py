"""What the examples cannot show of the steps that are code."""

import hashlib
import hmac
import json
import shutil
import sqlite3
import ssl
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tokenops.pipelines.vendors import app_logins
from tokenops.pipelines.vendors.definition import load
from tokenops.pipelines.vendors.outcome import Credential
from tokenops.pipelines.vendors.steps import rpc
from vendors.examples import EXAMPLES, Vendor, set_up

BEDROCK = "bedrock-cost-explorer"


def test_the_signature_for_aws_covers_what_is_sent(vendor, home, monkeypatch):
    set_up(case := EXAMPLES[BEDROCK][0], home, monkeypatch)

    vendor.play(BEDROCK, case)

    [sent] = vendor.received
    names = "content-type;host;x-amz-date;x-amz-security-token;x-amz-target"
    lines = [f"{name}:{sent.headers[name]}" for name in names.split(";")]
    request = "\n".join(["POST", "/", "", *lines, "", names, hashlib.sha256(sent.body).hexdigest()])
    stamp = sent.headers["X-Amz-Date"]
    scope, key = f"{stamp[:8]}/us-east-1/ce/aws4_request", b"AWS4SECRET"
    text = f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    assert sent.headers["Authorization"] == (
        f"AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/{scope}, "
        f"SignedHeaders={names}, Signature={key.hex()}"
    )


def test_without_botocore_the_extra_is_named(vendor, home, monkeypatch):
    set_up(case := EXAMPLES[BEDROCK][0], home, monkeypatch)
    monkeypatch.setitem(sys.modules, "botocore", None)

    outcome = vendor.play(BEDROCK, case)

    assert (outcome.state, vendor.received) == ("not_installed", [])
    assert "needs the extra `aws`" in outcome.detail


def test_a_lapsed_aws_sign_in_is_not_renewed(vendor, home, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{vendor.server_port}")
    (cache := home / ".aws/sso/cache").mkdir(parents=True)
    monkeypatch.setattr("botocore.tokens.SSOTokenProvider._SSO_TOKEN_CACHE_DIR", str(cache))
    (home / ".aws/config").write_text(
        "[default]\nsso_session = s\nsso_account_id = 111122223333\nsso_role_name = r\n"
        "[sso-session s]\nsso_start_url = https://sso.example/\nsso_region = us-east-1\n"
    )
    token = dict.fromkeys(["accessToken", "refreshToken", "clientId", "clientSecret"], "old")
    token |= {"expiresAt": "2020-01-01T00:00:00Z", "registrationExpiresAt": "2099-01-01T00:00:00Z"}
    (file := cache / f"{hashlib.sha1(b's').hexdigest()}.json").write_text(json.dumps(token))
    renewed = (200, {}, b'{"accessToken":"new","expiresIn":3600}')

    outcome = vendor.read(load(BEDROCK), Credential(), [renewed])

    assert (outcome.state, vendor.received) == ("refused", [])
    assert "aws sso login" in outcome.detail
    assert json.loads(file.read_text()) == token


def test_codex_is_greeted_before_it_is_asked(vendor, home, monkeypatch):
    (program := home / "codex").write_text(f"""#!/bin/sh
read -r a; echo '{{"id":1,"result":{{}}}}'
read -r b; read -r c; printf '%s\\n' "$a" "$b" "$c" > '{home}/heard'
echo '{{"id":2,"result":{{"rateLimits":{{"primary":{{"usedPercent":5}}}}}}}}'
""")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(home))

    outcome = vendor.read(load("codex-app-server"), Credential(), [])

    heard = [json.loads(line) for line in (home / "heard").read_text().splitlines()]
    assert [(each.get("id"), each["method"]) for each in heard] == [
        (1, "initialize"),
        (None, "initialized"),
        (2, "account/rateLimits/read"),
    ]
    assert heard[2]["params"] == {"excludeResetCreditDetails": True}
    assert [figure.used_percent for figure in outcome.figures] == [5]


def test_an_actions_id_is_kept_for_the_next_poll(vendor, home, monkeypatch):
    set_up(case := EXAMPLES["museai-web"][0], home, monkeypatch)
    vendor.play("museai-web", case)

    outcome = vendor.play("museai-web", case, [case.call[-1].answer])

    [sent] = vendor.received
    sent.check(case.call[-1])
    assert outcome.figures == case.figures


def test_kiros_token_and_profile_come_from_its_database(home):
    (path := home / ".local/share/kiro-cli/data.sqlite3").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            create table auth_kv (key, value); create table state (key, value);
            insert into auth_kv values ('other', '{"access_token":"no"}'),
              ('kirocli:odic:token', '{"access_token":"SECRET"}');
            insert into state values ('api.codewhisperer.profile', cast('{"arn":"arn:1"}' as blob));
        """)

    assert app_logins.from_files(load("kiro-overage").app_login).token == "SECRET arn:1"


@pytest.mark.parametrize(("app", "state"), [("antigravity", "ok"), ("another", "not_installed")])
def test_a_running_language_server_is_found_and_asked_over_tls(
    app, state, vendor, home, monkeypatch
):
    """The stand-in holds the socket, and a thread of the test answers on it."""
    case = EXAMPLES["antigravity-local"][0]
    (program := home / "language_server_linux").symlink_to(shutil.which("sh"))
    command = [program, "-c", "echo; read -r _", "--app_data_dir", app, "--csrf_token", "SECRET"]
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{vendor.server_port}")
    with Vendor() as server:
        server.socket = _self_signed(home).wrap_socket(server.socket, server_side=True)
        server.answers = [case.call[0].answer]
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, pass_fds=[server.fileno()], **pipes) as process:
            process.stdout.readline()
            monkeypatch.setattr(rpc.psutil, "process_iter", lambda: [psutil.Process(process.pid)])
            outcome = vendor.read(load("antigravity-local"), Credential(), [])
        server.shutdown()

    found = state == "ok"
    assert (outcome.state, outcome.figures) == (state, case.figures * found)
    assert [each.headers["X-Codeium-Csrf-Token"] for each in server.received] == ["SECRET"] * found
    assert vendor.received == []


def _self_signed(home):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=app")
    years = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, *years)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (path := home / "app.pem").write_bytes(
        unsigned.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
