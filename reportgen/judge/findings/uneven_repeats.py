"""Repeats that are missing, identical or too few, and folds that cannot be used or paired."""

from collections import defaultdict
from collections.abc import Iterator

from reportgen.common.wording import counted, listed, named
from reportgen.judge.findings.identical_runs import answers_of
from reportgen.measure.evaluation import SetEvaluation
from reportgen.result import Finding

FEW_REPEATS = 3
SMALL_FOLD = 20
"""In cases of the rarest class."""


def find_in_labels(evaluation: SetEvaluation) -> Iterator[Finding]:
    """Find what the repeats' labels alone show, which holds for runs without predictions too."""
    labels = {
        run: [repeat.label for repeat in info.repeats if repeat.label] for run, info in evaluation.infos.items()
    } | {run: [repeat.label for repeat in tally.repeats if repeat.label] for run, tally in evaluation.tallies.items()}
    # Many runs share their labels, and the first with each set of them speaks for the rest.
    distinct = {tuple(labels[run]): run for run in reversed(labels) if labels[run]}
    examples = {run: labels[run] for run in [*reversed(distinct.values()), evaluation.baseline]}
    for run in filter(labels.get, evaluation.runs):
        yield from _missing_repeats(evaluation, run, examples | {run: labels[run]})
    yield from _few_repeats(evaluation)


def find(evaluation: SetEvaluation) -> Iterator[Finding]:
    for run in evaluation.runs:
        yield from _identical_repeats(evaluation, run)
        yield from _pooled_folds(evaluation, run)
    yield from _small_folds(evaluation)
    yield from _other_folds(evaluation)


def _missing_repeats(evaluation: SetEvaluation, run: str, labels_by_run: dict[str, list[str]]) -> Iterator[Finding]:
    """A run should have the repeats of any run that shares a label with it, and no small gaps in its numbering."""
    labels = set(labels_by_run[run])
    if not labels:
        return
    lacking = [
        label for others in labels_by_run.values() if labels & set(others) for label in others if label not in labels
    ]
    if not evaluation.matched:  # places in a list say nothing of which training is which
        lacking = [label for label in lacking if not label.startswith("#")]
    lacking = list(dict.fromkeys([*lacking, *_gaps_in_numbering(labels)]))
    unlike_runs = [other for other, others in labels_by_run.items() if others and set(others) != labels]
    if lacking:
        message = f"“{run}” has no repeat {listed(lacking, 5, 'or')}. If that training failed, those that are left flatter it."
        if evaluation.matched and unlike_runs:
            message += " It is compared as if repeats were not matched."
        yield Finding(level="warning", code="missing-repeat", run=run, message=message)
    elif (
        evaluation.matched
        and evaluation.baseline in unlike_runs
        and labels.isdisjoint(labels_by_run[evaluation.baseline])
    ):
        message = f"No repeat of “{run}” has the label of one of “{evaluation.baseline}”, so they are not matched."
        yield Finding(level="warning", code="missing-repeat", run=run, message=message)


def _gaps_in_numbering(labels: set[str]) -> list[str]:
    """Find the 3 that 1, 2, 4 and 5 lack. Seeds such as 1, 42 and 1337 are not numbered in order."""
    if len(labels) <= 2 or not all(label.isdecimal() for label in labels):
        return []
    numbers = sorted(map(int, labels))
    if numbers[-1] - numbers[0] >= len(numbers) + max(len(numbers) // 4, 1):
        return []
    return [str(number) for number in range(numbers[0], numbers[-1]) if number not in numbers]


def _identical_repeats(evaluation: SetEvaluation, run: str) -> Iterator[Finding]:
    labels_by_answers = defaultdict(list)
    for repeat in evaluation.tallies[run].repeats:
        labels_by_answers[answers_of(repeat.tally), repeat.folds and repeat.folds.digest].append(repeat.label or "")
    for labels in labels_by_answers.values():
        if len(labels) > 1:
            message = (
                f"The repeats {listed(labels, 5)} of “{run}” give identical answers. If training has any luck in it, they "
                "hide that: check that the seed was used, and that each has its own file."
            )
            yield Finding(level="warning", code="identical-repeats", run=run, message=message)


def _pooled_folds(evaluation: SetEvaluation, run: str) -> Iterator[Finding]:
    lookup = evaluation.lookup
    splits = [repeat.folds for repeat in evaluation.tallies[run].repeats if repeat.folds]
    has_every_class = [is_complete for folds in splits for is_complete in folds.tally.whole.sums["complete"][0]]
    trainings = zip(evaluation.infos[run].trainings, has_every_class, strict=False)
    incomplete = [name for name, is_complete in trainings if not is_complete]
    shown = dict.fromkeys([evaluation.primary, *evaluation.watched])
    averaged = (metric for metric in shown if not evaluation.definitions[metric].is_total)
    rows = (lookup.row(run, metric, evaluation.positive) for metric in averaged)
    pooled = [lookup.label(row.metric, row.positive) for row in rows if row and row.method == "pooled-folds"]
    source = "from the rows of all folds pooled, not from an average over the folds"
    if incomplete:
        message = (
            f"Some folds of “{run}” lack a class ({listed(incomplete, 3)}), so its figures come {source}. "
            "Stratified folds would avoid that."
        )
    elif pooled:
        message = f"In some fold of “{run}”, {listed(pooled)} cannot be worked out, so that comes {source}."
    else:
        return
    yield Finding(level="warning", code="pooled-folds", run=run, message=message)


def _few_repeats(evaluation: SetEvaluation) -> Iterator[Finding]:
    if runs := [run for run in evaluation.runs if 1 < evaluation.trainings(run) < FEW_REPEATS]:
        message = (
            f"{named(runs)} {'were' if len(runs) > 1 else 'was'} trained only twice, which says little about the luck of "
            f"training, so intervals are rough. Use {FEW_REPEATS} or more."
        )
        yield Finding(level="warning", code="few-repeats", message=message)


def _small_folds(evaluation: SetEvaluation) -> Iterator[Finding]:
    """A mean of ratios is biased, and repeating the cross-validation narrows the interval around that bias."""
    later_repeats = [repeat for tally in evaluation.tallies.values() for repeat in tally.repeats[1:]]
    folds = max((len(repeat.folds.labels) for repeat in later_repeats if repeat.folds), default=0)
    rarest = min(evaluation.test_set.classes, key=lambda info: info.rows, default=None)
    if folds and rarest and 1 <= rarest.rows / folds < SMALL_FOLD:
        message = (
            f"A fold holds only about {counted(round(rarest.rows / folds), 'case')} of “{rarest.name}”. Averaged over "
            "such small folds, F1 comes out a little low, and its interval is too narrow. Use fewer folds."
        )
        yield Finding(level="warning", code="small-folds", message=message)


def _other_folds(evaluation: SetEvaluation) -> Iterator[Finding]:
    splits = {
        run: [repeat.folds.digest for repeat in tally.repeats if repeat.folds]
        for run, tally in evaluation.tallies.items()
    }
    baseline = evaluation.baseline
    runs_by_cause = defaultdict(list)
    for run in splits:
        if splits[run] != splits[baseline]:
            runs_by_cause[_why_folds_differ(splits[run], splits[baseline], baseline)].append(run)
    for cause, runs in runs_by_cause.items():
        message = (
            f"{named(runs)} cannot be compared with “{baseline}” fold by fold, since {cause}. "
            "That makes a real gap harder to show. Give every run the same splits, numbered alike."
        )
        yield Finding(level="warning", code="other-folds", message=message)


def _why_folds_differ(splits: list[str], of_baseline: list[str], baseline: str) -> str:
    """Each list has a digest of the folds of each repeat."""
    if not of_baseline:
        return f"“{baseline}” has no folds"
    if not splits:
        return f"only “{baseline}” has folds"
    if len(splits) != len(of_baseline):
        return (
            f"“{baseline}” has {counted(len(of_baseline), 'repeat')} of the cross-validation, and not {len(splits):,}"
        )
    if sorted(splits) == sorted(of_baseline):
        return "the repeats have the same splits in another order"
    return "the folds, taken in order, hold other rows"
