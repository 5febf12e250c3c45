"""From the scores of frames to those of moments, tracks and shots (Eichner et al. 2012, section 9.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.array_lookups import firsts_of
from posesearch.query.ranking.moments import EXCLUDED, find_moments, runs
from posesearch.query.ranking.peaks import argmax_in, top_k_means
from posesearch.query.spec import PAPER_RATE, SearchOptions

LONGEST_FLANK = 0.5  # seconds; a shorter hit that touches a wrong moment is that stance's way in or out

# One hit before its people are looked up. Ids are those of the best frame.
MATCH = np.dtype(
    [
        *((name, "i8") for name in ("file", "shot", "track", "piece")),
        ("partner", "i8"),  # the second person's track, or 0
        *((name, "f8") for name in ("start", "end", "time", "score")),
        ("raw", "f8"),  # the score before it is brought to the 0..1 scale, which breaks ties
        ("mirrored", "?"),
        ("pinned", "?"),  # known to be right: it scores 1, and is never left out for another
    ]
)


@dataclass(frozen=True)
class FrameScores:
    """A query's scores for each of the F frames of some tracks.

    Attributes:
        raw: (F,) similarities.
        mirrored: (F,) whether each is that of the mirror image.
        unit: The rising map from a similarity to the 0..1 scale.
        threshold: The score from which the pose counts as held.
        in_view: (F,) whether the compared limbs can be seen; None for everywhere.
        allowed: (F,) whether the search's conditions hold; None for everywhere.
        pins: (F,) as `Pins.of_frames` gives them, if any frame's answer is known.
    """

    raw: Floats
    mirrored: Flags
    unit: Callable[[Floats], Floats] = np.asarray
    threshold: float = 1.0
    in_view: Flags | None = None
    allowed: Flags | None = None
    pins: Ints | None = None

    def levels(self) -> tuple[Floats, Floats]:
        """Return the (F,) `levels` and `evidence` that `find_moments` takes. Right frames lie above 1."""
        levels = np.array(self.unit(self.raw), np.float32)
        evidence = np.ones_like(levels) if self.in_view is None else self.in_view.astype(np.float32)
        if self.pins is not None:
            levels[self.pins > 0] = 1 + self.pins[self.pins > 0]
            levels[self.pins < 0], evidence[self.pins < 0] = EXCLUDED, np.inf
        if self.allowed is not None:
            levels[~self.allowed], evidence = EXCLUDED, np.maximum(evidence, ~self.allowed)
        return levels, evidence


def frames_at(rate: Floats, count: int) -> Ints:
    """Return as many frames at a file's rate as last as long as `count` at the paper's. One stays one."""
    return np.maximum(np.rint(min(count, 2**31) * rate / PAPER_RATE) * (count > 1), 1).astype(int)


def rank(tracks: Tracks, scores: FrameScores, options: SearchOptions, everybody: bool = False) -> np.ndarray:
    """Return the `MATCH` records of some tracks, best first.

    A moment, or a whole track, scores the mean of its best `top_k` frames, and a shot its best track.
    Of moments that overlap in time the best stands for all, unless `everybody` is wanted.
    """
    matches = (
        _moments(tracks, scores, options.top_k)
        if options.per == "moment"
        else _tracks(tracks, scores, options)
    )
    matches = by_score(long_enough(matches, options))
    if options.per == "shot":
        return matches[firsts_of(matches["shot"])]
    return without_simultaneous(matches) if options.per == "moment" and not everybody else matches


def long_enough(matches: np.ndarray, options: SearchOptions) -> np.ndarray:
    """Return the matches that last at least `min_seconds`."""
    return matches[matches["end"] - matches["start"] >= (options.min_seconds or 0) - 1e-4]


def _moments(tracks: Tracks, scores: FrameScores, top_k: int) -> np.ndarray:
    levels, evidence = scores.levels()
    moments = find_moments(tracks, levels, evidence, scores.threshold)
    if not len(best := moments.best):
        return np.zeros(0, MATCH)
    starts, stops = runs(tracks)
    run = np.searchsorted(starts, best, "right") - 1
    start, stop = starts[run], stops[run]
    # It is scored in the run of its best frame, with the frames around it if it has fewer than k.
    first = np.where((start <= moments.first) & (moments.first <= best), moments.first, start)
    last = np.where((best <= moments.last) & (moments.last < stop), moments.last, stop - 1)
    pieces = tracks.pieces[tracks.piece_of[best]]
    k = frames_at(pieces["rate"], top_k)
    # A cut hides how long a pose was held, so a brief moment beside one is judged on half as many frames.
    at_cut = (tracks.times[first] <= pieces["shot_start"]) | (tracks.ends[last] >= pieces["shot_end"])
    k = np.where(at_cut, np.clip(last + 1 - first, (k + 1) // 2, k), k)
    lacking = np.maximum(k - (last + 1 - first), 0)
    means = top_k_means(
        scores.raw, np.maximum(first - lacking, start), np.minimum(last + 1 + lacking, stop), k
    )
    matches = _records(tracks, scores, levels, best, np.minimum(means, scores.raw[best]))
    matches["start"], matches["end"] = tracks.times[moments.first], tracks.ends[moments.last]
    if scores.pins is None:
        return matches
    before, after = np.maximum(first - 1, start), np.minimum(last + 1, stop - 1)
    touches_wrong = (scores.pins[before] < 0) | (scores.pins[after] < 0)
    return matches[~touches_wrong | matches["pinned"] | (matches["end"] - matches["start"] > LONGEST_FLANK)]


def _tracks(tracks: Tracks, scores: FrameScores, options: SearchOptions) -> np.ndarray:
    levels, _ = scores.levels()
    starts, stops = runs(tracks, whole=True)
    raw = np.where(levels > EXCLUDED, scores.raw, -np.inf)
    best = argmax_in(np.where(levels > 1, 1e6 * levels, raw), starts, stops)
    k = frames_at(tracks.pieces["rate"][tracks.piece_of[starts]], options.top_k)
    matches = _records(tracks, scores, levels, best, top_k_means(raw, starts, stops, k))
    pieces, bounds = tracks.pieces[tracks.piece_of[best]], "shot" if options.per == "shot" else "track"
    matches["start"], matches["end"] = pieces[f"{bounds}_start"], pieces[f"{bounds}_end"]
    return matches[levels[best] > EXCLUDED]


def _records(tracks: Tracks, scores: FrameScores, levels: Floats, best: Ints, raw: Floats) -> np.ndarray:
    """Return `MATCH` records for these best frames and raw scores, without their bounds."""
    pieces, matches = tracks.pieces[tracks.piece_of[best]], np.zeros(len(best), MATCH)
    for name in ("file", "shot", "track"):
        matches[name] = pieces[name]
    matches["piece"], matches["time"], matches["mirrored"] = (
        pieces["id"],
        tracks.times[best],
        scores.mirrored[best],
    )
    matches["raw"], matches["pinned"] = raw, levels[best] > 1
    matches["score"] = np.where(matches["pinned"], 1, scores.unit(raw))
    return matches


def by_score(matches: np.ndarray) -> np.ndarray:
    """Return the matches sorted with the best first, and ties in the library's order."""
    keys = (matches["time"], matches["track"], -matches["raw"], ~matches["pinned"], -matches["score"])
    return matches[np.lexsort(keys)]


def without_simultaneous(matches: np.ndarray) -> np.ndarray:
    """Return those of some ranked matches that overlap no better one of the same shot that is kept."""
    order = np.lexsort((matches["start"], matches["shot"]))
    # The shots are laid end to end on one clock. A picture's hits last a moment, so that they overlap.
    clock = np.unique(matches["shot"][order], return_inverse=True)[1] * (matches["end"].max(initial=0) + 1)
    starts = clock + matches["start"][order]
    ends = clock + np.maximum(matches["end"], matches["start"] + 1e-3)[order]
    following = np.arange(len(order)) + 1
    overlapped = np.maximum(np.searchsorted(starts, ends - 1e-5) - following, 0)
    pairs = np.sort([order.repeat(overlapped), order[ranges(following, overlapped)]], 0)
    better, worse = pairs[:, ~matches["pinned"][pairs[1]]]
    kept = np.ones(len(matches), bool)
    while len(worse):  # each round settles those that no undecided match outranks
        undecided = np.isin(better, worse)
        kept[worse[~undecided]] = False
        still_open = kept[better] & kept[worse]
        better, worse = better[still_open], worse[still_open]
    return matches[kept]
