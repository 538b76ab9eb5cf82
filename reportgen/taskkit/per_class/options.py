"""The config keys of the tasks that have classes."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from reportgen.config import Config, KeyPath, PredictionColumn
from reportgen.config.key_types import Keys, Text, Texts, several
from reportgen.config.keys import Run
from reportgen.sources.job import Job, RunSpec

Fraction = Annotated[float, Field(gt=0, le=1)]
Beta = Annotated[float, Field(ge=0.001, le=1000)]


class ScoreColumns(PredictionColumn):
    score: Text | None = None
    scores: Annotated[dict[Text, Text], Field(min_length=1)] | None = None
    """A score column per class."""

    @model_validator(mode="after")
    def _one_kind_of_score(self) -> Self:
        if self.score and self.scores:
            raise ValueError("takes `score` or `scores`, not both")
        return self

    def overridden_by(self, of_run: Self) -> dict[str, Any]:
        replaced = {"score", "scores"} if of_run.model_fields_set & {"score", "scores"} else set()
        return {role: column for role, column in self.given().items() if role not in replaced} | of_run.given()


class Cost(Keys):
    fp: Annotated[float, Field(ge=0, le=1e30)]
    """What a false alarm costs."""
    fn: Annotated[float, Field(ge=0, le=1e30)]
    """What a miss costs."""


class Targets(Keys):
    """The precision and the recall that tuned thresholds must reach."""

    precision: Fraction = 0.9
    recall: Fraction = 0.9


class PerClassRun(Run):
    threshold: float | None = None
    """A score at or above this predicts `score_class`."""
    class_order: Texts | None = None

    def qualifier(self) -> str | None:
        return None if self.threshold is None else f"at {self.threshold:g}"


class ClassConfig(Config):
    labels: dict[Text, Text] = {}
    """Renames or merges classes; every other key uses the new names."""
    positive: Texts | None = None
    """One class or several; by default every class, rarest first."""


class PerClassConfig(ClassConfig):
    class_order: Texts | None = None
    """The classes that the places in a list of probabilities stand for."""
    betas: Annotated[list[Beta], Field(max_length=20), BeforeValidator(several)] = []
    costs: dict[Text, Cost] = {}
    targets: Targets = Field(default_factory=Targets)


def inherited(job: Job, run: RunSpec, name: str) -> tuple[Any, KeyPath]:
    """Give the value of a key that a run's entry may override, and where it stands in the config."""
    if of_run := getattr(run.entry, name):
        return of_run, (*run.key, name)
    return getattr(job.config, name), (name,)
