"""Which columns of a file hold the true entities, the predicted ones, the tokens, the sentence and the document."""

import polars as pl

from reportgen.extend import ColumnSearch, InputError, Question, as_yaml, conll, has_repeats, holds_numbers, quoted
from reportgen.tasks.spans.cells import could_hold_entities, form_of, types_in

_SURELY_TRUTH = (
    "truth true ytrue gold goldtag goldtags goldlabel goldlabels goldentities goldspans truetag truetags truelabel "
    "truelabels trueentities truespans actual groundtruth reference references"
)
_ANNOTATION = ("nertags nertag ner", "labels label labelids tags tag entities spans ents annotations iob bio")
_PREDICTION = (
    "prediction predictions pred preds predicted ypred predtag predtags predlabel predlabels predentities predspans "
    "predictedtag predictedtags predictedlabel predictedlabels predictedentities predictedspans"
)
_TOKENS = ("tokens token words word", "text")
_SENTENCE = "sentenceid sentence sentid sent sentenceidx sentenceindex sentenceno sentencenum sentencenumber"
_DOCUMENT = ("documentid docid", "document doc")
_POSITION = "position tokenindex tokenidx tokenposition wordindex wordidx"
USUAL_NAMES = " ".join([_SURELY_TRUTH, *_ANNOTATION, _PREDICTION, *_TOKENS, _SENTENCE, *_DOCUMENT]).split()


def find_columns(columns: ColumnSearch, has_truth_file: bool) -> None:
    is_conll = conll.SENTENCE in columns.table.columns
    if is_conll:
        columns.take("sentence", conll.SENTENCE)
        if columns.given.get("document", "") is not None:
            columns.take("document", conll.DOCUMENT)
    if columns.run is None:
        _find_truth(columns)
    else:
        _find_answers(columns, has_truth_file)
    tags = columns.table.sample(columns.found.get("prediction") or columns.found["truth"])
    usual = _TOKENS[-1:] if form_of(tags) == "offsets" else _TOKENS
    if not columns.find("tokens", *usual, may_lack=True) and is_conll and "tokens" not in columns.given:
        words = (column for column in columns.free if not holds_numbers(columns.table.sample(column)))
        if (first := next(words, None)) and not could_hold_entities(columns.table.sample(first)):
            columns.take("tokens", first)
    if is_conll:
        return
    if form_of(tags) == "tag":
        _find_sentences(columns, tags)
    else:
        document = columns.find("document", *_DOCUMENT, may_lack=True)
        is_keyed = columns.find_id() or "id" in columns.given
        if document and not is_keyed and not has_repeats(columns.table.sample(document)):
            columns.take("id", document)


def _find_sentences(columns: ColumnSearch, tags: pl.Series) -> None:
    """In a table with a row per token. A document may stand in for its sentences."""
    if {"start", "end"} <= set(columns.free) and "O" not in tags.cast(pl.String):
        raise InputError(
            f"{columns.table.name}: this has a row per entity, which cannot show a text that has none.\n"
            "Give each text a row, with its entities as a list."
        )
    columns.find("position", _POSITION, fits=holds_numbers, may_lack=True)
    sentence = columns.find("sentence", _SENTENCE, may_lack=True) or columns.find(
        "id", "id", fits=has_repeats, may_lack=True
    )
    document = columns.find("document", *_DOCUMENT, may_lack=True)
    if not sentence and not document:
        raise columns.missing("sentence")
    columns.found.pop("id", None)
    columns.take("sentence", sentence or document or "")


def _holding_entities(columns: ColumnSearch) -> list[str]:
    return [column for column in columns.free if could_hold_entities(columns.table.sample(column))]


def _last_columns(columns: ColumnSearch) -> list[str]:
    """Give CoNLL's last column of tags, after the one before it if that could be its truth."""
    with_tags = _holding_entities(columns)
    for last in with_tags[-1:]:
        before = columns.free[: columns.free.index(last)][-1:]
        return [*(column for column in before if column in with_tags and _share_types(columns, column, last)), last]
    return columns.free[-1:]


def _share_types(columns: ColumnSearch, first: str, second: str) -> bool:
    """A parser's chunks are tags too, but of other types than the entities."""
    ours, theirs = (types_in(columns.table.sample(column)) for column in (first, second))
    return bool(ours & theirs) or not ours or not theirs


def _find_truth(columns: ColumnSearch) -> None:
    table = columns.table
    if columns.find("truth", _SURELY_TRUTH, *_ANNOTATION):
        return
    candidates = _last_columns(columns) if table.headerless else _holding_entities(columns)
    if len(candidates) > 1:
        raise Question(
            f"{table.name}: the truth could be {quoted(candidates[0])} or {quoted(candidates[1])}.\n"
            f"Name it: `columns: {{truth: {as_yaml(candidates[0])}}}`.",
            "columns.truth",
            candidates,
        )
    if not candidates:
        raise columns.missing("truth")
    columns.take("truth", candidates[0])


def _find_answers(columns: ColumnSearch, has_truth_file: bool) -> None:
    """Beside a truth file, a column with a name such as `tags` holds the answers if no other does."""
    if not columns.find("prediction", _PREDICTION):
        if has_truth_file:
            columns.unname("truth")
        elif columns.given.get("truth"):
            columns.find("truth", may_lack=True)
        if columns.table.headerless:
            candidates = _last_columns(columns)
            for role in ("prediction", "truth"):
                if candidates and role not in columns.found and columns.given.get(role, "") is not None:
                    columns.take(role, candidates.pop())
        else:
            _find_unusually_named_answers(columns, has_truth_file)
    if "prediction" not in columns.found:
        raise columns.missing("prediction", likely=_holding_entities(columns))
    if "truth" not in columns.found and not columns.find("truth", _SURELY_TRUTH, *_ANNOTATION, may_lack=True):
        others = [] if has_truth_file or "truth" in columns.given else _holding_entities(columns)
        if (
            len(others) == 1
            and not columns.run_shares_its_file
            and _share_types(columns, others[0], columns.found["prediction"])
        ):
            columns.take("truth", others[0])


def _find_unusually_named_answers(columns: ColumnSearch, has_truth_file: bool) -> None:
    if "truth" not in columns.found:
        columns.find("truth", _SURELY_TRUTH)
    annotation = None if "truth" in columns.found else columns.find("truth", *_ANNOTATION)
    others = _holding_entities(columns)
    if len(others) == 1:
        columns.take("prediction", others[0])
    elif annotation and not others and has_truth_file:
        columns.take("prediction", columns.found.pop("truth"))
