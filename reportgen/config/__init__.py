"""From a YAML file or a dict to a checked Job."""

from reportgen.config.job import Job, Problems, RunSpec, Source
from reportgen.config.keys import Config, Gate, ReadOptions, SliceSpec

__all__ = ["Config", "Gate", "Job", "Problems", "ReadOptions", "RunSpec", "SliceSpec", "Source"]
