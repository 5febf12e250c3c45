"""Shots and tracks. A track is stored in pieces, one for each chunk, with its arrays packed little-endian."""

import json
import time
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from posesearch.db.migrations import LONG_PIECE
from posesearch.db.store import Store
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import POINTS
from posesearch.pose.tracks import PIECE_FIELDS, Piece, Shot, Tracks

BATCH_KEYS = 20_000
IN_LIST = "IN (SELECT value FROM json_each(?))"


def _listed(values: Any) -> str:
    return json.dumps(np.asarray(values).tolist())


def _in_files(files: Sequence[int] | None) -> tuple[str, list[str]]:
    """Return a WHERE clause and its parameters that keep the pieces of some files, or with None of all."""
    return ("", []) if files is None else (f"WHERE file {IN_LIST}", [_listed(files)])


class StoredTracks:
    """The `shots`, `tracks`, `pieces` and `appearances` tables. Files, shots and tracks are named by id."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add_shot(
        self, file: int, shot: Shot, continues: int | None = None, tracks: Sequence[int | None] = ()
    ) -> int:
        """Store a shot, or the part of one that lies in a chunk.

        Args:
            file: The file that shows it.
            shot: Its bounds, and a piece for each person.
            continues: The stored shot that it extends, if any.
            tracks: For each piece, the stored track that it extends, or None to start one.

        Returns:
            The shot's id.
        """
        store = self._store
        with store.writing() as db:
            number = continues or store.insert("shots", file=file, start=shot.start, end=shot.end)
            if continues:
                db.table("shots").update(number, {"end": shot.end})
            first = self._next_piece()
            for n, piece in enumerate(shot.pieces):
                track = tracks[n] if n < len(tracks) else None
                track = track or store.insert("tracks", shot=number, start=piece.start, end=0, frames=0)
                db.execute(
                    "UPDATE tracks SET end = ?, frames = frames + ? WHERE id = ?",
                    [piece.end, len(piece.times), track],
                )
                store.insert("pieces", id=first + n, track=track, file=file, **_packed(piece))
            return number

    def add_track(self, file: int, shot: int, pieces: Sequence[Piece]) -> None:
        """Store a whole track, as its successive pieces, in a shot of a file that is stored already."""
        with self._store.writing():
            extent = {"start": pieces[0].start, "end": pieces[-1].end}
            track = self._store.insert(
                "tracks", shot=shot, frames=sum(len(p.times) for p in pieces), **extent
            )
            for number, piece in enumerate(pieces, self._next_piece()):
                self._store.insert("pieces", id=number, track=track, file=file, **_packed(piece))

    def _next_piece(self) -> int:
        """Return a new id from the clock, so that ANN indexes cannot mistake a restored library's."""
        return max(time.time_ns() // 1000, (self._store.value("SELECT max(id) FROM pieces") or 0) + 1)

    def drop_shorter(self, shot: int, seconds: float, ended_before: float) -> None:
        """Delete a shot's tracks that last less than `seconds`, of those that end before a time."""
        with self._store.writing() as db:
            condition = "shot = ? AND end - start < ? AND end < ?"
            db.table("tracks").delete_where(condition, [shot, seconds, ended_before])

    def advance(self, file: int, resume_at: float | None, open_shot: int | None, damage: str | None) -> None:
        """Record how far a file is indexed; `FileRow` explains the arguments. Earlier damage is kept."""
        with self._store.writing() as db:
            sql = "UPDATE files SET resume_at = ?, open_shot = ?, damage = coalesce(damage, ?) WHERE id = ?"
            db.execute(sql, [resume_at, open_shot, damage, file])

    def shot_at(self, file: int, at: float) -> int | None:
        """Return the shot that is showing at a time, in seconds."""
        sql = "SELECT id FROM shots WHERE file = ? AND start <= ? ORDER BY start DESC LIMIT 1"
        return self._store.value(sql, [file, at + TIME_TOLERANCE])

    def sizes(self, files: Sequence[int] | None = None) -> Ints:
        """Return the (N, 2) id and number of key poses of every piece, or of every piece of some files."""
        where, parameters = _in_files(files)
        # Two JSON arrays are read four times as fast as a row for each piece.
        sql = f"SELECT json_group_array(id) AS ids, json_group_array(keys) AS keys FROM pieces {where}"
        (row,) = self._store.rows(sql, parameters)
        return np.array([json.loads(row["ids"]), json.loads(row["keys"])], np.int64).T

    def holds_more_than(self, keys: int, files: Sequence[int] | None = None) -> bool:
        """Return whether all files, or those with these ids, have more than so many key poses."""
        where, parameters = _in_files(files)
        for pieces in (keys // 8, keys + 1):  # a few pieces usually settle it
            sql = f"SELECT total(keys) FROM (SELECT keys FROM pieces {where} LIMIT ?)"
            if self._store.value(sql, [*parameters, pieces]) > keys:
                return True
        return False

    def peopled_files(self) -> Ints:
        """Return the files in which anybody was found."""
        sql = "SELECT id FROM files WHERE EXISTS (SELECT 1 FROM pieces WHERE file = files.id)"
        return self._store.integers(sql).ravel()

    def of_tracks(self, tracks: Sequence[int] | Ints, start: float = -1.0, end: float = 1e18) -> Ints:
        """Return the ids of some tracks' pieces that overlap a time range."""
        sql = f"SELECT id FROM pieces WHERE track {IN_LIST} AND start <= ? AND end >= ?"
        return self._store.integers(sql, [_listed(tracks), end, start]).ravel()

    def during(self, files: Ints, starts: Floats, ends: Floats) -> Ints:
        """Find the pieces that overlap each of several time ranges, given as three equally long arrays.

        Returns:
            (N, 2) pairs: a range's position in the arguments, and the id of a piece that overlaps it.
        """
        ranges = json.dumps(list(zip(files.tolist(), starts.tolist(), ends.tolist(), strict=True)))
        return self._store.integers(
            f"""WITH ranges AS MATERIALIZED (SELECT key, json_extract(value, '$[0]') AS film,
                json_extract(value, '$[1]') AS first, json_extract(value, '$[2]') AS last FROM json_each(?))
            SELECT key, id FROM ranges CROSS JOIN pieces
                WHERE file = film AND end BETWEEN first AND last + {LONG_PIECE} AND start <= last
            UNION ALL SELECT key, id FROM ranges CROSS JOIN pieces
                WHERE file = film AND end - start > {LONG_PIECE} AND end > last + {LONG_PIECE}
                AND start <= last""",
            [ranges],
        )

    def batches(self, files: Sequence[int] | None = None, appearance: bool = False) -> Iterator[Tracks]:
        """Yield all tracks, or those of some files, a few whole shots at a time, as `load` gives them."""
        where, parameters = _in_files(files)
        sql = f"SELECT pieces.id, shot, keys FROM pieces JOIN tracks ON tracks.id = track {where}"
        return self._in_batches(self._store.integers(sql, parameters), appearance)

    def shots_with(self, pieces: Ints, appearance: bool = False) -> Iterator[Tracks]:
        """Yield the tracks of the shots that hold some pieces, as `batches` does."""
        sql = f"""SELECT pieces.id, shot, keys FROM tracks CROSS JOIN pieces ON track = tracks.id
            WHERE shot IN (
                SELECT shot FROM pieces CROSS JOIN tracks ON tracks.id = track WHERE pieces.id {IN_LIST})"""
        return self._in_batches(self._store.integers(sql, [_listed(pieces)]), appearance)

    def _in_batches(self, pieces: Ints, appearance: bool) -> Iterator[Tracks]:
        """Load (N, 3) ids, shots and key counts of pieces, a few whole shots at a time."""
        ids, shots, keys = pieces.reshape(-1, 3).T
        shot_of = np.unique(shots, return_inverse=True)[1]
        keys_so_far = np.cumsum(np.bincount(shot_of, keys))
        batch_of = keys_so_far[shot_of] // (BATCH_KEYS // 8 if appearance else BATCH_KEYS)
        for batch in np.unique(batch_of):
            yield self.load(ids[batch_of == batch], appearance)

    def load(self, ids: Sequence[int] | Ints, appearance: bool = False) -> Tracks:
        """Return those of the pieces that still exist; with `appearance`, those that have HOG, and it too."""
        rows = self._store.rows(
            f"""SELECT pieces.id AS id, track, shot, pieces.file AS file, length(times) / 8 AS frames, keys,
                pieces.start AS start, pieces.end AS end, shots.start AS shot_start, shots.end AS shot_end,
                tracks.start AS track_start, tracks.end AS track_end,
                rate, times, places, points, states, parts
                {", hog FROM pieces JOIN appearances ON piece = pieces.id" if appearance else "FROM pieces"}
                JOIN tracks ON tracks.id = track JOIN shots ON shots.id = shot
                JOIN files ON files.id = pieces.file
                WHERE pieces.id {IN_LIST}""",
            [_listed(ids)],
        )
        if not rows:
            return Tracks(np.zeros(0, PIECE_FIELDS), np.zeros(0), np.zeros(0), Poses.empty())
        rows.sort(key=itemgetter("track", "start"))
        return _unpacked(dict(zip(rows[0].keys(), zip(*rows, strict=True), strict=True)))

    def without_appearance(self) -> Ints:
        """Return the (N, 2) file and id of each piece whose HOG has not been stored, in order of time."""
        sql = "SELECT file, id FROM pieces WHERE id NOT IN (SELECT piece FROM appearances) ORDER BY file, end"
        return self._store.integers(sql)

    def add_appearance(self, tracks: Tracks, appearance: Floats) -> None:
        """Store the (K, D) HOG of the key poses of `tracks`, but not for pieces that were removed since."""
        blocks = np.split(appearance.astype("<f2"), np.cumsum(tracks.pieces["keys"])[:-1])
        rows = zip((block.tobytes() for block in blocks), tracks.pieces["id"].tolist(), strict=True)
        with self._store.writing() as db:
            db.conn.executemany(
                "INSERT OR REPLACE INTO appearances SELECT id, ? FROM pieces WHERE id = ?", rows
            )


def _packed(piece: Piece) -> dict[str, Any]:
    states = piece.keys.states
    return {
        "start": piece.start,
        "end": piece.end,
        "keys": len(piece.keys),
        "parts": 0 if states is None else states.shape[1],
        "times": piece.times.astype("<f8").tobytes(),
        "places": piece.places.astype("<f4").tobytes(),
        "points": piece.keys.points.astype("<f4").tobytes(),
        "states": None if states is None else states.astype("<f4").tobytes(),
    }


def _unpacked(columns: dict[str, tuple[Any, ...]]) -> Tracks:
    """Return the tracks in the columns that `load` selects, by their names."""
    pieces = np.empty(len(columns["id"]), PIECE_FIELDS)
    for name in PIECE_FIELDS.names or ():
        pieces[name] = columns[name]
    count, parts = int(pieces["keys"].sum()), columns["parts"]

    def joined(name: str, dtype: str, *shape: int) -> Floats:
        return np.frombuffer(b"".join(columns[name]), dtype).reshape(*shape)

    keys = Poses(
        joined("points", "<f4", count, len(POINTS), 4),
        joined("states", "<f4", count, parts[0], -1, 5) if all(parts) else None,
        joined("hog", "<f2", count, -1) if "hog" in columns else None,
    )
    first_keys = np.cumsum(pieces["keys"]) - pieces["keys"]
    places = joined("places", "<f4", -1) + first_keys.repeat(pieces["frames"])
    return Tracks(pieces, joined("times", "<f8", -1), places, keys)
