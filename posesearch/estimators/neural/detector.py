"""What the face and body detectors share: both give a box and some points for each anchor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from posesearch.estimators import models
from posesearch.estimators.neural.network import Network, anchors, fitted, sigmoid
from posesearch.media import Image
from posesearch.pose.boxes import iou, suppress
from posesearch.pose.poses import Floats

SAME_PERSON_IOU = 0.3  # IoU from which two boxes show one person
MAX_UNTILED_PIXELS, TILE, OVERLAP = 140_000, 352, 48  # pixels
MIN_TILE_CONTRAST = 8  # of 255: a tile whose pixels differ less is padding or sky, and is not looked at
POINTS = {models.FACE: 6, models.BODY: 4}  # in each detection


@dataclass(frozen=True)
class Detections:
    """(N, 4) boxes, (N,) scores in falling order and (N, K, 2) points, in the image's pixels."""

    boxes: Floats
    scores: Floats
    points: Floats


@lru_cache(maxsize=12)
def _network(
    model: str, layers: tuple[tuple[int, int], ...], size: tuple[int, int]
) -> tuple[Network, Floats]:
    centres = np.concatenate([anchors(size, *layer) for layer in layers])
    return Network(model, size, outputs=(0, 1), darkest=-1), centres


def detect(
    model: str, layers: tuple[tuple[int, int], ...], image: Image, areas: tuple[int, ...], threshold: float
) -> Detections:
    """Run a detector on an image at several sizes, and merge what it finds.

    Args:
        model: The detector's file name.
        layers: For each of its output layers, the stride and the number of anchors in a cell.
        image: RGB bytes.
        areas: The sizes, in pixels, to which the image is scaled.
        threshold: The least score of a detection.
    """
    rows: list[Floats] = [np.zeros((0, 2 + POINTS[model], 2), np.float32)]
    scores: list[Floats] = [np.zeros(0, np.float32)]
    for area in areas:
        small, scale = fitted(image, area)
        for tile, corner in _tiles(small):
            network, centres = _network(model, layers, (tile.shape[1], tile.shape[0]))
            offsets, logits = network(tile)
            chance = sigmoid(logits[:, 0])
            found = chance > threshold
            pairs = offsets.reshape(len(offsets), -1, 2)[found]
            middle, half = pairs[:, :1], pairs[:, 1:2] / 2
            places = np.concatenate([middle - half, middle + half, pairs[:, 2:]], 1)
            rows.append((places + centres[found, None] + corner) * scale)
            scores.append(chance[found])
    return _blend(np.concatenate(rows), np.concatenate(scores))


def _tiles(image: Image) -> Iterator[tuple[Image, tuple[int, int]]]:
    """Yield the image whole, or in overlapping tiles with their corners, to bound the network's memory."""
    height, width = image.shape[:2]
    w, h = (width, height) if width * height <= MAX_UNTILED_PIXELS else (min(width, TILE), min(height, TILE))
    lefts, tops = (
        np.linspace(0, whole - part, math.ceil((whole - part) / (TILE - OVERLAP)) + 1, dtype=int)
        for whole, part in ((width, w), (height, h))
    )
    for x, y in product(lefts, tops):
        tile = image[y : y + h, x : x + w]
        if np.ptp(tile[::4, ::4, 1]) >= MIN_TILE_CONTRAST:
            yield tile, (x, y)


def _blend(rows: Floats, scores: Floats) -> Detections:
    """Replace each cluster of overlapping anchors, (N, 2 + K, 2), by its score-weighted mean."""
    boxes = rows[:, :2].reshape(-1, 4)
    best = suppress(boxes, scores, SAME_PERSON_IOU)
    weights = (iou(boxes[best, None], boxes) > SAME_PERSON_IOU) * scores + np.eye(len(rows))[best] * 1e-6
    means = np.einsum("bn,nkc->bkc", weights / weights.sum(1, keepdims=True), rows).astype(np.float32)
    return Detections(means[:, :2].reshape(-1, 4), scores[best], means[:, 2:])
