"""The scorer for one person's pose, whether a query or a classifier says what is wanted."""

from collections.abc import Callable

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.engine import Round, Scope
from posesearch.query.ranking import MATCH, rank
from posesearch.query.spec import SearchOptions

BLOCK_VALUES = 220_000  # frames times dimensions that are described at a time; they stay in the cache
PIECES_A_HIT = 2  # candidates in the first round
KEYS_A_PIECE = 14  # key poses that are looked up for each candidate piece


def frame_scores(tracks: Tracks, descriptor: Descriptor, probe: Probe) -> tuple[Floats, Flags]:
    """Return the raw score of every frame, and whether it is that of the mirror image."""
    step = max(BLOCK_VALUES // probe.weights.shape[1], 64)
    blocks = [
        probe(descriptor.describe(tracks.poses(slice(start, start + step))))
        for start in range(0, len(tracks), step)
    ]
    raw, mirrored = map(np.concatenate, zip(*blocks, strict=True))
    return raw, mirrored


class PoseScorer:
    """Scores every frame with a probe. Candidates are the pieces whose key poses the ANN index likes best.

    Args:
        features: For a detector, the (F, D) values that the probe reads in place of the descriptor's.
        wrong: (track id, time) pairs whose moments are left out.
    """

    def __init__(
        self,
        scope: Scope,
        ann_index: AnnIndex,
        descriptor: Descriptor,
        probe: Probe,
        features: Callable[[Tracks], Floats] | None = None,
        wrong: list[tuple[int, float]] | None = None,
    ) -> None:
        self._scope, self._index, self._descriptor, self._probe = scope, ann_index, descriptor, probe
        self._features, self._wrong = features, wrong or []
        self.ann_index = None if features else ann_index
        self.needs_pixels = descriptor.needs_pixels
        self._scored: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # frame scores by piece
        self._candidates: tuple[Ints, Floats] = np.zeros(0, int), np.zeros(0)
        self._looked_up = 0  # key poses

    def rank(self, tracks: Tracks) -> np.ndarray:
        """See `Scorer.rank`."""
        if self._features:
            return self._ranked(tracks, *self._probe(self._features(tracks)))
        return self._ranked(tracks, *frame_scores(tracks, self._descriptor, self._probe))

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        # Rough scores predict the default top-k mean, and are rougher for a query of few dimensions.
        usual = (
            self._scope.options.top_k == SearchOptions.top_k and np.mean(self._probe.weights[0] != 0) > 0.3
        )
        return (PIECES_A_HIT * top + 10) * (1 if usual else 3)

    def rank_candidates(self, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`. The bound allows for the most that a rough score was too low."""
        pieces, rough = self._best_pieces(count + 1)
        matches = self._whole_matches(pieces[:count], top)
        if len(pieces) <= count:
            return Round(matches, 0.0)
        drawn = matches[np.isin(matches["piece"], pieces[:count])]
        order = np.argsort(pieces)
        predicted = rough[order[np.searchsorted(pieces, drawn["piece"], sorter=order)]]
        underestimate = (drawn["raw"] - predicted).max(initial=-np.inf)
        return Round(matches, float(self._probe.unit(rough[count] + underestimate)))

    def _best_pieces(self, count: int) -> tuple[Ints, Floats]:
        """Return at least `count` pieces, if there are so many, and their best rough scores, falling."""
        while len(self._candidates[0]) < count and self._looked_up < self._index.size:
            self._looked_up = max(KEYS_A_PIECE * count, 4 * self._looked_up)
            pieces, _, scores = self._index.candidates(self._probe, self._looked_up)
            firsts = np.sort(np.unique(pieces, return_index=True)[1])
            self._candidates = pieces[firsts], scores[firsts]
        return self._candidates

    def _ranked(self, tracks: Tracks, raw: Floats, mirrored: Flags) -> np.ndarray:
        options = self._scope.options
        matches = rank(tracks, raw, self._probe.unit, mirrored, options.per, options.top_k)
        for track, time in self._wrong:
            matches = matches[
                (matches["track"] != track) | (matches["start"] > time) | (matches["end"] < time)
            ]
        return matches

    def _whole_matches(self, ids: Ints, top: int) -> np.ndarray:
        """Rank these pieces and all scored before, and the further ones that the best hits reach into."""
        stored, reach = self._scope.tracks, 0.0
        while True:
            tracks = stored.load(np.union1d(ids, np.fromiter(self._scored, int)), self.needs_pixels)
            if not len(tracks):
                return np.zeros(0, MATCH)
            matches = self._scope.select(self._ranked(tracks, *self._cached_scores(tracks)))
            short = matches[:top][matches["cut_short"][:top]]
            if not len(short):
                return matches
            reach = 2 * reach + 1
            near = stored.during(short["file"], short["start"] - reach, short["end"] + reach)[:, 1]
            ids = np.intersect1d(near, stored.of_tracks(short["track"]))
            if np.isin(ids, tracks.pieces["id"]).all():
                return matches

    def _cached_scores(self, tracks: Tracks) -> tuple[Floats, Flags]:
        new = ~np.isin(tracks.pieces["id"], np.fromiter(self._scored, int))
        if new.any():
            fresh = tracks.only(new)
            columns = frame_scores(fresh, self._descriptor, self._probe)
            raw, mirrored = (np.split(column, fresh.first_frames[1:]) for column in columns)
            self._scored.update(
                zip(fresh.pieces["id"].tolist(), zip(raw, mirrored, strict=True), strict=True)
            )
        raws, flags = zip(*(self._scored[piece] for piece in tracks.pieces["id"].tolist()), strict=True)
        return np.concatenate(raws), np.concatenate(flags)
