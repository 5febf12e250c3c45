"""Checks that need a shot's whole tracks, and that mark as unseen the limbs that may be wrong."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posesearch.estimators.limb_ownership import without_borrowed_limbs
from posesearch.pose.poses import SEEN, Floats, Ints, Poses
from posesearch.pose.skeleton import LIMBS, STICK_ENDS

INNER, OUTER = STICK_ENDS[LIMBS].T  # of the limbs' sticks, in which each right one is followed by its left

# A joint's way about the joint above it is broken where it moves faster than anybody can kick.
MAX_STEP, MAX_SPEED = 0.3, 4.0  # torso lengths, and torso lengths a second more
MIN_EVIDENCE = 0.04  # seconds times visibility beyond SEEN: three clear frames, or eight fair ones
MIN_RUN_VISIBILITY = 0.3  # a joint's run goes on through a dip to this visibility
RUN_MARGIN = 0.05  # seconds beyond either end of a run for which its poses count
FLICKER_VISIBILITY = 0.4  # the visibility that a joint with too little evidence is left with
MAX_JUMP = 0.75  # torso lengths between two key poses, beyond which a joint's way between them is unknown


class KeyPoses(NamedTuple):
    """One person's (K,) rising frame numbers, and their K poses in those frames."""

    numbers: Ints
    poses: Poses

    def places(self, numbers: Ints | list[int]) -> Floats:
        """Return the fractional rows of `poses` at which some frames lie."""
        return np.interp(numbers, self.numbers, np.arange(len(self.numbers)))


def with_checked_limbs(people: list[KeyPoses], clock: Floats) -> list[KeyPoses]:
    """Hide the limbs that are borrowed from a neighbour, that only flicker, or whose way is unknown.

    Args:
        people: Everybody in a shot.
        clock: The time of each of its frames.
    """
    return [_without_jumps(_without_flicker(person, clock)) for person in _with_own_limbs(people)]


def _with_own_limbs(people: list[KeyPoses]) -> list[KeyPoses]:
    """Compare each key pose with everybody else's pose in its frame, which may be interpolated."""
    rivals = {n: each for n, each in enumerate(people) if (each.poses.visibility[:, LIMBS] >= SEEN).any()}
    tables = [person.poses.points.copy() for person in people]
    for number in sorted({number for person in rivals.values() for number in person.numbers.tolist()}):
        present = {n: each for n, each in rivals.items() if each.numbers[0] <= number <= each.numbers[-1]}
        if len(present) < 2:
            continue
        places = {n: person.places([number]) for n, person in present.items()}
        owned = without_borrowed_limbs(Poses.join([present[n].poses.between(places[n]) for n in present]))
        for (n, (place,)), table in zip(places.items(), owned.points, strict=True):
            if place.is_integer():
                tables[n][int(place)] = table
    return [
        KeyPoses(numbers, replace(poses, points=table))
        for (numbers, poses), table in zip(people, tables, strict=True)
    ]


def _without_flicker(person: KeyPoses, clock: Floats) -> KeyPoses:
    """Hide a joint where it is seen only for a moment, and is unseen or far away before and after.

    Its key poses fall into runs in which it is at least faintly seen and moves smoothly. A run stays if it
    has enough evidence, or spans the whole track.
    """
    numbers, poses = person
    gaps = np.diff(clock[numbers])
    if not len(gaps):
        return person
    vectors = (poses.points[:, OUTER, :2] - poses.points[:, INNER, :2]) / np.median(poses.torso_length)
    sticks = _consistent_sides(vectors)
    rows, joints = np.arange(len(poses))[:, None], OUTER[sticks]
    visibility = poses.points[rows, joints, 3]
    steps = np.linalg.norm(np.diff(vectors[rows, sticks], axis=0), axis=2)
    is_seen = visibility >= SEEN
    is_there = visibility >= MIN_RUN_VISIBILITY
    goes_on = is_there[:-1] & is_there[1:] & (steps < MAX_STEP + MAX_SPEED * gaps[:, None])
    starts = np.vstack([np.ones(len(OUTER), bool), ~goes_on])
    runs = np.cumsum(starts.T).reshape(len(OUTER), -1).T  # (key pose, stick), numbered through all sticks
    half_gaps = np.minimum(gaps[:, None] / 2, np.where(goes_on, np.inf, RUN_MARGIN))
    half_gaps = np.pad(half_gaps, ((1, 1), (0, 0)), constant_values=RUN_MARGIN)
    seconds = half_gaps[:-1] + half_gaps[1:]  # that each key pose stands for
    evidence = np.bincount(runs.ravel(), ((visibility - SEEN).clip(0) * seconds).ravel())
    flickers = is_seen & (evidence[runs] < MIN_EVIDENCE) & ~goes_on.all(0)
    table = poses.points.copy()
    table[rows, joints, 3] = np.where(flickers, FLICKER_VISIBILITY, visibility)
    return KeyPoses(numbers, replace(poses, points=table))


def _consistent_sides(vectors: Floats) -> Ints:
    """Return (K, 8) stick numbers that undo the network's swaps of left and right in (K, 8, 2) sticks."""
    pairs = vectors.reshape(len(vectors), -1, 2, 2)
    straight, crossed = (
        np.linalg.norm(later - pairs[:-1], axis=3).sum(2) for later in (pairs[1:], pairs[1:, :, ::-1])
    )
    swaps = np.vstack([np.zeros(pairs.shape[1], bool), crossed < straight / 2])
    return np.arange(len(OUTER)) ^ (np.cumsum(swaps, 0) % 2).repeat(2, 1)


def _without_jumps(person: KeyPoses) -> KeyPoses:
    """Add key poses that hide a joint in the frames between two distant places, where it may be anywhere."""
    numbers, poses = person
    joints = poses.points[:, OUTER]
    about_neck = joints[..., :2] - poses.at("neck")[:, None]
    jumps = np.linalg.norm(np.diff(about_neck, axis=0), axis=2) / poses.torso_length[1:, None]
    is_shown = np.maximum(joints[:-1, :, 3], joints[1:, :, 3]) >= SEEN
    vectors = joints[..., :2] - poses.points[:, INNER, :2]
    is_turned = (vectors[:-1] * vectors[1:]).sum(2) < 0  # by over 90 degrees: a straight way would shrink it
    is_doubtful = (
        ((jumps > MAX_JUMP) | is_turned) & is_shown & (np.diff(numbers) > 1)[:, None]
    )  # (gap, joint)
    gaps = np.flatnonzero(is_doubtful.any(1))
    if not len(gaps):
        return person
    more = np.union1d(numbers, [numbers[gaps] + 1, numbers[gaps + 1] - 1])
    places = person.places(more)
    filled, added = poses.between(places), np.flatnonzero(places % 1)
    filled.points[added[:, None], OUTER, 3] *= ~is_doubtful[places[added].astype(int)]
    return KeyPoses(more, filled)
