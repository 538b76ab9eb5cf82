"""The config's class names, matched to the truth's classes: positives, costs and gates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.judge.evaluation import GatedClasses
from reportgen.read.values.classes import Classes
from reportgen.result import ClassInfo
from reportgen.tasks.base import ClassViews
from reportgen.tasks.per_class.class_codes import class_code
from reportgen.tasks.per_class.options import PerClassConfig

FEATURED = 12
NEARLY_AS_RARE = 1.25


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
        priced = [k for k in rarest if not any(g.metric == "cost" for g in config.gates) or not np.isnan(costs.fp[k])]
        implied = [names[listed[0]]] if listed else _implied(job, classes, priced or rarest, rows)
        watched = [*gated.values(), *(names.index(name) for name in implied if name in names)]
        views = ClassViews(
            infos=[ClassInfo(name=name, rows=int(rows[k]), share=float(shares[k])) for k, name in enumerate(names)],
            positives=[names[k] for k in positives],
            featured=[names[k] for k in featured],
            sliced=[names[k] for k in dict.fromkeys([*(positives if listed else featured), *watched])],
            gated=GatedClasses({at: names[k] for at, k in gated.items()}, implied),
        )
        return cls(views, featured, costs)


def _implied(job: Job, classes: Classes, rarest: list[int], rows: Array) -> list[str]:
    """The classes of a gate that names none: those it had before; else the rarest, and the next if that is close."""
    if job.gated_classes:
        codes = [classes.code(was) if was in classes.names else classes.code_in_file(was) for was in job.gated_classes]
        return [was if k is None else classes.names[k] for was, k in zip(job.gated_classes, codes, strict=True)]
    return [classes.names[k] for k in rarest[:2] if rows[k] <= NEARLY_AS_RARE * rows[rarest[0]]]


def _costs(job: Job, classes: Classes, mirrored: bool) -> ErrorCosts:
    given, costs = job.config.of(PerClassConfig).costs, np.full((2, len(classes)), np.nan)
    for name, cost in given.items():
        code = class_code(job, ("costs", name), name, classes)
        costs[:, code] = cost.fp, cost.fn
        if mirrored and len(given) == 1:
            costs[:, 1 - code] = cost.fn, cost.fp
    return ErrorCosts(*costs)
