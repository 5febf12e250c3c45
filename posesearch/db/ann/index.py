"""FAISS files over the key poses: a cache in shards, kept in step with the SQLite file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from posesearch.db.ann.shards import Shard
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.descriptors import Descriptor, Probe, load_descriptor
from posesearch.pose.poses import Flags, Floats, Ints

FULL_SHARD = 1_000_000  # key poses
MAX_SMALL_SHARDS = 8
OVERSAMPLING = 2  # times its share of the candidates is drawn from each shard
MAX_TOUCHED = 12_000  # vectors read between unmappings: each keeps 64 kB resident, which adds up to gigabytes
MAX_REMOVED = 0.25  # of a shard's key poses may belong to removed files before it is built again

_threads = ThreadPoolExecutor(os.cpu_count())  # none starts until a library has millions of poses


def cache_folder(store: Store) -> Path:
    """Return the folder beside a library that holds whatever can be built again."""
    return store.path.with_name(store.path.name + ".cache")


def _among(ids: Ints, others: Ints) -> Flags:
    return np.isin(ids, others, assume_unique=True)


class AnnIndex:
    """One descriptor's vectors. New poses go to a new shard, and small shards are merged now and then."""

    def __init__(self, store: Store, name: str, descriptor: Descriptor | None = None) -> None:
        self._store, self._tracks = store, StoredTracks(store)
        self._descriptor = descriptor or load_descriptor(name)
        self._folder = cache_folder(store) / f"{name}-v{self._descriptor.version}"
        self._shards: dict[str, Shard] = {}
        self._revision: object = None
        self._touched = 0  # about how many 8-bit vectors have been read
        self.size = 0  # key poses

    def refresh(self) -> None:
        """Cover every stored piece exactly once, building as little as possible."""
        revision = self._store.revision
        touched = [name for name, shard in self._shards.items() if not shard.is_untouched()]
        for name in touched:
            del self._shards[name]
        if revision == self._revision and not touched:
            return
        sizes = self._tracks.sizes()
        if self._descriptor.needs_pixels:
            sizes = sizes[~np.isin(sizes[:, 0], self._tracks.without_appearance()[:, 1])]
        sizes = sizes[np.argsort(sizes[:, 0])]
        kept = self._usable(sizes[:, 0])
        small = [shard for shard in kept if shard.size < FULL_SHARD / 2]
        if len(small) > MAX_SMALL_SHARDS:
            merged = sorted(small, key=lambda shard: shard.size)[: MAX_SMALL_SHARDS // 2 + 1]
            kept = [shard for shard in kept if shard not in merged]
        missing = sizes
        for shard in kept:
            missing = missing[~_among(missing[:, 0], shard.pieces)]
        shard_of = np.cumsum(missing[:, 1]) // FULL_SHARD
        for number in np.unique(shard_of):
            kept.append(
                Shard.build(self._folder, self._tracks, self._descriptor, missing[shard_of == number])
            )
        replaced, self._shards = self._shards, {shard.name: shard for shard in kept}
        for name in replaced.keys() - self._shards.keys():
            Shard.delete(self._folder, name)
        Shard.sweep(self._folder)
        self._revision, self.size = revision, int(sizes[:, 1].sum())

    def _usable(self, live: Ints) -> list[Shard]:
        """Return the shards on disk that are whole, and mostly of `live` pieces that no larger one holds."""
        known, self._shards = self._shards, {}
        for name in Shard.names(self._folder):
            if shard := known.get(name) or Shard.open(self._folder, name):
                self._shards[name] = shard
            else:
                Shard.delete(self._folder, name)
        usable = []
        for shard in sorted(self._shards.values(), key=lambda shard: (-shard.size, shard.name)):
            alive = _among(shard.pieces, live)
            if shard.keys[alive].sum() > (1 - MAX_REMOVED) * shard.size:
                usable.append(shard)
                live = live[~_among(live, shard.pieces)]
        return usable

    def candidates(self, probe: Probe, count: int) -> tuple[Ints, Ints, Floats]:
        """Return about the best `count` key poses: their pieces, rows in those, and falling rough scores.

        Some may belong to pieces that have been removed since.
        """
        self.refresh()
        shards = list(self._shards.values())
        self._touched += 2 * OVERSAMPLING * count
        if self._touched > MAX_TOUCHED and self.size > 3 * FULL_SHARD:
            self._touched = 0
            for shard in shards:
                shard.unmap()
        if not shards:
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)

        def part(shard: Shard) -> tuple[Ints, Ints, Floats]:
            return shard.search(probe, int(count * min(1, OVERSAMPLING * shard.size / self.size)) + 30)

        found = _threads.map(part, shards) if self.size > 2 * FULL_SHARD else map(part, shards)
        pieces, rows, scores = map(np.concatenate, zip(*found, strict=True))
        best = np.argsort(-scores, kind="stable")[:count]
        return pieces[best], rows[best], scores[best]

    def around(self, anchors: Floats, count: int, reach: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Find about the best `count` key poses for each anchor, and (A, 2) `reach` more before and after.

        `anchors` is (A, forms, D), and the best form counts. Returns the key poses' pieces and their rows
        in those, each once and in order, and their rough (Q, N) inner products with (Q, D) `weights`.
        """
        self.refresh()
        found = [
            shard.around(anchors, -(-count * shard.size // self.size), reach, weights)
            for shard in self._shards.values()
        ]
        pieces, rows, values = (np.concatenate(column, -1) for column in zip(*found, strict=True))
        return pieces, rows, values
