"""Writing a set of files so that a crash, a full disk or a second build leaves none half-written."""

import contextlib
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from reportgen.errors import InputError

Content = Iterable[bytes]
_DRAFT, _LOCK = ".reportgen-draft", ".reportgen-lock"


def replace_files(files: Mapping[Path, Content | None]) -> None:
    """Write every file beside its place, then move them all in. A file whose content is None is removed."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        with contextlib.ExitStack() as stack:
            # Sorted, so that two builds take the locks in one order.
            for path in sorted({path.parent.resolve() for path in files}):
                path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(_locked(path))
            stack.callback(_remove, drafts.values())
            for path, content in files.items():
                if path.is_dir():
                    raise IsADirectoryError(0, "a folder has that name")
                if content is not None:
                    drafts[path] = path.with_name(f".{uuid.uuid4().hex}{_DRAFT}")
                    _write(drafts[path], content)
            for path in files:
                if path in drafts:
                    drafts[path].replace(path)
                else:
                    path.unlink(missing_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror or error
        raise InputError(f"{path}: cannot write here ({cause}).\nPut that right, or choose another folder.") from error


def _write(path: Path, content: Content) -> None:
    with path.open("xb") as file:
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder, and clear the drafts that a killed build left in it."""
    with FileLock(folder / _LOCK):
        try:
            _remove(list(folder.glob(f".*{_DRAFT}")))
            yield
        finally:
            _remove([folder / _LOCK])  # while it is held: filelock starts again on a file that is gone
