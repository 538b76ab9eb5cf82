"""The simulation behind the docs' figures takes too long to run here, but its parts must keep working."""

import numpy as np

from benchmarks import simulation
from benchmarks.worlds import Binary, Draw


def test_a_far_better_run_among_the_ten_is_named_the_leader():
    world = Binary(0.5)
    truth, runs = world.draw(Draw(np.random.default_rng(0), 500), [2.0, *[0.5] * simulation.EQUAL_RUNS])
    scope = simulation.scope_of(world, truth, runs, None, None)
    samples = [scope.sample(run) for run in scope.runs]

    def estimated(metric, at):
        return scope.estimate(metric, samples[at], at)

    assert all(simulation.has_leader(scope, metric, samples, estimated) for metric in world.metrics)
