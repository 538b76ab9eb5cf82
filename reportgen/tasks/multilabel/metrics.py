"""The metrics of label sets. Those per label, and their averages, are classification's."""

from dataclasses import replace

from reportgen.arrays import Array, ratio
from reportgen.config import Config
from reportgen.metrics import Metric, Share, Sums, mean_of
from reportgen.tasks.classification.metrics import AVERAGES, PER_CLASS, chosen


def hamming_loss(s: Sums) -> Array:
    return ratio((s["fp"] + s["fn"]).sum(-1) + s["strays"].sum(-1), s["total"] * s["tp"].shape[-1])


def _counting_strays(metric: Metric) -> Metric:
    """A label that the truth never holds is a false alarm in the pooled counts."""

    def formula(s: Sums) -> Array:
        return metric.formula(s | {"fp": s["fp"] + s["strays"] / s["fp"].shape[-1]})

    return replace(metric, formula=formula) if metric.name.startswith("micro_") else metric


WHOLE_RUN = [
    Metric(
        "subset_accuracy",
        "Subset accuracy",
        "The share of cases whose whole set of labels is right.",
        mean_of("exact"),
        needs="tp",
        share=Share(),
    ),
    Metric(
        "hamming_loss",
        "Hamming loss",
        "Of all the yes-or-no decisions, one per case and label, the share that is wrong.",
        hamming_loss,
        better="lower",
        needs="tp",
    ),
]


def metrics_for(config: Config, costs: tuple[Array, Array] | None = None) -> list[Metric]:
    return [*PER_CLASS, *chosen(config, costs), *WHOLE_RUN, *map(_counting_strays, AVERAGES)]
