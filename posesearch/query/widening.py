"""What the searches for movements and for pairs share: ever more candidates, until there are enough hits."""

from abc import ABC, abstractmethod

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.cooccurrence import companions
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.engine import Wanted
from posesearch.query.ranking import MATCH, by_score

EXACT_KEYS = 10_000  # key poses, about twenty minutes of TV, up to which everything is scored
PLACES_A_HIT = 11  # candidates in the first round
KEYS_A_PLACE = 60  # key poses that can be scored exactly in the time that a candidate takes


class Widening(ABC):
    appearance = False  # whether tracks are loaded with it

    def __init__(self, store: Store, vectors: AnnIndex, wanted: Wanted) -> None:
        self.store, self.tracks, self.vectors, self.wanted = store, StoredTracks(store), vectors, wanted
        self._chosen = None if wanted.files is None else self.tracks.sizes(wanted.files)

    @abstractmethod
    def ranked(self, tracks: Tracks) -> np.ndarray:
        """`MATCH` records, best first, with scores from 0 to 1."""

    @abstractmethod
    def from_candidates(self, count: int) -> np.ndarray:
        """The same for the `count` most promising places in the library."""

    def run(self) -> np.ndarray:
        matches = self._enough()[: self.wanted.top]
        return matches[matches["score"] >= (self.wanted.min_score or 0)]

    def _enough(self) -> np.ndarray:
        if (top := self.wanted.most(self.tracks)) is not None and (keys := self._keys()) > EXACT_KEYS:
            # Candidates come from all films, so a search of a few must draw more.
            count = (PLACES_A_HIT * top + 60) * self.vectors.size // keys
            while count * KEYS_A_PLACE < keys:
                if len(matches := self.wanted.among(self.from_candidates(count))) >= top:
                    return matches
                count *= 4
        batches = self.tracks.batches(self.wanted.files, self.appearance)
        found = [self.ranked(tracks) for tracks in batches if len(tracks)]
        return self.wanted.among(by_score(np.concatenate([np.zeros(0, MATCH), *found])))

    def _keys(self) -> int:
        """How many key poses are searched. The vector files are built only if that may be many."""
        chosen = None if self._chosen is None else int(self._chosen[:, 1].sum())
        if chosen is None or chosen > EXACT_KEYS:
            self.vectors.refresh()
        return self.vectors.size if chosen is None else chosen

    def allowed(self, pieces: Ints) -> Flags:
        """Whether each piece is of a film that is searched."""
        return np.ones(len(pieces), bool) if self._chosen is None else np.isin(pieces, self._chosen[:, 0])

    def best_couples(self, leads: list[tuple[Ints, Floats]], count: int) -> Ints:
        """(count, 2) ids of pieces that share frames, from candidates and falling scores for either part.

        A piece that is no candidate for a part is taken to score as the last that is.
        """
        ids = np.unique(np.concatenate([pieces for pieces, _ in leads]))
        couples = companions(self.store, ids[self.allowed(ids)])
        couples = np.unique(np.concatenate([couples, couples[:, ::-1]]), axis=0)
        total = np.zeros(len(couples))
        for (pieces, scores), column in zip(leads, couples.T, strict=True):
            if len(pieces):
                known, firsts = np.unique(pieces, return_index=True)
                at = np.searchsorted(known, column).clip(max=len(known) - 1)
                total += np.where(known[at] == column, scores[firsts[at]], scores[-1])
        return couples[np.argsort(-total, kind="stable")[:count]]
