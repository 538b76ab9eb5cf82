"""The config keys of forecasts."""

from typing import Annotated

from pydantic import Field

from reportgen.extend import ColumnNames, Config, Options, PredictionColumn, Text


class ForecastColumns(PredictionColumn):
    series: ColumnNames | None = None
    """One column, or several that name a series together."""
    time: Text | None = None
    """The time that is forecast."""
    origin: Text | None = None
    """The last time that the model saw."""
    quantile: Text | None = None
    """The level of each row's quantile, in a file with a row per quantile."""


class ForecastConfig(Config):
    season: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """The number of steps after which a series repeats itself, as 7 for days in a week."""
    quantiles: Annotated[list[Annotated[float, Field(gt=0, lt=1)]], Field(min_length=1, max_length=200)] | None = None
    """The levels that `wis` takes; by default those that all runs have."""


OPTIONS = Options(ForecastConfig, columns=ForecastColumns)
