"""How many cases each run wins and loses against the baseline."""

from typing import NamedTuple

from reportgen.outputs.page.view import View
from reportgen.result.analyses import WinsAndLosses


class Section(NamedTuple):
    records: list[WinsAndLosses]
    sizes_vary: bool
    is_by_whole_points: bool


def describe(view: View) -> Section:
    records = view.find(WinsAndLosses) if view.pairs_cases else []
    margins = [sizes for record in records for sizes in (record.win_sizes, record.loss_sizes) if sizes]
    sizes_vary = any(sizes.mean != 1 or sizes.largest != 1 for sizes in margins)
    return Section(records, sizes_vary, is_by_whole_points=bool(margins) and not sizes_vary)
