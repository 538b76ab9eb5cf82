"""The config's class names, matched to the truth's classes: positives, costs and gates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.read.values.classes import Classes
from reportgen.result import ClassInfo
from reportgen.tasks.base import ClassViews
from reportgen.tasks.per_class.class_codes import class_code
from reportgen.tasks.per_class.options import PerClassConfig

FEATURED = 12


class ErrorCosts(NamedTuple):
    """Per class; NaN where none is set."""

    fp: Array
    fn: Array


@dataclass(frozen=True)
class PositiveClasses:
    views: ClassViews
    featured: list[int]
    costs: ErrorCosts

    @classmethod
    def of(cls, job: Job, classes: Classes, rows: Array, shares: Array, mirrored: bool) -> "PositiveClasses":
        """With `mirrored`, one class's miss is the other's false alarm, so costs for one serve both."""
        config, names = job.config.of(PerClassConfig), classes.names
        listed = [class_code(job, ("positive", at), name, classes) for at, name in enumerate(config.positive or [])]
        costs = _costs(job, classes, mirrored)
        gated = {
            at: class_code(job, ("gates", at, "positive"), gate.positive, classes)
            for at, gate in enumerate(config.gates)
            if gate.positive
        }
        # Among equally rare classes, 1 and yes come first, as people expect.
        rarest = sorted(range(len(names)), key=lambda k: (shares[k], mirrored and classes.conventional != k))
        if config.primary_metric == "cost":
            rarest.sort(key=lambda k: bool(np.isnan(costs.fp[k])))
        positives = list(dict.fromkeys([*(listed or rarest), *gated.values()]))
        featured = positives[:FEATURED]
        views = ClassViews(
            infos=[ClassInfo(name=name, rows=int(rows[k]), share=float(shares[k])) for k, name in enumerate(names)],
            positives=[names[k] for k in positives],
            featured=[names[k] for k in featured],
            sliced=[names[k] for k in dict.fromkeys([*(positives if listed else featured), *gated.values()])],
            of_gates={at: names[k] for at, k in gated.items()},
        )
        return cls(views, featured, costs)


def _costs(job: Job, classes: Classes, mirrored: bool) -> ErrorCosts:
    given, costs = job.config.of(PerClassConfig).costs, np.full((2, len(classes)), np.nan)
    for name, cost in given.items():
        code = class_code(job, ("costs", name), name, classes)
        costs[:, code] = cost.fp, cost.fn
        if mirrored and len(given) == 1:
            costs[:, 1 - code] = cost.fn, cost.fp
    return ErrorCosts(*costs)
