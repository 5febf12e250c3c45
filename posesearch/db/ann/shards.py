"""One immutable shard of key-pose vectors, and its files."""

import secrets
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.ann.faiss_files import Checksums, read_index, verified, write_index
from posesearch.db.ann.quantizers import (
    list_moments,
    nearest,
    principal_axes,
    products,
    projected,
    trained_indexes,
)
from posesearch.db.tracks import StoredTracks
from posesearch.media.content import stamp_of
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import ranges

SAMPLE_VALUES, SAMPLE_KEYS = 16_000_000, 16_000  # the most on which axes and quantisers are trained
BLOCK_VALUES = 4_000_000  # numbers that are described at a time


@dataclass(eq=False)
class Shard:
    """The vectors of some pieces' key poses: NAME.fine.faiss, NAME.coarse.faiss if large, and NAME.npz."""

    folder: Path
    name: str
    indexes: list[Any]  # the fine one, then the coarse one if there is one
    pieces: Ints  # ids, in the order of their vectors
    keys: Ints  # vectors of each piece
    mean: Floats
    axes: Floats  # (d, D), or empty where vectors are not projected
    moments: Floats  # of the coarse index's lists
    stamps: dict[Path, str] = field(default_factory=dict)  # of its FAISS files, if they could be written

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
            paths = _index_paths(folder, name, len(old))
            checksums = [verified(path, each) for path, each in zip(paths, old, strict=True)]
            indexes = [read_index(path) for path in paths]
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        if checksums != old:  # copied or touched: spare the next process from reading it all
            with suppress(OSError):
                _write_arrays(folder, name, checksums, arrays)
        stamps = {path: each.stamp for path, each in zip(paths, checksums, strict=True)}
        return cls(folder, name, indexes, **arrays, stamps=stamps)

    def is_untouched(self) -> bool:
        """Return whether nothing has been written to its files since it was opened."""
        for path, stamp in self.stamps.items():
            with suppress(OSError):  # a deleted file stays mapped, and whole
                if stamp_of(path) != stamp:
                    return False
        return True

    @classmethod
    def build(cls, folder: Path, tracks: StoredTracks, descriptor: Descriptor, sizes: Ints) -> "Shard":
        """Return a new shard of (N, 2) piece ids and key counts; in memory alone if it cannot be written."""
        dimensions = descriptor.describe_keys(tracks.load(sizes[:1, 0], descriptor.needs_pixels)).shape[1]
        shuffled = np.random.default_rng(0).permutation(sizes)
        enough = np.searchsorted(np.cumsum(shuffled[:, 1]), min(SAMPLE_VALUES // dimensions, SAMPLE_KEYS)) + 1
        sample = np.concatenate(
            [block for _, block in _vector_blocks(tracks, descriptor, shuffled[:enough], dimensions)]
        )
        mean = sample.mean(0)
        axes = principal_axes(sample - mean)
        sample = projected(sample - mean, axes)
        indexes = trained_indexes(sample, sizes[:, 1].sum())
        added = []
        for pieces, vectors in _vector_blocks(tracks, descriptor, sizes, dimensions):
            added.append(pieces)
            for index in indexes:
                index.add(projected(vectors - mean, axes))
        pieces = np.concatenate(added)
        arrays = {"pieces": pieces["id"], "keys": pieces["keys"], "mean": mean, "axes": axes}
        arrays["moments"] = list_moments(indexes, sample)
        name = secrets.token_hex(8)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            checksums = list(map(write_index, indexes, _index_paths(folder, name, len(indexes))))
            _write_arrays(folder, name, checksums, arrays)
        except (OSError, RuntimeError):
            cls.delete(folder, name)
        return cls.open(folder, name) or cls(folder, name, indexes, **arrays)

    def unmap(self) -> None:
        """Hand back the pages of the fine index that searches have touched."""
        with suppress(OSError):  # it was never written, or another process has replaced it
            self.indexes[0] = read_index(self.folder / f"{self.name}.fine.faiss")

    def _nearest(self, weights: Floats, count: int) -> Ints:
        """Return about the (Q, count) rows with the greatest products with the weights, padded with -1."""
        return nearest(self.indexes, self.moments, projected(weights, self.axes), min(count, self.size))

    def _products(self, rows: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Return some rows' pieces, their rows in those, and their (Q, N) products with the weights."""
        values = (
            products(self.indexes[0], rows, projected(weights, self.axes)) + (weights @ self.mean)[:, None]
        )
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        return self.pieces[owner], rows - self.first_rows[owner], values

    def search(self, probe: Probe, count: int) -> tuple[Ints, Ints, Floats]:
        """Return about the best `count` key poses for each of the probe's leading functions."""
        rows = self._nearest(probe.weights[probe.leads], count)
        pieces, rows, values = self._products(np.unique(rows[rows >= 0]), probe.weights)
        return pieces, rows, probe.raw((values + probe.offsets[:, None]).max(0))

    def around(self, anchors: Floats, count: int, reach: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Return this shard's part of `AnnIndex.around`."""
        rows = self._nearest(anchors.reshape(-1, anchors.shape[2]), count).reshape(len(anchors), -1)
        values = [self._products(own, forms)[2].max(0) for own, forms in zip(rows, anchors, strict=True)]
        rows = np.take_along_axis(rows, np.argsort(np.negative(values))[:, :count], 1)
        before, after = reach.repeat(rows.shape[1], 0)[rows.ravel() >= 0].T
        rows = rows[rows >= 0]
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        firsts = np.maximum(rows - before, self.first_rows[owner])
        stops = np.minimum(rows + after + 1, (self.first_rows + self.keys)[owner])
        chosen = np.zeros(self.size, bool)
        chosen[ranges(firsts, stops - firsts)] = True
        return self._products(np.flatnonzero(chosen), weights)


def _vector_blocks(
    tracks: StoredTracks, descriptor: Descriptor, sizes: Ints, dimensions: int
) -> Iterator[tuple[Any, Floats]]:
    """Yield some pieces at a time, with the descriptors of their key poses."""
    block_of = np.cumsum(sizes[:, 1]) * dimensions // BLOCK_VALUES
    for block in np.split(sizes[:, 0], np.flatnonzero(np.diff(block_of)) + 1):
        if len(loaded := tracks.load(block, descriptor.needs_pixels)):
            yield loaded.pieces, descriptor.describe_keys(loaded)


def _index_paths(folder: Path, name: str, count: int) -> list[Path]:
    return [folder / f"{name}.{kind}.faiss" for kind in ("fine", "coarse")[:count]]


def _write_arrays(folder: Path, name: str, checksums: list[Checksums], arrays: dict[str, Any]) -> None:
    """Write the .npz file, whole or not at all. It comes last: without it, the shard does not exist."""
    draft = folder / f"{name}.{secrets.token_hex(4)}.partial"
    with draft.open("wb") as file:
        np.savez(file, checksums=checksums, **arrays)
    draft.replace(folder / f"{name}.npz")
