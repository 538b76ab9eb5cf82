"""Made-up tasks whose true metrics are known, for the simulation.

Every world draws a truth and any number of equally good runs, whose errors are correlated as real runs' are.
Grouped rows share half of their variance within groups of ten; weights are log-normal. Neither changes the
distribution of a single row, so a metric's true value is the same in every design.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import expit, ndtri
from sklearn import metrics as sk

from reportgen import tasks
from reportgen.config.options import config_model
from reportgen.metrics import of_numbers as number_metrics
from reportgen.statistics.classical import delong, mcnemar
from reportgen.tally.scores.sweep import ScoreColumn
from reportgen.taskkit.per_class.sweeps import sweep_scores
from reportgen.tasks.classification import sums as class_sums
from reportgen.tasks.classification.predictions import Predictions
from reportgen.tasks.multilabel import metrics as label_metrics
from reportgen.tasks.multilabel.interpret import LabelMatrices
from reportgen.tasks.ranking.task import Ranking as RankingTask
from reportgen.tasks.scores.metrics import chance_of_a_pass, mean_mark, pass_at
from reportgen.tasks.scores.task import Scores as ScoresTask

GROUP = 10


@dataclass
class Draw:
    rng: np.random.Generator
    rows: int
    grouped: bool = False

    def normal(self, *shape):
        noise = self.rng.standard_normal((self.rows, *shape))
        if not self.grouped:
            return noise
        return (noise + self.rng.standard_normal((self.rows // GROUP, *shape)).repeat(GROUP, axis=0)) / np.sqrt(2)

    def noises(self, runs, *shape):
        shared = self.normal(*shape)
        return [0.8 * shared + 0.6 * self.normal(*shape) for _ in range(runs)]


class World:
    """`draw` gives a truth and a run for each skill; `tally` is reportgen's own; `reference` is independent of it."""

    task = ""
    names: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    share = None

    @cached_property
    def metrics(self):
        config = config_model(tasks, self.task).model_validate({"runs": ["unused"], "task": self.task})
        return [metric for metric in tasks.task_named(self.task).metrics_for(config) if metric.name in self.names]

    def tallies(self, truth, runs, rows):
        """Each run's tally, and the classical tests. `rows` has the buckets, and no columns."""
        return [self.tally(truth, run, rows) for run in runs], []

    def resampled(self, truth, run, counts):
        """Each metric under each column of row counts."""
        return {name: values @ counts / counts.sum(axis=0) for name, values in self.per_row(truth, run).items()}

    def reference(self, truth, run):
        return {name: values.item() for name, values in self.resampled(truth, run, np.ones((len(truth), 1))).items()}


class Binary(World):
    task = "classification"
    classes = ("0", "1")
    names = ("accuracy", "f1", "macro_f1", "mcc", "roc_auc", "average_precision", "log_loss")

    def __init__(self, share):
        self.share = share

    def draw(self, draw, skills):
        truth = (draw.normal() < ndtri(self.share)).astype(np.int8)
        prior = np.log(self.share / (1 - self.share))
        gaps = [2 * skill for skill in skills]
        return truth, [
            expit(prior + gap * (gap * (truth - 0.5) + noise))
            for gap, noise in zip(gaps, draw.noises(len(gaps)), strict=True)
        ]

    def tallies(self, truth, runs, rows):
        _, units = rows.collect()
        classical = units.weight is None and units.group is None
        column = ScoreColumn(lambda batch: (batch.scores[1], batch.truth == 1), reverse=True, placements=classical)
        swept = []
        for score in runs:
            mapped = rows.map(
                lambda _, p=score: Predictions(truth, (p >= 0.5).astype(np.int16), {1: p}, probabilities=True)
            )
            swept.append(sweep_scores(mapped, mapped.tally(partial(class_sums.row_sums, 2, 0)), {1: column}, 2, True))
        right = np.array([(score >= 0.5) == truth for score in runs], np.float64)
        area = classical and delong("roc_auc", "1", [sweep.placements[1] for sweep in swept], truth == 1)
        tests = [mcnemar("accuracy", right @ right.T), *filter(None, [area])] if classical else []
        return [sweep.tally for sweep in swept], tests

    def reference(self, truth, score):
        said = score >= 0.5
        return {
            "accuracy": sk.accuracy_score(truth, said),
            "f1": sk.f1_score(truth, said),
            "macro_f1": sk.f1_score(truth, said, average="macro"),
            "mcc": sk.matthews_corrcoef(truth, said),
            "roc_auc": sk.roc_auc_score(truth, score),
            "average_precision": sk.average_precision_score(truth, score),
            "log_loss": sk.log_loss(truth, score),
        }

    def resampled(self, truth, score, counts):
        hit = truth == 1
        said = score >= 0.5
        loss = -np.log(np.where(hit, score, 1 - score))
        tp, fp, fn, tn, losses = (
            np.array([hit & said, ~hit & said, hit & ~said, ~hit & ~said, loss], counts.dtype) @ counts
        ).astype(float)
        order = np.argsort(-score)
        flagged = counts[order].cumsum(axis=0)[hit[order]]
        gained = counts[order[hit[order]]]
        caught = gained.cumsum(axis=0)
        total = tp + fp + fn + tn
        return {
            "accuracy": (tp + tn) / total,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "macro_f1": tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "roc_auc": 1 - (gained * (flagged - caught)).sum(axis=0, dtype=float) / (tp + fn) / (tn + fp),
            "average_precision": (gained * caught / np.maximum(flagged, 1e-9)).sum(axis=0, dtype=float) / (tp + fn),
            "log_loss": losses / total,
        }


class Regression(World):
    """Errors are normal with a size that varies from row to row, so they have heavy tails."""

    task = "regression"
    names = ("mae", "rmse")

    def draw(self, draw, skills):
        truth = 3 * draw.normal()
        size = np.exp(0.3 * draw.normal())
        return truth, [
            truth + size * noise / skill for skill, noise in zip(skills, draw.noises(len(skills)), strict=True)
        ]

    def tally(self, truth, run, rows):
        mapped = rows.map(lambda _: pl.DataFrame({"truth": truth, "prediction": run}))
        return mapped.tally(partial(number_metrics.row_sums, np.zeros((1, 2)), ()))

    def per_row(self, truth, run):
        return {"mae": np.abs(run - truth), "rmse": (run - truth) ** 2}

    def resampled(self, truth, run, counts):
        means = super().resampled(truth, run, counts)
        return means | {"rmse": np.sqrt(means["rmse"])}


class Ranking(World):
    """Twelve results a query, graded 0 to 2. A run is the grades in the order that it puts them."""

    task = "ranking"
    names = ("ndcg@10",)

    def draw(self, draw, skills):
        truth = np.searchsorted([1.0, 1.7], draw.normal(12)).astype(np.float64)
        orders = [
            np.argsort(-skill * truth - noise)
            for skill, noise in zip(skills, draw.noises(len(skills), 12), strict=True)
        ]
        return np.sort(truth)[:, ::-1], [np.take_along_axis(truth, order, 1) for order in orders]

    def tally(self, truth, run, rows):
        return rows.map(lambda _: pl.DataFrame(self.per_row(truth, run))).tally(RankingTask.sums)

    def per_row(self, truth, run):
        gained, ideal = (grades[:, :10] @ (1 / np.log2(np.arange(2, 12))) for grades in (run, truth))
        return {"ndcg@10": gained / np.maximum(ideal, 1e-9)}


class Multilabel(World):
    """Five labels, from common to rare."""

    task = "multilabel"
    names = ("micro_f1",)
    classes = tuple("abcde")

    def draw(self, draw, skills):
        truth = draw.normal(5) < ndtri([0.5, 0.3, 0.2, 0.1, 0.05])
        return truth, [
            2 * skill * (truth - 0.5) + noise > 0.3
            for skill, noise in zip(skills, draw.noises(len(skills), 5), strict=True)
        ]

    def tally(self, truth, run, rows):
        matrices = LabelMatrices(csr_array(truth, dtype=float), csr_array(run, dtype=float))
        return rows.map(lambda _: matrices).tally(label_metrics.row_sums)

    def resampled(self, truth, run, counts):
        return {"micro_f1": 2 * (truth & run).sum(axis=1) @ counts / ((truth.sum(axis=1) + run.sum(axis=1)) @ counts)}


class Scores(World):
    """Eight tries at each example. Most examples are easy or hard, so tries at one example mostly agree."""

    task = "scores"
    names = ("mean", "pass@4")
    metrics = (replace(mean_mark("higher"), bounds=(0.0, 1.0)), pass_at(4))

    def draw(self, draw, skills):
        chances = [
            expit(2 * skill - 2.5 + 2.5 * noise) for skill, noise in zip(skills, draw.noises(len(skills)), strict=True)
        ]
        return np.zeros(draw.rows), [draw.rng.random((draw.rows, 8)) < chance[:, None] for chance in chances]

    def tally(self, truth, run, rows):
        return rows.map(lambda _: pl.DataFrame(self.per_row(truth, run) | {"pass@4 examples": 1.0 + truth})).tally(
            ScoresTask.sums
        )

    def per_row(self, truth, run):
        return {"mean": run.mean(axis=1), "pass@4": chance_of_a_pass(np.full(len(run), 8), run.sum(axis=1), 4)}

    def reference(self, truth, run):
        return {"mean": run.mean(), "pass@4": run[:, :4].any(axis=1).mean()}
