"""A limb belongs to one person: where two poses claim the same limb, the less sure claim is withdrawn.

A pose network sees one crop at a time. Where somebody's own arm or leg is hidden, it readily gives them the
one of a neighbour that crosses the crop.
"""

from dataclasses import replace

import numpy as np

from posesearch.pose.poses import SEEN, Poses, distances_to_sticks
from posesearch.pose.skeleton import LIMBS, STICK_ENDS

SAME_LIMB = 0.13  # torso lengths from a limb's axis: about half the width of an arm in a sleeve
SAME_DIRECTION = np.cos(np.radians(35))
MAX_SIZE_RATIO = 2.0  # people who differ more in size stand far apart, and only seem to touch
MIN_STICK_LENGTH = 0.2  # torso lengths: a stick that points at the camera has no direction to compare
BORROWED_VISIBILITY = 0.1  # the visibility that a borrowed joint is left with
ALONG = np.array([0.6, 0.95])[:, None]  # the places on a stick that must lie on the other person's limb
EXTREMITY = 0.4  # a hand or foot, as a share of the forearm or shin

# The eight sticks of the limbs come as upper arms, forearms, thighs and shins, two of each.
INNER, OUTER = STICK_ENDS[LIMBS].T
IS_LOWER = np.isin(INNER, OUTER)
TIPS = OUTER[np.arange(len(OUTER)) + 2 * ~IS_LOWER]  # the wrist or ankle of each stick's limb


def without_borrowed_limbs(people: Poses) -> Poses:
    """Return the people of one frame, with every limb that lies along a surer one of somebody else unseen."""
    if len(people) < 2:
        return people
    person, limb = np.nonzero(people.visibility[:, LIMBS] >= SEEN)
    sticks, torso = people.sticks[:, LIMBS][person, limb], people.torso_length[person]
    sureness = people.points[person, INNER[limb], 3] * people.points[person, OUTER[limb], 3]
    vectors = sticks[:, 1] - sticks[:, 0]
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-6)
    directions = vectors / lengths[:, None]
    extended = np.stack([sticks[:, 0], sticks[:, 1] + EXTREMITY * vectors * IS_LOWER[limb, None]], 1)

    # Each table below has a row for the stick in question, and a column for the stick that may own it.
    smaller, larger = np.minimum.outer(torso, torso), np.maximum.outer(torso, torso)
    is_rival = (person[:, None] != person) & (larger < MAX_SIZE_RATIO * smaller)
    is_parallel = np.abs(directions @ directions.T) > SAME_DIRECTION
    gaps = distances_to_sticks(sticks[:, None, 0] + ALONG * vectors[:, None], extended).max(1)
    is_lost = is_rival & is_parallel & (gaps < SAME_LIMB * larger) & (sureness[:, None] < sureness)
    is_lost &= (lengths > MIN_STICK_LENGTH * torso)[:, None]
    starts_there = distances_to_sticks(sticks[:, 0], extended) < SAME_LIMB * larger

    # A borrowed elbow or knee takes its wrist or ankle along, and so does the reverse if both are there.
    borrowed, wholly = is_lost.any(1), (is_lost & starts_there).any(1) & IS_LOWER[limb]
    table = people.points.copy()
    for rows, joints in ((borrowed, OUTER), (borrowed, TIPS), (wholly, INNER)):
        chosen = person[rows], joints[limb[rows]], 3
        table[chosen] = np.minimum(table[chosen], BORROWED_VISIBILITY)
    return replace(people, points=table)
