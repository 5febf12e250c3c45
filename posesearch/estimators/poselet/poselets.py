"""Poselets: detectors of configurations of several parts, pooled about the torso into a mid-level feature."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.dpm.filters import correlate, downsample, patches
from posesearch.pose.hog import DIRECTIONS
from posesearch.pose.poses import Flags, Floats, Ints

SIDE = 10  # coarse cells, each two of the area's: a poselet's window holds a whole arm
POOLED = 3  # a poselet's best response is taken in this many coarse cells each way
BORDER = 3  # empty coarse cells around the detection area, so that a window may overhang it


def poselet_map(hog: Floats, colours: Floats) -> Floats:
    """Return the features that poselets read: unsigned HOG and colour posteriors, at half resolution."""
    coarse = downsample(np.dstack([hog[..., DIRECTIONS:], colours]))
    return np.pad(coarse, ((BORDER, BORDER), (BORDER, BORDER), (0, 0)))


def corners(coarse: Floats, centres: Floats, side: int) -> tuple[Ints, Ints]:
    """Return the top rows and left columns of a poselet map's squares around (..., 2) centres."""
    columns, rows = np.moveaxis(np.rint(centres / 2 + (len(coarse) - side) / 2).astype(int), -1, 0)
    return rows, columns


@dataclass(frozen=True)
class Poselets:
    """A bank of n poselet detectors, whose responses are standard scores.

    Attributes:
        filters: (n, SIDE, SIDE, C) weights on a `poselet_map`.
        biases: (n,) added to the responses.
        places: (n, 2) each cluster's centre, from the torso's.
        medoids: (n, P, 2, 2) each cluster's most typical sticks, from its centre.
        members: (n, P) which of those sticks belong to the poselet.
    """

    filters: Floats
    biases: Floats
    places: Floats
    medoids: Floats
    members: Flags

    def pool(self, coarse: Floats, torso: Floats) -> tuple[Floats, Floats]:
        """Return each poselet's (n,) best response near its usual offset from a torso, and (n, 2) where."""
        responses = correlate(coarse, self.filters)
        rows, columns = np.clip(
            corners(responses[0], torso + self.places, POOLED), 0, responses.shape[1] - POOLED
        )
        near = patches(responses[..., None], (POOLED, POOLED), np.arange(len(rows)), rows, columns)
        down, across = np.divmod(near.reshape(len(rows), -1).argmax(1), POOLED)
        found = 2 * np.column_stack([columns + across, rows + down]) - (responses.shape[1] - 1)
        return near.max((1, 2, 3)) + self.biases, found
