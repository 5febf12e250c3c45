"""Shots and tracks. A track is stored in pieces, one for each chunk, with its arrays packed little-endian."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from posesearch.db.store import LONG_PIECE, Store
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import POINTS
from posesearch.pose.tracks import PIECE_FIELDS, Piece, Shot, Tracks

BATCH_KEYS = 20_000
IN_LIST = "IN (SELECT value FROM json_each(?))"


def _listed(values: Any) -> str:
    return json.dumps(np.asarray(values).tolist())


class StoredTracks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add_shot(
        self, file: int, shot: Shot, continues: int | None = None, tracks: Sequence[int | None] = ()
    ) -> int:
        """Store a shot, or more of the one that it `continues`, whose `tracks` its pieces may extend."""
        store = self._store
        with store.writing() as db:
            number = continues or store.insert("shots", file=file, start=shot.start, end=shot.end)
            db.execute("UPDATE shots SET end = ? WHERE id = ?", [shot.end, number])
            # Ids come from the clock, so that vector files cannot mistake those of a restored library.
            first = max(time.time_ns() // 1000, (store.value("SELECT max(id) FROM pieces") or 0) + 1)
            for n, piece in enumerate(shot.pieces):
                track = tracks[n] if n < len(tracks) else None
                track = track or store.insert("tracks", shot=number, start=piece.start, end=0, frames=0)
                db.execute(
                    "UPDATE tracks SET end = ?, frames = frames + ? WHERE id = ?",
                    [piece.end, len(piece.times), track],
                )
                store.insert("pieces", id=first + n, track=track, file=file, **_packed(piece))
            return number

    def drop_shorter(self, shot: int, seconds: float, ended_before: float) -> None:
        with self._store.writing() as db:
            db.execute(
                "DELETE FROM tracks WHERE shot = ? AND end - start < ? AND end < ?",
                [shot, seconds, ended_before],
            )

    def advance(self, file: int, resume_at: float | None, open_shot: int | None, damage: str | None) -> None:
        with self._store.writing() as db:
            sql = "UPDATE files SET resume_at = ?, open_shot = ?, damage = coalesce(damage, ?) WHERE id = ?"
            db.execute(sql, [resume_at, open_shot, damage, file])

    def shot_at(self, file: int, at: float) -> int | None:
        sql = "SELECT id FROM shots WHERE file = ? AND start <= ? ORDER BY start DESC LIMIT 1"
        return self._store.value(sql, [file, at + TIME_TOLERANCE])

    def sizes(self, files: Sequence[int] | None = None) -> Ints:
        """(N, 2) id and number of key poses of every piece, or of every piece of some files."""
        sql = "SELECT json_group_array(id), json_group_array(keys) FROM pieces"  # four times as fast as rows
        (columns,) = (
            self._store.rows(sql)
            if files is None
            else self._store.rows(f"{sql} WHERE file {IN_LIST}", [_listed(files)])
        )
        return np.array([json.loads(column) for column in columns], np.int64).T

    def peopled_files(self) -> Ints:
        """Ids of the files that have a piece."""
        sql = "SELECT id FROM files WHERE EXISTS (SELECT 1 FROM pieces WHERE file = files.id)"
        return np.array(self._store.rows(sql), np.int64).ravel()

    def of_tracks(self, tracks: Sequence[int] | Ints, start: float = -1.0, end: float = 1e18) -> Ints:
        """Ids of the pieces of some tracks that reach into a range of time."""
        sql = f"SELECT id FROM pieces WHERE track {IN_LIST} AND start <= ? AND end >= ?"
        return np.array(self._store.rows(sql, [_listed(tracks), end, start]), np.int64).ravel()

    def during(self, files: Ints, starts: Floats, ends: Floats) -> Ints:
        """(N, 2) pairs: the number of an asked range, and the id of a piece that reaches into it."""
        asks = json.dumps(list(zip(files.tolist(), starts.tolist(), ends.tolist(), strict=True)))
        rows = self._store.rows(
            f"""WITH asks AS MATERIALIZED (SELECT key, json_extract(value, '$[0]') AS film,
                json_extract(value, '$[1]') AS first, json_extract(value, '$[2]') AS last FROM json_each(?))
            SELECT key, id FROM asks CROSS JOIN pieces
                WHERE file = film AND end BETWEEN first AND last + {LONG_PIECE} AND start <= last
            UNION ALL SELECT key, id FROM asks CROSS JOIN pieces
                WHERE file = film AND end - start > {LONG_PIECE} AND end > last + {LONG_PIECE}
                AND start <= last""",
            [asks],
        )
        return np.array(rows, np.int64).reshape(-1, 2)

    def batches(self, files: Sequence[int] | None = None, appearance: bool = False) -> Iterator[Tracks]:
        """Everything, or everything of some files, a few whole shots at a time."""
        sql = "SELECT pieces.id, shot, keys FROM pieces JOIN tracks ON tracks.id = track"
        rows = (
            self._store.rows(sql)
            if files is None
            else self._store.rows(f"{sql} WHERE file {IN_LIST}", [_listed(files)])
        )
        ids, shots, keys = np.array(rows, np.int64).reshape(-1, 3).T
        shot_of = np.unique(shots, return_inverse=True)[1]
        batch_of = (np.cumsum(np.bincount(shot_of, keys)) // (BATCH_KEYS // 8 if appearance else BATCH_KEYS))[
            shot_of
        ]
        for batch in np.unique(batch_of):
            yield self.load(ids[batch_of == batch], appearance)

    def load(self, ids: Sequence[int] | Ints, appearance: bool = False) -> Tracks:
        """Those of the pieces that still exist; with `appearance`, those that have it."""
        rows = self._store.rows(
            f"""SELECT pieces.id, track, shot, pieces.file, length(times) / 8, keys, pieces.start, pieces.end,
                tracks.start, tracks.end, shots.start, shots.end, rate, times, places, points, states, parts
                {", hog FROM pieces JOIN appearances ON piece = pieces.id" if appearance else "FROM pieces"}
                JOIN tracks ON tracks.id = track JOIN shots ON shots.id = shot
                JOIN files ON files.id = pieces.file
                WHERE pieces.id {IN_LIST}""",
            [_listed(ids)],
        )
        rows.sort(key=lambda row: (row[1], row[6]))
        return _unpacked(rows)

    def without_appearance(self) -> Ints:
        """(N, 2) file and id of each piece whose HOG has not been stored, in order of time."""
        sql = "SELECT file, id FROM pieces WHERE id NOT IN (SELECT piece FROM appearances) ORDER BY file, end"
        return np.array(self._store.rows(sql), np.int64).reshape(-1, 2)

    def add_appearance(self, tracks: Tracks, appearance: Floats) -> None:
        """(K, D) for the key poses of `tracks`."""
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


def _unpacked(rows: list[Any]) -> Tracks:
    fields = len(PIECE_FIELDS.descr)
    pieces = np.array([row[:fields] for row in rows], PIECE_FIELDS)
    if not rows:
        return Tracks(pieces, np.zeros(0), np.zeros(0), Poses.empty())
    times, places, points, states, parts, *hog = zip(*(row[fields:] for row in rows), strict=True)
    count = int(pieces["keys"].sum())

    def joined(blobs: Sequence[bytes], dtype: str, *shape: int) -> Floats:
        return np.frombuffer(b"".join(blobs), dtype).reshape(*shape)

    keys = Poses(
        joined(points, "<f4", count, len(POINTS), 4),
        joined(states, "<f4", count, parts[0], -1, 5) if all(parts) else None,
        joined(hog[0], "<f2", count, -1) if hog else None,
    )
    first_keys = np.cumsum(pieces["keys"]) - pieces["keys"]
    return Tracks(
        pieces,
        joined(times, "<f8", -1),
        joined(places, "<f4", -1) + first_keys.repeat(pieces["frames"]),
        keys,
    )
