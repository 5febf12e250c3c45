"""Candidates for a pair: the people on screen together whose rough scores for the two roles are best."""

from collections.abc import Callable

import numpy as np

from posesearch.db.ann.selection import Selection
from posesearch.db.ann.shards import Block
from posesearch.db.cooccurrence import companions, spans
from posesearch.db.store import Store
from posesearch.pose.poses import Floats, Ints
from posesearch.query.array_lookups import by_group, firsts_of, rows_of
from posesearch.query.engine import in_parallel
from posesearch.query.refinement import CANDIDATE

PAIRS_A_HIT = 10  # candidates in the first round


class PairCandidates:
    """Hands out pairs of pieces, best first, by Fagin's threshold algorithm.

    The best pair is seldom among the best for either role alone, so every piece gets a rough score.
    Only the best pieces for either role have their companions looked up. Any other pair is worse than the
    last of those in both roles, which bounds its score.

    Args:
        store: The library.
        selection: The pieces that are searched.
        score: Gives the (2, P) best rough score of a block's pieces in the first role and in the second.
        combine: A pair's score from those of its two roles. It rises with either.
        margin: Seconds before and after a pair's pieces that their hits may need.
    """

    def __init__(
        self,
        store: Store,
        selection: Selection,
        score: Callable[[Block], Floats],
        combine: Callable[[Floats, Floats], Floats],
        margin: float,
    ) -> None:
        self._store, self._combine, self._margin = store, combine, margin
        scored = in_parallel(lambda block: (block.pieces, score(block)), selection.blocks())
        self._pieces, self._scores = (np.concatenate(each, -1) for each in zip(*scored, strict=True))
        self._ranked = np.argsort(-self._scores, axis=1)
        self._depth = self._drawn = 0  # pieces of each role that were looked up; pairs that were handed out
        self._pairs, self._rough = np.zeros((0, 2), int), np.zeros(0)  # rows in `pieces`, and falling scores

    def more(self, count: int) -> tuple[np.ndarray, float]:
        """Return the `CANDIDATE` records that bring the pairs drawn to `count`, and the next rough score."""
        while self._depth < len(self._pieces) and np.count_nonzero(self._rough > self._threshold()) <= count:
            self._look_up(max(2 * self._depth, 2 * count))
        new, self._drawn = slice(self._drawn, count), count
        candidates = self._records(self._pieces[self._pairs[new]], self._rough[new])
        return candidates, float(self._rough[count]) if count < len(self._rough) else -np.inf

    def _threshold(self) -> float:
        """Return the most that a pair can score of which neither piece has been looked up."""
        first, second = np.take_along_axis(self._scores, self._ranked[:, self._depth, None], 1)
        return float(self._combine(first, second)[0])

    def _look_up(self, depth: int) -> None:
        """Add the pairs of the best so many pieces for either role."""
        ids = companions(self._store, self._pieces[np.unique(self._ranked[:, self._depth : depth])])
        ids = ids.reshape(-1, 2)
        found = np.sort(rows_of(ids[np.isin(ids[:, 1], self._pieces)], self._pieces), axis=1)
        pairs = np.concatenate([self._pairs, found])
        pairs = pairs[firsts_of(by_group(*pairs.T))]
        one, other = self._scores[:, pairs[:, 0]], self._scores[:, pairs[:, 1]]
        rough = np.maximum(self._combine(one[0], other[1]), self._combine(other[0], one[1]))
        order = np.argsort(-rough, kind="stable")
        self._pairs, self._rough, self._depth = pairs[order], rough[order], depth

    def _records(self, pairs: Ints, rough: Floats) -> np.ndarray:
        """Return two `CANDIDATE` records for each of (N, 2) pairs of piece ids, for the time they share."""
        known = spans(self._store, np.unique(pairs))
        there = np.isin(pairs, known["id"]).all(1)  # a file may have been removed meanwhile
        both = known[rows_of(pairs[there], known["id"])]
        records = np.zeros(both.shape, CANDIDATE)
        records["track"], records["shot"], records["rough"] = both["track"], both["shot"], rough[there, None]
        records["start"] = both["start"].max(1, keepdims=True) - self._margin
        records["end"] = both["end"].min(1, keepdims=True) + self._margin
        return records.ravel()
