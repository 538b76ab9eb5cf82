"""The least any evaluator does with shuffled ids: put each file in the truth's order, and sort its scores once."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

folder = Path(sys.argv[1])
ids = pl.read_csv(folder / "truth.csv")[["id"]]
for path in sorted(folder.glob("run*")):
    in_order = ids.join(pl.read_csv(path), "id", "left", maintain_order="left")
    np.sort(in_order["score"].to_numpy())
