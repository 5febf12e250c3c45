"""Choosing whose movement a query means: the people named, else whoever moves most, or two who interact."""

import numpy as np

from posesearch.pose.person import Person
from posesearch.pose.poses import Ints
from posesearch.pose.skeleton import LIMBS, OPPOSITE_PART
from posesearch.query.motion.features import MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.pairs.geometry import distances
from posesearch.query.pairs.pairing import Pairs

# What makes somebody the partner of the one who moves most.
MAX_GAP = 1.25  # torso lengths from a hand or foot to the other's hand or trunk; a feigned blow stops short
MAX_DEPTH = 0.3  # the logarithm of the ratio of two people's sizes, up to which they can reach each other
MIN_SHARED_TIME = 0.5  # of the mover's
MAX_CORRELATION = 0.7  # of their limbs' velocities; above it, one is a reflection or dances the same steps


def run_showing(samples: Samples, person: Person) -> int | None:
    """Return the number of the run that is where a person is, at their time, if there is one."""
    rows = np.flatnonzero(np.abs(samples.numbers - (person.time or 0) * RATE) <= 1)
    misses = np.linalg.norm(samples.poses[rows].at("neck") - person.pose.at("neck"), axis=1)
    near = len(rows) and misses.min() < person.pose.torso_length[0]
    return int(samples.run_of[rows[misses.argmin()]]) if near else None


def chosen_runs(samples: Samples, together: bool | None) -> list[int]:
    """Return the run of whoever moves most, and then that of a partner if the two interact.

    Args:
        samples: Everybody in the query's range.
        together: True for the likeliest partner even if nobody interacts, and False for none.
    """
    features = MotionFeatures(samples)
    prominence = (features.activity.max(0) + 0.05) * np.sqrt(samples.poses.torso_length)
    totals = np.bincount(samples.run_of, prominence)
    mover = int(totals.argmax())
    if together is False:
        return [mover]
    partners = []
    for run in set(range(len(totals))) - {mover}:
        one, other = shared_rows(samples, [mover, run])
        if len(one) < (2 if together else MIN_SHARED_TIME * np.count_nonzero(samples.run_of == mover)):
            continue
        _, gaps, depth = distances(samples.poses, one, other)
        interacts = (
            gaps.min() < MAX_GAP
            and abs(np.median(depth)) < MAX_DEPTH
            and _correlation(features.velocities[:, one], features.velocities[:, other]) < MAX_CORRELATION
        )
        if interacts or together:
            partners.append((interacts, len(one) / (gaps.min() + MAX_GAP), run))
    return [mover, max(partners)[2]] if partners else [mover]


def shared_rows(samples: Samples, runs: list[int]) -> Ints:
    """Return the (people, T) rows of one run, or of two while both last."""
    rows = np.flatnonzero(np.isin(samples.run_of, runs))
    if len(runs) == 1:
        return rows[None]
    both = Pairs.among(samples.field("shot")[rows], samples.numbers[rows], samples.run_of[rows])
    return rows[np.stack(both.in_role_order(np.arange(len(both)), np.array(runs[0] > runs[1])))]


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Return how alike two people's (10, N) complex velocities are, even if one is mirrored or turned."""
    one, others = one[LIMBS], [other[LIMBS], other[OPPOSITE_PART][LIMBS]]
    common = max(np.abs((one.real * b.real).sum()) + (one.imag * b.imag).sum() for b in others)
    return float(common / (np.linalg.norm(one) * np.linalg.norm(others[0]) + 1e-6))
