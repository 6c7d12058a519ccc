"""How prompts and replies are worded."""

import pandera.polars as pa
import polars as pl

from ...settings.thresholds.story import ADVICE, LENGTH_BANDS, REPEAT_TIMES
from .base import holds


class ChosenPrompts(pa.DataFrameModel):
    instruction_id: str = pa.Field(unique=True)
    times: int = pa.Field(ge=1)
    repeated: bool


class PromptFigures(pa.DataFrameModel):
    prompts: int = pa.Field(ge=0)
    mean_words: float = pa.Field(ge=1, nullable=True)
    vague_short: int = pa.Field(ge=0)
    acknowledgements: int = pa.Field(ge=0)
    short_questions: int = pa.Field(ge=0)


class PromptLengths(pa.DataFrameModel):
    words: str = pa.Field(unique=True, isin=list(LENGTH_BANDS))
    prompts: int = pa.Field(ge=0)


class PromptRepeats(pa.DataFrameModel):
    text_hash: str = pa.Field(unique=True)
    instruction_id: str
    times: int = pa.Field(ge=REPEAT_TIMES)


class PromptAdvice(pa.DataFrameModel):
    kind: str = pa.Field(unique=True, isin=list(ADVICE))
    prompts: int = pa.Field(ge=1)
    turns_saved: float = pa.Field(gt=0)
    tokens_saved: int = pa.Field(ge=0, nullable=True)
    usd_saved: float = pa.Field(ge=0, nullable=True)


class PromptEvidence(pa.DataFrameModel):
    kind: str = pa.Field(isin=list(ADVICE))
    instruction_id: str
    times: int = pa.Field(ge=1)


class ReplySessions(pa.DataFrameModel):
    session_id: str
    replies: int = pa.Field(ge=1)
    article_pct: float = pa.Field(ge=0, le=100, nullable=True)
    code_pct: float = pa.Field(ge=0, le=100)
    caveman_likely: bool = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def only_a_terse_session_saves(cls, data: pa.PolarsData) -> pl.LazyFrame:
        saves = pl.col("estimated_tokens_saved").is_not_null()
        return holds(data, saves == pl.col("caveman_likely").fill_null(False))


class ReplyTotal(pa.DataFrameModel):
    replies: int = pa.Field(ge=0)
    sessions: int = pa.Field(ge=0)
    gone_sessions: int = pa.Field(ge=0)
