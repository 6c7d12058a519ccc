"""The sections of `tokenops --help`."""

PURPOSES = {
    "Start here": "checkup init glance dashboard explain status",
    "Usage and cost": "spend plan budget pricing vendor-usage sql",
    "How the work goes": "dx story scorecard task outcome",
    "Use less": "coach rules fmt routing preferred-model optimizations experiment verify",
    "Limit what agents do": "boundaries approve deny",
    "Connect": "statusline hooks menubar daemon provider otel team",
}
THE_REST = "Look after TokenOps"


def sections(names: list[str]) -> dict[str, list[str]]:
    placed = {title: listed.split() for title, listed in PURPOSES.items()}
    taken = {name for listed in placed.values() for name in listed}
    return placed | {THE_REST: [name for name in names if name not in taken]}
