"""The config keys that multi-label adds to those of `per_class`."""

from typing import Annotated

from reportgen.config import Options
from reportgen.config.keys import Before, Text
from reportgen.tasks.per_class.options import PerClassConfig, PerClassRun, ScoreColumns


class MultilabelRun(PerClassRun):
    thresholds: Annotated[dict[Text, float], Before("columns")] = {}
    """Multi-label: a threshold per label."""


OPTIONS = Options(PerClassConfig, MultilabelRun, ScoreColumns)
