"""The config as the results record it: resolved, and safe to forward."""

from datetime import date
from pathlib import Path, PurePath
from typing import Any

from reportgen.common.addresses import without_secrets
from reportgen.common.hiding import hide, hide_tag
from reportgen.config import paths
from reportgen.config.key_types import Keys, Query
from reportgen.config.keys import Columns, Config, Run
from reportgen.config.query_text import as_shown
from reportgen.config.time_keys import Time

_PATH_KEYS = {"truth", "predictions", "each", "repeats", "folders", "path", "history", "output", "logo", "templates"}
_ADDRESSES = {"tracking_uri", "storage", "to", "sender"}


def recorded(config: Config, folder: Path, day: date) -> dict[str, Any]:
    """Give what the user set, after `extends` and `--set`. Variables are filled in paths and nowhere else."""

    def plain(value: Any) -> Any:
        if isinstance(value, Keys):
            return {key: of_key(value, key, item) for key, item in value.given().items() if key not in _ADDRESSES}
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list) else value

    def of_key(keys: Keys, key: str, value: Any) -> Any:
        if key in _PATH_KEYS and not isinstance(keys, Columns):
            return path(value)
        if isinstance(keys, Time) and isinstance(value, date):
            return value.isoformat()
        if key == "function":
            return getattr(getattr(value, "func", value), "__name__", type(value).__name__)
        if key in ("params", "logged"):
            return side_input(value)
        if isinstance(keys, Run) and key == "tags":
            return [hide_tag(tag, config.page.params_in_full) for tag in value]
        is_free_text = key == "filter" or (isinstance(keys, Run) and key == "tested_on")
        return hide(value) if is_free_text else plain(value)

    def side_input(value: Any) -> Any:
        if isinstance(value, list):
            return [side_input(item) for item in value]
        return hide(value, in_full=config.page.params_in_full) if isinstance(value, dict) else path(value)

    def path(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(path, value))
        if isinstance(value, Query):
            return {"sql": as_shown(value.sql)}
        if not isinstance(value, str):
            return None if value is None else "(a data frame)"
        pieces = value.split(paths.TEST_SET) if config.test_sets else [value]
        text = without_secrets(paths.TEST_SET.join(paths.expand(piece, day) for piece in pieces))
        return paths.shown(text, folder) if PurePath(text).is_absolute() else text

    return dict(plain(config))
