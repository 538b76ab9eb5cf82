"""Counting, row by row, how answers differ from their references. RapidFuzz and sacreBLEU do the work.

Both are imported on first use, since the keys of every task are loaded wherever reportgen is installed.
"""

import re
import string
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import polars as pl

from reportgen.extend import Array, Edit
from reportgen.tasks.text.metrics import BLEU_ORDERS, CHRF_ORDERS

_SPACES = re.compile(r"\s\s+")
_ARTICLES = re.compile(r"\b(a|an|the)\b")
_ASCII_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_BLEU_COUNTS = [
    "bleu_length",
    "bleu_wanted_length",
    *(f"bleu_{count}_{order}" for count in ("matches", "given") for order in BLEU_ORDERS),
]
_CHRF_COUNTS = [f"chrf_{count}_{order}" for order in CHRF_ORDERS for count in ("given", "wanted", "matches")]
_MOST_EDITS = 40
_LONGEST_STRETCH = 160  # characters

Counts = dict[str, Array]


def normalised(texts: pl.Expr) -> pl.Expr:
    """Lower-case the texts, and drop their punctuation."""
    bare = texts.str.normalize("NFC").str.to_lowercase().str.replace_all(r"\p{P}", "")
    return bare.str.replace_all(r"\s+", " ").str.strip_chars()


def words_of(text: str) -> list[str]:
    """Split as jiwer does."""
    if text.isprintable():  # then its only white space is the space
        return text.split()
    return [word for word in _SPACES.sub(" ", text).strip().split(" ") if word]


def _squad_words(text: str) -> list[str]:
    return _ARTICLES.sub(" ", _ASCII_PUNCTUATION.sub("", text.lower())).split()


class References:
    """The references of some rows, prepared once for all runs."""

    def __init__(self, by_row: pl.Series, metrics: Collection[str], tokenize: str | None) -> None:
        self._by_row: list[list[str]] = by_row.to_list()
        self._metrics = metrics
        self._tokenize = tokenize
        self._texts = [text.strip() for text in chain.from_iterable(self._by_row)]
        sizes = by_row.list.len().to_numpy().astype(np.intp)
        self._row_of = np.repeat(np.arange(len(sizes)), sizes)
        self._starts = np.cumsum(sizes) - sizes

    def count(self, answers: Sequence[str]) -> Counts:
        """Give each row's counts, by name."""
        beside = [answers[row].strip() for row in self._row_of.tolist()]
        counts = self._word_errors(beside) | self._character_errors(beside) | self._squad(beside)
        for name, scorer in self._scorers.items():
            names = _BLEU_COUNTS if name == "bleu" else _CHRF_COUNTS
            # sacreBLEU's own paired tests get their counts this way. No public method gives those of chrF.
            by_row = np.array(scorer._extract_corpus_statistics(answers, None), float).reshape(-1, len(names))
            counts |= dict(zip(names, by_row.T, strict=True))
        return counts

    def signatures(self) -> list[str]:
        return [
            f"sacreBLEU’s signature for {name} is {scorer.get_signature()}." for name, scorer in self._scorers.items()
        ]

    @cached_property
    def _scorers(self) -> dict[str, Any]:
        if not {"bleu", "chrf"} & set(self._metrics):
            return {}
        from sacrebleu.metrics.bleu import BLEU
        from sacrebleu.metrics.chrf import CHRF

        streams: Any = list(zip_longest(*self._by_row))
        scorers: dict[str, Any] = {}
        if "bleu" in self._metrics:
            scorers["bleu"] = BLEU(force=True, tokenize=self._tokenize, references=streams)
        if "chrf" in self._metrics:
            scorers["chrf"] = CHRF(references=streams)
        return scorers

    @cached_property
    def _words(self) -> list[list[str]]:
        return list(map(words_of, self._texts))

    @cached_property
    def _squad_words(self) -> list[list[str]]:
        return list(map(_squad_words, self._texts))

    def _word_errors(self, answers: Sequence[str]) -> Counts:
        from rapidfuzz.distance import Levenshtein

        found = []
        for wanted, answer in zip(self._words, answers, strict=True):
            given = words_of(answer)
            edits = [kind for kind, *_ in Levenshtein.editops(wanted, given).as_list()]
            found.append((len(edits), len(wanted), edits.count("insert"), edits.count("delete")))
        errors, words, inserted, deleted = np.array(found, float).reshape(-1, 4).T
        closest = self._closest(errors, words)
        counts = {"word_errors": errors, "words": words, "inserted": inserted, "deleted": deleted}
        return {name: values[closest] for name, values in counts.items()}

    def _character_errors(self, answers: Sequence[str]) -> Counts:
        from rapidfuzz.distance import Levenshtein
        from rapidfuzz.process import cpdist

        errors = cpdist(self._texts, answers, scorer=Levenshtein.distance).astype(float)
        characters = np.fromiter(map(len, self._texts), float)
        closest = self._closest(errors, characters)
        return {"character_errors": errors[closest], "characters": characters[closest]}

    def _squad(self, answers: Sequence[str]) -> Counts:
        """Two lists of words in sorted order have just their shared words as a common subsequence."""
        from rapidfuzz.distance import LCSseq

        found = []
        for wanted, given in zip(self._squad_words, map(_squad_words, answers), strict=True):
            if wanted == given:
                found.append((1.0, 1.0))
            else:
                found.append((0.0, 2 * LCSseq.similarity(sorted(wanted), sorted(given)) / (len(wanted) + len(given))))
        scores = np.array(found).reshape(-1, 2)
        has_words = np.fromiter(map(bool, self._squad_words), bool)
        is_answerable = np.maximum.reduceat(has_words, self._starts)
        scores[is_answerable[self._row_of] & ~has_words] = 0  # a blank among real references matches nothing
        exact_match, token_f1 = np.maximum.reduceat(scores, self._starts).T
        return {"exact_match": exact_match, "token_f1": token_f1}

    def _closest(self, errors: Array, lengths: Array) -> Array:
        """Pick each row's reference with the fewest errors, and of those the longest."""
        return np.asarray(np.lexsort((-lengths, errors, self._row_of))[self._starts])


def closest_reference(references: Sequence[str], answer: str) -> str:
    from rapidfuzz.distance import Levenshtein

    given = words_of(answer)
    return min(references, key=lambda text: (Levenshtein.distance(words_of(text), given), -len(words_of(text))))


def difference(reference: str, answer: str) -> list[Edit]:
    """Set the two side by side, stretch by stretch. A long text is cut short."""
    from rapidfuzz.distance import Levenshtein

    wanted = words_of(reference)
    given = words_of(answer)
    stretches = Levenshtein.opcodes(wanted, given).as_list()
    edits = [
        Edit(wanted=abridged(" ".join(wanted[start:end])), given=abridged(" ".join(given[own_start:own_end])))
        for _, start, end, own_start, own_end in stretches[:_MOST_EDITS]
    ]
    return [*edits, Edit(wanted="…", given="…")] if len(stretches) > _MOST_EDITS else edits


def abridged(text: str, most: int = _LONGEST_STRETCH) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"
