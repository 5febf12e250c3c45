"""HOG needs pixels, so it is computed when first asked for, and stored for the key poses."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from posesearch import media
from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.pose.descriptors.appearance import appearance_of
from posesearch.pose.poses import Floats, Ints, Poses

BATCH = 200  # pieces
WORTH_SEEKING = 10.0  # seconds

log = logging.getLogger(__name__)


def frames_showing(path: Path, times: Floats) -> Iterator[tuple[media.Frame, Ints]]:
    """Each frame of a file that shows at some of the times, with the positions of those times."""
    order = np.argsort(times, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(times[order]) > WORTH_SEEKING) + 1):
        with closing(media.read_frames(path, times[rows[0]])) as frames:
            for frame in frames:
                due = times[rows] <= frame.time + media.TIME_TOLERANCE
                if due.any():
                    yield frame, rows[due]
                if not len(rows := rows[~due]):
                    break
            else:
                raise Error(f"{path} ends before poses that were found in it; index it again")


def appearances(path: Path, times: Floats, poses: Poses) -> Floats:
    """(N, D) HOG of poses in one file, each in the frame that shows at its time."""
    blocks = [appearance_of(frame, poses[rows]) for frame, rows in frames_showing(path, times)]
    return np.concatenate(blocks)[np.argsort(np.argsort(times, kind="stable"))]


def store_appearances(store: Store) -> None:
    """Fill in what is missing, for the files that can be read."""
    stored, files = StoredTracks(store), Files(store)
    missing = stored.without_appearance()
    for file in files.by_id(missing[:, 0].tolist()).values():
        if not (file.path.exists() and files.unchanged(file.path)):
            log.warning("%s is offline or has changed, so the HOG search leaves it out", file.path)
            continue
        ids = missing[missing[:, 0] == file.id, 1]
        for batch in np.split(ids, range(BATCH, len(ids), BATCH)):
            if len(tracks := stored.load(batch)):
                stored.add_appearance(
                    tracks, appearances(file.path, tracks.times[tracks.places % 1 == 0], tracks.keys)
                )
