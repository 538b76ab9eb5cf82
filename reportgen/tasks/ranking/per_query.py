"""Each query's value of each metric, by trec_eval's definitions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from reportgen.arrays import Array, ratio
from reportgen.tally.sums import Sums


@dataclass(frozen=True)
class Hits:
    """The relevant results of a run, or of the ideal run, in order of query and then of rank from 1."""

    query: Array
    rank: Array
    gain: Array
    queries: int

    def total(self, values: Array | None = None, depth: Array | float = np.inf) -> Array:
        within = self.rank <= depth
        return np.bincount(self.query[within], None if values is None else values[within], self.queries).astype(
            np.float64
        )

    @property
    def discounted(self) -> Array:
        return np.asarray(self.gain / np.log2(self.rank + 1))


def ranks(query: Array) -> Array:
    """Each row's place within its query, from 1, given rows in order of query."""
    counts = np.bincount(query)
    return np.asarray(np.arange(1, len(query) + 1) - (np.cumsum(counts) - counts)[query])


def per_query(hits: Hits, ideal: Hits, cutoffs: Sequence[int]) -> Sums:
    relevant, found = ideal.total(), ranks(hits.query)
    values = {
        "map": _share(hits.total(found / hits.rank), relevant),
        "mrr": hits.total((found == 1) / hits.rank),
        "ndcg": _share(hits.total(hits.discounted), ideal.total(ideal.discounted)),
        "r_precision": _share(hits.total(depth=relevant[hits.query]), relevant),
    }
    for k in cutoffs:
        top = hits.total(depth=k)
        values |= _at_cutoff(k, top, hits.total(hits.discounted, k), (top > 0).astype(np.float64), ideal)
    return values


def in_random_order(hits: Hits, lengths: Array, ideal: Hits, cutoffs: Sequence[int]) -> Sums:
    """The exact expected values if each query's results were shuffled."""
    n, r, relevant = lengths.astype(np.float64), hits.total(), ideal.total()
    density, gain, harmonic = _share(r, n), _share(hits.total(hits.gain), n), digamma(n + 1) - digamma(1)
    discounts = np.append(0, np.cumsum(1 / np.log2(np.arange(lengths.max()) + 2)))
    precision = np.where(n > 1, _share(r - 1 + (n - r) * _share(harmonic, n), n - 1), 1.0)
    values = {
        "map": _share(r * precision, relevant),
        "mrr": r / (n - r + 1) * (digamma(n + 1) - digamma(np.maximum(r, 1))),
        "ndcg": _share(gain * discounts[lengths], ideal.total(ideal.discounted)),
        "r_precision": _share(density * np.minimum(relevant, n), relevant),
    }
    for k in cutoffs:
        read = np.minimum(lengths, k)
        none = gammaln(n - r + 1) - gammaln(np.maximum(n - r - read, 0) + 1) - gammaln(n + 1) + gammaln(n - read + 1)
        values |= _at_cutoff(
            k, density * read, gain * discounts[read], np.where(read > n - r, 1.0, -np.expm1(none)), ideal
        )
    return values


def _at_cutoff(k: int, found: Array, gained: Array, hit: Array, ideal: Hits) -> Sums:
    return {
        f"precision@{k}": found / k,
        f"recall@{k}": _share(found, ideal.total()),
        f"ndcg@{k}": _share(gained, ideal.total(ideal.discounted, k)),
        f"hit_rate@{k}": hit,
    }


def _share(top: Array, bottom: Array) -> Array:
    """A query with nothing relevant scores 0."""
    return np.nan_to_num(ratio(top, bottom))
