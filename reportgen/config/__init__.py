"""From a YAML file or a dict to a checked Job."""

from reportgen.config.job import Job, Problems, RunSpec, Source
from reportgen.config.load import ConfigSource, load_config, load_job
from reportgen.config.model import Config, Gate, ReadOptions, SliceSpec

__all__ = [
    "Config",
    "ConfigSource",
    "Gate",
    "Job",
    "Problems",
    "ReadOptions",
    "RunSpec",
    "SliceSpec",
    "Source",
    "load_config",
    "load_job",
]
