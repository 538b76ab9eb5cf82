"""Cutting a column into slices: numbers into bins, a long tail lumped together, empty cells on their own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.common.arrays import Array
from reportgen.common.wording import as_yaml, quoted
from reportgen.config import SliceColumn, SliceSpec
from reportgen.errors import InputError
from reportgen.read.table import SAMPLE_ROWS, Place, Table
from reportgen.read.values.numbers import MISSING, as_numbers, is_number, rough_numbers
from reportgen.read.values.spelling import as_text, normalise
from reportgen.result.rows import CROSS, EMPTY, OTHER, Slice
from reportgen.sources.job import Job

QUARTILES = (0.25, 0.5, 0.75)
_IN_NONE = np.iinfo(np.int64).max
"""It sorts after every combination, which is the place of a row that is in no slice."""
_FEWEST_NAMES = 20
_MOSTLY_DISTINCT = 0.8
_FEW_NUMBERS = 10  # so many distinct ones are categories
_FEWEST_UNLABELLED = 5


@dataclass(frozen=True)
class Slicing:
    """One column's slices, and which of them each row is in."""

    column: str
    values: list[str]
    codes: Array
    """For each row, its place in `values`; or the place after the last, if it is in no slice."""
    lumped: bool = False
    folds: Sequence[str] = ()
    """If there are some, each value has a place for each fold."""

    def __len__(self) -> int:
        return len(self.values) * (len(self.folds) or 1)

    def by_fold(self, folds: Sequence[str], codes: Array) -> "Slicing":
        """`codes` are each row's place among the folds."""
        crossed = np.minimum(self.codes.astype(np.int32) * len(folds) + codes, len(self) * len(folds))
        return replace(self, codes=crossed, folds=folds)

    def __getitem__(self, rows: Array | slice) -> "Slicing":
        return replace(self, codes=self.codes[rows])

    def narrowed(self, is_kept: Array) -> "Slicing":
        """Keep some rows, and the values that they have."""
        kept = self[is_kept]
        return kept.with_only(kept.sizes() > 0)

    def sizes(self) -> Array:
        return np.bincount(self.codes, minlength=len(self) + 1)[: len(self)]

    def places(self) -> list[Array]:
        """List the places of each slice's rows."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes()))[:-1]

    def with_only(self, has_rows: Array) -> "Slicing":
        """Drop the values that have no rows."""
        places = np.append(np.cumsum(has_rows) - 1, has_rows.sum()).astype(self.codes.dtype)
        return replace(self, values=[self.values[at] for at in np.flatnonzero(has_rows)], codes=places[self.codes])

    def count_by_label(self, is_unlabelled: Array) -> Array:
        """Count each value's rows that have a truth, and those that have none; shaped (value, 2)."""
        cells = 2 * self.codes.astype(np.int64) + is_unlabelled
        return np.bincount(cells, minlength=2 * len(self) + 2).reshape(-1, 2)[: len(self)]

    def mostly_unlabelled(self, counts: Array) -> list[Slice]:
        """Pick, by `count_by_label`, the slices that have lost most of their truth, and more than a stray row or two."""
        return [
            Slice(self.column, value)
            for value, (labelled, unlabelled) in zip(self.values, counts, strict=True)
            if unlabelled > labelled and unlabelled >= _FEWEST_UNLABELLED and value != EMPTY
        ]

    def without_empty(self, sizes: Array) -> "Slicing":
        """`sizes` counts the rows of each value in the whole test set."""
        kept = [self.values[at] for at in np.flatnonzero(sizes)]
        narrow = np.int8 if len(kept) < 128 else np.int16  # each run sorts them, with a pass for each byte
        return Slicing(self.column, kept, (np.cumsum(sizes > 0) - 1).astype(narrow)[self.codes])


@dataclass(frozen=True)
class Bins:
    edges: Sequence[float]

    @property
    def names(self) -> list[str]:
        shown = [f"{edge:.15g}" for edge in self.edges]
        between = [f"{a} to under {b}" for a, b in pairwise(shown)]
        return [f"under {shown[0]}", *between, f"{shown[-1]} and over", EMPTY]

    def codes(self, values: pl.Series) -> Array:
        numbers = values.to_numpy()
        places = np.searchsorted(np.array(self.edges, numbers.dtype), numbers, side="right")
        return np.where(np.isnan(numbers), len(self.edges) + 1, places)


@dataclass(frozen=True)
class Categories:
    names: list[str]
    """Largest first, unless the column has an order of its own."""
    places: dict[str, int]
    """The place in `names` of each value as it is written."""
    lumped: dict[str, str]
    """The name of each written value that falls into OTHER."""

    @classmethod
    def of(cls, counts: Mapping[str, int], top: int, order: Sequence[str] = ()) -> "Categories":
        """Keep the `top` most frequent values, and lump the rest into OTHER, unless only one is left."""
        names = {text: normalise(text) for text in counts}
        if all(is_number(name) or name.casefold() in MISSING for name in names.values()):
            names = {text: name if is_number(name) else "" for text, name in names.items()}
        sizes: Counter[str] = Counter()
        for text, count in counts.items():
            sizes[names[text]] += count
        ranked = sorted(sizes.keys() - {""}, key=lambda name: (-sizes[name], name))
        kept = ranked if len(ranked) <= top + 1 else ranked[:top]
        stated = {normalise(name): at for at, name in enumerate(order)}
        kept.sort(key=lambda name: stated.get(name, 0))
        places = {name: at for at, name in enumerate(kept)} | {"": len(kept) + 1}
        return cls(
            [*map(_shown, kept), OTHER, EMPTY],
            {text: places.get(name, len(kept)) for text, name in names.items()},
            {text: _shown(name) for text, name in names.items() if name not in places},
        )

    def unlumped(self, job: Job, column: str, slicing: str) -> "Categories | None":
        """Give the values in OTHER each on its own, if a gate covers them. `slicing` is the column, or a cross of it."""
        gated = {
            covered.value
            for gate in job.config.gates
            for covered in job.config.slices_of(gate)
            if covered.column == slicing
        }
        covers_all = None in gated or (bool(gated) and slicing != column)
        names = sorted({name for name in self.lumped.values() if covers_all or name in gated})
        if len(names) > limits.GATED_VALUES:
            raise job.fault(
                ("gates",),
                f"{quoted(column)} is over the limit of {limits.GATED_VALUES:,} rare values for a gate to cover.\n"
                f"Gate a coarser column, or name each value: `slice: {{column: {as_yaml(column)}, value: …}}`.",
            )
        places = {name: at for at, name in enumerate(names)}
        codes = {text: places.get(self.lumped.get(text, ""), len(names)) for text in self.places}
        return Categories(names, codes, {}) if names else None

    def codes(self, values: pl.Series) -> Array:
        return as_text(values).fill_null("").replace_strict(self.places, return_dtype=pl.Int16).to_numpy()


Slicer = Bins | Categories
Columns = Sequence[Sequence[Slicing]]


@dataclass(frozen=True)
class Crossing:
    """The combinations of several columns' slices that some row has.

    Each column comes as its slices, followed by its lumped values if a gate covers those.
    """

    column: str
    names: list[str]
    combinations: Array
    lumped: bool
    """Whether these are the combinations that hold a lumped value, which only a gate needs."""

    @classmethod
    def of(cls, job: Job, spec: SliceSpec, columns: Columns, found: Array, lumped: bool) -> "Crossing":
        """`found` has what `combinations` gives for all rows."""
        found = np.unique(found[found != _IN_NONE])
        limit = limits.GATED_VALUES if lumped else limits.CROSSED_SLICES
        if len(found) > limit:
            raise job.fault(
                ("slices",) if spec in job.config.slices else ("fairness",),
                f"{quoted(spec.column)} is over the limit of {limit:,} combinations.\n"
                "Cross fewer columns, or give one fewer values with `top` or `bins`.",
            )
        values = [[value for slicing in column for value in slicing.values] for column in columns]
        places = zip(*np.unravel_index(found, list(map(len, values))), strict=True)
        names = [CROSS.join(column[at] for column, at in zip(values, place, strict=True)) for place in places]
        return cls(spec.column, names, found, lumped)

    def __call__(self, columns: Columns) -> Slicing:
        codes = self.combinations.searchsorted(combinations(columns, self.lumped)).astype(np.int16)
        return Slicing(self.column, self.names, codes, self.lumped)


def cross(job: Job, spec: SliceSpec, columns: Columns) -> list[Slicing]:
    """Give the slices of a cross, and then those that only a gate needs."""
    kinds = [False, True] if any(len(column) > 1 for column in columns) else [False]
    return [Crossing.of(job, spec, columns, combinations(columns, lumped), lumped)(columns) for lumped in kinds]


def combinations(columns: Columns, lumped: bool) -> Array:
    """Number each row's combination of slices. With `lumped`, only the rows that hold a lumped value get one."""
    codes = []
    holds_lumped = np.zeros(len(columns[0][0].codes), bool)
    for shown, *rare in columns:
        if lumped and rare:
            is_rare = rare[0].codes < len(rare[0])
            codes.append(np.where(is_rare, len(shown) + rare[0].codes, shown.codes))
            holds_lumped |= is_rare
        else:
            codes.append(shown.codes)
    numbers = np.asarray(np.ravel_multi_index(codes, [sum(map(len, column)) for column in columns]))
    return np.where(holds_lumped, numbers, _IN_NONE) if lumped else numbers


def cut(job: Job, spec: SliceColumn, slicing: str, values: pl.Series, table: Table, place: Place) -> Iterator[Slicing]:
    """Yield the column's slices, and then those that only a gate needs. `slicing` is the column, or a cross of it."""
    if spec.bins or (not values.dtype.is_nested() and wants_bins(values.unique(maintain_order=True), spec)):
        values = as_numbers(values, f"value of {spec.column}", table, place)
        known = values.drop_nulls().to_numpy()
        slicer: Slicer = Bins(spec.bins or round_edges(np.quantile(known, QUARTILES, method="inverted_cdf").tolist()))
    else:
        order = values.dtype.categories.to_list() if isinstance(values.dtype, pl.Enum) else []
        slicer = categories_of(table, spec, value_counts(values), order)
    codes = slicer.codes(values)
    yield Slicing(spec.column, slicer.names, codes).without_empty(np.bincount(codes, minlength=len(slicer.names)))
    if isinstance(slicer, Categories) and (rare := slicer.unlumped(job, spec.column, slicing)):
        yield Slicing(spec.column, rare.names, rare.codes(values), lumped=True)


def categories_of(table: Table, spec: SliceColumn, counts: Mapping[str, int], order: Sequence[str] = ()) -> Categories:
    """Cut a column of text. One with a value for nearly every row names people or things, and is refused."""
    filled = [count for text, count in counts.items() if text.strip()]
    if len(filled) >= _FEWEST_NAMES and len(filled) >= _MOSTLY_DISTINCT * sum(filled):
        raise InputError(
            f"{table.name}: {quoted(spec.column)} has {len(filled):,} different values in {sum(filled):,} rows, so its "
            "slices would name single rows in the report.\nSlice by a coarser column, or for numbers give `bins`."
        )
    return Categories.of(counts, spec.top, order)


def value_counts(values: pl.Series) -> dict[str, int]:
    return dict(as_text(values).fill_null("").alias("value").value_counts().iter_rows())


def wants_bins(distinct: pl.Series, spec: SliceColumn) -> bool:
    """Measurements are binned; a few whole numbers, and codes such as 01234, are categories."""
    if (
        "top" in spec.model_fields_set
        or len(distinct) <= _FEW_NUMBERS
        or rough_numbers(distinct.drop_nulls().head(SAMPLE_ROWS)) is None
    ):
        return False
    if distinct.dtype == pl.String:
        text = distinct.str.strip_chars()
        numeric = text.str.contains(r"^[-+]?[\d.,]+([eE][-+]?\d+)?%?$") & ~text.str.contains(r"^0\d")
        if not (numeric | text.str.to_lowercase().is_in(MISSING)).all():
            return False
    numbers = rough_numbers(distinct)
    return numbers is not None and (len(distinct) > spec.top or bool((numbers != numbers.floor()).any()))


def round_edges(quartiles: Sequence[float]) -> list[float]:
    """Round the quartiles to as few digits as keep them apart and near their places."""
    slack = (quartiles[-1] - quartiles[0]) / 20
    for digits in range(2, 17):
        edges = [float(f"{value:.{digits}g}") for value in quartiles]
        if all(abs(edge - value) <= slack for edge, value in zip(edges, quartiles, strict=True)):
            break
    return sorted(set(edges))


def _shown(name: str) -> str:
    return f"“{name}”" if name in (EMPTY, OTHER) else name
