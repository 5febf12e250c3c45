"""Descriptors A, B and C of Eichner et al. 2012, section 9.1, from the states of the six upper-body parts.

A and B hold square roots of probabilities, so that their inner product is the combined Bhattacharyya
similarity. The values of a part that cannot be seen are 0: it matches nothing.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from posesearch.errors import Error
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.descriptors.frame import WINDOW, all_in_view, facing, weakest
from posesearch.pose.parts import trust
from posesearch.pose.poses import Flags, Floats, Poses
from posesearch.pose.skeleton import UPPER_BODY

ROWS, COLUMNS = 20, 16
PAIRS = np.array(list(combinations(range(UPPER_BODY), 2)))
ONE_PART = np.eye(UPPER_BODY, dtype=bool)
TWO_PARTS = ONE_PART[PAIRS].any(1)

# A state's standard deviations when its part is in plain view; they double for a hidden part.
PLACE_SPREAD = 0.13  # torso lengths
ANGLE_SPREAD = 0.3  # radians
PART_WIDTHS = np.array([0.6, 0.25, 0.25, 0.2, 0.2, 0.4], np.float32)  # torso lengths
OFFSET_REACH = np.array([1.4, 1.8], np.float32)  # half the extent of B's grid of relative locations


class States(NamedTuple):
    """K weighted alternatives for each upper-body part of N poses, as (N, 6, K) arrays.

    Places and lengths are in torso lengths about the neck. `spread` multiplies the standard deviations.
    """

    weight: Floats
    x: Floats
    y: Floats
    angle: Floats
    length: Floats
    spread: Floats


def normalised_states(poses: Poses) -> States:
    """Return the parts' states as seen from the front, in torso lengths about the neck."""
    weight, x, y, angle, length = np.moveaxis(poses.part_states[:, :UPPER_BODY], -1, 0)
    neck_x, neck_y, size, side = (
        a[:, None, None] for a in (*poses.at("neck").T, poses.torso_length, facing(poses))
    )
    spread = 2 - poses.visibility[:, :UPPER_BODY, None]
    angle = np.where(side < 0, np.pi - angle, angle)
    return States(weight, (x - neck_x) * side / size, (y - neck_y) / size, angle, length / size, spread)


def centres(low: float, high: float, bins: int) -> Floats:
    """Return the centres of equal bins from `low` to `high`."""
    return (low + (high - low) * (np.arange(bins) + 0.5) / bins).astype(np.float32)


GRID_X, GRID_Y = centres(WINDOW[0], WINDOW[2], COLUMNS), centres(WINDOW[1], WINDOW[3], ROWS)


def _softmax(logits: Floats) -> Floats:
    mass = np.exp(np.maximum(logits - logits.max(-1, keepdims=True), -30))
    return mass / mass.sum(-1, keepdims=True)


def place_bins(values: Floats, spread: Floats, grid: Floats) -> Floats:
    """Return a coordinate's (..., bins) Gaussian histogram; what falls outside the grid goes to its edge."""
    return _softmax(-0.5 * ((values[..., None] - grid) / (PLACE_SPREAD * spread[..., None])) ** 2)


def angle_bins(angles: Floats, spread: Floats, bins: int) -> Floats:
    """Return an angle's (..., bins) von Mises histogram."""
    grid = np.arange(bins, dtype=np.float32) * np.float32(2 * np.pi / bins)
    return _softmax(np.cos(angles[..., None] - grid) / (ANGLE_SPREAD * spread[..., None]) ** 2)


def mixed(weights: Floats, rows: Floats, columns: Floats) -> Floats:
    """Return (..., R * C) the weighted sum over K states of outer products of (..., K, R) and (..., K, C)."""
    table = (rows * weights[..., None]).swapaxes(-1, -2) @ columns
    return table.reshape(*table.shape[:-2], rows.shape[-1] * columns.shape[-1])


def relative_orientations(orientations: Floats) -> Floats:
    """Return (N, 15, 24) distributions of the angle between two parts, from (N, 6, 24) of each (eq. 9)."""
    spectra = np.fft.rfft(orientations)
    return np.maximum(np.fft.irfft(spectra[:, PAIRS[:, 0]] * spectra[:, PAIRS[:, 1]].conj()), 0)


def relative_locations(states: States) -> Floats:
    """Return (N, 15, 9 * 7) distributions of the offset between two parts' centres."""

    def paired(values: Floats, combine: np.ufunc) -> Floats:
        table = combine(values[:, PAIRS[:, 0], :, None], values[:, PAIRS[:, 1], None, :])
        return table.reshape(len(values), len(PAIRS), values.shape[2] ** 2)

    spread = paired(states.spread, np.hypot)
    x, y = (
        place_bins(paired(values, np.subtract), spread, centres(-reach, reach, bins))
        for values, reach, bins in zip((states.x, states.y), OFFSET_REACH, (7, 9), strict=True)
    )
    return mixed(paired(states.weight, np.multiply), y, x)


class PartDescriptor(Descriptor):
    """A descriptor made of groups of equally long blocks, each describing one part or one pair of parts."""

    version = 2
    involved: tuple[Flags, ...] = (ONE_PART,)  # for each group, (blocks, 6)

    def groups(self, states: States) -> list[Floats]:
        """Return an (N, blocks, length) array for each group."""
        raise NotImplementedError

    def describe(self, poses: Poses) -> Floats:
        """Return an (N, D) vector for each pose, with zeros for the parts that cannot be seen."""
        return self._weighted(normalised_states(poses), trust(poses))

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Return the weights that score vectors against a query, on the parts that count.

        Raises:
            Error: Only legs are to be compared.
        """
        if not parts[:UPPER_BODY].any():
            raise Error("descriptors A, B and C know only the upper body; use limbs to compare legs")
        weights = self._weighted(normalised_states(query), parts[None])
        perfect = float(
            weights[0]
            @ self._weighted(normalised_states(all_in_view(query[:1])), np.ones_like(parts)[None])[0]
        )
        return Probe.of(weights, lambda raw: self.unit(raw / perfect))

    def unit(self, share: Floats) -> Floats:
        """Return the printed score, given a similarity as a share of the query's similarity to itself."""
        return np.clip(share, 0, 1)

    def _weighted(self, states: States, parts: Floats) -> Floats:
        groups = [
            (blocks * weakest(involved, parts[..., :UPPER_BODY])[..., None]).reshape(len(blocks), -1)
            for blocks, involved in zip(self.groups(states), self.involved, strict=True)
        ]
        return np.concatenate(groups, 1, dtype=np.float32)


class PartPositions(PartDescriptor):
    """Descriptor A: each part's marginal over 20 x 16 places and 8 orientations."""

    def groups(self, states: States) -> list[Floats]:
        """Return one group: the square root of each part's marginal."""
        x = place_bins(states.x, states.spread, GRID_X)
        y = place_bins(states.y, states.spread, GRID_Y)
        places = (y[..., :, None] * x[..., None, :]).reshape(*states.x.shape, ROWS * COLUMNS)
        return [np.sqrt(mixed(states.weight, places, angle_bins(states.angle, states.spread, 8)))]


class PartRelations(PartDescriptor):
    """Descriptor B: part orientations (eq. 8), and each pair's relative orientation (eq. 9) and location."""

    involved = (ONE_PART, TWO_PARTS, TWO_PARTS)

    def groups(self, states: States) -> list[Floats]:
        """Return three groups: orientations, relative orientations and relative locations."""
        orientations = (states.weight[..., None] * angle_bins(states.angle, states.spread, 24)).sum(2)
        return [
            np.sqrt(group)
            for group in (orientations, relative_orientations(orientations), relative_locations(states))
        ]


class PartSegmentations(PartDescriptor):
    """Descriptor C: for each part, the chance that it covers each of 20 x 16 places."""

    def groups(self, states: States) -> list[Floats]:
        """Return one group: each part's soft segmentation."""
        y, x = np.meshgrid(GRID_Y, GRID_X, indexing="ij")
        dx, dy = x.ravel() - states.x[..., None], y.ravel() - states.y[..., None]
        cos, sin = np.cos(states.angle)[..., None], np.sin(states.angle)[..., None]
        softness = PLACE_SPREAD * states.spread[..., None]
        along = np.tanh((states.length[..., None] / 2 - np.abs(dx * cos + dy * sin)) / softness) + 1
        across = np.tanh((PART_WIDTHS[:, None, None] / 2 - np.abs(dy * cos - dx * sin)) / softness) + 1
        return [(states.weight[..., None] / 4 * along * across).sum(2)]

    def unit(self, share: Floats) -> Floats:
        """Return a score that nears 1 as the overlap grows."""
        return 1 - np.exp(-3 * share)  # an overlap can exceed the query's own
