"""Every source of vendors' figures: whether it is in use, and what it last said."""

from dataclasses import dataclass, replace

from ...pipelines.vendors import definition
from ...pipelines.vendors.choices import choices
from ...pipelines.vendors.credentials import Finder
from ...pipelines.vendors.definition import Source
from ...pipelines.vendors.names import name_of
from ...settings.clock import Window
from ...settings.config import Config
from ..answer import Context
from .changes import TRANSCRIPTS
from .options import VendorOptions
from .sources import VendorSource, polled


@dataclass(frozen=True, slots=True)
class VendorStatus:
    window: Window
    sources: list[VendorSource]
    warnings: list[str]


def build(options: VendorOptions, context: Context) -> VendorStatus:
    rows: dict[str, int] = dict(context.run["source_rows"].collect().iter_rows())
    used, finder = polled(), Finder()
    tags = {each.source for each in used}
    others = (_unpolled(each, finder) for each in definition.compiled() if each.tag not in tags)
    used += [each for each in others if options.all or each.source in rows or _waits(each)]
    counted = [replace(each, rows=rows.get(each.source, 0)) for each in used]
    return VendorStatus(context.run.window, counted, context.warnings)


def _waits(source: VendorSource) -> bool:
    return bool(source.credential) or source.state == "no_credential"


def _unpolled(source: Source, finder: Finder) -> VendorSource:
    name, block = name_of(source.tag), TRANSCRIPTS.get(source.tag)
    if found := finder.withheld(source):
        origin, hint = found.credential.origin, f"tokenops vendor-usage enable {name}"
        return VendorSource(source.tag, name, source.label, "not_enabled", origin, hint=hint)
    if block and not getattr(finder.config.vendor_usage, block).enabled:
        state, hint = "off", f"tokenops vendor-usage enable {source.tag}"
    elif not source.requests:
        state, hint = "local" if source.served_by else "no_reader", None
    else:
        on, by_default = (choices(source.tag, each).on for each in (finder.config, Config()))
        state = "off" if not on else "not_set_up" if by_default else "no_credential"
        hint = f"tokenops vendor-usage setup {source.tag}"
    return VendorSource(source.tag, name, source.label, state, hint=hint)
