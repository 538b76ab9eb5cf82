"""Ten runs on twenty test sets of 10,000 rows: one report, against twenty builds one by one in one process."""

import sys

from benchmarks import shapes
from benchmarks.processes import build, files, measured
from benchmarks.tables import print_table

ONE_BY_ONE = """import pathlib, sys, reportgen
for config in pathlib.Path(sys.argv[1]).glob("set*/config.yaml"):
    reportgen.build(config)"""


def lines():
    for name, shape in {"Two classes, with scores": shapes.plain, "Marks": shapes.marked}.items():
        with files(shapes.in_sets, shape, 10_000, 10) as folder:
            together, apart = measured(build(folder), [sys.executable, "-c", ONE_BY_ONE, folder])
            size = (folder / "report" / "report.html").stat().st_size
            yield [name, together, apart, f"{together.seconds / apart.seconds:.2f}", f"{size / 1e6:.2f} MB"]


if __name__ == "__main__":
    print_table(["Shape", "One report", "Twenty builds", "Ratio", "Page"], lines())
