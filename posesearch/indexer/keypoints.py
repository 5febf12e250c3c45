"""Poses from any other estimator, as COCO keypoints."""

import hashlib
import os
from pathlib import Path

from posesearch.db.files import IMPORTED, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.indexer.report import Report
from posesearch.media import MediaInfo
from posesearch.pose.annotations import read_annotations
from posesearch.pose.tracks import Shot


def import_keypoints(store: Store, path: Path) -> Report:
    """A picture is known by its path and its poses, so importing it with other poses replaces it."""
    files, tracks, report = Files(store), StoredTracks(store), Report()
    for picture, people in read_annotations(path).items():
        digest = hashlib.sha256(os.fsencode(picture) + people.points.tobytes()).hexdigest()
        file = files.place(picture, IMPORTED, digest, MediaInfo((0, 0)), exhaustive=False)
        report.files += 1
        (report.skipped if file.resume_at is None else report.indexed).append(picture)
        if file.resume_at is not None:
            tracks.add_shot(file.id, Shot.still(people))
            tracks.advance(file.id, None, None, None)
    files.drop_edited()
    return report
