"""What part templates read: maps of edges, foreground, colour and HOG, turned to each orientation.

A cue is (O, cells, cells, C). In its map o, a part of orientation o points down.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.pictorial.stage import ANGLES, ORIENTATIONS, turned
from posesearch.media import Image
from posesearch.pose import hog
from posesearch.pose.poses import Floats, Ints

HALF_TURN = ORIENTATIONS // 2
EDGE_CHANNELS = 4  # across the part, along it, and the two diagonals
EDGE_NOISE = 3.0  # grey levels added to the local mean gradient, which edges are divided by


def edges(canvas: Image) -> Floats:
    """Contrast-normalised edge strength, by its orientation relative to the part."""
    strength, angle = hog.gradients(canvas)
    strength = np.minimum(strength / (cv2.blur(strength, (15, 15)) + EDGE_NOISE), 2)
    degrees = cv2.convertScaleAbs(angle, alpha=90 / np.pi)
    tuning = np.cos(np.radians(np.arange(256) * 2) - ANGLES[:HALF_TURN, None]).astype(np.float32) ** 8
    oriented = _cells([cv2.LUT(degrees, curve) * strength for curve in tuning], len(canvas) // CELL)
    relative = np.arange(EDGE_CHANNELS) * HALF_TURN // EDGE_CHANNELS
    return _both_ways([turned(oriented.take((o + relative) % HALF_TURN, 2), o) for o in range(HALF_TURN)])


def regions(maps: Floats, cells: int) -> Floats:
    """(C, H, W) maps of probability as a cue."""
    small = _cells(list(maps), cells) * np.float32(0.5)
    return _both_ways([turned(small, o).reshape(small.shape) for o in range(HALF_TURN)])


def highlighted(edge_cue: Floats, foreground: Floats) -> Floats:
    """The edges that remain after highlighting (Fig. 4, 2d), then the foreground itself."""
    kept = regions(foreground[None], edge_cue.shape[1])
    return np.concatenate([edge_cue * (2 * kept), kept], -1)


def gradient_histograms(canvas: Image) -> Floats:
    """HOG's unsigned orientations: a sleeve may be lighter or darker than what lies behind it."""
    unsigned = slice(hog.DIRECTIONS, hog.DIRECTIONS + hog.ORIENTATIONS)
    return _both_ways([hog.hog(turned(canvas, o), CELL)[..., unsigned] for o in range(HALF_TURN)])


def stacked(cues: Mapping[str, Floats], names: Sequence[str]) -> tuple[Floats, Ints]:
    """The named cues as one, and the order of its channels that describes the mirror image."""
    oriented = {"edges": EDGE_CHANNELS, "foreground": EDGE_CHANNELS, "hog": hog.ORIENTATIONS}
    mirror: list[int] = []
    for name in names:
        count, order = oriented.get(name, 0), np.arange(cues[name].shape[-1]) + len(mirror)
        mirror += [*np.roll(order[:count][::-1], 1), *order[count:]]
    return np.concatenate([cues[name] for name in names], -1), np.array(mirror)


def _cells(maps: Sequence[Any], cells: int) -> Floats:
    return np.dstack([cv2.resize(plane, (cells, cells), interpolation=cv2.INTER_AREA) for plane in maps])


def _both_ways(first_half: Sequence[Floats]) -> Floats:
    """A part that points the other way sees the same map upside down."""
    return np.array([*first_half, *(cue[::-1, ::-1] for cue in first_half)])
