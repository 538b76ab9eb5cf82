"""The config's class names, matched to the truth's classes: positives, costs and gates."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.config.document import Key
from reportgen.read.classes import Classes, spelled
from reportgen.result import ClassInfo
from reportgen.wording import did_you_mean, quoted

FEATURED = 12


@dataclass(frozen=True)
class Outlook:
    classes: Classes
    infos: list[ClassInfo]
    positives: list[int]
    featured: list[int]
    costs: tuple[Array, Array]
    """Of a false positive and of a false negative, per class; NaN where none is set."""
    gate_classes: list[str | None]

    @classmethod
    def of(cls, job: Job, classes: Classes, rows: Array, shares: Array, mirrored: bool) -> "Outlook":
        """With `mirrored`, one class's miss is the other's false alarm, so costs for one serve both."""
        config, names = job.config, classes.names
        listed = [class_code(job, ("positive", at), name, classes) for at, name in enumerate(config.positive or [])]
        # Among equally rare classes, 1 and yes come first, as people expect.
        rarest = sorted(range(len(names)), key=lambda k: (shares[k], mirrored and classes.conventional != k))
        costs = np.full((2, len(names)), np.nan)
        costed = [class_code(job, ("costs", name), name, classes) for name in config.costs]
        for code, cost in zip(costed, config.costs.values(), strict=True):
            costs[:, code] = cost.fp, cost.fn
        if mirrored and len(costed) == 1:
            costs[:, 1 - costed[0]] = costs[::-1, costed[0]]
        gated = [
            g.positive and class_code(job, ("gates", at, "positive"), g.positive, classes)
            for at, g in enumerate(config.gates)
        ]
        if not listed and config.primary_metric == "cost":
            rarest.sort(key=lambda k: bool(np.isnan(costs[0, k])))
        positives = list(dict.fromkeys([*(listed or rarest), *(k for k in gated if isinstance(k, int))]))
        return cls(
            classes,
            [ClassInfo(name=name, rows=int(n), share=float(s)) for name, n, s in zip(names, rows, shares, strict=True)],
            positives,
            positives[:FEATURED],
            (costs[0], costs[1]),
            [names[k] if isinstance(k, int) else None for k in gated],
        )

    def names(self, codes: list[int]) -> list[str]:
        return [self.classes.names[code] for code in codes]


def class_code(job: Job, key: Key, name: str, classes: Classes) -> int:
    code = classes.code(name)
    if code is None:
        renamed = classes.labels.renamed(spelled(name))
        fix = did_you_mean(name, classes.names)
        if renamed != spelled(name):
            fix = f"`labels` renames it {quoted(renamed)}, and every other key uses the new names."
        raise job.fault(key, f"the truth has no class {quoted(name)}.\n{fix}")
    return code
