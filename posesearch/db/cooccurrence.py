"""Which pieces of tracks are on the screen together."""

import json

from posesearch.db.store import Store
from posesearch.db.tracks import IN_LIST
from posesearch.pose.poses import Floats, Ints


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


def in_shots(store: Store, shots: Ints, starts: Floats, ends: Floats) -> Ints:
    """Return the ids of the pieces that overlap any of several time ranges, each within a shot."""
    return store.integers(
        """WITH span AS MATERIALIZED (SELECT json_extract(value, '$[0]') AS shot,
            json_extract(value, '$[1]') AS start, json_extract(value, '$[2]') AS end FROM json_each(?))
        SELECT DISTINCT pieces.id FROM span
        CROSS JOIN tracks ON tracks.shot = span.shot AND tracks.start <= span.end AND tracks.end >= span.start
        CROSS JOIN pieces ON track = tracks.id AND pieces.start <= span.end AND pieces.end >= span.start""",
        [json.dumps(list(zip(shots.tolist(), starts.tolist(), ends.tolist(), strict=True)))],
    ).ravel()
