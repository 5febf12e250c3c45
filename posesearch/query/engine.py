"""The search driver for every kind of query: draw candidates, score them exactly, and know when to stop."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.tracks import StoredTracks
from posesearch.pose.tracks import Tracks
from posesearch.query.ranking import MATCH, by_score
from posesearch.query.spec import SearchOptions

EXACT_KEYS = 5000  # key poses, about ten minutes of TV, up to which everything is scored
KEYS_A_CANDIDATE = 20  # key poses that can be scored exactly in the time that one candidate takes
GROWTH = 1.5  # of the number of candidates from round to round, once there are enough hits; else its square
TIE = 0.0005  # scores this close count as equal
THREADS = min(os.cpu_count() or 1, 3)  # more would only wait for Python's global lock

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_pools = ThreadpoolController()


@dataclass(frozen=True)
class Scope:
    """The part of a library that is searched: all files or those with these ids, less one shot."""

    tracks: StoredTracks
    options: SearchOptions
    files: list[int] | None = None
    without_shot: int | None = None

    @property
    def is_small(self) -> bool:
        """Whether scoring all of it is as quick as using an ANN index."""
        return not self.tracks.holds_more_than(EXACT_KEYS, self.files)

    def selection(self, ann_index: AnnIndex) -> Selection:
        """Return the part of an ANN index in which its hits can lie."""
        return ann_index.select(self.files, (self.options.facing, self.options.size))

    def batches(self, appearance: bool) -> Iterator[Tracks]:
        """Yield all of its tracks, a few whole shots at a time."""
        return filter(len, self.tracks.batches(self.files, appearance))

    def most_hits(self) -> int | None:
        """Return `top`, or as many as the limit for each film allows: seeking more would read everything."""
        top, per_film = self.options.top, self.options.per_film
        if top is None or per_film is None:
            return top
        files = self.tracks.peopled_files()
        count = len(files if self.files is None else np.intersect1d(files, self.files))
        return min(top, per_film * max(count, 1))

    def select(self, matches: np.ndarray) -> np.ndarray:
        """Return those of some ranked matches that lie in the scope and within the limit for each film."""
        matches = matches[matches["shot"] != (self.without_shot or 0)]
        if self.files is not None:
            matches = matches[np.isin(matches["file"], self.files)]
        if self.options.per_film is not None:
            order = np.argsort(matches["file"], kind="stable")
            files = matches["file"][order]
            rank_in_file = np.arange(len(order)) - np.searchsorted(files, files)
            matches = matches[np.sort(order[rank_in_file < self.options.per_film])]
        return matches


class Round(NamedTuple):
    """The outcome of scoring some candidates exactly."""

    matches: np.ndarray  # `MATCH` records in the scope, best first
    bound: float  # the best score that is expected of the candidates that were not drawn


class Scorer(Protocol):
    """The interface through which the search driver draws and scores one kind of query."""

    @property
    def ann_index(self) -> AnnIndex | None:
        """The index that suggests candidates, or None if none can."""

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """Yield whole shots of the scope: all, or at least those that hold a hit with such a score."""

    def rank(self, tracks: Tracks) -> np.ndarray:
        """Return the `MATCH` records of some whole shots, best first, with scores from 0 to 1."""

    def first_round(self, top: int) -> int:
        """Return how many candidates usually hold the best `top` hits."""

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """Score the `count` most promising places of the selection exactly."""


@_pools.wrap(limits=1, user_api="blas")  # the products are small, and idle threads spin against the rest
def best_matches(scorer: Scorer, scope: Scope) -> np.ndarray:
    """Return the `MATCH` records that the options ask for, best first."""
    top = scope.most_hits()
    matches = None if top is None else _from_candidates(scorer, scope, top)
    if matches is None:
        matches = _exhaustive(scorer, scope)
    matches = matches[:top]
    return matches[matches["score"] >= (scope.options.min_score or 0)]


def _exhaustive(scorer: Scorer, scope: Scope) -> np.ndarray:
    found = list(in_parallel(scorer.rank, scorer.batches(scope.options.min_score or 0)))
    return scope.select(by_score(np.concatenate([np.zeros(0, MATCH), *found])))


def _from_candidates(scorer: Scorer, scope: Scope, top: int) -> np.ndarray | None:
    """Score ever more candidates until the rest could not be expected to enter the list.

    Returns None where scoring everything is as quick.
    """
    if scorer.ann_index is None or scope.is_small:
        return None
    selection, count = scope.selection(scorer.ann_index), scorer.first_round(top)
    while count * KEYS_A_CANDIDATE < selection.size:
        matches, bound = scorer.rank_candidates(selection, count, top)
        enough = len(matches) >= top
        if bound < (scope.options.min_score or 0) or (enough and bound <= matches["score"][top - 1] + TIE):
            return matches
        count = int(count * (GROWTH if enough else GROWTH**2))
    return None


def in_parallel(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """Yield the work's result for each batch, in order. Only a few batches are in memory at a time."""
    running: deque[Future[Result]] = deque()
    with _pools.limit(limits=1, user_api="blas"), ThreadPoolExecutor(THREADS) as threads:
        for batch in batches:
            running.append(threads.submit(work, batch))
            if len(running) > THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
