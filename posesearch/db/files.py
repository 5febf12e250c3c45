"""Indexed files. A file is a content, known by its digest; its copies are the paths where it was seen.

A path may have held several contents, as the first clips of two camera cards do. A row of `copies` has:

- `path`, as the disk spells it, and `key`, its `path_key`;
- `stamp` and `inode`, from when the content was read there, or `IMPORTED` and the poses' origin;
- `displaced`: another content has been indexed at this path since;
- `edited`: that content is in the very same inode, so this one is certainly gone from there.

Every file has a copy: poses go with their last one, and only `forget` and `drop_edited` can take that.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path
from sqlite3 import Row
from typing import Any, Literal, NamedTuple

from posesearch.db.inodes import inode_of
from posesearch.db.migrations import ALIAS, path_key
from posesearch.db.store import Store
from posesearch.errors import Error
from posesearch.media import MediaInfo
from posesearch.media.content import IMPORTED, Content, Copy, hashed, sample_digest, stamp_of

State = Literal["complete", "unfinished", "damaged", "offline"]


class ChangedWhileReading(Error):
    """A file was written to while it was being indexed, so what was read of it is not stored."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} changed while it was being read; index it again when nothing writes to it")


@dataclass(frozen=True)
class FileRow:
    """What is stored about a content, wherever it lies."""

    id: int
    digest: str
    width: int
    height: int
    seconds: float
    rate: float  # frames a second; 0 for a picture
    exhaustive: bool
    resume_at: float | None  # where indexing goes on; None once it has reached the end
    open_shot: int | None  # the shot that goes on at `resume_at`
    damage: str | None  # why only a part could be read

    @property
    def is_picture(self) -> bool:
        """Whether it is a picture and not a video."""
        return not self.rate


@dataclass(frozen=True)
class File(FileRow):
    """An indexed video or picture. Read its pixels through `content`, never through `path`."""

    content: Content

    @property
    def path(self) -> Path:
        """The name to show: that of an intact copy, if there is one."""
        return self.content.path

    @property
    def paths(self) -> tuple[Path, ...]:
        """The names of all its copies, oldest first. `Library.remove` takes each."""
        return tuple(map(self.content.name_of, self.content.copies))

    @property
    def state(self) -> State:
        """`offline` if no copy is intact and within reach, or else how far it has been indexed."""
        if self.content.offline_reason:
            return "offline"
        return "damaged" if self.damage else "complete" if self.resume_at is None else "unfinished"

    def record(self) -> dict[str, object]:
        """Return the row that `info --files` prints. `note` says why a file is offline or damaged."""
        outline = {"seconds": round(self.seconds, 3), "width": self.width, "height": self.height}
        note = self.content.offline_reason or self.damage or ""
        return {"state": self.state, **outline, "path": str(self.path), "note": note}


class Place(NamedTuple):
    """One copy of a file, without the others, of which there may be thousands."""

    file: int
    content: Content
    copy: Copy

    @property
    def name(self) -> Path:
        """The copy's name in lists and commands."""
        return self.content.name_of(self.copy)

    @property
    def is_intact(self) -> bool:
        """Whether the copy's path seems to hold the content at present."""
        return self.content.is_at(self.copy)


def _file_fields(row: Row) -> dict[str, Any]:
    return {field.name: row[field.name] for field in fields(FileRow)}


def _copy(row: Row) -> Copy:
    return Copy(Path(os.fsdecode(row["path"])), row["stamp"], bool(row["displaced"]), bool(row["shared"]))


class Files:
    """The `files` and `copies` tables."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def _copies(self, condition: str, *parameters: object) -> list[Row]:
        return self._store.rows(
            f"""SELECT files.*, path, stamp, displaced,
                EXISTS (SELECT 1 FROM copies AS other WHERE key = own.key AND file != own.file) AS shared
            FROM files JOIN copies AS own ON file = files.id WHERE {condition} ORDER BY files.id, own.id""",
            parameters,
        )

    def _where(self, condition: str, *parameters: object) -> list[File]:
        found = []
        for _, group in groupby(self._copies(condition, *parameters), lambda row: row["id"]):
            rows = list(group)
            content = Content(rows[0]["digest"], tuple(map(_copy, rows)), rows[0]["sample"])
            found.append(File(**_file_fields(rows[0]), content=content))
        return found

    def _places(self, condition: str, *parameters: object) -> list[Place]:
        rows = self._copies(condition, *parameters)
        return [
            Place(row["id"], Content(row["digest"], (copy,), row["sample"]), copy)
            for row, copy in zip(rows, map(_copy, rows), strict=True)
        ]

    def all(self) -> list[File]:
        """Return every file, in the order in which they were added."""
        return self._where("1")

    def places(self) -> list[Place]:
        """Return every copy of every file."""
        return self._places("1")

    def none(self) -> bool:
        """Return whether the library has no file."""
        return self._store.value("SELECT 1 FROM files LIMIT 1") is None

    def by_id(self, ids: Iterable[int]) -> dict[int, File]:
        """Return those of the files that still exist, by their ids."""
        found = self._where("files.id IN (SELECT value FROM json_each(?))", json.dumps(sorted(set(ids))))
        return {file.id: file for file in found}

    def by_digest(self, digest: str) -> File | None:
        """Return the file with this content, if it is in the library."""
        return next(iter(self._where("digest = ?", digest)), None)

    def ids_by_digest(self, digests: Iterable[str]) -> dict[str, int]:
        """Return the ids of those of some contents that are in the library."""
        sql = "SELECT digest, id FROM files WHERE digest IN (SELECT value FROM json_each(?))"
        return {row["digest"]: row["id"] for row in self._store.rows(sql, [json.dumps(list(digests))])}

    def fresh(self, file: FileRow) -> FileRow:
        """Read a file's row again, without its copies, of which there may be thousands."""
        return self._row(file.digest)

    def _row(self, digest: str) -> FileRow:
        (row,) = self._store.rows("SELECT * FROM files WHERE digest = ?", [digest])
        return FileRow(**_file_fields(row))

    def named(self, path: Path) -> Place | None:
        """Return the copy that a path or an alias means: the one that is there now, or else the latest."""
        key = path_key(path)
        places = self._places("key = ?", key)
        if not places and (alias := ALIAS.fullmatch(path.stem)):
            alike = self._places("digest BETWEEN ? AND ?", alias[2], alias[2] + "g")
            places = [place for place in alike if path_key(place.content.alias_of(place.copy)) == key]
        if len(places) > 1:
            places.sort(
                key=lambda place: (place.copy.path == path, place.is_intact, not place.copy.displaced)
            )
        return places[-1] if places else None

    def at(self, path: Path) -> File | None:
        """Return the file that a path names in the library. What lies there now may be another."""
        place = self.named(path)
        return self.by_id([place.file]).get(place.file) if place else None

    def current(self, path: Path) -> File | None:
        """Like `at`, but None if the path now holds a content that has not been indexed there."""
        place = self.named(path)
        if not place or (os.path.lexists(path) and not place.is_intact):
            return None
        return self.by_id([place.file]).get(place.file)

    def under(self, path: Path) -> list[Place]:
        """Return the copy that a path names, or all copies in a folder at any depth."""
        folder = path_key(path).rstrip(os.sep.encode()) + os.sep.encode()
        places = self._places("key > ? AND key < ?", folder, folder + b"\xff\xff")
        # Linux lets two folders differ only in how their accents are encoded. Then each means itself.
        depth = len(path.parts)
        spellings = {Path(*place.copy.path.parts[:depth]) for place in places}
        twins = {other for other in spellings - {path} if _are_two(path, other)}
        places = [place for place in places if Path(*place.copy.path.parts[:depth]) not in twins]
        return [*filter(None, [self.named(path)]), *places]

    def offline_under(self, paths: Iterable[Path]) -> list[File]:
        """Return the files that were seen at or under some paths, and have no intact copy anywhere now."""
        places = [
            place for path in paths for place in (*self._places("key = ?", path_key(path)), *self.under(path))
        ]
        doubtful = self.by_id(place.file for place in places if not place.is_intact)
        return [file for file in doubtful.values() if file.content.offline_reason]

    def watch_list(self, limit: int) -> list[Path]:
        """Return up to `limit` paths of copies: one in each folder, then the other videos, then pictures."""
        rows = self._store.rows("SELECT path FROM copies JOIN files ON files.id = file ORDER BY rate = 0")
        paths = [row["path"] for row in rows]
        one_a_folder = {path.rpartition(os.sep.encode())[0]: path for path in paths}.values()
        return [Path(os.fsdecode(path)) for path in list(dict.fromkeys([*one_a_folder, *paths]))[:limit]]

    def untouched(self, path: Path, stamp: str) -> FileRow | None:
        """Return the file that was last read at a path, if the path's stamp is still the same.

        Its inode and sample are stored if they are new, as after a remount or in a library of format 1.

        Raises:
            OSError: The file cannot be read.
        """
        sql = """SELECT files.*, copies.id AS copy, inode FROM files JOIN copies ON file = files.id
            WHERE key = ? AND stamp = ? AND NOT displaced"""
        for row in self._store.rows(sql, [path_key(path), stamp]):
            inode, sample = inode_of(path), row["sample"] or sample_digest(path)
            if (inode, sample) != (row["inode"], row["sample"]) and stamp_of(path) == stamp:
                with self._store.writing() as db:
                    db.table("copies").update(row["copy"], {"inode": inode})
                    db.table("files").update(row["id"], {"sample": sample})
            return FileRow(**_file_fields(row))
        return None

    def place(
        self, path: Path, stamp: str, digest: str, info: MediaInfo, exhaustive: bool, origin: str = ""
    ) -> FileRow:
        """Record the content that lies at a path now. Whatever lay there before is kept, as displaced.

        Args:
            path: Where the content was read.
            stamp: `stamp_of(path)` from before it was read, or `IMPORTED`.
            digest: Its SHA-256. A content that is known keeps its poses.
            info: Its size, length and damage.
            exhaustive: Whether a new content will be estimated in every frame.
            origin: Where imported poses came from. Only poses of the same origin take their place for good.

        Raises:
            ChangedWhileReading: The file has changed since `stamp` was taken.
            OSError: It cannot be read.
        """
        is_imported, sample = stamp == IMPORTED, None
        if is_imported:
            inode: str | None = IMPORTED + origin
            with suppress(OSError):  # its picture need not be on disk
                stamp, sample = f"{IMPORTED} {stamp_of(path)}", sample_digest(path)
        else:
            inode, sample = inode_of(path), sample_digest(path)
            if stamp_of(path) != stamp:
                raise ChangedWhileReading(path)
        with self._store.writing() as db:
            outline = {"width": info.size[0], "height": info.size[1], "seconds": info.seconds}
            new = {"rate": info.rate, "exhaustive": exhaustive, "resume_at": 0.0, "damage": info.damage}
            db.table("files").insert({"digest": digest, **outline, **new}, ignore=True)
            db.execute("UPDATE files SET sample = ? WHERE digest = ?", [sample, digest])
            file, key = self._row(digest), path_key(path)
            sql = "UPDATE copies SET displaced = 1, edited = edited OR coalesce(inode = ?, 0) WHERE key = ?"
            db.execute(sql, [inode, key])
            if not is_imported and path.stat().st_nlink <= 1:
                self._follow_rename(file, inode)
            copy = {"path": os.fsencode(path), "key": key, "stamp": stamp, "inode": inode}
            self._store.insert("copies", file=file.id, displaced=False, **copy)
            return file

    def _follow_rename(self, file: FileRow, inode: str | None) -> None:
        """Drop the paths that an inode has left. Any other missing copy may be on an unplugged drive."""
        sql = "SELECT id, path FROM copies WHERE file = ? AND inode = ?"
        for row in self._store.rows(sql, [file.id, inode]):
            with suppress(OSError):
                if inode_of(Path(os.fsdecode(row["path"]))) == inode:
                    continue
            self._store.db.table("copies").delete(row["id"])

    def restart(self, file: FileRow) -> None:
        """Drop any poses of a file, which is being indexed from its start, and store its `exhaustive`."""
        with self._store.writing() as db:
            db.table("shots").delete_where("file = ?", [file.id])
            db.table("files").update(
                file.id, {"exhaustive": file.exhaustive, "resume_at": 0, "open_shot": None}
            )

    def forget(self, copies: Iterable[tuple[int, Path]]) -> None:
        """Remove copies, each given by its file's id and its path, and the files that have no other."""
        with self._store.writing() as db:
            for file, path in copies:
                db.table("copies").delete_where("key = ? AND file = ?", [path_key(path), file])
                db.table("files").delete_where("id = ? AND id NOT IN (SELECT file FROM copies)", [file])

    def drop_edited(self) -> None:
        """Forget the copies that were edited in place, once what replaced them is wholly indexed.

        Call it at the end of a run, which may have found the old content somewhere else.
        """
        with self._store.writing():
            edited = self._store.rows("""SELECT old.file, old.path FROM copies AS old
                JOIN copies AS new ON new.key = old.key AND new.inode = old.inode AND NOT new.edited
                JOIN files ON files.id = new.file WHERE old.edited AND resume_at IS NULL""")
            self.forget((row["file"], Path(os.fsdecode(row["path"]))) for row in edited)

    def save_stamps(self) -> None:
        """Store the new stamps of copies that this process hashed and found intact, to spare the next one."""
        condition = "key = ? AND stamp != ? AND file = (SELECT id FROM files WHERE digest = ?)"
        for path, (stamp, digest) in list(hashed.items()):
            if copy := self._store.value(
                f"SELECT id FROM copies WHERE {condition}", [path_key(path), stamp, digest]
            ):
                with self._store.writing() as db:
                    db.execute("UPDATE copies SET stamp = ? WHERE id = ?", [stamp, copy])


def _are_two(one: Path, other: Path) -> bool:
    """Return whether two paths both exist, as different files or folders."""
    try:
        return not one.samefile(other)
    except OSError:
        return False
