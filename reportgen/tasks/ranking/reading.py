"""Putting a run's results in order, and checking them against the judgements."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.read.table import first_true
from reportgen.result import Finding, Input
from reportgen.tasks.ranking.files import Listing, read_listing
from reportgen.tasks.ranking.judgements import Judgements, coded
from reportgen.tasks.ranking.scoring import Hits, ranks
from reportgen.wording import counted, percent, quoted

_TOP = 10


@dataclass(frozen=True)
class Reading:
    hits: Hits
    lengths: Array
    """How many results each judged query got."""
    input: Input
    findings: list[Finding]


def read_run(job: Job, run: RunSpec, judgements: Judgements) -> Reading:
    listing = read_listing(job, run) if job.truth else judgements.sources[job.runs.index(run)]
    results = _judged(listing, judgements)
    # As in trec_eval, the rank column is ignored and equal scores go by id, from Z to A.
    results = results.sort("code", "score", "id", descending=[False, True, True])
    query, score, truth = (results[name].to_numpy() for name in ("code", "score", "truth"))
    rank, gain = ranks(query), np.nan_to_num(truth).clip(0)
    lengths = np.bincount(query, minlength=len(judgements.queries))
    warn = listing.table.warn
    if (missing := int((lengths == 0).sum())) and job.config.rows == "same":
        example = quoted(judgements.queries[int(lengths.argmin())])
        warn(
            "missing-queries",
            f"it has no results for {counted(missing, 'judged query')}, such as {example}, which count as "
            "0. Add them, or set `rows: common`.",
        )
    tied = (query[1:] == query[:-1]) & (score[1:] == score[:-1]) & (gain[1:] != gain[:-1])
    if tied.any():
        queries = counted(len(np.unique(query[1:][tied])), "query")
        warn(
            "tied-scores",
            f"in {queries}, results of different relevance have equal scores. They were ordered by id, as "
            "trec_eval does; give them distinct scores to choose the order.",
        )
    if (unjudged := float(np.isnan(truth[rank <= _TOP]).mean())) > 0.1:
        text = (
            f"{percent(unjudged)} of the first {_TOP} results were never judged, and count as irrelevant. "
            "That understates a run which finds new ones."
        )
        # Where only relevant results are listed, the rest are meant to be irrelevant.
        warn("unjudged-results", text, "warning" if (judgements.frame["truth"] <= 0).any() else "note")
    hits = Hits(query[gain > 0], rank[gain > 0], gain[gain > 0], len(lengths))
    return Reading(hits, lengths, listing.describe(), listing.table.findings)


def _judged(listing: Listing, judgements: Judgements) -> pl.DataFrame:
    """The results for judged queries, each with its truth if it has one."""
    frame, name = listing.frame, listing.table.name
    own = pl.col("truth") if "truth" in listing.roles else pl.lit(None, pl.Float64)
    results = frame.select(coded(judgements.queries), "id", "score", own=own).with_row_index("row")
    if extra := frame["query"].filter(results["code"].is_null()).n_unique():
        listing.table.warn(
            "unjudged-queries",
            f"{counted(extra, 'query')} with no judgements {'was' if extra == 1 else 'were'} left out.",
        )
    results = results.drop_nulls("code").join(judgements.frame, on=["code", "id"], how="left")
    if results["truth"].null_count() == results.height:
        query, result = frame.select("query", "id").row(0)
        raise InputError(
            f"{name}: none of its results, such as {quoted(result)} for the query {quoted(query)}, is judged in "
            f"{judgements.sources[0].table.name}.\nCheck that both files spell queries and ids alike."
        )
    if (odd := results["own"] != results["truth"]).any():
        row = results.row(first_true(odd), named=True)
        raise InputError(
            f"{listing.place(row['row'])}: the truth is {row['own']:g} here, but {row['truth']:g} in the "
            f"truth file.\nMake them agree, or set `columns: {{truth: null}}` on the run."
        )
    return results
