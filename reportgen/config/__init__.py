"""From a YAML file or a dict to a checked Job."""

from reportgen.config.job import FOLD, Job, Problems, RunSpec, Source
from reportgen.config.keys import Config, Gate, ReadOptions
from reportgen.config.options import Options, PredictionColumn
from reportgen.config.slice_keys import SliceColumn, SliceSpec
from reportgen.config.yaml_document import KeyPath
