"""The config keys of ranking."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from reportgen.config import Config, Options
from reportgen.config.keys import Before, Columns, Text, several

Cutoff = Annotated[int, Field(ge=1, le=10**9)]
Cutoffs = Annotated[list[Cutoff], Field(min_length=1, max_length=20), BeforeValidator(several)]


class RankingColumns(Columns):
    score: Annotated[Text | None, Before("weight")] = None
    query: Text | None = None


class RankingConfig(Config):
    cutoffs: Annotated[Cutoffs, Before("slices")] = [5, 10, 100]


OPTIONS = Options(RankingConfig, columns=RankingColumns)
