"""What entities declare."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.extend import (
    AlignedRun,
    Answered,
    Array,
    ClassTask,
    Config,
    Evaluation,
    FoldedColumns,
    Job,
    LeadingMetrics,
    Metric,
    RunSummary,
    RunTally,
    TruthRows,
    Units,
    as_yaml,
    listed,
    percent,
    quoted,
)
from reportgen.tasks.spans import entities
from reportgen.tasks.spans.errors import differences, mean_errors, sentence_of, span_errors
from reportgen.tasks.spans.layout import SpanLayout
from reportgen.tasks.spans.matching import Counts, Matched, flattened
from reportgen.tasks.spans.metrics import METRICS
from reportgen.tasks.spans.options import OPTIONS

_FEWEST_FOR_LEAKAGE = 50  # entities
_MANY_UNKNOWN = 0.05  # of the predicted entities


class Spans(ClassTask[FoldedColumns, RunSummary]):
    options = OPTIONS
    layout = SpanLayout
    sections = ("errors", "types")
    skill = ("micro_f1",)
    group_metrics = ("micro_precision", "micro_recall")
    classes_count_alike = True

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.sentences, self.units = truth.rows.collect()
        self.true = flattened(self.sentences["truth"])
        if not self.sentences["length"].count():  # offsets may be into a text of any length
            self.unit = "text"

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return METRICS

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: spans"}

    def class_sizes(self, classes: int, rows: pl.DataFrame, units: Units) -> tuple[Array, Array]:
        true = flattened(rows["truth"])
        codes = true["type"].cast(pl.Enum(self.classes.names)).to_physical().to_numpy()
        return np.bincount(codes, minlength=classes), units[true["row"].to_numpy()].sum(None, codes, classes).sum(
            axis=0
        )

    def measured_weight(self) -> Array:
        return np.asarray(self.actual.sum())

    def summarise(self, run: AlignedRun[FoldedColumns]) -> RunSummary:
        rows, units = run.rows.collect()
        matched = Matched.of(self.true if run.kept is None else flattened(rows["truth"]), flattened(rows["prediction"]))
        counts = matched.counts(rows.height, self.classes.names)
        self._warn(run, matched, counts)
        return RunSummary(
            run.rows.map(lambda _: counts).tally(Counts.sums),
            list(span_errors(run.spec.name, matched, units.weight, self.views.featured)),
            answered=[_answered(run, rows, counts)] if self.job.config.examples else [],
        )

    def combine(self, name: str, repeats: Sequence[RunSummary], tally: RunTally) -> RunSummary:
        errors = list(mean_errors([repeat.analyses for repeat in repeats]))
        return replace(super().combine(name, repeats, tally), analyses=errors)

    def leaderboard(self, runs: Mapping[str, RunSummary]) -> LeadingMetrics:
        by_type = ["macro_f1", "f1"] if len(self.classes) > 1 else []
        return LeadingMetrics("micro_f1", ["micro_f1", "micro_precision", "micro_recall", *by_type])

    def trivial_models(self, runs: Mapping[str, RunSummary]) -> dict[str, RunTally]:
        """Take each stretch of capitalised tokens, but for a sentence's first, for the commonest type."""
        commonest = self.classes.names[int(self.actual.argmax())]
        tokens = self.sentences.select("tokens").with_row_index("unit").drop_nulls().explode("tokens")
        is_marked = pl.col("tokens").str.contains(r"^\p{Lu}") & (pl.col("unit") == pl.col("unit").shift())
        tags = tokens.select("unit", tag=pl.when(is_marked).then(pl.lit("I")).otherwise(pl.lit("O")))
        guessed = entities.of_tags(tags, {entities.UNTYPED: commonest}, str).rename({"unit": "row"})
        counts = Matched.of(self.true, guessed).counts(self.sentences.height, self.classes.names)
        totals = {name: sums.sum(axis=0) for name, sums in counts.sums(self.units).items()}
        return {
            "every capitalised word" if guessed.height else "no entities": self.truth.rows.sizes.with_totals(totals)
        }

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        is_of_one_type = evaluation.definitions[evaluation.primary].per_class
        prefix, which = ("", f"entities of the type “{positive}”") if is_of_one_type else ("micro_", "entities")
        found, found_by_other = evaluation.values([run, other], f"{prefix}recall", positive)
        right, right_by_other = evaluation.values([run, other], f"{prefix}precision", positive)
        if found is None or right is None:
            return None
        text = f"it finds {percent(found)} of the {which} exactly, and {percent(right)} of those that it tags are right"
        if found_by_other is None or right_by_other is None:
            return f"{text}."
        return f"{text}, against {percent(found_by_other)} and {percent(right_by_other)} for “{other}”."

    def _warn(self, run: AlignedRun[FoldedColumns], matched: Matched, counts: Counts) -> None:
        table = run.file.table
        if unknown := matched.unknown_types(self.classes.names):
            share = matched.predicted["type"].is_in(unknown).sum() / matched.predicted.height
            table.warn(
                "unknown-types",
                f"{percent(float(share))} of its entities have a type that the truth lacks: {listed(map(quoted, unknown))}. "
                f"They count as wrong, and each such type has an F1 of 0 in the macro F1. Under `labels`, rename it, or "
                f"leave it out as in `labels: {as_yaml({unknown[0]: 'O'})}`.",
                "serious" if share > _MANY_UNKNOWN else "warning",
            )
        if matched.true.height >= _FEWEST_FOR_LEAKAGE and not counts.mistakes().any():
            doubt = "it equals the truth. Check that the model did not see that, and that the right column was read."
            table.warn("possible-leakage", doubt)


def _answered(run: AlignedRun[FoldedColumns], rows: pl.DataFrame, counts: Counts) -> Answered:
    row_name = run.row_name

    def told(at: int) -> tuple[str, str | None, str]:
        row = rows.row(int(at), named=True)
        given = " ".join(edit.given for edit in differences(row) if edit.given)
        return row_name(at), sentence_of(row), given or "No entities"

    return Answered(run.places, -counts.mistakes(), told, edits=lambda at: differences(rows.row(int(at), named=True)))
