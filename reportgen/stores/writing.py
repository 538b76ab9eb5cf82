"""The steps of which replacing files is made, on this machine and in a bucket."""

import contextlib
import filecmp
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from reportgen.errors import InputError
from reportgen.stores.lease import Lease
from reportgen.stores.places import tidied
from reportgen.stores.remote_path import RemotePath

_LOCK = ".reportgen-lock"
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".csv": "text/csv; charset=utf-8",
    ".md": "text/markdown; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".json": "application/json",
    ".xml": "application/xml",
    ".eml": "message/rfc822",
    ".pdf": "application/pdf",
}


def refuse_the_web(folder: Path) -> None:
    if isinstance(folder, RemotePath) and not folder.bucket.is_a_store:
        raise InputError(f"{tidied(folder)}: a web address can only be read.\nWrite to a folder or to an object store.")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[Callable[[], None]]:
    """Make the folder and lock it. Yield a function that raises an error if the lock has been lost."""
    refuse_the_web(folder)
    if isinstance(folder, RemotePath):
        with Lease(folder / _LOCK) as lease:
            yield lease.renew
        return
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        try:
            yield lambda: None
        finally:
            with contextlib.suppress(OSError):  # it goes while it is held: filelock starts again on a file that is gone
                (folder / _LOCK).unlink()


def write_new(path: Path, content: Iterable[bytes], final_name: Path) -> None:
    """Write a file that will be moved to `final_name`. A browser is told to ask each time whether it has changed."""
    if isinstance(path, RemotePath):
        content_type = _CONTENT_TYPES.get(final_name.suffix, "application/octet-stream")
        path.bucket.put(path.key, b"".join(content), {"Content-Type": content_type, "Cache-Control": "no-cache"})
        return
    with path.open("xb") as file:
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())


def are_alike(first: Path, second: Path) -> bool:
    """Say whether two files are known to have the same content."""
    if isinstance(first, RemotePath) and isinstance(second, RemotePath):
        return first.bucket.version(first.key) == second.bucket.version(second.key)
    return filecmp.cmp(first, second, shallow=False)


def move(source: Path, target: Path) -> None:
    if isinstance(source, RemotePath) and isinstance(target, RemotePath):
        source.bucket.move(source.key, target.key)
    else:
        source.replace(target)


def remove(path: Path) -> None:
    if isinstance(path, RemotePath):
        path.bucket.delete(path.key)
    else:
        path.unlink()
