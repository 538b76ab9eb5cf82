"""Any usual encoding and line end, made UTF-8 with line feeds. Line numbers stay as they were."""

import codecs
import re

from reportgen import limits
from reportgen.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}


def as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str | None]:
    """The text, and the encoding it had if that was not UTF-8."""
    encoding = encoding or _guess(data)
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{name}, line {line:,}: this is not {encoding} text.\n"
                "Save the file as UTF-8, or name its encoding, as in `read: {encoding: shift_jis}`."
            ) from error
    data = data.removeprefix(codecs.BOM_UTF8)
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", data[:4096])) > 8:
        raise InputError(f"{name}: this is not a table in a known format.\nSave it as CSV, Parquet or JSON Lines.")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data[:20].lstrip().startswith(b"```"):  # a code fence, copied along from a chat or a README
        data = re.sub(rb"(?m)^```\w*[ \t]*$", b"", data)
    return data, encoding


def check_line_length(data: bytes, name: str) -> None:
    start = 0
    while len(data) - start > limits.LINE_BYTES:
        end = data.rfind(b"\n", start, start + limits.LINE_BYTES + 1)
        if end < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(
                f"{name}, line {line:,}: over the limit of {limits.LINE_BYTES // limits.MB} MB for a line.\n"
                "Write one row per line, without bulky columns."
            )
        start = end + 1


def _guess(data: bytes) -> str | None:
    if marked := next((name for mark, name in _MARKS.items() if data.startswith(mark)), None):
        return marked
    start = data[:2000]
    for offset, name in ((1, "UTF-16LE"), (0, "UTF-16BE")):
        if start[offset::2].count(0) > len(start) // 4 > start[1 - offset :: 2].count(0):
            return name
    if data.isascii():
        return None
    try:
        data.decode()
    except UnicodeDecodeError as error:
        cut_inside_a_letter = error.reason == "unexpected end of data" and not data[: error.start].isascii()
        return "UTF-8" if cut_inside_a_letter or data.startswith(codecs.BOM_UTF8) else "Windows-1252"
    return None
