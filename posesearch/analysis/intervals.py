"""95% intervals: for a share that was counted in some films, and for one that was judged in a sample."""

from typing import NamedTuple

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints

TAIL_PROBABILITY = 0.025  # beyond each end
POSTERIOR_DRAWS = 10_000
JEFFREYS = 0.5  # the prior's count of right frames, and of wrong ones


class Estimate(NamedTuple):
    """A value with the ends of its 95% interval."""

    value: float
    low: float
    high: float


def share_interval(seconds: Floats, in_view: Floats, typical_share: float = 1.0) -> Estimate:
    """Return the share of some films together, with an interval for films of their kind.

    The variance comes from leaving out one whole film at a time (the jackknife). It gives an effective
    sample size for a Clopper-Pearson interval, which shrinks by Student's t where films are few (Korn and
    Graubard's method for clustered samples). One film says nothing about others, and gets 0 to 1.

    Args:
        seconds: (N,) for how long each film shows the pose.
        in_view: (N,) for how long it could have, above 0.
        typical_share: The share of a film that does show the pose. If none here does, resampling finds no
            spread, and the upper end is this times the bound on the proportion of such films.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    films, total = len(in_view), float(in_view.sum())
    share = min(float(seconds.sum()) / total, 1.0)
    if films == 1:
        return Estimate(share, 0.0, 1.0)
    if share in (0, 1):
        effective_films = total**2 / float(np.square(in_view).sum())  # Kish's, as long films weigh more
        bound = 1 - TAIL_PROBABILITY ** (1 / effective_films)
        return Estimate(1.0, 1 - bound, 1.0) if share else Estimate(0.0, 0.0, bound * typical_share)
    left_out = (seconds.sum() - seconds) / (total - in_view)
    variance = (films - 1) * float(left_out.var())
    # A second, like a person in a picture, is worth at most one independent observation.
    size = min(share * (1 - share) / variance, total) if variance else total
    size *= (ndtri(TAIL_PROBABILITY) / stdtrit(films - 1, TAIL_PROBABILITY)) ** 2
    yes, no = size * share, size * (1 - share)
    low, high = betaincinv(yes, no + 1, TAIL_PROBABILITY), betaincinv(yes + 1, no, 1 - TAIL_PROBABILITY)
    return Estimate(share, min(float(low), share), max(float(high), share))


class Tallies(NamedTuple):
    """The tallies of each of the H strata of an audit.

    Attributes:
        counted: Whether the stratum's frames are part of hits.
        frames: How many frames it has.
        seconds: How long they last together.
        judged: How many of them were judged, at least 1.
        right: How many of those show the pose.
        judged_seconds: How long the judged ones last.
        right_seconds: How long the right ones last.
    """

    counted: Flags
    frames: Ints
    seconds: Floats
    judged: Ints
    right: Ints
    judged_seconds: Floats
    right_seconds: Floats


def audit_estimates(strata: Tallies) -> dict[str, Estimate | None]:
    """Return `precision`, `recall` and the corrected `share`, each None where it is 0 over 0.

    The frames that were not judged are drawn from each stratum's beta-binomial posterior. The strata on one
    side of the threshold divide one Jeffreys prior, since half a right frame in each would inflate a rare
    pose. But each has a whole one in bounding how much may be missed, as a large stratum can hide much.
    """
    rng, counted = np.random.default_rng(0), strata.counted
    found = _true_seconds(strata, counted, JEFFREYS / max(counted.sum(), 1), rng)
    least_missed = _true_seconds(strata, ~counted, JEFFREYS / max((~counted).sum(), 1), rng)
    most_missed = _true_seconds(strata, ~counted, JEFFREYS, rng)
    least, most, in_view = found + least_missed, found + most_missed, strata.seconds.sum()
    with np.errstate(invalid="ignore"):
        precision = found / strata.seconds[counted].sum()
        return {
            "precision": _summary(precision, precision),
            "recall": _summary(found / most, found / least),
            "share": _summary(least / in_view, most / in_view),
        }


def _true_seconds(strata: Tallies, chosen: Flags, prior: float, rng: np.random.Generator) -> Floats:
    """Return for how long some strata together show the pose: the estimate, and then posterior draws."""
    part = Tallies._make(column[chosen] for column in strata)
    shape, unjudged = (POSTERIOR_DRAWS, len(part.frames)), part.frames - part.judged
    chance = rng.beta(part.right + prior, part.judged - part.right + prior, shape)
    drawn = rng.binomial(unjudged, chance) / np.maximum(unjudged, 1)
    proportions = np.vstack([part.right / part.judged, drawn])
    return (part.right_seconds + proportions * (part.seconds - part.judged_seconds) * (unjudged > 0)).sum(1)


def _summary(lower: Floats, upper: Floats) -> Estimate | None:
    """Return the first value of both, and an end from the other values of each, widened to hold it."""
    if np.isnan(lower[0]):
        return None
    figures = (
        lower[0],
        np.nanquantile(lower[1:], TAIL_PROBABILITY),
        np.nanquantile(upper[1:], 1 - TAIL_PROBABILITY),
    )
    value, low, high = np.clip(figures, 0, 1).tolist()
    return Estimate(value, min(low, value), max(high, value))
