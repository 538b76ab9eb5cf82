"""The `.wandb` file of a Weights & Biases run, through wandb's own reader. An offline run keeps nothing elsewhere."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from reportgen.common.wording import one_line, shortened
from reportgen.errors import InputError, how_to_install
from reportgen.sources.source import SidePath
from reportgen.stores.places import on_this_machine

ENDING = ".wandb"


class Overview(NamedTuple):
    name: str | None
    config: dict[str, Any]
    summary: dict[str, Any]
    has_finished: bool


def overview_of(file: SidePath) -> Overview:
    found = json.loads(_inspect(file, "--summary") or b"{}")
    if not found.get("run_id"):
        raise InputError(f"{file.name}: this holds no run of Weights & Biases, or was cut off.\nCopy it again.")
    has_finished = found.get("state") == "finished"
    return Overview(found.get("name") or None, found.get("config") or {}, found.get("summary") or {}, has_finished)


def history_of(file: SidePath) -> Iterator[dict[str, Any]]:
    """Yield what was logged at each step, without images, tables and the like."""
    for line in _inspect(file).splitlines():
        if b'"type":"history"' in line[:60]:
            logged = json.loads(line)["history"].get("item") or {}
            media = tuple(name.removesuffix("_type") for name in logged if name.endswith("._type"))
            yield {name: value for name, value in logged.items() if not name.startswith(media)}


def _inspect(file: SidePath, *options: str) -> bytes:
    """Run what `wandb leet inspect` runs, without starting Python again for each file, and with its telemetry off."""
    try:
        from wandb.util import get_core_path
    except ImportError:
        fix = how_to_install("wandb")
        raise InputError(f"{file.name}: reading this takes wandb, which is not installed.\n{fix}") from None
    path = on_this_machine(file.path).absolute()
    command = [get_core_path(), "leet", "inspect", "--no-observability", "--json", *options]
    command += ["--run-file", str(path), str(path.parent.parent)]
    with tempfile.TemporaryDirectory(prefix="reportgen-") as scratch:
        done = subprocess.run(command, cwd=scratch, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        cause = shortened(one_line(done.stderr.decode(errors="replace").replace(str(path), file.name)), 200)
        raise InputError(f"{file.name}: wandb could not read this ({cause}).\nCopy it again, or upgrade wandb.")
    return done.stdout
