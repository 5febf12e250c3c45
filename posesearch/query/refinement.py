"""Scoring the candidates for a movement or a pair exactly, round by round, with a bound on the rest."""

from collections.abc import Callable

import numpy as np

from posesearch.db.cooccurrence import continuations
from posesearch.db.store import Store
from posesearch.pose.poses import Ints
from posesearch.query.engine import Round, Scope
from posesearch.query.ranking import MATCH, by_score
from posesearch.query.ranking.track_linking import HANDOVER

# A range of time in one track that may hold a hit, with its rough score. A pair has one for each person.
CANDIDATE = np.dtype([("track", "i8"), ("shot", "i8"), ("start", "f8"), ("end", "f8"), ("rough", "f8")])
NO_CANDIDATES = np.zeros(0, CANDIDATE)
JUDGED_HITS = 20  # the best so many hits tell how far a rough score may be too low
SAFETY = 0.005  # for one that is lower still; without it, synthetic crowds lose 1% of their top 20


class Refinement:
    """The candidates of all rounds so far, and their exact matches.

    Args:
        store: The library.
        scope: What is searched.
        rank: Gives the `MATCH` records of some piece ids, given the `CANDIDATE` records that lie in them.
        seeds: `CANDIDATE` records that join the first round.
    """

    def __init__(
        self,
        store: Store,
        scope: Scope,
        rank: Callable[[Ints, np.ndarray], np.ndarray],
        seeds: np.ndarray = NO_CANDIDATES,
    ) -> None:
        self._store, self._scope, self._rank = store, scope, rank
        self._seeds, self._candidates, self._matches = seeds, NO_CANDIDATES, np.zeros(0, MATCH)

    def add(self, new: np.ndarray, next_rough: float | None) -> Round:
        """Score more candidates, together with the earlier ones of their shots.

        Args:
            new: `CANDIDATE` records.
            next_rough: The best rough score of all that remain: -inf if none does, and None if unknown.

        Returns:
            The matches of all rounds. The bound is `next_rough`, plus the most by which a rough score was
            too low among the best hits, plus `SAFETY`.
        """
        new, self._seeds = np.append(self._seeds, new), NO_CANDIDATES
        self._candidates = np.append(self._candidates, new)
        affected = self._candidates[np.isin(self._candidates["shot"], new["shot"])]
        found = [self._matches[~np.isin(self._matches["shot"], new["shot"])]]
        if len(affected):
            pieces = continuations(
                self._store, affected["track"], affected["start"], affected["end"], HANDOVER
            )
            found.append(self._rank(pieces, affected))
        self._matches = by_score(np.concatenate(found))
        matches = self._scope.select(self._matches)
        if next_rough is None:
            return Round(matches, 1.0)
        return Round(matches, next_rough + self._underestimate(matches[:JUDGED_HITS]) + SAFETY)

    def _underestimate(self, matches: np.ndarray) -> float:
        """Return the most by which any of some matches outscores the best candidate that holds it."""
        if not len(matches):
            return 1.0
        candidates, times = self._candidates, matches["time"][:, None]
        holds = (candidates["shot"] == matches["shot"][:, None]) & (candidates["start"] <= times)
        holds &= times <= candidates["end"]
        rough = np.where(holds, candidates["rough"], candidates["rough"].min()).max(1)
        return float((matches["score"] - rough).max())
