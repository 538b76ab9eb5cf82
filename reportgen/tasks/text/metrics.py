"""Every metric of text, as a function of counts that are summed over the rows."""

import numpy as np

from reportgen.extend import FROM_ZERO, Array, Metric, Share, Sums, mean_of, ratio

BLEU_ORDERS = range(1, 5)
CHRF_ORDERS = range(1, 7)
_RECALL_COUNTS = 2**2  # times as much as precision, in chrF


def _bleu(sums: Sums) -> Array:
    """As sacreBLEU by default: each order without a match counts half as much as the last such one."""
    smoothing = np.ones_like(sums["bleu_length"], float)
    product = np.ones_like(smoothing)
    for order in BLEU_ORDERS:
        matches = sums[f"bleu_matches_{order}"]
        has_none = matches < 1e-9
        smoothing = np.where(has_none, smoothing / 2, smoothing)
        product = product * np.nan_to_num(ratio(np.where(has_none, smoothing, matches), sums[f"bleu_given_{order}"]))
    shortness = np.nan_to_num(ratio(sums["bleu_wanted_length"], sums["bleu_length"]))
    score = 100 * product ** (1 / len(BLEU_ORDERS)) * np.exp(np.minimum(1 - shortness, 0))
    return _where_there_are_rows(np.where(sums["bleu_matches_1"] < 1e-9, 0.0, score), sums)


def _chrf(sums: Sums) -> Array:
    """As sacreBLEU by default: precision and recall are averaged over the orders that both sides have."""
    given, wanted, matches = (
        np.array([sums[f"chrf_{count}_{order}"] for order in CHRF_ORDERS]) for count in ("given", "wanted", "matches")
    )
    counts = (given > 1e-9) & (wanted > 1e-9)
    precision, recall = (
        ratio(np.where(counts, ratio(matches, side), 0).sum(axis=0), counts.sum(axis=0)) for side in (given, wanted)
    )
    score = 100 * ratio((1 + _RECALL_COUNTS) * precision * recall, _RECALL_COUNTS * precision + recall)
    return _where_there_are_rows(np.nan_to_num(score), sums)


def _where_there_are_rows(score: Array, sums: Sums) -> Array:
    return np.where(sums["total"] > 0, np.minimum(score, 100), np.nan)


USUAL = [
    Metric(
        "wer",
        "Word error rate",
        "The words that would have to be changed, added or removed, as a share of the references’ words: 0 is perfect.",
        lambda sums: ratio(sums["word_errors"], sums["words"]),
        undefined="the references have no words",
        better="lower",
        bounds=FROM_ZERO,
        settings=("normalise",),
    ),
    Metric(
        "cer",
        "Character error rate",
        "The characters that would have to be changed, added or removed, as a share of the references’: 0 is perfect.",
        lambda sums: ratio(sums["character_errors"], sums["characters"]),
        undefined="the references have no characters",
        better="lower",
        bounds=FROM_ZERO,
        settings=("normalise",),
    ),
    Metric(
        "exact_match",
        "Exact match",
        "The share of answers that equal a reference, apart from capitals, punctuation and the words a, an and the.",
        mean_of("exact_match"),
        share=Share(),
        settings=("normalise",),
    ),
    Metric(
        "token_f1",
        "Word overlap",
        "How far an answer and its closest reference have the same words, in any order: 1 is all, and 0 is none.",
        mean_of("token_f1"),
        settings=("normalise",),
    ),
]
ON_REQUEST = {
    "bleu": Metric(
        "bleu",
        "BLEU",
        "How many runs of one to four words also stand in a reference, from 0 to 100. Short answers are marked down.",
        _bleu,
        bounds=(0.0, 100.0),
        settings=("normalise", "tokenize"),
    ),
    "chrf": Metric(
        "chrf",
        "chrF",
        "How many runs of up to six characters the answers and the references share, from 0 to 100.",
        _chrf,
        bounds=(0.0, 100.0),
        settings=("normalise",),
        term="chrF",
    ),
}
