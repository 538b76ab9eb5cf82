"""Which numbers a gate covers: its runs, classes and slices, with those that should be there and are not."""

from collections.abc import Iterator, Sequence

from reportgen.config import Gate, Job
from reportgen.judge.evaluation import Evaluation
from reportgen.judge.history import Past
from reportgen.result import Key, Slice
from reportgen.result.rows import LOGGED
from reportgen.wording import did_you_mean, quoted


def keys(job: Job, index: int, evaluation: Evaluation, past: Past) -> Iterator[Key]:
    gate, slices = job.config.gates[index], list(_slices(job, index, evaluation))
    named = evaluation.gated.named.get(index)
    classes: Sequence[str | None] = evaluation.gated.implied if named is None else [named]
    for run in [gate.run] if gate.run else _runs(job, gate, past):
        for positive in classes if evaluation.definitions[gate.metric].per_class else [None]:
            key = Key(run, gate.metric, positive)
            parts = [*slices, *_earlier_slices(gate, key, evaluation, past)] if evaluation.lookup.row(*key) else [None]
            yield from (key._replace(slice=part) for part in dict.fromkeys(parts))


def _earlier_slices(gate: Gate, key: Key, evaluation: Evaluation, past: Past) -> list[Slice]:
    """On the same rows, a value has no good reason to vanish."""
    last, wanted = past.last_good, gate.slice
    if last is None or wanted is None or wanted.value is not None or last.test_set != evaluation.test_set.fingerprint:
        return []
    reference = evaluation.references.get(wanted.column) if gate.max_gap is not None else None
    return [part for part in last.slices_of(key, wanted.column) if part != reference]


def _runs(job: Job, gate: Gate, past: Past) -> list[str]:
    """Every run but the baseline, or a lone run; then those that the last good build gated and this one lacks."""
    last = past.last_good
    runs = [run for run in job.names if run != job.intended_baseline] or list(job.names)
    if job.is_sweep and (job.config.prefer or gate.metric.startswith(LOGGED)):
        runs = list(job.names)  # the first trial may be the one that ships
    elif job.config.baseline is None and not job.config.runs[0].is_one_run:
        # The baseline is merely the first match, so a candidate gets that place when a file is absent.
        relative = gate.max_drop is not None and gate.against == "baseline"
        builds = filter(None, [last]) if relative else past.builds
        if any(job.intended_baseline in build.candidates for build in builds):
            runs.insert(0, job.intended_baseline)
    gated = [] if last is None else last.gates.runs if last.gates else last.candidates or list(last.places)
    return list(dict.fromkeys([*runs, *(run for run in gated if run not in job.names)]))


def _slices(job: Job, index: int, evaluation: Evaluation) -> Iterator[Slice | None]:
    gate = job.config.gates[index]
    every = [*(info.slice for info in evaluation.test_set.slices), *evaluation.lumped]
    yield from () if job.config.slices_of(gate) else [None]
    for wanted in job.config.slices_of(gate):
        parts = [part for part in every if part.column == wanted.column]
        if wanted.value is None:
            others = [part for part in parts if gate.limits_value or part != evaluation.references[part.column]]
            yield from others or parts
        elif (named := Slice(wanted.column, wanted.value)) in parts:
            yield named
        else:
            fix = did_you_mean(wanted.value, (part.value for part in parts), "that column")
            raise job.fault(
                ("gates", index, "slice"), f"{quoted(wanted.column)} has no slice {quoted(wanted.value)}.\n{fix}"
            )
