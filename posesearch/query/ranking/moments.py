"""Dividing tracks into moments: the stretches in which one person holds the pose without a break."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.ranking.peaks import argmax_in, fill_dips, owners, peaks
from posesearch.query.ranking.track_linking import LONGEST_GAP, chains

EXCLUDED = -1.0  # the level of a frame that may be no part of a hit
NEAR_PEAK = 0.08  # a moment lasts while the score stays this close to its peak, or to the threshold
BRIEF_DIP = 0.28  # seconds; a shorter dip of any depth is an estimator's flicker
# A longer dip breaks a stance once its depth times its seconds passes this: a second at 0.12 below, say.
# Frames in which the limbs cannot be seen say nothing, and count for nothing.
BREAK = 0.12


@dataclass(frozen=True)
class Moments:
    """Frames of `Tracks`: each moment's first, last and best. The last may lie in a later track."""

    first: Ints
    last: Ints
    best: Ints

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.first[rows], self.last[rows], self.best[rows])


def runs(tracks: Tracks, whole: bool = False) -> tuple[Ints, Ints]:
    """Return the start and stop frames of each unbroken stretch of a track; if `whole`, of each track."""
    earlier, later = tracks.pieces[:-1], tracks.pieces[1:]
    new = (earlier["track"] != later["track"]) | (not whole) & (earlier["end"] != later["start"])
    starts = tracks.first_frames[np.append(True, new)]
    return starts, np.append(starts[1:], len(tracks))


def find_moments(tracks: Tracks, levels: Floats, evidence: Floats, threshold: float) -> Moments:
    """Return the moments of some tracks.

    Args:
        tracks: The tracks.
        levels: (F,) each frame's score, or `EXCLUDED`.
        evidence: (F,) how far a low score shows that the pose is not held: 0 where the limbs cannot be
            seen, 1 as a rule, and infinite where the user said so.
        threshold: The score from which the pose counts as held. Ups and downs above it split no moment.
    """
    starts, stops = runs(tracks)
    steady = fill_dips(levels, starts, stops, tracks.pieces["rate"][tracks.piece_of] * BRIEF_DIP)
    steady[np.isinf(evidence)] = EXCLUDED
    tops, firsts, stops = peaks(np.minimum(steady, threshold), starts, stops, NEAR_PEAK)
    firsts, stops = firsts[steady[tops] > EXCLUDED], stops[steady[tops] > EXCLUDED]
    if not len(firsts):
        return Moments(firsts, firsts, firsts)
    best = argmax_in(levels, firsts, stops)
    floors = np.minimum(np.minimum(levels[best], 1) - NEAR_PEAK, threshold)
    moments = Moments(*_trimmed(steady, firsts, stops, floors), best)
    return _Linker(tracks, levels, evidence, threshold).one_for_each_stance(moments)


def _trimmed(levels: Floats, firsts: Ints, stops: Ints, floors: Floats) -> tuple[Ints, Ints]:
    """Return the first and the last frame of each range that reaches its floor."""
    frames, owner = ranges(firsts, stops - firsts), owners(stops - firsts)
    high = levels[frames] >= floors[owner]
    frames, owner, each = frames[high], owner[high], np.arange(len(firsts))
    return frames[np.searchsorted(owner, each)], frames[np.searchsorted(owner, each, "right") - 1]


class _Linker:
    """Joins the moments that are parts of one stance, across weak dips, hidden limbs and lost tracks."""

    def __init__(self, tracks: Tracks, levels: Floats, evidence: Floats, threshold: float) -> None:
        self._tracks, self._levels, self._evidence, self._threshold = tracks, levels, evidence, threshold
        self._chain = chains(tracks)
        self._starts, self._stops = runs(tracks, whole=True)

    def one_for_each_stance(self, moments: Moments) -> Moments:
        """Merge linked moments that reach the threshold, and drop weaker ones that are linked to a better."""
        tracks, levels = self._tracks, self._levels
        chain = self._chain[tracks.piece_of[moments.best]]
        order = np.lexsort((tracks.times[moments.first], chain))
        moments, chain = moments[order], chain[order]
        held = np.flatnonzero(levels[moments.best] >= self._threshold)
        kept = np.ones(len(chain), bool)
        linked = self._linked(moments[held], chain[held])
        heads, tails = np.flatnonzero(np.append(True, ~linked)), np.flatnonzero(np.append(~linked, True))
        if linked.any():
            first, last = held[heads], held[tails]
            moments.best[first] = moments.best[held][argmax_in(levels[moments.best[held]], heads, tails + 1)]
            moments.last[first] = moments.last[last]
            kept[ranges(first + 1, last - first)] = False
            moments, chain = moments[kept], chain[kept]
        peak, linked = levels[moments.best], self._linked(moments, chain)
        lower = np.append(linked & (peak[:-1] < peak[1:]), False) | np.append(
            False, linked & (peak[1:] <= peak[:-1])
        )
        return moments[~lower | (peak >= self._threshold)]

    def _linked(self, moments: Moments, chain: Ints) -> np.ndarray:
        """Return whether each moment but the last runs on into the next without a break."""
        tracks = self._tracks
        gaps = tracks.times[moments.first[1:]] - tracks.ends[moments.last[:-1]]
        linked = (chain[1:] == chain[:-1]) & (gaps <= LONGEST_GAP)
        near = np.flatnonzero(linked)
        if not len(near):
            return linked
        after, before = moments.last[near] + 1, moments.first[near + 1]
        # The frames between them: the rest of the earlier one's track and the start of the later one's.
        own, other = (np.searchsorted(self._starts, frames, "right") - 1 for frames in (after - 1, before))
        firsts = np.append(after, np.where(own == other, before, self._starts[other]))
        counts = np.append(np.where(own == other, before, self._stops[own]), before) - firsts
        frames, pair = ranges(firsts, counts), owners(counts) % len(near)
        peak = np.minimum(self._levels[moments.best], self._threshold)
        depth = np.maximum(np.minimum(peak[near], peak[near + 1])[pair] - self._levels[frames], 0)
        cost = depth * (tracks.ends - tracks.times)[frames] * self._evidence[frames]
        linked[near] = np.bincount(pair, cost, len(near)) <= BREAK
        return linked
