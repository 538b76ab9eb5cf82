"""The files of entities: a sentence is the unit, and its truth and a run's answer are each a list of entities."""

from typing import Any

import numpy as np
import polars as pl

from reportgen.extend import (
    Array,
    ClassConfig,
    Classes,
    ColumnSearch,
    Dependence,
    Folded,
    FoldedTable,
    FoldingLayout,
    InputError,
    Lines,
    RunSpec,
    Table,
    ValueType,
    quoted,
)
from reportgen.tasks.spans.columns import USUAL_NAMES, find_columns
from reportgen.tasks.spans.sentences import read_sentences

MOST_TYPES = 2_000


class SpanLayout(FoldingLayout):
    unit = "sentence"
    answer_kind = None
    usual_names = USUAL_NAMES
    reads_tagged_text = True
    key_roles = ("id", "sentence", "document", "position")

    @property
    def truth(self) -> ValueType:
        return ValueType()

    def find_columns(self, columns: ColumnSearch) -> None:
        find_columns(columns, has_truth_file=self.job.truth is not None)

    def fold(self, lines: Lines, run: RunSpec | None) -> Folded:
        sentences = read_sentences(lines, self.job.config.of(ClassConfig).labels)
        found = sentences.entities
        return Folded(
            unit_of_line=sentences.unit_of_line,
            ids=sentences.ids,
            truth=found.get("truth"),
            answers={"prediction": found["prediction"].alias(lines.columns["prediction"])} if run else {},
            facts=sentences.rows.clone,
            beside=sentences.are_offsets,
        )

    def classes(self, truth: pl.Series, where: str) -> Classes:
        types = truth.explode().struct.field("type").drop_nulls().unique().sort()
        if not len(types):
            raise InputError(
                f"{where}: the truth holds no entity.\nCheck its column, and name it: `columns: {{truth: …}}`."
            )
        if len(types) > MOST_TYPES:
            raise InputError(
                f"{where}: over the limit of {MOST_TYPES:,} types.\nCheck that the labels are not the entities’ texts."
            )
        return Classes(types)

    def dependence(self, rows: pl.DataFrame, groups: Array | None, table: Table) -> Dependence:
        """One document alone says nothing of how documents differ, so its sentences are the units."""
        documents = rows["document"]
        if groups is not None or documents.has_nulls() or documents.n_unique() in (1, rows.height):
            return Dependence(groups)
        table.note("The sentences of one document count as one case when chance is judged.")
        first_rows = pl.DataFrame({"document": documents}).with_row_index().select(pl.min("index").over("document"))
        return Dependence(first_rows.to_series().rank("dense").to_numpy().astype(np.int64) - 1)

    def check(self, ours: FoldedTable, truth: FoldedTable) -> None:
        """Name the first sentence in which the files disagree."""
        assert ours.folded is not None and truth.folded is not None
        if ours.folded.beside != truth.folded.beside:
            with_offsets, with_tags = (ours, truth) if ours.folded.beside else (truth, ours)
            raise InputError(
                f"{with_offsets.name}: holds offsets, and {with_tags.name} holds tags.\nGive both as tags, or both as offsets."
            )
        by_id = ours.folded.ids is not None and truth.folded.ids is not None
        both = _keyed(ours.folded, by_id).join(
            _keyed(truth.folded, by_id), "key", suffix="_there", maintain_order="left"
        )
        differs = {
            column: pl.col(column) != pl.col(f"{column}_there") for column in ("length", "tokens", "text", "truth")
        }
        odd = both.with_columns(**{f"other_{column}": test for column, test in differs.items()}).filter(
            pl.any_horizontal("^other_.*$")
        )
        for row in odd.head(1).iter_rows(named=True):
            name = quoted(row["key"]) if by_id else f"{row['key']:,}"
            cause, fix = _disagreement(row)
            raise InputError(
                f"{ours.unit_place(row['unit'])}: sentence {name} has {cause} in {truth.unit_place(row['unit_there'])}.\n{fix}"
            )


def _keyed(folded: Folded, by_id: bool) -> pl.DataFrame:
    rows = folded.facts().with_row_index("unit")
    return rows.with_columns(key=folded.ids if by_id else pl.col("unit") + 1, truth=folded.truth)


def _disagreement(row: dict[str, Any]) -> tuple[str, str]:
    """Say how the two differ, and what to do."""
    same = "Give both the same sentences, in the same order unless they have ids, and split them into the same tokens."
    by_tags = "If they are only spelled differently, set `columns: {tokens: null}`."
    if row["other_length"]:
        return f"{row['length']:,} tokens here, but {row['length_there']:,}", same
    if row["other_tokens"]:
        ours, theirs = next(pair for pair in zip(row["tokens"], row["tokens_there"], strict=True) if pair[0] != pair[1])
        return f"the token {quoted(ours)} here, but {quoted(theirs)}", f"{same} {by_tags}"
    if row["other_text"]:
        return "another text here than", f"Offsets fit only the very same text. {by_tags}"
    return (
        "other true entities here than",
        "Give the runs one test set. Check that the right column was read as the truth.",
    )
