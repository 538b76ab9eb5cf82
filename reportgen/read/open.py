"""Choosing the reader for a source, by its content first and its name second."""

import hashlib
import mmap
from collections.abc import Collection
from pathlib import Path

from reportgen.config import Source
from reportgen.errors import InputError
from reportgen.read.formats import columnar, compression, delimited, frames, json_text, npy, parts, trec, utf8, workbook
from reportgen.read.formats.grid import HeaderHints
from reportgen.read.table import Table

_UNREAD: dict[bytes | tuple[bytes, ...], str] = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which could run code",
    b"\x89HDF": "an HDF5 file",
    b"SQLite format": "an SQLite database",
    b"%PDF": "a PDF",
    b"version https://git-lfs": "a Git LFS pointer, not the data (`git lfs pull` fetches that)",
    (b"<!DOCTYPE", b"<html"): "a web page",
}


def open_table(source: Source, wanted: Collection[str] = (), trec: bool = False) -> Table:
    """`wanted` holds the column names that the config gives, which help to find a header.

    With `trec`, text may be a TREC file.
    """
    hints = HeaderHints(source.options, frozenset(wanted), trec)
    if source.frame is not None:
        table = frames.read(source.name, source.frame)
    elif len(source.files) == 1:
        table = _open_file(source.files[0], source.name, hints)
    else:
        table = parts.read(source, lambda path, name: _open_file(path, name, hints))
    table.decimal = source.options.decimal or table.decimal
    return table


def _open_file(path: Path, name: str, hints: HeaderHints) -> Table:
    try:
        if not path.is_file():
            raise OSError(0, "it is not a regular file")
        with path.open("rb") as file:
            if columnar.recognises(start := file.read(8)):
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                    digest = hashlib.sha256(mapped)
                table = columnar.read(name, path, start)
            else:
                file.seek(0)
                digest = hashlib.sha256(data := file.read())
                table = _open_bytes(data, path, name, hints)
    except OSError as error:
        raise InputError(f"{name}: cannot read this file ({error.strerror}).\nCheck its permissions.") from error
    table.sha256 = digest.hexdigest()
    return table


def _open_bytes(data: bytes, path: Path, name: str, hints: HeaderHints) -> Table:
    data, was_packed, inner_name = compression.unpack(data, name)
    endings = {ending.lower() for ending in Path(inner_name or path.name).suffixes}
    if columnar.recognises(data[:8]):
        table = columnar.read(name, data, data[:8])
    elif npy.recognises(data):
        table = npy.read(name, data)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = workbook.read(name, data, hints)
    elif kind := next((kind for magic, kind in _UNREAD.items() if data.startswith(magic)), None):
        raise InputError(f"{name}: this is {kind}.\nSave the predictions as CSV, Parquet or JSON Lines.")
    else:
        table = _open_text(data, name, endings, hints)
    table.format += ", compressed" if was_packed else ""
    return table


def _open_text(data: bytes, name: str, endings: set[str], hints: HeaderHints) -> Table:
    data, encoding = utf8.as_utf8(data, name, hints.options.encoding)
    start = data[:200].lstrip()
    if endings & {".json", ".jsonl", ".ndjson"} or start.startswith((b'{"', b"[{")):
        table = json_text.read(name, data, hints)
    else:
        table = (trec.read(name, data) if hints.trec else None) or delimited.read(name, data, hints)
    if encoding:
        table.note(f"The text was read as {encoding}.")
    return table
