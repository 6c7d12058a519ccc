"""Which models work may go to: the `optimizer` and `model_policy` sections."""

from typing import Annotated

from msgspec import Meta, Struct


class SmartRouting(Struct, frozen=True):
    enabled: bool = False
    window_pct_above: Annotated[float, Meta(ge=0, le=100)] = 70
    quality: Annotated[float, Meta(ge=0, le=1)] = 0.75
    models: dict[str, list[str]] = {}  # on offer, by provider


class Optimizer(Struct, frozen=True):
    smart_routing: SmartRouting = SmartRouting()


class ModelPolicy(Struct, frozen=True):
    """Globs on `model` and `provider/model`."""

    allow: list[str] = []
    deny: list[str] = []
