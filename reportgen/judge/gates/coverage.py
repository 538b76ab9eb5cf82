"""What a gate covers: which runs, with which of its limits, and for which classes and slices."""

from collections.abc import Sequence

from reportgen.common.suggestions import did_you_mean
from reportgen.common.wording import quoted
from reportgen.config import Gate
from reportgen.config.slice_keys import GateSlice
from reportgen.measure.evaluation import Evaluation
from reportgen.result import Slice
from reportgen.sources.lineup import Lineup


def limits_for(lineup: Lineup, gate: Gate, run: str, as_candidate: bool = False) -> Gate | None:
    """Return the gate with only the limits that cover the run, or None if none does.

    A baseline that the config names need not meet fixed limits, unless `prefer` is to consider it as a candidate.
    """
    if gate.run is not None and not lineup.is_about_the_pick(gate):
        return gate if gate.run == run else None
    if run != lineup.intended_baseline or len(lineup.names) == 1:
        return gate
    exempt = ["max_drop"] if gate.against == "baseline" else []
    if lineup.config.baseline and not as_candidate:
        exempt += ["min", "max", "max_gap"]
    narrowed = gate.model_copy(update=dict.fromkeys(exempt))
    return narrowed if narrowed.limits_value or narrowed.max_gap is not None else None


def classes_of(evaluation: Evaluation, index: int, gate: Gate) -> Sequence[str | None]:
    if not evaluation.definitions[gate.metric].per_class:
        return [None]
    named = evaluation.gated.named.get(index)
    return evaluation.gated.implied if named is None else [named]


def groups_of(evaluation: Evaluation, column: str) -> list[Slice]:
    """List a column's slices, with those that the page lumps together and those that lack all scores or truth."""
    shown = [info.slice for info in evaluation.test_set.slices]
    unscored = [key.slice for key in evaluation.doubts.spans if key.slice]
    unscored += evaluation.doubts.of_slices
    return [
        part for part in dict.fromkeys([*shown, *evaluation.as_one_set().lumped, *unscored]) if part.column == column
    ]


def slices_of(lineup: Lineup, evaluation: Evaluation, index: int, wanted: GateSlice) -> list[Slice]:
    groups = groups_of(evaluation, wanted.column)
    if wanted.value is None:
        return groups
    named = Slice(wanted.column, wanted.value)
    if named not in groups and not (evaluation.over_time and named in evaluation.over_time.parts):
        fix = did_you_mean(wanted.value, (group.value for group in groups), "that column")
        message = f"{quoted(wanted.column)} has no slice {quoted(wanted.value)}.\n{fix}"
        raise lineup.fault(("gates", index, "slice"), message)
    return [named]


def stated_reference(lineup: Lineup, evaluation: Evaluation, column: str) -> Slice | None:
    """Return the column's reference group if the config says which it is."""
    stated = lineup.config.fairness.reference if lineup.config.fairness else {}
    spec = next(spec for spec in lineup.config.slicings if spec.column == column)
    is_stated = any(part.column in stated for part in [spec, *(spec.cross or ())])
    return evaluation.as_one_set().references[column] if is_stated else None
