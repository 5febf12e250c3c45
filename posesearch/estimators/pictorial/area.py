"""The enlarged detection area: the coordinate frame in which every person is parsed (§3.3, §7).

Positions in the area are in HOG cells from its centre, x to the right and y down.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import CELL, crop_window
from posesearch.estimators.pictorial.detection import centres_and_heights
from posesearch.media import Image
from posesearch.pose.poses import Floats, Ints

ORIENTATIONS = 24
ANGLES = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
ALONG = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
ACROSS = ALONG[:, ::-1] * [1, -1]
DOWN = ORIENTATIONS // 4  # the orientation whose rotated map is the upright one
PIXELS_PER_CELL = 2  # in a colour map

# Left and right limbs are one kind of part: torso, upper arm, lower arm, head, thigh and shin.
PART_KIND = np.array([0, 1, 1, 2, 2, 3, 4, 4, 5, 5])
ON_THE_RIGHT = np.diff(PART_KIND, prepend=-1) == 0  # of the picture: it uses the left one's model, mirrored
WIDTHS = np.array([0.5, 0.17, 0.14, 0.32, 0.24, 0.18])  # of each kind's rectangle, in window heights


@dataclass(frozen=True)
class DetectionArea:
    """The square around an upper-body window that may hold the person's parts.

    Attributes:
        resolution: Cells to the window's height.
        drop: Cells by which the area's centre lies below the window's.
        cells: The area's side.
        grid: The side of the central square in which parts may start.
    """

    resolution: int
    drop: float
    cells: int
    grid: int

    def placement(self, window: Floats) -> tuple[Floats, float]:
        """Return the area's centre in the image, and the image's pixels in one cell."""
        centre, height = centres_and_heights(window)
        step = float(height) / self.resolution
        return centre + np.array([0, self.drop * step], np.float32), step

    def positions(self, sticks: Floats, window: Floats) -> Floats:
        """Return points of the image as positions in a window's area."""
        centre, step = self.placement(window)
        return (sticks - centre) / step

    def crop(self, image: Image, window: Floats) -> Image:
        """Return the pixels of a window's area, at the resolution of the templates."""
        centre, step = self.placement(window)
        return crop_window(image, centre, step / CELL, (self.cells * CELL,) * 2)

    @property
    def starts(self) -> Floats:
        """(grid, grid, 2) positions at which a part may start."""
        return lattice(self.grid)

    def coverage(self, sticks: Floats, kind: int) -> Any:
        """Return (..., H, W) flags for the pixels that (..., 2, 2) sticks cover when widened."""
        start, end = sticks[..., None, None, 0, :], sticks[..., None, None, 1, :]
        dx, dy = np.moveaxis(end - start, -1, 0)
        length = np.hypot(dx, dy) + 1e-6
        line = lattice(self.cells * PIXELS_PER_CELL)[0, :, 0] / PIXELS_PER_CELL
        x, y = line - (start + end)[..., 0] / 2, line[:, None] - (start + end)[..., 1] / 2
        half_width = length * np.float32(WIDTHS[kind] * self.resolution / 2)
        return (np.abs(x * dx + y * dy) <= length**2 / 2) & (np.abs(x * dy - y * dx) <= half_width)


def lattice(side: int) -> Floats:
    """Return the (side, side, 2) x and y of a square grid of points that is centred on zero."""
    return np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) - np.float32((side - 1) / 2)


def angle_bin(angle: Floats, bins: int = ORIENTATIONS) -> Ints:
    """Return the bin of each angle in radians, bin 0 being centred on angle 0."""
    return np.rint(angle * bins / (2 * np.pi)).astype(int) % bins


def rotate_to_part(picture: Any, orientation: int) -> Any:
    """Return a square image or map, rotated so that a part of that orientation points down."""
    return _resampled(picture, np.column_stack([ACROSS[orientation], ALONG[orientation]]), len(picture), 0)


def rotate_to_upright(responses: Floats, orientation: int, side: int, ahead: float) -> Floats:
    """Undo `rotate_to_part` on a response map, reading it `ahead` cells along the part."""
    return _resampled(responses, np.stack([ACROSS[orientation], ALONG[orientation]]), side, ahead)


def _resampled(picture: Any, rotation: Floats, side: int, down: float) -> Any:
    shift = (np.array(picture.shape[1::-1]) - 1) / 2 + [0, down] - rotation.sum(1) * (side - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = np.column_stack([rotation, shift])
    return cv2.warpAffine(picture, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
