"""The few paths that guards need, as text: importing pathlib would take half their time."""

import os


def home(*below: str) -> str:
    return os.path.normpath(os.path.join(os.path.expanduser("~"), *below))


def from_env(variable: str, default: str) -> str:
    """The path that a variable names. An empty variable counts as unset."""
    value = os.environ.get(variable)
    return os.path.abspath(os.path.expanduser(value)) if value else default


def data(*below: str) -> str:
    return home(".tokenops", *below)


def org_rule_files() -> tuple[str, str]:
    """The organisation's pinned key, and its signed boundaries."""
    return data("boundaries", "org-key.json"), data("boundaries", "org-rules.json")


def claude_dir() -> str:
    return from_env("CLAUDE_CONFIG_DIR", home(".claude"))


def claude_settings() -> str:
    return os.path.join(claude_dir(), "settings.json")


def codex_dir() -> str:
    return from_env("CODEX_HOME", home(".codex"))


def config_home(*below: str) -> str:
    return os.path.join(from_env("XDG_CONFIG_HOME", home(".config")), *below)


def config_file() -> str:
    return from_env("TOKENOPS_CONFIG", config_home("tokenops", "config.yaml"))


def make_private(folder: str) -> None:
    """Make the folder and its missing parents, for this user only."""
    if folder and not os.path.isdir(folder):
        if (parent := os.path.dirname(folder)) != folder:
            make_private(parent)
        os.makedirs(folder, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """As `os.open`, and an `opener` for `open`. A file that it makes is for this user only."""
    return os.open(path, flags, 0o600)


def append(path: str, line: str) -> int:
    """One write, so that any number of processes can append at once. Returns the file's size."""
    with open(path, "ab", buffering=0, opener=open_private) as stream:
        stream.write(f"\n{line}\n".encode())  # the first break ends a torn line before it
        return stream.tell()
