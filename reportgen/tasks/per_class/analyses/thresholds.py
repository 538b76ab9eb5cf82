"""The best threshold for each goal, and what it achieves on rows that had no say in it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Array
from reportgen.result.analyses import Thresholds, TunedThreshold
from reportgen.tally import Formula, Sums
from reportgen.tally.scores.operating_points import FOLDS, SLACK, PointCriteria, best_for_targets
from reportgen.tasks.per_class import metrics
from reportgen.tasks.per_class.sweeps import ScoreView
from reportgen.wording import as_yaml


@dataclass(frozen=True)
class _Goal:
    name: str
    metric: str
    formula: Formula
    choose: Callable[[Sums], int | None]
    constraint: Formula | None = None


def analyse(
    run: str,
    code: int,
    view: ScoreView,
    names: Sequence[str],
    betas: Sequence[float],
    costs: tuple[float, float],
    config: str,
) -> tuple[Thresholds, list[int]]:
    """The tuned thresholds, and their places among the class's operating points."""
    points, reverse = view.points, view.column != code
    tp, fp = points.counts(reverse)
    everyone = _sums(tp.sum(axis=1), fp.sum(axis=1))
    repeats = points.counts_by_repeat(reverse)
    fair = points.on_grid[::-1] if reverse else points.on_grid
    tuned, unreachable, cuts = [], [], []
    for goal in _goals(betas, costs, points.criteria) if tp[-1].sum() and fp[-1].sum() else ():
        if (cut := goal.choose(everyone)) is None:
            unreachable.append(goal.name)
            continue
        point = {name: values[cut : cut + 1] for name, values in everyone.items()}
        held_out = _cross_fitted(goal, *(own[:, fair] for own in repeats))
        (threshold,) = points.thresholds([len(tp) - 1 - cut if reverse else cut])
        cuts.append(cut)
        values = np.array(
            [
                goal.formula(_sums(*(own[[cut, -1]].sum(axis=1) for own in pair)))[0, 0]
                for pair in zip(*repeats, strict=True)
            ]
        )
        known = points.by_repeat is not None and not np.isnan(values).any()
        tuned.append(
            TunedThreshold(
                goal=goal.name,
                metric=goal.metric,
                threshold=threshold,
                value=values.mean() if known else goal.formula(point).item(),
                honest=_known(goal.formula(held_out)),
                honest_constraint=_known(goal.constraint(held_out)) if goal.constraint else None,
                tp=point["tp"].item(),
                fp=point["fp"].item(),
                fn=point["fn"].item(),
                tn=metrics.tn(point).item(),
                config=config.format(as_yaml(names[view.column]), threshold),
                spread=(values.min(), values.max()) if known else None,
            )
        )
    return Thresholds(run=run, positive=names[code], tuned=tuned, unreachable=unreachable), cuts


def _goals(betas: Sequence[float], costs: tuple[float, float], criteria: PointCriteria) -> Iterator[_Goal]:
    for beta in dict.fromkeys([1.0, *betas]):
        formula = partial(metrics.f_beta, beta=beta)
        yield _Goal(f"Best F{beta:g}", f"f{beta:g}", formula, partial(_first_best, formula, 1))
    if not math.isnan(costs[0]):
        cost = partial(metrics.cost, fp_costs=np.array(costs[0]), fn_costs=np.array(costs[1]))
        yield _Goal("Lowest cost", "cost", cost, partial(_first_best, cost, -1))

    def target(which: int, s: Sums) -> int | None:
        return best_for_targets(s["tp"][:, 0], s["fp"][:, 0], s["tp"][-1, 0], criteria)[which]

    yield _Goal(
        f"Best recall at precision {criteria.precision:g} or more",
        "recall",
        metrics.recall,
        partial(target, 0),
        metrics.precision,
    )
    yield _Goal(
        f"Best precision at recall {criteria.recall:g} or more",
        "precision",
        metrics.precision,
        partial(target, 1),
        metrics.recall,
    )


def _first_best(formula: Formula, sign: int, sums: Sums) -> int:
    """Among equally good cuts, the one that flags fewest."""
    merit = np.nan_to_num(sign * formula(sums)[:, 0], nan=-np.inf)
    return int((merit >= merit.max() - SLACK * abs(merit.max())).argmax()) if np.isfinite(merit.max()) else 0


def _sums(tp: Array, fp: Array) -> Sums:
    """The counts of every cut, as the metrics' formulas take them."""
    return {
        "tp": tp[:, None],
        "fp": fp[:, None],
        "fn": (tp[-1] - tp)[:, None],
        "total": np.full(len(tp), tp[-1] + fp[-1]),
    }


def _cross_fitted(goal: _Goal, tp: Array, fp: Array) -> Sums:
    """Each fold is judged at the cut that the other folds choose; if they find none, it flags nothing.

    The counts are by repeat. If there are several, those that are judged have no say either.
    """
    totals, batches = np.zeros((2, 2)), np.arange(len(tp)) % FOLDS
    for batch in range(min(len(tp), FOLDS)):
        judged = [own[batches == batch].sum(axis=0) for own in (tp, fp)]
        choosing = [own[batches != batch].sum(axis=0) for own in (tp, fp)] if len(tp) > 1 else judged
        for fold in range(FOLDS):
            others = np.arange(FOLDS) != fold
            cut = goal.choose(_sums(*(own[:, others].sum(axis=1) for own in choosing))) or 0
            totals += [own[[cut, -1], fold] for own in judged]
    return {name: values[:1] for name, values in _sums(*totals).items()}


def _known(value: Array) -> float | None:
    return None if math.isnan(value.item()) else float(value.item())
