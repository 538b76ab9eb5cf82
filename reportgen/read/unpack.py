"""Compressed files, unpacked within the size limit."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from reportgen import limits
from reportgen.errors import InputError
from reportgen.read.table import damaged

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError)


def unpacked(data: bytes, name: str) -> tuple[bytes, str | None, str | None]:
    """The content, how it was packed if it was, and the name of the file inside a zip."""
    try:
        if data.startswith(b"PK\x03\x04"):
            return _unzipped(data, name)
        for magic, (kind, chunks) in _STREAMS.items():
            if data.startswith(magic):
                return _collected(chunks, data, name), kind, None
    except ZIP_FAULTS as error:
        raise damaged(name, "compressed file", error) from error
    return data, None, None


def _collected(chunks: Callable[[bytes], Iterator[bytes]], data: bytes, name: str) -> bytes:
    """Past the free size the content is only measured, so that a bomb is refused before it fills memory."""
    kept, size = [], 0
    for chunk in chunks(data):
        size += len(chunk)
        _check_size(size, len(data), name)
        if size <= limits.UNPACKED_FREE_BYTES:
            kept.append(chunk)
    return b"".join(kept if size <= limits.UNPACKED_FREE_BYTES else chunks(data))


def _check_size(size: int, packed: int, name: str) -> None:
    allowed = min(limits.UNPACKED_BYTES, max(limits.UNPACKED_FREE_BYTES, limits.UNPACKED_RATIO * packed))
    if size > allowed:
        raise InputError(
            f"{name}: unpacks to more than {allowed // limits.MB:,} MB, the limit for a packed file of this size.\n"
            "Unpack it yourself, split it into parts, or save it as Parquet."
        )


def _unzipped(data: bytes, name: str) -> tuple[bytes, str | None, str | None]:
    """A zip of one table is opened; workbooks and NumPy archives are zips too, and stay whole."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), len(data), name)
        members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
        if len(members) == 1 and not members[0].endswith(".npy"):
            return archive.read(members[0]), "zip", members[0]
    return data, None, None


def _through(opener: Callable[[IO[bytes]], Any]) -> Callable[[bytes], Iterator[bytes]]:
    def chunks(data: bytes) -> Iterator[bytes]:
        with opener(io.BytesIO(data)) as stream:
            while chunk := stream.read(4 * limits.MB):
                yield chunk

    return chunks


def _zstd(data: bytes) -> Iterator[bytes]:
    """Frame by frame, because the library's own reader ends quietly on a file that was cut off."""
    import zstandard

    step = 2048  # this much input unpacks to at most 64 MB
    frame = zstandard.ZstdDecompressor().decompressobj()
    try:
        for start in range(0, len(data), step):
            piece = data[start : start + step]
            while piece:
                frame = zstandard.ZstdDecompressor().decompressobj() if frame.eof else frame
                yield frame.decompress(piece)
                piece = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
    if not frame.eof:
        raise EOFError("it ends too early")


_STREAMS = {
    b"\x1f\x8b": ("gzip", _through(gzip.open)),
    b"\x28\xb5\x2f\xfd": ("zstd", _zstd),
    b"BZh9": ("bzip2", _through(bz2.open)),
    b"\xfd7zXZ": ("xz", _through(lzma.open)),
}
