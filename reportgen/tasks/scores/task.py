"""What scores declares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.common.wording import counted, in_every, scale_for, shortened, versus
from reportgen.config import Config
from reportgen.measure.evaluation import Evaluation
from reportgen.measure.tallied import AcrossRuns
from reportgen.metrics import Metric, Share
from reportgen.metrics.own.answers import Answers
from reportgen.result import Key, Slice
from reportgen.result.analyses import AnyAnalysis, ExampleRecord
from reportgen.sources.job import Job
from reportgen.statistics.classical import mcnemar
from reportgen.statistics.doubts import Span
from reportgen.tally import RunTally, Sums, Units
from reportgen.tally.aligned import AlignedRun, TruthRows
from reportgen.taskkit.cases import Answered, records
from reportgen.taskkit.task import RunSummary, Task
from reportgen.tasks.scores import cached, findings
from reportgen.tasks.scores.coverage import Coverage, coverage_of, listed_sums, spans_of_mean, uncounted_shares
from reportgen.tasks.scores.example_table import ExampleTable
from reportgen.tasks.scores.layout import ExampleLayout, MarkColumns
from reportgen.tasks.scores.metrics import chance_of_a_pass, mean_mark, pass_at, tries_in
from reportgen.tasks.scores.mismatches import Marked, check_directions, check_marking, check_questions, check_scales
from reportgen.tasks.scores.options import OPTIONS, ScoresConfig
from reportgen.tasks.scores.questions import Questions
from reportgen.tasks.scores.spread import spreads


class _Tries(NamedTuple):
    """The examples unfolded again, into a row for each try that has a mark."""

    rows: pl.DataFrame
    marks: Array
    example: Array
    """The place of each try's example."""
    counts: Array
    """How many of these tries each example has."""

    @classmethod
    def of(cls, examples: pl.DataFrame) -> "_Tries":
        rows = examples["tries"].explode(empty_as_null=False).struct.unnest()
        counts = examples["tries"].list.len().to_numpy().astype(int)
        return cls(rows, rows["mark"].to_numpy(), np.repeat(np.arange(len(counts)), counts), counts)

    def mean_by_example(self, values: Array) -> Array:
        return np.asarray(np.bincount(self.example, values) / self.counts)


@dataclass(frozen=True, kw_only=True)
class ScoresSummary(RunSummary):
    files: Sequence[Marked]
    coverage: Sequence[Mapping[Slice | None, Coverage]]
    """How fully each file scores the examples."""
    scale: Span
    """The range from its lowest score to its highest."""


class Scores(Task[MarkColumns, ScoresSummary]):
    options = OPTIONS
    layout = ExampleLayout
    sections = ("wins", "marks")
    checks = findings.CHECKS
    on_request = ("pass@5",)

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.config = job.config.of(ScoresConfig)
        self.metrics = [
            replace(metric, better=self.config.better or "higher") if tries_in(metric.needs) else metric
            for metric in self.metrics
        ]
        for metric in self.users_metrics.metrics:
            if metric.entry.function or metric.uses("truth") or metric.uses("prediction") or metric.uses("positive"):
                raise self.users_metrics.refuse(
                    metric,
                    "scored examples have no truth and no prediction.\nWrite it in SQL, where `score` is each attempt’s score.",
                )

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return [mean_mark(config.better or "higher")]

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return pass_at(k) if (k := tries_in(name)) else None

    @staticmethod
    def hint(name: str) -> str | None:
        return "The average score is called mean." if name in ("acc", "accuracy", "score", "exact_match") else None

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: scores"}

    @staticmethod
    def sums(rows: pl.DataFrame, units: Units) -> Sums:
        """Sum a table that has each example's value of each sum."""
        return {values.name: units.sum(values.to_numpy()) for values in rows}

    def summarise(self, run: AlignedRun[MarkColumns]) -> ScoresSummary:
        examples, _ = run.rows.collect()
        tries = _Tries.of(examples)
        marks = tries.marks
        values = {
            "mean": tries.mean_by_example(marks),
            "partial": tries.mean_by_example((marks != 0) & (marks != 1)),
            "retried": (tries.counts > 1).astype(np.float64),
        }
        pass_rates, lacks = self._pass_rates(tries, fewest_tries=int(examples["count"].to_numpy().min()))
        by_example = pl.DataFrame(values | pass_rates)
        tally = replace(run.rows.map(lambda _: by_example).tally(self.sums), lacks=lacks)
        table = run.file.table
        assert run.listed is not None and isinstance(table, ExampleTable)
        if self.users_metrics:
            tally = self._with_users_metrics(tally, run, tries, dict.fromkeys(table.unknown_operands, cached.UNKNOWN))
        questions = Questions.of(examples["question"])
        return ScoresSummary(
            tally,
            answered=[self._answered(run, tries)],
            files=[Marked(run.spec.name, table, table.by_role["score"], values["mean"], questions, table.better)],
            coverage=[coverage_of(run.listed.tally(listed_sums))],
            scale=Span(float(marks.min()), float(marks.max())),
        )

    def adds_up(self, metric: Metric) -> bool:
        return True

    def combine(self, name: str, repeats: Sequence[ScoresSummary], tally: RunTally) -> ScoresSummary:
        return replace(
            super().combine(name, repeats, tally),
            files=[file for repeat in repeats for file in repeat.files],
            coverage=[file for repeat in repeats for file in repeat.coverage],
            scale=_covering([repeat.scale for repeat in repeats]),
        )

    def refine_metrics(self, runs: Mapping[str, ScoresSummary]) -> list[Metric]:
        """The mean of scores between 0 and 1 has those bounds, and that of single passes and failures is a share."""
        mean, *others = super().refine_metrics(runs)
        names = {file.column for run in runs.values() for file in run.files}
        if len(names) == 1 and not self.job.test_set:  # the sets of a suite share one label, whatever each calls it
            mean = replace(mean, label=f"Mean {shortened(names.pop())}")
        if all(0 <= file.marks.min() <= file.marks.max() <= 1 for run in runs.values() for file in run.files):
            mean = replace(mean, bounds=(0.0, 1.0))
        if _are_passes_and_failures(runs):
            mean = replace(mean, share=Share())
        return [mean, *others]

    def compare(self, runs: Mapping[str, ScoresSummary]) -> AcrossRuns:
        files = [file for run in runs.values() for file in run.files]
        analyses: list[AnyAnalysis] = []
        tests = []
        unlike = dict([*check_directions(files), *check_scales(files)])
        if self.config.rows != "separate":
            baseline = runs[self.job.baseline].files[0]
            unlike.update([*check_marking(baseline, files), *check_questions(baseline, files)])
            answered = {name: run.answered for name, run in runs.items()}
            analyses += records(ExampleRecord, "mean", answered, self.reference, len(self.truth.rows))
            is_independent = not self.truth.weighted and "groups" not in self.truth.rows.sizes.whole
            if is_independent and len(files) == len(runs) and _are_passes_and_failures(runs):
                passes = np.array([file.marks for file in files])
                tests.append(mcnemar("mean", passes @ passes.T))
        analyses += spreads({name: [file.marks for file in run.files] for name, run in runs.items()})
        scale = _scale_of_missing_scores(runs)
        spans: dict[Key, Span] = {}
        uncounted: dict[Key, float] = {}
        for name, run in runs.items():
            spans.update(spans_of_mean(name, run.coverage, scale))
            uncounted.update(uncounted_shares(name, run.coverage))
        return AcrossRuns(analyses, tests, unlike, spans, uncounted)

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        test_sets = evaluation.sets.values() or [evaluation]
        tallies = [tally.whole for test_set in test_sets for tally in test_set.tallies.values()]
        ours, theirs = evaluation.values([run, other], "mean")
        has_partial_marks = any(tally.total("partial") for tally in tallies)
        if ours is None or has_partial_marks or evaluation.definitions["mean"].better == "lower":
            return _wins_in_words(evaluation, run, other)
        scale = scale_for(1000 if evaluation.test_set.rows >= 1000 else 100, ours)
        if any(tally.total("retried") for tally in tallies):
            text = (
                f"with each example counting alike, it gets {in_every(scale, ours)} of every {scale:,} attempts right"
            )
        else:
            text = f"of every {scale:,} examples it gets {in_every(scale, ours)} right"
        return f"{text}{versus(scale, ours, theirs, other)}."

    def _pass_rates(self, tries: _Tries, fewest_tries: int) -> tuple[dict[str, Array], dict[str, str]]:
        """Give each example's part in the sums of every pass@K, and the reason for each that cannot be had."""
        values = {}
        lacks = {}
        for metric in self.metrics:
            k = tries_in(metric.needs)
            if k is None:
                continue
            if tries.marks.min() < 0 or tries.marks.max() > 1:
                lacks[metric.name] = "the scores are not between 0 and 1"
            elif fewest_tries < k:
                lacks[metric.name] = f"an example has only {counted(fewest_tries, 'attempt')}"
            else:
                passes = np.bincount(tries.example, tries.marks == 1)
                has_enough = tries.counts >= k
                values[metric.name] = chance_of_a_pass(tries.counts, passes, k) * has_enough
                values[f"{metric.name} examples"] = has_enough.astype(np.float64)
        return values, lacks

    def _with_users_metrics(
        self, tally: RunTally, run: AlignedRun[MarkColumns], tries: _Tries, lacks: Mapping[str, str]
    ) -> RunTally:
        """Work their formulas out on each try, and average them over each example."""
        examples, _ = run.rows.collect()
        of_examples = [examples[name][tries.example] for name in run.operands if name not in tries.rows.columns]
        operands = tries.rows.with_columns(of_examples)
        by_try = replace(
            run,
            rows=run.rows.map(lambda _: operands),
            row_name=lambda at: run.row_name(int(tries.example[at])),
            operands=operands.columns,
        )
        answers = run.rows.map(lambda _: Answers(None, score=tries.marks))
        return self.users_metrics.added(tally, by_try, answers, lacks, per_unit=tries.mean_by_example)

    def _answered(self, run: AlignedRun[MarkColumns], tries: _Tries) -> Answered:
        texts = [tries.rows.get_column(role, default=None) for role in ("input", "output")]
        example = tries.example
        row_name = run.row_name
        sign = -1 if self.config.better == "lower" else 1

        def told(at: int) -> tuple[str, str | None, str | None]:
            question, answer = (None if column is None else column[at] for column in texts)
            return row_name(int(example[at])), question, answer

        return Answered(run.places[example], sign * tries.marks, told, sign)


def _are_passes_and_failures(runs: Mapping[str, ScoresSummary]) -> bool:
    """Say whether every example has one attempt, which scores 0 or 1."""
    return not any(run.tally.whole.total(name) for run in runs.values() for name in ("partial", "retried"))


def _scale_of_missing_scores(runs: Mapping[str, ScoresSummary]) -> Span:
    """A missing score may be as low or as high as any that a run has, and scores within 0 and 1 may be either."""
    scale = _covering([run.scale for run in runs.values()])
    return Span(0.0, 1.0) if 0 <= scale.lowest <= scale.highest <= 1 else scale


def _covering(spans: Sequence[Span]) -> Span:
    return Span(min(span.lowest for span in spans), max(span.highest for span in spans))


def _wins_in_words(evaluation: Evaluation, run: str, other: str | None) -> str | None:
    reference = evaluation.cases_against or evaluation.baseline
    for record in evaluation.analyses:
        if isinstance(record, ExampleRecord) and {record.run, reference} == {run, other}:
            won = record.won if record.run == run else record.lost
            lost = record.lost if record.run == run else record.won
            rest = f"a worse one on {lost:,}, and the same on {record.tied:,}"
            return f"it has a better score than “{other}” on {counted(won, 'example')}, {rest}."
    return None
