"""Answering the questions that the files raise, as the user most likely would."""

from copy import deepcopy
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import Any, Literal

from reportgen import limits
from reportgen.api.evaluating import evaluate
from reportgen.cli.starter.entries import named_parts
from reportgen.common.wording import as_yaml, listed
from reportgen.config.paths import TEST_SET
from reportgen.errors import Question
from reportgen.pipeline import plan_config
from reportgen.read.columns.guesses import likely_rounds
from reportgen.read.open import open_table
from reportgen.result import Result
from reportgen.sources.draft import Draft
from reportgen.sources.naming import without_ending


def name_rounds(draft: Draft) -> None:
    """Name the columns that seem to number repeats and folds, among them some that are not used unasked."""
    with plan_config(draft.config) as plan:
        run = next((run for run in plan.jobs[0].runs if run.source.has_predictions), None)
        if run is None or run.source.absent:
            return
        ranking: Literal["run"] | None = "run" if plan.config.task == "ranking" else None
        by_line: Literal["all", "sentences"] = "all" if plan.config.task == "text" else "sentences"
        table = open_table(run.source, ranking=ranking, by_line=by_line, tagged_text="possible")
        rounds = likely_rounds(table, [column for column in table.columns if column not in table.repeated])
        for role, column in rounds.items():
            if not (role == "fold" and run.source.folds) and 1 < table.count_distinct([column]) <= limits.RUNS:
                draft.config.setdefault("columns", {})[role] = column
                draft.doubts[role] = "a guess, by its name."


def evaluate_with_guesses(draft: Draft) -> Result:
    """Evaluate, taking the likeliest answer to each question."""
    unasked = deepcopy(draft)
    while True:
        try:
            return evaluate(draft.config)
        except Question as question:
            if question.key == "task" and "task" not in draft.doubts:  # the answers so far were for another task
                draft.config = unasked.config
                draft.doubts = unasked.doubts
            if not (question.each_a_run and make_a_run_of_each(draft, question)):
                _take_first_answer(draft, question)


def make_a_run_of_each(draft: Draft, question: Question) -> bool:
    """Replace the entry that a question is about by one for each answer, and say whether that could be done."""
    section, _, key = question.key.partition(".")
    runs = draft.config["runs"]
    open_entries = [run for run in runs if key not in run.get(section, {})]
    asked = [run for run in open_entries if len(runs) == 1 or _is_about(question, run)][:1]
    if not asked or not question.answers:
        return False
    (entry,) = asked
    if question.model_column and "run_per_value" not in entry:
        entry["run_per_value"] = question.model_column
        if len(runs) > 1 and "name" not in entry and _name_of(entry):
            entry["name"] = _name_of(entry)
        draft.doubts["run_per_value"] = "each value became a run."
        return True
    at = runs.index(entry)
    prefix = "" if len(runs) == 1 and "where" not in entry else _name_of(entry)
    runs[at : at + 1] = [
        entry
        | {"name": f"{prefix} {_called(key, str(answer))}".strip(), section: entry.get(section, {}) | {key: answer}}
        for answer in question.answers
    ]
    draft.doubts[key] = "each value became a run." if section == "where" else "each candidate column became a run."
    return True


def _take_first_answer(draft: Draft, question: Question) -> None:
    section, _, key = question.key.rpartition(".")
    answers = question.answers
    if not answers or key in draft.doubts:
        raise question
    holder = draft.config.setdefault(section, {}) if section else draft.config
    holder[key] = answers[0]
    draft.doubts[key] = f"a guess among {listed(map(as_yaml, answers))}." if len(answers) > 1 else "a guess."


def _path_of(entry: dict[str, Any]) -> str:
    if "folders" in entry:
        return f"{entry['folders']}/{entry.get('predictions', '*')}"
    path = entry.get("predictions") or entry.get("each") or entry.get("repeats") or ""
    return str(path[0] if isinstance(path, list) else path)


def _is_about(question: Question, entry: dict[str, Any]) -> bool:
    """Every message about a file starts with its name."""
    pattern = _path_of(entry).replace(TEST_SET, "*")
    for part in named_parts(pattern):
        pattern = pattern.replace(f"{{{part}}}", "*")
    return fnmatchcase(str(question), f"*{PurePath(pattern).name if PurePath(pattern).is_absolute() else pattern}[:,]*")


def _name_of(entry: dict[str, Any]) -> str:
    return str(entry.get("name") or ("" if "each" in entry else without_ending(PurePath(_path_of(entry)).name)))


def _called(key: str, answer: str) -> str:
    """A number needs its column's name, as in "model_id 2"."""
    return f"{key} {answer}" if answer.isdigit() else answer
