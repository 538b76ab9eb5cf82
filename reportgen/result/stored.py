"""Opening what an earlier build stored."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from reportgen.errors import InputError
from reportgen.result.model import FORMAT_VERSION, Result

_NOT_COMPARED = re.compile("so there is nothing to compare|has no such value to compare|so it is not judged")


class NewerFormat(InputError):
    """A later version of reportgen wrote the file."""


def load(path: str | os.PathLike[str]) -> Result:
    """Read a `results.json`, or the one in the folder `path`."""
    file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    try:
        return Result.model_validate(_migrated(read_versioned(file, str(file), FORMAT_VERSION)))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(
            f"{file}, at {place}: {fault['msg'].lower()}.\nThe file is damaged; build it again."
        ) from error


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 told a gate that compared nothing only by its words."""
    if stored["format_version"] != 1:
        return stored
    gates = stored.get("gates")
    for gate in (gate for gate in (gates if isinstance(gates, list) else []) if isinstance(gate, dict)):
        gate["judged"] = not (gate.get("passed") and _NOT_COMPARED.search(str(gate.get("message"))))
    return stored | {"format_version": FORMAT_VERSION}


def read_versioned(file: Path, name: str, newest: int) -> dict[str, Any]:
    """The JSON object in a file whose `format_version` this release knows."""
    try:
        stored = from_json(file.read_bytes().removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except OSError as error:
        raise InputError(f"{name}: cannot read this file ({error.strerror}).\nCheck the path.") from error
    except ValueError as error:
        raise InputError(f"{name}: this is not whole JSON ({error}).\nRestore or rebuild it.") from error
    if not isinstance(stored, dict) or not isinstance(version := stored.get("format_version"), int):
        raise InputError(f"{name}: reportgen did not write this file (it has no format_version).")
    if version > newest:
        raise NewerFormat(
            f"{name}: a newer reportgen wrote this file, in format version {version}; this one reads up "
            f"to version {newest}.\nUpgrade reportgen."
        )
    return stored
