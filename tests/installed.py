"""Run by a clean environment's Python: the wheel holds every file, and every module imports.

`installed.py CHECKOUT` passes over the modules of extras. With `--extras`, once those are
installed, it imports them too, migrates a team database and compiles the team pages.
"""

import sys
from importlib import import_module
from importlib.metadata import files
from pathlib import Path

OF_EXTRAS = ("pipelines/fleet/", "reports/spend/fleet.py", "server/team/", "server/tray")

checkout, with_extras = Path(sys.argv[1]), "--extras" in sys.argv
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
    if module.as_posix().startswith(OF_EXTRAS) and not with_extras:
        continue
    import_module(".".join(("tokenops", *module.with_suffix("").parts)).removesuffix(".__init__"))
if with_extras:
    from tokenops.server.team.database import address, connect
    from tokenops.sinks.html.templating import environment

    with connect(address("team.db")).connect() as database:
        assert database.exec_driver_sql("SELECT count(*) FROM orgs").scalar() == 0
    pages = [page.name for page in sources if page.parent == Path("sinks/html/team")]
    assert [environment().get_template(f"team/{page}") for page in pages]
print(f"the wheel holds all {len(sources)} files, and its modules import")
