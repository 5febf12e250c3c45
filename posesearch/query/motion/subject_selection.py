"""Whose movement a query means: the people named, else whoever moves most, or two who interact."""

import numpy as np

from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.skeleton import LIMBS, OPPOSITE_PART
from posesearch.query.motion.features import MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.pairs.geometry import Couples, distances

TOUCHING = 1.25  # torso lengths from a hand or foot to the other's hand or trunk; a feigned blow stops short
SAME_DEPTH = 0.3  # the log of the ratio of two people's sizes, up to which they can reach each other
ACCOMPANIED = 0.5  # of the mover's time, a partner must be in view
UNISON = 0.7  # correlation of limb speeds from which somebody is a reflection, or dances the same steps


def run_showing(samples: Samples, person: Person) -> int | None:
    """The run that is where the person is, at their time."""
    rows = np.flatnonzero(np.abs(samples.ticks - (person.time or 0) * RATE) <= 1)
    misses = np.linalg.norm(samples.poses[rows].at("neck") - person.pose.at("neck"), axis=1)
    near = len(rows) and misses.min() < person.pose.torso_length[0]
    return int(samples.run_of[rows[misses.argmin()]]) if near else None


def chosen_runs(samples: Samples, together: bool | None) -> list[int]:
    """Whoever moves most, with a partner if two interact. `together` insists on one, or on none."""
    kinetics = MotionFeatures(samples)
    movement = np.bincount(
        samples.run_of, (kinetics.activity.max(0) + 0.05) * np.sqrt(samples.poses.torso_length)
    )
    mover = int(movement.argmax())
    if together is False:
        return [mover]
    partners = []
    for run in set(range(len(movement))) - {mover}:
        one, other = shared_rows(samples, [mover, run])
        if len(one) < (2 if together else ACCOMPANIED * np.count_nonzero(samples.run_of == mover)):
            continue
        _, gaps, ratio = distances(samples.poses, one, other)
        interacts = (
            gaps.min() < TOUCHING
            and abs(np.median(ratio)) < SAME_DEPTH
            and unison(kinetics.velocities[:, one], kinetics.velocities[:, other]) < UNISON
        )
        if interacts or together:
            partners.append((interacts, len(one) / (gaps.min() + TOUCHING), run))
    return [mover, max(partners)[2]] if partners else [mover]


def shared_rows(samples: Samples, runs: list[int]) -> Ints:
    """(people, ticks) rows of one run, or of two while both last."""
    rows = np.flatnonzero(np.isin(samples.run_of, runs))
    if len(runs) == 1:
        return rows[None]
    both = Couples.among(samples.field("shot")[rows], samples.ticks[rows], samples.run_of[rows])
    return rows[np.stack(both.cast(np.arange(len(both)), np.array(runs[0] > runs[1])))]


def unison(one: Floats, other: Floats) -> float:
    """How alike two people's (10, N) complex velocities are, with either's sides or directions exchanged."""
    one, others = one[LIMBS], [other[LIMBS], other[OPPOSITE_PART][LIMBS]]
    common = max(np.abs((one.real * b.real).sum()) + (one.imag * b.imag).sum() for b in others)
    return float(common / (np.linalg.norm(one) * np.linalg.norm(others[0]) + 1e-6))
