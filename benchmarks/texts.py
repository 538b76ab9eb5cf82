"""The task text: its speed beside jiwer and sacreBLEU, and with `coverage` how well its intervals and tests hold."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import jiwer
import numpy as np
import polars as pl
import sacrebleu
import yaml

import reportgen
from benchmarks.processes import build, files, measured
from benchmarks.tables import print_table

VOCABULARY = np.array([np.base_repr(number * 7919 + 1300, 36).lower() for number in range(2000)])
METRICS = ["wer", "cer", "bleu", "chrf", "exact_match", "token_f1"]
POPULATION = 20_000
JIWER = """
import sys, jiwer
references, *runs = (open(path).read().splitlines() for path in sys.argv[1:])
print([(jiwer.wer(references, run), jiwer.cer(references, run)) for run in runs])
"""


def sentences(count):
    """Give references, and two equally good runs. Some sentences are hard for both."""
    random = np.random.default_rng(0)
    texts = {"ref": [], "a": [], "b": []}
    for _ in range(count):
        words = VOCABULARY[random.integers(len(VOCABULARY), size=3 + int(random.gamma(3, 4)))]
        hardness = random.beta(0.8, 5)
        texts["ref"].append(" ".join(words))
        for run in "ab":
            said = np.where(random.random(len(words)) < hardness, random.choice(VOCABULARY, len(words)), words)
            texts[run].append(" ".join(said[random.random(len(words)) > hardness / 4]))
    return pl.DataFrame(texts)


def write_texts(folder, count, metrics):
    for column in sentences(count):
        (folder / f"{column.name}.txt").write_text("\n".join(column) + "\n")
    config = {"task": "text", "truth": "ref.txt", "runs": ["a.txt", "b.txt"], "metrics": metrics}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def race(count, metrics):
    with files(write_texts, count, metrics) as folder:
        reference, *runs = (folder / f"{name}.txt" for name in ("ref", "a", "b"))
        rival = [sys.executable, "-c", JIWER, reference, *runs]
        if "bleu" in metrics:
            rival = [
                sys.executable,
                "-m",
                "sacrebleu",
                reference,
                "-i",
                *runs,
                "-m",
                *metrics,
                "--paired-bs",
                "-f",
                "text",
            ]
        ours, theirs = measured(build(folder), rival)
    label = f"{count:,} sentences, {' and '.join(metrics)}"
    return [label, str(ours), str(theirs), f"{ours.seconds / theirs.seconds:.2f}"]


def coverage(rows, trials):
    """Sample a population, and swap the runs' answers at random, so that the two are exactly as good."""
    texts = sentences(POPULATION)
    references = texts["ref"].to_list() * 2
    answers = [*texts["a"], *texts["b"]]
    truths = {
        "wer": jiwer.wer(references, answers),
        "cer": jiwer.cer(references, answers),
        "bleu": sacrebleu.corpus_bleu(answers, [references]).score,
        "chrf": sacrebleu.corpus_chrf(answers, [references]).score,
        "exact_match": np.mean(np.array(references) == np.array(answers)),
    }
    random = np.random.default_rng(rows)
    outcomes = []
    for _ in range(trials):
        sample = texts[random.integers(POPULATION, size=rows)]
        is_swapped = pl.Series(random.random(rows) < 0.5)
        runs = [
            {"name": own, "predictions": sample.select("ref", hyp=sample[other].zip_with(is_swapped, sample[own]))}
            for own, other in ("ab", "ba")
        ]
        lookup = reportgen.evaluate({"task": "text", "metrics": METRICS, "runs": runs}).lookup
        found = [
            (lookup.row("a", name, None, None), lookup.comparison("b", name), value) for name, value in truths.items()
        ]
        outcomes.append([(row.low <= value <= row.high, pair.verdict != "unclear") for row, pair, value in found])
    return [f"{rows:,}", *(f"{100 * held:.1f} / {100 * fooled:.1f}" for held, fooled in np.mean(outcomes, axis=0))]


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            print_table(["Sentences", *METRICS[:5]], pool.map(coverage, [300, 100, 40], [1000] * 3))
    else:
        races = [race(100_000, ["wer", "cer"]), race(3000, ["bleu", "chrf"])]
        print_table(["Two runs of", "reportgen", "The field's tool", "Ratio"], races)
