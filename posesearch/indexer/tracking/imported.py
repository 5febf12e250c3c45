"""Linking imported poses into tracks."""

from itertools import pairwise

import numpy as np

from posesearch.indexer.tracking.cliques import BAND, partition
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.tracks import Piece

PIECE_FRAMES = 200  # a track is stored in pieces of so many frames, so that a search loads only what it needs


def link(poses: Poses, frames: Ints, program_tracks: Ints, step: int, clock: Floats) -> list[list[Piece]]:
    """Group the poses of one shot into tracks, by the clique partitioning that estimated poses go through.

    Args:
        poses: The poses, in the order of their frames. Each becomes a key pose.
        frames: (N,) their frame numbers.
        program_tracks: (N,) the other program's track numbers, or 0. They outweigh overlap.
        step: The usual number of frames from one that the program looked at to the next.
        clock: The time of every frame of the video, and then its end.

    Returns:
        The pieces of each track.
    """
    numbers, firsts = np.unique(frames, return_index=True)
    skipped = np.clip(np.rint(np.diff(numbers, prepend=numbers[:1]) / step).astype(int) - 1, 0, BAND)
    busts: list[Floats] = []
    for boxes, empty_frames in zip(np.split(poses.busts, firsts[1:]), skipped, strict=False):
        busts += [boxes[:0]] * empty_frames + [boxes]
    return [_pieces(poses[rows], frames[rows], clock) for rows in partition(busts, program_tracks.tolist())]


def _pieces(poses: Poses, keys: Ints, clock: Floats) -> list[Piece]:
    """Cut a track into pieces. Each begins and ends with a key pose, which is interpolated if need be."""
    pieces = []
    for first, after in pairwise([*range(keys[0], keys[-1] + 1, PIECE_FRAMES), keys[-1] + 1]):
        own = np.union1d(keys[slice(*np.searchsorted(keys, [first, after]))], [first, after - 1])
        times = clock[first:after]
        places = np.interp(times, clock[own], np.arange(len(own)))
        key_poses = poses.between(np.interp(own, keys, np.arange(len(keys))))
        pieces.append(Piece(times, places, key_poses, float(clock[after])))
    return pieces
