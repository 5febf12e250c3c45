"""What the ANN index of movements holds for each key pose, and the linear functions that read it.

A vector is the key pose's motion features, then the directions of its limbs half a second before and after,
then the square root of the seconds until the next key pose.
"""

import numpy as np

from posesearch.pose.descriptors import Descriptor
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.motion.features import DIMENSIONS, PARTS_OF_KIND, MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples, resample, times_of_keys

NEIGHBOURS = (-6, 6)  # samples from a key pose at which its vector also holds the directions
NEIGHBOUR_GAIN = 3.0  # those directions stand for all the features, and for the samples around them
# The dimensions of the first harmonic of every direction: `direction` is the first kind, and has three.
_PARTS = len(PARTS_OF_KIND["direction"])
DIRECTIONS = np.concatenate([np.arange(_PARTS), 3 * _PARTS + np.arange(_PARTS)])
WIDTH = DIMENSIONS + len(NEIGHBOURS) * len(DIRECTIONS) + 1
ROOT_OF_GAP = np.eye(WIDTH, dtype=np.float32)[-1]  # the linear function that reads the last dimension


class MotionDescriptor(Descriptor):
    """Describes key poses for the ANN index. It needs their tracks, so it has no `describe`."""

    version = 4  # raise it when the features change

    def describe_keys(self, tracks: Tracks) -> Floats:
        """Return the (K, `WIDTH`) vectors of some tracks' key poses. Those of pictures are 0."""
        times = times_of_keys(tracks)
        pieces = tracks.pieces["id"].repeat(tracks.pieces["keys"])
        table = np.zeros((len(times), WIDTH), np.float32)
        table[:-1, -1] = np.sqrt(np.diff(times) * (np.diff(pieces) == 0))
        if len(samples := resample(tracks)):
            rows = _nearest_samples(samples, pieces, times)
            vectors = MotionFeatures(samples).vectors()
            neighbours = [vectors[DIRECTIONS].take(samples.shifted(steps)[rows], 1) for steps in NEIGHBOURS]
            table[:, :-1] = np.vstack([vectors.take(rows, 1), *neighbours]).T
            table[samples.field("id")[rows] != pieces, :-1] = 0
        return table


def _nearest_samples(samples: Samples, pieces: Ints, times: Floats) -> Ints:
    """Return the row of the sample that is nearest to each time of a piece, or any if the piece has none."""
    ids, span = np.unique(pieces), samples.numbers.max() + 4  # the pieces are laid end to end on one clock
    clock = np.searchsorted(ids, samples.field("id")) * span + samples.numbers
    order = np.argsort(clock, kind="stable")
    halfways = (clock[order][:-1] + clock[order][1:]) / 2
    return order[np.searchsorted(halfways, np.searchsorted(ids, pieces) * span + times * RATE)]


def for_features(probes: Floats) -> Floats:
    """Return (..., D) linear functions of the motion features as (..., `WIDTH`) ones of the vectors."""
    return np.concatenate([probes, np.zeros((*probes.shape[:-1], WIDTH - probes.shape[-1]), np.float32)], -1)


def with_neighbours(probes: Floats, at: Ints) -> Floats:
    """Return some of a movement's (T, variants, D) functions, reading the neighbouring directions too."""
    margin = max(NEIGHBOURS)
    directions = np.pad(NEIGHBOUR_GAIN * probes[..., DIRECTIONS], [(margin, margin), (0, 0), (0, 0)])
    return for_features(np.dstack([probes[at], *(directions[margin + at + steps] for steps in NEIGHBOURS)]))
