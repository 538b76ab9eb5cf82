"""The scripts and styles that the page carries, and the policy that allows nothing else."""

import base64
import gzip
import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markupsafe import Markup

from reportgen.outputs.page.bundler import bundle
from reportgen.outputs.page.task_folders import template_folder


@dataclass(frozen=True)
class PackedScript:
    text: Markup
    digest: str
    """Of the script once it is unpacked."""


def pack(data: bytes) -> Markup:
    """Gzip the data and write it in base64, which no HTML parser can take for markup."""
    return Markup(base64.b64encode(gzip.compress(data, 5, mtime=0)).decode())


@cache
def prepare() -> Future[PackedScript]:
    """Start packing plotly.js, which can go on while the files are read."""
    from plotly.offline import get_plotlyjs  # only now, since that adds a warning filter to the host

    def pack_plotly() -> PackedScript:
        source = get_plotlyjs().encode()
        return PackedScript(pack(source), digest_of(source))

    pool = ThreadPoolExecutor(1)
    packing = pool.submit(pack_plotly)
    pool.shutdown(wait=False)
    return packing


@cache
def script(entry: str, chart_modules: tuple[Path, ...] = ()) -> Markup:
    """Join a module in `templates`, the task's charts and all that they import into one script."""
    return Markup(bundle(template_folder() / entry, chart_modules, template_folder() / "scripts"))


def styles() -> Markup:
    """Join the style sheets. Their numbers give the order of the cascade."""
    paths = sorted(template_folder().glob("styles/*.css"))
    return Markup("\n".join(path.read_text("utf-8") for path in paths))


def digest_of(script: str | bytes) -> str:
    return base64.b64encode(hashlib.sha256(script.encode() if isinstance(script, str) else script).digest()).decode()


def policy_allowing(*digests: str, with_own_files: bool = False) -> str:
    """Write a content security policy that allows only the scripts with these digests, and no network.

    `with_own_files` also allows scripts from wherever the page itself is.
    """
    hashes = " ".join(f"'sha256-{digest}'" for digest in digests) + (" 'self' file:" if with_own_files else "")
    return (
        f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )
