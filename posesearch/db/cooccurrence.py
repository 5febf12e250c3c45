"""Which pieces of tracks are on the screen together."""

import json

import numpy as np

from posesearch.db.store import Store
from posesearch.db.tracks import IN_LIST
from posesearch.pose.poses import Floats, Ints


def companions(store: Store, pieces: Ints) -> Ints:
    """(N, 2) ids: one of `pieces`, and another that shares a frame with it."""
    rows = store.rows(
        f"""SELECT one.id, other.id FROM pieces AS one
        CROSS JOIN tracks AS own ON own.id = one.track
        CROSS JOIN tracks AS rest ON rest.shot = own.shot AND rest.id != own.id
        CROSS JOIN pieces AS other ON other.track = rest.id
            AND (other.start < one.end AND other.end > one.start OR one.end = 0)
        WHERE one.id {IN_LIST}""",
        [json.dumps(pieces.tolist())],
    )
    return np.array(rows, np.int64).reshape(-1, 2)


def in_shots(store: Store, shots: Ints, starts: Floats, ends: Floats) -> Ints:
    """Ids of the pieces that reach into any of some ranges of shots."""
    rows = store.rows(
        """WITH asks AS MATERIALIZED (SELECT json_extract(value, '$[0]') AS shot,
            json_extract(value, '$[1]') AS start, json_extract(value, '$[2]') AS end FROM json_each(?))
        SELECT DISTINCT pieces.id FROM asks
        CROSS JOIN tracks ON tracks.shot = asks.shot AND tracks.start <= asks.end AND tracks.end >= asks.start
        CROSS JOIN pieces ON track = tracks.id AND pieces.start <= asks.end AND pieces.end >= asks.start""",
        [json.dumps(list(zip(shots.tolist(), starts.tolist(), ends.tolist(), strict=True)))],
    )
    return np.array(rows, np.int64).ravel()
