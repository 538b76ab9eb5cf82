"""promptfoo's results, as JSON or JSON Lines: a record for each test, provider and prompt."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.read.table import Place, Table
from reportgen.tasks.scores.harnesses.log import as_fields, as_marks, digest, table_of

FORMAT = "promptfoo results"
_ERROR = 2
"""As a `failureReason`, where the model gave no answer to judge."""
_TOKENS = {"tokens": "total", "input_tokens": "prompt", "output_tokens": "completion"}


def is_result(record: Any) -> bool:
    return isinstance(record, dict) and record.keys() >= {"success", "provider", "testIdx", "promptIdx"}


def results_in(document: Any) -> list[Any] | None:
    while isinstance(document, dict):
        document = document.get("results")
    return document if isinstance(document, list) and document and is_result(document[0]) else None


def read(name: str, records: Sequence[Mapping[str, Any]], place: Place) -> Table:
    """Under `--repeat` a test has a new `testIdx` each time, so tests are numbered by what they hold."""
    rows = sorted(range(len(records)), key=lambda row: (records[row]["testIdx"], records[row]["promptIdx"]))
    models, numbers, epochs, tries = _models(records), dict[str, int](), Counter[tuple[int, int]](), []
    for record in (records[row] for row in rows):
        own = _try(record)
        test = digest([own["digest"], *map((record.get("testCase") or {}).get, ("description", "assert"))])
        number = numbers.setdefault(test, len(numbers) + 1)
        epochs[number, record["promptIdx"]] += 1
        tries.append(
            own | {"id": number, "epoch": epochs[number, record["promptIdx"]], "model": models[record["promptIdx"]]}
        )
    return table_of(name, FORMAT, tries, lambda row: place(rows[row]))


def _models(records: Sequence[Mapping[str, Any]]) -> dict[int, str]:
    """By `promptIdx`. Providers that differ only in their settings are numbered."""
    alike: dict[tuple[str, str], set[int]] = defaultdict(set)
    for record in records:
        alike[record["provider"].get("label") or record["provider"]["id"], record["prompt"]["label"]].add(
            record["promptIdx"]
        )
    return {
        at: f"{model} #{number}" if len(places) > 1 else model
        for (model, _), places in alike.items()
        for number, at in enumerate(sorted(places), 1)
    }


def _try(record: Mapping[str, Any]) -> dict[str, Any]:
    response, test = record.get("response") or {}, record.get("testCase") or {}
    usage = response.get("tokenUsage") or {}
    variables = {key: value for key, value in (test.get("vars") or record.get("vars") or {}).items() if key[:2] != "__"}
    return {
        "prompt": record["prompt"]["label"],
        "input": "\n".join(f"{key}: {value}" for key, value in variables.items()) or record["prompt"].get("raw"),
        "output": response.get("output"),
        "error": (record.get("error") or "error") if record.get("failureReason") == _ERROR else None,
        "digest": digest(variables),
        "success": float(record["success"]),
        "score": record.get("score"),
        **as_marks({f"namedScores.{key}": value for key, value in (record.get("namedScores") or {}).items()}),
        **{ours: usage[theirs] for ours, theirs in _TOKENS.items() if theirs in usage},
        "cost": record.get("cost"),
        "latency": None if record.get("latencyMs") is None else record["latencyMs"] / 1000,
        **as_fields("vars", variables),
        **as_fields("metadata", test.get("metadata")),
    }
