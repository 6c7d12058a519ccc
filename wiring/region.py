"""The currency of the region that this system is set to."""

import locale
import os
import plistlib
import re
import sys
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from babel.numbers import get_territory_currencies

from ..settings import clock

MACOS_SETTINGS = "Library/Preferences/.GlobalPreferences.plist"


def system_currency() -> str:
    """USD where no region is set."""
    name = _desktop_locale() or next(
        filter(None, map(os.environ.get, ("LC_ALL", "LC_MONETARY", "LANG"))), ""
    )
    # macOS writes a region that differs from the language's as en_US@rg=dezzzz.
    region = re.search("rg=([a-z]{2})", name) or re.search(r"[_-]([A-Z]{2})\b", name)
    currencies = region and get_territory_currencies(region[1].upper(), clock.now().date())
    return currencies[-1] if currencies else "USD"


def _desktop_locale() -> str | None:
    if sys.platform == "win32":
        from ctypes import windll

        return locale.windows_locale.get(windll.kernel32.GetUserDefaultLCID())
    with suppress(OSError, ValueError, ExpatError):
        return plistlib.loads((Path.home() / MACOS_SETTINGS).read_bytes()).get("AppleLocale")
    return None
