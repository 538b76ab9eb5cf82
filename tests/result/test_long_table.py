"""The long tables are held by column, and must still read as lists of rows."""

import copy
import json
import pickle
from dataclasses import asdict

import pandas as pd
import pytest

import reportgen
from tests.support import binary, evaluate


@pytest.fixture(scope="module")
def result():
    return evaluate(*binary(200), slices=["region"], run={"threshold": 2.0})


@pytest.mark.parametrize("name", ["metrics", "comparisons"])
def test_a_table_reads_as_a_list(result, name):
    table = getattr(result, name)
    rows = list(table)
    assert [table[at] for at in range(len(table))] == rows == table != rows[1:]
    assert (table[-1], table[5:90:7], table + rows[:1], rows[:1] + table) == (
        rows[-1],
        rows[5:90:7],
        [*rows, rows[0]],
        [rows[0], *rows],
    )
    assert table + result.comparisons == [*rows, *result.comparisons]
    assert pd.DataFrame(table).equals(pd.DataFrame(rows))
    assert result.model_dump()[name] == json.loads(result.model_dump_json())[name] == list(map(asdict, rows))
    with pytest.raises(IndexError):
        table[len(rows)]


def test_every_row_is_found_and_no_other(result):
    lookup = result.lookup
    assert all(lookup.row(row.run, row.metric, row.positive, row.slice) == row for row in result.metrics)
    assert lookup.row("a", "precision", "1").reason == "nothing was predicted as “1”"
    assert lookup.row("a", "precision", "2") is lookup.row("c", "accuracy") is None


def test_a_result_survives_copying_and_storing(result, tmp_path):
    reportgen.write(result, tmp_path)
    for other in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result), reportgen.load(tmp_path)):
        assert other == result and other.value("b", "recall", "0") == 1


def test_a_result_with_a_list_in_place_of_a_table_can_be_written(result, tmp_path):
    kept = [row for row in result.metrics if row.metric != "kappa"]
    reportgen.write(result.model_copy(update={"metrics": kept}), tmp_path)
    assert reportgen.load(tmp_path).metrics == kept
