"""Geometry of boxes, each x0, y0, x1, y1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


def area(boxes: Array) -> Array:
    """Return the areas of (..., 4) boxes; 0 for one whose corners are the wrong way round."""
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Array, b: Array) -> Array:
    """Return intersection over union; (m, 1, 4) against (n, 4) gives (m, n)."""
    common = area(
        np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], -1)
    )
    return common / np.maximum(area(a) + area(b) - common, 1e-9)


def squares(centres: Array, sides: Array) -> Array:
    """Return (N, 4) square boxes from (N, 2) centres and (N,) sides."""
    return np.concatenate([centres - sides[:, None] / 2, centres + sides[:, None] / 2], 1)


def suppress(boxes: Array, scores: Array, overlap: float) -> list[int]:
    """Non-maximum suppression: the rows that no better kept box overlaps by more than `overlap`."""
    kept, waiting = [], np.argsort(-scores, kind="stable")
    while len(waiting):
        kept.append(int(waiting[0]))
        waiting = waiting[1:][iou(boxes[waiting[0]], boxes[waiting[1:]]) <= overlap]
    return kept
