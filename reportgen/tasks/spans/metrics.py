"""Every metric of entities. One is right only if its start, its end and its type all are, as conlleval counts."""

from dataclasses import replace

import numpy as np

from reportgen.extend import Array, Metric, Sums, ratio

_NOTHING = 1e-9  # what rounding leaves of a weighted count of 0


def _real(sums: Sums) -> Array:
    return sums["tp"] + sums["fn"]


def _marked(sums: Sums) -> Array:
    return sums["tp"] + sums["fp"]


def _either(sums: Sums) -> Array:
    return _marked(sums) + sums["fn"]


def _f1(sums: Sums) -> Array:
    return ratio(2 * sums["tp"], _real(sums) + _marked(sums))


def _pooled(sums: Sums) -> Sums:
    """An entity of a type that the truth never holds is a false alarm."""
    pooled = {name: sums[name].sum(-1) for name in ("tp", "fp", "fn")}
    return pooled | {"fp": pooled["fp"] + sums["unknown"].sum(-1)}


def _macro_f1(sums: Sums) -> Array:
    """Average over the types that are true or predicted anywhere, as seqeval does."""
    is_present = _either(sums) > _NOTHING
    return ratio(np.where(is_present, _f1(sums), 0).sum(-1), is_present.sum(-1) + (sums["unknown"] > _NOTHING).sum(-1))


def _of_all_types(metric: Metric, meaning: str, undefined: str) -> Metric:
    cases = metric.cases
    assert cases is not None
    return replace(
        metric,
        name=f"micro_{metric.name}",
        label=f"Overall {metric.label if metric.name == 'f1' else metric.label.lower()}",
        meaning=meaning,
        undefined=undefined,
        per_class=False,
        formula=lambda sums: metric.formula(_pooled(sums)),
        cases=lambda sums: cases(_pooled(sums)),
    )


_PRECISION = Metric(
    "precision",
    "Precision",
    "Of the entities tagged as {positive}, the share that are exactly right.",
    lambda sums: ratio(sums["tp"], _marked(sums)),
    undefined="nothing was tagged as {positive}",
    per_class=True,
    needs="tp",
    cases=_marked,
)
_RECALL = replace(
    _PRECISION,
    name="recall",
    label="Recall",
    meaning="Of the real entities of the type {positive}, the share that is found exactly.",
    formula=lambda sums: ratio(sums["tp"], _real(sums)),
    undefined="no entity is truly {positive}",
    cases=_real,
)
_F1 = replace(
    _PRECISION,
    name="f1",
    label="F1",
    meaning="One score from 0 to 1 that is high only if most {positive} entities are found, and most that are tagged are right.",
    formula=_f1,
    undefined="{positive} is neither true nor tagged anywhere",
    cases=_either,
)
_MICRO_F1 = _of_all_types(
    _F1,
    "One score from 0 to 1 that is high only if most entities are found, and most that are tagged are right: micro F1.",
    "no entity is true or tagged",
)

METRICS = [
    _MICRO_F1,
    _of_all_types(
        _PRECISION, "Of all entities that are tagged, the share that are exactly right.", "nothing was tagged"
    ),
    _of_all_types(_RECALL, "Of all real entities, the share that is found exactly.", "there are no true entities"),
    replace(
        _MICRO_F1,
        name="macro_f1",
        label="Macro F1",
        meaning="The F1 averaged over the types, so that a rare type counts as much as a common one.",
        formula=_macro_f1,
    ),
    _F1,
    _PRECISION,
    _RECALL,
]
