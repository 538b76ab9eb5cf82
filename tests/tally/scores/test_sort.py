from itertools import pairwise
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.tally.buckets import mix
from reportgen.tally.scores.sort import _sort_with_polars, descending


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.integers(0, 40))
def test_the_sort_is_exact_even_for_neighbouring_floats(numbers, neighbours):
    scores = np.r_[numbers, 1 + np.random.default_rng(0).permutation(neighbours) * 2.0**-52]
    sort = (np.ndarray.sort, _sort_with_polars)[neighbours % 2]
    with (
        patch("reportgen.tally.scores.sort.CHUNK", 4),
        patch("reportgen.tally.scores.sort._fastest_sort", lambda: sort),
    ):
        ranked = descending(scores)
    expected = sorted(scores, reverse=True)
    assert sorted(ranked.order) == list(range(len(scores)))
    assert scores[ranked.order].tolist() == expected
    assert ranked.tied.tolist() == [False, *(a == b for a, b in pairwise(expected)), False]


def test_the_mix_that_deals_rows_is_splitmix64():
    """The generator's first output from the seed 0. A change here would move every stored interval."""
    assert mix(np.array([0]))[0] == 0xE220A8397B1DCDAF
