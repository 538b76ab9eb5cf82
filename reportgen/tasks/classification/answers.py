"""A run's answers: what its scores mean, and what it predicts. The positive class plays no part here."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Array
from reportgen.config import RunSpec
from reportgen.errors import InputError, Question
from reportgen.read import names
from reportgen.read.classes import Classes
from reportgen.read.table import Table
from reportgen.wording import as_yaml, counted, listed, quoted

PROBABILITY_SLACK = 0.001
STRAYS_KEPT_APART = 64


@dataclass(frozen=True)
class Meaning:
    """How to turn a run's columns into answers. It is small, and holds no rows."""

    scored: tuple[int, ...] = ()
    """The class of each score column; a code past the truth's classes is a class that the truth lacks."""
    probabilities: bool = False
    confidence: bool = False
    """The one score is the confidence in the predicted class."""
    threshold: float | None = None
    threshold_class: int | None = None

    def reverse(self, classes: int) -> bool:
        """Whether the one column also scores the other of two classes."""
        return classes == 2 and len(self.scored) == 1

    def featured(self, classes: int, featured: list[int]) -> list[int]:
        """The classes whose column must give curves: a lone one serves whichever of two is featured."""
        return [0, 1] if self.reverse(classes) else featured


@dataclass(frozen=True)
class Answers:
    """`predicted` holds class codes; those past the truth's classes are other answers."""

    predicted: Array | None
    scores: dict[int, Array] = field(default_factory=dict)
    confidence: Array | None = None
    """In the predicted class, where that is all that is known of more than two classes."""
    probabilities: bool = False

    def __getitem__(self, rows: Array | slice) -> "Answers":
        said, sure = (None if values is None else values[rows] for values in (self.predicted, self.confidence))
        return Answers(said, {code: score[rows] for code, score in self.scores.items()}, sure, self.probabilities)


@dataclass(frozen=True)
class Profile:
    """What settles the meaning of a lone score: its range overall, and within each predicted class."""

    lowest: float
    highest: float
    by_prediction: dict[int, tuple[float, float]] = field(default_factory=dict)
    likeliest: int = 0
    """The class whose rows have the highest mean score, to suggest when the user must be asked."""

    @property
    def probabilities(self) -> bool:
        return self.lowest >= -PROBABILITY_SLACK and self.highest <= 1 + PROBABILITY_SLACK

    @property
    def follows(self) -> int | None:
        """Of two predicted classes, the one predicted exactly when the score is high."""
        if self.by_prediction.keys() != {0, 1}:
            return None
        ranges = self.by_prediction
        found = [k for k in (0, 1) if ranges[k][0] >= ranges[1 - k][1] and ranges[k][1] > ranges[1 - k][0]]
        return found[0] if found else None


def answers_from(meaning: Meaning, classes: int, said: Array | None, columns: list[Array]) -> Answers:
    """The threshold decides, else the prediction column, else the top score, else a probability of one half."""
    if meaning.confidence and classes > 2:
        return Answers(said, confidence=columns[0], probabilities=True)
    if meaning.confidence:
        columns = [np.where(said == meaning.scored[0], columns[0], 1 - columns[0])]
    scores = dict(zip(meaning.scored, columns, strict=True))
    threshold = meaning.threshold
    if threshold is None and said is None and len(scores) == 1 and classes == 2 and meaning.probabilities:
        threshold = 0.5
    if threshold is not None:
        code = meaning.scored[0] if meaning.threshold_class is None else meaning.threshold_class
        rest = {other: score for other, score in scores.items() if other != code}
        with np.errstate(over="ignore"):
            flagged = scores[code] >= scores[code].dtype.type(threshold)
        otherwise = top_class(rest) if rest else np.int16(1 - code)
        said = otherwise + flagged * (code - otherwise)  # `where` is several times slower
    elif said is None and len(scores) > 1:
        said = top_class(scores)
    return Answers(said, scores, probabilities=meaning.probabilities)


def top_class(scores: dict[int, Array]) -> Array:
    """The class with the highest score; among equals the first column, as `argmax` has it."""
    (first, best), *rest = scores.items()
    codes = np.full(len(best), first, np.int32)
    for code, score in rest:
        codes[score > best] = code
        best = np.maximum(best, score)
    return codes


def meaning_of_score(
    run: RunSpec, table: Table, column: str, classes: Classes, stated: int | None, in_name: int | None, profile: Profile
) -> Meaning:
    """`stated` is the config's score_class, and `in_name` the class that the column is named after."""
    binary, follows = len(classes) == 2, profile.follows
    sources = {
        "`score_class` says so": stated,
        "the column's name says so": in_name,
        "by convention": classes.conventional,
        "the predictions follow it": follows if binary else None,
    }
    why, code = next(((why, code) for why, code in sources.items() if code is not None), ("", None))
    if in_name is None and _is_confidence(column, profile, len(classes), code):
        use = "was converted to a probability" if binary else "serves only to check calibration"
        table.warn(
            "score-is-confidence", f"{quoted(column)} is the confidence in the predicted class, and {use}.", "note"
        )
        if run.threshold is not None and (code is None or not binary):
            raise InputError(
                f"{table.name}: {quoted(column)} is a confidence, so the `threshold` has no class to predict.\n"
                + ("Set `score_class`." if binary else "Remove the threshold, or give a score per class.")
            )
        return Meaning((code or 0,), True, True, run.threshold)
    if code is None:
        guesses = list(dict.fromkeys([classes.names[profile.likeliest], *classes.names[:6]]))
        measured = len(classes) > 10 and all(name.lstrip("-").isdigit() for name in classes.names)
        raise Question(
            f"{table.name}: nothing says which class a high {quoted(column)} points to.\n"
            f"Set `score_class: {as_yaml(guesses[0])}`, or another of {listed(map(quoted, classes.names))}."
            + (" If the truth holds measurements, set `task: regression`." if measured else ""),
            *(("task", ["regression"]) if measured else ("score_class", guesses)),
        )
    if run.threshold is not None and not binary:
        raise InputError(
            f"{table.name}: with {counted(len(classes), 'class')}, one score and a `threshold` cannot say what to "
            "predict below it.\nGive a score per class, or merge the other classes with `labels`."
        )
    table.note(f"A high {quoted(column)} points to {quoted(classes.names[code])}: {why}.")
    if stated is not None and in_name is not None and stated != in_name:
        text = f"`score_class` is {quoted(classes.names[stated])}, but the column is called {quoted(column)}. Check it."
        table.warn("score-class-conflict", text)
    elif binary and follows is not None and follows != code:
        text = (
            f"a high {quoted(column)} was taken to mean {quoted(classes.names[code])}, yet the run "
            "predicts the other class there. Check `score_class`."
        )
        table.warn("score-class-conflict", text)
    return Meaning((code,), profile.probabilities, False, run.threshold)


def meaning_of_scores(
    run: RunSpec, table: Table, scored: list[int], classes: Classes, stated: int | None, profile: Profile
) -> Meaning:
    if len(set(scored)) < len(scored):
        raise InputError(
            f"{table.name}: two score columns belong to one class, perhaps because `labels` merges them.\n"
            "Add them up into one column, or name a column per class with `columns: {scores: …}`."
        )
    code = stated if stated is not None else scored[0] if len(scored) == 1 else classes.conventional
    if run.threshold is not None and (code not in scored or (len(scored) == 1 and len(classes) != 2)):
        raise Question(
            f"{table.name}: nothing says which class's score the `threshold` applies to.\n"
            "Set `score_class` to a class that has a score column."
        )
    return Meaning(tuple(scored), profile.probabilities, False, run.threshold, code)


def code_predictions(said: dict[str, int], classes: Classes, table: Table) -> tuple[dict[str, int], list[str]]:
    """The code of each predicted name, given how often each occurs, and the other answers' names."""
    codes = {name: code for name in said if (code := _code(name, classes)) is not None}
    strays = sorted(said.keys() - codes.keys(), key=lambda name: (-said[name], name))
    if not codes:
        pairs = ", ".join(
            f"{as_yaml(a)}: {as_yaml(b)}" for a, b in zip(sorted(strays), classes.names[:2], strict=False)
        )
        raise InputError(
            f"{table.name}: it predicts {listed(map(quoted, sorted(strays)))}, but the truth's classes are "
            f"{listed(map(quoted, classes.names))}.\n"
            f"Say which is which with `labels`, in the form `labels: {{{pairs}}}`."
        )
    if strays:
        rows = counted(sum(said[name] for name in strays), "row")
        table.warn(
            "stray-predictions",
            f"on {rows} it predicts {listed(map(quoted, strays), 4, 'or')}, which is no class of the truth and "
            "counts as wrong. If a class is meant, rename it with `labels`.",
        )
    others = {name: len(classes) + min(at, STRAYS_KEPT_APART) for at, name in enumerate(strays)}
    return codes | others, [*strays[:STRAYS_KEPT_APART], *(["(other)"] if strays[STRAYS_KEPT_APART:] else [])]


def _code(name: str, classes: Classes) -> int | None:
    """Hugging Face calls class 3 LABEL_3 when a model has no names for its classes."""
    code = classes.code(name)
    return classes.code_in_file(name[6:]) if code is None and name.startswith("LABEL_") else code


def _is_confidence(column: str, profile: Profile, classes: int, score_class: int | None) -> bool:
    """The probability of the top class is never below an even split, whichever class that is."""
    if not profile.by_prediction or not profile.probabilities:
        return False
    named = names.plain(column) in names.CONFIDENCE
    if classes > 2:
        return score_class is None or named
    if classes < 2 or profile.lowest < 0.5 - PROBABILITY_SLACK:
        return False
    if profile.follows is not None and profile.follows == score_class and not named:
        return False  # a probability, cut at a high threshold
    return named or profile.by_prediction.keys() != {score_class}
