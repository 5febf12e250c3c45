"""Keeping people apart: a crop also shows the neighbours, and the network may pose them or their limbs."""

from dataclasses import replace

import numpy as np

from posesearch.pose.poses import Flags, Poses
from posesearch.pose.skeleton import COCO, points

# Distances in torso lengths.
SAME_POINT = 0.17  # the spread of two estimates of one point
SAME_LIMB = 0.2  # within which two limbs' joints lie if they are one limb

SAME_PERSON = 0.65  # the similarity of keypoints from which two poses are of one person
LIMB_JOINTS = np.array(
    [
        points(f"{side}_{middle}", f"{side}_{end}")
        for middle, end in (("elbow", "wrist"), ("knee", "ankle"))
        for side in ("left", "right")
    ]
)


def same_person(one: Poses, others: Poses) -> Flags:
    """Return (N,) whether one pose shows the same person as each of N others.

    The similarity is like COCO's OKS, over the keypoints that both poses show.
    """
    ours, theirs = one.points[:, COCO], others.points[:, COCO]
    spread = SAME_POINT * np.minimum(one.torso_length, others.torso_length)[:, None]
    gaps = np.linalg.norm(ours[..., :2] - theirs[..., :2], axis=2) / spread
    weights = np.minimum(ours[..., 3], theirs[..., 3]) ** 2
    return (weights * np.exp(-(gaps**2) / 2)).sum(1) > SAME_PERSON * weights.sum(1)


def without_borrowed_limbs(people: Poses, others: Poses) -> Poses:
    """Hide each forearm and shin that somebody else shows more clearly, as an arm or as a leg.

    Args:
        people: The poses to correct. They are also compared with each other.
        others: More people in the same frame.

    Returns:
        `people`, with visibility 0 for both joints of every such limb.
    """
    everybody = Poses.join([people, others])
    if len(everybody) < 2:
        return people
    limbs = everybody.points[:, LIMB_JOINTS]  # person, limb, joint, coordinate
    clarity = limbs[..., 3].mean(2)
    table = people.points.copy()
    for row, length in enumerate(people.torso_length):
        gaps = np.linalg.norm(limbs[row, :, None, None, :, :2] - limbs[..., :2], axis=-1).max(-1)
        taken = (gaps < SAME_LIMB * length) & (clarity > clarity[row, :, None, None])  # limb, person, limb
        taken[:, row] = False
        table[row, LIMB_JOINTS[taken.any((1, 2))], 3] = 0
    return replace(people, points=table)
