"""Part templates, and the unary terms that they give (§7)."""

from collections.abc import Sequence

import numpy as np

from posesearch.estimators.dpm.filters import correlate, patches
from posesearch.estimators.pictorial.area import (
    ACROSS,
    ALONG,
    ANGLES,
    ORIENTATIONS,
    PART_KIND,
    angle_bin,
    rotate_to_upright,
)
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.sticks import angles, lengths

# A template is (bins, 2, h, w, C): for each bin of rotation, a filter on the part's start and one on its end.
SHAPES = ((7, 13), (7, 7), (7, 7), (7, 9), (7, 7), (7, 7))  # h and w in cells, for each kind of part
INSETS = (2.0, 1.0, 1.0, 1.5, 1.0, 1.0)  # cells from an end of the stick to the middle of its filter


def unaries(
    feature_map: Floats, mirror: Ints, templates: Sequence[Floats], sizes: Floats, allowed: Flags, grid: int
) -> list[Floats]:
    """Return each part's (L, O, grid, grid) log potential, from its template's response.

    `sizes` are the (kinds, L) part lengths, and `allowed` the (kinds, O) orientations that are tried.
    """
    scores: list[Floats] = []
    for kind, template in enumerate(templates):
        sides = np.count_nonzero(kind == PART_KIND)
        own, opposite = angle_bin(ANGLES, len(template)), angle_bin(np.pi - ANGLES, len(template))
        flipped = template[:, :, :, ::-1][..., mirror]
        score = np.full((sides, sizes.shape[1], ORIENTATIONS, grid, grid), -np.inf, np.float32)
        for o in np.flatnonzero(allowed[kind]).tolist():
            responses = correlate(
                feature_map[o], np.concatenate([template[own[o]], flipped[opposite[o]]][:sides])
            )
            for side, (start, end) in enumerate(responses.reshape(sides, 2, *responses.shape[1:])):
                ends = [rotate_to_upright(end, o, grid, size - INSETS[kind]) for size in sizes[kind]]
                score[side, :, o] = rotate_to_upright(start, o, grid, INSETS[kind]) + ends
        scores += list(score)
    return scores


def features_under(feature_map: Floats, sticks: Floats, kind: int) -> Floats:
    """Return the (N, 2, h, w, C) features under a template's two filters, for (N, 2, 2) sticks."""
    o = angle_bin(angles(sticks))
    middle, half = sticks.mean(1), lengths(sticks)[:, None] / 2
    down = (middle * ALONG[o]).sum(1, keepdims=True) + (half - INSETS[kind]) * [-1, 1]
    across = (middle * ACROSS[o]).sum(1, keepdims=True)
    height, width = SHAPES[kind]
    corner = (
        np.rint(down + (feature_map.shape[1] - height) / 2),
        np.rint(across + (feature_map.shape[2] - width) / 2),
    )
    return patches(feature_map, SHAPES[kind], o[:, None], *(place.astype(int) for place in corner))
