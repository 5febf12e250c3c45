"""Lookups in the part of an ANN index that a search may see: some films, or people seen a certain way."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from posesearch.db.ann.shards import Block, Shard
from posesearch.pose.descriptors import Probe
from posesearch.pose.poses import Flags, Floats, Ints

OVERSAMPLING = 2  # times its share of the candidates is drawn from each shard
THREADED_FROM = 2_000_000  # key poses

_threads = ThreadPoolExecutor(os.cpu_count())  # none starts until a library has millions of poses


class Part(NamedTuple):
    """A shard, which of its pieces are chosen, and how many key poses those have."""

    shard: Shard
    chosen: Flags
    size: int


@dataclass(frozen=True)
class Selection:
    """Some of the pieces of an ANN index."""

    parts: list[Part]

    @cached_property
    def size(self) -> int:
        """The number of key poses."""
        return sum(part.size for part in self.parts)

    def _each(self, lookup: Callable[[Part], Any]) -> Iterable[Any]:
        return (_threads.map if self.size > THREADED_FROM else map)(lookup, self.parts)

    def candidates(self, probe: Probe, count: int) -> tuple[Ints, Floats, Floats]:
        """Return about the best `count` key poses as `Shard.search` does, with the best first."""

        def best_of(part: Part) -> tuple[Ints, Floats, Floats]:
            share = min(1, OVERSAMPLING * part.size / self.size)
            return part.shard.search(probe, int(count * share) + 30, part.chosen)

        pieces, scores, depths = map(np.concatenate, zip(*self._each(best_of), strict=True))
        best = np.argsort(-scores)[:count]
        return pieces[best], scores[best], depths[best]

    def around(self, anchors: Floats, count: int, reach: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Find about the best `count` key poses for each anchor, and (A, 2) `reach` more before and after.

        `anchors` is (A, forms, D), and the best form counts. Returns the key poses' pieces and their rows
        in those, each once and in order, and their rough (Q, N) inner products with (Q, D) `weights`.
        """

        def around_in(part: Part) -> tuple[Ints, Ints, Floats]:
            return part.shard.around(anchors, -(-count * part.size // self.size), reach, weights, part.chosen)

        pieces, rows, values = (np.concatenate(each, -1) for each in zip(*self._each(around_in), strict=True))
        return pieces, rows, values

    def blocks(self) -> Iterator[Block]:
        """Yield all of its pieces, a few at a time."""
        for shard, chosen, size in self.parts:
            if size:
                yield from shard.blocks(chosen)

    def reaching(self, probe: Probe, min_score: float) -> Ints:
        """Return every piece in which a key pose scores at least `min_score`, and few others."""
        found = (shard.reaching(probe, min_score, chosen) for shard, chosen, _ in self.parts)
        return np.concatenate([np.zeros(0, int), *found])

    def seconds_by_file(self, wanted: Callable[[Ints], Flags], without: Ints) -> dict[int, float]:
        """Add up the time of the frames whose `pose.flags` are wanted, but for those of some pieces."""
        totals: dict[int, float] = {}
        for shard, chosen, _ in self.parts:
            summaries = shard.summaries
            seconds = summaries.sum_over_views(summaries.view_seconds * wanted(summaries.view_flags))
            files, owner = np.unique(summaries.files, return_inverse=True)
            sums = np.bincount(owner, seconds * (chosen & ~np.isin(summaries.pieces, without)))
            totals |= {
                file: totals.get(file, 0) + more
                for file, more in zip(files.tolist(), sums.tolist(), strict=True)
            }
        return totals
