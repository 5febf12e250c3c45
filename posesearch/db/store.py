"""The SQLite file: opening and upgrading it safely, transactions, and settings."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from posesearch.db.migrations import APPLICATION_ID, FORMAT, LARGE_TABLES, migrations
from posesearch.errors import Error

LOCK_TIMEOUT = 120  # seconds to wait for another process's transaction
NO_LIBRARY = "is not a posesearch library; name a different file with --db"
CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL)


class Store:
    """One connection to a library. It uses a rollback journal, so between writes the file is everything.

    Args:
        path: The library's file. One of an older format is upgraded.
        create: Whether to make the file if it is missing.

    Raises:
        Error: The file is missing, damaged, another program's, or from a newer release. It is left as it is.
    """

    def __init__(self, path: Path, create: bool = True) -> None:
        self.path = path
        if not path.exists():
            if not create:
                raise Error(
                    f"there is no library at {path}; make one with `posesearch index`, or name it with --db"
                )
            path.parent.mkdir(parents=True, exist_ok=True)
        elif path.stat().st_size == 1:  # SQLite would take it for an empty file and write over it
            raise Error(f"{path} {NO_LIBRARY}")
        with self._explained():
            self.db = _connect(path)
            try:
                self._check_format()
                if migrations.pending(self.db):
                    self._upgrade()
                self.db.execute("PRAGMA foreign_keys = ON")
            except BaseException:
                self.close()
                raise

    def _check_format(self) -> None:
        if not self.value("PRAGMA page_count"):
            self.db.execute("PRAGMA auto_vacuum = FULL")
        if self.db.table_names() and self.value("PRAGMA application_id") != APPLICATION_ID:
            raise Error(f"{self.path} is another program's database; name a different file with --db")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise Error(
                f"{self.path} has library format {found}, from a newer posesearch; upgrade to open it"
            )

    def _upgrade(self) -> None:
        """Apply the pending migrations, all or none."""
        try:
            self.db.execute("BEGIN IMMEDIATE")
            with self.db.conn:
                migrations.apply(self.db)
                self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self.db.execute(f"PRAGMA user_version = {FORMAT}")
        except sqlite3.OperationalError as error:
            if _code(error) not in CANNOT_WRITE or not self.db.table_names():
                raise
            self._upgrade_in_memory()

    def _upgrade_in_memory(self) -> None:
        """Upgrade a copy of the small tables. SQLite looks for the others in the attached file."""
        schema = self.rows("SELECT type, tbl_name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")
        self.db.close()
        self.db = _connect(":memory:")
        self.db.execute("ATTACH ? AS stored", [bytes(self.path)])
        for entry in schema:
            if (table := entry["tbl_name"]) not in LARGE_TABLES:
                self.db.execute(entry["sql"])
                if entry["type"] == "table":
                    self.db.execute(f'INSERT INTO main."{table}" SELECT * FROM stored."{table}"')
        migrations.apply(self.db)
        self.db.execute("PRAGMA query_only = ON")

    def close(self) -> None:
        """Close the connection."""
        self.db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the faults that a user can mend into an `Error`."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = {
                sqlite3.SQLITE_NOTADB: NO_LIBRARY,
                sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup, or index into a new library",
                sqlite3.SQLITE_FULL: "cannot grow: the disk is full; make room and run the command again",
                sqlite3.SQLITE_READONLY: "is read-only; to change it, copy it to where you may write",
            }.get(_code(error))
            if advice is None and not isinstance(error, sqlite3.OperationalError):
                raise
            advice = advice or f"cannot be used ({error}); check the path, its permissions and the free space"
            raise Error(f"{self.path} {advice}") from error

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """Open a transaction, or join the open one, and give sqlite-utils' `Database` to write with.

        The write lock is taken first, so that what is read inside stays true.

        Raises:
            Error: The library is read-only or damaged, or its disk is full.
        """
        with self._explained():
            if self.db.conn.in_transaction:
                yield self.db
                return
            self.db.execute("BEGIN IMMEDIATE")
            with self.db.conn:
                yield self.db

    def insert(self, table: str, **row: Any) -> int:
        """Insert a row, or replace the one with the same key, and return its rowid."""
        with self.writing() as db:
            return db.table(table).insert(row, replace=True).last_rowid or 0

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """Return a query's rows, to be read by column name."""
        with self._explained():
            cursor = self.db.execute(sql, parameters)
            cursor.row_factory = sqlite3.Row
            return cursor.fetchall()

    def integers(self, sql: str, parameters: Sequence[Any] = ()) -> NDArray[np.int64]:
        """Return the result of a query for whole numbers, such as ids, as a (rows, columns) array."""
        with self._explained():
            cursor = self.db.execute(sql, parameters)
            return np.array(cursor.fetchall(), np.int64).reshape(-1, len(cursor.description))

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the one value that a query selects, or None if it finds no row."""
        return next((value for (value,) in self.rows(sql, parameters)), None)

    @property
    def revision(self) -> tuple[int, int]:
        """A value that differs after any change, by this connection or another."""
        return self.value("PRAGMA data_version"), self.db.conn.total_changes

    def setting(self, name: str) -> str | None:
        """Return a value of the `settings` table, or None."""
        return self.value("SELECT value FROM settings WHERE name = ?", [name])

    def counts(self) -> dict[str, Any]:
        """Return how many files, seconds of video, shots, tracks and poses are stored."""
        (row,) = self.rows("""SELECT * FROM
            (SELECT count(*) AS files, round(total(coalesce(resume_at, seconds)), 3) AS seconds FROM files),
            (SELECT count(*) AS shots FROM shots),
            (SELECT count(*) AS tracks, coalesce(sum(frames), 0) AS poses FROM tracks)""")
        return dict(row)


def is_library(path: Path) -> bool:
    """Return whether a file's header is that of a posesearch library."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1&mode=ro", uri=True)) as connection:
            return connection.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,)
    except sqlite3.Error:
        return False


def _connect(path: Path | str) -> Database:
    return Database(sqlite3.connect(path, LOCK_TIMEOUT, check_same_thread=False), execute_plugins=False)


def _code(error: sqlite3.Error) -> int:
    """Return SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
