"""Every source of vendors' figures: whether it is in use, and what it last said."""

from dataclasses import dataclass, replace

from ...pipelines.vendors import definition
from ...pipelines.vendors.choices import choices
from ...pipelines.vendors.definition import Source
from ...pipelines.vendors.names import name_of
from ...settings.clock import Window
from ...settings.config import load_config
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
    used = polled()
    others = [each for each in definition.compiled() if each.tag not in {u.source for u in used}]
    used += [_unpolled(each) for each in others if options.all or each.tag in rows]
    counted = [replace(each, rows=rows.get(each.source, 0)) for each in used]
    return VendorStatus(context.run.window, counted, context.warnings)


def _unpolled(source: Source) -> VendorSource:
    name, block = name_of(source.tag), TRANSCRIPTS.get(source.tag)
    if block and not getattr(load_config().vendor_usage, block).enabled:
        state, hint = "off", f"tokenops vendor-usage enable {source.tag}"
    elif source.served_by or not source.requests:
        state, hint = "local" if source.served_by else "no_reader", None
    else:
        state = "not_set_up" if choices(source.tag).on else "off"
        hint = f"tokenops vendor-usage setup {source.tag}"
    return VendorSource(source.tag, name, source.label, state, hint=hint)
