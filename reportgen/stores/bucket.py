"""One bucket or web server, as a session sees it. An object is known by its key, which has no slash at either end."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast
from urllib.parse import SplitResult

from reportgen.common.addresses import without_secrets
from reportgen.errors import Unreachable, how_to_install
from reportgen.stores import failures
from reportgen.stores.clients import STORES, connect
from reportgen.stores.session import Memo, Session

_CHUNK_BYTES = 2**18
_ON_WRITING = "Use credentials that may write and delete there, or write to another place."
_NO_RANGES = ("NotSupportedError", "Range Not Satisfiable")
"""In the error for a range, from a server that knows none, or for a file that is empty."""


class Version(NamedTuple):
    """One state of an object."""

    size: int
    tag: str
    """Its ETag, or else when it was last changed."""

    @classmethod
    def of(cls, meta: Mapping[str, Any]) -> "Version":
        return cls(meta["size"], (meta["e_tag"] or str(meta["last_modified"])).strip('"'))


class Listing(NamedTuple):
    """What a folder holds, by name."""

    files: dict[str, Version]
    folders: set[str]


class Bucket:
    """It keeps what it has listed and looked up, so that a build sees each object in one state."""

    def __init__(self, address: SplitResult, session: Session) -> None:
        self.root = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
        self.session = session
        self.is_a_store = address.scheme in STORES
        """False for a web server, which can neither be listed nor written to."""
        self.knows_ranges = True
        self._address = address.geturl()
        self._on_access = "Check the credentials."
        self._seen = Memo()
        self._lost_connection: Unreachable | None = None
        with self.asking(""):
            self.store, self._on_access = connect(address)

    def listing(self, folder: str) -> Listing:
        return self._seen.get(
            ("listing", folder), lambda: self._list(folder) if self.is_a_store else Listing({}, set())
        )

    def version(self, key: str) -> Version | None:
        """Give the state in which the object was first seen, or None if there is none."""
        folder, _, name = key.rpartition("/")
        if self.is_a_store and (listing := self._seen.known(("listing", folder))):
            return cast(Listing, listing).files.get(name)
        return self._seen.get(("version", key), lambda: self.present_version(key))

    def is_folder(self, key: str) -> bool:
        folder, _, name = key.rpartition("/")
        if key and (listing := self._seen.known(("listing", folder))):
            return name in listing.folders
        return any(self.listing(key)) or (not key and self.is_a_store)

    def present_version(self, key: str) -> Version | None:
        with self.asking(key), self._unless_absent():
            if key:
                return Version.of(self.store.head(key) if self.is_a_store else self._meta_from_the_web(key))
        self.listing(key)  # which fails if it is the bucket that is absent
        return None

    def chunks(self, key: str, version: Version, span: range) -> Iterator[Any]:
        """Yield exactly those bytes of that state of the object, or raise Unreachable."""
        arrived = 0
        with self.asking(key):
            try:
                is_whole = len(span) == version.size
                response = self.store.get(key, options=None if is_whole else {"range": (span.start, span.stop)})
            except FileNotFoundError:
                raise self.failure(key, failures.CHANGED) from None
            if Version.of(response.meta) != version:
                raise self.failure(key, failures.CHANGED)
            for chunk in response.stream(_CHUNK_BYTES):
                arrived += len(chunk)
                if self.session.is_closing or arrived > len(span):
                    break
                yield chunk
        if arrived != len(span):
            raise self.failure(key, failures.CUT_SHORT)

    def content(self, key: str, most: int | None = None) -> bytes | None:
        """Read a small object as it is now, or its first `most` bytes. Give None if there is none."""

        def read() -> bytes | None:
            with self.asking(key), self._unless_absent():
                response = self.store.get(key)
                return bytes(next(response.stream(most), b"") if most else response.bytes())[:most]
            return None

        return self._seen.get(("start", key), read) if most else read()

    def put(self, key: str, data: bytes, attributes: Mapping[str, str]) -> None:
        with self.asking(key, writes=True):
            written = self.store.put(key, data, attributes=attributes, max_concurrency=2)
        self._note(key, Version(len(data), str(written["e_tag"]).strip('"')))

    def move(self, source: str, target: str) -> None:
        """Copy the object within the store, which keeps its content type, and then delete it."""
        with self.asking(target, writes=True):
            self.store.copy(source, target)
        self._note(target, self.version(source))
        self.delete(source)

    def delete(self, key: str) -> None:
        with self.asking(key, writes=True), self._unless_absent():
            self.store.delete(key)
        self._note(key, None)

    def look_afresh(self) -> None:
        self._seen = Memo()

    @contextlib.contextmanager
    def asking(self, key: str, writes: bool = False) -> Iterator[None]:
        """Turn any error into Unreachable. Once the connection is lost, no other request waits for it again."""
        if self._lost_connection:
            raise self._lost_connection
        try:
            yield
        except Unreachable:
            raise
        except ImportError as error:
            message = f"{self._name_of(key)}: reading this takes {error.name}, which is not installed."
            raise Unreachable(f"{message}\n{how_to_install('cloud')}") from None
        except Exception as error:  # obstore has a dozen kinds, and botocore more
            explained = failures.explain(error, self._address, _ON_WRITING if writes else self._on_access)
            if explained.is_of_the_connection:
                self._lost_connection = self.failure(key, explained)
            raise self.failure(key, explained) from None

    def failure(self, key: str, failure: failures.Failure) -> Unreachable:
        return Unreachable(f"{self._name_of(key)}: {failure.cause}.\n{failure.fix}")

    def _name_of(self, key: str) -> str:
        return without_secrets(f"{self.root}/{key}".rstrip("/"))

    def _list(self, folder: str) -> Listing:
        """Some tools mark a folder by an empty object of its name, which is no file."""
        with self.asking(folder):
            found = self.store.list_with_delimiter(folder or None)
        folders = {prefix.rpartition("/")[2] for prefix in found["common_prefixes"] if prefix != folder}
        files = {
            meta["path"].rpartition("/")[2]: Version.of(meta) for meta in found["objects"] if meta["path"] != folder
        }
        return Listing(
            {name: version for name, version in files.items() if version.size or name not in folders}, folders
        )

    def _meta_from_the_web(self, key: str) -> Any:
        """Ask for the first byte, since an address that is signed for GET is refused for HEAD."""
        try:
            return self.store.get(key, options={"range": (0, 1)}).meta
        except Exception as error:
            if not any(sign in repr(error) for sign in _NO_RANGES):
                raise
        self.knows_ranges = False
        return self.store.get(key).meta

    def _note(self, key: str, version: Version | None) -> None:
        """Bring what is known up to date with a write of our own."""
        self._seen.forget(("version", key))
        self._seen.forget(("start", key))
        folder, _, name = key.rpartition("/")
        if listing := self._seen.known(("listing", folder)):
            listing.files.pop(name, None)
            listing.files.update({name: version} if version else {})

    @staticmethod
    @contextlib.contextmanager
    def _unless_absent() -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            if failures.lacks_the_bucket(error):
                raise
