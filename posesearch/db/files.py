"""Indexed files. A file is known by its content, and may lie in several places, or be offline."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from posesearch.db.store import Store
from posesearch.errors import Error
from posesearch.media import MediaInfo
from posesearch.media.files import digest_of

IMPORTED = "imported"  # the stamp of a picture whose poses do not come from its content
CLOCK_SLACK = 2.0  # seconds: FAT keeps times no more finely


@dataclass(frozen=True)
class File:
    id: int
    digest: str
    width: int
    height: int
    seconds: float
    rate: float  # frames a second; 0 for a picture
    exhaustive: bool
    resume_at: float | None  # where indexing goes on; None once it has reached the end
    open_shot: int | None  # the shot that goes on at `resume_at`
    damage: str | None
    paths: tuple[Path, ...]

    @property
    def path(self) -> Path:
        """The first of its places that can be reached, if any can."""
        return next((path for path in self.paths[:-1] if path.exists()), self.paths[-1])

    @property
    def state(self) -> str:
        if not self.path.exists():
            return "offline"
        return "damaged" if self.damage else "complete" if self.resume_at is None else "unfinished"

    def record(self) -> dict[str, object]:
        outline = {"seconds": round(self.seconds, 3), "width": self.width, "height": self.height}
        return {"state": self.state, **outline, "path": str(self.path)}


def stamp_of(path: Path) -> str:
    """Changes whenever the content may have, and costs no reading."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    def _where(self, condition: str, *parameters: object) -> list[File]:
        sql = f"""SELECT files.*, path FROM files JOIN locations ON file = id
            WHERE {condition} ORDER BY id, locations.rowid"""
        return [
            File(*fields, tuple(Path(os.fsdecode(row[-1])) for row in rows))  # type: ignore[call-arg]
            for fields, rows in groupby(self._store.rows(sql, parameters), lambda row: row[:-1])
        ]

    def all(self) -> list[File]:
        return self._where("1")

    def none(self) -> bool:
        return self._store.value("SELECT 1 FROM locations LIMIT 1") is None

    def by_id(self, ids: Iterable[int]) -> dict[int, File]:
        found = self._where("id IN (SELECT value FROM json_each(?))", json.dumps(sorted(set(ids))))
        return {file.id: file for file in found}

    def at(self, path: Path) -> File | None:
        """The file that was last seen at a path."""
        return next(
            iter(self._where("id = (SELECT file FROM locations WHERE path = ?)", os.fsencode(path))), None
        )

    def _stamp(self, path: Path) -> str:
        return self._store.value("SELECT stamp FROM locations WHERE path = ?", [os.fsencode(path)]) or ""

    def untouched(self, path: Path) -> bool:
        """Whether the content cannot have changed since it was last read."""
        return self._stamp(path) in (IMPORTED, stamp_of(path))

    def unchanged(self, path: Path) -> bool:
        """Whether the content is what was indexed. It is read only if it has its old size and a new date.

        The stamp's last part is left out: it also moves with permissions and tags, which players set.
        """
        then, now = self._stamp(path), stamp_of(path)
        if then == IMPORTED or then.split()[:2] == now.split()[:2]:
            return True
        file = self.at(path)
        if not file or then.split()[0] != now.split()[0] or digest_of(path) != file.digest:
            return False
        with suppress(Error), self._store.writing() as db:  # a read-only library is read again next time
            sql = "UPDATE locations SET stamp = ? WHERE path = ? AND file = ?"
            db.execute(sql, [now, os.fsencode(path), file.id])
        return True

    def place(self, path: Path, stamp: str, digest: str, survey: MediaInfo, exhaustive: bool) -> File:
        """Record what lies at a path now. Known content keeps its poses and loses the places it has left."""
        with self._store.writing() as db:
            self._set_aside(path, digest)
            known = self._store.value("SELECT id FROM files WHERE digest = ?", [digest])
            for file in self.by_id([known] if known else []).values():
                for old in file.paths:
                    if not old.exists():
                        db.execute("DELETE FROM locations WHERE path = ?", [os.fsencode(old)])
            number = known or self._store.insert(
                "files",
                digest=digest,
                width=survey.size[0],
                height=survey.size[1],
                seconds=survey.seconds,
                rate=survey.rate,
                exhaustive=exhaustive,
                resume_at=0.0,
                damage=survey.damage,
            )
            self._store.insert(
                "locations", path=os.fsencode(path), file=number, stamp=stamp, seen=time.time()
            )
            return self.by_id([number])[number]

    def _set_aside(self, path: Path, digest: str) -> None:
        """Keep a path's former file, as offline, if it has not been changed but its disc or folder swapped.

        Writing or moving a file dates it, so one that is older than its forerunner's reading lay elsewhere.
        """
        former = self.at(path)
        if not former or former.digest == digest or not path.exists() or self._stamp(path) == IMPORTED:
            return
        aside = path.with_stem(f"{path.stem[:40]} (other disc {former.digest[:6]})")
        with self._store.writing() as db:
            db.execute(
                "UPDATE OR REPLACE locations SET path = ? WHERE path = ? AND seen > ?",
                [os.fsencode(aside), os.fsencode(path), path.stat().st_ctime + CLOCK_SLACK],
            )

    def restart(self, file: File, exhaustive: bool) -> File:
        with self._store.writing() as db:
            db.execute("DELETE FROM shots WHERE file = ?", [file.id])
            db.execute(
                "UPDATE files SET exhaustive = ?, resume_at = 0, open_shot = NULL WHERE id = ?",
                [exhaustive, file.id],
            )
            return self.by_id([file.id])[file.id]

    def under(self, path: Path) -> list[tuple[Path, int]]:
        """The recorded places that are this path or lie in this folder, each with its file."""
        name = os.fsencode(path)
        folder = name.rstrip(os.sep.encode()) + os.sep.encode()
        sql = "SELECT path, file FROM locations WHERE path = ? OR (path > ? AND path < ?)"
        return [
            (Path(os.fsdecode(found)), file)
            for found, file in self._store.rows(sql, [name, folder, folder + b"\xff\xff"])
        ]

    def forget(self, paths: Iterable[Path]) -> None:
        with self._store.writing() as db:
            db.conn.executemany(
                "DELETE FROM locations WHERE path = ?", [[os.fsencode(path)] for path in paths]
            )

    def drop_placeless(self) -> None:
        """Kept apart from `place` and `forget`, so that files which swap names keep their poses."""
        with self._store.writing() as db:
            db.execute("DELETE FROM files WHERE id NOT IN (SELECT file FROM locations)")
