"""The config's class names, matched to the truth's classes: positives, costs and gates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.common.arrays import Array
from reportgen.measure.class_views import FEATURED, ClassViews, GatedClasses
from reportgen.read.values.classes import Classes
from reportgen.result import ClassInfo
from reportgen.sources.job import Job
from reportgen.taskkit.per_class.class_codes import class_code, class_if_held
from reportgen.taskkit.per_class.options import ClassConfig, PerClassConfig

NEARLY_AS_RARE = 1.25
"""A class with at most this many times the rows of the rarest could be the rarest another night."""


class ErrorCosts(NamedTuple):
    """What each error costs, class by class, with NaN where no cost is set."""

    fp: Array
    fn: Array


@dataclass(frozen=True)
class PositiveClasses:
    """Which classes the report shows as the positive one, and in how much detail."""

    views: ClassViews
    featured: list[int]
    """The codes of those that get curves and tuned thresholds."""
    costs: ErrorCosts

    @classmethod
    def of(
        cls, job: Job, classes: Classes, rows: Array, shares: Array, mirrored: bool, count_alike: bool = False
    ) -> "PositiveClasses":
        """With `mirrored`, one class's miss is the other's false alarm, so costs for one serve both."""
        config = job.config.of(ClassConfig)
        names = classes.names
        wanted = [class_if_held(job, ("positive", at), name, classes) for at, name in enumerate(config.positive or [])]
        listed = [code for code in wanted if code is not None]
        costs = _costs(job, classes, mirrored)
        named_by_gate = _named_by_gates(job, classes)
        gated = [names.index(name) for name in named_by_gate.values() if name in names]

        # Among equally rare classes, 1 and yes come first, as people expect.
        rarest = sorted(range(len(names)), key=lambda code: (shares[code], mirrored and classes.conventional != code))
        if config.time and not mirrored:  # a class that only earlier periods have is not the one that matters now
            rarest.sort(key=lambda code: bool(rows[code] == 0))
        if config.primary_metric == "cost":
            rarest.sort(key=lambda code: bool(np.isnan(costs.fp[code])))
        if count_alike:
            rarest.sort(key=lambda code: -shares[code])
        positives = list(dict.fromkeys([*(listed or rarest), *gated]))
        featured = positives[:FEATURED]

        if count_alike:
            implied = [names[code] for code in listed or rarest]
        elif config.positive:
            implied = [config.positive[0] if wanted[0] is None else names[wanted[0]]]
        elif any(gate.metric == "cost" for gate in config.gates):
            priced = [code for code in rarest if not np.isnan(costs.fp[code])]
            implied = _implied(job, classes, priced or rarest, rows)
        else:
            implied = _implied(job, classes, rarest, rows)
        watched = [*gated, *(names.index(name) for name in implied if name in names)]
        sliced = dict.fromkeys([*(positives if listed else featured), *watched])

        views = ClassViews(
            infos=[
                ClassInfo(name=name, rows=int(rows[code]), share=float(shares[code])) for code, name in enumerate(names)
            ],
            positives=[names[code] for code in positives],
            featured=[names[code] for code in featured],
            sliced=[names[code] for code in sliced],
            gated=GatedClasses(named_by_gate, implied, count_alike),
        )
        return cls(views, featured, costs)


def _named_by_gates(job: Job, classes: Classes) -> dict[int, str]:
    """Give each gate's `positive`, by the gate's place. A class that this test set lacks stays as it was typed."""
    named = {}
    for at, gate in enumerate(job.config.gates):
        if gate.positive:
            find = class_code if gate.test_set and gate.test_set == job.test_set else class_if_held
            code = find(job, ("gates", at, "positive"), gate.positive, classes)
            named[at] = gate.positive if code is None else classes.names[code]
    return named


def _implied(job: Job, classes: Classes, rarest: list[int], rows: Array) -> list[str]:
    """Give the classes of a gate that names none: those it had before, or the rarest and the next if that is close."""
    if job.gated_classes:
        return [_current_name(name, classes) for name in job.gated_classes]
    return [classes.names[code] for code in rarest[:2] if rows[code] <= NEARLY_AS_RARE * rows[rarest[0]]]


def _current_name(earlier_name: str, classes: Classes) -> str:
    """Follow a class through a renaming by `labels`."""
    code = classes.code(earlier_name) if earlier_name in classes.names else classes.code_in_file(earlier_name)
    return earlier_name if code is None else classes.names[code]


def _costs(job: Job, classes: Classes, mirrored: bool) -> ErrorCosts:
    given = job.config.costs if isinstance(job.config, PerClassConfig) else {}
    costs = ErrorCosts(fp=np.full(len(classes), np.nan), fn=np.full(len(classes), np.nan))
    serves_both = mirrored and sum(classes.code(name) is not None for name in given) == 1
    for name, cost in given.items():
        code = class_if_held(job, ("costs", name), name, classes)
        if code is None:
            continue
        costs.fp[code] = cost.fp
        costs.fn[code] = cost.fn
        if serves_both:
            costs.fp[1 - code] = cost.fn
            costs.fn[1 - code] = cost.fp
    return costs
