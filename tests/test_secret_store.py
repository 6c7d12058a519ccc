"""Secrets stay in their own file."""

import pytest

from support import tokenops
from tokenops.settings import secret_store
from tokenops.settings.config import config_path
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.secret_store import edit_secrets, secrets_under

SECRET = "open: sesame #1"


def get_secret(key):
    section, _, name = key.rpartition(".")
    return secrets_under(section).get(name)


def set_secret(key, value):
    return edit_secrets({key: value}, actor="cli")


def holders(home):
    files = (path for path in home.rglob("*") if path.is_file())
    return [path.name for path in files if b"sesame" in path.read_bytes()]


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({"otel.headers.X-Key": SECRET}, id="by its key"),
        pytest.param({"otel.headers": {"X-Key": SECRET}}, id="as a map"),
        pytest.param({"otel": {"enabled": True, "headers": {"X-Key": SECRET}}}, id="in a section"),
    ],
)
def test_a_secret_lands_in_one_private_file(home, changes):
    edit_config(changes, actor="cli")
    assert holders(home) == ["secrets.yaml"]
    assert secret_store.path().stat().st_mode & 0o777 == 0o600
    assert secrets_under("otel.headers") == {"x-key": SECRET}

    edit_config({"otel.interval": "5m"}, actor="cli")
    assert holders(home) == ["secrets.yaml"]
    edit_config(dict.fromkeys(changes), actor="cli")
    assert holders(home) == []


def test_it_is_read_from_standard_input_and_never_shown(home):
    config_path().parent.mkdir(parents=True)
    config_path().write_text("otel:\n  headers:\n    key: old sesame\n")
    told = tokenops("config", "set", "otel.headers.key", "-", stdin=SECRET + "\n").stdout
    shown = tokenops("config", "show").stdout
    assert get_secret("otel.headers.key") == SECRET
    assert holders(home) == ["secrets.yaml"]
    assert "key: '[redacted]'" in shown
    assert "sesame" not in told + shown
    assert "Removed otel.headers.key from ~/.config/tokenops/config.yaml." in told


def test_a_variable_outranks_the_file(monkeypatch):
    assert set_secret("vendor.x-key", "007")
    assert not set_secret("vendor.x-key", "007")
    assert get_secret("vendor.x-key") == "007"
    monkeypatch.setenv("TOKENOPS_VENDOR_X_KEY", "008")
    assert (get_secret("vendor.x-key"), secrets_under("vendor")) == ("008", {"x-key": "008"})
    assert set_secret("vendor.x-key", None)
    assert secret_store.stored() == {}


def test_a_refused_edit_stores_no_secret_and_a_loose_file_is_made_private(home):
    with pytest.raises(UsageError):
        edit_config({"otel": {"interval": "soon", "headers": {"key": SECRET}}}, actor="cli")
    assert holders(home) == []
    set_secret("a", "1")
    secret_store.path().chmod(0o644)
    set_secret("b", "2")
    assert secret_store.path().stat().st_mode & 0o777 == 0o600


def test_a_broken_file_is_named_but_not_quoted():
    set_secret("a", "1")
    secret_store.path().write_text('a: "sesame\n')
    with pytest.raises(TokenOpsError, match=r"secrets\.yaml, line \d+: this is not YAML") as raised:
        set_secret("b", "2")
    assert "sesame" not in str(raised.value)
