"""Sum-product inference in a tree of parts (§7), and with repulsion between the arms (§8.5).

A part's states form an (L, O, H, W) array: its length, its orientation, and the place where it starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posesearch.pose.poses import Floats, Ints

FLOOR = 1e-13  # of a message's peak: what is smaller is the rounding error of integral images and FFTs
REPULSION = 0.9  # the share of its probability that a pose loses when two limbs coincide
LOOPS = 3


@dataclass(frozen=True)
class Joint:
    """The kinematic prior of eq. 2.

    The child starts, with uniform probability, at most `radius` cells from the parent's start plus
    `offsets` (L, O, 2), x and y for each length and orientation of the parent. `turns` (O,) is the
    probability of the child's orientation minus the parent's.
    """

    parent: int
    child: int
    offsets: Ints
    radius: int
    turns: Floats


def marginals(potentials: Sequence[Floats], joints: Sequence[Joint]) -> list[Floats]:
    """Each part's exact posterior (eq. 1). A parent's own joint must come before those of its children."""
    beliefs = [np.array(potential, np.float64) for potential in potentials]
    upward = {}
    for joint in reversed(joints):
        seen = _turn(beliefs[joint.child].sum(0), np.roll(joint.turns[::-1], 1))
        upward[joint.child] = _floored(_box_sums(seen[None], joint.offsets, joint.radius))
        beliefs[joint.parent] *= upward[joint.child]
    for joint in joints:
        others = beliefs[joint.parent] / upward[joint.child]
        beliefs[joint.child] *= _floored(
            _turn(_box_sums(others, -joint.offsets, joint.radius).sum(0), joint.turns)
        )
    return [belief / belief.sum() for belief in beliefs]


def repulsive_marginals(
    potentials: Sequence[Floats], joints: Sequence[Joint], pairs: Sequence[tuple[int, int]], radius: int = 2
) -> list[Floats]:
    """Loopy belief propagation, with an edge for each pair of parts that should not coincide.

    Two parts coincide when they start within `radius` cells and one orientation of each other.
    """
    orientations = potentials[0].shape[1]
    alike = np.isin(np.arange(orientations), (0, 1, orientations - 1)).astype(float)
    twin = dict(pairs) | {second: first for first, second in pairs}
    received = [np.ones(potential.shape[1:]) for potential in potentials]
    beliefs = marginals(potentials, joints)
    for _ in range(LOOPS):
        cavities = {part: beliefs[part].sum(0) / received[part] for part in twin}
        for part, cavity in cavities.items():
            near = _box_sums(
                _turn(cavity / cavity.sum(), alike)[None], np.zeros((1, orientations, 2), int), radius
            )
            received[twin[part]] = 1 - REPULSION * near[0]
        beliefs = marginals([p * message for p, message in zip(potentials, received, strict=True)], joints)
    return beliefs


def _turn(maps: Floats, kernel: Floats) -> Floats:
    """Circular convolution of (O, H, W) maps with an (O,) kernel, by FFT."""
    spectrum = np.fft.rfft(maps, axis=0) * np.fft.rfft(kernel.astype(np.float64))[:, None, None]
    return np.fft.irfft(spectrum, len(maps), axis=0)


def _box_sums(maps: Floats, offsets: Ints, radius: int) -> Floats:
    """(L, O, H, W) sums of (L or 1, O, H, W) maps over the box about each place plus its offset.

    The sums come from an integral image, so their cost does not depend on the radius.
    """
    count, orientations, height, width = maps.shape
    side, reach = 2 * radius + 1, np.abs(offsets).max()
    sums = np.zeros((count, orientations, height + 2 * side - 1, width + 2 * side - 1))
    sums[..., side : side + height, side : side + width] = maps
    sums = sums.cumsum(2).cumsum(3)
    sums = sums[:, :, side:] - sums[:, :, :-side]
    padded = np.zeros((count, orientations, height + 2 * (radius + reach), width + 2 * (radius + reach)))
    padded[..., reach : reach + height + 2 * radius, reach : reach + width + 2 * radius] = (
        sums[..., side:] - sums[..., :-side]
    )
    across, down = np.moveaxis(offsets + reach + radius, -1, 0)
    windows = sliding_window_view(padded, (height, width), (2, 3))
    return windows[np.arange(count)[:, None], np.arange(orientations), down, across]


def _floored(message: Floats) -> Floats:
    message /= max(message.max(), np.finfo(float).tiny)
    return np.maximum(message, FLOOR, out=message)
