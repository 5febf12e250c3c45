"""Which pieces of tracks are on the screen together."""

import json

import numpy as np

from posesearch.db.store import Store
from posesearch.db.tracks import IN_LIST
from posesearch.pose.poses import Ints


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
