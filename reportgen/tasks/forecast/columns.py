"""Which columns of a file hold the series, the times, the truth and the forecasts."""

import polars as pl

from reportgen.extend import (
    ColumnSearch,
    Question,
    Table,
    as_yaml,
    has_repeats,
    holds_numbers,
    listed,
    plain_name,
    quoted,
)
from reportgen.tasks.forecast.quantile_names import model_of, quantile_columns

_SERIES = ("uniqueid itemid seriesid series tsid", "location sku")
_TIME = ("ds timestamp targetenddate targetdate targettime", "date datetime time", "day week month quarter period t")
_ORIGIN = ("cutoff origin referencedate origindate forecastorigin", "forecastdate cutoffdate issuedate issuetime")
_LEVEL = "quantile quantilelevel outputtypeid percentile"
_TRUTH = "y ytrue truth true actual actuals observed observation obs target truevalue groundtruth"
_POINT = ("yhat ypred pred prediction predicted forecast pointforecast point", "mean", "median", "value")
USUAL_NAMES = " ".join([*_SERIES, *_TIME[:2], *_ORIGIN, _LEVEL, _TRUTH, *_POINT]).split()

_MOST_LEVELS = 100

POINT_KINDS = ("median", "point", "mean")
"""What a forecast hub calls a row with a point forecast. The first that a file has counts."""
QUANTILE_ROLE = "quantile "
"""Stands before the level in the role of a quantile's column."""


def find_columns(columns: ColumnSearch) -> None:
    is_truth_file = columns.run is None
    if not is_truth_file:
        _require_if_named(columns, "origin", *_ORIGIN)
    if not _require_if_named(columns, "time", *_TIME):
        raise columns.missing("time")
    if not _require_if_named(columns, "series", *_SERIES) and "series" not in columns.given:
        columns.find("series", "id", fits=has_repeats)
    if is_truth_file:
        _find_truth(columns)
        return
    named_point = columns.given.get("prediction")
    if not named_point or named_point != columns.given.get("truth"):
        columns.find("truth", _TRUTH, fits=holds_numbers, may_lack=True)
    columns.find("horizon", "horizon", fits=holds_numbers)
    columns.find("kind", "outputtype type", fits=_holds_kinds)
    if columns.find("quantile", _LEVEL) or "kind" in columns.found:
        if not columns.find("prediction", *_POINT, fits=holds_numbers):
            columns.take("prediction", _only_other_number(columns, "prediction"))
    else:
        _find_forecasts(columns)


def holds_a_row_per_quantile(table: Table) -> bool:
    """Say whether a column is named like a quantile's level, and its first rows hold levels."""
    for column in (column for column in table.columns if plain_name(column) in _LEVEL.split()):
        levels = table.sample(column).cast(pl.String).cast(pl.Float64, strict=False).drop_nulls()
        is_sorted_by_level = len(levels) and levels.n_unique() == 1
        count = table.count_distinct([column]) if is_sorted_by_level else levels.n_unique()
        if levels.is_between(0, 1, "none").all() and 1 < count <= min(len(levels) / 2, _MOST_LEVELS):
            return True
    return False


def holds_forecasts(table: Table) -> bool:
    """Say whether the file's columns are named as a forecasting library names them."""
    names = set(map(plain_name, table.columns))
    if not names & set(f"{_TIME[0]} {_TIME[1]}".split()):
        return False
    has_quantiles = any(
        len(levels) > 1 and min(levels) < 0.5 < max(levels) for levels in quantile_columns(table.columns).values()
    )
    has_series = bool(names & set(_SERIES[0].split()))
    has_origin = bool(names & set(_ORIGIN[0].split()) - {"origin"})
    return has_quantiles or (has_origin and has_series) or "ds" in names


def _require_if_named(columns: ColumnSearch, role: str, *usual: str) -> str | None:
    """The config's name may be meant for other files, if this one has a column of a usual name."""
    found = columns.find(role, *usual, may_lack=True)
    return found or (columns.find(role) if columns.given.get(role) else None)


def _holds_kinds(cells: pl.Series) -> bool:
    return (
        cells.dtype in (pl.String, pl.Categorical)
        and cells.cast(pl.String).is_in(["quantile", *POINT_KINDS, "pmf", "cdf", "sample"]).all()
    )


def _find_truth(columns: ColumnSearch) -> None:
    if not columns.find("truth", _TRUTH, "value oraclevalue", fits=holds_numbers):
        columns.take("truth", _only_other_number(columns, "truth"))


def _only_other_number(columns: ColumnSearch, role: str) -> str:
    numeric = _free_numbers(columns)
    if len(numeric) != 1:
        raise columns.missing(role)
    return numeric[0]


def _free_numbers(columns: ColumnSearch) -> list[str]:
    samples = map(columns.table.sample, columns.free)
    return [sample.name for sample in samples if holds_numbers(sample) and not columns.has_another_use(sample.name)]


def _find_forecasts(columns: ColumnSearch) -> None:
    """Find the point forecast and its quantiles, in a file with a row per forecast."""
    by_model = quantile_columns(columns.free)
    point = columns.find("prediction", *_POINT, fits=holds_numbers)
    if point is None and "prediction" not in columns.given and "" not in by_model:
        point = _only_model(columns, by_model)
    with_points = {*columns.free, *map(model_of, columns.free)}
    unclaimed = [levels for model, levels in by_model.items() if model not in with_points]
    quantiles = (by_model.get(point) or by_model.get(model_of(point))) if point else None
    if quantiles is None and len(unclaimed) == 1 and not columns.run_shares_its_file:
        quantiles = unclaimed[0]
    if point is None and not quantiles:
        raise columns.missing("prediction")
    for level, column in sorted((quantiles or {}).items()):
        columns.take(f"{QUANTILE_ROLE}{level:g}", column)


def _only_model(columns: ColumnSearch, by_model: dict[str, dict[float, str]]) -> str | None:
    """Take the one column of numbers that is no quantile. Several are likely to be several models."""
    quantiles = {column for levels in by_model.values() for column in levels.values()}
    points = [column for column in _free_numbers(columns) if column not in quantiles]
    with_bands = [column for column in points if by_model.keys() & {column, model_of(column)}]
    if by_model and "ds" not in columns.table.columns:  # in Nixtla's tables, a model need not have bands
        points = with_bands
    if len(points) > 1:
        raise Question(
            f"{columns.table.name}: the forecast could be {listed(map(quoted, points), last='or')}.\nTo compare them, give "
            f"its entry `run_per_column: {as_yaml(points)}`. Or name one: `columns: {{prediction: {as_yaml(points[0])}}}`.",
            "columns.prediction",
            points,
            each_a_run=True,
            is_safe_to_guess=points == with_bands if by_model else "origin" in columns.found,
        )
    return columns.take("prediction", points[0]) if points else None
