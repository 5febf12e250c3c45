"""A library's tracks as plain arrays, for other analyses."""

from typing import Any

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.indexer.indexing import descriptor_index
from posesearch.pose.descriptors import DESCRIPTORS, load_descriptor
from posesearch.pose.skeleton import POINTS
from posesearch.pose.tracks import Tracks
from posesearch.refs import Paths


def arrays(catalog: Catalog, films: Paths | None, descriptor_name: str | None) -> dict[str, Any]:
    """Return arrays by name, with a row for each person in each frame.

    They are `film` (a position in `paths`), `shot`, `track`, `time`, `key` (false where the pose is
    interpolated), `points`, `stickman` and, with a descriptor, `vectors`.
    """
    descriptor = None
    if name := descriptor_name and DESCRIPTORS.spelling(descriptor_name):
        descriptor_index(catalog, name)
        descriptor = load_descriptor(name)
    known, files = catalog.files.all(), catalog.file_ids(films)
    ids = np.array([file.id for file in known])

    def columns(tracks: Tracks) -> dict[str, Any]:
        pieces, poses = tracks.pieces[tracks.piece_of], tracks.poses()
        table = {
            "film": np.searchsorted(ids, pieces["file"]),
            "shot": pieces["shot"],
            "track": pieces["track"],
        }
        table |= {
            "time": tracks.times,
            "key": tracks.places % 1 == 0,
            "points": poses.points,
            "stickman": poses.stickmen,
        }
        return table | ({"vectors": descriptor.describe(poses)} if descriptor and len(poses) else {})

    stored = catalog.tracks
    batches = stored.batches(
        ids.tolist() if files is None else files, bool(descriptor and descriptor.needs_pixels)
    )
    tables = [columns(tracks) for tracks in batches if len(tracks)] or [columns(stored.load([]))]
    joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    return joined | {"paths": np.array([str(file.path) for file in known]), "point_names": np.array(POINTS)}
