"""From the names that configs, predictions and score columns give to the codes of the truth's classes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reportgen.config import Job, KeyPath, RunSpec
from reportgen.errors import InputError
from reportgen.read.table import Table
from reportgen.read.values.classes import Classes
from reportgen.read.values.spelling import normalise
from reportgen.tasks.per_class.options import PerClassConfig, inherited
from reportgen.wording import as_yaml, counted, did_you_mean, listed, quoted

UNKNOWN_KEPT_APART = 64
OTHER = "(other)"
_SHORT, _RECURS = 24, 2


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


def code_predictions(job: Job, counts: Mapping[str, int], classes: Classes, table: Table) -> Coded:
    """Given how often each name is predicted. An unknown one is named only if it looks like a label, not like data."""
    codes = {name: code for name in counts if (code := _code(name, classes)) is not None}
    unknown = sorted(counts.keys() - codes.keys(), key=lambda name: (-counts[name], name))
    if unknown and not codes:
        pairs = (f"{as_yaml(a)}: {as_yaml(b)}" for a, b in zip(sorted(unknown), classes.names[:2], strict=False))
        raise InputError(
            f"{table.name}: it predicts {listed(map(quoted, sorted(unknown)))}, but the truth's classes are "
            f"{listed(map(quoted, classes.names))}.\n"
            f"Say which is which with `labels`, in the form `labels: {{{', '.join(pairs)}}}`."
        )
    shows_rows = job.config.of(PerClassConfig).examples
    shown = [
        n if shows_rows or (len(n) <= _SHORT and counts[n] >= _RECURS and "@" not in n) else OTHER for n in unknown
    ]
    if unknown:
        rows, named = counted(sum(counts[name] for name in unknown), "row"), [name for name in shown if name != OTHER]
        what, unseen = f"predicts {listed(map(quoted, named), 4, 'or')}, which", ""
        if len(named) < len(shown):
            what = (
                "predicts text" + (f", such as {listed(map(quoted, named[:3]), last='or')}," if named else "") + " that"
            )
            unseen = " With `examples` on, such text is quoted."
        table.warn(
            "stray-predictions",
            f"on {rows} it {what} is no class of the truth and counts as wrong. If a class is meant, rename it with "
            f"`labels`.{unseen}",
        )
    others = {name: len(classes) + min(at, UNKNOWN_KEPT_APART) for at, name in enumerate(unknown)}
    return Coded(codes | others, [*shown[:UNKNOWN_KEPT_APART], *([OTHER] if unknown[UNKNOWN_KEPT_APART:] else [])])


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
    unknown = [*unknown_labels, *(name for name in absent if name not in unknown_labels)]
    return Coded({name: len(classes) + unknown.index(name) if k is None else k for name, k in known.items()}, unknown)


def _code(name: str, classes: Classes) -> int | None:
    """Hugging Face calls class 3 LABEL_3 when a model has no names for its classes."""
    code = classes.code(name)
    return classes.code_in_file(name[6:]) if code is None and name.startswith("LABEL_") else code
