"""The config that `compare` builds: a run for each file, for each model in a file, or for each in a harness's logs."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from reportgen.cli.starter import tracking
from reportgen.cli.starter.entries import entry_of_repeats
from reportgen.cli.starter.finding import files_in, files_named, is_pattern
from reportgen.cli.starter.predictions import NAMED_LIKE_REFERENCES, sort_files
from reportgen.errors import InputError
from reportgen.sources import patterns
from reportgen.sources.draft import Draft
from reportgen.stores.places import as_path
from reportgen.tasks.scores import starter as harness_starter


def draft_to_compare(given: Sequence[str], settings: Sequence[str], **keys: Any) -> Draft:
    draft = Draft({key: value for key, value in keys.items() if value})
    if tracking.draft_recorded(draft, files_in(given)):
        return draft
    if draft_of_harness(draft, given, settings, guesses=False):
        names_marks = any("score=" in setting and "test_sets" in setting for setting in settings)
        if "test_sets" in draft.doubts and not names_marks:
            raise InputError(
                "These tasks have several scores, and not the same ones.\n"
                f"Let `reportgen init {shlex.join(given)}` write a config that names one for each."
            )
        return draft
    references = [path for path in given if NAMED_LIKE_REFERENCES.search(path) and not as_path(path).is_dir()]
    if len(references) == 1 < len(given) and "truth" not in draft.config:
        draft.config["truth"] = references[0]
        given = [path for path in given if path not in references]
    draft.config["runs"] = [{"each" if is_pattern(path) else "predictions": path} for path in given]
    if not any(setting.startswith("repeat_over=") for setting in settings):
        _join_listed_seeds(draft.config)
    return draft


def redraft_without_predictions(draft: Draft, given: Sequence[str]) -> bool:
    """Take what could not be read as predictions for studies, tables of runs or logs, and say whether it is that."""
    was_of_predictions = all(entry.keys() & {"predictions", "each", "repeats"} for entry in draft.config["runs"])
    if not was_of_predictions or draft.config.keys() & {"truth", "task", "positive", "score_class"}:
        return False
    files = files_in(given)
    named = files_named(given)
    holds_predictions = not named and sort_files(Draft({}), files, ()).predictions
    return not holds_predictions and tracking.draft_numbers_alone(draft, files, named)


def draft_of_harness(draft: Draft, given: Sequence[str], settings: Sequence[str], guesses: bool) -> bool:
    """Draft the runs of a harness's logs, unless something asks for the answers in them to be judged afresh."""
    task = draft.config.get("task")
    afresh = any(key in draft.config for key in ("task", "truth", "positive", "score_class"))
    afresh |= any(
        re.match(r"(task=(?!scores)|extract=|.*columns\.(truth|prediction)=)", setting) for setting in settings
    )
    if afresh and task != "scores":
        return False
    files = files_in(given)
    return harness_starter.draft_runs(draft, files, set(files) & set(map(as_path, given)), guesses)


def _join_listed_seeds(config: dict[str, Any]) -> None:
    """Turn files that differ only in a seed back into the pattern that a shell made them from."""
    by_pattern: dict[str, list[dict[str, str]]] = defaultdict(list)
    for run in config["runs"]:
        path = run.get("predictions") or run["each"]
        by_pattern[patterns.over_seeds(path) or path].append(run)
    config["runs"] = []
    for pattern, runs in by_pattern.items():
        files = [run["predictions"] for run in runs if "predictions" in run]
        if len(files) < max(len(runs), 2) or "seed" not in pattern.lower() or config.get("baseline"):
            config["runs"] += runs
        else:
            config["runs"].append(entry_of_repeats(pattern, files))
