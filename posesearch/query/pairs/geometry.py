"""A pair's layout: where two people stand towards each other, and how nearly they touch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from posesearch.pose.plane import fourier_features, gaze, positions, shows_gaze
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import points
from posesearch.query.pairs.pairing import NOBODY, Assignment

ARMS_LENGTH = 1.5  # torso lengths; distances are told apart finely below it and coarsely above
WRISTS = points("left_wrist", "right_wrist")
EXTREMITIES = WRISTS + points("left_ankle", "right_ankle")
TRUNK = points("neck", "pelvis")


class Distances(NamedTuple):
    """Between the two people of N pairs, in torso lengths."""

    offset: np.ndarray  # (N,) complex, from the first trunk to the second
    gaps: Floats  # (3, N) the least from hand to hand, and from either's hands or feet to the other's trunk
    depth: Floats  # (N,) the logarithm of the ratio of their sizes


def distances(poses: Poses, one: Ints, other: Ints) -> Distances:
    """Return the distances between the poses at two equally long arrays of rows."""
    sizes, extremities, trunks = poses.torso_length, positions(poses, EXTREMITIES), positions(poses, TRUNK)
    scale = 2 / (sizes[one] + sizes[other])

    def least(these: np.ndarray, those: np.ndarray) -> Floats:
        return np.abs(these[:, None] - those).min((0, 1))

    own, theirs = extremities.take(one, 1), extremities.take(other, 1)
    own_trunk, their_trunk = trunks.take(one, 1), trunks.take(other, 1)
    gaps = np.stack([least(own[:2], theirs[:2]), least(own, their_trunk), least(theirs, own_trunk)])
    offset = (their_trunk - own_trunk).mean(0)
    return Distances(offset * scale, gaps * scale, np.log(sizes[other] / sizes[one]))


def layout_features(poses: Poses, one: Ints, other: Ints) -> dict[str, Floats]:
    """Return groups of features of N pairs. Each is (width, N), and of length 1 where it is known, else 0."""
    offset, gaps, depth = distances(poses, one, other)
    across = np.arcsinh(offset.real / ARMS_LENGTH)
    looks, has_face = gaze(poses), shows_gaze(poses)
    hands_aside = (positions(poses, WRISTS).real - poses.at("neck")[:, 0]).sum(0) / poses.torso_length
    reaches = 1.5 * np.tanh(hands_aside)
    groups = {
        "across": fourier_features([1.2 * across, 2.5 * across, 5 * across]),
        "depth": fourier_features([2.5 * np.tanh(offset.imag), 2.5 * np.tanh(1.5 * depth)]),
        "gaze": fourier_features([looks[one], looks[other]]) * (has_face[one] & has_face[other]),
        "reach": fourier_features([reaches[one], reaches[other]]),
        "contact": fourier_features(list(3 * np.tanh(gaps / ARMS_LENGTH))),
    }
    return {name: vectors * (other != NOBODY) for name, vectors in groups.items()}


def layout_vectors(poses: Poses, one: Ints, other: Ints) -> Floats:
    """Return (D, N) all the `layout_features`."""
    return np.concatenate(list(layout_features(poses, one, other).values()))


def layout_probes(poses: Poses, rows: Ints, ways: list[Assignment], weights: Mapping[str, float]) -> Floats:
    """Return (T, assignments, D) linear functions of `layout_vectors`, which give 1 for the query's layout.

    Args:
        poses: Those of the query.
        rows: (2, T) the rows of its two people.
        ways: The assignments.
        weights: For each group of `layout_features`. What the query does not show is left out.
    """
    probes = []
    for way in ways:
        one, other = rows[::-1] if way.swapped else rows
        groups = layout_features(poses.mirrored() if way.mirrored else poses, one, other)
        weighted = np.concatenate([weights[name] * vectors for name, vectors in groups.items()])
        probes.append(weighted / (weighted * np.concatenate(list(groups.values()))).sum(0))
    return np.array(probes, np.float32).transpose(2, 0, 1)
