"""Weights, seeds, folds and groups that are plainly in a file, although the config does not name them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from reportgen import limits
from reportgen.common.wording import as_yaml, listed, quoted
from reportgen.config.key_types import several
from reportgen.errors import Question
from reportgen.read.columns import names, search
from reportgen.read.columns.roles import named_columns
from reportgen.read.table import Table
from reportgen.read.values.spelling import as_text
from reportgen.result import Assumption
from reportgen.sources.assumptions import Assumed
from reportgen.sources.job import Job

EVERY_ROLE = ("weight", "repeat", "fold", "group")

_FEWEST_PLAIN_GROUPS = 30
"""A column that is merely called `group` more often holds a few arms or cohorts than many people."""
_FEWEST_NUMBERED_PEOPLE = 5
"""With fewer values, a column such as `student` is a flag."""
_MOSTLY = 0.9

_USES = {
    "weight": "Rows are weighted by the column “{}”",
    "repeat": "Each value of the column “{}” counts as one training",
    "fold": "Figures are averaged over the folds in the column “{}”",
    "group": "Rows that share a “{}” count as one case when chance is judged",
}


def look_for_unnamed(
    job: Job,
    table: Table,
    in_formulas: Collection[str],
    roles: Collection[str] = EVERY_ROLE,
    id_column: str | list[str] = "",
) -> None:
    """Raise Assumed if the table holds a column for one of the roles that the config leaves open.

    Raise a Question if it holds several models' answers to the same cases, or training rows beside others.
    """
    if table.headerless:
        return
    given = [job.config.columns.given(), *(run.columns for run in job.runs_naming_columns)]
    spoken_for = {name for columns in given for name in named_columns({**columns, "id": None})}
    spoken_for |= {*job.config.context_columns, *in_formulas, *job.latitude.spared_columns}
    taken = set(map(names.plain, spoken_for))
    open_roles = [
        role for role in roles if role in job.latitude.kinds and not any(role in columns for columns in given)
    ]
    if job.config.time and "fold" in open_roles:  # periods take their place
        open_roles.remove("fold")
    named_id = id_column or next((columns["id"] for columns in given if columns.get("id")), None)
    unnamed = _Unnamed(
        table=table.copy(),
        columns=[
            column for column in table.columns if names.plain(column) not in taken and column not in table.repeated
        ],
        named_id=table.stored(search.lookup(table, name) or name for name in several(named_id) if name),
        named_truth=next((columns["truth"] for columns in given if isinstance(columns.get("truth"), str)), None),
    )
    if job.latitude.asks_about_pooling:
        unnamed.refuse_training_rows()
    if job.latitude.asks_about_pooling and "repeat" in roles and not _has_turned_off_repeats(given):
        unnamed.refuse_stacked_models()
    if found := list(unnamed.find(open_roles)):
        raise Assumed(found)


def _has_turned_off_repeats(given: Sequence[Mapping[str, object]]) -> bool:
    return any(columns.get("repeat", "") is None for columns in given)


@dataclass(frozen=True)
class _Unnamed:
    table: Table
    columns: Sequence[str]
    """The columns that the config gives no other use."""
    named_id: Sequence[str]
    named_truth: str | None

    def find(self, roles: Collection[str]) -> Iterator[Assumption]:
        finders = {"weight": self._weight, "repeat": self._repeat, "fold": self._fold, "group": self._group}
        for role in roles:
            if column := finders[role]():
                message = f"{_USES[role].format(column)}; `columns: {{{role}: null}}` turns that off."
                yield Assumption(kind=role, value=column, message=message)

    def refuse_training_rows(self) -> None:
        for column in filter(names.is_split, self.columns):
            splits = as_text(self.table.distinct(column)).drop_nulls().to_list()
            others = [split for split in splits if names.plain(split) not in ("train", "training")]
            if 0 < len(others) < len(splits):
                others.sort(key=lambda split: "test" not in split.lower())
                raise Question(
                    f"{self.table.name}: its column {quoted(column)} holds {listed(map(quoted, splits))}, and rows that a "
                    f"model was trained on would flatter it.\nPick the rows to judge: `where: {as_yaml({column: others[0]})}`. "
                    f"To pool them all and see each kind, set `slices: {as_yaml([column])}`.",
                    f"where.{column}",
                    others,
                )

    def refuse_stacked_models(self) -> None:
        unpicked = (column for column in self.columns if column not in self.table.picked_by)
        for column in filter(self._repeats_the_cases, filter(names.is_model, unpicked)):
            models = as_text(self.table.distinct(column)).drop_nulls().to_list()
            raise Question(
                f"{self.table.name}: holds several models, since the same cases stand under each {quoted(column)}: "
                f"{listed(map(quoted, models))}.\nGive its entry `run_per_value: {as_yaml(column)}`. "
                f"If they are trainings of one model, set `columns: {{repeat: {as_yaml(column)}}}`.",
                f"where.{column}",
                models,
                each_a_run=True,
                model_column=column,
                is_safe_to_guess=True,
            )

    def _weight(self) -> str | None:
        named_so = (column for column in self.columns if names.is_sample_weight(column))
        return next((column for column in named_so if self.table.sample(column).count()), None)

    def _repeat(self) -> str | None:
        seeds = (column for column in self.columns if names.is_repeat(column) and column not in self.named_id)
        return next(filter(self._repeats_the_cases, seeds), None)

    def _fold(self) -> str | None:
        folds = (column for column in self.columns if names.is_fold(column) and column not in self.named_id)
        return next((column for column in folds if 2 <= self.table.count_distinct([column]) <= limits.FOLDS), None)

    def _group(self) -> str | None:
        """Of several, take the one with the fewest values, which claims the least."""
        fewest_values = {column: _FEWEST_PLAIN_GROUPS for column in self.columns if names.plain(column) == "group"}
        fewest_values |= dict.fromkeys([*filter(names.is_person_id, self.columns), *self._series()], 2)
        fewest_values |= dict.fromkeys(filter(self._numbers_people, self.columns), _FEWEST_NUMBERED_PEOPLE)
        if not fewest_values:
            return None
        case = self._case_columns()
        counts = {column: self.table.count_distinct([column]) for column in fewest_values if [column] != case}
        cases = self.table.count_distinct(case) if counts else 0
        repeating = [column for column, count in counts.items() if fewest_values[column] <= count < cases]
        return min(repeating, key=counts.__getitem__, default=None)

    def _numbers_people(self, column: str) -> bool:
        """Tell a `subject` of S01 and S02 from one of algebra and anatomy."""
        if not names.is_person(column):
            return False
        return as_text(self.table.sample(column)).drop_nulls().str.contains(r"^[^.]*\d[^.]*$").all()

    def _series(self) -> list[str]:
        """Find the shop in an id such as `[shop, date]`."""
        others = [column for column in self.named_id if not names.is_time(column)]
        is_series = len(others) == 1 < len(self.named_id) and not names.is_fold_or_model(others[0])
        return others if is_series and others[0] in self.columns else []

    def _case_columns(self) -> list[str]:
        """List the columns that tell cases apart; there are none if only their rows do."""
        if self.named_id:
            return [column for column in self.named_id if column in self.table.columns]
        return self.table.stored([search.find_id(self.table, ())])

    def _repeats_the_cases(self, seed: str) -> bool:
        """Say whether the same cases stand under each of the column's values."""
        seeds = self.table.count_distinct([seed])
        if not 2 <= seeds <= limits.RUNS:
            return False
        others = [column for column in self.table.columns if column != seed and column not in self.table.repeated]
        ids = self._case_columns() or [column for column in others if _may_identify(column)]
        if ids and self.table.count_distinct([*ids, seed]) >= _MOSTLY * self.table.count_distinct([]):
            return self.table.count_distinct([*ids, seed]) >= _MOSTLY * seeds * self.table.count_distinct(ids)
        truth = search.lookup(self.table, self.named_truth) if self.named_truth else None
        truths = [truth] if truth else names.candidates(others, "truth")
        return bool(truths) and self._repeats_the_truth(seed, truths[0])

    def _repeats_the_truth(self, seed: str, truth: str) -> bool:
        rows = self.table.load([seed, truth]).frame
        by_seed = (
            pl.DataFrame({"seed": as_text(rows[seed]), "truth": as_text(rows[truth])}).group_by("seed").agg("truth")
        )
        return by_seed.height > 1 and by_seed["truth"].n_unique() == 1 and len(by_seed["truth"][0]) > 1


def _may_identify(column: str) -> bool:
    return names.ends_in_id(column) or (names.is_index(column) and names.plain(column) != "x")
