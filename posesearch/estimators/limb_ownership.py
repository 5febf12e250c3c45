"""A limb belongs to one person: where two poses claim the same limb, the less sure claim is withdrawn.

A pose network sees one crop at a time. Where somebody's own arm or leg is hidden, it readily gives them the
one of a neighbour that crosses the crop.
"""

from dataclasses import replace

import numpy as np

from posesearch.pose.poses import SEEN, Poses, distances_to_sticks
from posesearch.pose.skeleton import LIMBS, PART, STICK_ENDS

SAME_LIMB = 0.13  # torso lengths from a limb's axis: about half the width of an arm in a sleeve
SAME_DIRECTION = np.cos(np.radians(35))
MAX_SIZE_RATIO = 2.0  # people who differ more in size stand far apart, and only seem to touch
SHORTEST = 0.2  # torso lengths: a stick that points at the camera has no direction to compare
WITHDRAWN = 0.1  # the visibility that a borrowed joint is left with
ALONG = np.array([0.5, 0.9])[:, None]  # the places on a stick that must lie on the other person's limb

LIMB_ENDS = STICK_ENDS[LIMBS, 1]
# For each limb's stick, the end of its whole limb: a borrowed elbow takes its wrist along.
_NAMES = [name for name in PART if LIMBS[PART[name]]]
LIMB_TIPS = np.array(
    [STICK_ENDS[PART[name.replace("upper", "lower").replace("thigh", "shin")], 1] for name in _NAMES]
)


def without_borrowed_limbs(people: Poses) -> Poses:
    """Return the people of one frame, with every limb that lies along a surer one of somebody else unseen."""
    if len(people) < 2:
        return people
    person, limb = np.nonzero(people.visibility[:, LIMBS] >= SEEN)
    sticks, torso = people.sticks[:, LIMBS][person, limb], people.torso_length[person]
    sureness = people.points[person[:, None], STICK_ENDS[LIMBS][limb], 3].prod(1)
    vectors = sticks[:, 1] - sticks[:, 0]
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-6)
    directions = vectors / lengths[:, None]

    # Each table below has a row for the stick in question, and a column for the stick that may own it.
    smaller, larger = np.minimum.outer(torso, torso), np.maximum.outer(torso, torso)
    gaps = distances_to_sticks(sticks[:, None, 0] + ALONG * vectors[:, None], sticks).max(1)
    is_parallel = np.abs(directions @ directions.T) > SAME_DIRECTION
    is_rival = (person[:, None] != person) & (larger < MAX_SIZE_RATIO * smaller)
    is_lost = is_rival & is_parallel & (gaps < SAME_LIMB * larger) & (sureness[:, None] < sureness)
    borrowed = is_lost.any(1) & (lengths > SHORTEST * torso)

    table = people.points.copy()
    for ends in (LIMB_ENDS, LIMB_TIPS):
        joints = person[borrowed], ends[limb[borrowed]], 3
        table[joints] = np.minimum(table[joints], WITHDRAWN)
    return replace(people, points=table)
