import numpy as np
import pytest
from scipy.spatial import ConvexHull

from reportgen.tally.scores.operating_points import upper_hull


@pytest.mark.parametrize("seed", range(20))
def test_the_hull_of_a_staircase_agrees_with_qhull(seed):
    rng = np.random.default_rng(seed)
    rises = rng.random(3000) < np.linspace(1.2, -0.2 + seed / 20, 3000) ** (1 + 2 * (seed % 3))
    points = np.c_[np.cumsum(~rises), np.cumsum(rises)].astype(float)
    floor = [[points[0, 0], -1], [points[-1, 0], -1]]
    expected = {at for at in ConvexHull(np.r_[points, floor]).vertices if at < 3000}
    assert set(upper_hull(*points.T)) | {0} == expected | {0}
