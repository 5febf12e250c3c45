"""The frame in which descriptors see a body: from the front, in torso lengths about the neck."""

from dataclasses import replace

import numpy as np

from posesearch.pose.flags import shoulder_width
from posesearch.pose.poses import Flags, Floats, Poses

# The paper's enlarged detection area, x0, y0, x1, y1. It has the paper's proportions and holds an
# arm stretched in any direction.
WINDOW = np.array([-1.45, -1.5, 1.45, 1.75], np.float32)
TURNED_AWAY = 0.15  # torso lengths by which the shoulders must have changed sides; profiles stay as they are


def facing(poses: Poses) -> Floats:
    """Return (N,) factors for x: -1 for somebody seen from behind, or else 1, so that left is always left."""
    return np.where(shoulder_width(poses) < -TURNED_AWAY, np.float32(-1), np.float32(1))


def all_in_view(poses: Poses) -> Poses:
    """Return the poses with every point marked as seen."""
    return replace(
        poses, points=np.concatenate([poses.points[..., :3], np.ones_like(poses.points[..., 3:])], 2)
    )


def weakest(involved: Flags, weights: Floats) -> Floats:
    """Return (N, B) the least weight among the parts that each block of a descriptor involves.

    Args:
        involved: (B, P) which parts each block describes.
        weights: (N, P) how much each part of each pose counts.
    """
    return np.stack([weights.T[parts].min(0) for parts in involved], dtype=np.float32).T
