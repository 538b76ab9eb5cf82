"""The config keys that classification adds to those of `per_class`."""

from typing import Annotated

from reportgen.config import Options
from reportgen.config.keys import Before, Text
from reportgen.tasks.per_class.options import PerClassConfig, PerClassRun, ScoreColumns


class ClassificationRun(PerClassRun):
    score_class: Annotated[Text | None, Before("class_order")] = None


class ClassificationConfig(PerClassConfig):
    score_class: Annotated[Text | None, Before("class_order")] = None
    """The class that a high score points to."""


OPTIONS = Options(ClassificationConfig, ClassificationRun, ScoreColumns)
