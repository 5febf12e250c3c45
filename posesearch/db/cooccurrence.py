"""Which pieces of tracks are on the screen together."""

import json

import numpy as np

from posesearch.db.store import Store
from posesearch.db.tracks import IN_LIST
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import PIECE_FIELDS


def companions(store: Store, pieces: Ints) -> Ints:
    """Return (N, 2) pairs of ids: one of `pieces`, and a piece of another track in the same frames."""
    return store.integers(
        f"""SELECT one.id, other.id FROM pieces AS one
        CROSS JOIN tracks AS own ON own.id = one.track
        CROSS JOIN tracks AS rest ON rest.shot = own.shot AND rest.id != own.id
        CROSS JOIN pieces AS other ON other.track = rest.id
            AND (other.start < one.end AND other.end > one.start OR one.end = 0)
        WHERE one.id {IN_LIST}""",
        [json.dumps(pieces.tolist())],
    )


def continuations(store: Store, tracks: Ints, starts: Floats, ends: Floats, overlap: float) -> Ints:
    """Return the ids of the pieces in a time range of each track, and of the tracks that may continue it.

    Those are the shot's tracks that come before or after it, sharing at most `overlap` seconds with it.
    """
    return store.integers(
        """WITH span AS MATERIALIZED (SELECT json_extract(value, '$[0]') AS track,
            json_extract(value, '$[1]') AS start, json_extract(value, '$[2]') AS end FROM json_each(?1))
        SELECT DISTINCT pieces.id FROM span
        CROSS JOIN tracks AS own ON own.id = span.track
        CROSS JOIN tracks AS next ON next.shot = own.shot
            AND next.start <= span.end AND next.end >= span.start
            AND (next.id = own.id OR next.start >= own.end - ?2 OR next.end <= own.start + ?2)
        CROSS JOIN pieces ON pieces.track = next.id
            AND pieces.start <= span.end AND pieces.end >= span.start""",
        [json.dumps(list(zip(tracks.tolist(), starts.tolist(), ends.tolist(), strict=True))), overlap],
    ).ravel()


def spans(store: Store, pieces: Ints) -> np.ndarray:
    """Return a record for each of some pieces that still exists: its id, track, shot, start and end."""
    rows = store.rows(
        f"""SELECT pieces.id, track, shot, pieces.start, pieces.end
        FROM pieces CROSS JOIN tracks ON tracks.id = track WHERE pieces.id {IN_LIST}""",
        [json.dumps(pieces.tolist())],
    )
    return np.array(list(map(tuple, rows)), PIECE_FIELDS[["id", "track", "shot", "start", "end"]])
