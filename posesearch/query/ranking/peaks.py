"""Peaks, maxima and top-k means over many ranges of one array at once. A range is a start and a stop."""

import numpy as np

from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import ranges


def owners(counts: Ints) -> Ints:
    """Return, for ranges of these lengths laid end to end, the number of the range of each element."""
    return np.arange(len(counts)).repeat(counts)


def argmax_in(values: Floats, starts: Ints, stops: Ints) -> Ints:
    """Return the index of the first greatest value in each range. No range may be empty."""
    counts = stops - starts
    rows, firsts = ranges(starts, counts), np.cumsum(counts) - counts
    inside = values[rows]
    greatest = np.flatnonzero(inside == np.maximum.reduceat(inside, firsts).repeat(counts))
    return rows[greatest[np.searchsorted(greatest, firsts)]]


def top_k_means(scores: Floats, starts: Ints, stops: Ints, k: Ints) -> Floats:
    """Return the mean of the best k scores in each range, or of all that it has. -inf stands for none."""
    counts = stops - starts
    # Complex numbers would sort the same way, but ten times as slowly as these keys.
    inside = scores[ranges(starts, counts)].astype(np.float32)
    bits = inside.view(np.int32).astype(np.int64)
    rising = np.where(bits < 0, ~(bits & 0x7FFFFFFF), bits)  # orders as the floats do
    falling = inside[np.argsort((owners(counts) << 33) - rising)]
    k = np.minimum(k, counts)
    best, firsts = falling[ranges(np.cumsum(counts) - counts, k)].astype(float), np.cumsum(k) - k
    there = best > -np.inf
    return np.add.reduceat(np.where(there, best, 0), firsts) / np.maximum(np.add.reduceat(there, firsts), 1)


def fill_dips(levels: Floats, starts: Ints, stops: Ints, reach: Floats) -> Floats:
    """Raise each dip to the lower of the highest levels within `reach` elements on its two sides."""
    rows, counts = np.arange(len(levels)), stops - starts
    first, last = starts.repeat(counts), (stops - 1).repeat(counts)
    before = after = levels
    for share in (1 / 7, 2 / 7, 4 / 7):  # three doubling steps cover the whole reach
        step = np.rint(reach * share).astype(int)
        before = np.maximum(before, before[np.maximum(rows - step, first)])
        after = np.maximum(after, after[np.minimum(rows + step, last)])
    return np.minimum(before, after)


def peaks(levels: Floats, starts: Ints, stops: Ints, drop: float) -> tuple[Ints, Ints, Ints]:
    """Return the peaks in each range, and the start and stop of the run that stays within `drop` of each.

    An element is a peak if its run holds no higher one, and no equal one before it. The ranges must
    cover the array. Runs grow by halving steps over sparse tables of the least and the greatest level
    in every 2^j successive elements.
    """
    padded = np.insert(levels, np.append(starts, len(levels)), -np.inf)  # so that no run leaves its range
    shift = owners(stops - starts) + 1
    lows, highs = [padded], [padded]
    for step in 2 ** np.arange(int((stops - starts).max()).bit_length() - 1):
        lows.append(np.minimum(lows[-1][:-step], lows[-1][step:]))
        highs.append(np.maximum(highs[-1][:-step], highs[-1][step:]))
    rows = np.arange(len(levels)) + shift
    maxima = np.flatnonzero((levels > padded[rows - 1]) & (levels >= padded[rows + 1]))
    top, first, stop = levels[maxima], rows[maxima], rows[maxima] + 1
    for j in reversed(range(len(lows))):
        low, high = lows[j], highs[j]
        stop += 2**j * ((low.take(stop, mode="clip") >= top - drop) & (high.take(stop, mode="clip") <= top))
        back = np.maximum(first - 2**j, 0)
        first = np.where((low[back] >= top - drop) & (high[back] < top), back, first)
    highest = (padded[stop] < top) & (padded[first - 1] < top)
    return maxima[highest], (first - shift[maxima])[highest], (stop - shift[maxima])[highest]
