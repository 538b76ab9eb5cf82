"""One true number and one predicted number per row, unless each row is a quantile."""

from reportgen.config import Options, PredictionColumn
from reportgen.config.key_types import Text
from reportgen.read.layout import NumberLayout
from reportgen.read.table import Table
from reportgen.sources.job import RunSpec
from reportgen.tasks.other_tasks import refuse_quantiles


class RegressionColumns(PredictionColumn):
    quantile: Text | None = None
    """The level of each row's quantile, in a file with a row per quantile. Under regression, it can only be null."""


OPTIONS = Options(columns=RegressionColumns)


class RegressionLayout(NumberLayout):
    def open_rows(self, run: RunSpec) -> Table:
        table = self.row_filter.open(run.source, run)
        if run.columns.get("quantile"):
            raise self.job.fault(("columns", "quantile"), "regression takes no quantiles.\nSet `task: forecast`.")
        if "quantile" not in run.columns:
            refuse_quantiles(table)
        return self.looked_into(table)
