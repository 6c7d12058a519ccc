"""Which key is used for which vendor, and which programs may be started."""

import base64
import json
import os

import pytest
from msgspec import structs

from support import NOW
from tokenops.pipelines.vendors.credentials import Finder, in_use
from tokenops.pipelines.vendors.definition import load, sources
from tokenops.pipelines.vendors.names import name_of
from tokenops.pipelines.vendors.sessions import from_request
from tokenops.reports.vendors.changes import enable
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import UsageError

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
AUTH, OPENCODE = ".local/share/opencode/auth.json", ".config/opencode/opencode.jsonc"
SIGNED_IN = {AUTH: {"deepseek": {"type": "api", "key": "k"}}}
ENV = {"DEEPSEEK_API_KEY": "k"}
DEEPSEEK, GATEWAY = (
    [("deepseek-account", "k", "")],
    [("litellm-account", "k", "https://llm.example")],
)


def write(home, files):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))


def claude(url):
    return {CLAUDE: {"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "k"}}}


def codex(url):
    return {CODEX: f'[model_providers.x]\nbase_url = "{url}"\nenv_key = "DEEPSEEK_API_KEY"'}


def opencode(**options):
    return {OPENCODE: "// mine\n" + json.dumps({"provider": {"deepseek": {"options": options}}})}


def found(*tags):
    used = (each for each in in_use() if each.source.tag in tags)
    return [(each.source.tag, each.credential.secret, each.credential.base_url) for each in used]


KEYS = {
    "a variable": (ENV, {}, DEEPSEEK),
    "a variable beside another address": (ENV | {"DEEPSEEK_BASE_URL": "https://x.example"}, {}, []),
    "Claude Code at the vendor": ({}, claude("https://api.deepseek.com/anthropic"), DEEPSEEK),
    "Claude Code at its own address": ({}, claude("https://u:p@llm.example/v1?a=b"), GATEWAY),
    "Claude Code at Anthropic": ({}, claude("https://api.anthropic.com"), []),
    "Claude Code at our proxy": ({}, claude("http://127.0.0.1:7878/anthropic"), []),
    "a host that only starts alike": (
        {},
        claude("https://api.deepseek.com.example"),
        [("litellm-account", "k", "https://api.deepseek.com.example")],
    ),
    "Codex at the vendor": (ENV, codex("https://api.deepseek.com/v1"), DEEPSEEK),
    "the vendor's variable, used for a gateway": (ENV, codex("https://llm.example/v1"), GATEWAY),
    "opencode's stored key": ({}, SIGNED_IN, DEEPSEEK),
    "opencode's sign-in is no key": ({}, {AUTH: {"deepseek": {"type": "oauth", "key": "k"}}}, []),
    "opencode's key, moved": ({}, SIGNED_IN | opencode(baseURL="https://llm.example"), GATEWAY),
    "opencode moved, with the variable": (ENV, opencode(baseURL="https://llm.example"), []),
    "opencode moved to who knows where": ({}, SIGNED_IN | opencode(baseURL="{env:UNSET}"), []),
    "the vendor's variable, holding another platform's key": (
        ENV,
        {AUTH: {"deepseek-cn": {"type": "api", "key": "k"}}},
        [],
    ),
    "the same key in the variable and in opencode": (ENV, SIGNED_IN, DEEPSEEK),
    "opencode naming a variable": ({"MINE": "k"}, opencode(apiKey="{env:MINE}"), DEEPSEEK),
    "damaged settings": ({}, {CLAUDE: {"env": 1}, CODEX: "[", AUTH: "[]", OPENCODE: "{"}, []),
    "an app's sign-in, not granted": (
        {},
        {".local/share/kilo/auth.json": {"kilo": {"access": "k"}}},
        [],
    ),
    "an ordinary key is no admin key": ({"OPENAI_API_KEY": "k"}, {}, []),
    "accounts turned off": (ENV | {"TOKENOPS_VENDOR_USAGE_ACCOUNTS_ENABLED": "false"}, {}, []),
}


@pytest.mark.parametrize(("env", "files", "expected"), KEYS.values(), ids=KEYS)
def test_a_key_is_for_the_address_it_was_found_with(home, monkeypatch, env, files, expected):
    write(home, files)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert found("deepseek-account", "litellm-account", "kilo-account", "openai-admin") == expected


@pytest.mark.parametrize(
    ("env", "files", "address"),
    [
        ({"HF_TOKEN": "k"}, {}, ""),
        ({"HF_TOKEN": "k", "HF_ENDPOINT": "https://hub.example/"}, {}, "https://hub.example"),
        ({}, claude("https://router.huggingface.co/v1"), ""),
    ],
)
def test_a_hugging_face_token_is_for_the_hub_unless_another_is_named(
    home, monkeypatch, env, files, address
):
    write(home, files)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert found("huggingface-account", "litellm-account") == []
    enable("huggingface", on=True, actor="cli")
    assert found("huggingface-account", "litellm-account") == [
        ("huggingface-account", "k", address)
    ]


# By the vendors' descriptions these open an account or an organisation, not only its models.
GENERAL_PURPOSE = {
    "huggingface-account": ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"],
    "gitkraken-account": ["GITKRAKEN_API_TOKEN"],
    "grok-account": ["GROK_OAUTH_TOKEN"],
    "nous-account": ["NOUS_PORTAL_ACCESS_TOKEN"],
    "stepfun-account": ["STEPFUN_TOKEN"],
    "openai-admin": ["OPENAI_ADMIN_KEY"],
    "zenmux-account": ["ZENMUX_MANAGEMENT_API_KEY"],
    "alibaba-web": ["ALIBABA_CODING_PLAN_COOKIE"],
    "longcat-account": ["LONGCAT_MANUAL_COOKIE"],
    "manus-account": ["MANUS_SESSION_TOKEN", "MANUS_COOKIE"],
    "perplexity-account": ["PERPLEXITY_COOKIE", "PERPLEXITY_SESSION_TOKEN"],
    "qwencloud-web": ["QWEN_CLOUD_COOKIE"],
    "sakana-web": ["SAKANA_COOKIE"],
}


def test_with_every_variable_set_only_keys_for_a_model_api_are_used(monkeypatch):
    parts = [part for each in sources() for part in (each.key, each.session) if part]
    variables = {name for part in parts for name in part.env if not name.startswith("TOKENOPS_")}
    for name in {*variables, "GITHUB_TOKEN", "GH_TOKEN", "AWS_ACCESS_KEY_ID", "AWS_PROFILE"}:
        monkeypatch.setenv(name, "k")

    used = [each for each in in_use() if not each.source.is_on_disk]

    assert {each.credential.origin for each in used} >= {"DEEPSEEK_API_KEY", "OPENROUTER_API_KEY"}
    for each in used:
        assert each.source.tag not in GENERAL_PURPOSE
        assert each.credential.origin.endswith("_API_KEY")
        assert not each.source.key.admin


@pytest.mark.parametrize(("tag", "variables"), GENERAL_PURPOSE.items(), ids=GENERAL_PURPOSE)
def test_a_general_purpose_credential_waits_to_be_enabled(monkeypatch, tag, variables):
    def sent_and_withheld():
        for name in variables:
            with monkeypatch.context() as patch:
                patch.setenv(name, "k")
                finder = Finder()
                yield len(finder.accesses(load(tag))), bool(finder.withheld(load(tag)))

    assert set(sent_and_withheld()) == {(0, True)}
    enable(name_of(tag), on=True, actor="cli")
    assert set(sent_and_withheld()) == {(1, False)}


def test_enabling_an_opt_in_source_starts_no_program_and_signs_nothing(home, monkeypatch):
    programs(home, monkeypatch, *{each.program for each in sources() if each.program})
    for tag in (*GENERAL_PURPOSE, "bedrock-cost-explorer"):
        enable(name_of(tag), on=True, actor="cli")
    assert [each.source.tag for each in in_use() if not each.source.is_on_disk] == []


def accesses(tag, like):
    """These rules go by the tag alone."""
    return Finder().accesses(structs.replace(load(like), tag=tag))


def programs(home, monkeypatch, *names):
    write(home, {f"bin/{name}": "#!/bin/sh\n" for name in names})
    for name in names:
        (home / "bin" / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_with_no_credential_no_host_or_program_is_asked(home, monkeypatch):
    programs(home, monkeypatch, "codex", "amp", "auggie", "kiro-cli", "coderabbit", "bl", "arkcli")
    write(home, {".codex/auth.json": {"OPENAI_API_KEY": "k", "tokens": {"account_id": "a"}}})
    asked = [request for each in in_use() for request in each.source.requests]
    assert [request for request in asked if request.url or request.run] == []


@pytest.mark.parametrize(("seconds_left", "lapsed"), [(3600, False), (59, True)])
def test_codex_is_started_only_while_its_sign_in_lasts(home, monkeypatch, seconds_left, lapsed):
    programs(home, monkeypatch, "amp")
    assert accesses("codex-app-server", like="amp-cli") == []
    claims = json.dumps({"exp": NOW.timestamp() + seconds_left}).encode()
    token = f"h.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.s"
    write(home, {".codex/auth.json": {"tokens": {"access_token": token}}})
    assert [bool(each.lapsed) for each in accesses("codex-app-server", like="amp-cli")] == [lapsed]


@pytest.mark.parametrize(
    ("helper", "run"),
    [
        ("/opt/fireconnect key export", [("/opt/fireconnect", "key", "export")]),
        ("fireconnect key export; other", []),
        ("vault read key", []),
        ("'", []),
    ],
)
def test_only_fireconnects_helper_is_run(home, helper, run):
    write(home, {CLAUDE: {"apiKeyHelper": helper}})
    assert [each.helper for each in accesses("fireworks-usage", like="deepseek-account")] == run


def test_a_second_profile_never_gets_the_first_ones_token(home, monkeypatch):
    edit_config({"vendor_usage.claude_code_oauth.enabled": True}, actor="cli")
    write(home, {".claude/.credentials.json": {"claudeAiOauth": {"accessToken": "first"}}})
    assert found("claude-code-oauth") == [("claude-code-oauth", "first", "")]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    write(home, {"work/.credentials.json": {"mcpOAuth": {}}})
    assert found("claude-code-oauth") == []


USAGE = "https://claude.ai/api/organizations/o/usage"


@pytest.mark.parametrize(
    "command",
    [
        "SECRET",
        f"curl '{USAGE}' -b 'sessionKey=SECRET",
        f"curl {USAGE} -b cf_clearance=SECRET",
        f"curl {USAGE} -b sessionKey=SECRET --data-raw x",
        f"curl {USAGE} -b sessionKey=SECRET -X PUT",
        "curl https://claude.ai/api/organizations/o/chat_conversations -b sessionKey=SECRET",
        "curl https://notclaude.ai/api/organizations/o/usage -b sessionKey=SECRET",
    ],
)
def test_another_request_is_refused_and_not_quoted(command):
    meter = load("claude-usage-meter")
    with pytest.raises(UsageError) as refusal:
        from_request(meter, meter.session, command)
    assert "SECRET" not in str(refusal.value)
