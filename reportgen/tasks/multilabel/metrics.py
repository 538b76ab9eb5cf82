"""The metrics of label sets. Those per label, and their averages, are in `per_class/metrics.py`."""

from dataclasses import replace

from reportgen.arrays import Array, ratio
from reportgen.tally.metric import Metric, Share, described, mean_of
from reportgen.tally.sums import Sums
from reportgen.tasks.per_class.metrics import averages


def hamming_loss(s: Sums) -> Array:
    return ratio((s["fp"] + s["fn"]).sum(-1) + s["unknown"].sum(-1), s["total"] * s["tp"].shape[-1])


def _counting_unknown(metric: Metric) -> Metric:
    """A label that the truth never holds is a false alarm in the pooled counts."""

    def formula(s: Sums) -> Array:
        return metric.formula(s | {"fp": s["fp"] + s["unknown"] / s["fp"].shape[-1]})

    return replace(metric, formula=formula) if metric.name.startswith("micro_") else metric


_WORDS = {
    "subset_accuracy": ("Subset accuracy", "The share of cases whose whole set of labels is right."),
    "hamming_loss": (
        "Hamming loss",
        "Of all the yes-or-no decisions, one per case and label, the share that is wrong.",
    ),
}

WHOLE_RUN = [
    described(_WORDS, "subset_accuracy", mean_of("exact"), needs="tp", share=Share()),
    described(_WORDS, "hamming_loss", hamming_loss, better="lower", needs="tp"),
    *map(_counting_unknown, averages()),
]
