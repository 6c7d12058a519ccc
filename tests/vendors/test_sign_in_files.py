"""Where each definition finds the token in another app's own file."""

import base64
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tokenops.pipelines.vendors.access import from_app
from tokenops.pipelines.vendors.choices import choices
from tokenops.pipelines.vendors.definition import load


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


def cline(token):
    return {"providers": {"cline": {"settings": {"auth": {"accessToken": token}}}}}


CLINE, CODEBUFF = ".cline/data/settings/providers.json", ".config/manicode/credentials.json"
OLD_GROK = {"https://accounts.x.ai/sign-in": {"key": "old"}}
LIVE = jwt(sub="auth0|user_1", exp=4_000_000_000)
FILES = [
    ("clinepass-account", CLINE, cline("t"), "workos:t"),
    ("clinepass-account", CLINE, cline("workos:t"), "workos:t"),
    ("clinepass-account", CLINE, cline(""), None),
    ("codebuff-account", CODEBUFF, {"default": {"authToken": "t"}, "authToken": "old"}, "t"),
    ("codebuff-account", CODEBUFF, {"authToken": "old"}, "old"),
    ("factory-account", ".factory/.env", 'OTHER=1\nexport FACTORY_API_KEY="fk-t"\n', "fk-t"),
    (
        "github-copilot",
        ".copilot/hosts.json",
        {"a": {"oauth_token": ""}, "b": {"oauth_token": "t"}},
        "t",
    ),
    ("grok-account", ".grok/auth.json", OLD_GROK | {"https://auth.x.ai::id": {"key": "t"}}, "t"),
    ("grok-account", ".grok/auth.json", OLD_GROK, "old"),
    ("huggingface-account", ".cache/huggingface/token", "hf_t\n", "hf_t"),
    (
        "muse-account",
        ".config/muse/auth.json",
        {"providers": {"meta": {"access_token": "dca:t"}}},
        "dca:t",
    ),
    ("nous-account", ".hermes/auth.json", {"providers": {"nous": {"access_token": LIVE}}}, LIVE),
    ("nous-account", ".hermes/shared/nous_auth.json", {"access_token": LIVE}, LIVE),
]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def found(tag, **values):
    chosen = choices(tag)
    return from_app(load(tag), replace(chosen, values=chosen.values | values))


@pytest.mark.parametrize(("tag", "file", "content", "token"), FILES)
def test_the_token_is_taken_from_its_place_in_the_file(home, tag, file, content, token):
    write(home / file, content)

    access = found(tag)

    assert (access and access.credential.secret) == token


def test_a_lapsed_token_is_marked_as_such(home):
    write(home / ".hermes/auth.json", {"access_token": jwt(exp=1_000_000_000)})

    assert "expired" in found("nous-account").lapsed


def test_cursors_cookie_is_made_of_the_editors_token_and_its_subject(home):
    write(path := home / ".config/Cursor/User/globalStorage/state.vscdb", "")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE ItemTable (key, value)")
        database.execute("INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', ?)", [LIVE])

    assert found("cursor-web").credential.secret == f"WorkosCursorSessionToken=user_1%3A%3A{LIVE}"


def test_a_sign_in_goes_to_the_address_that_the_user_gave(home, monkeypatch):
    write(home / ".cache/huggingface/token", "hf_t")
    monkeypatch.setenv("HF_ENDPOINT", "https://hub.example")

    assert found("huggingface-account").credential.base_url == "https://hub.example"
    chosen = found("huggingface-account", base_url="https://own.example")
    assert chosen.credential.base_url == "https://own.example"
