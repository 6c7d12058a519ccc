"""What a selection of rules returns for its tokens. It is an estimate from assumptions."""

from typing import Annotated

from msgspec import Meta, Struct

BASELINE_FACTOR = 1.08  # output with no rules, where the spec gives none
REQUESTS_PER_RETRY = 10  # with no rules
RETRY_TOKENS = 800
Count = Annotated[int, Meta(ge=0, le=10**15)]


class Exposure(Struct, frozen=True, forbid_unknown_fields=True):
    requests: Count = 1
    output_tokens: Count = 0
    baseline_output_tokens: Count | None = None
    retries: Count = 0

    def saved(self) -> int:
        baseline = self.baseline_output_tokens
        if baseline is None:
            baseline = round(BASELINE_FACTOR * self.output_tokens)
        avoided = max(0, self.requests // REQUESTS_PER_RETRY - self.retries)
        return max(0, baseline - self.output_tokens) + RETRY_TOKENS * avoided

    def cost(self, tokens: int) -> int:
        """Of sending so many with every request."""
        return tokens * max(self.requests, 1)

    def roi(self, tokens: int) -> float:
        cost = self.cost(tokens)
        return (self.saved() - cost) / cost if cost else 0
