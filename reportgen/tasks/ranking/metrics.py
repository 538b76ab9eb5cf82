"""Every ranking metric. Each is the mean of a value per query, which `per_query.py` works out."""

import re
from collections.abc import Sequence

from reportgen.tally.metric import Metric, Share, described, mean_of

_WHOLE_LIST = {
    "map": ("MAP", "Going down each list, how precise it is at every relevant result; those never found count as 0."),
    "mrr": ("MRR", "One over the place of the first relevant result: 1 if it is first, 0.5 if it is second."),
    "ndcg": ("nDCG", "How close the whole list is to the ideal order, with the top counting most: 1 is ideal."),
    "r_precision": ("R-precision", "Reading as many results as there are relevant ones, the share that is relevant."),
}
AT_CUTOFF = {
    "precision": ("Precision", "Of the first {k} results, the share that is relevant."),
    "recall": ("Recall", "Of all the relevant results, the share that is among the first {k}."),
    "ndcg": ("nDCG", "How close the first {k} results are to the ideal order, with the top counting most: 1 is ideal."),
    "hit_rate": ("Hit rate", "The share of queries with a relevant result among the first {k}."),
}


def metrics_at(cutoffs: Sequence[int]) -> list[Metric]:
    words = _WHOLE_LIST | {
        f"{family}@{k}": (f"{label}@{k}", meaning.format(k=f"{k:,}"))
        for family, (label, meaning) in AT_CUTOFF.items()
        for k in sorted(cutoffs)
    }
    shares = {name: Share() for name in words if name.startswith("hit_rate")}
    return [described(words, name, mean_of(name), "there are no queries", share=shares.get(name)) for name in words]


def hint(name: str) -> str | None:
    cutoff = re.fullmatch(rf"(?:{'|'.join(AT_CUTOFF)})@(\d+)", name)
    return f"Add {cutoff[1]} to `cutoffs`." if cutoff else None
