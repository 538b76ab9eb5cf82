"""Telling, among many files, the predictions and the truth from what else an experiment leaves behind."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from reportgen.cli.starter.survey import Surveyed
from reportgen.read.columns.names import is_answer, words
from reportgen.sources.draft import Draft
from reportgen.stores.places import as_path, fetch_ahead

NO_ROWS = "they hold no rows"
_PACKED = r"(\.(gz|zstd?|bz2|xz|zip))?$"
_TABLE = re.compile(rf"(?i)\.(csv|tsv|parquet|pq|arrow|feather|ipc|jsonl|ndjson|xls[xmb]?|ods|np[yz]){_PACKED}")
_MAYBE_A_TABLE = re.compile(
    rf"(?i)\.(json|txt|dat|out|run|trec|qrels|trn|ref|hyp|conll\w*|iob2?|bio|zip|gz){_PACKED}|^qrels"
)
_NAMED_LIKE_PREDICTIONS = re.compile(r"(?i)pred|oof|submission|probs|proba|scores|output|logits|\.(run|trec)$")
_NAMED_LIKE_A_TRUTH = re.compile(
    r"(?i)(?<![a-z])(truths?|labels|gold|solution|qrels|true|y_(test|val)|targets)(?![a-z])"
)
NAMED_LIKE_REFERENCES = re.compile(r"(?i)(?<![a-z])ref(erence)?s?(\.(txt|trn|[a-z]{2}))?$")
_NEVER_PREDICTIONS = re.compile(
    r"(?i)(^|/)(dvclive/|plots/(metrics|sklearn|custom)/|media/table/)|sample_?submission[^/]*$"
    r"|(^|/)(requirements[^/]*|readme|license|cout|vocab|merges|tokenizer[^/]*|package[^/]*)\.\w+$"
    r"|(^|/)((queries|topics|corpus)(\.\w+)+|(info|run)\.json)$"
)
"""Trackers' plots and notes, Kaggle's example, a search's queries, and the files of any project or model."""
_IS_ONLY_LIKE_PREDICTIONS = re.compile(r"(?i)confusion_matrix\.json$|sample_?submission[^/]*$")
_GENERIC_WORDS = re.compile(r"y|pred\w*|prob\w*|logits?|scores?|outputs?|oof|results?|class|raw|final|test|eval|val\w*")
_ALIASES = {"best", "latest", "last", "final", "current", "copy"}
_RANKS_OF_SPLITS = {"test": 0, "holdout": 0, "val": 1, "valid": 1, "validation": 1, "dev": 1, "train": 2, "training": 2}
_LARGEST_UNNAMED = 200_000_000
"""A larger file is opened only if its name says that it holds predictions."""


class Sorted(NamedTuple):
    predictions: list[Surveyed]
    truths: list[Surveyed]


def sort_files(draft: Draft, files: Sequence[Path], named: Collection[Path]) -> Sorted:
    """Find the predictions and the truths, and note what is left out. `named` are those that the user listed."""
    given_truth = draft.config.get("truth")
    tables = [file for file in files if file in named or _may_be_a_table(file)]
    if given_truth:
        truth_paths = [as_path(given_truth)] if as_path(given_truth).exists() else []
    else:
        truth_paths = [file for file in tables if is_truth_file(file)] if len(tables) > 1 else []
    truths = list(map(Surveyed.of, truth_paths))
    resolved_truths = {path.resolve() for path in truth_paths}
    fetch_ahead(tables)
    others = [Surveyed.of(file) for file in tables if file.resolve() not in resolved_truths]

    empty = [file for file in others if file.is_empty and file.path not in named]
    draft.leave_out((file.path for file in empty), NO_ROWS)
    others = [file for file in others if file not in empty]

    found = _likeliest(others, named)
    rest = [file for file in others if file not in found]
    if not given_truth:
        truths = _fitting_truths(truths, rest, found)
    passed_over = (file for file in files if file not in tables and _IS_ONLY_LIKE_PREDICTIONS.search(file.as_posix()))
    draft.leave_out(passed_over, "they are a tracker’s plots or an example")
    draft.leave_out(
        (file.path for file in rest if file not in truths and _is_worth_a_mention(file, named)),
        "they do not look like predictions",
    )
    found = _without(draft, found, _unlabelled(found, truths), "no file holds the truth for their rows")
    found = _without(draft, found, _of_lesser_splits(found), "they are of the training or the validation rows")
    found = _without(draft, found, _copies(found), "they repeat a run that another file holds")
    return Sorted(found, [truth for truth in truths if any(map(truth.shares_ids_with, found))] or truths)


def is_truth_file(file: Path) -> bool:
    is_named_so = _NAMED_LIKE_A_TRUTH.search(file.stem) or NAMED_LIKE_REFERENCES.search(file.name)
    return bool(is_named_so or file.suffix == ".qrels") and "pred" not in file.stem.lower()


def _may_be_a_table(file: Path) -> bool:
    if _NEVER_PREDICTIONS.search(file.as_posix()) or not file.exists():
        return False
    if file.is_dir():  # of parts
        return True
    is_named_so = _NAMED_LIKE_PREDICTIONS.search(file.name) or is_truth_file(file)
    has_an_ending = _TABLE.search(file.name) or _MAYBE_A_TABLE.search(file.name)
    return bool(has_an_ending) and (bool(is_named_so) or file.stat().st_size <= _LARGEST_UNNAMED)


def _likeliest(files: Sequence[Surveyed], named: Collection[Path]) -> list[Surveyed]:
    """Take the files whose names or columns say that they hold predictions; failing those, any table of cases."""
    of_cases = [
        file for file in files if not file.is_of_figures and not _NEVER_PREDICTIONS.search(file.path.as_posix())
    ]

    def is_plain_table(file: Surveyed) -> bool:
        return bool(_TABLE.search(file.path.name)) or file.path.is_dir()

    def is_sure(file: Surveyed) -> bool:
        if _NAMED_LIKE_PREDICTIONS.search(file.path.name):
            return is_plain_table(file) or file.has_answers or _is_a_column_of_values(file)
        return file.has_answers and file.first_rows > 1

    sure = list(filter(is_sure, of_cases))
    if named:
        return [file for file in of_cases if file.path in named or file in sure]
    return sure or list(filter(is_plain_table, of_cases)) or list(filter(_is_a_column_of_values, of_cases))


def _is_a_column_of_values(file: Surveyed) -> bool:
    return file.is_headerless and file.first_rows > 1


def _is_worth_a_mention(file: Surveyed, named: Collection[Path]) -> bool:
    """A log is not left out, but listed under `logged`; and nobody takes a file of settings for predictions."""
    return file.path in named or (bool(_TABLE.search(file.path.name)) and not file.is_log)


def _fitting_truths(named_so: list[Surveyed], rest: Sequence[Surveyed], found: Sequence[Surveyed]) -> list[Surveyed]:
    """Take the files that are named like a truth; or else one such as train.csv, if the predictions need it."""
    if found and all(file.is_labelled for file in found):
        return [truth for truth in named_so if any(map(truth.shares_ids_with, found))]
    if named_so or any(file.is_labelled for file in found):
        return named_so
    predicted = {column for file in found for column in file.columns if not is_answer(column)}
    with_a_truth = (file for file in rest if file.truth or predicted.intersection(file.columns))
    return [file for file in with_a_truth if not file.is_of_figures and any(map(file.shares_ids_with, found))]


def _without(draft: Draft, files: list[Surveyed], unwanted: Sequence[Surveyed], why: str) -> list[Surveyed]:
    if len(unwanted) == len(files):
        return files
    draft.leave_out((file.path for file in unwanted), why)
    return [file for file in files if file not in unwanted]


def _unlabelled(files: Sequence[Surveyed], truths: Sequence[Surveyed]) -> list[Surveyed]:
    """Find the predictions for rows whose truth nobody has, as Kaggle's test files are."""
    holders = [*truths, *(file for file in files if file.is_labelled or "oof" in words(file.path.as_posix()))]
    readable = (file for file in files if file.columns and not file.is_labelled)
    return [file for file in readable if not any(map(file.shares_ids_with, holders))]


def _of_lesser_splits(files: Sequence[Surveyed]) -> list[Surveyed]:
    """Find train.csv beside any other split, and val_predictions.csv beside test_predictions.csv."""
    ranks = {}
    for file in files:
        path_words = words(file.path.as_posix())
        split = next((word for word in reversed(path_words) if word in _RANKS_OF_SPLITS), None)
        names_a_test_set = split in (*file.path.parent.parts, _stem(file)) and split not in ("train", "training")
        rank = 0 if split is None or names_a_test_set else _RANKS_OF_SPLITS[split]
        ranks[file] = tuple(word for word in path_words if word != split), rank
    best: dict[tuple[str, ...], int] = {}
    for rest, rank in ranks.values():
        best[rest] = min(rank, best.get(rest, rank))
    return [file for file, (rest, rank) in ranks.items() if rank > best[rest]]


def _copies(files: Sequence[Surveyed]) -> list[Surveyed]:
    """Find the links to a run, its copies under names such as `best`, and its predictions in a second format."""
    copies: list[Surveyed] = []
    for group in _grouped(files, lambda file: file.sha256 or file):
        original = min(group, key=lambda file: (_is_alias(file), -len(file.path.parts)))
        copies += [file for file in group if file is not original and _is_copy_of(file, original)]
    for group in _grouped([file for file in files if file not in copies], _run_in_its_folder):
        fullest = max(group, key=lambda file: (file.is_labelled, len(file.columns)))
        copies += [file for file in group if file is not fullest and file.shares_ids_with(fullest)]
    return copies


def _is_alias(file: Surveyed) -> bool:
    return file.path.resolve() != file.path.absolute() or not _ALIASES.isdisjoint(words(file.path.as_posix()))


def _is_copy_of(file: Surveyed, original: Surveyed) -> bool:
    """Two trials of a sweep may predict the very same, and are two runs all the same."""
    is_a_link = file.path.resolve() == original.path.resolve()
    return is_a_link or _is_alias(file) != _is_alias(original) or len(file.path.parts) != len(original.path.parts)


def _run_in_its_folder(file: Surveyed) -> object:
    """Give what forest.csv shares with forest.parquet, and predictions.csv with probabilities.npy."""
    is_generic = all(map(_GENERIC_WORDS.fullmatch, words(_stem(file))))
    return file.path.parent, "" if is_generic and file.path.parent.name else _stem(file)


def _stem(file: Surveyed) -> str:
    return _MAYBE_A_TABLE.sub("", _TABLE.sub("", file.path.name))


def _grouped(files: Sequence[Surveyed], key: Callable[[Surveyed], object]) -> list[list[Surveyed]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return [group for group in groups.values() if len(group) > 1]
