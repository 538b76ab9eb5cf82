"""What columns are usually called. The one place that knows."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

COLUMNS_SEARCHED = 200
"""A search that looks at each column's values stops after so many."""

# Each role's names in tiers, written without case or punctuation. A later tier counts only when the
# earlier ones find nothing; two finds in one tier are a question for the user.
_ID = "id ids rowid uid uuid guid sampleid exampleid recordid instanceid caseid itemid identifier"
_INDEX = "index idx unnamed0 indexlevel0 level0 row rowindex sampleidx sampleindex rownumber rownames x column1"
_SURE_TRUTH = (
    "ytrue truth true actual actuals groundtruth gold goldlabel gt ytest yval yactual obs observed truelabel "
    "truelabels trueclass truevalue actuallabel actualclass actualvalue groundtruthlabel trueanswer"
)
ONLY_TRUTH = set(_SURE_TRUTH.split())
_TRUTH = ONLY_TRUTH | {"target", "targets", "label", "labels", "labelids", "targetlabel"}
_MAYBE_TRUTH = "y class outcome reference references expected response answer classlabel"
_PREDICTION = (
    "ypred ypreds pred preds prediction predictions predicted predict yhat ypredicted ypredict predclass "
    "predlabel predlabels predictedlabel predictedlabels predictedclass predictionlabel predictionclass "
    "predictedvalue estimate forecast"
)
_PROBABILITY = (
    "prob probs proba probas probability probabilities yprob yprobs yproba yprobas ypredproba ypredprob predproba "
    "predprob predprobs predictproba predictedprobability predictedprobabilities predictedprob predictedproba "
    "predictionprobability score scores yscore yscores predscore predictionscore predictedscore confidence conf"
)
_RAW_SCORE = "logit logits rawprediction rawscore decision decisionfunction margin p phat"
CARET_REPEAT = r"(?i)\.Rep(?:eat)?0*(\d+)$"  # caret numbers both in one column: Fold01.Rep2
LABEL = {"label", "labels"}

_TIERS: dict[str, list[set[str]]] = {
    "id": [set(_ID.split())],
    "truth": [_TRUTH, set(_MAYBE_TRUTH.split())],
    "prediction": [set(_PREDICTION.split())],
    "score": [set(_PROBABILITY.split()), set(_RAW_SCORE.split())],
    "query": [{"query", "qid", "queryid", "topic", "topicid", "questionid"}, {"user", "userid", "question"}],
    "document": [{"id", "doc", "docid", "docno", "document", "documentid", "corpusid", "item", "itemid", "pid"}],
    "relevance": [_TRUTH | {"relevance", "rel", "relevant", "grade", "judgment", "judgement", "rating"}],
    "rank": [{"rank", "position"}],
    "distance": [{"distance", "dist"}],
}
_OF_TEXTS: dict[str, list[set[str]]] = {
    "written answer": [
        {
            "hypothesis",
            "hypotheses",
            "hyp",
            "mt",
            "generated",
            "generatedtext",
            "generation",
            "completion",
            "candidate",
        },
        {"output", "outputs", "modeloutput", "modelanswer", "actualoutput", "response"},
    ],
    "reference": [{"answers", "answerstext", "referencetext", "targettext", "tgt"}, {"transcript", "sentence", "text"}],
}
"""Names that count only under the task `text`."""
_MARK_WORDS = {"score", "correct", "pass", "passed", "mark", "grade", "rating", "reward", "match", "acc", "accuracy"}
_REPEAT_WORDS = {"repeat", "repetition", "rep", "seed"}
_ROUND_WORDS = _REPEAT_WORDS | {"fold", "kfold", "cv", "split", "resample", "epoch", "model", "run"}
_PEOPLE = (
    "patient|user|subject|participant|person|customer|client|member|student|speaker|author|writer|account|household"
    "|employee|respondent|player|driver|visitor|donor|individual"
)
_TIME_WORDS = {"ds", "date", "time", "timestamp", "datetime", "day", "week", "month", "year", "period", "horizon"}
_SCORE_WORDS = {"prob", "probs", "proba", "probability", "probabilities", "score", "scores", "logit", "logits"}
_PREDICTION_WORDS = {"pred", "preds", "predicted", "prediction", "predictions", "yhat"}
_WORDS = {
    "truth": {"true", "truth", "actual", "gold"},
    "prediction": _PREDICTION_WORDS,
    "score": _SCORE_WORDS | {"confidence"},
}
_AFFIX_WORDS = _SCORE_WORDS | _PREDICTION_WORDS | {"p", "y", "predict", "class", "label", "is", "of", "confidence"}


def words(name: str) -> list[str]:
    """`PassengerId` and `passenger id` are both passenger, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


@lru_cache(maxsize=2**17)
def plain(name: str) -> str:
    return "".join(words(name))


def is_listed(name: str) -> bool:
    return any(plain(name) in tier for tiers in _TIERS.values() for tier in tiers)


def is_usual(name: str) -> bool:
    compact = " " not in name and len(words(name)) <= 4
    return is_listed(name) or (compact and (ends_in_id(name) or any(hints_at(name, role) for role in _WORDS)))


def candidates(columns: list[str], role: str) -> list[str]:
    """Return the columns in the first tier of usual names that has any."""
    for tier in _TIERS.get(role) or _OF_TEXTS[role]:
        if found := [column for column in columns if plain(column) in tier]:
            return found
    return []


def likely(columns: list[str], role: str) -> list[str]:
    """Return the columns with a usual name, or else those whose names hint at the role."""
    return candidates(columns, role) or [column for column in columns if hints_at(column, role)]


def hints_at(name: str, role: str) -> bool:
    """Say whether a longer name, such as `pred_forest`, holds one of the role's words."""
    parts = {word.rstrip("0123456789") for word in words(name)}
    if role != "score" and parts & _WORDS["score"]:  # pred_score is a score
        return False
    return bool(parts & _WORDS[role])


def is_answer(name: str) -> bool:
    return bool(likely([name], "prediction") or likely([name], "score"))


def is_sure_truth(name: str) -> bool:
    """Say whether the name can only mean the truth, unlike `class` or `y`, which a feature may be called."""
    return plain(name) in _TRUTH


def is_confidence(name: str) -> bool:
    return plain(name) in ("confidence", "conf", "predictionscore")


def is_output(name: str) -> bool:
    """mlflow.evaluate calls its predictions so. That counts only where nothing else is an answer."""
    return plain(name) in ("output", "outputs")


def written_answers(columns: list[str]) -> list[str]:
    """Pick the columns that are named like a text that a model wrote."""
    return likely(columns, "prediction") or candidates(columns, "written answer")


def references(columns: list[str]) -> list[str]:
    """Pick the columns that are named like the text that a model should have written."""
    numbered = [column for column in columns if re.fullmatch(r"ref(erence)?s?\d*", plain(column))]
    return numbered or likely(columns, "truth") or candidates(columns, "reference")


def is_annotation(name: str) -> bool:
    """Say whether the column is named like a text's tags or entities."""
    return bool(set(words(name)) & {"tag", "tags", "ner", "entities", "spans"})


def is_mark(name: str) -> bool:
    """Say whether the column is named like the outcome of marking an answer."""
    return bool(set(words(name)) & _MARK_WORDS)


def is_fold_or_model(name: str) -> bool:
    """Say whether the column says which fold, repeat or model a row is from."""
    return bool(set(words(name)) & _ROUND_WORDS)


def is_repeat(name: str) -> bool:
    return bool(re.fullmatch(rf"(random|train|training)?({'|'.join(_REPEAT_WORDS)})(id|idx|index|no)?", plain(name)))


def is_split(name: str) -> bool:
    return bool(re.fullmatch("(data)?(split|set|subset|partition|phase|stage)(name|type)?", plain(name)))


def is_model(name: str) -> bool:
    kinds = "model|algorithm|algo|method|classifier|regressor|estimator|learner|variant|system|architecture|experiment"
    return bool(re.fullmatch(f"({kinds})(id|name|type|version)?|runname", plain(name)))


def is_fold(name: str) -> bool:
    return bool(re.fullmatch("(k|cv|test)?fold(id|idx|index|no)?", plain(name)))


def is_sample_weight(name: str) -> bool:
    """A column that is merely called `weight` may be a patient's or a parcel's."""
    return plain(name) in ("sampleweight", "sampleweights")


def is_person_id(name: str) -> bool:
    """Say whether the column identifies whom a row is about, as `patient_id` does."""
    return bool(re.fullmatch(f"({_PEOPLE})(id|uuid|uid|no|nr|nbr|num|number)", plain(name)))


def is_person(name: str) -> bool:
    """Say whether the column is merely called `subject` or `speaker`, which may hold ids, topics or a flag."""
    return bool(re.fullmatch(_PEOPLE, plain(name)))


def is_series(name: str) -> bool:
    """Say whether forecasting libraries use that name for the id of a time series."""
    return plain(name) in ("uniqueid", "seriesid", "itemid", "series")


def names_a_case(name: str) -> bool:
    """Such a name is too loose to join files by, but the column can show that a row is a copy."""
    last = {"path", "filepath", "file", "fname", "image", "img", "name", "url", "utt", "sample", "smiles", "text"}
    return bool(set(words(name)[-1:]) & last)


def is_time(name: str) -> bool:
    return bool(set(words(name)) & _TIME_WORDS)


def is_encoded_truth(name: str, truth: str) -> bool:
    """Say whether the column holds the truth as codes, as Spark's `indexedLabel` does."""
    parts = set(words(name))
    coded = {"index", "indexed", "idx", "encoded", "enc", "code", "id"}
    return bool(parts & coded) and bool(parts & {"label", "target", "class", *words(truth)}) and not is_answer(name)


def without_affixes(columns: Sequence[str]) -> tuple[list[str], str]:
    """Return the names without the words that all of them start or end with, and those words."""
    start = re.sub(r"[^\W_]*$", "", _common_start(columns))
    end = re.sub(r"^[^\W_]*", "", _common_start([column[len(start) :][::-1] for column in columns])[::-1])
    return [column[len(start) : len(column) - len(end)] for column in columns], f"{start} {end}"


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 (these are no paths)


def classes_named_by(columns: Sequence[str]) -> list[str]:
    """Name the class of each column, as cat and dog for `true_cat` and `true_dog`."""
    bare, affixes = without_affixes(columns)
    return bare if set(words(affixes)) <= _AFFIX_WORDS | _WORDS["truth"] | {"target", "gt"} else list(columns)


def ends_in_id(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["uuid"]) or plain(name) in ("filename", "imagename", "key")


def is_index(name: str) -> bool:
    """Say whether the column is named like a data frame's row labels, saved with it."""
    return plain(name) in _INDEX.split()


def is_score_affix(text: str) -> bool:
    """Say whether the text around a class's name, as `p_` in `p_spam`, marks a score."""
    return set(words(text)) <= _AFFIX_WORDS


def is_raw_score(text: str) -> bool:
    return bool(set(words(text)) & {"logit", "logits", "raw"})
