"""The judged queries: what is relevant to each, and its weight, group and slices."""

import hashlib
from dataclasses import dataclass
from itertools import chain

import polars as pl

from reportgen.arrays import Array
from reportgen.config import Job
from reportgen.errors import InputError
from reportgen.read import columns, roles
from reportgen.read.slices import cut
from reportgen.read.table import first_true
from reportgen.read.truth import Context, read_context
from reportgen.tally.population import Population
from reportgen.tasks.ranking.files import Listing, read_listing
from reportgen.tasks.ranking.scoring import Hits, ranks
from reportgen.wording import quoted


@dataclass(frozen=True)
class Judgements:
    queries: pl.Series
    """Sorted; a query's place here is its code."""
    frame: pl.DataFrame
    """`code`, `id` and `truth`."""
    sources: list[Listing]

    @classmethod
    def read(cls, job: Job) -> "Judgements":
        """From the truth file, or else from every run's file that has a truth column."""
        sources = [read_listing(job, run) for run in ([None] if job.truth else job.runs)]
        parts = [
            source.frame.select("query", "id", "truth", source=at).with_row_index("row").drop_nulls("truth")
            for at, source in enumerate(sources)
            if "truth" in source.roles
        ]
        if not sum(part.height for part in parts):
            raise columns.not_found(
                sources[0].table, "truth", also=", or give a file of judgements: `truth: qrels.txt`"
            )
        frame = pl.concat(parts).unique(["query", "id", "truth"], keep="first", maintain_order=True)
        if (clash := ~frame.select("query", "id").to_struct().is_first_distinct()).any():
            row, query, result, truth, at = frame.row(first_true(clash))
            raise InputError(
                f"{sources[at].place(row)}: {quoted(result)} is judged {truth:g} for the query "
                f"{quoted(query)}, but otherwise elsewhere.\nKeep one judgement for each query and result."
            )
        queries = frame["query"].unique().sort()
        return cls(queries, frame.select(coded(queries), "id", "truth").sort("code", "id"), sources)

    def ideal(self) -> Hits:
        best = self.frame.filter(pl.col("truth") > 0).sort("code", "truth", descending=[False, True])
        query = best["code"].to_numpy()
        return Hits(query, ranks(query), best["truth"].to_numpy(), len(self.queries))

    def fingerprint(self, kept: Array, weight: Array | None) -> str:
        frame = self.frame.filter(pl.col("code").is_in(pl.Series(kept, dtype=pl.Int64).implode()))
        text = [self.queries.gather(frame["code"]).str.join("\0")[0].encode(), frame["id"].str.join("\0")[0].encode()]
        numbers = [values.tobytes() for values in (frame["truth"].to_numpy(), weight) if values is not None]
        return hashlib.sha256(b"".join([*text, *numbers])).hexdigest()[:16]

    def population(self, job: Job, kept: Array) -> Population:
        """The queries with the given codes, as units."""
        wanted = roles.all_context_names(job)
        found = {role: self._per_query(job, role, name, self.queries.gather(kept)) for role, name in wanted.items()}
        for role in found.keys() & {"weight", "group"}:
            values, _, place = found[role]
            if (bad := values.is_null() | (values < 0 if role == "weight" else False)).any():
                raise InputError(f"{place(first_true(bad))}: the {role} is missing or negative.\nCorrect it.")
        weight = found["weight"].values.to_numpy() if "weight" in found else None
        if weight is not None and not weight.any():
            raise job.fault(("columns", "weight"), "every query has the weight 0.\nName another column.")
        group = found["group"].values.rank("dense").cast(pl.Int64).to_numpy() - 1 if "group" in found else None
        slicings = [cut(spec, *found[f"slice: {spec.column}"]) for spec in job.config.slices]
        return Population.dealt(len(kept), weight, group, slicings)

    def _per_query(self, job: Job, role: str, name: str, queries: pl.Series) -> Context:
        seen: list[str] = []
        for source in chain(self.sources, (read_listing(job, run) for run in job.runs)):
            if role in source.roles:
                break
            seen += source.table.columns
        else:
            raise roles.no_context_column(job, role, name, seen)
        values = read_context(role, source.frame[role], source.table, source.place).values
        distinct = pl.DataFrame({"query": source.frame["query"], "value": values}).with_row_index("row")
        distinct = distinct.unique(["query", "value"], keep="first", maintain_order=True)
        if (varies := ~distinct["query"].is_first_distinct()).any():
            row, query, _ = distinct.row(first_true(varies))
            raise InputError(
                f"{source.place(row)}: {quoted(name)} varies within the query {quoted(query)}.\n"
                "Give each query one value."
            )
        own = queries.to_frame().join(distinct, on="query", how="left", maintain_order="left")
        return Context(own["value"].alias(name), source.table, lambda at: source.place(own["row"][at] or 0))


def coded(queries: pl.Series) -> pl.Expr:
    """The code of each row's query; null if it was never judged."""
    return pl.col("query").cast(pl.Enum(queries), strict=False).to_physical().cast(pl.Int64).alias("code")
