"""The feature maps that part templates read: edges, foreground, colour and HOG, at each orientation.

A feature map is (O, cells, cells, C). Its slice o is rotated so that a part of orientation o points down.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.pictorial.area import ANGLES, ORIENTATIONS, rotate_to_part
from posesearch.media import Image
from posesearch.pose import hog
from posesearch.pose.poses import Floats, Ints

HALF_TURN = ORIENTATIONS // 2
EDGE_CHANNELS = 4  # across the part, along it, and the two diagonals
EDGE_NOISE = 3.0  # grey levels added to the local mean gradient, which edges are divided by


def edges(crop: Image) -> Floats:
    """Return the feature map of contrast-normalised edge strength, by orientation relative to the part."""
    strength, angle = hog.gradients(crop)
    strength = np.minimum(strength / (cv2.blur(strength, (15, 15)) + EDGE_NOISE), 2)
    degrees = cv2.convertScaleAbs(angle, alpha=90 / np.pi)
    tuning = np.cos(np.radians(np.arange(256) * 2) - ANGLES[:HALF_TURN, None]).astype(np.float32) ** 8
    oriented = _pool_to_cells([cv2.LUT(degrees, curve) * strength for curve in tuning], len(crop) // CELL)
    relative = np.arange(EDGE_CHANNELS) * HALF_TURN // EDGE_CHANNELS
    return _with_opposites(
        [rotate_to_part(oriented.take((o + relative) % HALF_TURN, 2), o) for o in range(HALF_TURN)]
    )


def from_probabilities(maps: Floats, cells: int) -> Floats:
    """Return the feature map of (C, H, W) probabilities, such as colour posteriors."""
    small = _pool_to_cells(list(maps), cells) * np.float32(0.5)
    return _with_opposites([rotate_to_part(small, o).reshape(small.shape) for o in range(HALF_TURN)])


def highlighted(edge_map: Floats, foreground: Floats) -> Floats:
    """Return the feature map of the edges inside the foreground (Fig. 4, 2d), and of the foreground."""
    kept = from_probabilities(foreground[None], edge_map.shape[1])
    return np.concatenate([edge_map * (2 * kept), kept], -1)


def gradient_histograms(crop: Image) -> Floats:
    """Return the feature map of HOG's unsigned orientations.

    The sign is dropped because a sleeve may be lighter or darker than what lies behind it.
    """
    unsigned = slice(hog.DIRECTIONS, hog.DIRECTIONS + hog.ORIENTATIONS)
    return _with_opposites([hog.hog(rotate_to_part(crop, o), CELL)[..., unsigned] for o in range(HALF_TURN)])


def stack(maps: Mapping[str, Floats], names: Sequence[str]) -> tuple[Floats, Ints]:
    """Return the named feature maps joined by channel, and the channel order of their mirror image."""
    oriented = {"edges": EDGE_CHANNELS, "foreground": EDGE_CHANNELS, "hog": hog.ORIENTATIONS}
    mirror: list[int] = []
    for name in names:
        count, order = oriented.get(name, 0), np.arange(maps[name].shape[-1]) + len(mirror)
        mirror += [*np.roll(order[:count][::-1], 1), *order[count:]]
    return np.concatenate([maps[name] for name in names], -1), np.array(mirror)


def _pool_to_cells(maps: Sequence[Any], cells: int) -> Floats:
    return np.dstack([cv2.resize(plane, (cells, cells), interpolation=cv2.INTER_AREA) for plane in maps])


def _with_opposites(first_half: Sequence[Floats]) -> Floats:
    """Complete a map for half of the orientations: the opposite one sees it upside down."""
    return np.array([*first_half, *(plane[::-1, ::-1] for plane in first_half)])
