"""From the names that configs, predictions and score columns give to the codes of the truth's classes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reportgen.config import Job, KeyPath, RunSpec
from reportgen.errors import InputError
from reportgen.read.table import Table
from reportgen.read.values.classes import Classes
from reportgen.read.values.spelling import normalise
from reportgen.tasks.per_class.options import inherited
from reportgen.wording import as_yaml, counted, did_you_mean, listed, quoted

UNKNOWN_KEPT_APART = 64


class Coded(NamedTuple):
    codes: dict[str, int]
    unknown_labels: list[str]
    """Names that are no class of the truth. Their codes follow those of the classes."""


def class_code(job: Job, key: KeyPath, name: str, classes: Classes) -> int:
    code = classes.code(name)
    if code is None:
        renamed = classes.labels.renamed(normalise(name))
        fix = did_you_mean(name, classes.names)
        if renamed != normalise(name):
            fix = f"`labels` renames it {quoted(renamed)}, and every other key uses the new names."
        raise job.fault(key, f"the truth has no class {quoted(name)}.\n{fix}")
    return code


def code_predictions(counts: Mapping[str, int], classes: Classes, table: Table) -> Coded:
    """Given how often each name is predicted."""
    codes = {name: code for name in counts if (code := _code(name, classes)) is not None}
    unknown = sorted(counts.keys() - codes.keys(), key=lambda name: (-counts[name], name))
    if unknown and not codes:
        pairs = (f"{as_yaml(a)}: {as_yaml(b)}" for a, b in zip(sorted(unknown), classes.names[:2], strict=False))
        raise InputError(
            f"{table.name}: it predicts {listed(map(quoted, sorted(unknown)))}, but the truth's classes are "
            f"{listed(map(quoted, classes.names))}.\n"
            f"Say which is which with `labels`, in the form `labels: {{{', '.join(pairs)}}}`."
        )
    if unknown:
        rows = counted(sum(counts[name] for name in unknown), "row")
        table.warn(
            "stray-predictions",
            f"on {rows} it predicts {listed(map(quoted, unknown), 4, 'or')}, which is no class of the truth and "
            "counts as wrong. If a class is meant, rename it with `labels`.",
        )
    others = {name: len(classes) + min(at, UNKNOWN_KEPT_APART) for at, name in enumerate(unknown)}
    return Coded(
        codes | others, [*unknown[:UNKNOWN_KEPT_APART], *(["(other)"] if unknown[UNKNOWN_KEPT_APART:] else [])]
    )


def code_scores(
    job: Job, run: RunSpec, names: Sequence[str], classes: Classes, unknown_labels: Sequence[str], table: Table
) -> Coded:
    """Given the name of each score column. Those that the truth lacks join the unknown labels."""
    configured = bool(run.columns.get("scores") or inherited(job, run, "class_order")[0])
    known = {name: classes.code(name) if configured else classes.code_in_file(name) for name in names}
    known = {name: classes.code_in_file(name.removeprefix("LABEL_")) if k is None else k for name, k in known.items()}
    absent = [name for name, code in known.items() if code is None]
    if absent:
        if len(absent) == len(names) or (configured and len(names) - len(absent) < len(classes)):
            class_code(
                job, (*(run.key if "scores" in run.own_columns else ()), "columns", "scores"), absent[0], classes
            )
        text = f"it scores {listed(map(quoted, absent))}, which the truth never holds."
        table.warn("scores-of-absent-classes", text, "note")
    unknown = list(dict.fromkeys([*unknown_labels, *absent]))
    return Coded({name: len(classes) + unknown.index(name) if k is None else k for name, k in known.items()}, unknown)


def _code(name: str, classes: Classes) -> int | None:
    """Hugging Face calls class 3 LABEL_3 when a model has no names for its classes."""
    code = classes.code(name)
    return classes.code_in_file(name[6:]) if code is None and name.startswith("LABEL_") else code
