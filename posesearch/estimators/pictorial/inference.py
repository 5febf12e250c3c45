"""Sum-product inference in a tree of parts (§7), and with repulsion between the arms (§8.5).

A part's states form an (L, O, H, W) array: its length, its orientation, and the place where it starts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posesearch.pose.poses import Floats, Ints

MESSAGE_FLOOR = 1e-13  # of its peak: what is smaller is the rounding error of integral images and FFTs
REPULSION = 0.9  # the share of its probability that a pose loses when two limbs overlap
OVERLAP_RADIUS = 2  # cells between their centres: about a limb's width
LOOPY_ITERATIONS = 3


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
    """Return each part's exact posterior marginal (eq. 1), by sum-product belief propagation.

    A parent's own joint must come before those of its children.
    """
    beliefs = [np.array(potential, np.float64) for potential in potentials]
    upward = {}
    for joint in reversed(joints):
        by_parent_angle = _convolve_orientations(beliefs[joint.child].sum(0), np.roll(joint.turns[::-1], 1))
        upward[joint.child] = _normalise_message(
            _box_sums(by_parent_angle[None], joint.offsets, joint.radius)
        )
        beliefs[joint.parent] *= upward[joint.child]
    for joint in joints:
        others = beliefs[joint.parent] / upward[joint.child]
        at_child_start = _box_sums(others, -joint.offsets, joint.radius).sum(0)
        beliefs[joint.child] *= _normalise_message(_convolve_orientations(at_child_start, joint.turns))
    return [belief / belief.sum() for belief in beliefs]


def repulsive_marginals(
    potentials: Sequence[Floats], joints: Sequence[Joint], pairs: Mapping[tuple[int, int], Ints]
) -> list[Floats]:
    """Return marginals by loopy belief propagation, with repulsion between pairs of parts.

    A pair's (O, 2) offsets lead from a part's start to its centre. Two parts overlap when their centres are
    near and they lie along one line, give or take an orientation.
    """
    count = potentials[0].shape[1]
    parallel = np.isin(np.arange(count) % (count // 2), (0, 1, count // 2 - 1)).astype(float)
    edges = [(*ends, centres[None]) for pair, centres in pairs.items() for ends in (pair, pair[::-1])]
    received = [np.ones(potential.shape[1:]) for potential in potentials]
    beliefs = marginals(potentials, joints)
    for _ in range(LOOPY_ITERATIONS):
        cavities = [belief.sum(0) / message for belief, message in zip(beliefs, received, strict=True)]
        for sender, receiver, centres in edges:
            centred = _box_sums(cavities[sender][None] / cavities[sender].sum(), -centres, 0)[0]
            overlap = _box_sums(_convolve_orientations(centred, parallel)[None], centres, OVERLAP_RADIUS)[0]
            received[receiver] = 1 - REPULSION * overlap
        beliefs = marginals([p * message for p, message in zip(potentials, received, strict=True)], joints)
    return beliefs


def _convolve_orientations(maps: Floats, kernel: Floats) -> Floats:
    """Circular convolution of (O, H, W) maps with an (O,) kernel, by FFT."""
    spectrum = np.fft.rfft(maps, axis=0) * np.fft.rfft(kernel.astype(np.float64))[:, None, None]
    return np.fft.irfft(spectrum, len(maps), axis=0)


def _box_sums(maps: Floats, offsets: Ints, radius: int) -> Floats:
    """Return (L, O, H, W) sums of (L or 1, O, H, W) maps over a box at each position plus its offset.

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


def _normalise_message(message: Floats) -> Floats:
    message /= max(message.max(), np.finfo(float).tiny)
    return np.maximum(message, MESSAGE_FLOOR, out=message)
