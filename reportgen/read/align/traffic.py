"""Under `time`: gathering every row that any run has, with its time, and with its truth if that has come."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reportgen.common.arrays import Array
from reportgen.read.align import matching
from reportgen.read.align.dependence import warn_of_dependence
from reportgen.read.align.identity import load_rows
from reportgen.read.align.matching import ABSENT, RowKeys
from reportgen.read.align.rules import enforce, unusable
from reportgen.read.align.run_files import RunFiles
from reportgen.read.align.truth import SourcedColumn, Truth, read_roles, stacked
from reportgen.read.columns.roles import TIME, ColumnRoles, all_context_names, require_context
from reportgen.read.layout import Layout
from reportgen.read.table import Loaded, take_rows
from reportgen.sources.job import RunSpec


class _File(NamedTuple):
    roles: ColumnRoles
    height: int
    places: range | Array
    """Where its rows stand among all; or else, for each of those that there were so far, its row here or ABSENT."""

    def has_all(self, count: int) -> bool:
        """Say whether its rows are all the rows, in their order."""
        return isinstance(self.places, range) and self.places == range(count)

    def rows_for(self, count: int) -> Array:
        """Give its row, or ABSENT, for each of all the rows."""
        found = np.full(count, ABSENT, np.int32)
        if isinstance(self.places, range):
            found[self.places.start : self.places.stop] = np.arange(self.height)
        else:
            found[: len(self.places)] = self.places
        return found


def gather_traffic(files: RunFiles) -> Truth:
    """Each cell comes from the first file that has it, but the time from the run that saw the row first."""
    layout = files.layout
    job = layout.job
    anchor, truth_roles = layout.open_truth(files.keep)
    files.keep_shared(truth_roles)
    roles = {run: truth_roles if run is anchor else files.keep(run, truth_roles) for run in job.runs}
    require_context(job, [truth_roles, *roles.values()])
    keys, of_runs = _all_rows(roles)
    of_truth = [] if anchor else [_matched(keys, truth_roles)]

    holders = {role: [*of_truth, *of_runs.values()] for role in all_context_names(job)}
    holders[TIME] = [*of_runs.values(), *of_truth]
    holders["truth"] = of_truth or sorted(of_runs.values(), key=lambda file: file.roles is not truth_roles)
    columns = {role: _coalesced(layout, role, holding, keys.count) for role, holding in holders.items()}
    columns[TIME] = _earliest(layout, columns[TIME], list(of_runs.values()), keys.count)
    enforce([unusable(TIME, columns[TIME].values, columns[TIME].place)])
    if layout.unit == "row" and anchor and keys.count == of_runs[anchor].height:
        warn_of_dependence(job, truth_roles, columns["truth"].values)

    spans = {run: file.places for run, file in of_runs.items() if isinstance(file.places, range)}
    operands = {name: values for file in of_truth for name, values in _operands(layout, file, keys.count)}
    if anchor and not of_runs[anchor].has_all(keys.count):
        anchor = None
    file_rows = sum(file.height for file in of_truth)
    return Truth(replace(keys, roles=truth_roles), columns, None, anchor, spans, operands, file_rows)


def _all_rows(roles_by_run: Mapping[RunSpec, ColumnRoles]) -> tuple[RowKeys, dict[RunSpec, _File]]:
    """List the first run's rows, and then those that each later one adds."""
    (first_run, first), *others = roles_by_run.items()
    loaded, ids = load_rows(first, _any_column(first))
    count = loaded.frame.height
    keys = RowKeys(first, count, ids, loaded.frame[first.id] if first.id else None)
    files = {first_run: _File(first, count, range(count))}
    for run, roles in others:
        if roles.id and first.id and roles.table.load([roles.id]).frame.to_series().equals(loaded.frame[first.id]):
            files[run] = _File(roles, count, range(count))
        else:
            keys, files[run] = _with_rows_of(roles, keys, list(files.values()))
    return keys, files


def _with_rows_of(roles: ColumnRoles, keys: RowKeys, earlier: Sequence[_File]) -> tuple[RowKeys, _File]:
    """Without ids, a run has the rows of an earlier one only if their times and truths are the same, line by line."""
    loaded, ids = load_rows(roles, _any_column(roles))
    count = loaded.frame.height
    if keys.ids is not None and ids is not None:
        found = matching.locate(keys.ids, ids)
        fresh = np.delete(np.arange(count), found[found != ABSENT])
        if len(fresh):
            keys = RowKeys(keys.roles, keys.count + len(fresh), stacked(keys.ids, ids[fresh]), None)
        return keys, _File(roles, count, np.concatenate([found, fresh]))
    if keys.ids is not None or ids is not None or TIME not in roles.context or roles.truth is None:
        return keys, _matched(keys, roles)
    twin = next((file for file in earlier if file.height == count and _are_alike(file.roles, roles)), None)
    if twin:
        return keys, twin._replace(roles=roles)
    return replace(keys, count=keys.count + count), _File(roles, count, range(keys.count, keys.count + count))


def _are_alike(first: ColumnRoles, second: ColumnRoles) -> bool:
    ours, theirs = (roles.table.load([roles.context.get(TIME), roles.truth]).frame for roles in (first, second))
    return ours.width == theirs.width and all(map(pl.Series.equals, ours, theirs))


def _matched(keys: RowKeys, roles: ColumnRoles) -> _File:
    """Match a file that adds no rows. Those that it has beyond the runs' are ignored."""
    loaded, _ = load_rows(roles, _any_column(roles))
    found = matching.match(keys, roles, loaded)
    return _File(roles, loaded.frame.height, range(keys.count) if found is None else found)


def _any_column(roles: ColumnRoles) -> list[str]:
    """Name a column to load where there is no id, which then gives the number of rows."""
    return [] if roles.id else [roles.context.get(TIME) or roles.truth or roles.table.columns[0]]


def _coalesced(layout: Layout[Any], role: str, files: Sequence[_File], count: int) -> SourcedColumn:
    holding = [file for file in files if role in file.roles.by_role]
    pieces: list[SourcedColumn] = []
    source = np.full(count, ABSENT, np.int32)  # for each row, its place in all the pieces together
    is_open = np.ones(count, bool)
    for file in holding:
        column = file.roles.by_role[role]
        piece = read_roles(layout, file.roles.table, _loaded(file, column), {role: column})[role]
        if not pieces and file.has_all(count) and (len(holding) == 1 or not piece.values.has_nulls()):
            return piece
        rows = file.rows_for(count)
        np.copyto(source, rows + sum(len(earlier.values) for earlier in pieces), where=is_open & (rows != ABSENT))
        is_open &= ~np.append(piece.values.is_not_null().to_numpy(), False)[rows]
        pieces.append(piece)
        if not is_open.any():
            break
    return _gathered(pieces, source)


def _earliest(layout: Layout[Any], times: SourcedColumn, runs: Sequence[_File], count: int) -> SourcedColumn:
    """A challenger may score the same rows days later, in one batch. That must not move them."""
    timed = [file for file in runs if TIME in file.roles.context]
    if len(timed) < 2:
        return times
    first = _loaded(timed[0], timed[0].roles.context[TIME]).frame[timed[0].roles.context[TIME]]
    for file in timed[1:]:
        column = file.roles.context[TIME]
        rows = _loaded(file, column)
        if not (file.has_all(count) and timed[0].has_all(count) and rows.frame[column].equals(first)):
            ticks = read_roles(layout, file.roles.table, rows, {TIME: column})[TIME]
            both = pl.DataFrame({"so far": times.values, "here": _gathered([ticks], file.rows_for(count)).values})
            times = times._replace(values=both.min_horizontal())
    return times


def _gathered(pieces: Sequence[SourcedColumn], source: Array) -> SourcedColumn:
    """Take each row from its place in all the pieces together. One that is ABSENT gets null."""
    starts = np.cumsum([0, *(len(piece.values) for piece in pieces)])
    places_in = [piece.place for piece in pieces]
    table = pieces[0].table

    def place(row: int) -> str:
        if source[row] == ABSENT:
            return table.name
        at = int(starts.searchsorted(source[row], "right")) - 1
        return places_in[at](int(source[row] - starts[at]))

    places = pl.Series(source)
    values = reduce(stacked, (piece.values for piece in pieces))
    return SourcedColumn(take_rows(values, places.set(places == ABSENT, None)), table, place)


def _loaded(file: _File, column: str) -> Loaded:
    """Where no row was dropped or moved, the ids need not be read again."""
    rows = file.roles.table.load([column])
    is_as_it_stands = rows.frame.height == file.height and file.roles.order != "by index"
    return rows if is_as_it_stands else load_rows(file.roles, [column])[0]


def _operands(layout: Layout[Any], file: _File, count: int) -> Iterator[tuple[str, pl.Series]]:
    """Yield the truth file's columns that formulas name."""
    table = file.roles.table
    for name, (column, role, kind) in layout.operands(table).items():
        rows = _loaded(file, column).pick([column], file.rows_for(count))
        yield name, kind.read(rows.frame[column], role, table, rows.place).alias(name)
