"""What years of nights add to a build."""

import json
import random
from datetime import date, timedelta

from benchmarks import shapes
from benchmarks.processes import build, files, measured, once
from benchmarks.tables import print_table

GATES = "gates=[{metric: f1, max_drop: 0.05, against: previous, only_if_clear: true}]"
SHAPES = {
    "10 runs": (1, 10, [1000]),
    "2 runs on 6 test sets, with a paired gate": (6, 2, [365, 3650]),
    "10 runs on 6 test sets, with that gate": (6, 10, [365, 3650]),
}


def fill(history, nights):
    """Earlier nights, made from the one real entry. Each has new files, and numbers that do not compress."""
    first = max(history.glob("*.json"))
    entry = json.loads(first.read_bytes())
    rng = random.Random(0)

    def of_night(entry, night):
        scale = [rng.gauss(1, 0.002) for _ in entry["runs"]]
        metrics = {
            key: [[value and value * by for value in ends] for ends, by in zip(series, scale, strict=True)]
            for key, series in entry["metrics"].items()
        }
        return entry | {
            "built": f"{date.today() - timedelta(night)}T02:00:00Z",
            "build_id": f"{night:012}",
            "accepted": night == nights,
            "runs": [run | {"sha256": rng.randbytes(32).hex()} for run in entry["runs"]],
            "metrics": metrics,
            "sets": {name: of_night(of_set, night) for name, of_set in entry.get("sets", {}).items()},
        }

    for night in range(1, nights + 1):
        (history / f"{date.today() - timedelta(night)}-{night:012}.json").write_text(json.dumps(of_night(entry, night)))
    return first.stat().st_size


def rows_of(name, sets, runs, lengths):
    shape = (shapes.plain, 10_000, runs) if sets == 1 else (shapes.in_sets, shapes.plain, 10_000, runs, sets)
    with files(*shape) as folder:
        commands = [build(folder)]
        for nights in lengths:
            commands.append(build(folder, "-o", folder / f"report{nights}", "--set", f"history=history{nights}"))
            commands[-1] += ["--set", GATES] if sets > 1 else []
            once([*commands[-1], "--accept"])
            size = fill(folder / f"history{nights}", nights)
        for nights, cost in zip(["none", *map("{:,}".format, lengths)], measured(*commands), strict=True):
            yield [name, f"{size / 1000:.0f} kB", nights, cost]


if __name__ == "__main__":
    rows = (row for name, shape in SHAPES.items() for row in rows_of(name, *shape))
    print_table(["Shape", "A night's file", "Nights", "Build"], rows)
