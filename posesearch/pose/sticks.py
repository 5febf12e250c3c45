"""Geometry of sticks, each (..., 2, 2): its start and its end."""

import numpy as np

from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART

ASPECT = 1 / 0.9  # an upper-body window's width over its height, as in the authors' evaluation code


def lengths(sticks: Floats) -> Floats:
    """Return the length of each stick."""
    return np.linalg.norm(sticks[..., 1, :] - sticks[..., 0, :], axis=-1)


def angles(sticks: Floats) -> Floats:
    """Return each stick's direction in radians: 0 points right, and pi / 2 down."""
    dx, dy = np.moveaxis(sticks[..., 1, :] - sticks[..., 0, :], -1, 0)
    return np.arctan2(dy, dx)


def windows_at(centres: Floats, heights: Floats) -> Floats:
    """Return (..., 4) boxes in the shape of an upper-body window, from centres and heights."""
    half = heights[..., None] * np.array([ASPECT, 1]) / 2
    return np.concatenate([centres - half, centres + half], -1)


def head_and_shoulders(sticks: Floats) -> Floats:
    """Return (N, 4) windows from the crown to the middle of the torso (Eichner et al., fig. 6).

    `sticks` is (N, P, 2, 2), in the order of `skeleton.PARTS`.
    """
    head, torso = sticks[:, PART["head"]], sticks[:, PART["torso"]].mean(1)
    levels = np.column_stack([head[..., 1], torso[:, 1]])
    top, bottom = levels.min(1), levels.max(1)
    return windows_at(np.column_stack([head[..., 0].mean(1) + torso[:, 0], top + bottom]) / 2, bottom - top)
