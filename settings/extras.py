"""What to tell someone who lacks an extra."""

import os
import shlex
import subprocess
import sys


def needs(extra: str) -> str:
    """The end of a sentence: "The tray icon needs the extra `tray`. To install it: …"."""
    return f"needs the extra `{extra}`. To install it: {install_line(extra)}"


def install_line(extra: str) -> str:
    """It names the libraries, because a package called tokenops in an index would not be ours."""
    from importlib.metadata import requires
    from importlib.util import find_spec

    declared = (each.partition(";") for each in requires("tokenops") or ())
    libraries = [name.strip() for name, _, marker in declared if f'extra == "{extra}"' in marker]
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        installer = ["pipx", "inject", os.path.basename(sys.prefix)]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    if sys.platform == "win32":  # where an unquoted > redirects
        return " ".join([subprocess.list2cmdline(installer), *(f'"{name}"' for name in libraries)])
    return shlex.join([*installer, *libraries])
