"""The simulation behind the docs' figures takes too long to run here, but its parts must keep working."""

import numpy as np
import pytest

from benchmarks import over_sets, simulation
from benchmarks.worlds import Draw


@pytest.mark.parametrize("world", simulation.WORLDS, ids=lambda world: world.task)
def test_a_far_better_run_among_the_ten_is_named_the_leader(world):
    truth, runs = world.draw(Draw(np.random.default_rng(0), 1000), [2.0, *[0.5] * simulation.EQUAL_RUNS])
    scope = simulation.scope_of(world, truth, runs, None, None)
    samples = [scope.sample(run) for run in scope.runs]

    def estimated(metric, at):
        return scope.estimate(metric, samples[at], at)

    assert all(simulation.has_leader(scope, metric, samples, estimated) for metric in world.metrics)


@pytest.mark.parametrize("setting", over_sets.SETTINGS[:5], ids=lambda setting: setting.label)
def test_a_trial_over_sets_gives_an_interval_near_the_true_mean(setting):
    weights = np.full(setting.sets, 1 / setting.sets)
    ((_, (low, high, _, _)),) = over_sets.trial(over_sets.WORLDS[1], setting, weights, np.random.default_rng(0))
    true = weights @ (np.sqrt(2 / np.pi) * np.exp(0.3**2 / 2) / np.array(setting.each(setting.skills)))
    assert abs((low + high) / 2 - true) < high - low < true
