"""Each form of sentence that the page can hold, and what must be true of the numbers for it to stand there.

In a form, {a} to {c} are quoted names, {names} is a list of them, {x}, {y}, {z}, {u} and {w} are numbers, {m} is a
metric's label with any class, and {t} and {s} are any text. What is in brackets is optional, and <this|that> is a choice.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reportgen.common.wording import plural
from reportgen.result import Result, Slice
from reportgen.result.analyses import WinsAndLosses

_NUMBER = r"−?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?"
_PARTS = dict.fromkeys("abc", "“(?P<{}>[^”]*)”") | dict.fromkeys("xyzuw", f"(?P<{{}}>{_NUMBER})")
_PARTS |= dict.fromkeys("mts", "(?P<{}>.+?)") | {"names": r"(?P<{}>“[^”]*”(?:(?:,| and| or) (?:“[^”]*”|\d+ more))*)"}
CHECKS = []
_LINES = Path(__file__).with_name("fixed_sentences.txt").read_text("utf-8").splitlines()
FIXED_SENTENCES = {line for line in _LINES if line and not line.startswith("#")}


def claim(*forms):
    def register(test):
        for form in forms:
            pattern = re.escape(form).replace(r"\[", "(?:").replace(r"\]", ")?").replace(r"\|", "|")
            pattern = pattern.replace("<", "(?:").replace(">", ")")
            CHECKS.append(
                (re.compile(re.sub(r"\\{(\w+)\\}", lambda own: _PARTS[own[1]].format(own[1]), pattern)), test)
            )
        return test

    return register


def check(numbers, sentence):
    """Fail unless the sentence is a fixed one, or has a known form and is true."""
    if sentence in FIXED_SENTENCES:
        return
    fits = [(found, test) for pattern, test in CHECKS if (found := pattern.fullmatch(sentence))]
    assert fits, f"nothing checks: {sentence}"
    found, test = min(fits, key=lambda fit: sum(map(len, fit[0].groups(""))))  # the form that spells out most
    assert test(numbers, Said(sentence, found.groupdict())), f"untrue: {sentence}"


@dataclass
class Said:
    text: str
    parts: dict

    def __getattr__(self, name):
        return self.parts.get(name)

    @property
    def listed(self):
        return re.findall("“([^”]*)”", self.names)

    @property
    def count(self):
        return len(self.listed) + sum(map(int, re.findall(r"(\d+) more$", self.names)))


def number(text):
    return float(text.replace(",", "").replace("−", "-").rstrip("%")) / (100 if text.endswith("%") else 1)


def shows(text, value, rough=False):
    """Whether the text is the value, rounded; and none or all only if it is. `rough` allows for two digits."""
    step = 10.0 ** -len(text.rstrip("%").partition(".")[2]) / (100 if text.endswith("%") else 1)
    slack = max(step / 2, abs(value) / 20 if rough or "e" in text else 0) * (1 + 1e-6)
    hides = any(number(text) == end and abs(value - end) > 1e-6 and (not end or value < 1) for end in (0, 1))
    return abs(number(text) - value) <= slack and not hides


def level(a, b):
    return abs(a - b) <= 1e-9 * max(abs(a), abs(b))


@dataclass
class Numbers:
    result: Result
    positive: str | None
    drawn: list
    # What earlier sentences have said that the next ones are about: a metric, a run, and points of a curve.
    sliced: str = ""
    taught: str = ""
    lifts: tuple = ()
    gap: tuple = ()
    effect: object = None

    @property
    def runs(self):
        return [run.name for run in self.result.runs]

    @property
    def primary(self):
        return self.result.primary_metric

    def row(self, run, metric=None, positive=None, part=None):
        return self.result.lookup.row(run, metric or self.primary, positive or self.positive, part)

    def __call__(self, run, metric=None, positive=None):
        row = self.row(run, metric, positive)
        return row and row.value

    def merit(self, run, metric=None, positive=None):
        value, better = self(run, metric, positive), self.result.lookup.info[metric or self.primary].better
        return None if value is None else value if better == "higher" else -abs(value) if better == "zero" else -value

    def best(self, metric=None, positive=None, among=None):
        merits = {run: own for run in among or self.runs if (own := self.merit(run, metric, positive)) is not None}
        return [run for run, own in merits.items() if level(own, max(merits.values()))]

    def among(self, said):
        return self.drawn if "of these" in said.text.lower() else self.runs

    @property
    def leader(self):
        return self.best()[0]

    def metric(self, label, needs_class=True):
        """The metric and the class that a label names. One of a class must name it."""
        text, _, positive = label.partition(" for “")
        (info,) = (info for info in self.result.glossary if info.label.lower() == text.lower())
        assert bool(positive) == info.per_class or not needs_class, label
        return info.name, positive.removesuffix("”") or None

    @property
    def standing(self):
        scope = self.result.lookup.scope(self.primary, self.positive)
        (standing,) = (own for own in self.result.standings if own.positive == scope)
        return standing

    def of_set(self, name):
        return Numbers(self.result.of_set(name), self.positive, self.drawn)

    def verdict(self, run, other):
        """As the grid has it, which must be as the leaderboard has it."""
        standing = self.standing
        found = standing.grid[standing.order.index(run)][standing.order.index(other)]
        if other == self.result.baseline:
            assert found == self.against_baseline(run)
        elif run == self.result.baseline:
            assert (found == "unclear") == (self.against_baseline(other) == "unclear")
        return found

    def against_baseline(self, run, metric=None, part=None):
        found = self.result.lookup.comparison(run, metric or self.primary, self.positive, part)
        return found and found.verdict

    def rivals(self, run):
        return {other: self.verdict(run, other) for other in self.runs if other != run and self(other) is not None}

    def analysis(self, kind, run=None, positive=None):
        found = (own for own in self.result.analyses if (own.kind, own.positive) == (kind, positive))
        return next((own for own in found if run in (None, own.run)), None)


def gap_shows(said, ours, theirs):
    """As in `12 more`, `3 fewer` or `about as many`."""
    gap = round(round(ours - theirs, 6))
    return said == (
        f"{abs(gap):,} {'more' if gap > 0 else 'fewer'}"
        if gap
        else "about as many"
        if abs(ours - theirs) > 1e-6
        else "as many"
    )


def count_shows(text, scale, share, is_share=True):
    count = number(text)
    hides = (count == 0 < share) or (is_share and count == scale and share < 1 - 1e-12)
    return abs(count - scale * share) <= 0.5 + 1e-6 and not hides


@claim(
    "Larger dots hold more cases; bars are 95% intervals",
    "When a run says 80%, does it happen 80% of the time?",
    "Along each grey line, F1 is the same",
    "At 0.8 that ceiling is 0.89, and at 0.1 it is 0.18",
    "Ranges like this hold the true figure 19 times in 20",
    "The weight on precision is 1 / (1 + beta²)",
    "F1 <joins the two|is the harmonic mean, which stays nearer the weaker figure>",
    "So compare F1 only between runs on one test set, for one class",
    "For a run that raises false alarms, F1 rises with {t}",
    "<A result that nobody judged|MRR looks only at|nDCG gives full credit|R² is the share of that guess’s> {t}",
    "“Unclear” <means that this test set cannot tell; it does|does> not mean equal",
    "“Honest” is what the tuning achieves {t}",
    "“Worse” is against the leader, {t}",
    "<Below 30, figures and intervals are rough|Intervals are rough below 30>; collect more {t}",
)
def general(n, said):
    return True


@claim(
    "{a}", "Where {a} puts {b} and the rest", "{a}<: its errors by the size of the truth|: the spread of its errors>"
)
def names_a_run(n, said):
    series = [analysis.series for analysis in n.result.analyses if analysis.kind == "forecast.drawing"]
    return said.a in [*n.runs, *series] and said.b in (None, n.positive)


@claim(
    "How far a stated chance of {a} can be trusted",
    "A run can be wrong about {a} in two ways{t}",
    "Moving it trades misses of {a} for false alarms",
    "Metrics of one class, such as {t}, are for {a}",
    "Keep the run’s error rates, and change only how common {a} is",
)
def names_the_class(n, said):
    return said.a == n.positive


@claim(
    "Rows where a run and {a} part ways[, each counted once whatever its weight]",
    "“Better” and “worse” are against {a}, and too large to be chance",
)
def names_the_baseline(n, said):
    return said.a == n.result.baseline and (
        "Rows" not in said.text or ("weight" in said.text) == n.result.test_set.weighted
    )


@claim(
    "Ranked by {m}",
    "Difference in {m}, with its 95% interval[; left of zero is better]",
    "Difference in {m}, from its losses to its gains, each with its own 95% interval",
    "This is {m} in each part of the test set[; “better” and “worse” are against {a}, and allow for the {x} slices looked at]",
)
def names_a_metric(n, said):
    n.sliced, positive = n.metric(said.m)
    is_lower = "left of zero" not in said.text or n.result.lookup.info[n.sliced].better == "lower"
    return positive in (None, n.positive) and is_lower and said.x in (None, str(len(n.result.test_set.slices)))


@claim("Shown[ by default]: {x} of [the ]{y}[ runs; {t}]")
def cut(n, said):
    return number(said.x) < number(said.y) in (len(n.runs), len(n.runs) - 1)


@claim(
    "<Figures and counts|Counts> are weighted",
    "The numbers of rows are not weighted",
    "Figures are weighted, but the numbers of <rows|examples|queries> are not",
)
def is_weighted(n, said):
    return n.result.test_set.weighted


@claim("They cover the choice of test {t}, not the luck of training: the same recipe trained again may land elsewhere")
def covers_the_units(n, said):
    return said.t == plural(n.result.test_set.unit) and not n.result.repeats


@claim("Two ranges can overlap and one run still be clearly better, because the runs are compared {t} by {s}")
def is_paired(n, said):
    return said.t == said.s == n.result.test_set.unit and n.result.test_set.mode != "separate"


@claim("Statistics are turned off, so this may be chance")
def is_untested(n, said):
    return not n.result.standings


@claim("Each was tested after one training, and another training could put them in another order")
def trained_once(n, said):
    return not n.result.repeats


@claim("Among several runs, a line can miss zero and still be unclear", "A line that crosses zero could be chance")
def corrects_for_several_runs(n, said):
    compared = [run for run in n.runs if n.against_baseline(run) and n(run) is not None]
    return (len(compared) > 1) == ("several runs" in said.text)


@claim("Even a better run is worse for some")
def wins_and_loses(n, said):
    return any(record.won and record.lost for record in n.result.analyses if isinstance(record, WinsAndLosses))


@claim("Each win and each loss is by a whole point")
def by_whole_points(n, said):
    records = [record for record in n.result.analyses if isinstance(record, WinsAndLosses)]
    margins = [sizes for record in records for sizes in (record.win_sizes, record.loss_sizes) if sizes]
    return all(sizes.mean == sizes.largest == 1 for sizes in margins)


# The verdict


@claim("A trivial model, {a}, beats <every run|{b}>")
def trivial_is_best(n, said):
    return n.merit(said.a) > n.merit(n.leader) and (said.b is None) == (len(n.runs) > 1)


@claim("Without learning anything, it scores {x} against {y} for {a} on {m} ({s} is better)")
def trivial_scores(n, said):
    (best, *_) = n.best(among=[model.name for model in n.result.trivial])
    return said.a in n.best() and shows(said.x, n(best)) and shows(said.y, n(said.a)) and said.x != said.y


@claim("The threshold is at fault: at {y} on its score for {b}, {a} would score about {x}")
def way_out(n, said):
    (tuned,) = (tuned for tuned in n.analysis("thresholds", said.a, n.positive).tuned if tuned.metric == n.primary)
    beats = all(tuned.honest > (n(model.name) or 0) for model in n.result.trivial)
    return number(said.y) == tuned.threshold and shows(said.x, tuned.honest) and beats


@claim("The scores of {a} do tell cases apart, so try another threshold, or rank by primary_metric: roc_auc")
def ranks_well(n, said):
    return n.row(said.a, "roc_auc").low > 0.5


@claim("[Of the slices with enough cases, ]{a} is weakest for {b}, at {x} against {y} overall")
def weakest_slice(n, said):
    named = Slice(*said.b.split(": "))
    info = n.result.lookup.info[n.sliced]
    values = {each.slice: n.row(said.a, n.sliced, None, each.slice).value for each in n.result.test_set.slices}
    is_worst = "enough" in said.text or values[named] == min(values.values(), key=info.merit)
    is_below = info.merit(values[named]) < n.merit(said.a, n.sliced)
    return is_worst and is_below and shows(said.x, values[named]) and shows(said.y, n(said.a, n.sliced))


@claim("{a} is clearly the <better of the two|best of {x}>")
def clearly_best(n, said):
    return set(n.rivals(said.a).values()) == {"better"} and len(n.rivals(said.a)) + 1 == number(said.x or "2")


@claim("{a} clearly beats {b}, but is too close to call against {c}")
def beats_one(n, said):
    return said.a == n.leader and (n.verdict(said.a, said.b), n.verdict(said.a, said.c)) == ("better", "unclear")


@claim("{a} is ahead[ of {b}, but that could be chance]")
def ahead(n, said):
    return n.best() == [said.a] and (not said.b or n.verdict(said.a, said.b) == "unclear")


@claim("{a} and {b} are level", "This test cannot separate {a} from {b}")
def tied(n, said):
    return {said.a, said.b} <= set(n.best())


@claim("{a} scores {x} on {m}")
def scores(n, said):
    return shows(said.x, n(said.a, *n.metric(said.m)))


@claim("Its true figure, on all data of this kind, is probably between {x} and {y} ({t})")
def interval(n, said):
    row = n.row(n.leader)
    return all(
        abs(number(text) - end) <= max(0.005, abs(end) / 100, (row.high - row.low) / 9)
        for text, end in ((said.x, row.low), (said.y, row.high))
    )


@claim(
    "It scores {x} against {y} for {a} on {m} ({s} is better)[, a lead too large{t}]"
    "[; another test set could put either first[, or even {names}]]"
)
def lead(n, said):
    metric = n.metric(said.m)
    right = (
        shows(said.x, n(n.leader, *metric))
        and shows(said.y, n(said.a, *metric))
        and said.s == n.result.lookup.info[metric[0]].better
    )
    right &= (said.x == said.y) == level(n(n.leader), n(said.a)) or abs(n(n.leader) - n(said.a)) < 1e-8
    if "either first" not in said.text:
        return right and (not said.t or set(n.rivals(n.leader).values()) == {"better"})
    unclear = {run for run, own in n.rivals(n.leader).items() if own != "better"}
    return (
        right
        and {said.a, *(said.listed if said.names else ())} <= unclear
        and len(unclear) == 1 + (said.count if said.names else 0)
    )


@claim(
    "<Of the|For every> {x} case[s] of {a}[, by weight], it catches {y}[ ({t} <than|as> {b})] "
    "and raises {z} false alarm[s][ ({s})]"
)
def in_cases(n, said):
    def rates(run):
        return n(run, "recall"), n(run, "fp") / (n(run, "tp") + n(run, "fn"))

    scale, ours = number(said.x), rates(n.result.recommended or n.leader)
    right = (
        said.a == n.positive
        and count_shows(said.y, scale, ours[0])
        and count_shows(said.z, scale, ours[1], is_share=False)
    )
    right &= ("by weight" in said.text) == n.result.test_set.weighted
    right &= said.text.startswith("For") or scale == n(n.leader, "tp") + n(n.leader, "fn")
    gaps = zip((said.t, said.s), ours, rates(said.b), strict=True) if said.b else ()
    return right and all(gap_shows(text, scale * own, scale * other) for text, own, other in gaps)


@claim(
    "Of every {x} <cases|examples> it gets {y} [wholly ]right[, {t} <than|as> {b}]",
    "For {y} of every {x} queries it puts a relevant result among its first {z}[, {t} <than|as> {b}]",
)
def in_every(n, said):
    metric = (
        f"hit_rate@{said.z}"
        if said.z
        else "mean"
        if "examples" in said.text
        else "subset_accuracy"
        if "wholly" in said.text
        else "accuracy"
    )
    scale, ours = number(said.x), n(n.leader, metric)
    return count_shows(said.y, scale, ours) and (
        not said.b or gap_shows(said.t, scale * ours, scale * n(said.b, metric))
    )


@claim("Its predictions are off by {x} on average[, {y} {t} than those of {a}]")
def off_by(n, said):
    ours = n(n.leader, "mae")
    return shows(said.x, ours) and (
        not said.a or shows(said.y, (1 - ours / n(said.a, "mae")) * (1 if said.t == "less" else -1))
    )


@claim("It has a better score than {a} on {x} example[s], a worse one on {y}, and the same on {z}")
def better_marks(n, said):
    record = n.analysis("example_record", said.a if n.leader == n.result.baseline else n.leader)
    counts = (record.lost, record.won) if n.leader == n.result.baseline else (record.won, record.lost)
    return (*counts, record.tied) == tuple(map(number, (said.x, said.y, said.z)))


@claim("Too close to call does not mean equal: {x} {t} can reliably show only a gap of {y} or more")
def detectable(n, said):
    gaps = [abs(n(n.leader) - n(run)) for run, own in n.rivals(n.leader).items() if own == "unclear"]
    return number(said.x) == n.result.test_set.rows and min(gaps) < number(said.y)


@claim("If the present gap is real, roughly {x} {t} would settle it")
def would_settle(n, said):
    return number(said.x) > n.result.test_set.rows and len(n.best()) == 1


@claim(
    "The best of {x} is partly the luckiest: {a} scores {y}, but on rows that had no say in the choice, the winner scores {z}"
)
def luckiest(n, said):
    is_worse = (number(said.z) < number(said.y)) == (n.result.lookup.info[n.primary].better == "higher")
    return said.a == n.leader and abs(number(said.y) - n(said.a)) <= max(0.005, abs(n(said.a)) / 50) and is_worse


@claim("The leader changes with the measure: {t}")
def other_measure(n, said):
    leads = (re.fullmatch("“(.*?)” is ahead on (.*)", part).groups() for part in said.t.split("; "))
    pairs = [(run, n.metric(label)) for run, labels in leads for label in re.split(", | and ", labels)]
    return all(run in n.best(*metric) and n.leader not in n.best(*metric) for run, metric in pairs)


@claim("The leader changes with the positive class: it is {t}")
def other_class(n, said):
    return all(
        run in n.best(None, name) and n.leader not in n.best(None, name)
        for run, name in re.findall("“(.*?)” for “(.*?)”", said.t)
    )


@claim("Left unranked, since {m} is undefined there: {names}")
def unranked(n, said):
    return all(n(run, *n.metric(said.m)) is None for run in said.listed)


# Findings


@claim("{a} has not shown that it is better than a trivial model: its {m} is {x}, and {b} gets {y}")
def trivial(n, said):
    metric = n.metric(said.m)
    row, bar = n.row(said.a, *metric), n(said.b, *metric)
    reaches = n.merit(said.a, *metric) <= n.merit(said.b, *metric) + 1e-9 * abs(bar) or row.low <= bar <= row.high
    return shows(said.x, row.value) and shows(said.y, bar) and reaches


@claim(
    "{a} is so close to perfect that it suggests leakage", "{a} matches the truth so exactly that it suggests leakage"
)
def leakage(n, said):
    return (
        max(n(said.a, name) or 0 for name in ("macro_f1", "macro_roc_auc", "r2") if name in n.result.lookup.info)
        >= 0.999
    )


@claim("{a} never predicts {names}, so it misses every such case")
def never(n, said):
    return all(n(said.a, "tp", name) + n(said.a, "fp", name) == 0 for name in said.listed)


@claim("{names} give identical <answers|results> on every {t}")
def identical(n, said):
    return all(len({n(run, info.name) for run in said.listed}) == 1 for info in n.result.glossary)


@claim("The accuracy of {a}, {x}, is flattered by imbalance: always answering {b} gets {y}")
def flattered(n, said):
    return shows(said.x, n(said.a, "accuracy")) and shows(said.y, n(f"always {said.b}", "accuracy"))


@claim("The probabilities of {a} mislead: when it is {x} sure of <its answer|{b}>, that holds {y} of the time")
def misleading(n, said):
    bins = n.analysis("reliability", said.a, said.b).bins
    return any(
        shows(said.x, own.claimed) and shows(said.y, own.observed) and not own.low <= own.claimed <= own.high
        for own in bins
    )


@claim("Those of {names} mislead too", "The same kind of warning applies to {names}")
def likewise(n, said):
    warned = {finding.run for finding in n.result.findings}
    return set(said.listed) <= (set(n.result.positives) if "mislead" in said.text else warned)


@claim("The score of {a} seems inverted: it ranks {b} worse than a coin toss (ROC AUC {x})")
def inverted(n, said):
    return shows(said.x, n(said.a, "roc_auc", said.b)) and number(said.x) < 0.5


@claim("There are few examples of {t}")
def few(n, said):
    rows = {info.name: info.rows for info in n.result.test_set.classes}
    return {name: int(count) for name, count in re.findall(r"“(.*?)” \((\d+)\)", said.t)} == {
        name: own for name, own in rows.items() if own < 30
    }


@claim("The test set amounts to only {x} independent {t}")
def few_units(n, said):
    return number(said.x) <= min(n.result.test_set.rows, 29)


@claim("One <row|example> holds about {x} of the test set’s weight[, {t}]")
def heavy(n, said):
    return n.result.test_set.weighted and number(said.x) >= 0.02


@claim("A few rows with huge errors sway the {t} of {a}: without {s}, its {m} would be {x}, not {y}")
def swayed(n, said):
    metric, positive = n.metric(said.m)
    return (
        shows(said.y, n(said.a, metric, positive or next(iter(n.result.positives), None)), rough=True)
        and said.x != said.y
    )


@claim("{a} <predicts too|runs> {t}, by {x} on average")
def biased(n, said):
    row = n.row(said.a, "bias")
    return shows(said.x, abs(row.value), rough=True) and (row.low > 0 if said.t == "high" else row.high < 0)


@claim("{a} is clearly worse than {b} for {names} on {m}, {t}")
def hidden_loss(n, said):
    metric, positive = n.metric(said.m)
    found = [n.result.lookup.comparison(said.a, metric, positive, Slice(*name.split(": "))) for name in said.listed]
    return {own.verdict for own in found} == {"worse"} and n.result.lookup.comparison(
        said.a, metric, positive
    ).verdict != "worse"


@claim("the frame of {t}: in {x} <query|queries>, results of different relevance have equal scores")
def ties(n, said):
    return 0 < number(said.x) <= n.result.test_set.rows


# The leaderboard and slices


@claim("<No run|{x} runs|[Only ]{a}> <is|are> clearly better than the baseline[, and {y} <is|are> clearly worse]")
def against_baseline(n, said):
    verdicts = [n.against_baseline(run) for run in n.runs]
    is_named_rightly = not said.a or n.against_baseline(said.a) == "better"
    counts = (1 if said.a else number(said.x or "0"), number(said.y or "0"))
    return is_named_rightly and (verdicts.count("better"), verdicts.count("worse")) == counts


@claim("{a} clearly beats <all the others|<none|{x}> of the other {y}>")
def beats(n, said):
    rivals = list(n.rivals(said.a).values())
    return rivals.count("better") == (number(said.x or "0") if said.y else len(rivals)) and said.y in (
        None,
        str(len(rivals)),
    )


@claim("No slice shows {a} clearly behind the baseline", "{a} is clearly worse than the baseline in {x} slice[s]")
def slices_lost(n, said):
    verdicts = [n.against_baseline(said.a, n.sliced, info.slice) for info in n.result.test_set.slices]
    return verdicts.count("worse") == number(said.x or "0")


@claim("{a} for {b}: {x} against {y}, on {z} {t}")
def slice_lost(n, said):
    part = Slice(*said.b.split(": "))
    ours, theirs = (n.row(run, n.sliced, None, part).value for run in (said.a, n.result.baseline))
    return n.against_baseline(said.a, n.sliced, part) == "worse" and shows(said.x, ours) and shows(said.y, theirs)


@claim("The same answers of {a} score {m} {x} for {b} and {y} for {c}")
def flip(n, said):
    metric, _ = n.metric(said.m, needs_class=False)
    return shows(said.x, n(said.a, metric, said.b)) and shows(said.y, n(said.a, metric, said.c))


# Classes and scores


@claim("[Of these, ]{names} <is|are> {t} on [both ]precision and [on ]recall")
def on_both(n, said):
    best = [n.best(metric, among=n.among(said)) for metric in ("precision", "recall")]
    return best == [said.listed] * 2 if said.t == "ahead" else all(set(said.listed) <= set(own) for own in best)


@claim("[Of these, ]{names} flag[s] most precisely; {t} catch[es] most")
def on_each(n, said):
    thorough = Said(said.text, {"names": said.t})
    return all(
        set(own.listed) <= set(best := n.best(metric, among=n.among(said))) and own.count == len(best)
        for own, metric in ((said, "precision"), (thorough, "recall"))
    )


@claim("{a} catches {x}, and {y} of its flags are right")
def lone(n, said):
    return shows(said.x, n(said.a, "recall")) and shows(said.y, n(said.a, "precision"))


@claim("{a} fixes {x} of the baseline’s mistakes, and makes {y} new one[s]")
def fixes(n, said):
    exact = "accuracy" if "accuracy" in n.result.lookup.info else "subset_accuracy"
    net = (n(said.a, exact) - n(n.result.baseline, exact)) * n.result.test_set.rows
    rounding = 1 if n.result.repeats else 0.5  # each count is then a mean over trainings
    is_by_fold = n.result.runs[0].has_folds  # the counts are then of all rows, and the accuracy a mean over folds
    return n.result.test_set.weighted or is_by_fold or abs(net - number(said.x) + number(said.y)) < rounding


@claim("Every run is wrong on {x} row[s] ({y})")
def hard(n, said):
    return shows(said.y, number(said.x) / n.result.test_set.rows)


@claim("[Of these, ]{names} <has|have> [the highest ]{m}[,] {x}")
def highest(n, said):
    metric, _ = n.metric(said.m, needs_class=False)
    best = n.best(metric, among=n.among(said))
    is_level = len(best) == sum(n(run, metric) is not None for run in n.among(said))
    return (
        set(said.listed) <= set(best)
        and said.count == len(best)
        and shows(said.x, n(best[0], metric))
        and is_level != ("highest" in said.text)
    )


@claim("With {a}, the top {x} of cases hold {y} of {b}")
def gain(n, said):
    curve = n.analysis("curve", said.a, said.b)
    points = [
        ((tp + fp) / (curve.tp[-1] + curve.fp[-1]), tp / curve.tp[-1])
        for tp, fp in zip(curve.tp, curve.fp, strict=True)
    ]
    n.lifts = [found / checked for checked, found in points if shows(said.x, checked) and shows(said.y, found)]
    return n.lifts


@claim("That is {x} times what checking at random finds")
def lift(n, said):
    return any(shows(said.x, own, rough=True) for own in n.lifts)


@claim(
    "At the config’s costs, and on rows that had no say in its threshold, {a} costs {x} per case[, and no tuned run costs less]"
)
def honestly_cheapest(n, said):
    tunings = (n.analysis("thresholds", run, n.positive) for run in n.runs)
    costs = {own.run: tuned.honest for own in tunings if own for tuned in own.tuned if tuned.metric == "cost"}
    return level(costs[said.a], min(costs.values())) and shows(said.x, costs[said.a], rough=True)


@claim("At the config’s costs, the trivial model {a} is cheaper than every run: {x} per case, against {y} for {b}")
def dearer(n, said):
    first = n.result.positives[0]
    theirs, ours = (n(name, "cost", first) for name in (said.a, said.b))
    return said.b in n.best("cost", first) and theirs < ours and shows(said.x, theirs) and shows(said.y, ours)


@claim("The config says {x}")
def cost_ratio(n, said):
    costs = n.analysis("costs", positive=n.positive)
    return shows(said.x, costs.fn / costs.fp)


@claim("Best {t} at {s} {x} or more: no threshold reaches it")
def unreachable(n, said):
    def reaches(curve):
        return any(tp and tp / (tp + fp) >= number(said.x) for tp, fp in zip(curve.tp, curve.fp, strict=True))

    return said.s == "precision" and not all(reaches(n.analysis("curve", run, n.positive)) for run in n.runs)


@claim("{t} [and {z} more ]<at every ratio|up to {y}|from {x}[ to {u}]>")
def cheapest(n, said):
    """As the runs stand, or else each at its best."""
    low, high = number(said.x or "0"), number(said.y or said.u or "1e9")
    ratio = min((low + high) / 2, 2 * low + 1)

    def costs(run):
        curve = n.analysis("curve", run, n.positive)
        now = n(run, "fp") + ratio * n(run, "fn")
        if curve is None:
            return now, now
        return now, min(now, *(fp + ratio * (curve.tp[-1] - tp) for tp, fp in zip(curve.tp, curve.fp, strict=True)))

    least = np.min([costs(run) for run in n.runs], axis=0)
    return all((np.array(costs(run)) <= 1.05 * least + 1e-9).any() for run in said.t.split())


@claim(
    "[Of these, ][Of the runs that tell cases apart, ]{names} <is|are> [truest to its word, ]off by {x} points on average"
)
def truest(n, said):
    def tells_apart(run):
        row = n.row(run, "macro_roc_auc")
        return (row.value if row.low is None else row.low) > 0.5

    among = list(filter(tells_apart, n.drawn)) if "tell cases" in said.text else n.among(said)
    is_best = n.best("ece", among=among) == said.listed or "truest" not in said.text
    return is_best and all(tells_apart(run) and shows(said.x, 100 * n(run, "ece"), rough=True) for run in said.listed)


@claim("{a} is weakest on {names}", "{a} does equally well on every class")
def weakest(n, said):
    values = {name: n(said.a, "f1", name) for name in n.result.positives}
    lowest = {name for name, own in values.items() if level(own, min(values.values()))}
    return lowest == set(said.listed) != set(values) if said.names else lowest == set(values)


@claim("{a} [most often ]takes {b} for {c}[ as often as it makes any mistake]")
def confused(n, said):
    confusion = n.analysis("confusion", said.a)
    cells = np.array(confusion.cells) * (1 - np.eye(len(confusion.classes)))
    own = cells[confusion.classes.index(said.b), confusion.classes.index(said.c)]
    return own == cells.max() and ((cells == own).sum() == 1) == ("most often" in said.text)


@claim("The examples use the figures of {a} for {b}[ against everything else]")
def taught_with(n, said):
    n.taught = said.a
    return said.a in n.best("f1") and said.b == n.positive


@claim(
    "Of the {x} case[s] it flags, {y} <is|are> right: that share is precision",
    "Of the {x} real case[s], it catches {y}: that share is recall",
)
def shares(n, said):
    tp, rest = n(n.taught, "tp"), n(n.taught, "fn" if "real" in said.text else "fp")
    return shows(said.x, tp + rest) and shows(said.y, tp)


@claim("The {x} case[s] rightly left alone never <reach|reaches> F1")
def left_alone(n, said):
    return shows(said.x, n(n.taught, "tn"))


@claim("At precision {x}, catching everything would give an F1 of {y}")
def ceiling(n, said):
    precision = n(n.taught, "tp") / (n(n.taught, "tp") + n(n.taught, "fp"))
    return shows(said.x, precision) and shows(said.y, 2 * precision / (1 + precision))


@claim("{a} scores {x} on it, and its score on all data of this kind is probably between {y} and {z}")
def sampled(n, said):
    return shows(said.x, n(said.a)) and number(said.y) - 0.005 <= number(said.x) <= number(said.z) + 0.005


# Regression, ranking and scores


@claim("Half of the predictions of {a} are within about {x} of the truth, and nine in ten within about {y}")
def within(n, said):
    quantiles = n.analysis("residuals", said.a).quantiles
    return shows(said.x, quantiles["50"], rough=True) and shows(said.y, quantiles["90"], rough=True)


@claim("{a} explains {x} of the variation in the truth", "{a} does not follow the truth", "{a} scores {y}")
def explains(n, said):
    r2 = n(said.a, "r2")
    return shows(said.x or said.y, r2) if said.x or said.y else r2 <= 1e-9


@claim("{a} leans neither clearly high nor clearly low")
def unbiased(n, said):
    return n.row(said.a, "bias").low <= 0 <= n.row(said.a, "bias").high


@claim("{a} errs most where the truth is near {x}")
def errs_most(n, said):
    found = n.analysis("residuals", said.a)
    return shows(said.x, found.band_truth[np.argmax(found.band_mae)]) and found.band_mae.count(max(found.band_mae)) == 1


@claim("With highs and lows cancelling, {a} is {t} for the smallest truths and {s} for the largest")
def band_bias(n, said):
    def told(text, bias):
        size, _, side = text.partition(" too ")
        return shows(size, bias if side == "high" else -bias, rough=True) if side else bias == 0

    biases = n.analysis("residuals", said.a).band_bias
    return told(said.t, biases[0]) and told(said.s, biases[-1])


@claim(
    "{m} is the plain average: {a} is off by {x}, in the truth’s own units",
    "{m} squares each error first, so large ones count for more; here it is {x}",
)
def taught_loss(n, said):
    return shows(said.x, n(said.a or n.leader, *n.metric(said.m)))


@claim("Always guessing the mean scores an RMSE of {x}")
def taught_trivial(n, said):
    return shows(said.x, n("always the mean", "rmse"))


@claim("On its whole lists, {a} earns {x} of the ideal; {t}", "Here it averages {x}")
def taught_ranking(n, said):
    return shows(said.x, n(n.leader, "ndcg" if said.a else "mrr"))


@claim("{t} goes from {x} at depth 1 to {y} at depth {z}")
def by_depth(n, said):
    found = n.analysis("cutoffs")
    values = found.values[said.t.lower().replace(" ", "_")]
    return shows(said.x, values[0]) and shows(said.y, values[-1]) and found.cutoffs[-1] == number(said.z)


@claim("{t} by depth: [of these, ]<no one run|{a}> leads at depth 1<, and <none|{b}>| and| or> at depth {z}")
def leads_by_depth(n, said):
    def sole(place):
        values = {
            run: n.analysis("cutoffs", run).values[said.t.lower().replace(" ", "_")][place] for run in n.among(said)
        }
        best = [run for run, own in values.items() if level(own, max(values.values()))]
        return None if best[1:] else best[0]

    return (sole(0), sole(-1)) == (said.a, said.b if ", and" in said.text else said.a)


@claim("Against {b}[ on {m}], {a} wins {x} {t} and loses {y}")
def wins(n, said):
    record = n.analysis("query_record" if said.m else "example_record", said.a)
    gap = n(said.a, record.metric) - n(said.b, record.metric)
    net = sum(
        sign * count * sizes.mean
        for sign, count, sizes in ((1, record.won, record.win_sizes), (-1, record.lost, record.loss_sizes))
        if sizes
    )
    adds_up = n.result.test_set.weighted or abs(net / n.result.test_set.rows - gap) < 1e-9
    return (record.won, record.lost) == (number(said.x), number(said.y)) and adds_up


@claim("{a} gets {x}[ to {y}] on {z} of the examples")
def usual_mark(n, said):
    spread = n.analysis("mark_spread", said.a)
    return shows(said.z, spread.shares[spread.starts.index(number(said.x))])
