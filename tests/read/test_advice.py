"""Each line of config that a message suggests is applied as it stands, and must give the right numbers."""

import ast
import re
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import softmax
from sklearn import metrics as sk

import reportgen
from tests.support import ROOT, close

rng = np.random.default_rng(0)
N = 240
IDS, MIXED = np.arange(N), rng.permutation(N)
Y = (rng.random(N) < 0.4).astype(int)
P = (0.35 * Y + 0.65 * rng.random(N)).round(4)
SAID, WORDS = (P >= 0.5).astype(int), np.array(["spam", "ham"])  # against the alphabet
KINDS, PETS = rng.integers(3, size=N), np.array(["dog", "cat", "bee"])
SCORES = softmax(rng.normal(size=(N, 3)) + 2.5 * np.eye(3)[KINDS], axis=1)
TOP = SCORES.argmax(axis=1)
DOZEN = IDS % 12
BY_TEXT = softmax(rng.normal(size=(N, 12)) + 3 * np.eye(12)[DOZEN], axis=1)
TEXT_ORDER = sorted(range(12), key=str)
SIZE = rng.normal(50, 10, N).round(3)
GUESS = (SIZE + rng.normal(size=N)).round(3)
HAS = rng.random((N, 3)) < 0.4
LEANS = (0.4 * HAS + 0.6 * rng.random((N, 3))).round(3)
SETS = ["|".join(PETS[row]) for row in HAS]
QUERY, PLACE = IDS // 4, IDS % 4 + 1
RELEVANT = (PLACE == QUERY % 2 + 1).astype(int)  # first or second by turns
QRELS = "".join(f"q{q} 0 d{d} {r}\n" for q, d, r in zip(QUERY, IDS, RELEVANT, strict=True))

TWO = {"accuracy": sk.accuracy_score(Y, SAID)}
SCORED = TWO | {"log_loss": sk.log_loss(Y, P)}
THREE = {"accuracy": sk.accuracy_score(KINDS, TOP)}
SIZES = {"mae": sk.mean_absolute_error(SIZE, GUESS)}
LABELLED = {"micro_f1": sk.f1_score(HAS, LEANS >= 0.5, average="micro")}
RANKED = {"mrr": 0.75}
REGRESSION, MULTILABEL, RANKING = ({"task": name} for name in ("regression", "multilabel", "ranking"))
PLAIN = {"id": IDS, "truth": Y, "prediction": SAID}


@dataclass(frozen=True, eq=False)
class Case:
    """`files` holds the run `a`, and may hold `b` and `truth`. `line` is how the suggestion starts."""

    line: str
    files: dict
    expected: dict
    keys: dict = field(default_factory=dict)
    fill: str = ""
    """What a user would put in place of the dots."""
    run: dict = field(default_factory=dict)
    on_run: bool = False


def trec(score):
    return "".join(f"q{q} Q0 d{d} {r} {s} x\n" for q, d, r, s in zip(QUERY, IDS, PLACE, score, strict=True))


def without(rows, columns):
    return {name: np.delete(values, rows) for name, values in columns.items()}


def holed(values, row=5):
    return [None if at == row else value for at, value in enumerate(values)]


LATER = {"accuracy": sk.accuracy_score(Y[10:], SAID[10:])}
PER_PET = {f"{side}_{pet}": SCORES[:, at] for side in ("prob", "score") for at, pet in enumerate(PETS)}
BY_LABEL = "{dog: x, cat: y1, bee: z}"
LEAN_COLUMNS = dict(zip(("x", "y1", "z"), LEANS.T, strict=True))
TWICE = {"run": np.repeat([1, 2], N), "truth": np.tile(Y, 2), "prediction": np.tile(SAID, 2)}
RESULTS = {"query": QUERY, "id": IDS, "truth": RELEVANT}
RIGHT = (Y == SAID).astype(int)
MARKED, MEAN = {"id": IDS, "correct": RIGHT}, {"mean": TWO["accuracy"]}
TRIED = {"id": np.tile(IDS, 2), "correct": np.r_[RIGHT, RIGHT]}
ASKED = {"question": [f"q{at}?" for at in TRIED["id"]], "correct": TRIED["correct"]}
SENTENCES = {"reference": [f"It is case {at}." for at in IDS]}
STACKED = {"model": np.repeat(["x", "y"], N), "truth": np.tile(Y, 2), "prediction": np.tile(SAID, 2)}
BY_SPLIT = PLAIN | {"split": np.where(IDS < 10, "train", "test")}
CASES_BY_DAY = {"shop": IDS % 4, "day": IDS // 4}
TASK_SCORES = {"task": "scores"}

CASES = {
    "marks in place of a truth": Case("task: scores", {"a": MARKED}, MEAN),
    "free text beside a mark": Case("task: scores", {"a": MARKED | SENTENCES}, MEAN),
    "sentences that are classes": Case(
        "task: classification",
        {"a": {"truth": SENTENCES["reference"], "prediction": SENTENCES["reference"], "age": SIZE}},
        {"accuracy": 1},
    ),
    "training rows": Case("where", {"a": BY_SPLIT}, LATER),
    "training rows that are meant": Case("slices", {"a": BY_SPLIT}, TWO),
    "measurements in steps": Case(
        "task: regression",
        {"a": {"truth": SIZE.round(), "prediction": GUESS}},
        {"mae": sk.mean_absolute_error(SIZE.round(), GUESS)},
    ),
    "a few measurements": Case("task: regression", {"a": {"truth": KINDS, "prediction": KINDS + 1.5}}, {"mae": 1.5}),
    "whole measurements, called a score": Case(
        "task: regression", {"a": {"truth": DOZEN, "score": DOZEN + 2}}, {"mae": 2}
    ),
    "a truth for each run": Case(
        "rows: separate", {"a": {"truth": Y, "prediction": SAID}, "b": {"truth": 1 - Y, "prediction": SAID}}, TWO
    ),
    "stacked trainings": Case("columns: {repeat", {"a": STACKED}, TWO),
    "fewer rows, with columns in common": Case(
        "columns: {id",
        {"a": without(range(10), CASES_BY_DAY | {"prediction": SAID}), "truth": CASES_BY_DAY | {"truth": Y}},
        LATER,
        {"rows": "common"},
    ),
    "two marks": Case("columns: {score", {"a": MARKED | {"f1": P}}, MEAN, TASK_SCORES),
    "a second mark": Case(
        "metrics",
        {"a": MARKED | {"f1": P}},
        {"other": P.mean()},
        TASK_SCORES | {"then": {"columns": {"score": "correct"}}},
    ),
    "two models": Case(
        "where", {"a": TRIED | {"model": np.repeat(["x", "y"], N), "correct": np.r_[RIGHT, Y]}}, MEAN, TASK_SCORES
    ),
    "named tries": Case("columns: {attempt", {"a": TRIED | {"go": np.repeat(["x", "y"], N)}}, MEAN, TASK_SCORES),
    "tries without an id": Case("columns: {id: question", {"a": ASKED}, MEAN, TASK_SCORES),
    "examples without an id": Case("columns: {id: null", {"a": ASKED}, MEAN, TASK_SCORES),
    "an id for each try": Case("columns: {id", {"a": ASKED | {"id": range(2 * N)}}, MEAN, TASK_SCORES),
    "tries with other prompts": Case("columns: {input", {"a": TRIED | {"prompt": range(2 * N)}}, MEAN, TASK_SCORES),
    "marks with and without ids": Case("columns: {id: null", {"a": MARKED, "b": {"correct": RIGHT}}, MEAN, TASK_SCORES),
    "a missing mark": Case("unmarked", {"a": {"id": range(4), "correct": [1, None, 1, 0]}}, {"mean": 0.5}, TASK_SCORES),
    "a missing mark that stops": Case(
        "unmarked",
        {"a": {"id": range(4), "correct": [1, None, 1, 0]}},
        {"mean": 0.5},
        TASK_SCORES | {"unmarked": "stop"},
    ),
    "two predictions": Case("columns: {prediction", {"a": {"truth": Y, "pred": SAID, "prediction": Y}}, TWO),
    "two scores": Case("columns: {score", {"a": {"truth": Y, "score": P, "probability": 1 - P}}, SCORED),
    "two truths": Case("columns: {truth", {"a": {"actual": Y, "y_true": SAID, "score": P}}, SCORED),
    "no truth by name": Case("columns: {truth", {"a": {"sick": Y, "age": IDS % 7, "score": P}}, SCORED, fill="sick"),
    "no truth at all": Case("truth: labels", {"a": {"score": P}, "labels": {"truth": Y}}, SCORED),
    "no prediction": Case("columns: {prediction", {"a": {"truth": Y, "m": SAID, "n": P}}, TWO, fill="m"),
    "no score": Case("columns: {score", {"a": {"truth": Y, "m": SAID, "n": P}}, SCORED, fill="n"),
    "an answer named like the truth": Case(
        "columns: {prediction", {"truth": {"truth": Y}, "a": {"actual": SAID}}, TWO, fill="actual"
    ),
    "an answer taken for a copy": Case(
        "columns: {prediction", {"truth": {"truth": Y}, "a": {"gold": SAID, "score": P}}, SCORED, fill="gold"
    ),
    "an empty truth": Case("columns: {truth", {"a": {"label": [None] * N, "sick": Y, "score": P}}, SCORED, fill="sick"),
    "a feature called class": Case("columns: {truth", {"a": {"class": KINDS, "survived": Y, "pred": SAID}}, TWO),
    "a label that predicts": Case(
        "columns: {prediction: label", {"truth": {"label": Y}, "a": {"label": SAID, "score": P[MIXED]}}, TWO
    ),
    "a stale label": Case(
        "columns: {truth", {"truth": {"label": Y}, "a": {"label": Y[MIXED], "score": P}}, SCORED, on_run=True
    ),
    "a threshold with no score": Case(
        "columns: {score", {"a": PLAIN | {"m": P}}, SCORED, fill="m", run={"threshold": 0.5}
    ),
    "a score of no named class": Case("score_class", {"a": {"truth": WORDS[Y], "score": P}}, SCORED),
    "a score that is a feature": Case(
        "columns: {score: null", {"a": {"truth": KINDS, "prediction": TOP, "score": SIZE}}, THREE
    ),
    "one class's probability": Case(
        "score_class",
        {"a": {"truth": PETS[KINDS], "prediction": PETS[TOP], "probability": SCORES[:, 1]}},
        {("roc_auc", "cat"): sk.roc_auc_score(KINDS == 1, SCORES[:, 1])},
    ),
    "a list of two": Case("class_order", {"a": {"truth": WORDS[Y], "probs": np.c_[1 - P, P].tolist()}}, SCORED),
    "a list of three": Case("class_order", {"a": {"truth": PETS[KINDS], "probs": SCORES.tolist()}}, THREE),
    "a list in text order": Case(
        "class_order",
        {"a": {"truth": DOZEN, "probs": BY_TEXT[:, TEXT_ORDER].tolist()}},
        {"log_loss": sk.log_loss(DOZEN, BY_TEXT)},
    ),
    "columns in text order": Case(
        "class_order",
        {"a": {"truth": DOZEN} | {f"prob_{at}": BY_TEXT[:, kind] for at, kind in enumerate(TEXT_ORDER)}},
        {"log_loss": sk.log_loss(DOZEN, BY_TEXT)},
    ),
    "two sets of scores": Case("columns: {scores", {"a": {"truth": PETS[KINDS]} | PER_PET}, THREE),
    "two scores of one class": Case(
        "columns: {scores",
        {
            "a": {
                "truth": Y,
                "m": 1 - P,
                "n": P,
                "s": [[{"label": "1", "score": p}, {"label": "true", "score": p}] for p in P],
            }
        },
        SCORED,
        {"columns": {"score": "s"}},
        fill="{0: m, 1: n}",
        on_run=True,
    ),
    "named scores, numbered truth": Case(
        "labels", {"a": {"truth": KINDS} | {f"prob_{pet}": SCORES[:, at] for at, pet in enumerate(PETS)}}, THREE
    ),
    "numbered predictions": Case("labels", {"a": {"truth": WORDS[Y], "prediction": SAID}}, TWO),
    "counted from one": Case("labels", {"a": {"truth": KINDS, "prediction": TOP + 1}}, THREE, on_run=True),
    "numbered otherwise": Case("labels", {"a": {"truth": KINDS, "prediction": (TOP + 1) % 3}}, THREE, on_run=True),
    "truly counted from one": Case(
        "labels: {1: 1}",
        {"a": {"truth": KINDS, "prediction": TOP + 1}},
        {"accuracy": sk.accuracy_score(KINDS, TOP + 1)},
        on_run=True,
    ),
    "two spellings": Case(
        "labels", {"a": {"truth": np.where(IDS % 9, PETS[KINDS], np.char.title(PETS[KINDS])), "pred": PETS[TOP]}}, THREE
    ),
    "-100 as a class": Case("labels", {"a": {"truth": Y * -100, "prediction": SAID * -100}}, TWO),
    "full stops": Case("extract", {"a": {"truth": WORDS[Y], "prediction": np.char.add(WORDS[SAID], ".")}}, TWO),
    "sentences": Case(
        "extract", {"a": {"truth": WORDS[Y], "prediction": [f"I'd say it's {w.title()}!" for w in WORDS[SAID]]}}, TWO
    ),
    "measurements": Case("task", {"a": {"truth": SIZE, "prediction": GUESS}}, SIZES),
    "whole measurements": Case(
        "task", {"a": {"truth": SIZE.round(), "prediction": GUESS}}, {"mae": np.abs(SIZE.round() - GUESS).mean()}
    ),
    "very many measurements": Case("task", {"a": {"truth": range(21_000), "prediction": range(1, 21_001)}}, {"mae": 1}),
    "lists of labels": Case(
        "task",
        {
            "a.parquet": {
                "truth": [PETS[r].tolist() for r in HAS],
                "prediction": [PETS[r].tolist() for r in LEANS >= 0.5],
            }
        },
        LABELLED,
    ),
    "a TREC run": Case("task", {"truth": QRELS, "a": trec(-PLACE)}, RANKED),
    "a table of results": Case("task", {"a": {"query": QUERY, "doc": IDS, "rel": RELEVANT, "score": -PLACE}}, RANKED),
    "rows that one run lacks": Case("rows: common", {"a": PLAIN, "b": without(range(10), PLAIN)}, LATER),
    "a gap": Case(
        "rows: common", {"a": PLAIN | {"prediction": holed(SAID)}}, {"accuracy": np.delete(Y == SAID, 5).mean()}
    ),
    "rows of their own": Case(
        "rows: separate", {"a": {"truth": Y[10:], "pred": SAID[10:]}, "b": {"truth": Y, "pred": SAID}}, LATER
    ),
    "no row in common": Case(
        "rows: separate",
        {"a": without(range(10), PLAIN), "b": without(range(10, N), PLAIN)},
        LATER,
        {"rows": "common"},
    ),
    "an empty id": Case("columns: {id: null", {"a": PLAIN | {"id": holed(IDS)}}, TWO),
    "an id that is none": Case("columns: {id", {"a": PLAIN | {"id": IDS % 7, "n": IDS}}, TWO, fill="n"),
    "an id with a date": Case(
        "columns: {id: [",
        {
            "a": {
                "id": IDS % 4,
                "date": pd.Timestamp(2026, 1, 1) + pd.to_timedelta(QUERY, "D"),
                "y": SIZE,
                "yhat": GUESS,
            }
        },
        SIZES,
        REGRESSION,
    ),
    "an id of patients": Case("columns: {group", {"a": PLAIN | {"id": QUERY}}, TWO | {"groups": N / 4}),
    "a shuffled index": Case(
        "columns: {position", {"truth": {"truth": Y}, "a": {"index": MIXED, "score": P[MIXED]}}, SCORED
    ),
    "an index of another frame": Case(
        "columns: {id: null",
        {"truth": {"truth": Y}, "a": {"index": MIXED, "pred": IDS * 0}},
        {"accuracy": 1 - Y.mean()},
    ),
    "days that are one apart": Case(
        "columns: {id: day",
        {"truth": {"day": IDS[:-1], "y": SIZE[:-1]}, "a": {"day": IDS[1:], "yhat": GUESS[1:]}},
        {"mae": sk.mean_absolute_error(SIZE[1:-1], GUESS[1:-1])},
        REGRESSION | {"then": {"rows": "common"}},
    ),
    "two headers of 0": Case("read: {header: true", {"truth": {0: Y}, "a": {0: SAID}}, TWO),
    "a flag among the labels": Case(
        "columns: {truth",
        {"truth": dict(zip(PETS, HAS.T * 1, strict=True)) | {"checked": Y}, "a": dict(zip(PETS, LEANS.T, strict=True))},
        LABELLED,
        MULTILABEL,
        "dog, cat, bee",
    ),
    "a flag beside sets of labels": Case(
        "columns: {truth",
        {
            "truth": dict(zip(PETS, HAS.T * 1, strict=True)) | {"checked": Y},
            "a": {"id": IDS, "pred": ["|".join(PETS[r]) for r in LEANS >= 0.5]},
        },
        LABELLED,
        MULTILABEL,
        "dog, cat, bee",
    ),
    "a series that is also a slice": Case(
        "columns: {group",
        {"a": {"shop": IDS % 4, "week": QUERY, "y": SIZE, "yhat": GUESS}},
        SIZES | {"groups": 4},
        REGRESSION | {"columns": {"id": ["shop", "week"]}, "slices": ["shop"]},
    ),
    "a series inside the id": Case(
        "columns: {group",
        {"a": {"id": [f"s{at % 4}_{2000 + at}-01-01" for at in IDS], "shop": IDS % 4, "y": SIZE, "yhat": GUESS}},
        SIZES | {"groups": 4},
        REGRESSION,
        fill="shop",
    ),
    "stacked seeds": Case("columns: {repeat", {"a": TWICE | {"id": np.tile(IDS, 2)}}, TWO),
    "stacked seeds with no id": Case("columns: {repeat", {"a": TWICE}, TWO),
    "a sample_weight that is no weight": Case("columns: {weight", {"a": PLAIN | {"sample_weight": -IDS}}, TWO),
    "leave one out": Case("columns: {fold: null", {"a": PLAIN | {"fold": IDS}}, TWO, {"columns": {"fold": "fold"}}),
    "repeated folds": Case(
        "columns: {truth",
        {"a": {"fold": np.arange(2 * N) % 5, "y": np.tile(SIZE, 2), "yhat": np.tile(GUESS, 2)}},
        SIZES | {"groups": len(set(SIZE))},
        REGRESSION,
    ),
    "a header of 0 over the truth": Case(
        "read: {header: true", {"truth": "0\n" + "\n".join(map(str, Y)), "a": {"score": P}}, SCORED
    ),
    "a header of numbers": Case(
        "read: {header: true",
        {"a": {"1": Y, "2": SAID, "3": KINDS}},
        TWO,
        {"columns": {"truth": "1.0", "prediction": "2.0"}, "then": {"columns": {"truth": "1", "prediction": "2"}}},
    ),
    "a header or a label": Case("read: {header: true", {"truth": {"truth": WORDS[Y]}, "a": {"mail": WORDS[SAID]}}, TWO),
    "a label or a header": Case(
        "read: {header: false",
        {"truth": {"truth": ["odd", *WORDS[Y]]}, "a": {"odd": WORDS[SAID]}},
        {"accuracy": ((Y == SAID).sum() + 1) / (N + 1)},
        on_run=True,
    ),
    "decimals": Case('read: {decimal: ","', {"a": "y;yhat\n1,250;1,500\n2,000;2,750\n"}, {"mae": 0.5}, REGRESSION),
    "thousands": Case('read: {decimal: "."', {"a": "y;yhat\n1,250;1,500\n2,000;2,750\n"}, {"mae": 500}, REGRESSION),
    "an encoding": Case(
        "read: {encoding",
        {"a": "truth,pred\n猫,猫\n犬,猫\n".encode("shift_jis")},
        {("recall", "猫"): 1},
        {"read": {"encoding": "ascii"}},
    ),
    "two sheets": Case("read: {sheet", {"a.xlsx": {"new": PLAIN, "old": PLAIN | {"prediction": Y}}}, TWO),
    "a beta": Case("betas", {"a": PLAIN}, {("f2", "1"): sk.fbeta_score(Y, SAID, beta=2)}, {"primary_metric": "f2"}),
    "no label at all": Case(
        "columns: {truth",
        {"a": {"label": ["[]"] * N, "pets": SETS, "pred": ["|".join(PETS[r]) for r in LEANS >= 0.5]}},
        LABELLED,
        MULTILABEL,
        fill="pets",
    ),
    "no scores of labels": Case(
        "columns: {scores", {"a": {"truth": SETS} | LEAN_COLUMNS}, LABELLED, MULTILABEL, BY_LABEL
    ),
    "one score for all labels": Case(
        "columns: {scores",
        {"a": {"truth": SETS} | LEAN_COLUMNS},
        LABELLED,
        MULTILABEL | {"columns": {"score": "x"}},
        BY_LABEL,
        on_run=True,
    ),
    "two scores of one label": Case(
        "columns: {scores",
        {"a": {"truth": SETS, "scores": [{"dog": 0.5, "Dog": 0.5}] * N} | LEAN_COLUMNS},
        LABELLED,
        MULTILABEL,
        BY_LABEL,
    ),
    "a threshold with no labels' scores": Case(
        "columns: {scores",
        {"a": {"truth": SETS, "pred": SETS} | LEAN_COLUMNS},
        LABELLED,
        MULTILABEL,
        BY_LABEL,
        {"threshold": 0.5},
    ),
    "a list of labels' scores": Case(
        "class_order", {"a": {"truth": SETS, "scores": LEANS.tolist()}}, LABELLED, MULTILABEL
    ),
    "no judgements": Case("truth: qrels", {"a": trec(-PLACE), "qrels.txt": QRELS}, RANKED, RANKING),
    "a place by another name": Case("columns: {rank", {"a": RESULTS | {"nth": PLACE}}, RANKED, RANKING, "nth"),
    "a distance": Case("columns: {rank", {"a": RESULTS | {"score": PLACE / 7}}, RANKED, RANKING),
    "a distance, in no order": Case(
        "columns: {rank", {"a": {k: v[MIXED] for k, v in (RESULTS | {"score": PLACE / 7}).items()}}, RANKED, RANKING
    ),
    "a distance by name": Case("columns: {rank", {"a": RESULTS | {"l2": PLACE / 7}}, RANKED, RANKING, "l2"),
    "as trec_eval has it": Case(
        "columns: {score", {"truth": QRELS, "a": trec(PLACE / 7)}, {"mrr": (1 / 4 + 1 / 3) / 2}, RANKING
    ),
    "old judgements": Case(
        "columns: {truth: null",
        {
            "truth": {"query": QUERY, "id": IDS, "truth": RELEVANT},
            "a": RESULTS | {"truth": 1 - RELEVANT, "score": -PLACE},
        },
        RANKED,
        RANKING,
        on_run=True,
    ),
    "unanswered queries": Case("rows: common", {"truth": QRELS + "q99 0 d1 1\n", "a": trec(-PLACE)}, RANKED, RANKING),
    "too many slices to gate": Case(
        "slice: {column",
        {"a": {"truth": [0, 1] * 3000, "pred": [0, 1, 1, 1] * 1500, "town": [f"t{at % 2500}" for at in range(6000)]}},
        {"accuracy": 0.75},
        {"slices": ["town"], "gates": [{"metric": "accuracy", "slice": "town", "min": 0.5}]},
        "t7",
    ),
    "no history": Case(
        "history", {"a": PLAIN}, TWO, {"gates": [{"metric": "accuracy", "max_drop": 0.1, "against": "previous"}]}
    ),
}

SPARK = {"engine": "spark"}
IN_SPARK = {
    "a frame": Case("engine: local", {}, TWO, SPARK, run={"predictions": pd.DataFrame(PLAIN)}),
    "a workbook": Case("engine: local", {"a.xlsx": {"one": PLAIN}}, TWO, SPARK),
    "a title": Case("engine: local", {"a": "Results\n\ntruth,pred\n1,1\n0,1\n"}, {"accuracy": 0.5}, SPARK),
    "a short row": Case(
        "engine: local", {"a": "truth,pred\n" + "1,1\n0,1\n" * 600 + "# end"}, {"accuracy": 0.5}, SPARK
    ),
    "examples": Case("engine: local", {"a": PLAIN}, TWO, SPARK | {"examples": 1}),
    "an encoding": Case(
        "read: {encoding", {"a": "truth,pred\né,é\nb,é\n".encode("latin-1")}, {("recall", "é"): 1}, SPARK
    ),
    "no id": Case(
        "columns: {id", {"truth": {"n": IDS, "y": Y}, "a": {"n": MIXED, "score": P[MIXED]}}, SCORED, SPARK, "n"
    ),
    "very many measurements": Case(
        "task", {"a": {"truth": [0, 1] * 40_000, "prediction": range(80_000)}}, {"mae": 39_999}, SPARK
    ),
}
TRIED_ELSEWHERE = (
    "which only `engine: spark` reads",
    "for a Spark frame, set `engine: spark`",
    "makes them repeats",
    "If runs give that answer",
    "is an Inspect log",
    "If a run may lack a test set",
    "To keep its tasks apart",
    "slices: [task]",
    "; `columns: {",
    "says otherwise",
    "Choose one for the run",
    "reworded on purpose",
    "Pick one: `where: ",
    "`run_per_value: ",
    "`run_per_column: ",
    "`date: null` under `table`",
    "`table: {path: runs.csv",
    "Give every grade its number",
    "`day_first: true`",
    "the periods take the place of folds",
    "For `against: earlier`, choose",
    "`task: text`",
    "`tokenize: zh`",
    "`normalise: true`",
    "If they belong to the texts",
    "Set `task: spans`",
    "Set `task: forecast`",
    "has it: set `task: ",
    "columns: {quantile: null}",
    "Or name one: `columns: {prediction: ",
    "origin: …}`",
    "`columns: {series: …}`",
    "to go by the truth file alone",
    "tells series apart",
    "to judge the gates without them",
    "`columns: {origin: null}`",
    "To keep one kind of row",
    "or name the point forecast",
    "or leave it out as in `labels: ",
    "Say what each stands for",
    "If it is a type, set",
    "Name it: `columns: {truth: ",
    "`columns: {tokens: null}`",
    "the truth holds no entity",
    "numbers a sentence’s tokens",
)
"""By the tests of each task, and of Spark, time, recipes, own metrics, and columns that are used without being named."""


def written(case, folder):
    """The config, with the case's files in place."""
    paths = {}
    for name, content in case.files.items():
        paths[name.split(".")[0]] = path = folder / (name if "." in name else f"{name}.csv")
        if isinstance(content, str | bytes):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        elif path.suffix == ".xlsx":
            with pd.ExcelWriter(path) as book:
                for title, columns in content.items():
                    pd.DataFrame(columns).to_excel(book, sheet_name=title, index=False)
        else:
            getattr(pd.DataFrame(content), f"to_{path.suffix[1:]}")(path, index=False)
    runs = [{"name": name, "predictions": paths.get(name)} | case.run for name in "ab" if name in {"a", *paths}]
    keys = {key: deepcopy(value) for key, value in case.keys.items() if key != "then"}
    return {"runs": runs, "statistics": False} | ({"truth": paths["truth"]} if "truth" in paths else {}) | keys


def message_for(config):
    try:
        return " ".join(finding.message for finding in reportgen.evaluate(config).findings)
    except reportgen.InputError as error:
        return str(error)


def applied(case, config, message):
    line = re.search(rf"`((?=[^`]*: ){re.escape(case.line)}[^`]*)`", message)
    assert line, message
    ((key, value),) = yaml.safe_load(line[1].replace("…", case.fill)).items()
    holder = config
    if key == "slice":
        holder = config["gates"][0]
    elif case.on_run:
        holder = config["runs"][0]
    holder[key] = holder[key] | value if isinstance(holder.get(key), dict) else value
    return config | case.keys.get("then", {})


def check(case, folder):
    config = written(case, folder)
    result = reportgen.evaluate(applied(case, config, message_for(config)))
    for name, expected in case.expected.items():
        metric = name if isinstance(name, tuple) else (name,)
        assert (result.test_set.groups if name == "groups" else result.value("a", *metric)) == close(expected)


def unexercised(places, messages):
    """The texts in the source that suggest a line of config, and stand in none of the messages."""
    paths = [path for place in places for path in (ROOT / "reportgen").glob(place)]
    for path in paths:
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            text = node.value if isinstance(node, ast.Constant) and node not in docstrings else None
            suggests = isinstance(text, str) and re.search(r"`[a-z_]+: ", text)
            if suggests and text not in messages and not any(known in text for known in TRIED_ELSEWHERE):
                yield f"{path.name}: {text}"


def messages_of(cases, scratch):
    return "\n".join(message_for(written(case, scratch.mktemp("case"))) for case in cases.values())


@pytest.mark.parametrize("name", CASES)
def test_the_suggested_line_gives_the_right_numbers(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(CASES[name], tmp_path)


@pytest.mark.slow
def test_every_suggestion_about_files_is_tried(tmp_path_factory):
    assert (
        list(
            unexercised(
                [f"{folder}/**/*.py" for folder in ("read", "metrics", "taskkit", "tasks")],
                messages_of(CASES, tmp_path_factory),
            )
        )
        == []
    )


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("name", IN_SPARK)
def test_the_suggested_line_gives_the_right_numbers_after_spark(name, spark, tmp_path):
    check(IN_SPARK[name], tmp_path)


@pytest.mark.xdist_group("spark")
def test_every_suggestion_of_sparks_is_tried(spark, tmp_path_factory):
    assert list(unexercised(["engines/**/*.py"], messages_of(IN_SPARK, tmp_path_factory))) == []
