"""Histograms of oriented gradients, in the 31-channel form of Felzenszwalb et al. 2010."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

DIRECTIONS = 18
ORIENTATIONS = DIRECTIONS // 2
CHANNELS = DIRECTIONS + ORIENTATIONS + 4
MAX_BIN = 0.2  # Dalal and Triggs's cap on a normalised bin
NOISE_FLOOR = 1.0  # grey levels: gradients this weak are not stretched to full contrast


def hog(image: NDArray[np.uint8], cell: int) -> NDArray[np.float32]:
    """Return the (height // cell, width // cell, 31) HOG of a colour or grey picture.

    The channels are 18 signed directions, 9 orientations and 4 sums of gradient energy. Leftover pixels are
    ignored.
    """
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    if not rows or not columns:
        return np.zeros((rows, columns, CHANNELS), np.float32)
    strength, angle = gradients(image[: rows * cell, : columns * cell])
    return _normalised(_histograms(strength, angle, cell), NOISE_FLOOR * cell**2)


def gradients(image: NDArray[np.uint8]) -> tuple[Any, Any]:
    """Return each pixel's gradient magnitude and angle in radians, from its steepest colour plane."""
    planes = [
        [cv2.Sobel(plane, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1))]
        for plane in cv2.split(image)
    ]
    dx, dy = planes[0]
    squared: Any = dx * dx + dy * dy  # exact, so that ties between planes fall the same way every time
    for other_dx, other_dy in planes[1:]:
        other = other_dx * other_dx + other_dy * other_dy
        steeper = (other > squared).view(np.uint8)
        dx, dy = cv2.copyTo(other_dx, steeper, dx), cv2.copyTo(other_dy, steeper, dy)
        squared = cv2.max(squared, other)
    return np.sqrt(squared), cv2.phase(dx, dy)


@lru_cache(maxsize=32)
def _half_cells(height: int, width: int, cell: int) -> NDArray[np.intp]:
    """Return for each pixel the offset at which the histogram of its half cell starts."""
    rows, columns = np.arange(height) * 2 // cell, np.arange(width) * 2 // cell
    return (rows[:, None] * (width * 2 // cell) + columns) * DIRECTIONS


def _histograms(strength: Any, angle: Any, cell: int) -> Any:
    """Return each cell's (rows, columns, 18) histogram of gradient directions.

    Votes go to half cells, which a tent filter then shares among neighbouring cells.
    """
    height, width = strength.shape
    direction = cv2.convertScaleAbs(angle, alpha=DIRECTIONS / (2 * np.pi))
    direction = cv2.threshold(direction, DIRECTIONS - 1, 0, cv2.THRESH_TOZERO_INV)[1]
    halves = np.zeros((height * 2 // cell, width * 2 // cell, DIRECTIONS), np.float32)
    np.add.at(halves.reshape(-1), (_half_cells(height, width, cell) + direction).ravel(), strength.ravel())
    tent = np.array([0.25, 0.75, 0.75, 0.25], np.float32)
    return cv2.sepFilter2D(halves, -1, tent, tent, anchor=(1, 1), borderType=cv2.BORDER_REFLECT)[::2, ::2]


def _normalised(histograms: Any, floor: float) -> NDArray[np.float32]:
    """Divide each cell by the energy of each of the four 2 x 2 blocks that hold it, cap, and sum."""
    rows, columns = histograms.shape[:2]
    bins = np.empty((DIRECTIONS + ORIENTATIONS, rows, columns), np.float32)
    bins[:DIRECTIONS] = histograms.transpose(2, 0, 1)
    unsigned = np.add(bins[:ORIENTATIONS], bins[ORIENTATIONS:DIRECTIONS], out=bins[DIRECTIONS:])
    energy = cv2.copyMakeBorder(
        np.einsum("kij,kij->ij", unsigned, unsigned), 1, 1, 1, 1, cv2.BORDER_REPLICATE
    )
    energy = energy[:-1] + energy[1:]
    gains = 1 / np.sqrt(energy[:, :-1] + energy[:, 1:] + np.float32(floor**2))
    features = np.zeros((CHANNELS, rows, columns), np.float32)
    for block, (row, column) in enumerate(np.ndindex(2, 2)):
        capped = bins * np.ascontiguousarray(gains[row : row + rows, column : column + columns])
        np.minimum(capped, MAX_BIN, out=capped)
        features[: len(bins)] += capped
        features[len(bins) + block] = capped[:DIRECTIONS].sum(0) * (2 / DIRECTIONS**0.5)
    features *= 0.5
    return np.ascontiguousarray(features.transpose(1, 2, 0))
