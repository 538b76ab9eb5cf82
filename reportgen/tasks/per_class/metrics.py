"""Precision, recall, F1 and every other metric of one class, and their averages, as functions of sums.

The sums hold each class's true positives, false positives and false negatives side by side. A positive class
only picks one of them, after every prediction is made, so no choice of it can change what a run predicted.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.arrays import Array, ratio
from reportgen.tally.metric import FROM_ZERO, Formula, Metric, Share
from reportgen.tally.sums import Sums
from reportgen.tasks.per_class.options import PerClassConfig

NO_POSITIVES = "no row is truly {positive}"
NO_NEGATIVES = "every row is truly {positive}"


def tp(s: Sums) -> Array:
    return s["tp"]


def fp(s: Sums) -> Array:
    return s["fp"]


def fn(s: Sums) -> Array:
    return s["fn"]


def tn(s: Sums) -> Array:
    return _rest(s, s["tp"] + s["fp"] + s["fn"])


def actual(s: Sums) -> Array:
    return s["actual"] if "actual" in s else s["tp"] + s["fn"]


def predicted(s: Sums) -> Array:
    return s["tp"] + s["fp"]


def others(s: Sums) -> Array:
    return _rest(s, actual(s))


def precision(s: Sums) -> Array:
    return ratio(tp(s), predicted(s))


def recall(s: Sums) -> Array:
    return ratio(tp(s), actual(s))


def f_beta(s: Sums, beta: float = 1.0) -> Array:
    hits = (1 + beta**2) * tp(s)
    return ratio(hits, hits + beta**2 * fn(s) + fp(s))


def roc_auc(s: Sums) -> Array:
    """The second term sums to 0 over all rows, and carries the negatives' share of the variance."""
    return np.asarray(ratio(s["auc_positives"], actual(s)) + ratio(s["auc_negatives"], others(s)))


def average_precision(s: Sums) -> Array:
    return ratio(s["average_precision"], actual(s))


def cost(s: Sums, fp_costs: Array, fn_costs: Array) -> Array:
    return ratio(fp(s) * fp_costs + fn(s) * fn_costs, s["total"][..., None])


def macro(formula: Formula, s: Sums, undefined: float = 0.0) -> Array:
    """The mean over the classes that the truth holds."""
    present, values = actual(s) > 0, formula(s)
    return ratio(np.where(present, np.where(np.isnan(values), undefined, values), 0).sum(-1), present.sum(-1))


def weighted(formula: Formula, s: Sums) -> Array:
    return ratio((np.nan_to_num(formula(s)) * actual(s)).sum(-1), actual(s).sum(-1))


def micro(formula: Formula, s: Sums) -> Array:
    return formula({name: s[name].sum(-1) for name in ("tp", "fp", "fn")})


def _rest(s: Sums, part: Array) -> Array:
    """The total less a part of it, with what rounding leaves of an exact 0 taken away."""
    total = s["total"][..., None]
    rest = total - part
    return np.where(rest > 1e-13 * total, rest, 0.0)


def balanced_cases(s: Sums) -> Array:
    """The sample size of a mean over classes: the rarest ones set it."""
    return ratio((actual(s) > 0).sum(-1) ** 2, np.nansum(ratio(1, actual(s)), axis=-1))


def _count(name: str, label: str, meaning: str, formula: Formula) -> Metric:
    return Metric(name, label, meaning, formula, better=None, per_class=True, needs="tp", bounds=FROM_ZERO)


def _rate(name: str, label: str, meaning: str, hits: Formula, cases: Formula, undefined: str) -> Metric:
    def formula(s: Sums) -> Array:
        return ratio(hits(s), cases(s))

    return Metric(name, label, meaning, formula, undefined, per_class=True, needs="tp", cases=cases, share=Share())


_PER_CLASS = [
    _count("tp", "True positives", "Cases of {positive} that were caught.", tp),
    _count("fp", "False positives", "Cases wrongly flagged as {positive}: false alarms.", fp),
    _count("fn", "False negatives", "Cases of {positive} that were missed.", fn),
    _count("tn", "True negatives", "Cases that are not {positive} and were rightly left alone.", tn),
    _rate(
        "precision",
        "Precision",
        "Of the cases flagged as {positive}, the share that really are.",
        tp,
        predicted,
        "nothing was predicted as {positive}",
    ),
    _rate("recall", "Recall", "Of the real cases of {positive}, the share that is caught.", tp, actual, NO_POSITIVES),
    _rate(
        "specificity",
        "Specificity",
        "Of the cases that are not {positive}, the share left alone.",
        tn,
        others,
        NO_NEGATIVES,
    ),
    _rate(
        "npv",
        "Negative predictive value",
        "Of the cases not flagged as {positive}, the share that really are not.",
        tn,
        lambda s: _rest(s, predicted(s)),
        "everything was predicted as {positive}",
    ),
    replace(
        _rate(
            "fpr",
            "False alarm rate",
            "Of the cases that are not {positive}, the share flagged anyway.",
            fp,
            others,
            NO_NEGATIVES,
        ),
        better="lower",
    ),
    replace(
        _rate(
            "fnr", "Miss rate", "Of the real cases of {positive}, the share that is missed.", fn, actual, NO_POSITIVES
        ),
        better="lower",
    ),
    Metric(
        "f1",
        "F1",
        "One score from 0 to 1 that is high only if most cases of {positive} are caught and most flags are right.",
        f_beta,
        "{positive} is neither true nor predicted anywhere",
        per_class=True,
        needs="tp",
        cases=lambda s: tp(s) + fp(s) + fn(s),
        share=Share(lambda f1: f1 / (2 - f1), lambda jaccard: 2 * jaccard / (1 + jaccard)),
    ),
    Metric(
        "roc_auc",
        "ROC AUC",
        "The chance that a case of {positive} is ranked above a case that is not; 0.5 is a coin toss.",
        roc_auc,
        "it needs a score for {positive}, and rows both of that class and of another",
        per_class=True,
        needs="auc_positives",
        cases=lambda s: np.minimum(actual(s), others(s)),
    ),
    Metric(
        "average_precision",
        "Average precision",
        "Going down the cases from most to least likely {positive}, how precise the list stays on average.",
        average_precision,
        "it needs a score for {positive}, and a row of that class",
        per_class=True,
        needs="auc_positives",
        cases=actual,
    ),
]

_AVERAGED = {"precision": ("precision", precision), "recall": ("recall", recall), "f1": ("F1", f_beta)}
_AVERAGES = {
    "macro": (macro, "averaged over the classes, so that a rare class counts as much as a common one", balanced_cases),
    "weighted": (weighted, "averaged over the classes, each counting by its size", None),
    "micro": (micro, "with the cases of all classes pooled", None),
}

AVERAGES = [
    *(
        Metric(
            f"{kind}_{name}",
            f"{kind.title()} {label}",
            f"The {label} {how}.",
            partial(average, formula),
            "nothing was predicted",
            needs="tp",
            cases=cases,
        )
        for kind, (average, how, cases) in _AVERAGES.items()
        for name, (label, formula) in _AVERAGED.items()
    ),
    *(
        Metric(
            f"macro_{name}",
            f"Macro {label}",
            f"The {label} of each class against the rest, averaged.",
            partial(macro, formula, undefined=np.nan),
            "it needs a score for every class, and rows of two classes",
            needs="auc_positives",
            cases=balanced_cases,
        )
        for name, label, formula in (
            ("roc_auc", "ROC AUC", roc_auc),
            ("average_precision", "average precision", average_precision),
        )
    ),
]


def per_class(config: PerClassConfig, fp_costs: Array, fn_costs: Array) -> Iterator[Metric]:
    """With those that the config adds: one for each beta, and the cost."""
    yield from _PER_CLASS
    for beta in dict.fromkeys(beta for beta in config.betas if beta != 1):
        lean = (
            f"catching {{positive}} counts {beta:g}"
            if beta > 1
            else f"being right about {{positive}} counts {1 / beta:.3g}"
        )
        yield Metric(
            f"f{beta:g}",
            f"F{beta:g}",
            f"Like F1, but {lean} times as much as {'avoiding false alarms' if beta > 1 else 'catching it'}.",
            partial(f_beta, beta=beta),
            "{positive} is neither true nor predicted anywhere",
            per_class=True,
            needs="tp",
            cases=lambda s: tp(s) + fp(s) + fn(s),
        )
    if config.costs:
        yield Metric(
            "cost",
            "Cost",
            "What the false alarms and the misses of {positive} cost, on average per case.",
            partial(cost, fp_costs=fp_costs, fn_costs=fn_costs),
            "`costs` has no entry for {positive}",
            better="lower",
            per_class=True,
            needs="tp",
            bounds=FROM_ZERO,
        )


def hint(name: str) -> str | None:
    if beta := re.fullmatch(r"f([\d.]+)", name):
        return f"Add `betas: [{beta[1]}]`."
    return "Add `costs`." if name == "cost" else None
