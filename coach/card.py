"""The rate card, without the YAML parser and the many snapshots that making it takes."""

import msgspec

from ..settings import notes, places, snapshot
from ..settings.rates import RATES_FILE, Rate, RateCard, rate_card
from ..settings.state_files import read_state

KEPT = 4


class Packed(msgspec.Struct):
    own_file: str
    own_version: list[int]
    digest: str  # of the rates alone, so that an unrelated setting reprices no session
    rates: tuple[Rate, ...]
    aliases: dict[str, str]


def current_card() -> tuple[RateCard, str]:
    """The card, and something that differs once any rate does."""
    sources = map(notes.version, (str(RATES_FILE), places.data("pricing", "snapshots")))
    path = places.data("cache", "cards", f"{notes.digest(snapshot.path(), *sources)}.json")
    packed = read_state(path, Packed)
    if packed is None or notes.version(packed.own_file) != packed.own_version:
        packed = _packed()
        notes.write(path, msgspec.to_builtins(packed), KEPT)
    return RateCard(packed.rates, packed.aliases), packed.digest


def _packed() -> Packed:
    from ..settings.private_rates import private_path

    own_file = str(private_path())
    version, card = notes.version(own_file), rate_card()
    aliases = dict(card.aliases)
    return Packed(own_file, version, notes.digest(card.rates, aliases), card.rates, aliases)
