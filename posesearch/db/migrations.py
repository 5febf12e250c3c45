"""The library's schema, as the steps that build it. New and old libraries go through the same ones.

To add a table or a column, append a function decorated with `@migrations()`. Never edit or rename a step
that has been released, and raise `FORMAT` with the first step after a release. `Store` applies the pending
steps in one transaction. Work that users did, such as a verdict, refers to a file by its digest and not by
its id, so that it outlives removing the file and indexing it again.
"""

import os
import re
import unicodedata
from pathlib import Path

from sqlite_utils import Database, Migrations

APPLICATION_ID = int.from_bytes(b"POSE")
FORMAT = 2
LONG_PIECE = 90  # seconds; only a frame that stays for minutes, as in a slide show, makes a piece longer
# An old library that cannot be written is upgraded in memory, but for these, which no step may alter.
LARGE_TABLES = ("shots", "tracks", "pieces", "appearances")
ALIAS = re.compile(r"(.*) \(other disc ([0-9a-f]{6})\)", re.DOTALL)  # the stem of `Content.alias_of`

migrations = Migrations("posesearch")


def path_key(path: Path) -> bytes:
    """Return the form in which paths are looked up: composed and decomposed accents give the same one."""
    return os.fsencode(unicodedata.normalize("NFC", str(path)))


FORMAT_1 = (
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


@migrations()
def format_1(db: Database) -> None:
    """Create the first release's tables. Its own libraries have them, but no record of this step."""
    if not db.table("files").exists():
        for statement in FORMAT_1:
            db.execute(statement)


@migrations()
def several_contents_at_a_path(db: Database) -> None:
    """Replace `locations`, in which a path had one content, with `copies`; `db/files.py` has the columns."""
    db.table("files").add_column("sample", str)
    db.execute("""CREATE TABLE copies (
        id INTEGER PRIMARY KEY, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        path BLOB NOT NULL, key BLOB NOT NULL, stamp TEXT NOT NULL, inode TEXT,
        displaced INTEGER NOT NULL, edited INTEGER NOT NULL DEFAULT 0, UNIQUE (key, file))""")
    db.table("copies").create_index(["file", "inode"])
    copies = []
    for row in db.query("""SELECT id, digest, path, stamp FROM files LEFT JOIN locations ON file = id
            ORDER BY locations.rowid"""):
        # A stopped run of format 1 could leave a file with no location at all.
        path = Path(os.fsdecode(row["path"] or f"/unknown place/{row['digest'][:12]}"))
        alias = ALIAS.fullmatch(path.stem)
        if displaced := alias is not None and row["digest"].startswith(alias[2]):
            path = path.with_stem(alias[1])
        place = {"path": os.fsencode(path), "key": path_key(path), "stamp": row["stamp"] or "0 0 0"}
        inode = "imported" if row["stamp"] == "imported" else None
        copies.append({"file": row["id"], **place, "inode": inode, "displaced": displaced})
    db.table("copies").insert_all(copies, replace=True)
    db.table("locations").drop()


@migrations()
def tags(db: Database) -> None:
    """Add facts about films. `key` is a column's `name` in the form in which spellings are compared."""
    columns = {"key": str, "digest": str, "name": str, "text": str, "number": float}
    db.table("tags").create(columns, pk=("key", "digest"))


@migrations()
def audits(db: Database) -> None:
    """Add the answers that were given in audits, and their finished reports; see `db/audits.py`."""
    frame = {"classifier": str, "digest": str, "time": float, "x": float, "y": float}
    db.table("audit_answers").create(frame | {"answer": str}, pk=tuple(frame))
    report = {"classifier": str, "sample": str, "report": str}
    db.table("audit_reports").create(report, pk=("classifier", "sample"))
