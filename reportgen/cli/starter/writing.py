"""Writing a drafted config as commented YAML, with its schema for editors."""

import json
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from reportgen import tasks
from reportgen.cli.starter.baseline import named_like_a_baseline
from reportgen.common.addresses import is_url
from reportgen.common.wording import as_yaml, listed, one_line
from reportgen.config.schema import config_schema
from reportgen.outputs.atomic_write import replace_files
from reportgen.outputs.page.environment import template_folder
from reportgen.result import Result
from reportgen.sources.draft import Draft
from reportgen.stores.clients import STORES
from reportgen.stores.places import is_taken, locate, relative_path

SCHEMA_FILE = "reportgen.schema.json"
_PATH_KEYS = ("truth", "predictions", "each", "repeats", "folders", "table", "storage", "tracking_uri")
_SQLITE = "sqlite:///"


def write_config(path: Path, draft: Draft, result: Result | None, refusal: str | None, timed_by: str | None) -> None:
    """`result` is what the config gives, or else `refusal` says why it gives none. `timed_by` is a column of times."""
    environment = Environment(
        trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined, keep_trailing_newline=True
    )
    environment.filters |= {"yaml": as_yaml, "line": one_line}
    template = environment.from_string((template_folder() / "starter.yaml").read_text("utf-8"))
    text = template.render(
        config=_seen_from(path.parent, draft.config),
        result=result,
        baseline=_likely_baseline(result) if result else None,
        refusal=(refusal or "").splitlines(),
        timed_by=timed_by,
        doubts=draft.doubts,
        left_out=list(sentences_on_left_out(draft, most=50)),
        schema=SCHEMA_FILE,
    )
    files = {path: [text.encode()]}
    if not is_taken(path.with_name(SCHEMA_FILE)):
        files[path.with_name(SCHEMA_FILE)] = [json.dumps(config_schema(tasks), indent=2).encode()]
    replace_files(files, is_ours=lambda _: False)


def _likely_baseline(result: Result) -> str | None:
    """A run without predictions is no baseline for those that have them.

    Nor is a dated one: a later run would take over its name, and with it a baseline's exemption from the gates.
    """
    rankable = [run for run in result.current_runs if run.input or not result.has_predictions]
    return named_like_a_baseline([run.name for run in rankable if not run.date])


def sentences_on_left_out(draft: Draft, most: int = 6) -> Iterator[str]:
    for why, things in draft.left_out.items():
        yield f"Left out, since {why}: {listed(things, most)}."


def _path_keys_of(keys: dict[str, Any]) -> Collection[str]:
    """Under `folders`, the other paths start in each folder. Logs start beside their predictions, if there are any."""
    if "folders" in keys:
        return ["folders"]
    return ["logged"] if list(keys) == ["logged"] else _PATH_KEYS


def _seen_from(folder: Path, value: Any, is_path: bool = False) -> Any:
    """Make the config's paths, which start from the working folder, start from the config's."""
    if isinstance(value, dict):
        path_keys = _path_keys_of(value)
        return {
            key: item if key in ("columns", "where") else _seen_from(folder, item, key in path_keys)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(partial(_seen_from, folder, is_path=is_path), value))
    if is_path and value.startswith(_SQLITE):
        return _SQLITE + _seen_from(folder, value.removeprefix(_SQLITE), is_path)
    if is_path and is_url(value):
        return str(locate(value)) if value.partition(":")[0] in STORES else value
    if not is_path or Path(value).is_absolute():
        return value
    return relative_path(Path(value), folder) or Path(value).absolute().as_posix()
