"""Geometry of boxes, each x0, y0, x1, y1."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from posesearch.pose.poses import Floats


def area(boxes: Floats) -> Floats:
    sides = np.maximum(boxes[..., 2:] - boxes[..., :2], 0)
    return sides[..., 0] * sides[..., 1]


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union; (m, 1, 4) against (n, 4) gives (m, n)."""
    common = area(
        np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], -1)
    )
    return common / np.maximum(area(a) + area(b) - common, 1e-9)


def squares(centres: Floats, sides: Floats) -> Floats:
    """(N, 4) from (N, 2) centres and (N,) sides."""
    return np.concatenate([centres - sides[:, None] / 2, centres + sides[:, None] / 2], 1)


def suppress(boxes: Floats, scores: Floats, overlap: float) -> list[int]:
    """Non-maximum suppression: the rows that no better kept box overlaps by more than `overlap`."""
    kept, waiting = [], np.argsort(-scores, kind="stable")
    while len(waiting):
        kept.append(int(waiting[0]))
        waiting = waiting[1:][iou(boxes[waiting[0]], boxes[waiting[1:]]) <= overlap]
    return kept
