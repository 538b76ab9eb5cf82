import re

import numpy as np

from tests.support import binary, evaluate


def said(result, at=0):
    verdict = result.verdicts[at]
    return " ".join([verdict.headline, *verdict.sentences, *verdict.caveats])


def labelled(caught, alarms):
    """A run on 100 spam and 400 ham."""
    spam = (np.arange(500) < caught) | (np.arange(500) >= 500 - alarms)
    return {"truth": ["spam"] * 100 + ["ham"] * 400, "prediction": np.where(spam, "spam", "ham")}


def test_a_clear_lead_is_told_in_cases():
    result = evaluate(labelled(60, 10), labelled(91, 12))
    assert result.verdicts[0].clear
    assert result.verdicts[0].headline == "“b” is clearly the better of the two"
    assert "100 cases of “spam”, it catches 91 (31 more than “a”) and raises 12 false alarms (2 more)" in said(result)


def test_an_unclear_lead_is_never_called_the_same_and_says_what_would_settle_it():
    result = evaluate(labelled(80, 10), labelled(83, 12))
    assert not result.verdicts[0].clear
    assert "could be chance" in said(result) and "rows would settle it" in said(result)
    assert not re.search(r"the same|as good as|equally", said(result))
    assert result.standings[0].rows_needed > 500


def test_the_runs_that_cannot_be_told_from_the_leader_are_named():
    result = evaluate(labelled(50, 10), labelled(90, 10), labelled(91, 10))
    standing = result.standings[0]
    assert (standing.order, standing.contenders) == (["c", "b", "a"], ["b"])
    assert standing.grid[0] == ["unclear", "unclear", "better"] and standing.grid[2][0] == "worse"
    assert "clearly beats “a”" in result.verdicts[0].headline


def test_it_says_when_the_winner_depends_on_the_class_or_the_metric():
    result = evaluate(labelled(55, 0), labelled(100, 55))  # F1 for spam 0.71 and 0.78; for ham 0.95 and 0.93
    assert "changes with the positive class: it is “a” for “ham”" in said(result)
    assert "“a” is ahead on precision" in said(result)


def test_without_statistics_nothing_is_called_clear():
    result = evaluate(*binary(2000, [0.5, 3.0]), statistics=False)
    assert not result.verdicts[0].clear and not result.comparisons
    assert "may be chance" in said(result)
