"""A build's identity, which is the same for the same release, config and inputs."""

import hashlib
import json

from reportgen.measure.evaluation import Evaluation
from reportgen.sources.plan import BuildPlan
from reportgen.version import __version__

_WITHOUT_BEARING = ("output", "outputs", "email", "history")
_DIGITS = 12


def build_id_of(plan: BuildPlan, evaluation: Evaluation) -> str:
    """Hash all that bears on the outcome, but the history. Where an input has no file to hash, its sums stand in."""
    recorded = plan.recorded(evaluation.lineup.config)
    config = {key: value for key, value in recorded.items() if key not in _WITHOUT_BEARING}
    if evaluation.sets:
        of_sets = [build_id_of(plan, of_set) for of_set in evaluation.sets.values()]
        return hashlib.sha256(json.dumps([config, *of_sets], sort_keys=True).encode()).hexdigest()[:_DIGITS]

    infos = evaluation.infos.values()
    runs = [(run.name, run.params, *run.trainings, *(file.sha256 for file in run.side_files)) for run in infos]
    file_hashes = [file.sha256 for file in (evaluation.test_set.input, *(run.input for run in infos)) if file]
    known = [__version__, config, evaluation.lineup.names, runs, file_hashes, evaluation.test_set.fingerprint]
    known += [build_id_of(plan, earlier) for earlier in evaluation.earlier.values()]
    known += [
        repr([run.date, run.author, run.commit, run.tags]) for run in infos if run.date or run.commit or run.author
    ]
    if evaluation.timeline:  # the same files say something else on another day
        known.append(evaluation.timeline.model_dump_json(include={"periods", "complete", "halt", "stopped"}))
    digest = hashlib.sha256(json.dumps([*known, *_values_from_no_file(evaluation)], sort_keys=True).encode())
    if None in file_hashes:
        for run in evaluation.tallies.values():
            for tally in filter(None, (run.whole, run.sliced)):
                digest.update(b"".join([repr(tally.parts).encode(), *(sums.tobytes() for sums in tally.sums.values())]))
    return digest.hexdigest()[:_DIGITS]


def _values_from_no_file(evaluation: Evaluation) -> list[list[float | None]]:
    """A tracker's numbers and a Python function can change while every hashed file stays the same."""
    logged = [info.name for info in evaluation.lookup.info.values() if info.is_logged]
    functions = [entry.name for entry in evaluation.lineup.config.metrics if entry.function]
    return [evaluation.values(evaluation.runs, name) for name in (*logged, *functions)]
