"""Geometry in the picture's plane that the searches for movements and for pairs share.

A position is a complex number, x + iy in pixels, so that `abs` is a length and `np.angle` a direction.
"""

from collections.abc import Sequence

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import points

EARS = points("left_ear", "right_ear")


def positions(poses: Poses, which: list[int] | Ints) -> np.ndarray:
    """Return the (P, N) complex positions of some of the points of N poses."""
    return np.ascontiguousarray(poses.points, np.float32).view(np.complex64)[..., 0].T[which]


def shows_gaze(poses: Poses) -> Flags:
    """Return (N,) whether the estimator gave both ears, without which `gaze` means nothing."""
    return poses.points[:, EARS, 3].min(1) > 0


def gaze(poses: Poses) -> Floats:
    """Return (N,) which way each face looks: from -1.5, in profile to the picture's left, to 1.5."""
    nose = poses.at("nose")[:, 0]
    return 1.5 * np.tanh(8 * (nose - positions(poses, EARS).real.mean(0)) / poses.torso_length)


def fourier_features(phases: Sequence[Floats]) -> Floats:
    """Return (2K, ...) vectors of length 1 for K arrays of phases, in radians: their cosines, then sines.

    The inner product of two such vectors is the mean cosine of the differences of their phases.
    """
    count = len(phases)
    vectors = np.empty((2 * count, *phases[0].shape), np.float32)
    vectors[count:] = phases
    np.cos(vectors[count:], out=vectors[:count])
    np.sin(vectors[count:], out=vectors[count:])
    vectors *= count**-0.5
    return vectors
