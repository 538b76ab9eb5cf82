"""What the verdict says when a model that learns nothing beats every run."""

from collections.abc import Iterator

from reportgen.common.wording import decimals, figure, places_to_tell_apart, with_unit
from reportgen.judge.verdict.brevity import Need, Statement
from reportgen.measure.evaluation import Evaluation
from reportgen.result.analyses import Curve, Thresholds


def model_ahead_of(evaluation: Evaluation, leader: str, positive: str | None) -> str | None:
    """Name the best trivial model, if it beats the leader. One that is perfect by design, as on recall, proves nothing."""
    metric = evaluation.definitions[evaluation.primary]
    models = evaluation.lookup.ranked((model.name for model in evaluation.trivial), metric.name, positive)
    if not models or metric.better not in ("higher", "lower"):
        return None
    ours, theirs = (value or 0.0 for value in evaluation.values([leader, models[0]], metric.name, positive))
    is_ahead = metric.merit_for_ranking(theirs) > metric.merit_for_ranking(ours)
    return models[0] if is_ahead and theirs not in metric.bounds else None


def headline(evaluation: Evaluation, model: str) -> str:
    runs = "every run" if len(evaluation.runs) > 1 else f"“{evaluation.runs[0]}”"
    return f"A trivial model, “{model}”, beats {runs}"


def statements(evaluation: Evaluation, leader: str, model: str, positive: str | None) -> Iterator[Statement]:
    ours, theirs = (value or 0.0 for value in evaluation.values([leader, model], evaluation.primary, positive))
    places = places_to_tell_apart(ours, theirs, decimals(ours))
    info = evaluation.lookup.info[evaluation.primary]
    label = evaluation.lookup.label(evaluation.primary, positive)
    scores = f"{with_unit(theirs, info.unit, places)} against {with_unit(ours, info.unit, places)} for “{leader}”"
    yield Statement(Need.ACTION, f"Without learning anything, it scores {scores} on {label} ({info.better} is better).")
    way_out = _better_threshold(evaluation, theirs, positive) or _what_to_check(evaluation, leader, positive)
    yield Statement(Need.ACTION, way_out)


def _better_threshold(evaluation: Evaluation, to_beat: float, positive: str | None) -> str | None:
    """Offer the tuned threshold that does best on rows that had no say in it, if that beats the trivial model."""
    metric = evaluation.definitions[evaluation.primary]
    tunings = [
        (tuned.honest, analysis.run, tuned.threshold)
        for analysis in evaluation.analyses
        if isinstance(analysis, Thresholds) and analysis.positive == positive
        for tuned in analysis.tuned
        if tuned.metric == metric.name and tuned.honest is not None and tuned.honest_constraint is None
    ]
    best = max(tunings, key=lambda tuning: metric.merit(tuning[0]), default=None)
    if best is None or metric.merit(best[0]) <= metric.merit(to_beat):
        return None
    honest, run, threshold = best
    curve = next(
        each
        for each in evaluation.analyses
        if isinstance(each, Curve) and each.run == run and each.positive == positive
    )
    score = figure(honest, places_to_tell_apart(honest, to_beat, 2))
    rule = f"{threshold!r} on its score for “{curve.score_class}”"
    return f"The threshold is at fault: at {rule}, “{run}” would score about {score}."


def _what_to_check(evaluation: Evaluation, leader: str, positive: str | None) -> str:
    row = evaluation.lookup.row(leader, "roc_auc", positive)
    if row and row.low is not None and row.low > 0.5:
        return f"The scores of “{leader}” do tell cases apart, so try another threshold, or rank by `primary_metric: roc_auc`."
    return "Check that the answers line up with the right rows, and that this is the measure that matters."
