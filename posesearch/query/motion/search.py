"""The search for a movement: aligning its template with tracks, and choosing among overlapping hits."""

from collections.abc import Iterator

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.store import Store
from posesearch.pose.poses import Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.array_lookups import firsts_of
from posesearch.query.engine import Round, Scope
from posesearch.query.motion.candidates import PersonCandidates, own_candidates, pair_candidates
from posesearch.query.motion.movement import Movement
from posesearch.query.motion.resampling import Windows, resample
from posesearch.query.motion.template import Template
from posesearch.query.pairs.candidates import PAIRS_A_HIT, PairCandidates
from posesearch.query.ranking import by_score, without_simultaneous
from posesearch.query.ranking.framing import Framing
from posesearch.query.refinement import Refinement

MAX_OVERLAP = 0.15  # of its length at either end, a hit may overlap the repetitions before and after it
STRETCHES_A_HIT = 4  # candidates in the first round, for one person's movement


class MotionScorer:
    """Scores stretches of tracks by how they align with a movement. It is an `engine.Scorer`.

    Args:
        store: The library.
        scope: What is searched, with the effective options.
        ann_index: That of the `MotionDescriptor`.
        movement: The query.
        framing: Where in the frame a hit should be, if that matters.
    """

    def __init__(
        self, store: Store, scope: Scope, ann_index: AnnIndex, movement: Movement, framing: Framing | None
    ) -> None:
        self._store, self._scope = store, scope
        self._template = Template(movement.samples, movement.rows, scope.options, framing)
        self.ann_index = ann_index
        self._candidates: PersonCandidates | PairCandidates | None = None
        self._refinement = Refinement(store, scope, self._rank_around, own_candidates(movement))

    def rank(self, tracks: Tracks, windows: Windows | None = None) -> np.ndarray:
        """See `Scorer.rank`. With `windows`, only those times are searched."""
        options = self._scope.options
        matches = by_score(self._template.matches(resample(tracks, windows), everybody=options.top is None))
        if options.per != "moment":
            return matches[firsts_of(matches["shot" if options.per == "shot" else "track"])]
        cores, margins = matches.copy(), MAX_OVERLAP * (matches["end"] - matches["start"])
        cores["start"] += margins
        cores["end"] -= margins
        cores["piece"] = np.arange(len(cores))  # tells which of the matches are kept
        return matches[without_simultaneous(cores)["piece"]]

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """See `Scorer.batches`."""
        return self._scope.batches(appearance=False)

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        return (STRETCHES_A_HIT if self._template.people == 1 else PAIRS_A_HIT) * top + 20

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`."""
        if self._candidates is None and self._template.people == 1:
            self._candidates = PersonCandidates(self._store, selection, self._template)
        elif self._candidates is None:
            everybody = self.ann_index.select(self._scope.files)  # a partner need not meet the conditions
            self._candidates = pair_candidates(self._store, everybody, self._template)
        return self._refinement.add(*self._candidates.more(count))

    def _rank_around(self, pieces: Ints, candidates: np.ndarray) -> np.ndarray:
        windows = Windows(candidates["shot"], candidates["start"], candidates["end"])
        return self.rank(self._scope.tracks.load(pieces), windows)
