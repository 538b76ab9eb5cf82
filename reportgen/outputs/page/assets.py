"""The scripts and styles that the page carries, and the policy that allows nothing else."""

import base64
import gzip
import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup

from reportgen.outputs.page.environment import template_folder


@dataclass(frozen=True)
class Packed:
    text: Markup
    digest: str


def packed(data: bytes) -> Markup:
    """Gzipped and in base64, which no HTML parser can take for markup."""
    return Markup(base64.b64encode(gzip.compress(data, 5, mtime=0)).decode())


@cache
def prepare() -> Future[Packed]:
    """Start packing plotly.js, which can go on while the files are read."""
    from plotly.offline import get_plotlyjs  # only now, since that adds a warning filter to the host

    pool = ThreadPoolExecutor(1)
    job = pool.submit(lambda: _packed_script(get_plotlyjs().encode()))
    pool.shutdown(wait=False)
    return job


def script(*patterns: str) -> Markup:
    """Those files as one script; by default, all in `templates/scripts`."""
    return _joined(*patterns or ["scripts/*.js"])


def styles() -> Markup:
    return _joined("styles/*.css")


def policy() -> str:
    """Of the page."""
    return _allowing(_digest(script().encode()), prepare().result().digest)


def policy_for(*scripts: str) -> str:
    return _allowing(*(_digest(own.encode()) for own in scripts))


def _allowing(*digests: str) -> str:
    hashes = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )


def _joined(*patterns: str) -> Markup:
    paths = (path for pattern in patterns for path in sorted(template_folder().glob(pattern)))
    return Markup("\n".join(path.read_text("utf-8") for path in paths))


def _packed_script(source: bytes) -> Packed:
    return Packed(packed(source), _digest(source))


def _digest(source: bytes) -> str:
    return base64.b64encode(hashlib.sha256(source).digest()).decode()
