"""Setting a run's entities against the true ones: which are right, and in what way the others are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from reportgen.extend import Array, Sums, Units
from reportgen.tasks.spans.entities import LAST_OFFSET

_SPAN = ["row", "start", "end"]


def flattened(lists: pl.Series) -> pl.DataFrame:
    """Give each entity a row, with the `row` of its sentence."""
    rows = lists.alias("entity").to_frame().with_row_index("row").filter(pl.col("entity").list.len() > 0)
    return rows.explode("entity").unnest("entity")


@dataclass(frozen=True)
class Matched:
    """The true entities and the predicted ones, each with its `outcome`."""

    true: pl.DataFrame
    """Each is right, of the wrong type, has a wrong boundary, or is missed."""
    predicted: pl.DataFrame
    """Each is right, is spurious, or else stands for a true one that it gets wrong."""

    @classmethod
    def of(cls, true: pl.DataFrame, predicted: pl.DataFrame) -> "Matched":
        """Only what is left over on both sides can be a near miss, so that a nested entity is not taken for one."""
        is_found = _is_in(true, predicted, [*_SPAN, "type"])
        is_right = _is_in(predicted, true, [*_SPAN, "type"])
        unfound = true.filter(~is_found)
        wrong = predicted.filter(~is_right)
        of_true = np.select(
            [is_found, _is_in(true, wrong, _SPAN), _overlaps(true, wrong)], ["right", "type", "boundary"], "missed"
        )
        of_predicted = np.select([is_right, _overlaps(predicted, unfound)], ["right", "near"], "spurious")
        return cls(
            true.with_columns(outcome=pl.Series(of_true, dtype=pl.String)),
            predicted.with_columns(outcome=pl.Series(of_predicted, dtype=pl.String)),
        )

    def unknown_types(self, types: Sequence[str]) -> list[str]:
        """List the predicted types that the truth never holds."""
        return sorted(set(self.predicted["type"].unique()) - set(types))

    def counts(self, sentences: int, types: Sequence[str]) -> "Counts":
        every_type = pl.Enum([*types, *self.unknown_types(types)])
        width = max(len(every_type.categories), len(types) + 1)

        def by_type(entities: pl.DataFrame) -> csr_array:
            cells = entities["row"].to_numpy(), entities["type"].cast(every_type).to_physical().to_numpy()
            return csr_array((np.ones(entities.height), cells), shape=(sentences, width))

        is_right = pl.col("outcome") == "right"
        false_alarms = by_type(self.predicted.filter(~is_right))
        known = np.s_[:, : len(types)]
        return Counts(
            {
                "tp": by_type(self.true.filter(is_right))[known],
                "fn": by_type(self.true.filter(~is_right))[known],
                "fp": false_alarms[known],
                "unknown": false_alarms[:, len(types) :],
            }
        )


@dataclass(frozen=True)
class Counts:
    """Each sentence's `tp`, `fp` and `fn` by type, and its entities of each `unknown` type."""

    by_name: dict[str, csr_array]

    def __getitem__(self, rows: Array | slice) -> "Counts":
        return Counts({name: counts[rows] for name, counts in self.by_name.items()})

    def sums(self, units: Units) -> Sums:
        cells = {name: counts.tocoo() for name, counts in self.by_name.items()}
        return {name: units[found.row].sum(found.data, found.col, found.shape[1]) for name, found in cells.items()}

    def mistakes(self) -> Array:
        """Count each sentence's entities that are missed or wrongly given."""
        return np.asarray(sum(self.by_name[name].sum(axis=1) for name in ("fp", "fn", "unknown")))


def _is_in(entities: pl.DataFrame, others: pl.DataFrame, keys: list[str]) -> Array:
    marked = others.select(keys).unique().with_columns(is_there=True)
    return entities.join(marked, keys, "left", maintain_order="left")["is_there"].is_not_null().to_numpy()


def _overlaps(entities: pl.DataFrame, others: pl.DataFrame) -> Array:
    """Flag the entities that share a place with any of the others, which must be in order."""
    (starts, ends), (other_starts, other_ends) = (
        [frame["row"].to_numpy().astype(np.int64) * LAST_OFFSET + frame[side].to_numpy() for side in ("start", "end")]
        for frame in (entities, others)
    )
    furthest_end = np.maximum.accumulate(np.append(-1, other_ends))
    return np.asarray(furthest_end[np.searchsorted(other_starts, ends)] > starts)
