"""TensorBoard's event files, through its own library."""

import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np

from reportgen.errors import InputError, how_to_install
from reportgen.read.logs.series import Logs, Series, is_measured, trains_anew
from reportgen.read.table import damaged
from reportgen.sources.source import SidePath
from reportgen.stores.places import on_this_machine

_FRAME_BYTES = 16  # around each record: its length, and two checksums
_LIGHTNINGS_PLACEHOLDER = ("hp_metric", -1)

_Points = dict[str, list[tuple[int, float]]]
"""Each tag's steps and values."""


def read(files: Sequence[SidePath]) -> Logs:
    """Join the files of one folder, oldest first.

    A restart replaces the steps that it does again. What it does not log at all is of an older model, and is dropped.
    """
    points: _Points = {}
    for file in files:
        newer, first_step = _points_in(file)
        if trains_anew(_as_logs(points), _as_logs(newer)):
            points = {tag: of_tag for tag, of_tag in points.items() if tag in newer}
        for tag, of_tag in points.items():
            _purge(of_tag, min(first_step, newer[tag][0][0] if tag in newer else math.inf))
        for tag, of_tag in newer.items():
            points.setdefault(tag, []).extend(of_tag)
    return _as_logs(points)


def _points_in(file: SidePath) -> tuple[_Points, float]:
    """Give a file's points, and the step from which it marks earlier files' as purged."""
    points: _Points = defaultdict(list)
    first_step = math.inf
    for event in _events(file):
        if event.session_log.status == event.session_log.START:
            first_step = min(first_step, event.step)
            for of_tag in points.values():
                _purge(of_tag, event.step)
        for tag, value in _scalars(event, points):
            points[tag].append((event.step, value))
    return {tag: of_tag for tag, of_tag in points.items() if of_tag and is_measured(tag)}, first_step


def _as_logs(points: _Points) -> Logs:
    return {tag: Series(*np.array(of_tag).T) for tag, of_tag in points.items() if of_tag}


def _purge(points: list[tuple[int, float]], first_step: float) -> None:
    points[:] = [point for point in points if point[0] < first_step]


def _events(file: SidePath) -> Iterator[Any]:
    try:
        from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        fix = how_to_install("tensorboard")
        raise InputError(f"{file.name}: reading this takes TensorBoard, which is not installed.\n{fix}") from None
    size = 0
    for record in RawEventFileLoader(str(on_this_machine(file.path).absolute())).Load():
        size += len(record) + _FRAME_BYTES
        yield Event.FromString(record)
    if size < file.path.stat().st_size:  # the library stops at a bad record without a word
        raise damaged(file.name, "event file", ValueError(f"only its first {size:,} bytes can be read"))


def _scalars(event: Any, known_tags: Container[str]) -> Iterator[tuple[str, float]]:
    """Only a tag's first tensor in a file says that it is a scalar."""
    for value in event.summary.value:
        if value.HasField("simple_value"):
            number = value.simple_value
        elif value.HasField("tensor") and (
            value.tag in known_tags or value.metadata.plugin_data.plugin_name == "scalars"
        ):
            from tensorboard.util.tensor_util import make_ndarray

            number = make_ndarray(value.tensor).item()
        else:
            continue
        if (value.tag, number) != _LIGHTNINGS_PLACEHOLDER:
            yield value.tag, number
