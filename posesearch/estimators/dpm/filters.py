"""Window cropping, HOG pyramids, and correlation of linear filters with feature maps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posesearch.media import Image
from posesearch.pose.hog import hog
from posesearch.pose.poses import Floats, Ints

CELL = 4  # pixels in a HOG cell
LEVELS_PER_OCTAVE = 4
MARGIN = 2  # empty cells around a pyramid level, so that a window may overhang the picture


def crop_window(image: Image, centre: Floats, scale: float, size: tuple[int, int]) -> Image:
    """Return a (width, height) crop around `centre`, with `scale` image pixels to each of its own.

    Beyond the image's edge, the edge pixels repeat.
    """
    half = np.array(size) * scale / 2
    # Shrink by a whole factor first: the bilinear warp alone would alias.
    step = max(1, min(int(scale + 0.3), *image.shape[:2]))
    limit = np.array(image.shape[1::-1]) // step
    x0, y0 = corner = np.clip((centre - half) // step - 1, 0, limit - 1).astype(int)
    x1, y1 = np.clip((centre + half) // step + 2, corner + 1, limit).astype(int)
    piece = cv2.resize(
        image[y0 * step : y1 * step, x0 * step : x1 * step], (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA
    )
    matrix = np.column_stack([np.eye(2) * scale / step, (centre - half + scale / 2) / step - corner - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(piece, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


@dataclass(frozen=True)
class PyramidLevel:
    """A HOG map and its place in the image.

    Attributes:
        features: (rows, columns, 31) HOG.
        origin: The image's (x, y) at the map's top left corner.
        step: Image pixels to the side of a cell.
    """

    features: Floats
    origin: Floats
    step: float

    @classmethod
    def around(cls, image: Image, centre: Floats, step: float, shape: tuple[int, int]) -> "PyramidLevel":
        """Return the HOG of `shape` rows and columns of cells around a point of an image."""
        window = crop_window(image, centre, step / CELL, (shape[1] * CELL, shape[0] * CELL))
        return cls(hog(window, CELL), centre - np.array(shape[::-1]) * step / 2, step)


def pyramid(image: Image, zoom: float, smallest: int, cell: int = CELL) -> Iterator[PyramidLevel]:
    """Yield an image's HOG pyramid, from magnification `zoom` down to `smallest` cells on a side."""
    height, width = image.shape[:2]
    while min(height, width) * zoom / cell + 2 * MARGIN >= smallest:
        shrink = cv2.INTER_AREA if width * zoom < 0.7 * image.shape[1] else cv2.INTER_LINEAR
        image = np.asarray(
            cv2.resize(image, (round(width * zoom), round(height * zoom)), interpolation=shrink)
        )
        features = np.pad(hog(image, cell), ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)))
        yield PyramidLevel(features, np.full(2, -MARGIN * cell / zoom), cell / zoom)
        zoom /= 2 ** (1 / LEVELS_PER_OCTAVE)


def downsample(features: Floats) -> Floats:
    """Return (..., H, W, C) features averaged over blocks of 2 x 2 cells."""
    rows = features[..., :-1:2, :, :] + features[..., 1::2, :, :]
    return (rows[..., :-1:2, :] + rows[..., 1::2, :]) * np.float32(0.25)


def correlate(features: Floats, filters: Floats) -> Floats:
    """Return the (n, H - h + 1, W - w + 1) responses of (n, h, w, C) filters to an (H, W, C) map.

    One matrix product gives every filter row's response, and the rows are then added up.
    """
    count, height, width, channels = filters.shape
    strips = sliding_window_view(features.reshape(len(features), -1), width * channels, 1)[:, ::channels]
    rows = filters.reshape(count * height, -1) @ np.ascontiguousarray(strips).reshape(-1, width * channels).T
    rows = rows.reshape(count, height, *strips.shape[:2])
    fitting = len(features) - height + 1
    total = rows[:, 0, :fitting].copy()
    for row in range(1, height):
        total += rows[:, row, row : row + fitting]
    return total


def patches(features: Floats, shape: tuple[int, ...], *places: Ints) -> Floats:
    """Return (..., h, w, C) patches of (..., H, W, C) features.

    `places` are the leading indices, then each patch's top row and left column. A patch that would overhang
    the map is moved inside it.
    """
    view: Any = sliding_window_view(features, (*shape[:2], features.shape[-1]), (-3, -2, -1))[..., 0, :, :, :]
    return view[tuple(np.clip(place, 0, size - 1) for place, size in zip(places, view.shape, strict=False))]
