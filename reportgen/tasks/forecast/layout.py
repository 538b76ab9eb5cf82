"""The files of forecasts. The runs say what was forecast, and a truth file says what happened, then and before."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import polars as pl

from reportgen.extend import (
    Array,
    ColumnSearch,
    Dependence,
    Finding,
    Folded,
    FoldedTable,
    FoldingLayout,
    InputError,
    Lines,
    MomentKind,
    RunSpec,
    Table,
    counted,
    quoted,
)
from reportgen.tasks.forecast import past
from reportgen.tasks.forecast.columns import QUANTILE_ROLE, USUAL_NAMES, find_columns
from reportgen.tasks.forecast.dependence import dependence
from reportgen.tasks.forecast.forecasts import (
    KEYS,
    Forecasts,
    first_repeat,
    read_forecasts,
    series_and_times,
    stands_twice,
)
from reportgen.tasks.forecast.options import ForecastConfig
from reportgen.tasks.forecast.quantile_names import quantile_columns


class AboutFile(NamedTuple):
    has_own_point: bool
    time_kind: MomentKind
    happened: pl.DataFrame | None
    """The truth file's `series`, `time` and `truth`, if `examples` will draw some."""


def _left_without_truth(name: str, count: int) -> Finding:
    message = f"{name}: {counted(count, 'forecast')} without a truth {'was' if count == 1 else 'were'} left out."
    return Finding(level="warning", code="unlabelled-rows", message=message)


class ForecastLayout(FoldingLayout):
    unit = "forecast"
    usual_names = USUAL_NAMES
    truth_file_has_units = False
    key_roles = (*KEYS, "quantile", "kind")
    assumed_roles = ("weight", "repeat")  # a backtest's folds are its origins
    left_out = staticmethod(_left_without_truth)

    def find_columns(self, columns: ColumnSearch) -> None:
        find_columns(columns)

    @staticmethod
    def is_numeric(role: str) -> bool:
        return role in ("truth", "prediction", "quantile") or role.startswith(QUANTILE_ROLE)

    def may_be_a_run(self, column: str) -> bool:
        return not quantile_columns([column]) and column not in ("unique_id", "ds", "cutoff", "y")

    def dependence(self, rows: pl.DataFrame, groups: Array | None, table: Table) -> Dependence:
        return dependence(rows, groups, table)

    def fold(self, lines: Lines, run: RunSpec | None) -> Folded:
        forecasts = read_forecasts(lines)
        happened = None
        borrowed = {}
        if (truth_lines := self.truth_lines) is not None:
            forecasts, happened = self._with_truth(lines, truth_lines, forecasts)
            found_at = forecasts.rows["line"]
            borrowed = {
                column: partial(truth_lines.loaded.frame[column].gather, found_at) for column in truth_lines.further
            }
        rows = forecasts.rows
        facts = cache(partial(_facts, rows, happened, self.job.config.of(ForecastConfig).season))
        quantiles = {f"{QUANTILE_ROLE}{level:g}": values for level, values in forecasts.quantiles.items()}
        return Folded(
            unit_of_line=forecasts.unit_of_line,
            ids=forecasts.names(),
            truth=rows["truth"] if rows["truth"].count() else None,
            answers={"prediction": forecasts.point, **quantiles},
            facts=facts,
            borrowed={"horizon": lambda: facts()["horizon"].cast(pl.Int64), **borrowed},
            beside=AboutFile(
                forecasts.has_own_point, forecasts.time_kind, happened if self.job.config.examples else None
            ),
        )

    def check(self, ours: FoldedTable, truth: FoldedTable) -> None:
        if ("origin" in ours.by_role) != ("origin" in truth.by_role):
            bare, other = (truth, ours) if "origin" in ours.by_role else (ours, truth)
            raise InputError(
                f"{bare.name}: no column holds the origins, as {quoted(other.by_role['origin'])} does in {other.name}.\n"
                "Add one. If each time is forecast only once, you can set `columns: {origin: null}`."
            )

    def no_truth(self, table: Table) -> InputError:
        if self.truth_lines is None:
            return super().no_truth(table)
        return InputError(
            f"{table.name}: none of its forecasts has a truth in {self.truth_lines.table.name}.\nCheck that both name the "
            "series and the times alike, and that the truth reaches past the origins."
        )

    @cached_property
    def _happened(self) -> tuple[pl.DataFrame, MomentKind]:
        """The truth file's `series`, `time` and `truth`, with each one's `line`. A copy of a line counts once."""
        lines = self.truth_lines
        assert lines is not None
        frame, kind = series_and_times(lines)
        frame = frame.with_columns(truth=lines.numbers("truth")).with_row_index("line")
        if first_repeat(frame.select("series", "time")):
            frame = frame.unique(["series", "time", "truth"], keep="first", maintain_order=True)
            if repeat := first_repeat(frame.select("series", "time")):
                raise stands_twice(lines, frame["line"][repeat[0]], frame["line"][repeat[1]], "truth")
        return frame, kind

    def _with_truth(self, lines: Lines, truth_lines: Lines, forecasts: Forecasts) -> tuple[Forecasts, pl.DataFrame]:
        """Look each forecast's truth up. A run's own counts where the truth file has none, as if that holds only the past."""
        happened, time_kind = self._happened
        rows = forecasts.rows
        name = truth_lines.table.name
        if time_kind != forecasts.time_kind:
            raise InputError(
                f"{lines.table.name}: its times are {forecasts.time_kind}, and those of {name} are {time_kind}.\n"
                "Write both alike."
            )
        if ("series" in lines) != ("series" in truth_lines):
            if max(rows["series"].n_unique(), happened["series"].n_unique()) > 1:
                raise _lacks_series(*((truth_lines, lines) if "series" in lines else (lines, truth_lines)))
            rows, happened = (frame.with_columns(series=pl.lit("", pl.Categorical)) for frame in (rows, happened))
        candidates = happened.filter(pl.col("time") >= rows["time"].min()).rename({"truth": "known"})
        self._account_for_absent_series(lines, rows, candidates, name)
        rows = rows.join(candidates, ["series", "time"], "left", maintain_order="left")
        is_odd = (self.truth.differ(rows["known"], rows["truth"]) & rows["known"].is_not_null()) & rows[
            "truth"
        ].is_not_null()
        for row in is_odd.arg_true().head(1):
            raise InputError(
                f"{lines.place((forecasts.unit_of_line == row).arg_true()[0])}: the truth is {rows['truth'][row]:.10g} here, "
                f"but {rows['known'][row]:.10g} in {truth_lines.place(rows['line'][row])}.\nGive both the same; or, to go "
                "by the truth file alone, give this run `columns: {truth: null}`."
            )
        return forecasts._replace(rows=rows.with_columns(truth=pl.coalesce("known", "truth"))), happened

    def _account_for_absent_series(
        self, lines: Lines, rows: pl.DataFrame, known: pl.DataFrame, truth_name: str
    ) -> None:
        """A truth file may well hold more series than were tried. But a run that skips the hard ones must pass no gate."""
        wanted = (
            known.drop_nulls("known").filter(pl.col("time").is_in(rows["time"].unique().implode()))["series"].unique()
        )
        absent = wanted.filter(~wanted.is_in(rows["series"].unique().implode())).cast(pl.String).sort()
        if absent.is_empty():
            return
        lacks = (
            f"lacks {counted(len(absent), 'series')} that {truth_name} has at those times, such as {quoted(absent[0])}"
        )
        if self.job.config.gates and self.job.config.rows == "same":
            raise InputError(
                f"{lines.table.name}: {lacks}.\nForecast them, or set `rows: common` to judge the gates without them."
            )
        lines.table.warn("absent-series", f"it {lacks}. If the hard ones were skipped, every figure is flattered.")


def _lacks_series(without: Lines, other: Lines) -> InputError:
    return InputError(
        f"{without.table.name}: no column names the series, as {quoted(other.columns['series'])} does in "
        f"{other.table.name}.\nAdd one, or name it: `columns: {{series: …}}`."
    )


def _facts(rows: pl.DataFrame, happened: pl.DataFrame | None, season: int) -> pl.DataFrame:
    steps = past.timeline(*([] if happened is None else [happened]), rows)
    facts = past.against_the_past(rows, steps, season)
    return rows.select(KEYS).hstack(facts.with_columns(horizon=rows["horizon"].fill_null(facts["horizon"])))
