"""One immutable shard of key-pose vectors, and its files."""

import secrets
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.ann.quantizers import (
    list_moments,
    nearest,
    principal_axes,
    products,
    projected,
    trained_indexes,
)
from posesearch.db.tracks import StoredTracks
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import ranges

SAMPLE_VALUES, SAMPLE_KEYS = 16_000_000, 16_000  # the most on which axes and quantisers are trained
BLOCK_VALUES = 4_000_000  # numbers that are described at a time


@dataclass(eq=False)
class Shard:
    folder: Path
    name: str
    indexes: list[Any]  # the fine one, then the coarse one if there is one
    pieces: Ints  # ids, in the order of their vectors
    keys: Ints  # vectors of each piece
    mean: Floats
    axes: Floats  # (d, D), or empty where vectors are not projected
    moments: Floats  # of the coarse index's lists

    @cached_property
    def size(self) -> int:
        return int(self.keys.sum())

    @cached_property
    def first_rows(self) -> Ints:
        return np.cumsum(self.keys) - self.keys

    @staticmethod
    def names(folder: Path) -> list[str]:
        return [path.stem for path in folder.glob("*.npz")]

    @staticmethod
    def delete(folder: Path, name: str) -> None:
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
        """None where any of its files is missing or has been touched since it was written."""
        try:
            with np.load(folder / f"{name}.npz") as saved:
                arrays = dict(saved)
            paths = [folder / f"{name}.{kind}.faiss" for kind in ("fine", "coarse")[: len(arrays["stamps"])]]
            if _stamps(paths) != arrays.pop("stamps").tolist():
                return None
            indexes = [_read(path) for path in paths]
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        return cls(folder, name, indexes, **arrays)

    @classmethod
    def build(cls, folder: Path, tracks: StoredTracks, descriptor: Descriptor, sizes: Ints) -> "Shard":
        """From (N, 2) ids and key counts of pieces. It stays in memory if it cannot be written."""
        dimensions = descriptor.describe_keys(tracks.load(sizes[:1, 0], descriptor.needs_pixels)).shape[1]
        shuffled = np.random.default_rng(0).permutation(sizes)
        enough = np.searchsorted(np.cumsum(shuffled[:, 1]), min(SAMPLE_VALUES // dimensions, SAMPLE_KEYS)) + 1
        sample = np.concatenate(
            [block for _, block in _described(tracks, descriptor, shuffled[:enough], dimensions)]
        )
        mean = sample.mean(0)
        axes = principal_axes(sample - mean)
        sample = projected(sample - mean, axes)
        indexes = trained_indexes(sample, sizes[:, 1].sum())
        added = []
        for pieces, vectors in _described(tracks, descriptor, sizes, dimensions):
            added.append(pieces)
            for index in indexes:
                index.add(projected(vectors - mean, axes))
        pieces = np.concatenate(added)
        arrays = {"pieces": pieces["id"], "keys": pieces["keys"], "mean": mean, "axes": axes}
        arrays["moments"] = list_moments(indexes, sample)
        name = secrets.token_hex(8)
        try:
            _write(folder, name, indexes, arrays)
        except (OSError, RuntimeError):
            cls.delete(folder, name)
        return cls.open(folder, name) or cls(folder, name, indexes, **arrays)

    def unmap(self) -> None:
        """Hand back the pages of the fine index that searches have touched."""
        with suppress(RuntimeError):  # it was never written, or another process has replaced it
            self.indexes[0] = _read(self.folder / f"{self.name}.fine.faiss")

    def _nearest(self, weights: Floats, count: int) -> Ints:
        """(Q, count) rows, padded with -1."""
        return nearest(self.indexes, self.moments, projected(weights, self.axes), min(count, self.size))

    def _valued(self, rows: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """These rows' pieces, their rows in those, and their (Q, N) products with the weights."""
        values = (
            products(self.indexes[0], rows, projected(weights, self.axes)) + (weights @ self.mean)[:, None]
        )
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        return self.pieces[owner], rows - self.first_rows[owner], values

    def search(self, probe: Probe, count: int) -> tuple[Ints, Ints, Floats]:
        """About this shard's best `count` key poses for the probe's middle pose, and for its mirror."""
        rows = self._nearest(probe.weights[np.unique(probe.mirrored, return_index=True)[1]], count)
        pieces, rows, values = self._valued(rows[rows >= 0], probe.weights)
        return pieces, rows, probe.raw((values + probe.offsets[:, None]).max(0))

    def around(self, anchors: Floats, count: int, reach: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """This shard's part of `AnnIndex.around`."""
        rows = self._nearest(anchors.reshape(-1, anchors.shape[2]), count).reshape(len(anchors), -1)
        values = [self._valued(own, forms)[2].max(0) for own, forms in zip(rows, anchors, strict=True)]
        rows = np.take_along_axis(rows, np.argsort(np.negative(values))[:, :count], 1)
        before, after = reach.repeat(rows.shape[1], 0)[rows.ravel() >= 0].T
        rows = rows[rows >= 0]
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        firsts = np.maximum(rows - before, self.first_rows[owner])
        stops = np.minimum(rows + after + 1, (self.first_rows + self.keys)[owner])
        chosen = np.zeros(self.size, bool)
        chosen[ranges(firsts, stops - firsts)] = True
        return self._valued(np.flatnonzero(chosen), weights)


def _described(
    tracks: StoredTracks, descriptor: Descriptor, sizes: Ints, dimensions: int
) -> Iterator[tuple[Any, Floats]]:
    block_of = np.cumsum(sizes[:, 1]) * dimensions // BLOCK_VALUES
    for block in np.split(sizes[:, 0], np.flatnonzero(np.diff(block_of)) + 1):
        if len(loaded := tracks.load(block, descriptor.needs_pixels)):
            yield loaded.pieces, descriptor.describe_keys(loaded)


def _read(path: Path) -> Any:
    import faiss

    return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC if path.name.endswith("fine.faiss") else 0)


def _stamps(paths: list[Path]) -> list[list[int]]:
    return [[path.stat().st_size, path.stat().st_mtime_ns] for path in paths]


def _write(folder: Path, name: str, indexes: list[Any], arrays: dict[str, Any]) -> None:
    """The .npz file appears last and whole: without it, the shard does not exist."""
    import faiss

    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{kind}.faiss" for kind in ("fine", "coarse")[: len(indexes)]]
    for index, path in zip(indexes, paths, strict=True):
        with path.open("wb") as file:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
    with (folder / f"{name}.partial").open("wb") as file:
        np.savez(file, stamps=_stamps(paths), **arrays)
    (folder / f"{name}.partial").replace(folder / f"{name}.npz")
