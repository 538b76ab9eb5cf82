"""From a YAML file or a dict to a checked Job."""

from reportgen.config.job import FOLD, Job, Problems, RunSpec, Source
from reportgen.config.keys import Config, Gate, ReadOptions, SliceSpec
from reportgen.config.options import Options, PredictionColumn
from reportgen.config.yaml_document import KeyPath
