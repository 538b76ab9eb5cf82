"""The config keys of ranking."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from reportgen.config import Config, Options
from reportgen.config.key_types import Text, several
from reportgen.config.keys import Columns

Cutoff = Annotated[int, Field(ge=1, le=10**9)]


class RankingColumns(Columns):
    score: Text | None = None
    rank: Text | None = None
    """Orders the results, lowest first, in place of a score."""
    query: Text | None = None


class RankingConfig(Config):
    cutoffs: Annotated[list[Cutoff], Field(min_length=1, max_length=20), BeforeValidator(several)] = [5, 10, 100]


OPTIONS = Options(RankingConfig, columns=RankingColumns)
