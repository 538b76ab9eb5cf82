"""Naming runs after their files, as briefly as still tells them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from reportgen.common.addresses import without_secrets
from reportgen.config.keys import Run

_ENDINGS = re.compile(
    r"(\.(csv|tsv|txt|dat|gz|zstd?|parquet|pq|arrow|feather|ipc|\w*jsonl?|xls\w?|ods|np[yz]|eval|conll\w*|iob2?))+$",
    re.I,
)
_MOST_CHOICES = 10


def without_ending(name: str) -> str:
    return _ENDINGS.sub("", name)


def names_from(path: PurePath | str, folder: Path) -> list[str]:
    """List what a run could be called: its file's name, then its folders' names, then ever more of the path."""
    path = PurePath(path) if isinstance(path, str) else path
    is_inside = path.is_relative_to(folder)
    parts = (path.relative_to(folder) if is_inside else PurePath(without_secrets(path.as_posix()))).parts
    steps = [step for step in parts if not set(step) & set("*?") and step not in ("..", "/")] or ["run"]
    stems = [*steps[:-1], without_ending(steps[-1]) or steps[-1]]
    return [*reversed(stems[-4:]), "/".join(stems[-2:]), "/".join(stems[-3:]), steps[-1]]


def prefixed(entry: Run, names: list[str]) -> list[str]:
    """The `name` of an entry that finds several runs stands before each one's own."""
    return [f"{entry.name} {name}" for name in names] if entry.name else names


def distinct_names(choices_by_run: Sequence[Sequence[str]]) -> list[str]:
    """Give each run its first choice. Runs that would share that get the first choice which tells them all apart."""
    names = [choices[0] for choices in choices_by_run]
    runs_by_name = defaultdict(list)
    for run, name in enumerate(names):
        runs_by_name[name].append(run)
    for shared_name, clashing in runs_by_name.items():
        if len(clashing) == 1:
            continue
        taken = set(names) - {shared_name}
        for depth in range(1, _MOST_CHOICES):
            tried = [choices_by_run[run][min(depth, len(choices_by_run[run]) - 1)] for run in clashing]
            if len(set(tried) - taken) == len(clashing):
                for run, name in zip(clashing, tried, strict=True):
                    names[run] = name
                break
        else:
            _name_one_by_one(names, {run: choices_by_run[run] for run in clashing})
    return names


def _name_one_by_one(names: list[str], choices_by_run: Mapping[int, Sequence[str]]) -> None:
    """Give each of these runs its first choice that none of the others has among theirs, if there is one."""
    runs_by_choice = Counter(choice for choices in choices_by_run.values() for choice in set(choices))
    taken = set(names)
    for run, choices in choices_by_run.items():
        names[run] = next(
            (choice for choice in choices if runs_by_choice[choice] == 1 and choice not in taken), names[run]
        )
