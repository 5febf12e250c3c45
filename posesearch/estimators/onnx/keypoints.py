"""The pose network: cropping a person's box, and decoding keypoints from heat maps or SimCC."""

from typing import Any

import cv2
import numpy as np

from posesearch.errors import Error
from posesearch.estimators.onnx.config import PoseConfig
from posesearch.estimators.onnx.network import Network, describe, halved
from posesearch.media import Image
from posesearch.pose.boxes import area
from posesearch.pose.poses import Flags, Floats
from posesearch.pose.skeleton import COCO, COCO_NAMES, OPPOSITE_POINT

COUNT = len(COCO_NAMES)
OPPOSITE = [COCO.index(point) for point in OPPOSITE_POINT[COCO]]
# Of the square root of the box's area: two readings within it have found the same joint.
MAX_AGREEING_GAP = 0.08
# Times the first reading's scores, from which the mirrored one says which side is which.
MIRRORED_SCORE_RATIO = 1.05
DISPUTED_SCORE_FACTOR = 0.85  # what is left of a keypoint's score when they have not


class KeypointReader:
    """A network that gives the keypoints of the one person in a crop, beginning with COCO's 17."""

    def __init__(self, network: Network, config: PoseConfig) -> None:
        self.network, self.config = network, config

    def crop_of(self, box: Floats) -> Floats:
        """Return the corners of the crop around a box: with a margin, and in the shape of the input."""
        size = np.array(self.network.size)
        half = size * ((box[2:] - box[:2]) / size).max() * self.config.margin / 2
        centre = (box[:2] + box[2:]) / 2
        return np.concatenate([centre - half, centre + half])

    def read(self, image: Image, box: Floats, mirrored: bool = False) -> Floats:
        """Estimate the keypoints of the person in a box.

        Args:
            image: RGB bytes.
            box: x0, y0, x1, y1 around the person.
            mirrored: Show the network the crop's mirror image, for a second opinion.

        Returns:
            (17, 3) x and y in the image's pixels, and the network's score.

        Raises:
            Error: The network's outputs are neither heat maps nor SimCC.
        """
        crop = self.crop_of(box)
        step = (crop[2] - crop[0]) / self.network.size[0]
        corner, steps = (crop[[2, 1]], np.array([-step, step])) if mirrored else (crop[:2], np.full(2, step))
        keypoints = self._decode(self.network(self._prepare(image, crop, corner, steps)))
        keypoints[:, :2] = corner + keypoints[:, :2] * self.network.size * steps
        return keypoints[OPPOSITE] if mirrored else keypoints

    def refined(self, image: Image, box: Floats, first: Floats) -> Floats:
        """Combine what `read` gave for a box with a reading of its mirror image (flip testing).

        Where the two agree on a keypoint they are averaged. Elsewhere the surer stands, but scores less.

        Returns:
            (17, 3), as `read` does.
        """
        second = self.read(image, box, mirrored=True)
        is_clearer = second[:, 2].sum() > MIRRORED_SCORE_RATIO * first[:, 2].sum()
        better, worse = (second, first) if is_clearer else (first, second)
        reach = MAX_AGREEING_GAP * np.sqrt(area(box))

        def agreement(other: Floats) -> Flags:
            return np.linalg.norm(other[:, :2] - better[:, :2], axis=1) < reach

        worse = max(worse, worse[OPPOSITE], key=lambda k: agreement(k).sum())  # it may take front for back
        agreed, both = agreement(worse), np.stack([better, worse])
        weights = np.maximum(both[..., 2:], 1e-3) ** 2
        mean = (weights * both[..., :2]).sum(0) / weights.sum(0)
        surer = np.where(weights[0] >= weights[1], better[:, :2], worse[:, :2])
        scores = both[..., 2].mean(0) * np.where(agreed, 1, DISPUTED_SCORE_FACTOR)
        return np.column_stack([np.where(agreed[:, None], mean, surer), scores])

    def _prepare(self, image: Image, crop: Floats, corner: Floats, steps: Floats) -> Image:
        """Return the input whose pixel (x, y) is the image's at `corner + steps * (x, y)`, black outside."""
        reach = crop + np.array([-2, -2, 3, 3])  # interpolation reads a little beyond the crop
        left, top, right, bottom = np.clip(reach, 0, np.tile(image.shape[1::-1], 2)).astype(int)
        if left == right or top == bottom:
            return np.zeros((*self.network.size[::-1], 3), np.uint8)
        region, factor = halved(image[top:bottom, left:right], steps[1] / 2)
        shift = (corner - [left, top] - (factor - 1) / 2) / factor
        matrix = np.column_stack([np.diag(steps / factor), shift])
        return cv2.warpAffine(
            region, matrix, self.network.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )

    def _decode(self, outputs: dict[str, Any]) -> Floats:
        """Return (17, 3) x and y as shares of the input's width and height, and scores."""
        if "simcc_x" in outputs and "simcc_y" in outputs:
            x, y = outputs["simcc_x"], outputs["simcc_y"]
            if x.ndim == y.ndim == 2 and min(len(x), len(y)) >= COUNT:
                return np.nan_to_num(decode_simcc(x[:COUNT], y[:COUNT]), posinf=0, neginf=0)
        for maps in outputs.values():
            if maps.ndim == 3 and len(maps) >= COUNT and min(maps.shape[1:]) >= 3:
                return np.nan_to_num(decode_heatmaps(maps[:COUNT]), posinf=0, neginf=0)
        raise Error(
            f"{self.network.name} gives {describe(outputs)}, not heat maps (1, 17, H, W) or `simcc_x` and "
            "`simcc_y`; name a pose network for COCO's keypoints"
        )


def decode_simcc(x: Floats, y: Floats) -> Floats:
    """Decode SimCC (Li et al. 2022), which classifies each coordinate into bins.

    Args:
        x: (K, W) scores of the bins across the input.
        y: (K, H) scores of the bins down it.

    Returns:
        (K, 3) x and y as shares of the input's sides, and the mean of the two best scores.
    """
    scores = (x.max(1) + y.max(1)) / 2
    return np.column_stack([x.argmax(1) / x.shape[1], y.argmax(1) / y.shape[1], scores])


def decode_heatmaps(maps: Floats) -> Floats:
    """Decode heat maps to a fraction of a cell, by fitting a Gaussian to each peak and its neighbours.

    Args:
        maps: (K, H, W) heat maps.

    Returns:
        (K, 3) x and y as shares of the input's sides, and the height of the peak.
    """
    count, height, width = maps.shape
    rows, columns = np.divmod(maps.reshape(count, -1).argmax(1), width)
    joints, around = np.arange(count), np.array([[-1], [0], [1]])
    across = maps[joints, rows, np.clip(columns + around, 0, width - 1)]
    down = maps[joints, np.clip(rows + around, 0, height - 1), columns]
    x, y = columns + _peak_offset(across), rows + _peak_offset(down)
    return np.column_stack([x / width, y / height, across[1]])


def _peak_offset(samples: Floats) -> Floats:
    """Return where the Gaussian through (3, K) evenly spaced samples peaks, from -0.5 to 0.5."""
    before, peak, after = np.log(np.maximum(samples, 1e-4))
    return (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
