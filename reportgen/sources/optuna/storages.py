"""Opening a study's storage for reading alone."""

import contextlib
import sqlite3
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from reportgen.common.addresses import is_url, scrubbed
from reportgen.common.wording import one_line, shortened
from reportgen.config import paths
from reportgen.errors import how_to_install
from reportgen.sources.optuna import database
from reportgen.sources.optuna.study import METRIC_NAMES, Study, Trial, choose_study
from reportgen.stores.clients import STORES, WEB
from reportgen.stores.places import on_this_machine

_SQLITE = "sqlite:///"
_SQLITE_START = b"SQLite format 3"
_JOURNAL_START = b'{"op_code"'


def is_storage(path: Path) -> bool:
    """Say whether the file is a journal, or a database with Optuna's tables."""
    with contextlib.suppress(OSError, sqlite3.Error):
        if _start_of(path) != _SQLITE_START:
            return _start_of(path).startswith(_JOURNAL_START)
        with contextlib.closing(_open_sqlite(path)) as connection:
            return bool(database.study_ids(connection))
    return False


def study_names(path: Path) -> list[str]:
    """List the studies of a database or a journal, oldest first, or raise ValueError."""
    path = on_this_machine(path)
    with _reported(str(path)):
        if _start_of(path) != _SQLITE_START:
            return [study.study_name for study in _replayed(path).get_all_studies()]
        with contextlib.closing(_open_sqlite(path)) as connection:
            return list(database.study_ids(connection))


def load_study(address: str, folder: Path, wanted: str | None) -> Study:
    """Read a study, or raise ValueError. The path of a local storage is relative to `folder`."""
    if is_url(address) and address.partition(":")[0] not in ("sqlite", *STORES, *WEB):
        with _reported(address):
            from sqlalchemy import NullPool, create_engine

            connection = create_engine(address, poolclass=NullPool).raw_connection()
        return _from_database(connection, address, wanted)
    file = address.removeprefix(_SQLITE).partition("?")[0] if address.startswith(_SQLITE) else address
    path = on_this_machine(paths.matches(file, folder)[0])
    with _reported(address):
        is_database = _start_of(path) == _SQLITE_START
        connection = _open_sqlite(path) if is_database else None
    return _from_database(connection, address, wanted) if is_database else _from_journal(path, address, wanted)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_START))


def _open_sqlite(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{on_this_machine(path).absolute().as_uri()}?mode=ro", uri=True)


def _from_database(connection: Any, address: str, wanted: str | None) -> Study:
    with contextlib.closing(connection):
        with _reported(address):
            ids = database.study_ids(connection)
        name = choose_study(wanted, ids)
        with _reported(address):
            return database.read_study(connection, name, ids[name])


def _from_journal(path: Path, address: str, wanted: str | None) -> Study:
    if not _start_of(path).startswith(_JOURNAL_START):
        raise ValueError("this file is neither a database nor a journal of Optuna's. Check `storage`.")
    with _reported(address):
        storage = _replayed(path)
        studies = {study.study_name: study for study in storage.get_all_studies()}
    study = studies[choose_study(wanted, studies)]
    trials = storage.get_all_trials(storage.get_study_id_from_name(study.study_name), deepcopy=False)
    return Study(
        name=study.study_name,
        directions=[direction.name for direction in study.directions],
        metric_names=study.system_attrs.get(METRIC_NAMES, []),
        trials=list(map(_as_trial, trials)),
    )


def _replayed(journal: Path) -> Any:
    """Have Optuna read a journal. It takes a lock, and writes, only when something is added."""
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    return JournalStorage(JournalFileBackend(str(journal)))


def _as_trial(frozen: Any) -> Trial:
    """Optuna gives its times in this machine's zone."""
    started, ended = (time and time.astimezone(UTC) for time in (frozen.datetime_start, frozen.datetime_complete))
    return Trial(
        number=frozen.number,
        state=frozen.state.name,
        started=started,
        ended=ended,
        values=frozen.values or [],
        params=frozen.params,
        attributes=frozen.user_attrs,
        intermediate=frozen.intermediate_values,
        system_attributes=frozen.system_attrs,
    )


@contextlib.contextmanager
def _reported(address: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        fix = f"{how_to_install('optuna')} A database server needs its driver too."
        raise ValueError(f"reading this storage takes {error.name}, which is not installed. {fix}") from None
    except Exception as error:  # each driver has errors of its own
        cause = shortened(one_line(scrubbed(str(error), address)), 300)
        raise ValueError(f"no study of Optuna's could be read here ({cause}). Check `storage`.") from None
