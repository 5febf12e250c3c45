"""From the scores of frames to those of moments, tracks and shots (Eichner et al. 2012, section 9.2)."""

from collections.abc import Callable

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks, ranges

PAPER_RATE = 25.0  # frame counts are given at this rate
NEAR_PEAK = 0.08  # on the 0..1 scale: a moment lasts while the score stays this close to its peak
BRIEF_DIP = 0.28  # seconds

MATCH = np.dtype(
    [(name, "i8") for name in ("file", "shot", "track", "piece", "partner")]  # partner: a track, or 0
    + [(name, "f8") for name in ("start", "end", "time", "score", "raw")]  # raw: before the 0..1 scale
    + [("mirrored", "?"), ("cut_short", "?")]  # cut short: its track goes on, in a piece that was not scored
)


def frames_at(rate: Floats, count: int) -> Ints:
    """As many frames at a file's rate as last as long as `count` at the paper's. One frame stays one."""
    return np.maximum(np.rint(count * rate / PAPER_RATE) * (count > 1), 1).astype(int)


def top_k_means(scores: Floats, starts: Ints, stops: Ints, k: Ints) -> tuple[Floats, Ints]:
    """For each range of frames, the mean of its best k scores, or of all that it has, and its best frame."""
    counts = stops - starts
    frames, firsts = ranges(starts, counts), np.cumsum(counts) - counts
    frames = frames[np.lexsort((-scores[frames], np.arange(len(counts)).repeat(counts)))]
    k = np.minimum(k, counts)
    return np.add.reduceat(scores[frames[ranges(firsts, k)]].astype(float), np.cumsum(k) - k) / k, frames[
        firsts
    ]


def bridged(levels: Floats, starts: Ints, stops: Ints, rates: Floats) -> Floats:
    """With every brief dip filled to the lower of its sides, so that a flicker does not split a moment."""
    frames = np.arange(len(levels))
    first, last = starts.repeat(stops - starts), (stops - 1).repeat(stops - starts)
    before = after = levels
    for share in (1 / 7, 2 / 7, 4 / 7):
        step = np.rint(rates * BRIEF_DIP * share).astype(int)
        before = np.maximum(before, before[np.maximum(frames - step, first)])
        after = np.maximum(after, after[np.minimum(frames + step, last)])
    return np.minimum(before, after)


def peaks(levels: Floats, starts: Ints, stops: Ints, drop: float) -> tuple[Ints, Ints, Ints]:
    """The peaks within each range, each with the start and stop of the run that stays within `drop` of it.

    A frame is a peak if its run holds no higher frame and no equal one before it. Runs grow by
    halving steps over tables of the least and greatest level in each 2^j frames.
    """
    owner = np.arange(len(starts)).repeat(stops - starts)
    lows, highs = [np.insert(levels, np.append(starts, len(levels)), -np.inf)], []
    highs.append(lows[0])
    for step in 2 ** np.arange(int((stops - starts).max()).bit_length() - 1):
        lows.append(np.minimum(lows[-1], np.roll(lows[-1], -step)))
        highs.append(np.maximum(highs[-1], np.roll(highs[-1], -step)))
    padded, rows = lows[0], np.arange(len(levels)) + owner + 1
    frames = np.flatnonzero((levels > padded[rows - 1]) & (levels >= padded[rows + 1]))
    top, first, stop = levels[frames], rows[frames], rows[frames] + 1
    for j in reversed(range(len(lows))):
        stop += 2**j * ((lows[j][stop] >= top - drop) & (highs[j][stop] <= top))
        back = np.maximum(first - 2**j, 0)
        first = np.where((lows[j][back] >= top - drop) & (highs[j][back] < top), back, first)
    alone = (padded[stop] < top) & (padded[first - 1] < top)
    shift = owner[frames] + 1
    return frames[alone], (first - shift)[alone], (stop - shift)[alone]


def runs(tracks: Tracks, whole: bool = False) -> tuple[Ints, Ints]:
    """Start and stop frames of each unbroken stretch of a track; if `whole`, of each track, gaps or not."""
    earlier, later = tracks.pieces[:-1], tracks.pieces[1:]
    new = (earlier["track"] != later["track"]) | (not whole) & (earlier["end"] != later["start"])
    starts = tracks.first_frames[np.append(True, new)]
    return starts, np.append(starts[1:], len(tracks))


def rank(
    tracks: Tracks, raw: Floats, unit: Callable[[Floats], Floats], mirrored: Flags, per: str, top_k: int
) -> np.ndarray:
    """`MATCH` records, best first, from each frame's raw score and the same on the 0..1 scale."""
    levels = unit(raw)
    starts, stops = runs(tracks, whole=per != "moment")
    rates = tracks.pieces["rate"][tracks.piece_of]
    k = frames_at(rates, top_k)
    if per == "moment":
        best, first, stop = peaks(bridged(levels, starts, stops, rates), starts, stops, NEAR_PEAK)
        run = np.searchsorted(starts, best, "right") - 1
        # A pose that is held for fewer than k frames is averaged with the frames around it.
        lacking = np.maximum(k[best] - (stop - first), 0)
        wide_first, wide_stop = (
            np.maximum(first - lacking, starts[run]),
            np.minimum(stop + lacking, stops[run]),
        )
        scores, _ = top_k_means(raw, wide_first, wide_stop, k[best])
        scores = np.minimum(scores, raw[best])
    else:
        scores, best = top_k_means(raw, starts, stops, k[starts])
    pieces = tracks.pieces[tracks.piece_of[best]]
    matches = np.zeros(len(best), MATCH)
    for name in ("file", "shot", "track"):
        matches[name] = pieces[name]
    matches["piece"], matches["time"], matches["score"], matches["mirrored"] = (
        pieces["id"],
        tracks.times[best],
        scores,
        mirrored[best],
    )
    matches["raw"], matches["score"] = scores, unit(scores)
    if per == "moment":
        matches["start"], matches["end"] = tracks.times[first], tracks.ends[stop - 1]
        matches["cut_short"] = (wide_first == starts[run]) & (
            tracks.times[wide_first] > pieces["track_start"]
        )
        matches["cut_short"] |= (wide_stop == stops[run]) & (tracks.ends[wide_stop - 1] < pieces["track_end"])
    else:
        bounds = "shot" if per == "shot" else "track"
        matches["start"], matches["end"] = pieces[f"{bounds}_start"], pieces[f"{bounds}_end"]
    matches = by_score(matches)
    if per == "shot":
        return matches[np.sort(np.unique(matches["shot"], return_index=True)[1])]
    return without_simultaneous(matches) if per == "moment" else matches


def by_score(matches: np.ndarray) -> np.ndarray:
    return matches[np.lexsort((matches["time"], matches["track"], -matches["raw"], -matches["score"]))]


def without_simultaneous(matches: np.ndarray) -> np.ndarray:
    """Of ranked matches, those that overlap no better one of the same shot that is kept."""
    order = np.lexsort((matches["start"], matches["shot"]))
    span = matches["end"].max(initial=0) + 1
    base = np.unique(matches["shot"][order], return_inverse=True)[1] * span
    starts, ends = (
        base + matches["start"][order],
        base + np.maximum(matches["end"], matches["start"] + 1e-3)[order],
    )
    counts = np.maximum(np.searchsorted(starts, ends - 1e-5) - np.arange(len(order)) - 1, 0)
    better, worse = np.sort([order.repeat(counts), order[ranges(np.arange(len(order)) + 1, counts)]], 0)
    kept = np.ones(len(matches), bool)
    while len(worse):  # each round settles those that no undecided match outranks
        undecided = np.isin(better, worse)
        kept[worse[~undecided]] = False
        open_pairs = kept[better] & kept[worse]
        better, worse = better[open_pairs], worse[open_pairs]
    return matches[kept]
