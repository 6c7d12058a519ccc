"""The projects, words and ids that made-up work is made of."""

from base64 import b64encode
from itertools import product
from random import Random

# The size of each project's CLAUDE.md. Its AGENTS.md is half that.
PROJECTS = {"storefront": 12_000, "billing-api": 8_000, "data-pipeline": 6_000, "ops-tools": 4_000}
TOPICS = ["cart", "invoice", "refund", "search", "export", "webhook", "coupon", "address"]
LAYERS = ["models", "service", "routes", "schema", "queries"]
PROMPTS = {
    "lookup": "show me where {topic} totals are rounded|list the callers of load_{topic}"
    "|what does {file} do?|find the {topic} timeout setting|which tests cover {file}?",
    "research": "explain how each {topic} gets from the route to the database"
    "|look into why the {topic} tests are slow|review the error handling in {file}",
    "edit": "add pagination to the {topic} endpoint, 50 to a page|fix the off-by-one in {file}"
    "|rename the {topic} status field and update its callers|write tests for an empty {topic}",
    "deep": "refactor {file} so that validation happens in one place"
    "|debug the duplicate {topic} rows that appear after a retry",
    "rejection": "no, keep the old signature and add a keyword|that's not it, try again in {file}",
    "acknowledgement": "yes|ok|go ahead|continue",
}
CODE = "".join(
    f'def {verb}_{topic}_{layer}(db, key):\n    """Raise KeyError for an unknown {topic}."""\n'
    f'    row = db.{verb}("{topic}", key)\n    return {{"id": row.id, "state": row.state}}\n\n\n'
    for topic, layer, verb in product(TOPICS, LAYERS, ["load", "save", "check", "sync", "close"])
)
PROSE = "".join(
    f"- In {topic}/{layer}.py, {rule}, and cover each change with a test.\n"
    for rule in ["keep amounts in cents", "store times in UTC", "log no secrets", "add types"]
    for topic, layer in product(TOPICS, LAYERS)
)


def token(rng: Random) -> str:
    return b64encode(rng.randbytes(18), b"xZ")[:22].decode()


def uuid(rng: Random) -> str:
    digits = rng.randbytes(15).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"
