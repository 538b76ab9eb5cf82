"""The task text: its figures against jiwer, sacreBLEU and SQuAD's rules, its files, and what it shows."""

import json
import re
import string
from collections import Counter

import jiwer
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sacrebleu
import yaml
from statsmodels.stats.proportion import proportion_confint

import reportgen
from tests.support import close, codes, command, config_of, evaluate, refusal

WORDS = [
    "the",
    "a",
    "Boat",
    "boat,",
    "sails",
    "at",
    "dawn.",
    "NA",
    "12",
    "3.5",
    "l'île",
    "море",
    "東京",
    "«so»",
    "-",
    "🙂",
]
GAPS = [" "] * 12 + ["  ", "\t", "\u00a0"]
REFERENCES = [
    "turn the oven off, please",
    'she said "ten more minutes"',
    "add two eggs to the list",
    "how long do pears keep",
    "set a timer",
    "what can I make with leeks and rice",
]
ANSWERS = [REFERENCES[0], "she said ten minutes", "", "how long do pairs keep", "set a timer now", REFERENCES[5]]
WER = jiwer.wer(REFERENCES, ANSWERS)
SPOKEN = {"id": range(6), "reference": REFERENCES, "hypothesis": ANSWERS}


def sentence(random, longest=9):
    return "".join(random.choice(WORDS) + random.choice(GAPS) for _ in range(random.integers(longest))).rstrip(" ")


def test_quotes_in_lists_of_references_survive_a_long_file_of_json_lines(tmp_path):
    references = ['say "yes", then "no"', "a\\b"]
    lines = (json.dumps({"references": references, "hypothesis": references[at % 2]}) for at in range(1200))
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert evaluate(str(tmp_path / "a.jsonl"), task="text").value("a", "cer") == 0


def test_a_metric_of_text_under_the_default_task_names_its_task():
    assert "set `task: text`" in refusal(SPOKEN, metrics=["bleu"])


def garbled(random, text):
    kept = [word if random.random() < 0.8 else sentence(random, 3) for word in text.split(" ")]
    return " ".join(kept) if random.random() < 0.9 else ""


def squad_words(text):
    bare = "".join(character for character in text.lower() if character not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def squad_scores(references, answer):
    given = squad_words(answer)
    wanted = [words for words in map(squad_words, references) if words] or [[]]
    shared = [sum((Counter(words) & Counter(given)).values()) for words in wanted]
    overlaps = [
        2 * count / (len(words) + len(given)) if words else not given
        for count, words in zip(shared, wanted, strict=True)
    ]
    return given in wanted, max(overlaps)


def of_lines(folder, references, answers, **keys):
    for name, lines in (("ref.txt", references), ("a.txt", answers)):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return reportgen.evaluate({"task": "text", "truth": folder / "ref.txt", "runs": [folder / "a.txt"], **keys})


def analysis(result, kind, run="a"):
    return next(each for each in result.analyses if each.kind == kind and each.run == run)


class TestFigures:
    @pytest.mark.parametrize("seed", range(8))
    def test_error_rates_are_jiwers_on_awkward_text(self, seed):
        random = np.random.default_rng(seed)
        references = [sentence(random) for _ in range(30)]
        answers = [garbled(random, text) for text in references]
        result = evaluate({"truth": references, "prediction": answers}, task="text", statistics=False)
        words = jiwer.process_words(references, answers)
        assert result.value("a", "wer") == close(words.wer)
        assert result.value("a", "cer") == close(jiwer.cer(references, answers))
        errors = analysis(result, "text.errors")
        total = words.hits + words.substitutions + words.deletions
        shares = [count / total for count in (words.substitutions, words.insertions, words.deletions)]
        assert [errors.substituted, errors.inserted, errors.deleted] == close(shares)

    @pytest.mark.parametrize("seed", range(10))
    def test_bleu_chrf_and_squads_scores_hold_with_uneven_numbers_of_references(self, seed):
        random = np.random.default_rng(seed)
        longest, rows = [(9, 30), (4, 4)][seed % 2]  # a few short texts leave some orders without a match
        references = [[sentence(random, longest) for _ in range(random.integers(1, 4))] for _ in range(rows)]
        answers = [garbled(random, texts[0]) for texts in references]
        tokenize = ["13a", "intl", "zh", "char", "none"][seed // 2]
        frame = {"references": references, "prediction": answers}
        result = evaluate(frame, task="text", metrics=["bleu", "chrf"], tokenize=tokenize, statistics=False)
        streams = [[texts[at] if at < len(texts) else None for texts in references] for at in range(3)]
        assert result.value("a", "bleu") == close(sacrebleu.corpus_bleu(answers, streams, tokenize=tokenize).score)
        assert result.value("a", "chrf") == close(sacrebleu.corpus_chrf(answers, streams).score)
        expected = np.mean(list(map(squad_scores, references, answers)), axis=0)
        assert [result.value("a", "exact_match"), result.value("a", "token_f1")] == close(list(expected))

    def test_the_closest_of_several_references_counts(self):
        frame = {"references": [["a b c d", "x y"], ["p q", "p q r"]], "prediction": ["x z", "p q s"]}
        assert evaluate(frame, task="text").value("a", "wer") == close((1 + 1) / (2 + 3))

    def test_a_weight_counts_as_so_many_copies_and_a_slice_as_its_rows_alone(self):
        frame = SPOKEN | {"w": [1, 2, 1, 3, 1, 1], "room": list("xxxxyy")}
        result = evaluate(frame, task="text", metrics=["bleu"], columns={"weight": "w"}, slices=["room"])
        references, answers = (np.repeat(texts, frame["w"]).tolist() for texts in (REFERENCES, ANSWERS))
        assert result.value("a", "bleu") == close(sacrebleu.corpus_bleu(answers, [references]).score)
        in_x = next(row for row in result.metrics if row.slice and row.slice.value == "x" and row.metric == "wer")
        assert in_x.value == close(jiwer.wer(references[:7], answers[:7]))

    def test_exact_match_has_wilsons_interval(self):
        result = evaluate({"truth": list("bcdefghi"), "prediction": list("bcdefxyz")}, task="text")
        row = result.lookup.row("a", "exact_match", None, None)
        assert (row.low, row.high) == close(proportion_confint(5, 8, method="wilson"), 1e-4)

    @pytest.mark.parametrize(
        ("gate", "meant"),
        [
            ({"metric": "wer", "max": 15}, "0.15"),
            ({"metric": "cer", "max_drop": 2}, "0.02"),
            ({"metric": "bleu", "min": 0.3}, "30"),
        ],
    )
    def test_a_limit_on_the_wrong_scale_is_refused(self, gate, meant):
        assert f"rite {meant}" in refusal(SPOKEN, SPOKEN, task="text", gates=[gate])

    def test_repeats_are_averaged(self):
        frames = [pl.DataFrame(SPOKEN | {"hypothesis": said}) for said in (ANSWERS, REFERENCES)]
        result = reportgen.evaluate({"task": "text", "runs": [{"name": "a", "repeats": frames}]})
        errors = analysis(result, "text.errors")
        assert [result.value("a", "wer"), errors.substituted + errors.inserted + errors.deleted] == close([WER / 2] * 2)

    def test_a_run_with_rows_of_its_own_is_set_against_their_references(self):
        result = evaluate(SPOKEN, pl.DataFrame(SPOKEN).tail(3), task="text", rows="separate")
        assert result.value("b", "wer") == close(jiwer.wer(REFERENCES[3:], ANSWERS[3:]))

    @pytest.mark.parametrize(
        ("references", "keys", "primary"),
        [
            (REFERENCES, {}, "wer"),
            (["Paris", "in 1912"], {}, "token_f1"),
            (["今天天气很好", "我们去公园吧"], {}, "cer"),
            (REFERENCES, {"metrics": ["chrf", "bleu"]}, "chrf"),
        ],
    )
    def test_the_references_or_the_config_choose_what_ranks_the_runs(self, references, keys, primary):
        assert evaluate({"truth": references, "prediction": references}, task="text", **keys).primary_metric == primary

    def test_bleu_on_a_script_without_spaces_must_be_told_what_a_word_is(self):
        frame = {"truth": ["今天天气很好", "我们去公园吧"], "prediction": ["今天天气不好", "我们去公园"]}
        assert "`tokenize: zh`" in refusal(frame, task="text", metrics=["bleu"])
        result = evaluate(frame, task="text", metrics=["bleu"], tokenize="zh")
        assert result.value("a", "bleu") == close(
            sacrebleu.corpus_bleu(frame["prediction"], [frame["truth"]], tokenize="zh").score
        )
        assert any("tok:zh" in note for note in result.runs[0].input.notes)

    def test_capitals_and_punctuation_get_a_warning_whose_advice_works(self):
        frame = {
            "truth": ["IT IS LATE NOW", "TURN THE OVEN OFF"],
            "prediction": ["It is late - now.", "Turn the oven on!"],
        }
        assert "errors-of-style" in codes(evaluate(frame, task="text"))
        result = evaluate(frame, task="text", normalise=True)
        assert result.value("a", "wer") == close(1 / 8) and "errors-of-style" not in codes(result)
        assert "errors-of-style" not in codes(evaluate(SPOKEN, task="text"))


class TestFiles:
    def test_a_line_keeps_its_commas_and_quotes_and_an_empty_one_is_an_answer(self, tmp_path):
        assert of_lines(tmp_path, REFERENCES, ANSWERS).value("a", "wer") == close(WER)

    def test_an_empty_line_is_never_skipped_to_make_the_lengths_agree(self, tmp_path):
        with pytest.raises(reportgen.InputError, match=r"has 7 lines and \S*ref.txt has 6"):
            of_lines(tmp_path, REFERENCES, [*ANSWERS[:2], "", *REFERENCES[2:]])

    def test_words_against_an_empty_line_of_the_references_are_extra(self, tmp_path):
        assert of_lines(tmp_path, ["a b c d", ""], ["a b c d", "thank you"]).value("a", "wer") == close(2 / 4)

    @pytest.mark.parametrize("form", ["clip-{at} {text}", "{text} (clip_{at})", "{at}\t{text}", "{at:04} {text}"])
    def test_lines_with_ids_are_matched_by_them(self, tmp_path, form):
        references, answers = (
            [form.format(at=at, text=text) for at, text in enumerate(each)] for each in (REFERENCES, ANSWERS)
        )
        assert of_lines(tmp_path, references, answers[::-1]).value("a", "wer") == close(WER)

    @pytest.mark.parametrize(("choice", "expected"), [("id", 0), (None, 2 / 6)])
    def test_numbers_at_the_start_of_the_lines_are_a_question(self, tmp_path, choice, expected):
        lines = ["100 eggs", "107 pears", "114 plums"], ["100 eggs", "114 plums", "107 pears"]
        with pytest.raises(reportgen.InputError, match=re.escape(f"`columns: {{id: {choice or 'null'}}}`")):
            of_lines(tmp_path, *lines)
        assert of_lines(tmp_path, *lines, columns={"id": choice}).value("a", "wer") == close(2 * expected)

    def test_ids_in_only_one_file_are_refused_and_can_be_kept_as_words(self, tmp_path):
        lines = ["B12 pills", "B6 pills", "D3 pills"], ["pills"] * 3
        with pytest.raises(reportgen.InputError, match="Give both files ids"):
            of_lines(tmp_path, *lines)
        assert of_lines(tmp_path, *lines, columns={"id": None}).value("a", "wer") == close(3 / 6)

    def test_a_copy_of_the_references_is_never_taken_for_the_answers(self):
        truth = pl.DataFrame({"id": range(6), "sentence": REFERENCES})
        run = truth.with_columns(whisper=pl.Series(ANSWERS))
        assert "no column looks like the prediction" in refusal(run, task="text", truth=truth)
        assert evaluate(run, task="text", truth=truth, columns={"prediction": "whisper"}).value("a", "wer") == close(
            WER
        )
        assert evaluate({"id": range(6), "sentence": ANSWERS}, task="text", truth=truth).value("a", "wer") == close(WER)

    def test_whole_numbers_stay_whole_beside_a_gap(self, tmp_path):
        pd.DataFrame({"reference": [1, 2, 3, 4], "hypothesis": [None, 2, 3, 4]}).to_csv(tmp_path / "a.csv", index=False)
        assert reportgen.evaluate({"task": "text", "runs": [tmp_path / "a.csv"]}).value("a", "exact_match") == close(
            3 / 4
        )

    def test_squads_answers_are_read_as_they_are_and_refused_once_saved_as_text(self):
        answers = {"text": ["North Sea", "the sea"], "answer_start": [3, 9]}
        assert evaluate({"answers": [answers], "prediction": ["sea"]}, task="text").value("a", "exact_match") == 1
        assert "holds records" in refusal({"answers": [str(answers)], "prediction": ["sea"]}, task="text")

    @pytest.mark.parametrize(
        "names", [("ref", "hyp"), ("text", "pred_text"), ("reference", "response"), ("transcript", "output")]
    )
    @pytest.mark.parametrize("ending", ["csv", "txt"])
    def test_columns_are_found_by_the_fields_names(self, tmp_path, names, ending):
        path = tmp_path / f"a.{ending}"
        pd.DataFrame({"id": range(6), **dict(zip(names, (REFERENCES, ANSWERS), strict=True))}).to_csv(path, index=False)
        assert reportgen.evaluate({"task": "text", "runs": [path]}).value("a", "wer") == close(WER)

    @pytest.mark.parametrize("saved_as", [json.dumps, str, lambda texts: str(np.array(texts))])
    def test_a_list_of_references_survives_a_csv(self, tmp_path, saved_as):
        references = [["no", "it's 🙂"], ['say "so"', "a/b"], ["café", "x"], []]
        frame = pd.DataFrame({"answers": map(saved_as, references), "prediction": ["it's 🙂", "a/b", "café", ""]})
        frame.to_csv(tmp_path / "a.csv", index=False)
        result = reportgen.evaluate({"task": "text", "runs": [tmp_path / "a.csv"]})
        assert (result.value("a", "cer"), result.value("a", "exact_match"), result.test_set.rows) == (0, 1, 4)

    def test_numbered_columns_hold_a_reference_each_and_an_empty_cell_is_none(self):
        frame = {"ref1": ["x y", "p q"], "ref2": ["z", None], "hyp": ["z", ""]}
        assert evaluate(frame, task="text").value("a", "wer") == close(2 / 3)

    def test_words_that_elsewhere_mean_missing_are_text(self, tmp_path):
        (tmp_path / "a.csv").write_text("id,truth,prediction\n1,None,None\n2,NA,null\n3,007,7\n4,nan,nan\n")
        assert reportgen.evaluate({"task": "text", "runs": [tmp_path / "a.csv"]}).value("a", "wer") == close(2 / 4)

    def test_several_answers_in_a_row_are_refused(self):
        assert "row 2" in refusal({"truth": ["x", "y"], "prediction": [["x"], ["y", "z"]]}, task="text")


class TestChoosingTheTask:
    @pytest.mark.parametrize("frame", [SPOKEN, SPOKEN | {"seconds": [1.5, 2, 3, 4, 5, 6]}])
    def test_the_default_task_refuses_sentences(self, frame):
        assert "`task: text`" in refusal(frame)

    def test_sentences_beside_marks_are_likelier_to_be_scored_already(self):
        with pytest.raises(reportgen.InputError) as caught:
            evaluate(SPOKEN | {"faithfulness": [0.1, 0.5, 1, 0.7, 0, 0.2]})
        assert caught.value.answers == ["scores"]

    def test_sentences_can_be_classes_for_whoever_insists(self):
        frame = {"truth": REFERENCES, "prediction": [*REFERENCES[:5], REFERENCES[0]]}
        assert "`task: classification`" in refusal(frame)
        assert evaluate(frame, task="classification").value("a", "accuracy") == close(5 / 6)

    def test_long_names_of_classes_are_no_sentences(self):
        assert evaluate({"truth": REFERENCES * 3, "prediction": REFERENCES * 3}).task == "classification"

    def test_a_table_of_classes_in_a_text_file_may_have_a_column_of_sentences(self, tmp_path):
        path = tmp_path / "a.txt"
        pl.DataFrame({"order": REFERENCES, "kind_true": list("xxxyyy"), "kind_pred": list("xxyyyy")}).write_csv(path)
        assert reportgen.evaluate({"runs": [path]}).value("a", "accuracy") == close(5 / 6)

    def test_compare_and_init_choose_it(self, tmp_path):
        of_lines(tmp_path, REFERENCES, ANSWERS)
        assert command("init", cwd=tmp_path).returncode == 0
        config = yaml.safe_load((tmp_path / "reportgen.yaml").read_text("utf-8"))
        assert (config["task"], config["truth"]) == ("text", "ref.txt")
        assert command("compare", "ref.txt", "a.txt", "-o", "out", cwd=tmp_path).returncode == 0
        assert reportgen.load(tmp_path / "out/results.json").value("a", "wer") == close(WER)


class TestWhatIsShown:
    def test_no_text_reaches_any_output_unless_examples_are_asked_for(self, tmp_path):
        frame = {"truth": ["quokka quokka sleeps here"] * 6, "prediction": ["wombat quokka sleeps here"] * 6}
        for examples, is_shown in ((0, False), (2, True)):
            folder = tmp_path / str(examples)
            reportgen.build(
                config_of(frame, frame | {"prediction": frame["truth"]}, task="text", examples=examples), folder
            )
            written = " ".join(path.read_text("utf-8") for path in folder.iterdir() if path.is_file())
            assert ("quokka" in written, "wombat" in written) == (is_shown, is_shown)

    def test_examples_show_the_difference_word_by_word(self):
        result = evaluate(SPOKEN | {"hypothesis": REFERENCES}, SPOKEN, task="text", examples=5)
        lost = {
            case.id: [(edit.wanted, edit.given) for edit in case.answer.edits]
            for case in analysis(result, "cases", "b").lost
        }
        assert next(iter(lost)) == "2" and lost["2"] == [("add two eggs to the list", "")]
        assert lost["3"] == [("how long do", "how long do"), ("pears", "pairs"), ("keep", "keep")]

    def test_the_error_by_length_is_that_of_the_references_so_long(self):
        frame = {"truth": ["a b"] * 5 + ["a b c d"] * 5 + ["a " * 8], "prediction": ["a x"] * 5 + ["a b c"] * 5 + [""]}
        assert analysis(evaluate(frame, task="text"), "text.errors").by_length == [0.5, 0.25, None, None, None, None]

    def test_the_trivial_model_gives_the_commonest_answer(self):
        result = evaluate({"truth": ["yes", "yes", "yes", "no"], "prediction": ["yes"] * 4}, task="text")
        assert result.value("always the commonest answer", "exact_match") == close(3 / 4)
        assert evaluate(SPOKEN, task="text").value("no answer", "wer") == 1
