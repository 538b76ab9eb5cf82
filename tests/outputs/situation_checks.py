"""The claims of the reports in `situations.py`, in the forms that `claim_checks.py` explains."""

import re
from datetime import date, datetime
from statistics import median

from reportgen.result import Slice
from tests.outputs.claim_checks import check, claim, count_shows, gap_shows, level, number, shows

AVERAGED = "averaged over <{z} <trainings|folds> each|{u} trainings of its own and {w} of the other’s>"


def day_of(text, year=2026):
    """Read `3 March 2026`, `22 February` or `1 Jan`."""
    day, month, *_ = text.split()
    return datetime.strptime(f"{day} {month[:3]} {year}", "%d %b %Y").date()


def trainings_of(n, run):
    return n.result.over_trainings(run, n.primary, n.positive)


def info_of(n, run):
    return next(info for info in n.result.runs if info.name == run)


# Gates and history


def trend_of(n, run):
    return next(trend for trend in n.result.history.trends if (trend.run, trend.positive) == (run, n.positive))


def value_on(n, run, day):
    return trend_of(n, run).value[n.result.history.dates.index(date.fromisoformat(day))]


@claim("{names} failed <a gate|{x} gates>[ on {m}]: find out why before relying on <it|them>")
def failed_gates(n, said):
    failed = [gate for gate in n.result.gates if not gate.passed]
    metrics = {(gate.metric, gate.positive) for gate in failed}
    is_about_one = metrics == {n.metric(said.m)} if said.m else len(metrics) > 1
    return set(said.listed) == {gate.run for gate in failed} and len(failed) == number(said.x or "1") and is_about_one


@claim("{a}: {m} is {x}, <which meets|{y} below> the minimum of {z}")
def against_a_minimum(n, said):
    value, limit = n(said.a, *n.metric(said.m)), number(said.z)
    return shows(said.x, value) and (shows(said.y, limit - value) if said.y else value >= limit)


@claim("{a}: {m} is {x}, {t}, where a drop of {z} is allowed")
def against_earlier_builds(n, said):
    def is_true(gap, side, day, then):
        change = (value - value_on(n, said.a, day)) * (-1 if side == "worse" else 1)
        return shows(then, value_on(n, said.a, day)) and (shows(gap, change) if gap else abs(change) < 1e-5)

    value = n(said.a, *n.metric(said.m))
    references = re.findall(r"(?:([\d.]+) (better|worse) than|the same as) on (\S+) \(([\d.]+)\)", said.t)
    return shows(said.x, value) and references and all(is_true(*reference) for reference in references)


@claim("Until tonight, the build was passing")
def first_bad_night(n, said):
    return n.result.history.passed[-2:] == [True, False]


@claim("The build has now failed {x} nights in a row, since {t}")
def streak(n, said):
    history, nights = n.result.history, int(said.x)
    is_whole = history.passed[-nights - 1 :] in ([True] + [False] * nights, [False] * nights)
    return is_whole and history.dates[-nights] == day_of(said.t)


@claim("The {m} of {a} <fell|rose> from {x} to {y} since the last build[; {z} other run[s] also lost ground]")
def moved(n, said):
    *_, then, now = trend_of(n, said.a).value
    losers = [run for run in n.runs if trend_of(n, run).value[-1] < trend_of(n, run).value[-2]]
    is_worst_news = len(losers) >= 1 + number(said.z or "0") if " fell " in said.text else now > then and not losers
    return shows(said.x, then) and shows(said.y, now) and shows(said.y, n(said.a, *n.metric(said.m))) and is_worst_news


@claim("The {m} of {a} is {x}, still worse than the {y} of {t}")
def still_worse(n, said):
    now, then = n(said.a, *n.metric(said.m)), value_on(n, said.a, said.t)
    return shows(said.x, now) and shows(said.y, then) and now < then


@claim("No run’s {m} has moved since the last build", "No run, file, parameter or leaderboard figure has changed")
def unmoved(n, said):
    return all(abs(trend_of(n, run).value[-1] - trend_of(n, run).value[-2]) < 0.001 for run in n.runs)


@claim("{s}: {m} went from {x} to {y}[; {t}]")
def changed_figures(n, said):
    changes = re.findall(r"(?:: |; )(.+?) went from \S+ to ([\d.]+)", said.text)
    return all(shows(now, n(said.s, *n.metric(label))) for label, now in changes)


@claim("A cross marks a build that failed")
def has_a_failure(n, said):
    return not all(n.result.history.passed)


@claim(
    "Each build’s {m}, with its 95% interval",
    "{m}, with its 95% interval",
    "Ranked by {m}, averaged over the test sets",
    "Each small dot is one <training|fold>’s {m}, and the large dot is the run’s",
    "Each dot is a run: its {m} against one setting, the most telling first",
    "{m}, day by day",
)
def names_the_primary_metric(n, said):
    return n.metric(said.m) == (n.primary, n.result.lookup.scope(n.primary, n.positive))


# Fairness


def group_value(n, run, metric, positive, group):
    return n.row(run, metric, positive, Slice("region", group.removeprefix("region: "))).value


def gaps_of(n, run):
    return [gap for gap in n.result.widest_gaps if gap.run == run and gap.positive in (None, n.positive)]


def gap_in_cases(metric, *forms):
    """In each form, {a} is the run and {b} the class."""

    @claim(*(f"{form} in {{c}}, against {{z}} in “{{s}}”" for form in forms))
    def in_cases(n, said):
        ours, theirs = (group_value(n, said.a, metric, said.b, group) for group in (said.c, said.s))
        tp, fp, fn, tn = (group_value(n, said.a, count, said.b, said.c) for count in ("tp", "fp", "fn", "tn"))
        cases = {"recall": tp + fn, "precision": tp + fp, "fpr": fp + tn, "selection_rate": tp + fp + fn + tn}[metric]
        n.gap = (said.a, metric, said.b, cases, ours - theirs)
        return count_shows(said.y, number(said.x), ours) and count_shows(said.z, number(said.x), theirs)


gap_in_cases("recall", "Of every {x} cases of {b}, {a} catches {y}")
gap_in_cases("precision", "Of every {x} cases that {a} flags as {b}, {y} really are")
gap_in_cases("fpr", "Of every {x} cases that are not {b}, {a} wrongly flags {y}")
gap_in_cases("selection_rate", "Of every {x} cases, {a} flags {y} as {b}")


@claim("Over the {x} such cases in the first group, the gap comes to {y}")
def excess(n, said):
    *_, cases, difference = n.gap
    return number(said.x) == cases and number(said.y) == round(cases * abs(difference))


@claim("The {m} of {a} is {x} in {b}, against {y} in {c}")
def gap_in_figures(n, said):
    values = [group_value(n, said.a, *n.metric(said.m), group) for group in (said.b, said.c)]
    return shows(said.x, values[0]) and shows(said.y, values[1])


@claim("No gap between groups is clear for {a}")
def no_clear_gap(n, said):
    return all(gap.p_adjusted >= 0.05 for gap in gaps_of(n, said.a))


@claim("The widest gap could be chance", "Another gap is wider, but could be chance")
def has_an_unclear_gap(n, said):
    return any(gap.p_adjusted >= 0.05 and gap.difference for run in n.runs for gap in gaps_of(n, run))


@claim("Groups fare differently")
def has_a_clear_gap(n, said):
    return any(gap.p_adjusted < 0.05 for gap in n.result.widest_gaps)


@claim("How the {m} of {a} differs by group")
def charts_a_gap(n, said):
    return n.metric(said.m) in {(gap.metric, gap.positive) for gap in gaps_of(n, said.a)}


# Seeds and folds


@claim(
    f"It scores {{x}} against {{y}} for {{a}} on {{m}} ({{s}} is better), {AVERAGED}"
    "[; other trainings or another test set could put either first]"
)
def lead_over_trainings(n, said):
    ours, theirs = trainings_of(n, n.leader), trainings_of(n, said.a)
    is_counted = (len(ours), len(theirs)) == (number(said.z or said.u), number(said.z or said.w))
    are_means = shows(said.x, sum(ours) / len(ours)) and shows(said.y, sum(theirs) / len(theirs))
    return is_counted and are_means and ("either" in said.text) == (n.verdict(n.leader, said.a) == "unclear")


@claim("That lead is too large to be the luck of training or of the test set")
def clear_over_trainings(n, said):
    return set(n.rivals(n.leader).values()) == {"better"} and all(trainings_of(n, run) for run in n.runs)


@claim("Too close to call does not mean equal", "So small a gap is beyond any likely number of trainings")
def is_close(n, said):
    return "unclear" in n.rivals(n.leader).values()


@claim(
    "About {x} of the doubt comes from {t}, and {y} from {s}",
    "Nearly all of the doubt comes from {t}, and little from {s}",
)
def doubt(n, said):
    from_training = n.standing.doubt.training
    if said.x:
        return abs(number(said.x) - from_training) <= 0.025 and level(number(said.x) + number(said.y), 1)
    return from_training >= 0.975 if "training" in said.t else from_training <= 0.025


@claim(
    "If the present gap is real, roughly [{x} <trainings of each|repeats of the cross-validation>][ <or|on> ][{y} rows] "
    "would settle it[; more <rows|trainings|repeats> alone would not]"
)
def would_settle_over_trainings(n, said):
    repeats = min(len(info_of(n, run).repeats) for run in n.runs)
    takes_more = (not said.x or number(said.x) > repeats) and (not said.y or number(said.y) > n.result.test_set.rows)
    return takes_more and len(n.best()) == 1 and is_close(n, said)


@claim("From one <training|fold> to another, {a} scores anywhere from {x} to {y}")
def widest_spread(n, said):
    ranges = {run: max(trainings_of(n, run)) - min(trainings_of(n, run)) for run in n.runs}
    values = trainings_of(n, said.a)
    return ranges[said.a] == max(ranges.values()) and shows(said.x, min(values)) and shows(said.y, max(values))


@claim(
    "Figures are averages over a run’s trainings",
    "Each small dot is one training",
    "Counts are for one <training|fold>, on average",
    "Figures are averaged over the folds in the column “fold”; columns: {t} turns that off",
    "Rows where a run and {a} part ways, over the whole test set and on average",
    "“Unclear” means that these trainings and this test set cannot tell; it does not mean equal",
)
def has_trainings(n, said):
    has_folds = info_of(n, n.leader).has_folds
    return bool(n.result.repeats) and (has_folds or "fold" not in said.text) and said.a in (None, n.result.baseline)


@claim("Every training of every run is wrong on {x} row[s] ({y})")
def hard_for_every_training(n, said):
    return shows(said.y, number(said.x) / n.result.test_set.rows)


@claim(
    "{a} averages {x} here, and its average over all trainings and all data of this kind is probably between {y} and {z}",
    "{a} averages {x} over them, and on all data of these kinds its average is probably between {y} and {z}",
    "{a} scores {x} on them, and on more of the same it would probably score between {y} and {z}",
)
def taught_range(n, said):
    row = n.row(said.a)
    return shows(said.x, row.value) and shows(said.y, row.low) and abs(number(said.z) - row.high) <= 0.005


# Sweeps and progress


def effect_of(n, param):
    return next(effect for effect in n.result.effects if effect.param == param)


def is_good_enough(n, run):
    return n(n.leader) - n(run) <= n.result.config["prefer"]["within"] + 1e-12


@claim("Of the settings that differ, the results follow {a} most")
def matters_most(n, said):
    return effect_of(n, said.a).p_adjusted == min(effect.p_adjusted for effect in n.result.effects) < 0.05


@claim("{a} matters, and did best at {x}")
def matters(n, said):
    n.effect = effect_of(n, said.a)
    was_tried = number(said.x) in {run.params[said.a] for run in n.result.runs}
    return n.effect.p_adjusted < 0.05 and number(said.x) == n.effect.best and was_tried


@claim("That is near the {t} end of what was tried, so try going further")
def at_an_edge(n, said):
    tried = [run.params[n.effect.param] for run in n.result.runs]
    return n.effect.best == (max if said.t == "high" else min)(tried)


@claim("It explains about {x} of how the runs rank")
def explains_ranks(n, said):
    return abs(number(said.x) - n.effect.share) <= 0.025


@claim("The effect of {a} cannot be told from noise")
def unclear_effect(n, said):
    return effect_of(n, said.a).verdict == "unclear"


@claim("{names} <is|are> unbeaten on {m} and {t} together")
def front(n, said):
    merits = {run: (n.merit(run), n.merit(run, *n.metric(said.t))) for run in n.runs}

    def is_beaten(own):
        return any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in merits.values())

    unbeaten = {run for run, own in merits.items() if not is_beaten(own)}
    return set(said.listed) <= unbeaten and said.count == len(unbeaten)


@claim("The line joins the runs that no other beats on both; for {m}, {s} is better")
def names_a_side(n, said):
    return n.result.lookup.info[n.metric(said.m)[0]].better == said.s


@claim("The {m} of {a} ends at {x}", "Of these, {a} ends with the lowest {m}: {x}")
def ends_at(n, said):
    metric, _ = n.metric(said.m)
    best = n.best(metric, among=n.drawn)
    return shows(said.x, n(said.a, metric)) and (best == [said.a] if "lowest" in said.text else said.a in best)


@claim("Pick {a}: the [joint ]lowest {m} among {x} leading runs")
def picked(n, said):
    leading = [run for run in n.runs if is_good_enough(n, run)]
    cheapest = n.best(n.metric(said.m)[0], among=leading)
    return said.a in cheapest and (len(cheapest) > 1) == ("joint" in said.text) and len(leading) == number(said.x)


@claim("Its {m} is {x}, against {y} for the leader, {a}: {z} less")
def saves(n, said):
    ours, theirs = (n(run, *n.metric(said.m)) for run in (n.result.recommended, said.a))
    return said.a in n.best() and shows(said.x, ours) and shows(said.y, theirs) and shows(said.z, 1 - ours / theirs)


@claim("Its {m} is {x}, and no run scores better on {t} than its {y}")
def pick_leads(n, said):
    pick = n.result.recommended
    return pick in n.best() and shows(said.x, n(pick, *n.metric(said.m))) and shows(said.y, n(pick))


@claim(
    "On {m} it scores {x} against the leader’s {y}; that gap <is real|could be chance>, and the true gap is probably at most {z}"
)
def gives_up(n, said):
    ours, theirs = n(n.result.recommended), n(n.leader)
    is_told = ("is real" in said.text) == (n.verdict(n.leader, n.result.recommended) == "better")
    return shows(said.x, ours) and shows(said.y, theirs) and number(said.z) > theirs - ours and is_told


@claim("The leading runs are those within {x} of the best on {m}")
def within(n, said):
    return number(said.x) == n.result.config["prefer"]["within"]


@claim("{a} has the highest {m} of {x} runs")
def highest_logged(n, said):
    return n.best(*n.metric(said.m)) == [said.a] and len(n.runs) == number(said.x)


@claim(
    "The best {m} went from {x} to {y} between {s} and {t}[; the <one run|{z} runs> since <has|have> not beaten that]"
)
def progress(n, said):
    by_date = sorted(n.result.runs, key=lambda run: run.date)
    first, best = by_date[0], max(by_date, key=lambda run: n(run.name))
    since = number(said.z) if said.z else int("one run" in said.text)
    are_dated = (first.date.date(), best.date.date()) == (day_of(said.s), day_of(said.t))
    is_counted = since == len(by_date) - 1 - by_date.index(best)
    return shows(said.x, n(first.name)) and shows(said.y, n(best.name)) and are_dated and is_counted


@claim("No later run has beaten the {m} of {a}, {x}")
def no_progress(n, said):
    is_first = said.a == min(n.result.runs, key=lambda run: run.date).name
    return is_first and said.a in n.best() and shows(said.x, n(said.a))


@claim(
    "Without repeats, a logged number cannot be tested, so this may be chance",
    "That is the runs’ own figure, which was not checked",
    "Every number here is one that a run logged itself",
    "Keeping each run’s predictions would show {t}",
)
def has_numbers_alone(n, said):
    return not n.result.has_predictions and not n.result.standings


# Several test sets


def by_set(n, run):
    return {each.name: n.result.value(run, n.primary, n.positive, each.name) for each in n.result.test_sets}


@claim("On average, {t}[; it loses on {names}]")
def on_average(n, said):
    check(n, said.t[0].upper() + said.t[1:])
    ours = by_set(n, n.leader)
    return all(any(by_set(n, run)[name] > ours[name] for run in n.runs) for name in (said.listed if said.names else ()))


@claim("It catches {y} of every {x} cases of {a} ({t} <than|as> {b}), and {z} of what it flags is right")
def mean_in_cases(n, said):
    scale, ours = number(said.x), n(n.leader, "recall")
    is_gap = gap_shows(said.t, scale * ours, scale * n(said.b, "recall"))
    return count_shows(said.y, scale, ours) and is_gap and shows(said.z, n(n.leader, "precision"))


@claim(
    "It scores {x} against {y} for {a} on {m} ({s} is better), averaged over {z} test sets"
    "<, a lead too large to be chance|; other rows could put either first[, or even {names}]>"
)
def lead_over_sets(n, said):
    means = [sum(by_set(n, run).values()) / number(said.z) for run in (n.leader, said.a)]
    is_clear = set(n.rivals(n.leader).values()) == {"better"}
    return shows(said.x, means[0]) and shows(said.y, means[1]) and is_clear == ("too large" in said.text)


@claim("But {a} is clearly worse on {t}, even allowing for the {x} test sets looked at")
def loses_on(n, said):
    def is_true(name, ours, theirs, rival):
        verdict = n.of_set(name).verdict(said.a, rival)
        return shows(ours, by_set(n, said.a)[name]) and shows(theirs, by_set(n, rival)[name]) and verdict == "worse"

    losses = re.findall(r"“(\w+)” \((\S+) against (\S+) for “(\w+)”\)", said.t)
    return losses and all(is_true(*loss) for loss in losses) and len(n.result.test_sets) == number(said.x)


@claim("No single test set shows {a} clearly behind another run, allowing for the {x} test sets looked at")
def loses_nowhere(n, said):
    """A gap as large as its interval is wide is clear under any correction for so few sets."""
    scope = (n.primary, n.positive, None)
    of_sets = [row for row in n.result.comparisons if row.test_set and (row.metric, row.positive, row.slice) == scope]
    behind = [row for row in of_sets if said.a == (row.run if row.difference < 0 else row.against)]
    return said.a == n.leader and all(abs(row.difference) < row.high - row.low for row in behind)


@claim("{a} scores worst on {b}, at {x}")
def weakest_set(n, said):
    values = by_set(n, said.a)
    return said.a == n.leader and min(values, key=values.get) == said.b and shows(said.x, values[said.b])


@claim(
    "{a} is clearly <better|worse> than {b} on <{x} of {y} test sets|every test set>[, and clearly worse on {z}]",
    "No single test set tells {a} from {b}",
)
def set_outcomes(n, said):
    verdicts = [each.verdict for each in n.result.set_outcomes if (each.run, each.positive) == (said.a, n.positive)]
    told = 0 if said.text.startswith("No") else number(said.x) if said.x else len(verdicts)
    expected = (told, number(said.z or "0")) if "better" in said.text else (0, told)
    return said.b == n.result.baseline and (verdicts.count("better"), verdicts.count("worse")) == expected


@claim("“Better” and “worse” are against {a}, and allow for the number of runs and sets", "Difference from {a}")
def names_the_baseline(n, said):
    return said.a == n.result.baseline


@claim("Each set counts alike in the mean, whatever its size")
def sets_count_alike(n, said):
    values = by_set(n, n.leader).values()
    return level(n(n.leader), sum(values) / len(values))


@claim("Too close to call does not mean equal: these sets’ {x} rows can reliably show only a gap of {y} or more")
def detectable_over_sets(n, said):
    gaps = [n(n.leader) - n(run) for run, verdict in n.rivals(n.leader).items() if verdict == "unclear"]
    return number(said.x) == n.result.test_set.rows and min(gaps) < number(said.y)


# Models in production


def by_day(n, run):
    return {
        date.fromisoformat(row.period): row.value
        for row in n.result.periods
        if (row.run, row.metric) == (run, n.primary)
    }


@claim("{a} has got worse since {t}", "{a} got worse on {m} from {t}")
def has_fallen(n, said):
    values, since = by_day(n, said.a), day_of(said.t)
    return max(values[day] for day in values if day >= since) < min(values[day] for day in values if day < since)


@claim("{a} went from {x} on {m} in the earlier days to {y} in the {z} days to {t}")
def size_of_the_fall(n, said):
    """Every day has as many rows, so the accuracy of several is the mean of theirs."""
    values, recent = list(by_day(n, said.a).values()), int(said.z)
    earlier = sum(values[:-recent]) / len(values[:-recent])
    return (
        shows(said.x, earlier)
        and shows(said.y, sum(values[-recent:]) / recent)
        and max(by_day(n, said.a)) == day_of(said.t)
    )


@claim("{a} is now clearly ahead", "Find out what changed around {t}, and consider using {a} instead")
def is_now_ahead(n, said):
    return set(n.rivals(said.a).values()) == {"better"} and said.a not in {fall.run for fall in n.result.timeline.falls}


@claim(
    "In the {z} days to {t}, {b} scores {x} against {y} for {a} on {m} ({s} is better)"
    "<, a lead too large to be chance or the swing from day to day|; chance or the swing from day to day could put either first>"
)
def recent_lead(n, said):
    means = [sum(list(by_day(n, run).values())[-int(said.z) :]) / int(said.z) for run in (said.b, said.a)]
    is_clear = n.verdict(said.b, said.a) == "better"
    return shows(said.x, means[0]) and shows(said.y, means[1]) and is_clear == ("too large" in said.text)


@claim("A usual day has {x} rows")
def usual_volume(n, said):
    return number(said.x) == median(row.rows for row in n.result.periods)


# Forecasts, text and entities


@claim("Its errors, each on its series’ own scale, are {x} smaller than those of {a}")
def smaller_errors(n, said):
    return shows(said.x, 1 - n(n.leader, "mase") / n(said.a, "mase"))


@claim("the frame of {t}: it has only {x} series, so the intervals are rough", "As forecast from {y}")
def about_the_series(n, said):
    drawn = {analysis.origin for analysis in n.result.analyses if analysis.kind == "forecast.drawing"}
    return said.y in drawn if said.y else number(said.x) == 12


@claim("The {x} band of {a} holds the truth only {y} of the time")
def narrow_band(n, said):
    row = n.row(said.a, f"coverage@{said.x.removesuffix('%')}")
    return shows(said.y, row.value) and row.high < number(said.x)


@claim("A run wins a series if that is lower than for {a}, however slightly")
def series_against(n, said):
    return said.a == n.result.baseline


@claim("Its mistakes come to {x} for every {z} words, against {y} for {a}")
def word_errors(n, said):
    scale = number(said.z)
    return count_shows(said.x, scale, n(n.leader, "wer")) and count_shows(said.y, scale, n(said.a, "wer"))


@claim("It finds {x} of the entities exactly, and {y} of those that it tags are right, against {z} and {u} for {a}")
def entities_found(n, said):
    values = [n(run, metric) for run in (n.leader, said.a) for metric in ("micro_recall", "micro_precision")]
    return all(map(shows, (said.x, said.y, said.z, said.u), values))
