"""How the best result has moved over time, what each new best changed, and the runs on earlier test sets."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from reportgen.common.wording import counted, decimals, figure, places_to_tell_apart, with_unit
from reportgen.outputs.leaderboard import Cell, make_cells
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.parameters import write_value
from reportgen.outputs.page.view import View
from reportgen.outputs.progress import Dot, Stretch, list_stretches
from reportgen.outputs.run_facts import describe_facts, short_commit, write_day
from reportgen.result import Outcome, Result, RunInfo

_FEWEST_DOTS = 3
_MOST_CHANGES = 4
_MOST_STEPS = 100
_MOST_EARLIER_RUNS = 100
_LOG_RANGE = 100


class Step(NamedTuple):
    """A run that beat all before it on its test set."""

    run: str
    facts: str
    cell: Cell
    gain: str
    verdict: Outcome | None
    """Against the best before it, if the two were tested."""
    changes: list[str]


class EarlierSet(NamedTuple):
    name: str
    title: str
    rows: list[tuple[str, str, Cell]]
    """Each run's name, facts and figure, best first."""
    left_out: int


class Section(NamedTuple):
    charts: list[Chart]
    metric: str
    """That of the first chart, and of the steps."""
    steps: list[Step]
    """Newest first."""
    earlier_sets: list[EarlierSet]


def describe(view: View) -> Section | None:
    result = view.result
    stretches = dict(_stretches_to_draw(view))
    if not stretches and not result.earlier_sets:
        return None
    metric = next(iter(stretches), result.primary_metric)
    steps = [step for stretch in stretches.get(metric, ()) for step in _list_steps(view, metric, stretch)]
    has_progress = any(len(stretch.bests) > 1 for stretch in stretches.get(metric, ()))
    return Section(
        charts=[_chart(view, name, of_metric) for name, of_metric in stretches.items()],
        metric=metric,
        steps=steps[::-1][:_MOST_STEPS] if has_progress else [],
        earlier_sets=[_describe_earlier_set(view, name) for name in reversed(result.earlier_sets)],
    )


def _stretches_to_draw(view: View) -> Iterator[tuple[str, list[Stretch]]]:
    """Yield those of the primary metric; and of a logged number, if more runs have that since they kept no predictions."""
    lookup = view.result.lookup
    primary, *others = view.board.metrics
    logged = [name for name in others if lookup.info[name].is_logged and lookup.info[name].better]
    most_dots = _FEWEST_DOTS - 1
    for metric in [primary] if lookup.info[primary].is_logged else [primary, *logged[:1]]:
        stretches = list_stretches(view.result, metric, view.positive)
        dates = [dot.date for stretch in stretches for dot in stretch.dots]
        if len(dates) > most_dots and len(set(dates)) > 1:
            most_dots = len(dates)
            yield metric, stretches


def _chart(view: View, metric: str, stretches: Sequence[Stretch]) -> Chart:
    label = view.result.lookup.label(metric, view.positive)
    better = view.result.lookup.info[metric].better_side
    note = "Each dot is a run."
    if better:
        note += f" The line is the best so far; {better} is better."
    if len(stretches) > 1:
        note += " A dashed line marks a new test set: figures on its two sides cannot be compared."
    if undated := sum(run.date is None for run in view.result.runs):
        note += f" Not drawn, for lack of a date: {counted(undated, 'run')}."
    values = [dot.value for stretch in stretches for dot in stretch.dots]
    points = {
        "label": label,
        "log": min(values) > 0 and max(values) >= _LOG_RANGE * min(values),
        "stretches": list(map(_as_points, stretches)),
    }
    return Chart("progress", _write_title(view, metric, stretches), note, points)


def _as_points(stretch: Stretch) -> dict[str, Any]:
    places = {dot.run.name: place for place, dot in enumerate(stretch.dots)}
    return {
        "dates": [f"{dot.date:%Y-%m-%d %H:%M:%S}" for dot in stretch.dots],
        "values": [float(f"{dot.value:.6g}") for dot in stretch.dots],
        "runs": list(places),
        "bests": [places[dot.run.name] for dot in stretch.bests],
    }


def _write_title(view: View, metric: str, stretches: Sequence[Stretch]) -> str:
    """The claim is about the dated runs of the latest test set that has any."""
    lookup = view.result.lookup
    label = lookup.label(metric, view.positive)
    stretch = stretches[-1]
    if not stretch.bests:
        return f"Each run’s {label}, by its date"
    first = stretch.bests[0]
    best = stretch.bests[-1]
    places = places_to_tell_apart(first.value, best.value, _places_for(view, metric, stretch, best))
    start, end = (with_unit(dot.value, lookup.info[metric].unit, places) for dot in (first, best))
    where = f"On “{first.run.tested_on}”, " if view.result.earlier_sets else ""
    if len(stretch.dots) == 1:
        claim = f"the only dated run is “{first.run.name}”, whose {label} is {start}"
    elif first is best:
        claim = f"no later run has beaten the {label} of “{first.run.name}”, {start}"
    else:
        claim = f"the best {label} went from {start} to {end}"
        if first.date.date() != best.date.date():
            since_day = write_day(first.date).removesuffix(f" {best.date.year}")
            claim += f" between {since_day} and {write_day(best.date)}"
        if since := len(stretch.dots) - 1 - stretch.dots.index(best):
            later = "one run since has" if since == 1 else f"{since:,} runs since have"
            claim += f"; the {later} not beaten that"
    return f"{where}{claim}" if where else claim[0].upper() + claim[1:]


def _places_for(view: View, metric: str, stretch: Stretch, dot: Dot) -> int:
    row = view.result.lookup.row(dot.run.name, metric, view.positive, test_set=stretch.earlier_set)
    return decimals(dot.value, row.low, row.high) if row else decimals(dot.value)


def _list_steps(view: View, metric: str, stretch: Stretch) -> Iterator[Step]:
    runs = [dot.run.name for dot in stretch.bests]
    cells = make_cells(view.result, runs, metric, view.positive, test_set=stretch.earlier_set)
    for (before, dot), cell in zip(pairwise([None, *stretch.bests]), cells, strict=True):
        assert dot is not None
        facts = describe_facts(dot.run)
        if before is None:
            opening = f"The first on “{dot.run.tested_on}”" if view.result.earlier_sets else "The first run"
            yield Step(dot.run.name, facts, cell, gain="", verdict=None, changes=[opening])
            continue
        gap = dot.value - before.value
        gain = figure(gap, places_to_tell_apart(gap, 0, _places_for(view, metric, stretch, dot)), signed=True)
        verdict = _verdict_on(view, dot.run.name, before.run.name) if metric == view.result.primary_metric else None
        yield Step(dot.run.name, facts, cell, gain, verdict, _list_changes(view.result, before.run, dot.run))


def _verdict_on(view: View, run: str, other: str) -> Outcome | None:
    standing = view.standing
    if standing is None or not {run, other} <= set(standing.order):
        return None
    return standing.outcome(run, other)


def _list_changes(result: Result, before: RunInfo, after: RunInfo) -> list[str]:
    """Say which parameters differ, those that matter most over all the runs first."""
    old = before.flat_params
    new = after.flat_params
    by_effect = [effect.param for effect in result.effects]
    names = [name for name in dict.fromkeys([*by_effect, *new, *old]) if old.get(name) != new.get(name)]
    changes = [f"{name}: {_write_change(old.get(name), new.get(name))}" for name in names[:_MOST_CHANGES]]
    if len(names) > _MOST_CHANGES:
        changes.append(f"and {len(names) - _MOST_CHANGES:,} more")
    if not changes:
        changes.append("No parameter" if old else "No parameters are known")
    if not names and before.commit and after.commit and before.commit != after.commit:
        changes.append(f"commit: {short_commit(before.commit)} → {short_commit(after.commit)}")
    return changes


def _write_change(old: Any, new: Any) -> str:
    """Add digits where two numbers would look alike."""
    if write_value(old) == write_value(new):
        return f"{old:.8g} → {new:.8g}" if isinstance(old, float) and isinstance(new, float) else "changed"
    return f"{write_value(old)} → {write_value(new)}"


def _describe_earlier_set(view: View, name: str) -> EarlierSet:
    result = view.result
    metric = result.primary_metric
    infos = {run.name: run for run in result.runs if run.tested_on == name}
    ranked = result.lookup.ranked(infos, metric, view.positive, name)
    runs = list(dict.fromkeys([*ranked, *infos]))[:_MOST_EARLIER_RUNS]
    cells = make_cells(result, runs, metric, view.positive, test_set=name)
    title = f"{counted(len(infos), 'run')} on the earlier “{name}”"
    if ranked and result.lookup.info[metric].better:
        title += f", where the best {view.primary_label} was {cells[0].text}"
    rows = [(run, describe_facts(infos[run]), cell) for run, cell in zip(runs, cells, strict=True)]
    return EarlierSet(name, title, rows, len(infos) - len(runs))
