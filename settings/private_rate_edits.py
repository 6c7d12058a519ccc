"""Change the user's rates file. An edit that would leave it unusable is refused."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import fields

from .edits import Change, Changes, edit_yaml
from .errors import UsageError
from .private_rates import (
    OwnRate,
    RatesFault,
    RatesFile,
    card_id,
    maker_id,
    private_path,
    with_private,
)
from .rate_snapshots import read_snapshots, snapshot_stamps, with_snapshots
from .rates import RateCard
from .yaml.files import as_written, naming

KEYS = {field.name: field.encode_name for field in fields(OwnRate)}
NO_MAKER = "custom"


def set_rate(
    model: str, prices: Mapping[str, float], provider: str | None, *, actor: str
) -> list[Change]:
    """`prices` has the field names of `Rate`. Those that the file already gives stay."""
    _require_id(model)
    rates, card = _section(_written(), "rates"), _list_prices()
    maker = maker_id(provider or "") or _maker(card, model)
    section = next((name for name in rates if maker_id(name) == maker), maker)
    keys = _rate_keys(rates, model, provider)
    key = keys[0] if keys else ("rates", section, card_id(model))
    whole = {KEYS[name]: int(v) if v.is_integer() else v for name, v in prices.items()}
    return _edit(card, {(*key, name): value for name, value in whole.items()}, actor)


def set_alias(alias: str, target: str, *, actor: str) -> list[Change]:
    _require_id(alias)
    _require_id(target)
    keys = _alias_keys(_written(), alias) or [("aliases", card_id(alias))]
    return _edit(_list_prices(), {keys[0]: target.strip()}, actor)


def unset(model: str, provider: str | None, *, actor: str) -> list[Change]:
    """Remove the rate or the alias of one id."""
    data = _written()
    keys = _rate_keys(_section(data, "rates"), model, provider) + _alias_keys(data, model)
    return _edit(_list_prices(), dict.fromkeys(keys), actor) if keys else []


def _require_id(model: str) -> None:
    if not card_id(model):
        raise UsageError(f"{model!r} is no model id. `tokenops pricing show` lists them.")


def _edit(card: RateCard, changes: Changes, actor: str) -> list[Change]:
    class Usable(RatesFile, frozen=True):
        """The editor builds this from the new text while it holds the lock."""

        def __post_init__(self) -> None:
            with_private(card, self)

    try:
        return edit_yaml(private_path(), Usable, changes, actor=actor)
    except RatesFault as fault:
        raise UsageError(str(fault)) from None


def _list_prices() -> RateCard:
    return with_snapshots(read_snapshots(snapshot_stamps()))


def _maker(card: RateCard, model: str) -> str:
    """The maker of the model, or of its family: `claude-next` is Anthropic's."""
    if listing := card.listing(model):
        return listing.maker
    family = card_id(model).removesuffix("*").partition("-")[0]
    makers = (maker for name, maker in card.models().items() if name.partition("-")[0] == family)
    return next(makers, NO_MAKER)


def _written() -> Any:
    with naming(path := private_path()):
        return as_written(path)


def _section(data: Any, name: str) -> dict[str, Any]:
    return found if isinstance(data, dict) and isinstance(found := data.get(name), dict) else {}


def _rate_keys(rates: dict[str, Any], model: str, provider: str | None) -> list[tuple[str, ...]]:
    """Where the file has this model, in any spelling."""
    return [
        ("rates", section, name)
        for section in rates
        for name in _section(rates, section)
        if card_id(name) == card_id(model) and maker_id(provider or section) == maker_id(section)
    ]


def _alias_keys(data: Any, alias: str) -> list[tuple[str, ...]]:
    return [("aliases", a) for a in _section(data, "aliases") if card_id(a) == card_id(alias)]
