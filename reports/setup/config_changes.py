"""Set and remove keys of the config, and carry out what follows from them."""

from collections.abc import Iterator

from ...pipelines.snapshot import write_snapshot
from ...settings import daemon, secret_store
from ...settings.config import config_path, load_config, overrides
from ...settings.edits import Change, SecretChange, edit_config, typed_value
from ...settings.paths import tilde
from ...settings.schema import dotted
from ...settings.sections.providers import upstream_for
from ...settings.yaml.splice import inline
from ..done import Done

NOT_SET = "The file does not set it."
OWN_DIALECTS = ("anthropic", "gemini", "cohere")  # every other provider speaks OpenAI's


def set_key(key: str, text: str, *, actor: str) -> Done:
    return _edit(key, typed_value(key, text), "It already has that value.", actor)


def unset_key(key: str, *, actor: str) -> Done:
    return _edit(key, None, NOT_SET, actor)


def set_provider(name: str, url: str | None, *, actor: str) -> Done:
    name = name.lower()
    upstream = upstream_for(name, url)
    done = _edit(("providers", name), upstream, "It already has that URL.", actor)
    config = load_config()
    local_url = f"{daemon.local_url(config.listen, config.tls)}/{name}"
    done.messages.append(f"Point the client at {local_url}")
    if name not in OWN_DIALECTS and not upstream.endswith("/v1"):
        done.messages.append("For an OpenAI-style client, add /v1 to that.")
    if not daemon.running():
        done.messages.append("The daemon is not running: `tokenops daemon install` starts it.")
    return done._replace(result={"name": name, "upstream": upstream, "local_url": local_url})


def unset_provider(name: str, *, actor: str) -> Done:
    done = _edit(("providers", name.lower()), None, NOT_SET, actor)
    return done._replace(result={"name": name.lower()})


def _edit(key: str | tuple[str, ...], value: object, otherwise: str, actor: str) -> Done:
    changes = edit_config({key: value}, actor=actor)
    if not changes:
        return Done(False, [], [f"Nothing changed. {otherwise}"])
    write_snapshot()  # or the next redraw of the status line would wait for it
    followed, failures = _follow_compaction(changes, actor)
    messages = [*map(_sentence, changes), *followed]
    return Done(True, [each.row() for each in changes], messages, [*_outranked(changes), *failures])


def _sentence(change: Change) -> str:
    file = tilde(secret_store.path() if isinstance(change, SecretChange) else config_path())
    if change.after is None:
        return f"Removed {dotted(change.key)} from {file}."
    return f"Set {dotted(change.key)} to {inline(change.after)} in {file}."


def _outranked(changes: list[Change]) -> Iterator[str]:
    for change in changes:
        for override in overrides():
            if change.overlaps(override.key):
                yield f"{override.variable} is set and outranks the file."


def _follow_compaction(changes: list[Change], actor: str) -> tuple[list[str], list[str]]:
    """The one setting that lives in the agents' own files: what was done, and what failed."""
    from ...coach import compaction

    keys = [tuple(key.split(".")) for key in compaction.KEYS]
    if not any(change.overlaps(key) for change in changes for key in keys):
        return [], []
    done: list[str] = []
    failures: list[str] = []
    for each in compaction.follow(load_config(), actor=actor):
        if each.state == "failed" and each.reason:
            failures.append(each.reason)
        elif each.changed:
            did = "Set compaction in" if each.state == "set" else "Took compaction out of"
            done.append(f"{did} {each.file}.")
    return done, failures
