"""Choosing the reader for a source, by its content first and its name second."""

import hashlib
import mmap
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

from reportgen.common.wording import as_yaml
from reportgen.errors import InputError, Unreachable
from reportgen.read.formats import (
    columnar,
    compression,
    conll,
    delimited,
    frames,
    json_text,
    lines,
    npy,
    parts,
    query_result,
    remote_parquet,
    trec,
    utf8,
    workbook,
)
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import Table, with_literal_names
from reportgen.sources.source import Source
from reportgen.stores.places import on_this_machine
from reportgen.stores.remote_path import RemotePath

_WEB_PAGE = "a web page"
_UNREAD = {
    rb"\x80[\x02-\x05]": "a pickle, which could run code",
    rb"(?s)PK\x03\x04.{26,200}data\.pkl": "a PyTorch file, which could run code",
    rb'(?s).{4}\0{4}\{"': "a safetensors file",
    rb"\x89HDF": "an HDF5 file",
    rb"ORC[\0-\x1f]": "an ORC file, which only `engine: spark` reads",
    rb"Obj\x01": "an Avro file",
    rb"(RD[XA]\d\n)?X\n\0\0\0": "a file of R objects",
    rb"MATLAB \d": "a MATLAB file",
    rb"<stata_dta>": "a Stata file",
    rb"\$FL[23]": "an SPSS file",
    rb"\0{12}\xc2\xea\x81": "a SAS file",
    rb"(?i)(\s|%.*\n)*@relation\s": "a Weka ARFF file",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7-Zip or RAR archive",
    rb"%PDF": "a PDF",
    rb"version https://git-lfs": "a Git LFS pointer, not the data (`git lfs pull` fetches that)",
    rb"(?i)<!DOCTYPE|<html": _WEB_PAGE,
    rb"<\?xml": "an XML file",
}
"""The formats that are refused, by a pattern for their first bytes."""
_DATABASES = {rb"SQLite format": "SQLite", rb"(?s).{8}DUCK": "DuckDB"}

TaskReader = Callable[[bytes, Path, str], Table | None]
"""Reads a format that only one task has, given a file's content, path and name. None leaves it to the usual readers."""


def open_table(
    source: Source,
    wanted: Collection[str] = (),
    ranking: Literal["run", "truth"] | None = None,
    holds_sets: bool = False,
    task_reader: TaskReader | None = None,
    by_line: Literal["all", "sentences"] | None = None,
    has_ids: bool | None = None,
    tagged_text: Literal["expected", "possible"] | None = None,
) -> Table:
    """Open files, a query or a frame. `wanted` are the config's column names, which help to find a header."""
    hints = HeaderHints(source.options, frozenset(wanted), ranking, holds_sets, by_line, has_ids, tagged_text)
    return _open_source(source, hints, task_reader)


def _open_source(source: Source, hints: HeaderHints, task_reader: TaskReader | None) -> Table:
    if source.opened:
        return cast(Table, source.opened())
    if source.folds:
        table = parts.of_folds(
            source, lambda fold: _open_source(fold, replace(hints, options=fold.options), task_reader)
        )
    elif source.query:
        table = with_literal_names(query_result.read(source.name, source.query))
    elif source.frame is not None:
        table = with_literal_names(frames.read(source.name, source.frame))
    elif len(source.files) == 1 and not source.root:
        table = _open_file(source.files[0], source.name, hints, task_reader)
    else:
        table = parts.read(source, lambda path, name: _open_file(path, name, hints, task_reader))
    table.decimal = source.options.decimal or table.decimal
    return table


def _open_file(path: Path, name: str, hints: HeaderHints, task_reader: TaskReader | None) -> Table:
    try:
        if not path.is_file():
            raise OSError(0, "it is not a regular file")
        if isinstance(path, RemotePath) and (footer := path.download().parquet_footer()):
            return with_literal_names(remote_parquet.read(name, path.download(), footer))
        with path.open("rb", buffering=0) as file:  # a buffer would be joined to the rest, in a second copy
            if columnar.recognises(start := file.read(8)):
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                    digest = hashlib.sha256(mapped)
                table = columnar.read(name, on_this_machine(path), start)
            else:
                file.seek(0)
                digest = hashlib.sha256(data := file.read())
                table = _open_bytes(data, path, name, hints, task_reader)
    except OSError as error:
        raise InputError(f"{name}: cannot read this file ({error.strerror}).\nCheck its permissions.") from error
    table.sha256 = digest.hexdigest()
    return with_literal_names(table)


def _open_bytes(data: bytes, path: Path, name: str, hints: HeaderHints, task_reader: TaskReader | None) -> Table:
    data, was_packed, inner_name = compression.unpack(data, name)
    endings = {ending.lower() for ending in Path(inner_name or path.name).suffixes}
    if task_reader and (found := task_reader(data, path, name)):
        table = found
    elif ".eval" in endings and data.startswith(b"PK"):
        raise InputError(f"{name}: this is an Inspect log, whose answers are already scored.\nSet `task: scores`.")
    elif columnar.recognises(data[:8]):
        table = columnar.read(name, data, data[:8])
    elif npy.recognises(data):
        table = npy.read(name, data)
    elif database := next((scheme for start, scheme in _DATABASES.items() if re.match(start, data)), None):
        file = path.as_posix() if name.startswith("…") else name
        query = as_yaml({"sql": "select * from predictions", "connection": f"{database.lower()}:///{file}"})
        raise InputError(
            f"{name}: this is a database of {database}’s, which takes a query.\nIn place of its path, write `{query}`."
        )
    elif kind := next((kind for start, kind in _UNREAD.items() if re.match(start, data[:100_000])), None):
        if kind == _WEB_PAGE and isinstance(path, RemotePath) and not path.bucket.is_a_store:
            fix = "Check that the address is the file's own, and needs no signing in."
            raise Unreachable(f"{name}: the server answered with {kind}.\n{fix}")
        raise InputError(f"{name}: this is {kind}.\nSave the predictions as CSV, Parquet or JSON Lines.")
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = workbook.read(name, data, hints)
    else:
        table = _open_text(data, name, endings, hints)
    if was_packed:
        table.format += ", compressed"
    return table


def _open_text(data: bytes, name: str, endings: set[str], hints: HeaderHints) -> Table:
    data, encoding = utf8.as_utf8(data, name, hints.options.encoding)
    start = data[:200].lstrip()
    if endings & {".json", ".jsonl", ".ndjson"} or start.startswith((b'{"', b"[{")):
        table = json_text.read(name, data, hints)
    elif hints.ranking and (ranked := trec.read(name, data, hints.ranking)):
        table = ranked
    elif hints.tagged_text and (tagged := conll.read(name, data, hints)):
        table = tagged
    elif hints.lines and not endings & {".csv", ".tsv"} and (texts := lines.read(name, data, hints)):
        table = texts
    else:
        table = delimited.read(name, data, hints)
    if encoding:
        table.note(f"The text was read as {encoding}.")
    return table
