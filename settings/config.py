"""The config, and how it is loaded. A new section is a Struct, and a field of `Config`."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from . import paths, places
from .errors import TokenOpsError, UsageError
from .sections import vendors
from .sections.alerts import Alerts
from .sections.boundaries import Boundary, check_rules, needs_figures
from .sections.budgets import Budget, check_names
from .sections.coach import Coach, Coaching
from .sections.daemon import Address, HostName, Log, Mdns, Shutdown, Tls, Watch
from .sections.general import (
    Allocation,
    Money,
    PlanLimits,
    Pricing,
    Retention,
    Statusline,
    Storage,
    VendorUsage,
)
from .sections.otel import Otel
from .sections.providers import Upstream, check_provider_names
from .sections.routing import ModelId, ModelPolicy, Optimizer
from .sections.rules import Rules
from .sections.team import Team
from .values import ZoneName

PREFIX = "TOKENOPS_"
LAST_GOOD = "_TOKENOPS_LAST_GOOD"  # names the copy that the daemon and its children fall back on


class Config(Struct, frozen=True):
    mode: Literal["passive", "active"] = "passive"
    timezone: ZoneName | None = None
    storage: Storage = Storage()
    retention: Retention = Retention()
    money: Money = Money()
    plans: dict[str, str] = {}
    plan_limits: dict[str, PlanLimits] = {}
    pricing: Pricing = Pricing()
    allocation: Allocation = Allocation()
    budgets: list[Budget] = []
    boundaries: list[Boundary] = []
    coach: Coach = Coach()
    coaching: Coaching = Coaching()
    optimizer: Optimizer = Optimizer()
    model_policy: ModelPolicy = ModelPolicy()
    preferred_models: dict[str, ModelId] = {}
    statusline: Statusline = Statusline()
    rules: Rules = Rules()
    otel: Otel = Otel()
    team: Team = Team()
    vendor_usage: VendorUsage = VendorUsage()
    keychain: vendors.Keychain = vendors.Keychain()
    listen: Address = Address("127.0.0.1:7878")
    providers: dict[str, Upstream] = {}
    allowed_hosts: list[HostName] = []
    tls: Tls = Tls()
    mdns: Mdns = Mdns()
    log: Log = Log()
    shutdown: Shutdown = Shutdown()
    watch: Watch = Watch()
    alerts: Alerts = Alerts()

    @property
    def needs_figures(self) -> bool:
        """Whether a boundary or smart routing tests something that only the lake knows."""
        return self.optimizer.smart_routing.enabled or needs_figures(self.boundaries, self.budgets)

    def __post_init__(self) -> None:
        check_names(self.budgets)
        check_provider_names(self.providers)
        check_rules(self.boundaries, self.budgets)
        if self.plans:
            from .plans import plan_named, provider_named

            for provider, plan in self.plans.items():
                plan_named(provider_named(provider), plan)


class Override(Struct, frozen=True):
    variable: str
    key: tuple[str, ...]
    text: str


_PLAN = PREFIX + "PLAN_"  # short for PLANS_
_PROVIDER = PREFIX + "PROVIDER_"  # TOKENOPS_PROVIDER_<NAME>_URL
_SECTIONS = (_PLAN, _PROVIDER, *(PREFIX + name.upper() for name in Config.__struct_fields__))


def config_path() -> Path:
    return Path(places.config_file())


def load_config() -> Config:
    """The defaults, under the file, under the environment."""
    try:
        return checked_config()[0]
    except TokenOpsError:
        if not os.path.isfile(copy := os.environ.get(LAST_GOOD, "")):
            raise
        return _load(config_path(), Path(copy).read_bytes(), overrides(), Path.home())


def checked_config() -> tuple[Config, bytes]:
    """As the file is now, with no falling back, and the bytes that it was read from."""
    path, content = config_path(), None
    if os.path.lexists(path):
        from .yaml.files import file_bytes

        content = file_bytes(path)
    elif os.environ.get("TOKENOPS_CONFIG"):
        raise UsageError(
            f"{paths.tilde(path)} does not exist. Correct --config or TOKENOPS_CONFIG, "
            "or create the file with `tokenops config set`."
        )
    return _load(path, content, overrides(), Path.home()), content or b""


def keep_parsed() -> None:
    """A broken file is left for the next command to report."""
    from .yaml.files import keep_tree

    with suppress(TokenOpsError):
        keep_tree(checked_config()[1])


def overrides() -> tuple[Override, ...]:
    """The variables that set a key. An empty one counts as unset."""
    names = sorted(name for name in os.environ if name.startswith(_SECTIONS) and os.environ[name])
    return tuple(Override(name, key, os.environ[name]) for name in names if (key := _key_of(name)))


@lru_cache
def _key_of(variable: str) -> tuple[str, ...] | None:
    """Cached, since the proxy loads the config for every request."""
    from .schema import key_of_variable

    return key_of_variable(Config, _spelled_out(variable))


def _spelled_out(variable: str) -> str:
    if variable.startswith(_PROVIDER) and variable.endswith("_URL"):
        return "PROVIDERS_" + variable.removeprefix(_PROVIDER).removesuffix("_URL")
    short = variable.startswith(_PLAN) and not variable.startswith(_PLAN + "LIMITS_")
    return "PLANS_" + variable.removeprefix(_PLAN) if short else variable.removeprefix(PREFIX)


@lru_cache(maxsize=1)
def _load(path: Path, content: bytes | None, changes: tuple[Override, ...], home: Path) -> Config:
    """Cached by content, since two saves can share a size and a time. `home` is what `~` means."""
    config = Config()
    if content:
        from .yaml.files import decode_yaml

        config = decode_yaml(content, path, Config).value
    for change in changes:
        from . import schema

        try:
            value = schema.scalar(change.text, schema.type_at(Config, change.key), Path())
        except ValueError as error:
            raise UsageError(f"{change.variable} {error}") from None
        try:
            config = schema.replaced(config, change.key, value)
        except ValueError as error:  # a rule between keys
            raise UsageError(f"{change.variable}: {error}") from None
    return config
