"""HOG needs pixels, so it is computed when first asked for, and stored for the key poses."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from posesearch import media
from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.media.content import OfflineError
from posesearch.pose.descriptors.appearance import appearance_of
from posesearch.pose.poses import Floats, Ints, Poses

BATCH = 200  # pieces

log = logging.getLogger(__name__)


def frames_showing(path: Path, times: Floats) -> Iterator[tuple[media.Frame, Ints]]:
    """Yield the frame that shows at each distinct time, in rising order, with that time's positions."""
    order = np.argsort(times, kind="stable")
    distinct, firsts = np.unique(times[order], return_index=True)
    frames = (media.frames_at(path, group) for group in media.group_times(path, distinct.tolist()))
    yield from zip(chain.from_iterable(frames), np.split(order, firsts[1:]), strict=True)


def appearances(path: Path, times: Floats, poses: Poses) -> Floats:
    """Return the (N, D) HOG of poses in one file, each in the frame that shows at its time."""
    blocks = [appearance_of(frame, poses[rows]) for frame, rows in frames_showing(path, times)]
    return np.concatenate(blocks)[np.argsort(np.argsort(times, kind="stable"))]


def store_appearances(store: Store) -> None:
    """Compute and store the HOG of the key poses that lack it. Offline files are left for later."""
    stored = StoredTracks(store)
    missing = stored.without_appearance()
    for file in Files(store).by_id(missing[:, 0].tolist()).values():
        ids = missing[missing[:, 0] == file.id, 1]
        try:
            for batch in np.split(ids, range(BATCH, len(ids), BATCH)):
                if len(tracks := stored.load(batch)):
                    with file.content.reading() as path:
                        hog = appearances(path, tracks.times[tracks.places % 1 == 0], tracks.keys)
                    stored.add_appearance(tracks, hog)
        except OfflineError as error:
            log.warning("The HOG search leaves a file out: %s", error)
