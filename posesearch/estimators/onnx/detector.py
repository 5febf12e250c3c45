"""The person detector: letterboxing a picture, and decoding boxes."""

from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np

from posesearch.errors import Error
from posesearch.estimators.onnx.config import DetectorConfig
from posesearch.estimators.onnx.network import Network, describe, halved
from posesearch.media import Image
from posesearch.pose.boxes import area, suppress
from posesearch.pose.poses import Floats

YOLOX_STRIDES = (8, 16, 32)
SAME_BOX = 0.45  # the IoU from which YOLOX's own demo suppresses a box
MAX_BOXES = 100  # as many as an MMDeploy export gives
TILE_SHARE = 0.4  # a tile's side, as a share of the picture's longer one: six tiles cover 16:9
TILE_OVERLAP, TILE_EDGE = 0.24, 0.02  # shares of a tile's side


class Boxes(NamedTuple):
    """Detected people: (N, 4) x0, y0, x1, y1 in the image's pixels, and (N,) scores in falling order."""

    corners: Floats
    scores: Floats


class Detector:
    """A network that gives boxes as MMDeploy exports do, or as YOLOX does before suppression."""

    def __init__(self, network: Network, config: DetectorConfig) -> None:
        self.network, self.config = network, config

    def detect(self, image: Image, threshold: float) -> Boxes:
        """Return the boxes of the people in an RGB image that score more than a threshold.

        Raises:
            Error: The network's outputs are not boxes.
        """
        letterboxed, scale = self._prepare(image)
        corners, scores = self._decode(self.network(letterboxed), threshold)
        corners = np.clip(corners / scale, 0, np.tile(image.shape[1::-1], 2))
        usable = np.flatnonzero(area(corners) > 0)  # also false for NaN
        order = usable[np.argsort(-scores[usable], kind="stable")[:MAX_BOXES]]
        return Boxes(corners[order], scores[order])

    def detect_in_tiles(self, image: Image, threshold: float) -> Boxes:
        """Like `detect`, in overlapping tiles, for people who are too small in the whole picture.

        Somebody whom a tile's inner edge cuts is left to another tile, or to `detect`.
        """
        sides = np.array(image.shape[1::-1])
        tile = np.minimum(round(sides.max() * TILE_SHARE), sides)
        counts = np.ceil((sides - tile) / (tile * (1 - TILE_OVERLAP))).astype(int) + 1
        starts = (
            np.linspace(0, last, count, dtype=int) for last, count in zip(sides - tile, counts, strict=True)
        )
        all_corners, all_scores = [], []
        for start in map(np.array, product(*starts)):
            (left, top), (right, bottom) = start, start + tile
            corners, scores = self.detect(image[top:bottom, left:right], threshold)
            is_inner_edge = np.concatenate([start > 0, start + tile < sides])
            clearance = np.hstack([corners[:, :2], tile - corners[:, 2:]])
            whole = ~((clearance < TILE_EDGE * tile.max()) & is_inner_edge).any(1)
            all_corners.append(corners[whole] + np.tile(start, 2))
            all_scores.append(scores[whole])
        corners, scores = np.concatenate(all_corners), np.concatenate(all_scores)
        kept = suppress(corners, scores, SAME_BOX)
        return Boxes(corners[kept], scores[kept])

    def _prepare(self, image: Image) -> tuple[Image, float]:
        """Return the image scaled into the top left corner of the network's input, and its scale."""
        (width, height), (own_height, own_width) = self.network.size, image.shape[:2]
        scale = min(width / own_width, height / own_height)
        inner_width, inner_height = max(int(own_width * scale), 1), max(int(own_height * scale), 1)
        letterboxed = np.full((height, width, 3), self.config.pad, np.uint8)
        # Training shrinks pictures bilinearly by up to about two. Far more than that would alias.
        smaller, _ = halved(image, 0.5 / scale)
        letterboxed[:inner_height, :inner_width] = cv2.resize(smaller, (inner_width, inner_height))
        return letterboxed, scale

    def _decode(self, outputs: dict[str, Any], threshold: float) -> tuple[Floats, Floats]:
        """Return the boxes and scores of people, in the input's pixels."""
        rows = outputs.get("dets", next(iter(outputs.values())))
        if rows.ndim == 2 and rows.shape[1] == 5:
            labels = outputs.get("labels", np.full(len(rows), self.config.label))
            if labels.shape == (len(rows),):
                rows = rows[(labels == self.config.label) & (rows[:, 4] > threshold)]
                return rows[:, :4], rows[:, 4]
        elif rows.ndim == 2 and rows.shape[1] > 5 + self.config.label:
            cells = _yolox_cells(self.network.size)
            if len(rows) == len(cells):
                scores = rows[:, 4] * rows[:, 5 + self.config.label]
                found = scores > threshold
                corners, scores = _yolox_boxes(rows[found], cells[found]), scores[found]
                kept = suppress(corners, scores, SAME_BOX)
                return corners[kept], scores[kept]
        raise Error(
            f"{self.network.name} gives {describe(outputs)}, not `dets` (1, N, 5) and `labels` (1, N); "
            "name a person detector that MMDeploy exported"
        )


def _yolox_cells(size: tuple[int, int]) -> Floats:
    """Return the column, row and stride of each of YOLOX's predictions, (N, 3), for an input's size."""
    levels = []
    for stride in YOLOX_STRIDES:
        rows, columns = np.indices((size[1] // stride, size[0] // stride)).reshape(2, -1)
        levels.append(np.column_stack([columns, rows, np.full_like(rows, stride)]))
    return np.concatenate(levels)


def _yolox_boxes(rows: Floats, cells: Floats) -> Floats:
    """Return (N, 4) corners from offsets and logarithmic sizes, both in strides."""
    centres = (rows[:, :2] + cells[:, :2]) * cells[:, 2:]
    sides = np.exp(rows[:, 2:4]) * cells[:, 2:]
    return np.hstack([centres - sides / 2, centres + sides / 2])
