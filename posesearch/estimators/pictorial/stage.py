"""The enlarged detection window: the common frame in which every person is parsed (§3.3, §7).

Positions on the stage are in HOG cells from its centre, x to the right and y down.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import CELL, cut
from posesearch.estimators.pictorial.detection import placing
from posesearch.media import Image
from posesearch.pose.poses import Floats, Ints

ORIENTATIONS = 24
ANGLES = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
ALONG = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
ACROSS = ALONG[:, ::-1] * [1, -1]
DOWN = ORIENTATIONS // 4  # the orientation whose turned map is the upright one
FINE = 2  # pixels of a colour map on the side of a cell

# Left and right limbs are one kind of part: torso, upper arm, lower arm, head, thigh and shin.
KIND = np.array([0, 1, 1, 2, 2, 3, 4, 4, 5, 5])
ON_THE_RIGHT = np.diff(KIND, prepend=-1) == 0  # of the picture: such a part uses its twin's model, mirrored
WIDTHS = np.array([0.5, 0.17, 0.14, 0.32, 0.24, 0.18])  # of each kind's rectangle, in window heights


@dataclass(frozen=True)
class Stage:
    """A square of `cells`, `resolution` of them to a window's height, `drop` below the window's centre.

    Parts start on its central square of `grid` cells.
    """

    resolution: int
    drop: float
    cells: int
    grid: int

    def placement(self, window: Floats) -> tuple[Floats, float]:
        """The stage's centre in the picture, and the picture's pixels in one cell."""
        centre, height = placing(window)
        step = float(height) / self.resolution
        return centre + np.array([0, self.drop * step], np.float32), step

    def positions(self, sticks: Floats, window: Floats) -> Floats:
        """Points of the picture as positions on the stage."""
        centre, step = self.placement(window)
        return (sticks - centre) / step

    def canvas(self, image: Image, window: Floats) -> Image:
        centre, step = self.placement(window)
        return cut(image, centre, step / CELL, (self.cells * CELL,) * 2)

    @property
    def starts(self) -> Floats:
        """(grid, grid, 2) positions at which a part may start."""
        return lattice(self.grid)

    def coverage(self, sticks: Floats, kind: int) -> Any:
        """(..., H, W) flags: the pixels of a colour map that (..., 2, 2) sticks cover when widened."""
        start, end = sticks[..., None, None, 0, :], sticks[..., None, None, 1, :]
        dx, dy = np.moveaxis(end - start, -1, 0)
        length = np.hypot(dx, dy) + 1e-6
        line = lattice(self.cells * FINE)[0, :, 0] / FINE
        x, y = line - (start + end)[..., 0] / 2, line[:, None] - (start + end)[..., 1] / 2
        half_width = length * np.float32(WIDTHS[kind] * self.resolution / 2)
        return (np.abs(x * dx + y * dy) <= length**2 / 2) & (np.abs(x * dy - y * dx) <= half_width)


def lattice(side: int) -> Floats:
    """(side, side, 2) x and y of a square of points about zero."""
    return np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) - np.float32((side - 1) / 2)


def nearest(angle: Floats, bins: int = ORIENTATIONS) -> Ints:
    """The bin of each angle, bin 0 being centred on angle 0."""
    return np.rint(angle * bins / (2 * np.pi)).astype(int) % bins


def turned(picture: Any, orientation: int) -> Any:
    """A square picture or map, rotated so that a part of that orientation points down."""
    return _resampled(picture, np.column_stack([ACROSS[orientation], ALONG[orientation]]), len(picture), 0)


def turned_back(responses: Floats, orientation: int, side: int, ahead: float) -> Floats:
    """(side, side): for each upright place, the response of a turned map `ahead` cells along the part."""
    return _resampled(responses, np.stack([ACROSS[orientation], ALONG[orientation]]), side, ahead)


def _resampled(picture: Any, rotation: Floats, side: int, down: float) -> Any:
    shift = (np.array(picture.shape[1::-1]) - 1) / 2 + [0, down] - rotation.sum(1) * (side - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = np.column_stack([rotation, shift])
    return cv2.warpAffine(picture, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
