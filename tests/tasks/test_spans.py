"""The task spans: its figures against seqeval and hand arithmetic, its files, and what it shows."""

import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy
import yaml
from seqeval.metrics import classification_report, f1_score
from sklearn.metrics import accuracy_score

import reportgen
from reportgen.result import Slice
from tests.support import close, codes, command, evaluate, refusal

TOKENS = [["Visit", "New", "York", "in", "May"], ["#", '"', "l'île", "東京", "NA"], ["Acme", "Ltd", "pays", "a\\b"]]
TRUTH = [["O", "B-LOC", "I-LOC", "O", "B-DATE"], ["O", "O", "B-LOC", "B-LOC", "O"], ["B-ORG", "I-ORG", "O", "O"]]
SAID = [["O", "O", "B-LOC", "O", "B-DATE"], ["O", "O", "B-ORG", "O", "O"], ["B-ORG", "I-ORG", "O", "B-ORG"]]
"""Two are right. One has a wrong boundary, one a wrong type, one is missed, and one is spurious."""
F1 = 2 * 2 / (5 + 5)
LISTS = {"id": [10, 11, 12], "tokens": TOKENS, "labels": TRUTH, "predictions": SAID}


def spans(*runs, **keys):
    return evaluate(*runs, task="spans", **keys)


def refused(*runs, **keys):
    return refusal(*runs, task="spans", **keys)


def conll(*columns, between=" "):
    blocks = ("\n".join(map(between.join, zip(*sentence, strict=True))) for sentence in zip(*columns, strict=True))
    return "\n\n".join(blocks) + "\n"


def file(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return str(folder / name)


def errors(result, positive=None):
    (found,) = (each for each in result.analyses if each.kind == "spans.errors" and each.positive == positive)
    return [found.right, found.wrong_type, found.wrong_boundary, found.missed, found.spurious]


def random_tags(seed, prefixes):
    """Any tag may follow any other, and the run has a type that the truth lacks."""
    random = np.random.default_rng(seed)
    tags = ["O"] * len(prefixes) * 2 + [
        f"{prefix}-{kind}" for prefix in prefixes for kind in ("PER", "WORK-OF-ART", "地名")
    ]
    truth = [random.choice(tags, random.integers(1, 12)).tolist() for _ in range(40)]
    said = [[tag if random.random() < 0.8 else str(random.choice([*tags, "B-NEW"])) for tag in row] for row in truth]
    return truth, said


@pytest.mark.parametrize("prefixes", ["I", "BI", "BIE", "BIES"])
@pytest.mark.parametrize("seed", range(4))
def test_stray_tags_are_counted_as_seqeval_counts_them(seed, prefixes, tmp_path):
    truth, said = random_tags(seed, prefixes)
    words = [["w"] * len(row) for row in truth]
    result = spans(
        file(tmp_path, "a.txt", conll(words, truth, said)) if seed % 2 else {"truth": truth, "prediction": said}
    )
    with warnings.catch_warnings(action="ignore"):
        report = classification_report(truth, said, output_dict=True)
    for ours, theirs in {"precision": "precision", "recall": "recall", "f1": "f1-score"}.items():
        assert result.value("a", f"micro_{ours}") == close(report["micro avg"][theirs])
        for kind in ("PER", "WORK-OF-ART", "地名"):
            assert result.value("a", ours, kind) == close(report[kind][theirs])
    assert result.value("a", "macro_f1") == close(report["macro avg"]["f1-score"])
    assert sum(errors(result)[:4]) == report["micro avg"]["support"]


def test_bilou_is_iobes_in_other_letters():
    truth, said = random_tags(0, "BIES")
    as_bilou = [
        [[tag.replace("E-", "L-").replace("S-", "U-") for tag in row] for row in side] for side in (truth, said)
    ]
    assert spans(dict(zip(["truth", "prediction"], as_bilou, strict=True))).value("a", "micro_f1") == close(
        f1_score(truth, said)
    )


def token_rows(**more):
    frame = pl.DataFrame(LISTS).rename({"id": "sentence_id", "tokens": "word"}).explode("word", "labels", "predictions")
    return frame.with_columns(**more)


CHUNKS = [["B-NP"] * len(row) for row in TOKENS]
TEXTS = {
    "CoNLL": conll(TOKENS, TRUTH, SAID),
    "with tabs and Windows line ends": conll(TOKENS, TRUTH, SAID, between="\t").replace("\n", "\r\n"),
    "with chunks and a document": "-DOCSTART- -X- O O\n\n" + conll(TOKENS, CHUNKS, TRUTH, SAID),
    "with comments": "# id = O\n# a note\n" + conll(TOKENS, TRUTH, SAID).replace("\n\n", "\n\n\n# id = 2\n"),
    "with a header": "token\tpred\tgold\n" + conll(TOKENS, SAID, TRUTH, between="\t"),
    "with a confidence after the tags": conll(TOKENS, TRUTH, SAID, [["0.9"] * len(row) for row in TOKENS]),
    "without tokens": conll(TRUTH, SAID),
    "JSON Lines": "\n".join(map(json.dumps, pl.DataFrame(LISTS).to_dicts())),
    "lists as pandas saves them": pd.DataFrame(LISTS).to_csv(index=False),
    "arrays as pandas saves them": pl.DataFrame(LISTS).to_pandas().to_csv(index=False),
    "tags with spaces between": pl.DataFrame(LISTS).with_columns(pl.exclude("id").list.join(" ")).write_csv(),
    "a row per token": token_rows().write_csv(),
    "with tabs": token_rows().write_csv(separator="\t"),
    "a sentence's name only once": token_rows(
        sentence_id=pl.when(pl.col("sentence_id").is_first_distinct()).then("sentence_id")
    ).write_csv(),
    "shuffled, with positions": token_rows(position=pl.int_range(pl.len()).over("sentence_id"))
    .sample(fraction=1, shuffle=True, seed=0)
    .write_csv(),
}


@pytest.mark.parametrize("name", TEXTS)
def test_every_layout_gives_the_same_figures(name, tmp_path):
    result = spans(file(tmp_path, "a.txt", TEXTS[name]))
    assert (result.value("a", "micro_f1"), result.test_set.rows) == close((F1, 3))
    assert errors(result) == [2, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "name", ["CoNLL", "JSON Lines", "lists as pandas saves them", "arrays as pandas saves them", "a row per token"]
)
def test_the_tokens_of_any_layout_agree_with_a_truth_file(name, tmp_path):
    truth = file(tmp_path, "test.conll", conll(TOKENS, CHUNKS, TRUTH))
    assert spans(file(tmp_path, "a.txt", TEXTS[name]), truth=truth).value("a", "micro_f1") == close(F1)


def test_odd_tokens_survive_a_long_file_of_json_lines(tmp_path):
    rows = pl.concat([pl.DataFrame(LISTS).drop("id")] * 400)
    run = file(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows.to_dicts())))
    assert spans(run, truth=rows.drop("predictions")).value("a", "micro_f1") == close(F1)


@pytest.mark.parametrize("text", [conll(TOKENS, SAID), conll(SAID), "\n".join(map(" ".join, SAID))])
def test_a_run_beside_a_truth_file_needs_only_its_tags(text, tmp_path):
    truth = pl.DataFrame(LISTS).drop("predictions")
    assert spans(file(tmp_path, "a.txt", text), truth=truth).value("a", "micro_f1") == close(F1)


def test_numbered_tags_take_their_names_from_labels_and_pieces_of_words_are_skipped():
    names = ["O", "B-LOC", "I-LOC", "B-DATE", "B-ORG", "I-ORG"]
    truth = [[-100, *map(names.index, row), -100] for row in TRUTH]
    said = [[1, *map(names.index, row), 4] for row in SAID]
    run = {"labels": truth, "predictions": said}
    assert "`labels: {0: O, 1: B-PER}`" in refused(run)
    assert spans(run, labels=dict(enumerate(names))).value("a", "micro_f1") == close(F1)


def records(*entities, keys=("start", "end", "label")):
    return [dict(zip(keys, entity, strict=True)) for entity in entities]


NESTED = [(0, 20, "ORG"), (0, 5, "LOC"), (30, 35, "PER")]
MARKED = [(0, 20, "ORG"), (0, 20, "ORG"), (31, 35, "PER"), (40, 41, "LOC")]
OFFSETS = {
    "records": records,
    "triples": lambda *entities: list(map(list, entities)),
    "a pipeline's": lambda *entities: [
        each | {"score": 0.9} for each in records(*entities, keys=("start", "end", "entity_group"))
    ],
}


@pytest.mark.parametrize("name", OFFSETS)
@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_offsets_may_nest_and_a_repeated_one_counts_once(name, ending, tmp_path):
    frame = pd.DataFrame({"entities": [OFFSETS[name](*NESTED), []], "predicted": [OFFSETS[name](*MARKED), []]})
    text = frame.to_csv(index=False) if ending == "csv" else frame.to_json(orient="records", lines=True)
    result = spans(file(tmp_path, f"a.{ending}", text))
    assert result.value("a", "micro_f1") == close(2 * 1 / (3 + 3))
    assert errors(result) == [1, 0, 1, 1, 1]
    assert result.test_set.unit == "text"


def test_spacys_documents_are_read_even_one_alone(tmp_path):
    def document(name, entities):
        tokens = [{"id": 0, "start": 0, "end": 5}]
        return file(tmp_path, name, json.dumps({"text": "x" * 50, "ents": records(*entities), "tokens": tokens}))

    assert spans(document("a.jsonl", MARKED), truth=document("gold.jsonl", NESTED)).value("a", "micro_f1") == close(
        1 / 3
    )


def test_triples_are_no_classes_and_a_row_per_entity_is_no_row_per_token(tmp_path):
    lines = (json.dumps({"label": [[0, at + 1, "X"]], "predicted": [[0, 1, "X"]]}) for at in range(3))
    assert "`task: spans`" in refusal(file(tmp_path, "a.jsonl", "\n".join(lines)))
    rows = {"doc_id": [1, 1], "start": [0, 5], "end": [2, 9], "label": ["X", "Y"], "prediction": ["X", "X"]}
    assert "a row per entity" in refused(rows)


def test_errors_are_split_for_each_type_too():
    assert errors(spans(LISTS), "LOC") == [0, 1, 1, 1, 0]
    assert errors(spans(LISTS), "ORG") == [1, 0, 0, 0, 1]


def test_the_trivial_model_takes_capitalised_words_for_the_commonest_type():
    (model,) = spans(LISTS).trivial
    guessed = [["O", "I-LOC", "I-LOC", "O", "I-LOC"], ["O", "O", "O", "O", "I-LOC"], ["O", "I-LOC", "O", "O"]]
    assert next(row.value for row in model.metrics if row.metric == "micro_f1") == close(f1_score(TRUTH, guessed))


def test_an_unknown_type_is_wrong_and_can_be_renamed_or_left_out():
    run = LISTS | {"predictions": [[tag.replace("DATE", "TIME") for tag in row] for row in SAID]}
    result = spans(run)
    assert "`labels: {TIME: O}`" in " ".join(finding.message for finding in result.findings)
    assert result.value("a", "micro_f1") == close(2 / 10)
    assert spans(run, labels={"TIME": "O"}).value("a", "micro_f1") == close(2 / 9)
    assert spans(run, labels={"TIME": "DATE"}).value("a", "micro_f1") == close(F1)


def test_a_gate_that_names_no_type_holds_for_every_type():
    result = spans(LISTS, gates=[{"metric": "recall", "min": 0.5}])
    assert "gate-needs-class" not in codes(result)
    assert {gate.positive for gate in result.gates if not gate.passed} == {"LOC"}


def of_documents(hits):
    """Each document has ten sentences with one entity, of which so many are found."""
    said = [["B-X" if sentence < found else "O"] for found in hits for sentence in range(10)]
    return {"doc_id": np.repeat(np.arange(len(hits)), 10), "truth": [["B-X"]] * len(said), "prediction": said}


def test_documents_are_the_units_where_there_are_some(tmp_path):
    hits = np.random.default_rng(0).choice([1, 9], 200)
    run = of_documents(hits)
    low, high = scipy.stats.ttest_1samp(hits / 10, 0).confidence_interval()
    marked = "".join(
        ("-DOCSTART- O O\n\n" if at % 10 == 0 else "") + f"w B-X {tags[0]}\n\n"
        for at, tags in enumerate(run["prediction"])
    )
    for result in (spans(run), spans(file(tmp_path, "a.conll", marked))):
        row = result.lookup.row("a", "micro_recall")
        assert result.test_set.groups == 200
        assert (row.low, row.high) == pytest.approx((low, high), abs=0.003)
    assert spans(run, columns={"document": None}).lookup.row("a", "micro_recall").margin_of_error < 0.025


def test_slices_weights_and_seeds():
    run = LISTS | {"genre": ["news", "web", "news"], "w": [1, 0, 2]}
    assert spans(run, slices=["genre"]).lookup.row("a", "micro_f1", None, Slice("genre", "news")).value == close(4 / 7)
    assert spans(run, columns={"weight": "w"}).value("a", "micro_f1") == close(2 * 3 / (4 + 6))
    seeds = pl.concat(
        [pl.DataFrame(LISTS | {"predictions": tags, "seed": seed}) for seed, tags in enumerate([SAID, TRUTH])]
    )
    assert spans(seeds).value("a", "micro_f1") == close((F1 + 1) / 2)
    assert errors(spans(seeds)) == [3.5, 0.5, 0.5, 0.5, 0.5]


def test_texts_stay_off_the_page_without_examples():
    better = LISTS | {"predictions": [TRUTH[0], *SAID[1:]]}
    assert "York" not in spans(LISTS, better).model_dump_json()
    (cases,) = (each for each in spans(LISTS, better, examples=1).analyses if each.kind == "cases")
    (case,) = cases.won
    assert (case.id, case.about) == ("10", "Visit New York in May")
    assert [(edit.wanted, edit.given) for edit in case.baseline.edits][:2] == [
        ("[New York: LOC]", ""),
        ("", "[York: LOC]"),
    ]


DISAGREEING = {
    "a token less": (
        conll([TOKENS[0], TOKENS[1][1:], TOKENS[2]], [SAID[0], SAID[1][1:], SAID[2]]),
        "line 7: sentence 2 has 4 tokens here, but 5 in",
    ),
    "a sentence less": (conll(TOKENS[::2], SAID[::2]), "line 7: sentence 2 has 4 tokens here, but 5 in"),
    "cut off": (conll(TOKENS[:2], SAID[:2]), "has 2 sentences and"),
    "another token": (
        conll(TOKENS, SAID).replace("York", "[UNK]"),
        'line 1: sentence 1 has the token "[UNK]" here, but "York" in',
    ),
    "another truth": (conll(TOKENS, SAID, SAID), "sentence 1 has other true entities here than in"),
    "a tag less": (
        conll(TOKENS, SAID).replace("pays O", "pays"),
        "line 15: the number of fields is 1 here, and 2 elsewhere",
    ),
    "no tag": (conll(TOKENS, SAID).replace("pays O", "pays X-ORG"), 'line 15: "X-ORG" is no tag'),
    "offsets": ('{"predictions": [[0, 1, "X"]]}\n' * 3, "holds offsets, and"),
}


@pytest.mark.parametrize("name", DISAGREEING)
def test_files_that_disagree_are_refused_with_the_sentence(name, tmp_path):
    text, said = DISAGREEING[name]
    assert said in refused(file(tmp_path, "a.txt", text), truth=file(tmp_path, "test.conll", conll(TOKENS, TRUTH)))


BAD = {
    "lists of two lengths": (
        LISTS | {"predictions": [SAID[0], SAID[1][1:], SAID[2]]},
        "row 2: this sentence has 5 true tags and 4",
    ),
    "no answer": (LISTS | {"predictions": [SAID[0], None, SAID[2]]}, 'row 2: the column "predictions" is empty'),
    "no entity": ({"truth": [["O", "O"]], "prediction": [["O", "B-X"]]}, "the truth holds no entity"),
    "an empty entity": (
        {"truth": [records((3, 3, "X"))], "prediction": [records((3, 4, "X"))]},
        "starts at 3 and ends at 3",
    ),
    "pieces": ({"truth": [records((3, 4, "X"))], "prediction": [records((3, 4, "B-X"))]}, "aggregation_strategy"),
    "a sentence twice": (LISTS | {"id": [1, 1, 2]}, 'the id "1" stands twice'),
    "a slice within a sentence": (token_rows(genre=pl.col("word")), '"genre" varies within one sentence'),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_place(name):
    assert BAD[name][1] in refused(BAD[name][0], slices=["genre"] if "slice" in name else [])


PLACES = pl.int_range(pl.len()).over("sentence_id")
ADVICE = {
    "columns: {tokens: null}": (LISTS | {"tokens": [["one"]] * 3}, ""),
    "columns: {sentence: …}": (token_rows().rename({"sentence_id": "line"}), "line"),
    "columns: {position: …}": (token_rows(at=PLACES).sort("at"), "at"),
    "columns: {document: …}": (
        token_rows(page=pl.col("sentence_id") // 12, sentence_id=pl.col("sentence_id") % 2),
        "page",
    ),
    "columns: {truth: …}": (LISTS | {"truth": [["O"] * len(row) for row in TRUTH]}, "labels"),
    "labels: {DATE: I-DATE}": (LISTS | {"labels": [[*TRUTH[0][:4], "DATE"], *TRUTH[1:]]}, ""),
}


@pytest.mark.parametrize("line", ADVICE)
def test_the_suggested_line_gives_the_right_figure(line):
    run, filled = ADVICE[line]
    assert f"`{line}`" in refused(run)
    assert spans(run, **yaml.safe_load(line.replace("…", filled))).value("a", "micro_f1") == close(F1)


def test_a_truth_file_with_two_columns_of_tags_is_a_question(tmp_path):
    run, truth = file(tmp_path, "a.txt", conll(TOKENS, SAID)), file(tmp_path, "test.txt", TEXTS["CoNLL"])
    assert "`columns: {truth: column 2}`" in refused(run, truth=truth)
    assert spans(run, truth=truth, columns={"truth": "column 2"}).value("a", "micro_f1") == close(F1)


def test_a_run_without_a_truth_asks_for_its_file(tmp_path):
    assert "`truth: labels.csv`" in refused(file(tmp_path, "a.txt", conll(TOKENS, CHUNKS, SAID)))


def test_a_run_that_equals_the_truth_gets_a_warning():
    assert "possible-leakage" in codes(spans(of_documents([10] * 6)))
    assert "possible-leakage" not in codes(spans(of_documents([9] * 6)))


@pytest.mark.parametrize("name", ["CoNLL", "JSON Lines", "a row per token", "tags with spaces between"])
def test_the_default_task_refuses_tags(name, tmp_path):
    assert "`task: spans`" in refusal(file(tmp_path, "a.txt", TEXTS[name]))


def test_tags_are_classes_if_the_config_insists_and_classes_are_no_tags():
    rows = token_rows()
    insisted = evaluate(rows.drop("sentence_id"), task="classification")
    assert insisted.value("a", "accuracy") == close(accuracy_score(rows["labels"], rows["predictions"]))
    assert evaluate({"truth": ["O", "B", "A", "B-"], "prediction": ["O", "B", "O", "O"]}).value("a", "accuracy") == 0.5


@pytest.mark.slow
@pytest.mark.parametrize("how", ["init", "compare"])
def test_init_and_compare_choose_the_task(tmp_path, how):
    file(tmp_path, "gold.conll", conll(TOKENS, TRUTH))
    file(tmp_path, "crf.conll", conll(TOKENS, SAID))
    done = (
        command("init", cwd=tmp_path)
        if how == "init"
        else command(how, "crf.conll", "--truth", "gold.conll", cwd=tmp_path)
    )
    done = command("build", cwd=tmp_path) if how == "init" else done
    assert done.returncode == 0, done.stderr
    assert reportgen.load(tmp_path / "report/results.json").value("crf", "micro_f1") == close(F1)
