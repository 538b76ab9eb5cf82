"""A classifier's errors: its confusion matrices, and what it fixes and breaks."""

from typing import NamedTuple

from reportgen.common.wording import amount, counted, percent
from reportgen.outputs.page import claims, per_class
from reportgen.outputs.page.models.charts import Chart
from reportgen.outputs.page.models.phrases import agree, of_these, who
from reportgen.outputs.page.view import View
from reportgen.result.analyses import Confusion, Disagreement, HardRows, Mistake, Mistakes

MOST_MATRICES = 6


class Tile(NamedTuple):
    """A cell of a confusion matrix, with the total of its row."""

    size: float
    total: float
    tone: str

    @property
    def share(self) -> float:
        return self.size / self.total if self.total else 0

    @property
    def rate(self) -> str:
        return percent(self.share) if self.total else "–"

    @property
    def exact(self) -> str:
        return str(int(self.size)) if self.size == round(self.size) else f"{self.size:.6g}"


class TwoByTwo(NamedTuple):
    run: str
    tp: Tile
    fn: Tile
    fp: Tile
    tn: Tile


class FullMatrix(NamedTuple):
    run: str | None
    classes: list[str]
    rows: list[list[Tile]]
    is_dense: bool
    is_numbered: bool
    has_other: bool


class Changes(NamedTuple):
    title: str
    runs: list[str | None]
    rows: list[tuple[Disagreement, Disagreement]]
    """Over all classes, and within the positive one."""
    hard_rows: str


class Section(NamedTuple):
    negative: str
    predicting: list[str]
    matrices: list[TwoByTwo]
    full_matrices: list[FullMatrix]
    chart: Chart | None
    charted_runs: list[str]
    changes: Changes | None
    mistakes: dict[str | None, list[Mistake]]


def describe(view: View) -> Section | None:
    counts = {run: found for run in view.runs if (found := per_class.counts_of(view, run))}
    if not counts:
        return None
    classes = [info.name for info in view.result.test_set.classes]
    confusions = view.find_drawn(Confusion, whole=True)
    is_binary = len(classes) == 2 and bool(view.find(Confusion, whole=True))
    # Only the first few matrices are unfolded, and the baseline's and the pick's must be among them.
    leading = [line.run for line in view.board.abridged(MOST_MATRICES) if line.role != "trivial"]
    with_roles_first = dict.fromkeys([*leading, *view.detailed])
    return Section(
        negative=next(name for name in classes if name != view.positive) if is_binary else f"not {view.positive}",
        predicting=list(counts),
        matrices=[_tile_counts(run, counts[run]) for run in with_roles_first if run in counts],
        full_matrices=[_tile_confusion(confusion) for confusion in confusions if confusion.cells and not is_binary],
        chart=_chart_precision_and_recall(view),
        charted_runs=[run for run in view.drawn if run in counts],
        changes=_describe_changes(view, all_predict=len(counts) == len(view.runs)),
        mistakes={mistakes.run: mistakes.rows for mistakes in view.find(Mistakes, whole=True) if mistakes.rows},
    )


def _tile_counts(run: str, counts: per_class.Counts) -> TwoByTwo:
    negatives = counts.fp + counts.tn
    return TwoByTwo(
        run,
        tp=Tile(counts.tp, counts.positives, "right"),
        fn=Tile(counts.fn, counts.positives, "wrong"),
        fp=Tile(counts.fp, negatives, "wrong"),
        tn=Tile(counts.tn, negatives, "right"),
    )


def _tile_confusion(confusion: Confusion) -> FullMatrix:
    rows = []
    for truth, counts in enumerate(confusion.cells):
        total = sum(counts)
        tiles = [Tile(count, total, "wrong" if count else "none") for count in counts]
        tiles[truth] = Tile(counts[truth], total, "right")
        rows.append(tiles)
    classes = confusion.classes
    is_dense = len(classes) > 14
    room_for_names = 3 if is_dense else 7 if len(classes) > 6 else 12
    is_numbered = max(map(len, classes)) > room_for_names
    return FullMatrix(confusion.run, classes, rows, is_dense, is_numbered, has_other=len(rows[0]) > len(classes))


def _chart_precision_and_recall(view: View) -> Chart | None:
    precise = claims.lead_on(view, "precision")
    thorough = claims.lead_on(view, "recall")
    if precise is None or thorough is None:
        return None
    both = claims.unbeaten(precise, thorough)
    if thorough.among == 1:
        title = f"{who(thorough.names)} catches {percent(thorough.value)}, and {percent(precise.value)} of its flags are right"
    elif both and precise.is_sole and thorough.is_sole:
        title = f"{of_these(view)}{who(both)} is ahead on both precision and recall"
    elif both:
        title = f"{of_these(view)}{who(both, 'is', 'are')} unbeaten on precision and on recall"
    else:
        flags = who(precise.names, "flags", "flag")
        title = f"{of_these(view)}{flags} most precisely; {who(thorough.names, 'catches', 'catch')} most"
    return Chart(
        "precisionRecall",
        title,
        "Up and to the right is better. Along each grey line, F1 is the same.",
        subject="Precision against recall",
    )


def _describe_changes(view: View, all_predict: bool) -> Changes | None:
    overall = view.find(Disagreement, whole=True)
    if not overall or not view.pairs_cases:
        return None
    best = overall[0]
    breaks = f"{amount(best.breaks)} new {agree(best.breaks, 'one', 'ones')}"
    pairs = zip(overall, view.find(Disagreement), strict=False)
    return Changes(
        title=f"“{best.run}” fixes {amount(best.fixes)} of the {view.board.against}’s mistakes, and makes {breaks}",
        runs=[change.run for change in overall],
        rows=[(change, in_class) for change, in_class in pairs if change.run in view.detailed],
        hard_rows=_word_hard_rows(view, all_predict),
    )


def _word_hard_rows(view: View, all_predict: bool) -> str:
    hard = next(iter(view.find(HardRows, whole=True)), None)
    if hard is None or not hard.count:
        return ""
    subject = "Every training of every run" if view.result.repeats else "Every run"
    if not all_predict:
        subject += " that predicts"
    return f"{subject} is wrong on {counted(hard.count, 'row')} ({percent(hard.count / hard.of)})."
