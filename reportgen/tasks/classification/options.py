"""The config keys that classification adds to those of `per_class`."""

from reportgen.config import Options
from reportgen.config.keys import Text
from reportgen.tasks.per_class.options import PerClassConfig, PerClassRun, ScoreColumns


class ClassificationRun(PerClassRun):
    score_class: Text | None = None


class ClassificationConfig(PerClassConfig):
    score_class: Text | None = None
    """The class that a high score points to."""


OPTIONS = Options(ClassificationConfig, ClassificationRun, ScoreColumns)
