"""The SQLite file: opening it safely, its schema, and its settings."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from posesearch.errors import Error

APPLICATION_ID = int.from_bytes(b"POSE")
FORMAT = 1
LOCK_TIMEOUT = 120  # seconds to wait for another process's transaction
NO_LIBRARY = "is not a posesearch library; name a different file with --db"
LONG_PIECE = 90  # seconds; only a frame that stays for minutes, as in a slide show, makes a piece longer

SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE,
        width INTEGER NOT NULL, height INTEGER NOT NULL, seconds REAL NOT NULL, rate REAL NOT NULL,
        exhaustive INTEGER NOT NULL, resume_at REAL, open_shot INTEGER, damage TEXT)""",
    """CREATE TABLE locations (
        path BLOB PRIMARY KEY, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        stamp TEXT NOT NULL, seen REAL NOT NULL)""",
    """CREATE TABLE shots (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        start REAL NOT NULL, end REAL NOT NULL)""",
    """CREATE TABLE tracks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, shot INTEGER NOT NULL REFERENCES shots ON DELETE CASCADE,
        start REAL NOT NULL, end REAL NOT NULL, frames INTEGER NOT NULL)""",
    """CREATE TABLE pieces (
        id INTEGER PRIMARY KEY, track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE,
        file INTEGER NOT NULL, start REAL NOT NULL, end REAL NOT NULL, keys INTEGER NOT NULL,
        parts INTEGER NOT NULL, times BLOB NOT NULL, places BLOB NOT NULL, points BLOB NOT NULL,
        states BLOB)""",
    """CREATE TABLE appearances (
        piece INTEGER PRIMARY KEY REFERENCES pieces ON DELETE CASCADE, hog BLOB NOT NULL)""",
    """CREATE TABLE classifiers (name TEXT PRIMARY KEY, settings TEXT NOT NULL, arrays BLOB NOT NULL)""",
    "CREATE INDEX locations_of_file ON locations (file)",
    "CREATE INDEX shots_of_file ON shots (file)",
    "CREATE INDEX tracks_of_shot ON tracks (shot)",
    "CREATE INDEX pieces_of_track ON pieces (track, start, keys)",
    "CREATE INDEX pieces_in_time ON pieces (file, end, start)",
    f"CREATE INDEX long_pieces ON pieces (file, end, start) WHERE end - start > {LONG_PIECE}",
)


class Store:
    """One connection. The rollback journal is kept, so that between writes the file alone is everything."""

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
            self.db = Database(
                sqlite3.connect(path, LOCK_TIMEOUT, check_same_thread=False), execute_plugins=False
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        if not self.value("PRAGMA page_count"):
            self.rows("PRAGMA auto_vacuum = FULL")
        if not self.value("SELECT count(*) FROM sqlite_master"):
            with self.writing():
                if not self.db.table_names():
                    for statement in (
                        *SCHEMA,
                        f"PRAGMA application_id = {APPLICATION_ID}",
                        f"PRAGMA user_version = {FORMAT}",
                    ):
                        self.db.execute(statement)
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise Error(f"{self.path} is another program's database; name a different file with --db")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise Error(
                f"{self.path} has library format {found}, from a newer posesearch; upgrade to open it"
            )
        self.rows("PRAGMA foreign_keys = ON")

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = {
                sqlite3.SQLITE_NOTADB: NO_LIBRARY,
                sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup, or index into a new library",
                sqlite3.SQLITE_FULL: "cannot grow: the disk is full; make room and run the command again",
            }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if advice is None and not isinstance(error, sqlite3.OperationalError):
                raise
            advice = advice or f"cannot be used ({error}); check the path, its permissions and the free space"
            raise Error(f"{self.path} {advice}") from error

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """All or nothing. The write lock is taken first, so that what is read inside stays true."""
        with self._explained():
            if self.db.conn.in_transaction:
                yield self.db
                return
            self.db.execute("BEGIN IMMEDIATE")
            with self.db.conn:
                yield self.db

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self.db.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, parameters)), None)

    def insert(self, table: str, **row: Any) -> int:
        with self.writing() as db:
            sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            return db.execute(sql, list(row.values())).lastrowid or 0

    @property
    def revision(self) -> tuple[int, int]:
        """Differs after any change, by this connection or another."""
        return self.value("PRAGMA data_version"), self.db.conn.total_changes

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", [name])

    def counts(self) -> dict[str, Any]:
        names = "files", "seconds", "shots", "tracks", "poses"
        (row,) = self.rows("""SELECT * FROM
            (SELECT count(*), round(total(coalesce(resume_at, seconds)), 3) FROM files),
            (SELECT count(*) FROM shots), (SELECT count(*), coalesce(sum(frames), 0) FROM tracks)""")
        return dict(zip(names, row, strict=True))
