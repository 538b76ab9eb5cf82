"""The errors of all pairs by matrix products, against the jackknife's formula written out for each pair."""

import numpy as np
import pytest

from reportgen.statistics.all_pairs import errors_against_later_runs
from reportgen.statistics.intervals import Estimate

BUCKETS = 200


def by_hand(ours, theirs):
    differences = (ours - theirs).astype(np.longdouble)
    second = (differences**2).sum(axis=0)
    fourth = (differences**4).sum(axis=0)
    with np.errstate(all="ignore"):
        df = np.fmin(2 * second**2 / (fourth - second**2 / BUCKETS), BUCKETS - 1)
    return np.sqrt(second * (BUCKETS - 1) / BUCKETS), df


@pytest.mark.parametrize("wild", [1.0, 1e70], ids=["tame", "one run is wild"])
def test_every_pair_has_the_jackknifes_error_however_alike_its_runs(wild):
    rng = np.random.default_rng(0)
    influence = rng.normal(size=(1, BUCKETS, 2)) + rng.standard_t(3, size=(70, BUCKETS, 2)) / 5
    influence[5] = influence[4]
    influence[66] = influence[3] + 1e-9 * rng.normal(size=(BUCKETS, 2))
    influence[7] *= wild
    influence[9, 0, 1] = np.nan
    blank = np.zeros((70, 2))
    runs = Estimate(blank, blank, blank, influence, np.full((70, 1, 1), BUCKETS), np.zeros((70, 0, 16)), blank)
    found = list(errors_against_later_runs(runs))
    assert len(found) == 69
    for run, spread in enumerate(found):
        error, df = map(np.array, zip(*(by_hand(influence[run], other) for other in influence[run + 1 :]), strict=True))
        np.testing.assert_allclose(spread.error, error.astype(float), rtol=1e-10)
        np.testing.assert_allclose(spread.df, df.astype(float), rtol=1e-9)
