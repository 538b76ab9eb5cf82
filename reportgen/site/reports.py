"""Finding the reports that builds have left, and copying them into a site, where they share one plotly.js."""

import base64
import gzip
import hashlib
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reportgen.history import HistoryEntry
from reportgen.site.ownership import SCRIPT_MARK
from reportgen.stores.places import start_of
from reportgen.stores.remote_path import RemotePath
from reportgen.stores.session import each_at_once

_MOST_OPENED = 16
_STAMP_WITHIN = 2000
_PLOTLY_START = b'<script type="application/gzip" id="packed-plotly">'
_PACKED_BLOCKS = re.compile(rb'(<script type="application/gzip" id="packed-(?:data|set-\d+)">)([^<]*)')
_LINK_TO_INDEX = re.compile(rb'<a href=(\\?")\./[^"\\]*index\.html(?=\\?">every build)')
_ONLY_TRUE_OF_THE_ORIGINAL = b" This file is complete in itself, and uses no network."
_WAY_BACK = b'\n<nav class="aside" aria-label="Site"><a href="../index.html">Every night of this project</a></nav>'


class Copy(NamedTuple):
    page: bytes
    plotly_name: str
    """It belongs at the top of the site, two folders above the page."""
    packed_plotly: bytes


def with_their_page(folder: Path, builds: Sequence[HistoryEntry]) -> list[HistoryEntry]:
    """List the builds of a history folder whose page is still there, and has not been replaced by a later build's.

    In a bucket each look is a request, so only the latest pages are opened. An older one counts if its folder is listed.
    """
    if not isinstance(folder, RemotePath):
        return [
            build
            for build in builds
            if build.report and _is_page_of(build, start_of(folder / build.report, _STAMP_WITHIN))
        ]
    last_by_page = {(folder / build.report).absolute(): build for build in builds if build.report}
    newest_first = sorted(last_by_page.items(), key=lambda pair: pair[1].day, reverse=True)

    def is_kept(place: int) -> bool:
        page, build = newest_first[place]
        if place < _MOST_OPENED:
            return _is_page_of(build, start_of(page))
        return page.parent.name in page.bucket.listing(page.parent.parent.key).folders

    answers = each_at_once(is_kept, range(len(newest_first)))
    return [build for (_, build), answer in zip(newest_first, answers, strict=True) if answer]


def copy_of(folder: Path, build: HistoryEntry) -> Copy | None:
    """Make a build's page fit for a site. Give None if it has been replaced meanwhile, or is not whole."""
    try:
        page = _read(folder / (build.report or ""))
        before, marker, rest = page.partition(_PLOTLY_START)
        packed_plotly, end, after = rest.partition(b"</script>")
        if not _is_page_of(build, page) or not end or b"</html>" not in after:
            return None
        before = _PACKED_BLOCKS.sub(_relinked_block, _relinked(before))
    except (OSError, ValueError, EOFError, zlib.error):
        return None
    plotly_name = f"plotly-{zlib.crc32(packed_plotly):08x}.js"
    # The policy lets in this one script. A template cannot add another, since it cannot know its own page's digest.
    nonce = hashlib.sha256(before).hexdigest()[:32].encode()
    before = before.replace(b"script-src ", b"script-src 'nonce-%b' " % nonce, 1)
    before = before.replace(b"<body>", b"<body>" + _WAY_BACK, 1)
    shared = b'\n<script nonce="%b" src="../../%b"></script>' % (nonce, plotly_name.encode())
    return Copy(before + marker + end + shared + after, plotly_name, packed_plotly)


def plotly_script(copy: Copy) -> bytes:
    """Write the script that puts back into a page what its copy lacks."""
    return b'%b\ndocument.getElementById("packed-plotly").textContent = "%b";\n' % (SCRIPT_MARK, copy.packed_plotly)


def _read(path: Path) -> bytes:
    return path.bucket.content(path.key) or b"" if isinstance(path, RemotePath) else path.read_bytes()


def _relinked(html: bytes) -> bytes:
    """Point the links to the history's index at the project's page."""
    return _LINK_TO_INDEX.sub(rb"<a href=\1../index.html", html).replace(_ONLY_TRUE_OF_THE_ORIGINAL, b"")


def _relinked_block(block: re.Match[bytes]) -> bytes:
    unpacked = gzip.decompress(base64.b64decode(block[2]))
    relinked = _relinked(unpacked)
    if relinked == unpacked:
        return block[0]
    return block[1] + base64.b64encode(gzip.compress(relinked, 3, mtime=0))


def _is_page_of(build: HistoryEntry, start: bytes | None) -> bool:
    return f'content="{build.day} {build.build_id}"'.encode() in (start or b"")[:_STAMP_WITHIN]
