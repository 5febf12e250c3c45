"""FAISS files over the key poses: a cache in shards, kept in step with the SQLite file."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from posesearch.db.ann.progress import BuildProgress, log_start, reporting
from posesearch.db.ann.selection import Part, Selection
from posesearch.db.ann.shards import Shard
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.descriptors import Descriptor, load_descriptor
from posesearch.pose.flags import has
from posesearch.pose.poses import Flags, Ints

FULL_SHARD = 1_000_000  # key poses
MAX_SMALL_SHARDS = 8
SEARCHES_MAPPED = 4  # between unmappings: each vector read keeps 64 kB resident, which adds up to gigabytes
MAX_REMOVED = 0.25  # of a shard's key poses may belong to removed files before it is built again


def cache_folder(store: Store) -> Path:
    """Return the folder beside a library that holds whatever can be built again."""
    return store.path.with_name(store.path.name + ".cache")


def _positions(shard: Shard, ids: Ints) -> Ints:
    """Return where each of a shard's pieces is among some sorted ids, or -1."""
    found = np.searchsorted(ids, shard.pieces)
    return np.where(np.append(ids, -1)[found] == shard.pieces, found, -1)


class AnnIndex:
    """One descriptor's vectors. New poses go to a new shard, and small shards are merged now and then.

    Args:
        store: The library.
        name: Of a registered descriptor, or for the one that is given.
        descriptor: What makes the vectors, if it is not registered.
        on_build: Called while a search waits for many key poses to be indexed.
    """

    def __init__(
        self,
        store: Store,
        name: str,
        descriptor: Descriptor | None = None,
        on_build: Callable[[BuildProgress], None] = log_start,
    ) -> None:
        self._name, self._on_build = name, on_build
        self._store, self._tracks = store, StoredTracks(store)
        self._descriptor = descriptor or load_descriptor(name)
        self._folder = cache_folder(store) / f"{name}-v{self._descriptor.version}"
        self._shards: dict[str, Shard] = {}
        self._opening: dict[str, Future[Shard | None]] = {}
        self._revision: object = None
        self._whole = Selection([])  # every piece that is still in the library
        self._searches = 0
        self.size = 0  # key poses

    def open_ahead(self) -> None:
        """Begin to read the large shards in other threads, so that a search that follows waits less."""
        names = {path.name.partition(".")[0] for path in self._folder.glob("*.coarse.faiss")}
        if names := names & set(Shard.names(self._folder)) - self._shards.keys() - self._opening.keys():
            threads = ThreadPoolExecutor(2)
            self._opening |= {name: threads.submit(Shard.open, self._folder, name) for name in names}
            threads.shutdown(wait=False)

    def refresh(self, on_build: Callable[[BuildProgress], None] = lambda progress: None) -> None:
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
        ids = np.ascontiguousarray(sizes[:, 0])
        kept = self._usable(ids)
        small = [shard for shard in kept if shard.size < FULL_SHARD / 2]
        if len(small) > MAX_SMALL_SHARDS:
            merged = sorted(small, key=lambda shard: shard.size)[: MAX_SMALL_SHARDS // 2 + 1]
            kept = [shard for shard in kept if shard not in merged]
        covered = np.zeros(len(sizes) + 1, bool)
        for shard in kept:
            covered[_positions(shard, ids)] = True
        missing = sizes[~covered[:-1]]
        shard_of = np.cumsum(missing[:, 1]) // FULL_SHARD
        with reporting(self._name, int(missing[:, 1].sum()), on_build) as advance:
            for number in np.unique(shard_of):
                own = missing[shard_of == number]
                kept.append(Shard.build(self._folder, self._tracks, self._descriptor, own, advance))
        replaced, self._shards = self._shards, {shard.name: shard for shard in kept}
        for name in replaced.keys() - self._shards.keys():
            Shard.delete(self._folder, name)
        Shard.sweep(self._folder)
        unclaimed, parts = np.append(np.ones(len(ids), bool), False), []
        for shard in kept:  # where two shards hold a piece, the first speaks for it
            positions = _positions(shard, ids)
            parts.append(_part(shard, unclaimed[positions]))
            unclaimed[positions] = False
        self._revision, self._whole, self.size = revision, Selection(parts), int(sizes[:, 1].sum())

    def _usable(self, live: Ints) -> list[Shard]:
        """Return the shards on disk that are whole, and mostly of `live` pieces that no larger one holds."""
        self.open_ahead()
        opened = {name: future.result() for name, future in self._opening.items()}
        known = self._shards | {
            name: shard for name, shard in opened.items() if shard and shard.is_untouched()
        }
        self._shards, self._opening = {}, {}
        for name in Shard.names(self._folder):
            if shard := known.get(name) or Shard.open(self._folder, name):
                self._shards[name] = shard
            else:
                Shard.delete(self._folder, name)
        usable, unclaimed = [], np.append(np.ones(len(live), bool), False)
        for shard in sorted(self._shards.values(), key=lambda shard: (-shard.size, shard.name)):
            positions = _positions(shard, live)
            if shard.keys[unclaimed[positions]].sum() > (1 - MAX_REMOVED) * shard.size:
                usable.append(shard)
                unclaimed[positions] = False
        return usable

    def select(self, files: Sequence[int] | None = None, flags: Sequence[str | None] = ()) -> Selection:
        """Return the pieces of all files or of those with these ids, in which some frame has these flags."""
        self.refresh(self._on_build)
        self._searches += 1
        if self.size > 3 * FULL_SHARD and self._searches % SEARCHES_MAPPED == 0:
            for shard in self._shards.values():
                shard.unmap()
        if files is None and not any(flags):
            return self._whole
        parts = []
        for shard, chosen, _ in self._whole.parts:
            summaries = shard.summaries
            if files is not None:
                chosen = chosen & np.isin(summaries.files, files)
            if any(flags):
                chosen = chosen & (summaries.sum_over_views(has(summaries.view_flags, *flags)) > 0)
            parts.append(_part(shard, chosen))
        return Selection([part for part in parts if part.size])


def _part(shard: Shard, chosen: Flags) -> Part:
    return Part(shard, chosen, int(shard.keys[chosen].sum()))
