"""Cutting a column into slices: numbers into bins, a long tail folded together, empty cells on their own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import SliceSpec
from reportgen.read.classes import as_text, spelled
from reportgen.read.numbers import MISSING, as_numbers, glance, is_number
from reportgen.read.table import Place, Table

EMPTY, OTHER = "(empty)", "(other)"
QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Slicing:
    column: str
    values: list[str]
    codes: Array
    """For each row, its place in `values`."""


def cut(spec: SliceSpec, values: pl.Series, table: Table, place: Place) -> Slicing:
    if spec.bins or (not values.dtype.is_nested() and wants_bins(values.unique(maintain_order=True), spec)):
        numbers = as_numbers(values, f"value of {spec.column}", table, place).to_numpy()
        known = ~np.isnan(numbers)
        edges = spec.bins or round_edges(np.quantile(numbers[known], QUARTILES, method="inverted_cdf").tolist())
        codes = np.searchsorted(np.array(edges, numbers.dtype), numbers, side="right")
        names = [*bin_names(edges), EMPTY]
        codes[~known] = len(names) - 1
    else:
        text = as_text(values).fill_null("").alias("value")
        counts = text.value_counts()
        names, places = fold(counts.iter_rows(), spec.top)
        codes = text.replace_strict(places, return_dtype=pl.Int16).to_numpy()
    used = np.bincount(codes, minlength=len(names)) > 0
    kept = [name for name, is_used in zip(names, used, strict=True) if is_used]
    return Slicing(spec.column, kept, (np.cumsum(used) - 1).astype(np.int16)[codes])


def wants_bins(distinct: pl.Series, spec: SliceSpec) -> bool:
    """Measurements are binned; a few whole numbers, and codes such as 01234, are categories."""
    if "top" in spec.model_fields_set or len(distinct) <= 10 or glance(distinct.drop_nulls().head(1000)) is None:
        return False
    if distinct.dtype == pl.String:
        text = distinct.str.strip_chars()
        numeric = text.str.contains(r"^[-+]?[\d.,]+([eE][-+]?\d+)?%?$") & ~text.str.contains(r"^0\d")
        if not (numeric | text.str.to_lowercase().is_in(MISSING)).all():
            return False
    numbers = glance(distinct)
    return numbers is not None and (len(distinct) > spec.top or bool((numbers != numbers.floor()).any()))


def fold(counts: Iterable[tuple[str, int]], top: int) -> tuple[list[str], dict[str, int]]:
    """The slices' names, largest first, and the place among them of each value as it is written."""
    written = dict(counts)
    names = {text: spelled(text) for text in written}
    if all(is_number(name) or name.casefold() in MISSING for name in names.values()):
        names = {text: name if is_number(name) else "" for text, name in names.items()}
    sizes: Counter[str] = Counter()
    for text, count in written.items():
        sizes[names[text]] += count
    ranked = sorted(sizes.keys() - {""}, key=lambda name: (-sizes[name], name))
    kept = ranked if len(ranked) <= top + 1 else ranked[:top]
    places = {name: at for at, name in enumerate(kept)} | {"": len(kept) + 1}
    shown = [f"“{name}”" if name in (EMPTY, OTHER) else name for name in kept]
    return [*shown, OTHER, EMPTY], {text: places.get(name, len(kept)) for text, name in names.items()}


def round_edges(quartiles: Sequence[float]) -> list[float]:
    """The quartiles with as few digits as keep them apart and near their places."""
    slack = (quartiles[-1] - quartiles[0]) / 20
    for digits in range(2, 17):
        edges = [float(f"{value:.{digits}g}") for value in quartiles]
        if all(abs(edge - value) <= slack for edge, value in zip(edges, quartiles, strict=True)):
            break
    return sorted(set(edges))


def bin_names(edges: Sequence[float]) -> list[str]:
    shown = [f"{edge:.15g}" for edge in edges]
    return [f"under {shown[0]}", *(f"{a} to under {b}" for a, b in pairwise(shown)), f"{shown[-1]} and over"]
