"""A part-based model as a picture (Eichner et al. 2012, figure 20)."""

import cv2
import numpy as np

from posesearch.estimators.dpm.model import PartModel
from posesearch.media import Image
from posesearch.pose.hog import DIRECTIONS, ORIENTATIONS
from posesearch.pose.poses import Floats

GLYPH = 32  # pixels on the side of a part's cell; the root's are twice as large
FRAME, GAP = (255, 214, 10), 12


def filter_picture(model: PartModel) -> Image:
    """Return panels of the root filter and, if there are parts, of those and what moving each one costs."""
    root = glyphs(model.root, 2 * GLYPH)
    panels = [root]
    if len(model.parts):
        parts, costs = root // 3, np.zeros_like(root)
        side = model.parts.shape[1] * GLYPH
        moves = (np.moveaxis(np.indices((side, side)), 0, -1) - side / 2) / GLYPH
        for part, (top, left), springs in zip(model.parts, model.anchors * GLYPH, model.springs, strict=True):
            parts[top : top + side, left : left + side] = glyphs(part, GLYPH)
            costs[top : top + side, left : left + side] = _grey(
                moves**2 @ springs, (moves**2 @ model.springs.T).max()
            )
        for top, left in (model.anchors * GLYPH).tolist():
            for panel in (parts, costs):
                cv2.rectangle(panel, (left, top), (left + side - 1, top + side - 1), FRAME)
        panels += [parts, costs]
    return np.hstack(
        [np.pad(panel, ((GAP, GAP), (GAP, GAP), (0, 0)), constant_values=255) for panel in panels]
    )


def glyphs(weights: Floats, side: int) -> Image:
    """Return an (R, C, 31) filter as a picture: in each cell, a stroke along each edge that it favours."""
    favoured = weights[..., : DIRECTIONS + ORIENTATIONS].reshape(*weights.shape[:2], 3, ORIENTATIONS).sum(2)
    strokes = np.zeros((ORIENTATIONS, side, side), np.uint8)
    for stroke, angle in zip(strokes, np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS, strict=True):
        ends = side / 2 + side * 0.48 * np.outer([-1, 1], [-np.sin(angle), np.cos(angle)])
        cv2.polylines(stroke, [np.rint(ends).astype(np.int32)], False, [255], side // 16, cv2.LINE_AA)
    cells = (np.maximum(favoured, 0)[:, None, :, None] ** 1.5 * strokes.transpose(1, 2, 0)[:, None]).max(-1)
    return _grey(cells.reshape(len(weights) * side, -1), cells.max())


def _grey(values: Floats, peak: float) -> Image:
    return (255 * values / max(peak, 1e-12)).astype(np.uint8)[..., None].repeat(3, 2)
