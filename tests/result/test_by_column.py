"""A very long table, which `results.json` holds by column."""

import json

import jsonschema
import pytest

import reportgen
from tests.support import binary, config_of


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """The same result, as the JSON of its rows and of its columns."""
    first, second = binary()
    result = reportgen.evaluate(
        config_of(first, second.rename({"score": "prediction"}).with_columns(prediction=1), slices=["region"])
    )
    reportgen.write(result, tmp_path / "rows")
    monkeypatch.setattr("reportgen.result.by_column.MOST_WRITTEN_ROWS", 10)
    reportgen.write(result, tmp_path / "columns")
    return [json.loads((tmp_path / form / "results.json").read_bytes()) for form in ("rows", "columns")]


@pytest.mark.parametrize("table", ["metrics", "comparisons"])
def test_the_columns_hold_the_rows_as_the_docs_say(table, stored):
    rows, columns = (form[table] for form in stored)

    def cells(column):
        if isinstance(column, list):
            return column
        return [column["distinct"][place] for place in column["places"] or [0] * len(rows)]

    assert list(columns) == list(rows[0])
    assert columns["test_set"] == {"distinct": [None], "places": None}
    assert {name: cells(column) for name, column in columns.items()} == {
        name: [row[name] for row in rows] for name in columns
    }


def test_it_opens_whole_and_fits_the_schema(stored, tmp_path):
    assert reportgen.load(tmp_path / "columns").model_dump() == reportgen.load(tmp_path / "rows").model_dump()
    jsonschema.validate(stored[1], reportgen.Result.model_json_schema())


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: table["value"].pop(),
        lambda table: table["run"]["distinct"].pop(),
        lambda table: table["run"].update(places=None),
        lambda table: table.pop("low"),
    ],
    ids=["short", "place past the values", "no places", "no column"],
)
def test_damaged_columns_are_refused(damage, stored, tmp_path):
    damage(stored[1]["metrics"])
    (tmp_path / "results.json").write_text(json.dumps(stored[1]))
    with pytest.raises(reportgen.InputError, match=r"at metrics.*\nThe file is damaged"):
        reportgen.load(tmp_path)
