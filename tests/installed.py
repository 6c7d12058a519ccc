"""Run by a clean environment's Python: the wheel holds every file, and every module imports."""

import sys
from importlib import import_module
from importlib.metadata import files
from pathlib import Path

# These load only with their extra, which this environment must do without.
OF_EXTRAS = ("pipelines/fleet", "reports/fleet.py", "server/team/")

checkout = Path(sys.argv[1])
installed = {Path(*file.parts[1:]) for file in files("tokenops") if file.parts[0] == "tokenops"}
sources = {
    path.relative_to(checkout)
    for package in checkout.glob("*/__init__.py")
    for path in package.parent.rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
}
assert sources
assert not sources - installed, f"not in the wheel: {sorted(map(str, sources - installed))}"
for module in sorted(path for path in sources if path.suffix == ".py"):
    if module.as_posix().startswith(OF_EXTRAS):
        continue
    import_module(".".join(("tokenops", *module.with_suffix("").parts)).removesuffix(".__init__"))
print(f"the wheel holds all {len(sources)} files, and its modules import")
