"""The usage figures that many results share."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    turns: int
    input_tokens: int  # uncached only
    output_tokens: int  # with reasoning
    cache_read_tokens: int
    cache_write_tokens: int
    api_equivalent_usd: float | None  # None when no turn has a price
    unpriced_turns: int

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached
