"""Connections and transactions, alike on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Double, LargeBinary, create_engine, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from wordkiln.errors import DiskFull, InvalidInput, Outage
from wordkiln.service.db.errors import translating_errors
from wordkiln.service.db.reserve import Reserve
from wordkiln.service.db.urls import database_url, malformed_url
from wordkiln.service.settings import Settings
from wordkiln.storage.data_folder import prepare_data_folder

LOCK_WAIT_SECONDS = 10

_WRITE_LOCK = int.from_bytes(b"wordkiln")


class Now(FunctionElement[float]):
    """The database's clock, in seconds since 1970."""

    type = Double()
    inherit_cache = True


class JsonAsBytes(FunctionElement[bytes]):
    """A JSON column as UTF-8 bytes. Decoding a long value into a string would hold the GIL."""

    type = LargeBinary()
    inherit_cache = True


class BytesAsJson(FunctionElement[Any]):
    """UTF-8 bytes as a JSON column: the inverse of `JsonAsBytes`."""

    inherit_cache = True


def _compile_as(function: type[FunctionElement[Any]], **by_dialect: str) -> None:
    for dialect, sql in by_dialect.items():
        compiles(function, dialect)(
            lambda call, compiler, sql=sql, **options: sql.format(
                compiler.process(call.clauses, **options)
            )
        )


_compile_as(
    Now,
    sqlite="((julianday('now') - 2440587.5) * 86400)",
    postgresql="date_part('epoch', clock_timestamp())",
)
_compile_as(JsonAsBytes, sqlite="CAST({} AS BLOB)", postgresql="convert_to({}::text, 'UTF8')")
_compile_as(BytesAsJson, sqlite="CAST({} AS TEXT)", postgresql="convert_from({}, 'UTF8')::json")


class Database:
    """A source of transactions, which raise Outage or Misconfigured if the database is unusable."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            url,
            connect_args=_SQLITE if self.is_sqlite else _POSTGRESQL,
            pool_pre_ping=not self.is_sqlite,
            pool_timeout=10,
            json_serializer=_to_json,
            json_deserializer=orjson.loads,
        )
        self._reserve = Reserve(Path(str(url.database))) if self.is_sqlite else None
        self._closed = False

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a read transaction on a consistent snapshot."""
        self._is_low_on_disk()  # Even a reader makes a file, if it is the first to connect.
        with self._transaction(
            sqlite=["BEGIN"], postgresql=["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"]
        ) as connection:
            yield connection

    @contextmanager
    def writing(self, *, exclusive: bool = True) -> Iterator[Connection]:
        """Open a write transaction, which is durable once it ends.

        Exclusive transactions run one at a time, so what they have read stays true until they
        commit. The others may overlap, and must rely on row locks.
        """
        if self._is_low_on_disk():
            with suppress(DiskFull, Outage):  # The log then reuses its existing space.
                self._run_outside_transaction("PRAGMA wal_checkpoint(RESTART)")
        # At synchronous=NORMAL, WAL mode can lose acknowledged commits when the power fails.
        sqlite = ["PRAGMA synchronous=FULL", "PRAGMA foreign_keys=ON", "BEGIN IMMEDIATE"]
        # The timeout stops a client that is paused inside a transaction from blocking the rest.
        postgresql = ["SET LOCAL idle_in_transaction_session_timeout = '15s'"]
        if exclusive:
            postgresql.append(f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
        with self._transaction(sqlite, postgresql) as connection:
            yield connection

    def release_reserve(self) -> None:
        """Free the disk space that is reserved for deleting on a full disk."""
        if self._reserve:
            self._reserve.release()

    def erase_deleted_rows(self) -> None:
        """Rewrite SQLite's file and empty its log, which both keep the bytes of deleted rows."""
        if self.is_sqlite:
            self._run_outside_transaction("VACUUM")
            [(busy, *_)] = self._run_outside_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
            if busy:
                raise Outage("Another process kept the database busy. Try again shortly.")

    def close(self) -> None:
        """Close every connection. A connection that is in use closes when its transaction ends."""
        self._closed = True
        # Not engine.dispose(): that swaps the pool, and forgets the connections that are in use.
        self.engine.pool.dispose()

    def _is_low_on_disk(self) -> bool:
        return self._reserve is not None and self._reserve.adjust()

    def _run_outside_transaction(self, statement: str) -> list[Any]:
        """Run a statement that SQLite does not allow in a transaction."""
        with translating_errors(), self.engine.connect() as connection:
            result = connection.exec_driver_sql(statement)
            return list(result) if result.returns_rows else []

    @contextmanager
    def _transaction(self, sqlite: list[str], postgresql: list[str]) -> Iterator[Connection]:
        prelude = "; ".join([f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'", *postgresql])
        try:
            with translating_errors(), self.engine.begin() as connection:
                for statement in sqlite if self.is_sqlite else [prelude]:
                    connection.exec_driver_sql(statement)
                yield connection
        finally:
            if self._closed:
                self.close()


_SQLITE = {"isolation_level": None, "timeout": LOCK_WAIT_SECONDS}
# Behind PgBouncer, each transaction may get another session. So we prepare no statement, and every
# setting and lock lasts for one transaction.
_POSTGRESQL = {"client_encoding": "utf8", "prepare_threshold": None}


def open_database(settings: Settings) -> Database:
    """Return the configured database. Nothing connects until the first transaction."""
    url = database_url(settings)
    if settings.database_url is None:
        prepare_data_folder(settings.data_dir)
    if url.get_backend_name() == "sqlite" and "uri" not in url.query:
        # SQLite gives its log the mode of this file. If it exists, it must not be opened here:
        # closing a descriptor would drop the locks of this process's other connections.
        with suppress(OSError):
            Path(str(url.database)).touch(0o600, exist_ok=False)
    try:
        return Database(url)
    except ModuleNotFoundError as error:
        raise InvalidInput("PostgreSQL needs a driver: install wordkiln[postgres].") from error
    except (exc.ArgumentError, ValueError):
        raise malformed_url() from None


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
