"""Subsequence dynamic time warping of one query against many runs at once."""

from collections.abc import Iterable

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints

# What a query sample costs on top of its mismatch, which is about 1 for unrelated poses.
OFF_TEMPO = 0.02  # at half or double speed: enough to keep a hit out of the stillness around it
STALL = 0.15  # at more than double speed, so that a track that is too short still has a score
EDGE = 4.0  # samples: most of the reach of the measures' smoothing

# A path is one integer: its cost, then in the low bits how many samples it has advanced. The least
# of several paths thus brings its start along.
SPAN_BITS, COST_BITS = 12, 24
WALL = 1 << 50


def align(rows: Iterable[Floats], weights: Floats, firsts: Flags) -> tuple[Floats, Ints]:
    """For each of N samples, the cost and the first sample of the best alignment that ends in it.

    `rows` gives for each query sample its (..., N) mismatch with all samples, and `weights`, which sum
    to 1, say how much each counts. From one query sample to the next a path advances by one sample,
    by two (which share the cost) or, not twice running, by none. It never enters a run's first sample.
    """
    toll = np.where(firsts, WALL, 1)

    def advanced(paths: Ints) -> Ints:
        moved = np.empty_like(paths)
        moved[..., 0] = WALL
        np.add(paths[..., :-1], toll[1:], out=moved[..., 1:])
        return moved

    best = fresh = np.zeros(0, np.int64)
    for number, (row, weight) in enumerate(zip(rows, weights * 2 ** (COST_BITS - 1), strict=True)):
        half = (row * np.float32(weight)).astype(np.int64) << SPAN_BITS
        whole = half + half
        if number == 0:
            best = fresh = whole
            continue
        off_tempo, stall = (int(2 * weight * extra) << SPAN_BITS for extra in (OFF_TEMPO, STALL))
        entered = advanced(best) + half
        stayed = np.minimum(fresh + off_tempo, best + stall) + whole
        fresh = entered + half
        best = np.minimum(np.minimum(fresh, stayed), advanced(entered) + half + off_tempo)
    return (best >> SPAN_BITS) / 2**COST_BITS, np.arange(len(firsts)) - (best & (2**SPAN_BITS - 1))


def at_own_tempo(starts: Ints, ends: Ints, length: int, firsts: Flags) -> tuple[Ints, Ints]:
    """The bounds of alignments of a query of `length` samples, with their edges at the tempo of the rest.

    Measures are smoothed over a fixed time, so a path keeps the query's tempo for its first and last steps.
    """
    edge = min(EDGE, length / 6)
    tempo = np.clip((ends + 1 - starts - 2 * edge) / (length - 2 * edge), 0.5, 2)
    growth = np.maximum(np.rint((tempo - 1) * edge).astype(int), -((ends - starts) // 4))
    walls = np.append(np.flatnonzero(firsts), len(firsts))
    run = np.searchsorted(walls, ends, "right")
    return np.maximum(starts - growth, walls[run - 1]), np.minimum(ends + growth, walls[run] - 1)


def dips(costs: Floats, firsts: Flags) -> Ints:
    """The samples that cost less than their neighbours in the run; of equal ones, the first."""
    lasts = np.roll(firsts, -1)
    return np.flatnonzero((firsts | (costs < np.roll(costs, 1))) & (lasts | (costs <= np.roll(costs, -1))))
