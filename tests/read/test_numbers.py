import pytest

from tests.support import close, evaluate, refusal


def saved(tmp_path, separator, *rows):
    (tmp_path / "run.txt").write_text(
        "\n".join(separator.join(row) for row in [("truth", "prediction"), *rows]), "utf-8"
    )
    return tmp_path / "run.txt"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1,5", 1.5),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1 234,5", 1234.5),
        ("12.5%", 0.125),
        ("−2", -2),
        ("(33.75)", -33.75),
        ("33.75-", -33.75),
    ],
)
def test_a_number_is_read_as_its_writer_meant(written, value, tmp_path):
    assert evaluate(saved(tmp_path, "\t", ("0", written)), task="regression").value("a", "bias") == close(value)


def test_among_decimal_points_a_comma_marks_thousands(tmp_path):
    path = saved(tmp_path, ",", ("1233.5", '"1,234"'), ("6.5", "7"))
    assert evaluate(path, task="regression").value("a", "mae") == 0.5


@pytest.mark.parametrize("separator", "\t;|")
@pytest.mark.parametrize(
    "rows",
    [[("1233,5", "1.234"), ("2344,5", "2.345")], [("1234", "1.234"), ("2345", "2.345"), ("567", "567"), ("8", "10")]],
)
def test_a_point_that_could_mark_thousands_is_a_question(rows, separator, tmp_path):
    path = saved(tmp_path, separator, *rows)
    assert "could start decimals or thousands" in refusal(path, task="regression")
    assert evaluate(path, task="regression", read={"decimal": ","}).value("a", "mae") == 0.5


def test_spaces_in_the_header_of_a_tab_separated_file_do_not_split_it(tmp_path):
    (tmp_path / "run.tsv").write_text("Id\tLabel\tP Spam\tCountry\n1\tspam\t0.9\tNew Zealand\n2\tham\t0.2\tPeru\n")
    assert evaluate(tmp_path / "run.tsv").value("a", "accuracy") == 1


def test_the_named_decimal_mark_holds_in_every_part(tmp_path):
    for part in "ab":
        (tmp_path / f"{part}.tsv").write_text("truth\tprediction\n1234\t1.234\n")
    assert evaluate(tmp_path, task="regression", read={"decimal": ","}).value("a", "mae") == 0


def test_a_decimal_comma_in_a_later_part_puts_the_points_in_doubt(tmp_path):
    (tmp_path / "a.tsv").write_text("truth\tprediction\n1234\t1.234\n")
    (tmp_path / "b.tsv").write_text("truth\tprediction\n2344,5\t2.345\n")
    assert "could start decimals or thousands" in refusal(tmp_path, task="regression")
