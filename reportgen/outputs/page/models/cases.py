"""The cases that each run loses, wins and does worst on."""

from typing import NamedTuple

from reportgen.common.wording import amount, counted, plural
from reportgen.outputs.page.view import View
from reportgen.result.analyses import LONGEST_TEXT, Case, Cases, QueryRecord


class Table(NamedTuple):
    name: str
    heading: str
    cases: list[Case]
    has_about: bool
    has_baseline: bool


class Run(NamedTuple):
    name: str | None
    tables: list[Table]
    is_level: bool
    """Whether it was set against the baseline, and neither lost nor won a case."""


class Section(NamedTuple):
    heading: str | None
    figure: str | None
    """The name of the number under an answer."""
    runs: list[Run]
    is_compared: bool
    has_several_answers: bool
    has_cut_lists: bool
    has_cut_texts: bool
    has_edits: bool
    left_out: int


def describe(view: View) -> Section | None:
    every_run = view.find(Cases, whole=True)
    if not view.pairs_cases:
        unpaired = (listing.model_copy(update={"lost": [], "won": [], "counts": None}) for listing in every_run)
        every_run = [listing for listing in unpaired if listing.worst]
    drawn = [listing for listing in every_run if listing.run in view.drawn]
    if not drawn:
        return None
    cases = [case for listing in drawn for case in (*listing.lost, *listing.won, *listing.worst)]
    answers = [answer for case in cases for answer in (case.answer, case.baseline) if answer]
    texts = [answer.text for answer in answers] + [case.about for case in cases]
    is_compared = any(listing.counts for listing in drawn)
    most = view.result.config.get("examples")
    records = view.find(QueryRecord)
    return Section(
        heading=f"Which {plural(view.result.test_set.unit)} changed" if is_compared else view.traits.cases_worst,
        figure=view.result.lookup.label(records[0].metric, start=True) if records else view.traits.case_figure,
        runs=[_describe_run(view, listing) for listing in drawn],
        is_compared=is_compared,
        has_several_answers=any(answer.of > 1 for answer in answers),
        has_cut_lists=any(
            sum(listing.counts or ()) > len(listing.lost) + len(listing.won) or len(listing.worst) == most
            for listing in drawn
        ),
        has_cut_texts=view.traits.cases_are_texts and any(len(text) == LONGEST_TEXT for text in texts if text),
        has_edits=any(answer.edits for answer in answers),
        left_out=len(every_run) - len(drawn),
    )


def _describe_run(view: View, listing: Cases) -> Run:
    def tabulate(title: str | None, cases: list[Case], total: int) -> Table:
        heading = f"{title}"
        if total:
            size = counted(total, view.result.test_set.unit)
            heading += f": {amount(len(cases))} of {size}" if total > len(cases) else f": {size}"
        has_about = any(case.about for case in cases)
        return Table(f"{title}: {listing.run}", heading, cases, has_about, cases[0].baseline is not None)

    lost, won = listing.counts or (0, 0)
    kinds = [
        (view.traits.cases_lost, listing.lost, lost),
        (view.traits.cases_won, listing.won, won),
        (view.traits.cases_worst, listing.worst, 0),
    ]
    tables = [tabulate(title, cases, total) for title, cases, total in kinds if cases]
    return Run(listing.run, tables, is_level=bool(listing.counts) and not listing.lost and not listing.won)
