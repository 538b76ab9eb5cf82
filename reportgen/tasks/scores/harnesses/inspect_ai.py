"""Inspect's logs: one JSON document, or an `.eval` zip with a header, a summary of each sample, and the samples."""

import io
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reportgen.common.wording import counted, listed, quoted
from reportgen.errors import InputError
from reportgen.read.table import Table
from reportgen.tasks.scores.harnesses.log import DATASET_QUESTION, as_fields, as_marking, as_marks, digest, table_of
from reportgen.tasks.scores.harnesses.origin import Origin, model_name, settings_that_matter

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # its members are packed with Zstandard

FORMAT = "Inspect log"
_HEADERS = ("header.json", "_journal/start.json")
_TOO_LONG = ("max_tokens", "model_length")
_MAY_NOT_COUNT = re.compile(rb'"stop_reason": ?"(max_tokens|model_length)"|"invalidation": ?\{')
_TRUNCATED = "(content truncated)"
_BEYOND_A_SUMMARY = ("input", "output", "invalidation", "attachments")
_USAGE = {
    "tokens": "total_tokens",
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cost": "total_cost",
}


def is_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]


def origin_of(path: Path, header: Mapping[str, Any]) -> Origin:
    spec = header["eval"]
    config = spec.get("config") or {}
    dataset = spec.get("dataset") or {}
    ids = dataset.get("sample_ids")
    rescored = re.search(r"-scored(?:-(\d+))?$", path.stem)
    return Origin(
        path=path,
        task=spec["task"],
        model=model_name(spec["model"]),
        time=datetime.fromisoformat(spec["created"]).astimezone(UTC),
        settings=settings_that_matter(_settings(header)),
        total=dataset.get("samples"),
        is_limited=bool(config.get("limit") or config.get("sample_id")),
        is_finished=header.get("status") == "success",
        ids=frozenset(map(str, ids)) if ids else None,
        rescorings=1 + int(rescored[1] or 0) if rescored else 0,
    )


def _settings(header: Mapping[str, Any]) -> dict[str, Any]:
    spec = header["eval"]
    plan = header.get("plan") or {}
    limits = {key: value for key, value in (spec.get("config") or {}).items() if key.endswith("_limit")}
    return {
        **(plan.get("config") or {}),
        **(spec.get("model_generate_config") or {}),
        **{key: spec.get(key) for key in ("model_args", "task_args", "solver", "solver_args", "model_base_url")},
        **limits,
        "model_roles": _roles(spec),
        "task_version": spec.get("task_version") or None,
        "plan": [[step.get("solver"), step.get("params")] for step in plan.get("steps") or ()],
    }


def header_of(file: Path | io.BytesIO) -> Any:
    """Read a log's header, or give None for any other zip. A log that is still being written has only its journal."""
    with zipfile.ZipFile(file) as log:
        return next((json.loads(log.read(name)) for name in _HEADERS if name in log.namelist()), None)


def read_zip(name: str, data: bytes) -> Table | None:
    if not is_log(header := header_of(io.BytesIO(data))):
        return None
    _require_finished(name, header)
    log = zipfile.ZipFile(io.BytesIO(data))
    summaries = json.loads(log.read("summaries.json")) if "summaries.json" in log.namelist() else []
    members = set(log.namelist())

    def stored(summary: Mapping[str, Any]) -> bytes:
        member = f"samples/{summary['id']}_epoch_{summary['epoch']}.json"
        return log.read(member) if member in members else b"{}"

    def completed(summary: Mapping[str, Any]) -> Mapping[str, Any]:
        """Parsing a whole sample is dear, so it is done only if its summary may leave out something that counts."""
        content = stored(summary)
        if not _MAY_NOT_COUNT.search(content) and _TRUNCATED not in json.dumps(summary["input"]):
            return summary
        sample = json.loads(content)
        return {**summary, **{key: sample[key] for key in _BEYOND_A_SUMMARY if key in sample}}

    latest = {(summary["id"], summary["epoch"]): summary for summary in summaries}
    samples = list(map(completed, latest.values()))
    return _table(name, header, samples, lambda: [_output(json.loads(stored(sample))) for sample in samples])


def read_json(name: str, log: Mapping[str, Any]) -> Table:
    _require_finished(name, log)
    return _table(name, log, log.get("samples") or [], lambda: list(map(_output, log["samples"])))


def _require_finished(name: str, header: Mapping[str, Any]) -> None:
    if (status := header.get("status", "started")) != "success":
        raise InputError(
            f"{name}: this evaluation did not finish; its status is {quoted(status)}.\n"
            "Finish it with `inspect eval-retry`, or move the log away."
        )


def _table(name: str, header: Mapping[str, Any], samples: list[Any], outputs: Any) -> Table:
    if not samples:
        raise InputError(f"{name}: this log holds no samples.\nRun the evaluation without `--no-log-samples`.")
    model = header["eval"]["model"]
    shared = {"task": header["eval"]["task"], "model": model_name(model)} | _marking(header["eval"])
    tries = [shared | _try(sample, model) for sample in samples]
    table = table_of(
        name,
        FORMAT,
        tries,
        lambda row: f"{name}, sample {quoted(tries[row]['id'])}, epoch {tries[row]['epoch']}",
        outputs,
    )
    if not any(sample.get("scores") or sample.get("error") for sample in samples):
        table.note("It was run without a scorer; `inspect score` adds one.")
    _warn_of_spoilt_samples(table, samples)
    reducers = header["eval"].get("config", {}).get("epochs_reducer") or ()
    if other_reducers := [reducer for reducer in reducers if reducer != "mean"]:
        table.note(f"Inspect reduced each example’s epochs by {listed(other_reducers)}; here they are averaged.")
    return table


def _marking(spec: Mapping[str, Any]) -> dict[str, Any]:
    grader = _roles(spec).get("grader")
    scorers = spec.get("scorers") or ()
    return as_marking({scorer["name"].rpartition("/")[2]: [scorer.get("options") or {}, grader] for scorer in scorers})


def _roles(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Name the models that stand beside the one under test, such as a grader."""
    roles = spec.get("model_roles") or {}
    return {role: model.get("model") if isinstance(model, dict) else model for role, model in roles.items()}


def _warn_of_spoilt_samples(table: Table, samples: Sequence[Mapping[str, Any]]) -> None:
    of_all = f"of {counted(len(samples), 'sample')}"
    if invalidated := sum(bool(sample.get("invalidation")) for sample in samples):
        table.warn(
            "invalidated-samples",
            f"Inspect has invalidated {invalidated:,} {of_all}, whose scores do not count here. "
            "`inspect eval-retry` runs them again.",
        )
    if limits := list(filter(None, map(_limit_that_cut_off, samples))):
        kinds = listed(sorted(set(limits)), last="or")
        table.warn(
            "cut-off-samples",
            f"a limit ({kinds}) cut off {len(limits):,} {of_all}. They count as they were scored, so the run may do "
            "better with a higher limit.",
        )


def _limit_that_cut_off(sample: Mapping[str, Any]) -> str | None:
    """Name the limit on the whole sample, or else the one on the length of the model's last answer."""
    if limit := sample.get("limit"):
        return str(limit["type"] if isinstance(limit, dict) else limit)
    choices = (sample.get("output") or {}).get("choices") or []
    return next((choice["stop_reason"] for choice in choices[:1] if choice.get("stop_reason") in _TOO_LONG), None)


def _try(sample: Mapping[str, Any], model: str) -> dict[str, Any]:
    usage = (sample.get("model_usage") or {}).get(model, {})  # other models in it are graders
    question = _text(sample, sample["input"])
    target = sample.get("target")
    error = sample.get("error")
    marks = dict(_marks(sample.get("scores") or {}))
    return {
        "id": sample["id"],
        "epoch": sample["epoch"],
        "input": question,
        "target": target,
        "error": error.get("message") if isinstance(error, dict) else error,
        # The wording of a question may differ between runs; and a summary holds only the start of a long target.
        "digest": digest(" ".join(str(target or question).split())[:200]),
        DATASET_QUESTION: question,
        **as_marks(dict.fromkeys(marks) if sample.get("invalidation") else marks),
        **{ours: usage[theirs] for ours, theirs in _USAGE.items() if usage.get(theirs) is not None},
        "latency": sample.get("working_time"),
        **as_fields("metadata", sample.get("metadata")),
    }


def _marks(scores: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each mark with its name. A scorer may give several."""
    for scorer, score in scores.items():
        value = score["value"]
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", part) for key, part in value.items())
        else:
            yield scorer, value


def _output(sample: Mapping[str, Any]) -> str | None:
    output = sample.get("output") or {}
    return _text(sample, output.get("completion") or [choice["message"] for choice in output.get("choices", [])[:1]])


def _text(sample: Mapping[str, Any], content: Any) -> str | None:
    """Give the text of a string, of a message's parts, or of a conversation's last turn."""
    if isinstance(content, str):
        return str((sample.get("attachments") or {}).get(content.removeprefix("attachment://"), content))
    if content and "role" in content[-1]:
        return _text(sample, content[-1]["content"])
    return "\n".join(filter(None, (_text(sample, part.get("text", "")) for part in content))) or None
