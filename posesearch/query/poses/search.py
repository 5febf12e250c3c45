"""The scorer for one person's pose, whether a query or a classifier says what is wanted."""

from collections.abc import Iterator

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.cooccurrence import continuations
from posesearch.db.store import Store
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import PIECE_FIELDS, Tracks
from posesearch.query.array_lookups import firsts_of, rows_of
from posesearch.query.engine import Round, Scope
from posesearch.query.poses.frame_scores import FrameScorer
from posesearch.query.ranking import MATCH, by_score, rank
from posesearch.query.ranking.track_linking import HANDOVER, LONGEST_GAP
from posesearch.query.spec import SearchOptions

PIECES_A_HIT = 2  # candidates in the first round
KEYS_A_PIECE, MAX_KEYS_A_PIECE = 30, 800  # key poses that are looked up for each candidate piece
LOOKUP_GROWTH = 4
MAX_DEEP_SHARE = 0.05  # of the best pieces may lie in the second half of a lookup


class PoseScorer:
    """Scores every frame of a track. Candidates are the pieces whose key poses the ANN index likes best."""

    def __init__(self, store: Store, scope: Scope, ann_index: AnnIndex, frames: FrameScorer) -> None:
        self._store, self._scope, self.frames = store, scope, frames
        self.ann_index = None if frames.features else ann_index
        self.needs_pixels = frames.descriptor.needs_pixels
        self._candidates: tuple[Ints, Floats] = np.zeros(0, int), np.zeros(0)
        self._looked_up = 0  # key poses
        self._pieces, self._matches = np.zeros(0, PIECE_FIELDS), np.zeros(0, MATCH)  # of all rounds so far

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """See `Scorer.batches`."""
        selection = self.prunable(min_score)
        return (
            self._scope.batches(self.needs_pixels)
            if selection is None
            else self.reaching(selection, min_score)
        )

    def prunable(self, min_score: float) -> Selection | None:
        """Return the scope's part of the ANN index, if that can tell which shots never reach a score."""
        options = self._scope.options
        selective = min_score or options.facing or options.size
        if not selective or self.ann_index is None or not self.frames.descriptor.keys_only:
            return None
        return None if self._scope.is_small else self._scope.selection(self.ann_index)

    def reaching(self, selection: Selection, min_score: float) -> Iterator[Tracks]:
        """Yield the shots in which a frame may score so much, or is known to be right."""
        pieces = np.append(selection.reaching(self.frames.probe, min_score), self._pinned())
        return filter(len, self._scope.tracks.shots_with(pieces))

    def _pinned(self) -> Ints:
        """Return the pieces of the scope that hold a moment that is known to be right."""
        return self.frames.pins.right_pieces(self._scope.files) if self.frames.pins else np.zeros(0, int)

    def rank(self, tracks: Tracks) -> np.ndarray:
        """See `Scorer.rank`."""
        return rank(tracks, self.frames(tracks), self._scope.options)

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        # Rough scores predict the default top-k mean, and are rougher for a query of few dimensions.
        usual = self._scope.options.top_k == SearchOptions.top_k
        usual &= bool(np.mean(self.frames.probe.weights[0] != 0) > 0.3)
        return (PIECES_A_HIT * top + 10) * (1 if usual else 3)

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`. The bound allows for the most that a rough score was too low."""
        pieces, rough = self._best_pieces(selection, count + 1, top)
        matches = self._whole_matches(np.union1d(pieces[:count], self._pinned()), top)
        if len(pieces) <= count:
            return Round(matches, 1.0)  # the index has run dry, so everything must be scored
        if self.frames.framing:  # it only lowers scores, so the pose's own is a bound
            return Round(matches, float(self.frames.probe.unit(rough[count])))
        drawn = matches[np.isin(matches["piece"], pieces[:count])]
        underestimate = (drawn["raw"] - rough[rows_of(drawn["piece"], pieces)]).max(
            initial=-np.inf if len(drawn) else 0
        )
        return Round(matches, float(self.frames.probe.unit(rough[count] + underestimate)))

    def _best_pieces(self, selection: Selection, count: int, top: int) -> tuple[Ints, Floats]:
        """Return at least `count` pieces, if there are so many, and their best rough scores, falling.

        The coarse index can hardly tell apart poses that are nearly alike. While some of the best pieces
        turn up only deep in its list, more lie beyond, and the lookup is made longer.
        """
        is_settled = len(self._candidates[0]) >= count
        while not is_settled and self._looked_up < selection.size:
            self._looked_up = max(KEYS_A_PIECE * count, LOOKUP_GROWTH * self._looked_up)
            pieces, scores, depths = selection.candidates(self.frames.probe, self._looked_up)
            firsts = firsts_of(pieces)
            self._candidates = pieces[firsts], scores[firsts]
            is_deep = np.mean(depths[firsts[:top]] > 0.5) > MAX_DEEP_SHARE
            is_settled = len(firsts) >= count and (not is_deep or self._looked_up > MAX_KEYS_A_PIECE * count)
        return self._candidates

    def _whole_matches(self, ids: Ints, top: int) -> np.ndarray:
        """Rank these pieces, and the further ones into which the best hits may run on."""
        reach = LONGEST_GAP
        self._add(ids)
        while True:
            matches = self._scope.select(by_score(self._matches))
            best = matches[:top]
            own = self._pieces[rows_of(best["piece"], self._pieces["id"])]
            open_before = (best["start"] - LONGEST_GAP < own["start"]) & (own["start"] > own["shot_start"])
            open_after = (best["end"] + LONGEST_GAP > own["end"]) & (own["end"] < own["shot_end"])
            if not len(best := best[open_before | open_after]):
                return matches
            spans = best["track"], best["start"] - reach, best["end"] + reach
            if not self._add(continuations(self._store, *spans, HANDOVER)):
                return matches
            reach *= 2

    def _add(self, ids: Ints) -> bool:
        """Rank new pieces together with the known ones of their shots. Return whether any was new."""
        stored = self._scope.tracks
        tracks = stored.load(np.setdiff1d(ids, self._pieces["id"]), self.needs_pixels)
        if not len(tracks):
            return False
        shots = tracks.pieces["shot"]
        again = np.isin(self._pieces["shot"], shots)
        if again.any():
            tracks = stored.load(np.append(tracks.pieces["id"], self._pieces["id"][again]), self.needs_pixels)
        self._pieces = np.append(self._pieces[~again], tracks.pieces)
        self._matches = np.append(self._matches[~np.isin(self._matches["shot"], shots)], self.rank(tracks))
        return True
