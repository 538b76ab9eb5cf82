"""Seeded configs on awkward data: ties, perfect and constant runs, a common class, weights, and many runs."""

import numpy as np
import polars as pl
from scipy.special import expit, softmax

from tests.support import config_of

TASKS = ("binary", "multiclass", "multilabel", "regression", "ranking", "scores")
KINDS = ("fair", "good", "nearly perfect", "perfect", "constant", "useless", "copy")
SKILLS = {"fair": 1.2, "good": 2.0, "nearly perfect": 5.5, "perfect": 60.0, "constant": 0.0, "useless": 0.0}


def awkward(task, seed):
    rng = np.random.default_rng([TASKS.index(task), seed])
    rows, count = (
        rng.choice([12, 60, 900, 2500], p=[0.1, 0.3, 0.4, 0.2]),
        rng.choice([1, 2, 3, 4, 11], p=[0.1, 0.3, 0.3, 0.2, 0.1]),
    )
    common = {"id": np.arange(rows), "w": rng.lognormal(size=rows), "region": rng.choice(["north", "south"], rows)}
    answer, frames = globals()[f"_{task}"](rng, rows), []
    for kind in rng.choice(KINDS, count):
        own = frames[-1] if kind == "copy" and frames else answer(SKILLS.get(kind, 1.0), kind == "constant")
        frames.append(own)
    keys = {"task": task} if task not in ("binary", "multiclass") else {}
    keys |= {"slices": ["region"]} if rng.random() < 0.4 and task != "ranking" else {}
    keys |= {"columns": {"weight": "w"}} if rng.random() < 0.3 and task != "ranking" else {}
    keys |= {"statistics": False} if rng.random() < 0.1 else {}
    keys |= (
        {"primary_metric": rng.choice(["accuracy", "roc_auc", "recall"])}
        if task == "binary" and rng.random() < 0.4
        else {}
    )
    keys |= {"baseline": "a"} if rng.random() < 0.5 else {}
    keys |= {"costs": {1: {"fp": 1, "fn": 5}}} if task == "binary" and seed % 4 == 3 else {}
    return config_of(*(pl.DataFrame(own if task == "ranking" else common | own) for own in frames), **keys)


def _evidence(rng, truth, skill, constant):
    return np.zeros(truth.shape) if constant else skill * (truth - 0.5) + rng.normal(size=truth.shape)


def _binary(rng, rows):
    truth = rng.random(rows) < rng.choice([0.04, 0.3, 0.5, 0.9])
    truth[:2], prior, digits = (False, True), np.log(truth[2:].mean() + 0.01), rng.choice([1, 4])
    return lambda *run: {"truth": truth * 1, "score": expit(prior / 2 + 2 * _evidence(rng, truth, *run)).round(digits)}


def _multiclass(rng, rows):
    truth = np.r_[0:3, rng.choice(3, rows - 3, p=rng.dirichlet([2, 2, 2]))]

    def answer(*run):
        scores = softmax(2 * _evidence(rng, np.eye(3)[truth], *run) + [0.1, 0, 0], axis=1)
        return {"truth": np.array(list("xyz"))[truth]} | {
            f"p_{name}": own for name, own in zip("xyz", scores.T, strict=True)
        }

    return answer


def _multilabel(rng, rows):
    truth = rng.random((rows, 3)) < [0.1, 0.5, 0.8]
    truth[:2] = [[True] * 3, [False] * 3]
    sets = ["|".join(np.array(list("xyz"))[row]) for row in truth]

    def answer(*run):
        scores = expit(2 * _evidence(rng, truth, *run) - 0.1)
        return {"truth": sets} | {f"p_{name}": own for name, own in zip("xyz", scores.T, strict=True)}

    return answer


def _regression(rng, rows):
    truth = (rng.choice([1, 100_000]) * rng.lognormal(size=rows)).round(2)

    def answer(skill, constant):
        error = 0 if skill > 50 else truth.std() * (rng.normal(size=rows) + rng.choice([0, 0.5])) / (skill + 0.2)
        return {"truth": truth, "prediction": np.full(rows, truth.mean()) if constant else truth + error}

    return answer


def _ranking(rng, rows):
    relevant = (rng.random((rows, 6)) < 0.3) | (np.arange(6) == rng.integers(6, size=(rows, 1)))
    judged = {"query": np.arange(6 * rows) // 6, "id": np.arange(6 * rows), "relevance": relevant.ravel() * 1}
    return lambda *run: judged | {"score": _evidence(rng, relevant, *run).ravel()}


def _scores(rng, rows):
    steps = rng.choice([1, 4, 100])
    return lambda skill, constant: {
        "score": (steps * expit(_evidence(rng, np.ones(rows), 2 * skill, constant))).round() / steps
    }
