"""Measures in the picture's plane that the searches for movements and for pairs share."""

import numpy as np

from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import points


def plane(poses: Poses, which: list[int] | Ints) -> np.ndarray:
    """(P, N) complex positions of some points."""
    return np.ascontiguousarray(poses.points, np.float32).view(np.complex64)[..., 0].T[which]


def gaze(poses: Poses) -> Floats:
    """(N,) a phase from -1.5, for a face in profile to the picture's left, to 1.5."""
    nose, left, right = plane(poses, points("nose", "left_ear", "right_ear")).real
    known = (poses.points[:, points("left_ear", "right_ear"), 3] > 0).all(1)
    return 1.5 * np.tanh(8 * (nose - (left + right) / 2) / poses.torso_length) * known


def waves(phases: list[Floats]) -> Floats:
    """(2K, ...) whose inner product is the mean cosine of the differences of K phases."""
    stacked = np.stack(phases, dtype=np.float32)
    return np.concatenate([np.cos(stacked), np.sin(stacked)]) * np.float32(len(phases) ** -0.5)
