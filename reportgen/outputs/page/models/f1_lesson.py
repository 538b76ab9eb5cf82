"""The guide's lesson on F1, worked with the counts of the run that leads on it."""

import math
from typing import NamedTuple

from reportgen.common.wording import amount, percent
from reportgen.outputs.page import claims, per_class
from reportgen.outputs.page.environment import format_number
from reportgen.outputs.page.models.phrases import agree
from reportgen.outputs.page.view import View


class Node(NamedTuple):
    """A box in the diagram of which counts feed which metrics."""

    name: str
    label: str
    x: int
    y: int
    sources: tuple[str, ...] = ()
    is_lit: bool = True

    @property
    def paths_in(self) -> list[str]:
        starts = [_NODES[source] for source in self.sources]
        end = f"{self.x} {self.y - 55} {self.x} {self.y - 24}"
        return [f"M{start.x} {start.y + 24}C{start.x} {start.y + 55} {end}" for start in starts]


_NODES = {
    node.name: node
    for node in (
        Node("fp", "False alarms", 50, 30),
        Node("tp", "Caught", 150, 30),
        Node("fn", "Missed", 250, 30),
        Node("tn", "Left alone", 350, 30, is_lit=False),
        Node("precision", "Precision", 50, 140, ("tp", "fp")),
        Node("recall", "Recall", 150, 140, ("tp", "fn")),
        Node("specificity", "Specificity", 250, 140, ("fp", "tn"), is_lit=False),
        Node("accuracy", "Accuracy", 350, 140, ("tp", "fp", "fn", "tn"), is_lit=False),
        Node("f1", "F1", 100, 232, ("precision", "recall")),
    )
}
_BETAS = {0.5: "false alarms matter more", 1: "both matter alike: F1", 2: "misses matter more"}


class Means(NamedTuple):
    name: str
    precision: float
    recall: float
    arithmetic: float
    geometric: float
    harmonic: float


class Beta(NamedTuple):
    beta: float
    when: str
    weight: float
    score: float


class Balance(NamedTuple):
    balance: str
    is_measured: bool
    accuracy: float
    f1: float
    flipped_f1: float


class Lesson(NamedTuple):
    run: str
    counts: per_class.Counts
    is_binary: bool
    is_over_trainings: bool
    are_right: str
    never_reach: str
    nodes: list[Node]
    figures: dict[str, str]
    means: list[Means]
    ceiling: float
    betas: list[Beta]
    balances: list[Balance]


def describe(view: View) -> Lesson | None:
    lead = claims.lead_on(view, "f1", view.runs)
    if lead is None:
        return None
    run = lead.names[0]
    counts = per_class.counts_of(view, run)
    if counts is None or not counts.tp or not counts.fp + counts.tn:
        return None
    is_binary = "accuracy" in view.result.lookup.info and len(view.result.test_set.classes) == 2
    figures = {name: view.cell(run, name).text for name in _NODES if is_binary or name != "accuracy"}
    figures.setdefault("accuracy", format_number(counts.accuracy))
    return Lesson(
        run=run,
        counts=counts,
        is_binary=is_binary,
        is_over_trainings=bool(view.result.over_trainings(run, "f1", view.positive)),
        are_right=f"{amount(counts.tp)} {agree(counts.tp, 'is', 'are')} right",
        never_reach=agree(counts.tn, "never reaches", "never reach"),
        nodes=list(_NODES.values()),
        figures=figures,
        means=[
            _take_means(run, counts.precision, counts.recall),
            _take_means("A run that flags everything", counts.prevalence, 1.0),
            _take_means("An extreme case", 0.01, 1.0),
        ],
        ceiling=_f_beta(counts.precision, 1),
        betas=[
            Beta(beta, when, 1 / (1 + beta**2), _f_beta(counts.precision, counts.recall, beta))
            for beta, when in _BETAS.items()
        ],
        balances=[
            Balance(f"{percent(share)} / {percent(1 - share)}", share == counts.prevalence, *counts.at_balance(share))
            for share in sorted({0.1, 0.5, 0.9, counts.prevalence})
        ],
    )


def _take_means(name: str, precision: float, recall: float) -> Means:
    return Means(
        name, precision, recall, (precision + recall) / 2, math.sqrt(precision * recall), _f_beta(precision, recall)
    )


def _f_beta(precision: float, recall: float, beta: float = 1.0) -> float:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
