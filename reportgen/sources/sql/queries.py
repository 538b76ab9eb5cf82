"""A query with its connection and its values, which is run when its table is first opened."""

import contextlib
import hashlib
import re
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from reportgen.common.addresses import scrubbed, without_secrets
from reportgen.common.wording import one_line, shortened
from reportgen.config import paths
from reportgen.config.key_types import Query
from reportgen.errors import Unreachable, how_to_install
from reportgen.sources.sql import drivers
from reportgen.sources.sql.statement import Statement, parse_statement
from reportgen.stores.places import on_this_machine
from reportgen.stores.session import Session, current_session

_DRIVERS = {"postgresql": drivers.ask_postgresql, "sqlite": drivers.ask_sqlite, "duckdb": drivers.ask_duckdb}
_TITLES = {"postgresql": "PostgreSQL", "sqlite": "SQLite", "duckdb": "DuckDB"}
_LONGEST_CAUSE = 300


@dataclass(frozen=True, repr=False)
class BoundQuery:
    """Two that are equal give the same table."""

    database: str
    """Its kind, as in `postgresql`."""
    target: str
    """A server's URL, or the path of a database's file."""
    statement: Statement
    values: tuple[date | str, ...]
    timeout: float = field(compare=False)
    session: Session = field(compare=False)

    def __repr__(self) -> str:
        """Tell queries apart without showing a password."""
        return hashlib.sha256(repr([self.target, self.statement, self.values]).encode()).hexdigest()

    @property
    def title(self) -> str:
        return _TITLES.get(self.database, self.database)

    def run(self, name: str) -> drivers.Answer:
        """Give the rows, or raise Unreachable by the time limit at the latest. `name` is for messages."""
        request = drivers.Request(self.statement, self.values, self.target, self.timeout)
        answer: Future[drivers.Answer] = Future()

        def ask() -> None:
            try:
                answer.set_result(_DRIVERS.get(self.database, drivers.ask_through_sqlalchemy)(request))
            except BaseException as error:  # each driver has errors of its own
                answer.set_exception(error)

        asking = threading.Thread(target=ask, daemon=True)  # which a silent server cannot keep alive
        asking.start()
        asking.join(self.timeout)
        if asking.is_alive():
            for stop in request.on_timeout:
                with contextlib.suppress(Exception):
                    stop()
            asking.join(1)
            raise Unreachable(f"{name}: {self._timed_out}")
        if error := answer.exception():
            raise Unreachable(f"{name}: {self._explained(error)}")
        return answer.result()

    @property
    def _timed_out(self) -> str:
        return f"the query timed out after {self.timeout:g} s.\nAllow more seconds with `timeout` beside `sql`."

    def _explained(self, error: BaseException) -> str:
        if isinstance(error, ImportError) and (error.name or "").startswith(
            ("adbc", "duckdb", "pyarrow", "sqlalchemy")
        ):
            return f"this takes {error.name}, which is not installed.\n{how_to_install('sql')}"
        if isinstance(error, ImportError) or type(error).__name__ == "NoSuchModuleError":
            lacking = getattr(error, "name", None) or f"sqlalchemy's dialect for {self.database}"
            return f"this takes {lacking}, which is not installed.\nInstall the database's driver with pip."
        if "statement timeout" in str(error):
            return self._timed_out
        text = re.split(r"\n\[SQL:|\nLINE \d|\n\(Background on|Query was:", str(error))[0]  # these quote the query
        text = re.sub(r"^[A-Z_]+: |\[libpq\] |Failed to \w+( \w+)?: |ERROR: +", "", text)
        cause = shortened(one_line(scrubbed(text, self.target)), _LONGEST_CAUSE)
        server = f" at {without_secrets(self.target)}" if "://" in self.target else ""
        if re.search(r"(?i)\bconnect(ion|ing)?\b|authenticat", cause):
            return f"there is no connection to {self.title}{server} ({cause}).\nCheck `connection`, and the server."
        fix = "Correct `sql` or `connection`."
        if self.values and "operator does not exist" in cause:
            fix = ":date is a date and :test_set a text, so cast the other side, as in `part::text = :test_set`."
        return f"{self.title}{server} could not run the query ({cause}).\n{fix}"


def bind_query(query: Query, folder: Path, day: date, test_set: str | None) -> BoundQuery:
    """Check the query and its connection, or raise ValueError. A database's file is relative to `folder`."""
    address = paths.expand(query.connection, day).strip()
    found = re.fullmatch(r"(\w+)(\+\w+)?://(.*)", address)
    if not found:
        raise ValueError(
            "`connection` must be a URL, such as postgresql://host/name, sqlite:///w.db or duckdb:///w.duckdb."
        )
    login = re.split(r"\?\w+=", found[3])[0].rpartition("@")[0]
    if re.search("[@/?#]", login) and not found[3].startswith("/"):  # a driver would take a part of it for the server
        raise ValueError(
            "the user or password in `connection` holds @, /, ? or #. Write those as %40, %2F, %3F and %23."
        )
    database = {"postgres": "postgresql"}.get(found[1].lower(), found[1].lower())
    statement = parse_statement(query.sql, database)
    if test_set is None and "test_set" in statement.names:
        raise ValueError(":test_set needs `test_sets: [a, b]`.")
    values = tuple(day if name == "date" else test_set or "" for name in statement.names)
    target = _file_of(found[3], database, folder) if database in ("sqlite", "duckdb") else address
    return BoundQuery(database, target, statement, values, query.timeout, current_session())


def _file_of(rest: str, database: str, folder: Path) -> str:
    """A database that is absent is a fault, and never a run that is missing for a night."""
    name = rest.removeprefix("/").partition("?")[0]
    if database == "duckdb" and name in ("", ":memory:"):
        return ":memory:"
    if not rest.startswith("/") or not name:
        raise ValueError(f"`connection` needs three slashes before a file's path, as in {database}:///w.db.")
    try:
        return str(on_this_machine(paths.matches(name, folder)[0]))
    except paths.AbsentError as error:
        raise ValueError(str(error)) from None
