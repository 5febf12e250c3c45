"""The frame in which descriptors see a body: from the front, in torso lengths about the neck."""

from dataclasses import replace

import numpy as np

from posesearch.pose.poses import Flags, Floats, Poses

# The paper's enlarged detection area, x0, y0, x1, y1. It has the paper's proportions and holds an
# arm stretched in any direction.
WINDOW = np.array([-1.45, -1.5, 1.45, 1.75], np.float32)
TURNED_AWAY = 0.15  # torso lengths by which the shoulders must have changed sides; profiles stay as they are


def facing(poses: Poses) -> Floats:
    """(N,) 1, or -1 for somebody seen from behind, whose x is reversed so that left is left for everybody."""
    (across_x, across_y), (down_x, down_y) = (
        (poses.at(end) - poses.at(start)).T
        for start, end in (("right_shoulder", "left_shoulder"), ("neck", "pelvis"))
    )
    width = (across_x * down_y - across_y * down_x) / poses.torso_length**2
    return np.where(width < -TURNED_AWAY, np.float32(-1), np.float32(1))


def all_in_view(poses: Poses) -> Poses:
    return replace(
        poses, points=np.concatenate([poses.points[..., :3], np.ones_like(poses.points[..., 3:])], 2)
    )


def weakest(involved: Flags, weights: Floats) -> Floats:
    """(N, B) the least of (N, P) part weights among the parts that each of B blocks involves."""
    return np.stack([weights.T[parts].min(0) for parts in involved], dtype=np.float32).T
