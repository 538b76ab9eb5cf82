"""The task spans: its speed beside seqeval, and with `coverage` how well its intervals and tests hold."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
import yaml
from seqeval.metrics import classification_report

import reportgen
from benchmarks.processes import build, files, measured
from benchmarks.tables import print_table

TYPES = {"PER": 0.4, "LOC": 0.3, "ORG": 0.2, "MISC": 0.1}
SENTENCES_IN_A_DOCUMENT = 8
POPULATION = 5000  # documents
SEQEVAL = """
import sys
from seqeval.metrics import classification_report
for path in sys.argv[1:]:
    sentences = [[line.split() for line in block.splitlines()] for block in open(path).read().split("\\n\\n")]
    print(classification_report(*([[fields[at] for fields in sentence] for sentence in sentences] for at in (1, 2))))
"""


def documents(count):
    """Give each sentence's true tags, and those of two equally good runs. Some documents are hard for both."""
    random = np.random.default_rng(0)
    every_tag = np.array(["O", *(f"{prefix}-{kind}" for kind in TYPES for prefix in "BI")])
    rows = []
    for document in range(count):
        hardness = random.beta(1, 14)
        for _ in range(SENTENCES_IN_A_DOCUMENT):
            truth = ["O"] * random.integers(1, 8)
            for kind in random.choice(list(TYPES), random.poisson(2), p=list(TYPES.values())):
                truth += [f"B-{kind}", *[f"I-{kind}"] * random.integers(3), *["O"] * random.integers(1, 8)]
            runs = [
                np.where(random.random(len(truth)) < hardness, random.choice(every_tag, len(truth)), truth)
                for _ in "ab"
            ]
            rows.append((document, truth, *(run.tolist() for run in runs)))
    return pl.DataFrame(rows, ["document", "truth", "a", "b"], orient="row")


def write_tags(folder, tokens):
    sentences = documents(tokens // 120).filter(pl.col("truth").list.len().cum_sum() <= tokens)
    for run in "ab":
        pairs = sentences.select("truth", run).iter_rows()
        blocks = ("\n".join(f"word {true} {given}" for true, given in zip(*pair, strict=True)) for pair in pairs)
        (folder / f"{run}.conll").write_text("\n\n".join(blocks) + "\n")
    (folder / "config.yaml").write_text(yaml.safe_dump({"task": "spans", "runs": ["a.conll", "b.conll"]}))


def race(tokens):
    with files(write_tags, tokens) as folder:
        ours, theirs = measured(build(folder), [sys.executable, "-c", SEQEVAL, folder / "a.conll", folder / "b.conll"])
    return [f"{tokens:,} tokens", str(ours), str(theirs), f"{ours.seconds / theirs.seconds:.2f}"]


def coverage(shape, trials=1000):
    """Sample a population, and swap the runs' answers at random, so that the two are exactly as good."""
    count, unit = shape
    tagged = documents(POPULATION)
    report = classification_report(
        tagged["truth"].to_list() * 2, [*tagged["a"].to_list(), *tagged["b"].to_list()], output_dict=True
    )
    truths = {
        ("micro_f1", None): report["micro avg"]["f1-score"],
        ("macro_f1", None): report["macro avg"]["f1-score"],
        ("recall", "MISC"): report["MISC"]["recall"],
    }
    size = SENTENCES_IN_A_DOCUMENT if unit == "documents" else 1
    random = np.random.default_rng(count)
    outcomes = []
    for _ in range(trials):
        picked = random.integers(tagged.height // size, size=count)
        sample = tagged[(size * picked[:, None] + np.arange(size)).ravel()]
        sample = sample.with_columns(document=np.repeat(np.arange(count), size))
        is_swapped = pl.Series(np.repeat(random.random(count) < 0.5, size))
        runs = [
            {
                "name": own,
                "predictions": sample.select(
                    "document", "truth", prediction=sample[other].zip_with(is_swapped, sample[own])
                ),
            }
            for own, other in ("ab", "ba")
        ]
        lookup = reportgen.evaluate({"task": "spans", "runs": runs, "positive": "MISC"}).lookup
        found = [(lookup.row("a", *key, None), lookup.comparison("b", *key), value) for key, value in truths.items()]
        outcomes.append([(row.low <= value <= row.high, pair.verdict != "unclear") for row, pair, value in found])
    return [
        f"{count:,} {unit}",
        *(f"{100 * held:.1f} / {100 * fooled:.1f}" for held, fooled in np.mean(outcomes, axis=0)),
    ]


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        shapes = [(500, "sentences"), (100, "sentences"), (100, "documents"), (30, "documents")]
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            print_table(["Test set", "micro_f1", "macro_f1", "recall of the rarest type"], pool.map(coverage, shapes))
    else:
        print_table(["Two runs of", "reportgen", "seqeval", "Ratio"], [race(1_000_000)])
