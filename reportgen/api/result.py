"""The Result as Python users get it: one that answers questions at a prompt, and shows itself in a notebook."""

import os
from typing import Any

import polars as pl

from reportgen import result
from reportgen.api.asking import as_frame, asked_row


class Result(result.Result):
    """A model comparison. With several test sets it is about their mean, and holds each set's own."""

    @classmethod
    def wrapping(cls, plain: result.Result) -> "Result":
        return cls.model_construct(**{name: getattr(plain, name) for name in cls.model_fields})

    def of_set(self, name: str) -> "Result":
        """Give one test set's report, as a build of that set alone would."""
        return Result.wrapping(super().of_set(name))

    def value(
        self, run: str, metric: str, positive: Any = None, test_set: str | None = None, slice: Any = None
    ) -> float | None:
        """Give one number. A per-class metric is the first positive class's, unless `positive` names another.

        `slice` is a column and its value, as in {"country": "FR"}.
        """
        return asked_row(self, run, metric, positive, test_set, slice).value

    def interval(
        self, run: str, metric: str, positive: Any = None, test_set: str | None = None, slice: Any = None
    ) -> tuple[float, float] | None:
        """Give the 95% interval of `value`, if it has one."""
        row = asked_row(self, run, metric, positive, test_set, slice)
        return None if row.low is None or row.high is None else (row.low, row.high)

    def values_by_training(self, run: str, metric: str, positive: Any = None) -> list[float | None]:
        """List a metric's value for each seed or fold of a run. It is empty for a run that was trained once."""
        row = asked_row(self, run, metric, positive, None, None)
        return self.over_trainings(row.run, row.metric, row.positive)

    def to_polars(self, table: str = "metrics") -> pl.DataFrame:
        """Give one of the tables "metrics", "comparisons", "gaps", "widest_gaps", "gates" and "leaderboard"."""
        return as_frame(self, table)

    def to_pandas(self, table: str = "metrics") -> Any:
        """Give the same tables as `to_polars`."""
        import pandas as pd  # which reportgen does not install

        return pd.DataFrame(as_frame(self, table).to_dict(as_series=False))

    def _repr_html_(self) -> str:
        """Give the brief, which has no script and no style that could reach the notebook."""
        from reportgen.outputs.sending.brief import as_fragment

        return str(as_fragment(self))


def load(path: str | os.PathLike[str]) -> Result:
    """Read a `results.json`, or the one in the folder `path`."""
    return Result.wrapping(result.load(path))
