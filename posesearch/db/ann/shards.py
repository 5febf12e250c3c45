"""One immutable shard of key-pose vectors, and its files."""

import secrets
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from posesearch.db.ann.faiss_files import Checksums, read_index, verified, write_index
from posesearch.db.ann.quantizers import (
    list_moments,
    nearest,
    principal_axes,
    products,
    projected,
    trained_indexes,
    wave_axes,
)
from posesearch.db.ann.summaries import Summaries
from posesearch.db.tracks import StoredTracks
from posesearch.media.content import stamp_of
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks, ranges

SAMPLE_VALUES, SAMPLE_KEYS = 16_000_000, 16_000  # the most on which axes and quantisers are trained
BLOCK_VALUES = 1_000_000  # numbers that are described at a time
SCAN_ROWS = 2048  # vectors that a scan reads at a time; they stay in the cache
BLOCK_KEYS = 8192  # key poses in a `Block`
SCANNED_UP_TO = 50_000  # chosen key poses; scanning so many takes as long as asking the coarse index
SAMPLE_SPACING = 0.13  # seconds: three poses so far apart stand for the usual top-k score's ten frames


class Block(NamedTuple):
    """A few whole pieces of a shard, for a search that reads every vector.

    Attributes:
        pieces: (P,) their ids.
        first_keys: (P,) where each begins among the block's K key poses.
        products: Gives the (Q, K) products of (Q, D) weights with the key poses' 8-bit vectors.
    """

    pieces: Ints
    first_keys: Ints
    products: Callable[[Floats], Floats]


@dataclass(eq=False)
class Shard:
    """The vectors of some pieces' key poses: NAME.fine.faiss, NAME.coarse.faiss if large, and NAME.npz."""

    folder: Path
    name: str
    indexes: list[Any]  # the fine one, then the coarse one if there is one
    summaries: Summaries
    mean: Floats
    axes: Floats  # (d, D), or empty where vectors are not projected
    moments: Floats  # of the coarse index's lists
    stamps: dict[Path, str] = field(default_factory=dict)  # of its FAISS files, if they could be written

    @property
    def pieces(self) -> Ints:
        """The ids of its pieces, in the order of their vectors."""
        return self.summaries.pieces

    @property
    def keys(self) -> Ints:
        """The number of vectors of each piece."""
        return self.summaries.keys

    @cached_property
    def size(self) -> int:
        """The number of key poses."""
        return int(self.keys.sum())

    @cached_property
    def first_rows(self) -> Ints:
        """Each piece's first row in the indexes."""
        return np.cumsum(self.keys) - self.keys

    @staticmethod
    def names(folder: Path) -> list[str]:
        """Return the names of the shards in a folder."""
        return [path.stem for path in folder.glob("*.npz")]

    @staticmethod
    def delete(folder: Path, name: str) -> None:
        """Delete a shard's files, as far as the system allows."""
        for path in folder.glob(f"{name}.*"):
            with suppress(OSError):  # still open elsewhere, or on a read-only drive
                path.unlink()

    @classmethod
    def sweep(cls, folder: Path) -> None:
        """Delete what a killed writer left behind, once it cannot be a live writer's."""
        whole = set(cls.names(folder))
        for path in folder.glob("*.*"):
            with suppress(OSError):
                if path.name.partition(".")[0] not in whole and time.time() - path.stat().st_mtime > 3600:
                    path.unlink()

    @classmethod
    def open(cls, folder: Path, name: str) -> "Shard | None":
        """Return a shard from its files, or None if one is missing or damaged."""
        try:
            with np.load(folder / f"{name}.npz") as saved:  # ZIP has checksums of its own
                arrays = dict(saved)
            old = [Checksums(*row) for row in arrays.pop("checksums").tolist()]
            summaries = Summaries(*(arrays[each.name] for each in fields(Summaries)))
            paths = _index_paths(folder, name, len(old))
            checksums = [verified(path, each) for path, each in zip(paths, old, strict=True)]
            indexes = [read_index(path) for path in paths]
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        if checksums != old:  # copied or touched: spare the next process from reading it all
            with suppress(OSError):
                _write_arrays(folder, name, checksums, arrays)
        stamps = {path: each.stamp for path, each in zip(paths, checksums, strict=True)}
        return cls(
            folder, name, indexes, summaries, arrays["mean"], arrays["axes"], arrays["moments"], stamps
        )

    def is_untouched(self) -> bool:
        """Return whether nothing has been written to its files since it was opened."""
        for path, stamp in self.stamps.items():
            with suppress(OSError):  # a deleted file stays mapped, and whole
                if stamp_of(path) != stamp:
                    return False
        return True

    @classmethod
    def build(
        cls,
        folder: Path,
        tracks: StoredTracks,
        descriptor: Descriptor,
        sizes: Ints,
        advance: Callable[[int], None],
    ) -> "Shard":
        """Return a new shard of (N, 2) piece ids and key counts; in memory alone if it cannot be written.

        `advance` is called with the number of key poses in each block that is done.
        """
        dimensions = descriptor.describe_keys(tracks.load(sizes[:1, 0], descriptor.needs_pixels)).shape[1]
        shuffled = np.random.default_rng(0).permutation(sizes)
        enough = np.searchsorted(np.cumsum(shuffled[:, 1]), min(SAMPLE_VALUES // dimensions, SAMPLE_KEYS)) + 1
        sample = np.concatenate(
            [block for _, block in _vector_blocks(tracks, descriptor, shuffled[:enough], dimensions)]
        )
        mean = sample.mean(0)
        axes = wave_axes(descriptor.waves, dimensions) if descriptor.waves else principal_axes(sample - mean)
        sample = projected(sample - mean, axes)
        indexes = trained_indexes(sample, sizes[:, 1].sum(), by_residual=not descriptor.waves)
        added = []

        def add(block: Tracks, vectors: Floats) -> None:
            vectors, first = projected(vectors - mean, axes), indexes[0].ntotal
            for index in indexes:
                index.add(vectors)
            errors = np.linalg.norm(indexes[0].reconstruct_n(first, len(vectors)) - vectors, axis=1)
            added.append(Summaries.of(block, errors + (np.inf if 0 < len(axes) < dimensions else 0)))

        with ThreadPoolExecutor(1) as thread:  # one block is quantised while the next is read and described
            adding: Future[None] = thread.submit(lambda: None)
            for block, vectors in _vector_blocks(tracks, descriptor, sizes, dimensions):
                adding.result()
                adding = thread.submit(add, block, vectors)
                advance(len(vectors))
            adding.result()
        summaries, moments = Summaries.join(added), list_moments(indexes, sample)
        arrays = vars(summaries) | {"mean": mean, "axes": axes, "moments": moments}
        name = secrets.token_hex(8)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            checksums = list(map(write_index, indexes, _index_paths(folder, name, len(indexes))))
            _write_arrays(folder, name, checksums, arrays)
        except (OSError, RuntimeError):
            cls.delete(folder, name)
        return cls.open(folder, name) or cls(folder, name, indexes, summaries, mean, axes, moments)

    def unmap(self) -> None:
        """Hand back the pages of the fine index that searches have touched."""
        with suppress(OSError):  # it was never written, or another process has replaced it
            self.indexes[0] = read_index(self.folder / f"{self.name}.fine.faiss")

    def search(self, probe: Probe, count: int, chosen: Flags) -> tuple[Ints, Floats, Floats]:
        """Find about the best `count` key poses of the chosen pieces for each of the probe's leads.

        Returns their pieces, their rough raw scores, and how deep in the lookup each lay, from 0 to 1.
        A score is averaged with the track just before and after, which predicts a top-k score, so that
        far fewer candidates need exact scoring.
        """
        found = self._nearest(probe.weights[probe.leads], count, chosen).T.ravel()
        rows, places = np.unique(found, return_index=True)
        rows, depths = rows[rows >= 0], places[rows >= 0] / len(found)
        owner = self._owners(rows)
        first = self.first_rows[owner]
        near = np.clip(rows + np.array([[-1], [0], [1]]), first, first + self.keys[owner] - 1)
        before, own, after = self._best_values(near.ravel(), probe).reshape(3, -1)
        step = SAMPLE_SPACING / np.maximum(self.summaries.key_seconds[owner], SAMPLE_SPACING)
        return self.pieces[owner], probe.raw(own + step * (before + after - 2 * own) / 3), depths

    def around(
        self, anchors: Floats, count: int, reach: Ints, weights: Floats, chosen: Flags
    ) -> tuple[Ints, Ints, Floats]:
        """Return this shard's part of `Selection.around`."""
        rows = self._nearest(anchors.reshape(-1, anchors.shape[2]), count, chosen).reshape(len(anchors), -1)
        values = [self._products(own, forms).max(0) for own, forms in zip(rows, anchors, strict=True)]
        rows = np.take_along_axis(
            rows, np.argsort(np.where(rows < 0, np.inf, np.negative(values)))[:, :count], 1
        )
        before, after = reach.repeat(rows.shape[1], 0)[rows.ravel() >= 0].T
        rows = rows[rows >= 0]
        owner = self._owners(rows)
        firsts = np.maximum(rows - before, self.first_rows[owner])
        stops = np.minimum(rows + after + 1, (self.first_rows + self.keys)[owner])
        wanted = np.zeros(self.size, bool)
        wanted[ranges(firsts, stops - firsts)] = True
        found = np.flatnonzero(wanted)
        owner = self._owners(found)
        return self.pieces[owner], found - self.first_rows[owner], self._products(found, weights)

    def reaching(self, probe: Probe, min_score: float, chosen: Flags) -> Ints:
        """Return the chosen pieces in which a key pose may score at least `min_score`.

        None is missed: by the Cauchy-Schwarz inequality, a product with an 8-bit vector is out by no
        more than the length of the weights times that of the vector's error.
        """
        keys = self.keys[chosen]
        rows = ranges(self.first_rows[chosen], keys)
        values = np.concatenate([self._best_values(block, probe) for block in _blocks(rows)])
        slack = np.linalg.norm(probe.weights, axis=1).max() * self.summaries.errors[chosen] + 1e-5
        bounds = np.maximum.reduceat(values, np.cumsum(keys) - keys) + slack
        return self.pieces[chosen][probe.unit(probe.raw(bounds)) >= min_score]

    def blocks(self, chosen: Flags) -> Iterator[Block]:
        """Yield the chosen pieces, a few at a time."""
        positions = np.flatnonzero(chosen)
        block_of = np.cumsum(self.keys[positions]) // BLOCK_KEYS
        for own in np.split(positions, np.flatnonzero(np.diff(block_of)) + 1):
            keys = self.keys[own]
            rows = ranges(self.first_rows[own], keys)
            yield Block(self.pieces[own], np.cumsum(keys) - keys, partial(self._products, rows))

    def _owners(self, rows: Ints) -> Ints:
        """Return the position in `pieces` of each row's piece."""
        return np.searchsorted(self.first_rows, rows, "right") - 1

    def _products(self, rows: Ints, weights: Floats) -> Floats:
        """Return the (Q, N) products of (Q, D) weights with some rows' 8-bit vectors."""
        return products(self.indexes[0], rows, projected(weights, self.axes)) + (weights @ self.mean)[:, None]

    def _best_values(self, rows: Ints, probe: Probe) -> Floats:
        """Return the greatest value that any of a probe's functions gives each row."""
        return (self._products(rows, probe.weights) + probe.offsets[:, None]).max(0)

    def _nearest(self, weights: Floats, count: int, chosen: Flags) -> Ints:
        """Return about the (Q, count) chosen rows with the greatest products with the weights, or -1."""
        size = self.size if chosen.all() else int(self.keys[chosen].sum())
        count = min(count, size)
        if size < self.size and size <= SCANNED_UP_TO:
            rows = ranges(self.first_rows[chosen], self.keys[chosen])
            values = np.hstack([self._products(block, weights) for block in _blocks(rows)])
            best = np.argpartition(-values, count - 1)[:, :count]
            return rows[np.take_along_axis(best, np.argsort(-np.take_along_axis(values, best, 1)), 1)]
        drawn = min(count * self.size // size, self.size)
        rows = nearest(self.indexes, self.moments, projected(weights, self.axes), drawn)
        if size == self.size:
            return rows
        rows = np.where(chosen[self._owners(rows)], rows, -1)
        return np.take_along_axis(rows, np.argsort(rows < 0, kind="stable")[:, :count], 1)


def _blocks(rows: Ints) -> list[Ints]:
    return np.split(rows, range(SCAN_ROWS, len(rows), SCAN_ROWS))


def _vector_blocks(
    tracks: StoredTracks, descriptor: Descriptor, sizes: Ints, dimensions: int
) -> Iterator[tuple[Tracks, Floats]]:
    """Yield some pieces at a time, with the descriptors of their key poses."""
    block_of = np.cumsum(sizes[:, 1]) * dimensions // BLOCK_VALUES
    for block in np.split(sizes[:, 0], np.flatnonzero(np.diff(block_of)) + 1):
        if len(loaded := tracks.load(block, descriptor.needs_pixels)):
            yield loaded, descriptor.describe_keys(loaded)


def _index_paths(folder: Path, name: str, count: int) -> list[Path]:
    return [folder / f"{name}.{kind}.faiss" for kind in ("fine", "coarse")[:count]]


def _write_arrays(folder: Path, name: str, checksums: list[Checksums], arrays: dict[str, Any]) -> None:
    """Write the .npz file, whole or not at all. It comes last: without it, the shard does not exist."""
    draft = folder / f"{name}.{secrets.token_hex(4)}.partial"
    with draft.open("wb") as file:
        np.savez(file, checksums=checksums, **arrays)
    draft.replace(folder / f"{name}.npz")
