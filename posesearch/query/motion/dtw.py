"""How a movement is aligned with tracks: subsequence dynamic time warping (DTW), against many runs at once.

A path gives each query sample a sample of one run. From one query sample to the next it advances by one
sample, by two (double speed) or by none (half speed). It may start and end anywhere in the run.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints

# What a query sample costs on top of its mismatch, which is about 1 for unrelated poses.
OFF_TEMPO = 0.02  # at half or double speed: enough to keep a hit out of the stillness around it
STALL = 0.15  # for advancing by none twice running, so that a track that is too short still has a score
EDGE = 4.0  # samples at either end of a path in which the features' smoothing decides the tempo

# A path is packed into one integer: its cost, and in the low bits how many samples it has advanced. The
# least of several paths thus brings its start along, and nothing needs to be traced back.
SPAN_BITS, COST_BITS = 12, 24
BARRED = 1 << 50  # the cost of stepping from one run into the next


def align(mismatches: Iterable[Floats], weights: Floats, starts_run: Flags) -> tuple[Floats, Ints]:
    """Find the best alignment of a query that ends in each of N samples.

    Args:
        mismatches: For each of the T query samples, its (..., N) mismatch with all samples.
        weights: (T,) how much each query sample counts. They sum to 1.
        starts_run: (N,) whether a sample is the first of its run.

    Returns:
        (..., N) twice: each alignment's cost, and its first sample.
    """
    paths = deque(partial_paths(mismatches, weights, starts_run), maxlen=1).pop()
    costs, advanced = paths >> SPAN_BITS, paths & (2**SPAN_BITS - 1)
    return costs / 2**COST_BITS, np.arange(len(starts_run)) - advanced


def partial_paths(mismatches: Iterable[Floats], weights: Floats, starts_run: Flags) -> Iterator[Ints]:
    """Yield, after each query sample, the best packed path that ends in each sample. See `align`."""
    step = np.where(starts_run, BARRED, 1)

    def advanced(paths: Ints) -> Ints:
        moved = np.empty_like(paths)
        moved[..., 0] = BARRED
        np.add(paths[..., :-1], step[1:], out=moved[..., 1:])
        return moved

    best = by_one = None  # the best of all paths, and of those whose last step was one sample
    for row, weight in zip(mismatches, weights * 2**COST_BITS, strict=True):
        half = (row * np.float32(weight / 2)).astype(np.int64) << SPAN_BITS
        if best is None or by_one is None:
            best = by_one = half + half
        else:
            off_tempo, stall = (int(weight * penalty) << SPAN_BITS for penalty in (OFF_TEMPO, STALL))
            halfway = advanced(best) + half  # a step of two pays half of each sample's mismatch
            by_none = np.minimum(by_one + off_tempo, best + stall) + half
            by_two = advanced(halfway) + off_tempo
            by_one = halfway + half
            best = np.minimum(np.minimum(by_none, by_two) + half, by_one)
        yield best


def local_minima(costs: Floats, starts_run: Flags) -> Ints:
    """Return the samples that cost less than their neighbours in the run; of equal ones, the first."""
    ends_run = np.roll(starts_run, -1)
    below_previous = starts_run | (costs < np.roll(costs, 1))
    return np.flatnonzero(below_previous & (ends_run | (costs <= np.roll(costs, -1))))


def with_edges_in_tempo(starts: Ints, ends: Ints, length: int, starts_run: Flags) -> tuple[Ints, Ints]:
    """Return the first and last samples of some alignments, with their edges at the tempo of their middles.

    Features are smoothed over a fixed time, so a path keeps the query's tempo for its first and last steps.
    Uncorrected, a slow hit would be too short and a fast one too long.

    Args:
        starts: The alignments' first samples.
        ends: Their last samples.
        length: The number of query samples.
        starts_run: (N,) whether a sample is the first of its run.
    """
    edge = min(EDGE, length / 6)
    stretch = np.clip((ends + 1 - starts - 2 * edge) / (length - 2 * edge), 0.5, 2)
    growth = np.maximum(np.rint((stretch - 1) * edge).astype(int), -((ends - starts) // 4))
    run_starts = np.append(np.flatnonzero(starts_run), len(starts_run))
    next_run = np.searchsorted(run_starts, ends, "right")
    return np.maximum(starts - growth, run_starts[next_run - 1]), np.minimum(
        ends + growth, run_starts[next_run] - 1
    )
