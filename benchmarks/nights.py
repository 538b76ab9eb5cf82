"""How often a healthy model fails `against: previous` under `only_if_clear`, and how often a worse one does."""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

from benchmarks.tables import print_table
from reportgen.history.entry import Acceptance
from reportgen.pipeline import evaluate_plan, plan_config

ROWS = 2000
NIGHTS = 30
HEALTHY = 0.90
WORSE = 0.86
GATE = {"metric": "accuracy", "max_drop": 0.005, "against": "previous", "only_if_clear": True}
SHARED_HARDNESS = {"Mostly the same mistakes": 0.9, "Unrelated mistakes": 0.0}


def night_passes(history, day, is_right):
    truth = np.arange(ROWS) % 3 == 0
    run = {"name": "model", "predictions": pl.DataFrame({"truth": truth, "prediction": truth == is_right})}
    config = {"runs": [run], "gates": [GATE], "history": history}
    with plan_config(config, as_of=date(2026, 1, 1) + timedelta(day)) as plan:
        result, entry, _ = evaluate_plan(plan, lambda done, of: None, Acceptance(everything=day == 0))
    (history / entry.file_name).write_bytes(entry.to_json())
    return result.passed


def month(shared, seed):
    """Accept one training, retrain for a month, and end with a worse model. Say which nights failed."""
    rng = np.random.default_rng(seed)
    hardness = rng.normal(size=ROWS)
    failed = []
    with tempfile.TemporaryDirectory() as history:
        for day, accuracy in enumerate([*[HEALTHY] * (NIGHTS + 1), WORSE]):
            difficulty = np.sqrt(shared) * hardness + np.sqrt(1 - shared) * rng.normal(size=ROWS)
            failed.append(not night_passes(Path(history), day, difficulty < ndtri(accuracy)))
    return failed[1:]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=100)
    months = parser.parse_args().months
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    lines = []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for name, shared in SHARED_HARDNESS.items():
            failed = np.array(list(pool.map(month, [shared] * months, range(months))))
            shares = failed[:, :-1].mean(), failed[:, :-1].any(axis=1).mean(), failed[:, -1].mean()
            lines.append([name, *(f"{100 * share:.1f}" for share in shares)])
    print_table(
        ["Trainings make", "Healthy nights that fail", "Months with such a night", "Worse nights that fail"], lines
    )
