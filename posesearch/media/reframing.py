"""Placing a picture on a canvas as an editing program does: fitted, then flipped, scaled and moved."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from posesearch.media.frames import Image, reduced

Size = tuple[int, int]


@dataclass(frozen=True)
class Reframing:
    """A clip's transform, as K keyframes between which it changes linearly. It suits any resolution.

    Attributes:
        times: (K,) rising, in seconds of the source.
        zooms: (K,) where 1 is the largest size at which the whole picture fits the canvas.
        offsets: (K, 2) from the canvas's centre to the picture's, rightwards and downwards, as shares of
            the canvas's width and height.
        flipped: Whether left and right are exchanged, about the picture's own centre.
    """

    times: NDArray[np.floating]
    zooms: NDArray[np.floating]
    offsets: NDArray[np.floating]
    flipped: bool = False

    def apply(self, image: Image, time: float, canvas: Size) -> Image:
        """Return the frame of a time as the canvas shows it, with black where it does not reach."""
        zoom, *offset = (np.interp(time, self.times, values) for values in (self.zooms, *self.offsets.T))
        size = image.shape[1], image.shape[0]
        extent = np.multiply(size, zoom * fit_scale(size, canvas))
        corner = np.multiply(canvas, np.add(offset, 0.5)) - extent / 2
        while extent[0] < 0.6 * image.shape[1]:  # interpolation alone would skip pixels, and so shimmer
            image = cv2.resize(image, reduced(image.shape[1::-1], 0.5), interpolation=cv2.INTER_AREA)
            if min(image.shape[:2]) == 1:
                break
        scale = extent / image.shape[1::-1] * (-1 if self.flipped else 1, 1)
        # OpenCV's coordinates are those of pixels' centres, which lie half a pixel within their edges.
        shift = corner + (extent[0] * self.flipped, 0) + scale / 2 - 0.5
        matrix = np.column_stack([np.diag(scale), shift])
        placed = cv2.warpAffine(image, matrix, canvas, borderMode=cv2.BORDER_REPLICATE)
        (left, top), (right, bottom) = np.rint([corner, corner + extent]).clip(0, canvas).astype(int)
        placed[:top] = placed[bottom:] = placed[:, :left] = placed[:, right:] = 0
        return placed


def fit_scale(size: Size, canvas: Size) -> float:
    """Return the factor by which a picture of some size just fits a canvas."""
    return min(canvas[0] / size[0], canvas[1] / size[1])


def letterboxed(image: Image, canvas: Size) -> Image:
    """Return an image fitted to a canvas in its own proportions, between black bars."""
    size = image.shape[1], image.shape[0]
    if size == canvas:
        return image
    factor = fit_scale(size, canvas)
    inner = reduced(size, factor)
    image = cv2.resize(image, inner, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
    across, down = canvas[0] - inner[0], canvas[1] - inner[1]
    return np.pad(image, ((down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)))
