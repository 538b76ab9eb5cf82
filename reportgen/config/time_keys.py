"""The `time` key."""

from datetime import date
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from reportgen import limits
from reportgen.common.periods import Calendar, Every
from reportgen.config.key_types import Keys, Text

_Periods = Annotated[int, Field(le=limits.PERIODS)]


class Time(Keys):
    """Follows the runs period by period, and makes the report about the recent ones."""

    column: Text
    """When each row was predicted."""
    every: Every = "day"
    recent: Annotated[_Periods, Field(ge=1)] = 7
    """The report is about this many of the latest complete periods."""
    last: Annotated[_Periods, Field(ge=1)] = 90
    """The trend shows this many periods."""
    wait: Annotated[_Periods, Field(ge=0)] = 0
    """A period is not complete until this many more have ended, since its labels come late."""
    zone: str = "UTC"
    """Where a day starts, and the zone of times that state none, such as Europe/Paris."""
    day_first: bool | None = None
    """Whether 03/02/2026 is in February. It is needed only if no date in the file shows that."""
    as_of: date | None = None
    """For a log that has ended: the date to count back from, in place of the build's."""

    @model_validator(mode="before")
    @classmethod
    def _bare_column(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value

    @field_validator("zone")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("is not a known time zone, such as UTC, Europe/Paris or America/New_York") from None
        return name

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.every, self.zone)

    @property
    def span(self) -> int:
        """How many periods are read: those of the trend, and at least enough to hold the recent ones."""
        return max(self.last, self.recent + self.wait + 1)
