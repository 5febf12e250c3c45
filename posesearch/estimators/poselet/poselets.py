"""Poselets: detectors of configurations of several parts, pooled about the torso into a mid-level feature."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.dpm.filters import correlate, halved, patches
from posesearch.pose.hog import DIRECTIONS
from posesearch.pose.poses import Flags, Floats, Ints

SIDE = 10  # coarse cells, each two of the stage's: a poselet's window holds a whole arm
POOLED = 3  # a poselet's best response is taken in this many coarse cells each way
BORDER = 3  # empty coarse cells about the stage, so that a window may overhang it


def poselet_map(hog: Floats, colours: Floats) -> Floats:
    """What poselets read: the upright stage's unsigned HOG and colour posteriors, at half resolution."""
    coarse = halved(np.dstack([hog[..., DIRECTIONS:], colours]))
    return np.pad(coarse, ((BORDER, BORDER), (BORDER, BORDER), (0, 0)))


def corners(coarse: Floats, centres: Floats, side: int) -> tuple[Ints, Ints]:
    """Top rows and left columns of the squares of a poselet map that are centred on (..., 2) positions."""
    columns, rows = np.moveaxis(np.rint(centres / 2 + (len(coarse) - side) / 2).astype(int), -1, 0)
    return rows, columns


@dataclass(frozen=True)
class Poselets:
    """n detectors. `filters` is (n, SIDE, SIDE, C) and `biases` (n,); together they give standard scores.

    `places` (n, 2) are the clusters' centres from the torso's. `medoids` (n, P, 2, 2) holds each
    cluster's most typical sticks about its centre, of which `members` (n, P) belong to the poselet.
    """

    filters: Floats
    biases: Floats
    places: Floats
    medoids: Floats
    members: Flags

    def pool(self, coarse: Floats, torso: Floats) -> tuple[Floats, Floats]:
        """Each poselet's (n,) best response near its place about a torso's centre, and (n, 2) where it is."""
        responses = correlate(coarse, self.filters)
        rows, columns = np.clip(
            corners(responses[0], torso + self.places, POOLED), 0, responses.shape[1] - POOLED
        )
        near = patches(responses[..., None], (POOLED, POOLED), np.arange(len(rows)), rows, columns)
        down, across = np.divmod(near.reshape(len(rows), -1).argmax(1), POOLED)
        found = 2 * np.column_stack([columns + across, rows + down]) - (responses.shape[1] - 1)
        return near.max((1, 2, 3)) + self.biases, found
