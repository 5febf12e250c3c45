"""Every stored pose as a row of a table, read a block at a time."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.db.files import File
from posesearch.pose.poses import Ints, Poses
from posesearch.pose.table import PoseTable
from posesearch.pose.tracks import Tracks

BLOCK_FRAMES = 2000
PICTURES_A_READ = 1000


def table(catalog: Catalog, files: Sequence[File]) -> dict[str, np.ndarray]:
    """Return the whole table of some files, as columns by name."""
    blocks = [block.columns() for block in pose_tables(catalog, files)]
    return {name: np.concatenate([block.pop(name) for block in blocks]) for name in list(blocks[0])}


def pose_tables(catalog: Catalog, files: Sequence[File]) -> Iterator[PoseTable]:
    """Yield the rows of some files, which come in the order of their ids, in blocks of whole frames.

    The first block is empty, so that a table without rows still has its columns.
    """
    yield _block(catalog.tracks.load([]), np.zeros(0, int), np.zeros(0, int), [])
    for group in _read_together(files):
        # A batch may end between any two pictures, whatever their order; a video's batches follow in time.
        ids = [file.id for file in group]
        batches = catalog.tracks.batches(ids)
        if group[0].is_picture:
            batches = iter([catalog.tracks.load(catalog.tracks.sizes(ids)[:, 0])])
        for tracks in filter(len, batches):
            frames, numbers = _numbered(tracks)
            frame_starts = np.flatnonzero(numbers == 1)
            for rows in np.split(np.arange(len(frames)), frame_starts[BLOCK_FRAMES::BLOCK_FRAMES]):
                yield _block(tracks, frames[rows], numbers[rows], group)


def _read_together(files: Sequence[File]) -> Iterator[list[File]]:
    """Yield each video alone, and successive pictures many at a time."""
    for is_picture, run in groupby(files, lambda file: file.is_picture):
        alike, step = list(run), PICTURES_A_READ if is_picture else 1
        yield from (alike[first : first + step] for first in range(0, len(alike), step))


def _numbered(tracks: Tracks) -> tuple[Ints, Ints]:
    """Return the rows of `tracks` by file, time and the neck's x, and each one's number in its frame."""
    files = tracks.pieces["file"][tracks.piece_of]
    order = np.lexsort((tracks.necks[:, 0], tracks.times, files))
    starts_frame = np.append(True, (np.diff(files[order]) != 0) | (np.diff(tracks.times[order]) != 0))
    rows = np.arange(len(order))
    return order, rows - np.maximum.accumulate(rows * starts_frame) + 1


def _block(tracks: Tracks, frames: Ints, numbers: Ints, files: Sequence[File]) -> PoseTable:
    pieces = tracks.pieces[tracks.piece_of[frames]]
    file_of = np.searchsorted([file.id for file in files], pieces["file"])
    return PoseTable(
        file=pieces["file"],
        path=np.array([file.path for file in files], object)[file_of],
        size=np.array([(file.width, file.height) for file in files], int).reshape(-1, 2)[file_of],
        is_picture=pieces["rate"] == 0,
        time=tracks.times[frames],
        shot=pieces["shot"],
        track=pieces["track"],
        person=numbers,
        key_frame=tracks.places[frames] % 1 == 0,
        poses=Poses(tracks.keys.points).between(tracks.places[frames]),
    )
