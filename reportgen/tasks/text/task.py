"""What text declares."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec

import polars as pl

from reportgen.extend import (
    AlignedRun,
    Answered,
    Config,
    Evaluation,
    Job,
    LeadingMetrics,
    Metric,
    RunSummary,
    RunTally,
    Sums,
    Task,
    TextColumn,
    TextLayout,
    TruthRows,
    Units,
    how_to_install,
    percent,
)
from reportgen.tasks.text.counting import Counts, References, abridged, closest_reference, difference, normalised
from reportgen.tasks.text.errors import WordErrors, mean_errors, word_errors
from reportgen.tasks.text.metrics import ON_REQUEST, USUAL
from reportgen.tasks.text.options import OPTIONS, TextConfig

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]{3}"
_SHORT_ANSWER = 3  # words
_ROWS_SAMPLED = 500
_MOSTLY_STYLE = 0.3  # of the word errors
_LONGEST_TEXT = 400


class Text(Task[TextColumn, RunSummary]):
    options = OPTIONS
    layout = TextLayout
    sections = ("errors",)
    skill = ("token_f1",)
    on_request = tuple(ON_REQUEST)

    def __init__(self, job: Job, truth: TruthRows) -> None:
        super().__init__(job, truth)
        self.keys = job.config.of(TextConfig)
        for library in ("rapidfuzz", "sacrebleu"):
            if not find_spec(library):
                fix = how_to_install("text")
                raise job.fault(("task",), f"this task takes {library}, which is not installed.\n{fix}")
        rows, self.units = truth.rows.collect()
        self.wanted = self._prepared(rows, self.keys.normalise)["truth"]
        first = self.wanted.list.first()
        self.is_unspaced = first.str.contains(_UNSPACED).sum() > len(first) / 2
        self.is_short = (first.str.count_matches(r"\S+") <= _SHORT_ANSWER).sum() > len(first) / 2
        self.names = [metric.name for metric in self.metrics]
        if self.is_unspaced and "bleu" in self.names and not self.keys.tokenize:
            raise job.fault(
                ("task",),
                "the references are in a script without spaces, so BLEU must be told what a word is.\n"
                "Set `tokenize: zh` for Chinese, or else `tokenize: char`.",
            )
        self.references = References(self.wanted, self.names, self.keys.tokenize)

    @classmethod
    def metrics_for(cls, config: Config) -> list[Metric]:
        return USUAL

    @classmethod
    def requested(cls, name: str) -> Metric | None:
        return ON_REQUEST.get(name)

    @staticmethod
    def mistaken_limit(metric: str, key: str, limit: float) -> str | None:
        if metric in ("wer", "cer") and key != "min" and limit >= 1:
            return f"{metric} is a share, and a run that says nothing scores 1. For {limit:g}%, write {limit / 100:g}."
        if metric in ON_REQUEST and key == "min" and 0 < limit <= 1:
            return (
                f"{metric} runs from 0 to 100, so nearly any run would pass. Write {100 * limit:g} for {limit:g} of 1."
            )
        return None

    @staticmethod
    def local_only(config: Config) -> dict[str, str]:
        return {"task": "task: text"}

    @staticmethod
    def sums(rows: pl.DataFrame, units: Units) -> Sums:
        """Sum a table that has each row's counts."""
        return {counts.name: units.sum(counts.to_numpy()) for counts in rows}

    def summarise(self, run: AlignedRun[TextColumn]) -> RunSummary:
        written, units = run.rows.collect()
        rows = self._prepared(written, self.keys.normalise)
        references = self.references if run.kept is None else References(rows["truth"], self.names, self.keys.tokenize)
        counts = references.count(rows["prediction"].to_list())
        for signature in references.signatures():
            run.file.table.note(signature)
        if not self.keys.normalise and self._primary in ("wer", "cer"):
            self._warn_of_style(run, written, counts)
        table = pl.DataFrame(counts)
        return RunSummary(
            run.rows.map(lambda _: table).tally(self.sums),
            word_errors(run.spec.name, counts, units.weight, self.keys.normalise),
            answered=[self._answered(run, rows, counts)] if self.job.config.examples else [],
        )

    def combine(self, name: str, repeats: Sequence[RunSummary], tally: RunTally) -> RunSummary:
        errors = [analysis for repeat in repeats for analysis in repeat.analyses if isinstance(analysis, WordErrors)]
        return replace(super().combine(name, repeats, tally), analyses=[mean_errors(errors)] if errors else [])

    def leaderboard(self, runs: Mapping[str, RunSummary]) -> LeadingMetrics:
        usual = ["cer"] if self.is_unspaced else ["token_f1", "exact_match"] if self.is_short else ["wer", "cer"]
        return LeadingMetrics(self._primary, list(dict.fromkeys([self._primary, *usual])))

    def trivial_models(self, runs: Mapping[str, RunSummary]) -> dict[str, RunTally]:
        """Give the same answer to every row: the commonest reference if some repeat often, and else nothing."""
        answer, times = self.wanted.list.first().value_counts().sort(pl.nth(1), pl.nth(0)).row(-1)
        is_common = times > max(len(self.wanted) / 100, 1) and answer
        counts = self.references.count([answer if is_common else ""] * len(self.wanted))
        totals = {name: self.units.sum(values).sum() for name, values in counts.items()}
        return {"always the commonest answer" if is_common else "no answer": self.truth.rows.sizes.with_totals(totals)}

    @classmethod
    def in_cases(cls, evaluation: Evaluation, run: str, other: str | None, positive: str | None) -> str | None:
        metric = "exact_match" if evaluation.primary == "token_f1" else evaluation.primary
        ours, theirs = evaluation.values([run, other], metric)
        if ours is None or metric not in ("wer", "cer", "exact_match"):
            return None
        if metric == "exact_match":
            against = "" if theirs is None else f", against {percent(theirs)} for “{other}”"
            return f"{percent(ours)} of its answers match a reference{against}."
        against = "" if theirs is None else f", against {1000 * theirs:,.0f} for “{other}”"
        unit = "words" if metric == "wer" else "characters"
        return f"its mistakes come to {1000 * ours:,.0f} for every 1,000 {unit}{against}."

    @property
    def _primary(self) -> str:
        """Go by the config, and else by what the references are like."""
        config = self.job.config
        named = [config.primary_metric, *(entry.name for entry in config.metrics)]
        usual = "cer" if self.is_unspaced else "token_f1" if self.is_short else "wer"
        return next((name for name in named if name and name in self.names), usual)

    @staticmethod
    def _prepared(rows: pl.DataFrame, normalise: bool) -> pl.DataFrame:
        if not normalise:
            return rows
        answers = [normalised(pl.col("prediction"))] if "prediction" in rows else []
        return rows.with_columns(pl.col("truth").list.eval(normalised(pl.element())), *answers)

    def _warn_of_style(self, run: AlignedRun[TextColumn], written: pl.DataFrame, counts: Counts) -> None:
        """A run that punctuates would lose to a worse one that does not, where the references do not."""
        step = max(written.height // _ROWS_SAMPLED, 1)
        sample = self._prepared(written.gather_every(step), normalise=True)
        name = "word_errors" if self._primary == "wer" else "character_errors"
        errors = counts[name][::step].sum()
        left = References(sample["truth"], (), None).count(sample["prediction"].to_list())[name].sum()
        if errors - left > max(_MOSTLY_STYLE * errors, 5):
            run.file.table.warn(
                "errors-of-style",
                f"about {percent(1 - left / errors)} of its mistakes are only of style, such as capitals or punctuation. "
                "If those do not matter, set `normalise: true`.",
                "serious",
            )

    def _answered(self, run: AlignedRun[TextColumn], rows: pl.DataFrame, counts: Counts) -> Answered:
        row_name = run.row_name
        merits = {
            "cer": -counts["character_errors"],
            "exact_match": counts["exact_match"],
            "token_f1": counts["token_f1"],
        }

        def texts(at: int) -> tuple[str, str]:
            answer = rows["prediction"][int(at)]
            return closest_reference(rows["truth"][int(at)].to_list(), answer), answer

        def told(at: int) -> tuple[str, str, str]:
            reference, answer = texts(at)
            return row_name(at), abridged(reference, _LONGEST_TEXT), abridged(answer, _LONGEST_TEXT)

        merit = merits.get(self._primary, -counts["word_errors"])
        return Answered(run.places, merit, told, edits=lambda at: difference(*texts(at)))
