"""The best threshold for each goal, and what it achieves on rows that had no say in it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.common.wording import as_yaml
from reportgen.metrics import Formula
from reportgen.metrics.per_class import metrics
from reportgen.result.analyses import Thresholds, TunedThreshold
from reportgen.tally import Sums
from reportgen.tally.scores.operating_points import FOLDS, NO_POINT, SLACK, PointCriteria, best_precision, best_recall
from reportgen.taskkit.per_class.sweeps import ScoreView


@dataclass(frozen=True)
class _Tuning:
    """One way to choose a threshold, such as for the best F1. `choose` gives a cut for each row of sums, or NO_POINT."""

    name: str
    metric: str
    formula: Formula
    choose: Callable[[Sums], Array]
    constraint: Formula | None = None


class _Splits(NamedTuple):
    """The counts of every cut, shaped (split, cut): in the rows that choose one, and in those that it is judged on."""

    choosing: Sums
    judged_tp: Array
    judged_fp: Array


def analyse(
    run: str,
    code: int,
    view: ScoreView,
    names: Sequence[str],
    betas: Sequence[float],
    costs: tuple[float, float],
    config: str,
) -> tuple[Thresholds, list[int]]:
    """Give the tuned thresholds, and their cuts: their places among the class's operating points.

    `config` is the text that adopts a threshold, with gaps for the class and the number.
    """
    points = view.points
    reverse = view.column != code
    tp, fp = points.counts(reverse)
    everyone = _sums(tp[None], fp[None])
    repeats = points.counts_by_repeat(reverse)
    # Cuts off the grid were kept for being the best on all rows, so choosing among them would flatter.
    is_on_grid = points.on_grid[::-1] if reverse else points.on_grid
    splits = _splits(*(counts.compress(is_on_grid, axis=2) for counts in repeats))
    has_both_classes = tp[-1] and fp[-1]
    tunings = _tunings(betas, costs, points.criteria) if has_both_classes else ()
    tuned = []
    unreachable = []
    cuts = []
    for tuning in tunings:
        if (cut := tuning.choose(everyone).item()) == NO_POINT:
            unreachable.append(tuning.name)
            continue
        point = _at_cut(everyone, cut)
        held_out = _cross_fitted(tuning, splits)
        (threshold,) = points.thresholds([len(tp) - 1 - cut if reverse else cut])
        cuts.append(cut)
        values = None if points.by_repeat is None else _by_repeat(tuning, cut, *repeats)
        tuned.append(
            TunedThreshold(
                goal=tuning.name,
                metric=tuning.metric,
                threshold=threshold,
                value=tuning.formula(point).item() if values is None else values.mean(),
                honest=_known(tuning.formula(held_out)),
                honest_constraint=_known(tuning.constraint(held_out)) if tuning.constraint else None,
                tp=point["tp"].item(),
                fp=point["fp"].item(),
                fn=point["fn"].item(),
                tn=metrics.tn(point).item(),
                config=config.format(as_yaml(names[view.column]), threshold),
                spread=None if values is None else (values.min(), values.max()),
            )
        )
    return Thresholds(run=run, positive=names[code], tuned=tuned, unreachable=unreachable), cuts


def _tunings(betas: Sequence[float], costs: tuple[float, float], criteria: PointCriteria) -> Iterator[_Tuning]:
    for beta in dict.fromkeys([1.0, *betas]):
        formula = partial(metrics.f_beta, beta=beta)
        yield _Tuning(f"Best F{beta:g}", f"f{beta:g}", formula, partial(_first_best, formula, 1))
    if not math.isnan(costs[0]):
        cost = partial(metrics.cost, fp_costs=np.array(costs[0]), fn_costs=np.array(costs[1]))
        yield _Tuning("Lowest cost", "cost", cost, partial(_first_best, cost, -1))

    yield _Tuning(
        f"Best recall at precision {criteria.precision:g} or more",
        "recall",
        metrics.recall,
        lambda s: best_recall(s["tp"], s["fp"], criteria),
        metrics.precision,
    )
    yield _Tuning(
        f"Best precision at recall {criteria.recall:g} or more",
        "precision",
        metrics.precision,
        lambda s: best_precision(s["tp"], s["fp"], s["tp"][:, -1:], criteria),
        metrics.recall,
    )


def _first_best(formula: Formula, sign: int, sums: Sums) -> Array:
    """Choose the best cut, and among equally good ones the one that flags fewest."""
    merit = sign * formula(sums)
    most = np.fmax.reduce(merit, axis=1, keepdims=True)
    return np.asarray((merit >= most - SLACK * np.abs(most)).argmax(axis=1))


def _sums(tp: Array, fp: Array) -> Sums:
    """Lay out counts shaped (split, cut) for the metrics' formulas, to which each cut is then as a class."""
    return {"tp": tp, "fp": fp, "fn": tp[:, -1:] - tp, "total": tp[:, -1] + fp[:, -1]}


def _at_cut(sums: Sums, cut: int) -> Sums:
    return sums | {name: sums[name][:, cut : cut + 1] for name in ("tp", "fp", "fn")}


def _by_repeat(tuning: _Tuning, cut: int, tp: Array, fp: Array) -> Array | None:
    """Give each repeat's value at a cut, or None if one has none. The counts are shaped (repeat, fold, cut)."""
    values = tuning.formula(_sums(tp[..., [cut, -1]].sum(axis=1), fp[..., [cut, -1]].sum(axis=1)))[:, 0]
    return None if np.isnan(values).any() else values


def _splits(tp: Array, fp: Array) -> _Splits:
    """Set each fold of rows against the others. The counts are shaped (repeat, fold, cut).

    Of several repeats, those that are judged have no say in the choice either.
    """
    repeats = len(tp)
    is_judged = np.arange(repeats) % FOLDS == np.arange(min(repeats, FOLDS))[:, None]
    is_choosing = ~is_judged if repeats > 1 else is_judged
    judged = np.kron(is_judged, np.eye(FOLDS))  # shaped (split, repeat and fold)
    choosing = np.kron(is_choosing, 1 - np.eye(FOLDS))
    tp, fp = (counts.reshape(repeats * FOLDS, -1) for counts in (tp, fp))
    return _Splits(_sums(choosing @ tp, choosing @ fp), judged @ tp, judged @ fp)


def _cross_fitted(tuning: _Tuning, splits: _Splits) -> Sums:
    """Judge each fold at the cut that the other folds choose. If they find none, it flags nothing."""
    cuts = tuning.choose(splits.choosing).clip(min=0)
    tp, fp = (
        np.array([[counts[np.arange(len(cuts)), cuts].sum(), counts[:, -1].sum()]])
        for counts in (splits.judged_tp, splits.judged_fp)
    )
    return _at_cut(_sums(tp, fp), 0)


def _known(value: Array) -> float | None:
    return None if math.isnan(value.item()) else float(value.item())
