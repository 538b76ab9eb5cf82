"""Reading a quantile's level, and the model that it belongs to, from a column's name."""

import re
from collections import defaultdict
from collections.abc import Iterable

_MODEL = r"(?:(?P<model>.+?)[-_ .]+)?"
_END_OF_A_BAND = re.compile(rf"(?i){_MODEL}(?P<side>lo|lower|hi|upper)[-_ .]?(?P<width>\d\d?(\.\d+)?)%?")
_QUANTILE = re.compile(rf"(?i){_MODEL}(?:q|p|quantile|percentile)[-_ ]?(?P<number>\d*\.?\d+)")
_BARE_LEVEL = re.compile(r"(?P<share>0?\.\d+)|(?P<percent>\d\d?(\.\d+)?) ?%")
_POINT_ENDING = re.compile(r"(?i)[-_ .](median|mean)$")


def rounded(level: float) -> float:
    """Make 1 - 0.9 and 0.1 one level."""
    return round(level, 6)


def quantile_columns(columns: Iterable[str]) -> dict[str, dict[float, str]]:
    """Sort the columns of quantiles by model, and then by level. Those that name no model stand under ""."""
    columns = list(columns)
    numbers = [found["number"] for column in columns if (found := _QUANTILE.fullmatch(column))]
    are_percentiles = any(len(number) > 1 for number in numbers)  # q1 and q3 alone could be quartiles
    by_model: dict[str, dict[float, str]] = defaultdict(dict)
    for column in columns:
        model, level = _model_and_level(column, are_percentiles)
        if 0 < level < 1:
            by_model[model].setdefault(rounded(level), column)
    return dict(by_model)


def model_of(point_column: str) -> str:
    """Name the model of a column of point forecasts, which may be called `NHITS-median`."""
    return _POINT_ENDING.sub("", point_column)


def _model_and_level(column: str, are_percentiles: bool) -> tuple[str, float]:
    """The level is 0 for a column that holds no quantile."""
    if bare := _BARE_LEVEL.fullmatch(column):
        return "", float(bare["share"]) if bare["share"] else float(bare["percent"]) / 100
    if band := _END_OF_A_BAND.fullmatch(column):
        width = float(band["width"])
        half = width / 2 if width < 1 else width / 200
        return band["model"] or "", 0.5 - half if band["side"].lower().startswith("l") else 0.5 + half
    if are_percentiles and (quantile := _QUANTILE.fullmatch(column)):
        return quantile["model"] or "", _level(quantile["number"])
    return "", 0.0


def _level(number: str) -> float:
    """Read q0.1 and q10 as 0.1, q5 and q05 as 0.05, and q97.5 and q975 as 0.975. q100 is the largest value."""
    if "." in number:
        return float(number) if float(number) < 1 else float(number) / 100
    return 1.0 if number == "100" else float(f"0.{number.zfill(2)}")
