"""Ranking: a list of results for each query, judged as trec_eval judges it."""

from reportgen.tasks.base import Task
from reportgen.tasks.ranking.cases import in_cases
from reportgen.tasks.ranking.metrics import hint, metrics_for
from reportgen.tasks.ranking.study import study

TASK = Task(
    keys=frozenset({"cutoffs", "query", "score", "weight", "group"}),
    sections=("leaderboard", "cutoffs", "queries", "slices", "history", "guide", "provenance"),
    metrics=metrics_for,
    study=study,
    in_cases=in_cases,
    skill=("ndcg",),
    hint=hint,
)
