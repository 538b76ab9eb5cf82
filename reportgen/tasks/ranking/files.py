"""One file of results or judgements, as rows of query, id, truth and score."""

from dataclasses import dataclass

import polars as pl

from reportgen.config import Job, RunSpec
from reportgen.errors import InputError
from reportgen.read import columns, names, roles
from reportgen.read.classes import as_text, spelled_ids
from reportgen.read.numbers import as_numbers
from reportgen.read.open import open_table
from reportgen.read.table import Place, Table, first_true
from reportgen.result import Input
from reportgen.wording import quoted

_USUAL = {"query": "query", "id": "document", "truth": "relevance", "score": "score"}


@dataclass(frozen=True)
class Listing:
    """`frame` has `query` and `id`, and those of `truth`, `score` and the context roles that the file holds."""

    table: Table
    roles: dict[str, str]
    frame: pl.DataFrame
    place: Place

    def describe(self) -> Input:
        return self.table.describe(self.frame.height, dict(self.roles))


def read_listing(job: Job, run: RunSpec | None) -> Listing:
    """A run's file, or with None the truth file."""
    source = run.source if run else job.truth
    assert source is not None
    table = open_table(source, roles.wanted_names(job, run), trec=True)
    found = _roles(job, run, table)
    numeric = [found[role] for role in ("truth", "score", "rank") if role in found]
    rows = table.load(list(found.values()), numeric)
    read = {role: rows.frame[column] for role, column in found.items()}
    for role in ("query", "id", "truth", "score", "rank"):
        if role in read:
            values = read[role]
            read[role] = (
                as_text(spelled_ids(values))
                if role in ("query", "id")
                else as_numbers(values, role, table, rows.place).cast(pl.Float64)
            )
            if role != "truth" and read[role].null_count():
                raise InputError(
                    f"{rows.place(first_true(read[role].is_null()))}: the {role} is missing.\n"
                    "Fill it in, or remove the row."
                )
    if "rank" in read:
        read["score"] = -read.pop("rank")
    frame = pl.DataFrame(read)
    if "id" not in read:
        table.note("With no id column, results are matched by their place within each query.")
        frame = frame.with_columns(id=pl.int_range(1, pl.len() + 1).over("query").cast(pl.String))
    listing = Listing(table, found, frame, rows.place)
    if run:
        _refuse_repeats(listing)
    return listing


def _refuse_repeats(listing: Listing) -> None:
    keys = listing.frame.select("query", "id")
    if keys.hash_rows().n_unique() < keys.height and (repeat := ~keys.to_struct().is_first_distinct()).any():
        query, result = keys.row(row := first_true(repeat))
        raise InputError(
            f"{listing.place(row)}: the result {quoted(result)} stands twice for the query "
            f"{quoted(query)}.\nRemove the repeat."
        )


def _roles(job: Job, run: RunSpec | None, table: Table) -> dict[str, str]:
    given = {} if table.format.startswith("TREC") else run.columns if run else job.config.columns.given()
    context = {role: columns.lookup(table, name) for role, name in roles.context_names(job, run).items()}
    needed = ("query", "score") if run else ("query", "truth")
    found: dict[str, str | None] = {}
    for role in _USUAL if run else ("query", "id", "truth"):
        free = [column for column in table.columns if column not in {*found.values(), *given.values()}]
        if role in given:
            optional = role == "truth" and run is not None
            found[role] = given[role] and (
                columns.lookup(table, given[role]) if optional else columns.named(table, given[role], role)
            )
        else:
            found[role] = columns.only(
                table, role, names.candidates(free, _USUAL[role]) or _second_best(role, free, run)
            )
    if run and not found["score"]:
        found["rank"] = columns.only(table, "rank", names.candidates(table.columns, "rank"), "score")
    elif run and names.candidates([found["score"] or ""], "rank"):
        found["rank"] = found.pop("score")
    for role in needed:
        if not found.get(role) and not (role == "score" and found.get("rank")):
            raise columns.not_found(table, role)
    if not found["id"] and "id" not in given and (job.truth is not None or not found["truth"]):
        raise columns.not_found(table, "id")
    return {role: column for role, column in (found | context).items() if column}


def _second_best(role: str, free: list[str], run: RunSpec | None) -> list[str]:
    """BEIR's judgements call the relevance `score`, and many rankers call their score a prediction."""
    if role == "id":
        return [column for column in free if names.ends_in_id(column)]
    if role == "truth" and run is None:
        return names.candidates(free, "score")
    return names.candidates(free, "prediction") if role == "score" else []
