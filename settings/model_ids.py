"""What a model id says, however an agent, a gateway or a cloud spells it."""

import re

# The names that gateways put before a model's id, each followed by a slash.
VENDORS = (
    "anthropic azure bedrock dashscope deepseek gemini google minimax mistral mistralai models "
    "moonshot moonshotai openai openrouter qwen vertex_ai x-ai xai z-ai zai"
)
REGIONS = ("us.", "eu.", "au.", "jp.", "apac.", "us-gov.")


class Spelling:
    """A plain class, because guards load this module and have no time for `typing`."""

    def __init__(self, ids: tuple[str, ...], tier: str | None, regional: bool) -> None:
        self.ids = ids  # to try in order, since a dated snapshot can have its own price
        self.tier = tier  # when the id names it
        self.regional = regional


def read_spelling(model: str) -> Spelling:
    written = name = model.strip().lower().removesuffix("[1m]")
    while "/" in name and name.partition("/")[0] in VENDORS.split():
        name = name.partition("/")[2]
    regional = name.startswith(REGIONS)
    if regional or name.startswith("global."):
        name = name.partition(".")[2]
    name = name.removeprefix("anthropic.")
    # Other makers' "fast" is a model of its own.
    fast = name.startswith(("claude-", "gpt-")) and name.endswith("-fast")
    if fast:
        name = name.removesuffix("-fast")
    if name.startswith("claude-"):
        name = re.sub(r"-v\d(:\d)?(?=@|$)|@default$", "", name).replace(".", "-")
    undated = re.sub(r"[-@]20\d\d(\d{4}|-\d\d-\d\d)$", "", name)
    return Spelling((written, name, undated), "fast" if fast else None, regional)
