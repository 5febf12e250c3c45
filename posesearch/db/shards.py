"""One immutable shard of key-pose vectors: 8 bits a dimension, and where it is large, a coarse code to scan."""

import secrets
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import ranges

WIDEST = 192  # dimensions; longer descriptors are projected onto this many principal axes
SCANNED_FROM = 30_000  # key poses; below this, reading every 8-bit vector takes under a millisecond
SAMPLE_VALUES = 16_000_000  # numbers on which axes and quantisers are trained
BLOCK_VALUES = 4_000_000  # numbers that are described at a time


@dataclass(eq=False)
class Shard:
    folder: Path
    name: str
    pieces: Ints  # ids, in the order of their vectors
    keys: Ints  # vectors of each piece
    mean: Floats
    axes: Floats  # (d, D), or empty where vectors are not projected
    fine: Any
    coarse: Any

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
    def open(cls, folder: Path, name: str) -> "Shard | None":
        """None where any of its files is missing or has been touched since it was written."""
        import faiss

        try:
            with np.load(folder / f"{name}.npz") as saved:
                arrays = dict(saved)
            paths = [folder / f"{name}.{kind}.faiss" for kind in ("fine", "coarse")[: len(arrays["stamps"])]]
            if _stamps(paths) != arrays.pop("stamps").tolist():
                return None
            fine, *coarse = (
                faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC * (n == 0)) for n, path in enumerate(paths)
            )
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        return cls(folder, name, fine=fine, coarse=coarse[0] if coarse else None, **arrays)

    @classmethod
    def build(cls, folder: Path, tracks: StoredTracks, descriptor: Descriptor, sizes: Ints) -> "Shard":
        """From (N, 2) ids and key counts of pieces. It stays in memory if it cannot be written."""
        import faiss

        dimensions = descriptor.describe_keys(tracks.load(sizes[:1, 0], descriptor.needs_pixels)).shape[1]
        shuffled = np.random.default_rng(0).permutation(sizes)
        shuffled = shuffled[
            : np.searchsorted(np.cumsum(shuffled[:, 1]), min(SAMPLE_VALUES // dimensions, 20_000)) + 1
        ]
        sample = np.concatenate(
            [vectors for _, vectors in _described(tracks, descriptor, shuffled, dimensions)]
        )
        mean = sample.mean(0)
        axes = (
            _principal_axes(sample - mean) if dimensions > WIDEST else np.zeros((0, dimensions), np.float32)
        )
        sample = _projected(sample - mean, axes)
        width = sample.shape[1]
        fine = faiss.IndexScalarQuantizer(width, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
        fine.sq.rangestat_arg = 0.1  # room for values beyond the sample's
        indexes = [fine]
        if sizes[:, 1].sum() >= SCANNED_FROM:
            indexes.append(faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT))
        for index in indexes:
            index.train(sample)
        added = []
        for pieces, vectors in _described(tracks, descriptor, sizes, dimensions):
            added.append(pieces)
            for index in indexes:
                index.add(_projected(vectors - mean, axes))
        pieces = np.concatenate(added)
        arrays = {"pieces": pieces["id"], "keys": pieces["keys"], "mean": mean, "axes": axes}
        name = secrets.token_hex(8)
        try:
            _write(folder, name, indexes, arrays)
        except (OSError, RuntimeError):
            cls.delete(folder, name)
        return cls.open(folder, name) or cls(folder, name, fine=fine, coarse=[*indexes, None][1], **arrays)

    def search(self, probe: Probe, count: int, share: float) -> tuple[Ints, Ints, Floats]:
        """This shard's part of a search for `count` key poses; it holds `share` of all that there are."""
        weights = _projected(probe.weights, self.axes)
        leading = np.unique(probe.mirrored, return_index=True)[1]
        wanted = count if self.coarse is None else int(count * min(1, 3 * share) * 4)
        _, rows = (self.coarse or self.fine).search(weights[leading], min(max(wanted, 100), self.size))
        rows = np.unique(rows[rows >= 0])
        values = (
            weights @ self.fine.reconstruct_batch(rows).T
            + (probe.weights @ self.mean + probe.offsets)[:, None]
        )
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        return self.pieces[owner], rows - self.first_rows[owner], probe.raw(values.max(0))

    def around(self, anchors: Floats, count: int, reach: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """This shard's part of `Vectors.around`."""
        _, rows = (self.coarse or self.fine).search(_projected(anchors, self.axes), min(count, self.size))
        before, after = reach.repeat(rows.shape[1], 0)[rows.ravel() >= 0].T
        rows = rows[rows >= 0]
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        firsts = np.maximum(rows - before, self.first_rows[owner])
        stops = np.minimum(rows + after + 1, (self.first_rows + self.keys)[owner])
        chosen = np.zeros(self.size, bool)
        chosen[ranges(firsts, stops - firsts)] = True
        rows = np.flatnonzero(chosen)
        values = _projected(weights, self.axes) @ self.fine.reconstruct_batch(rows).T
        values += (weights @ self.mean)[:, None]
        owner = np.searchsorted(self.first_rows, rows, "right") - 1
        return self.pieces[owner], rows - self.first_rows[owner], values


def _described(
    tracks: StoredTracks, descriptor: Descriptor, sizes: Ints, dimensions: int
) -> Iterator[tuple[Any, Floats]]:
    block_of = np.cumsum(sizes[:, 1]) * dimensions // BLOCK_VALUES
    for block in np.split(sizes[:, 0], np.flatnonzero(np.diff(block_of)) + 1):
        if len(loaded := tracks.load(block, descriptor.needs_pixels)):
            yield loaded.pieces, descriptor.describe_keys(loaded)


def _principal_axes(centred: Floats) -> Floats:
    """(d, D) by two rounds of subspace iteration, which is as good here as a full decomposition."""
    basis = np.random.default_rng(0).standard_normal((centred.shape[1], WIDEST), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return np.ascontiguousarray(basis.T)


def _projected(vectors: Floats, axes: Floats) -> Floats:
    """Along the axes, if there are any, and padded to an even width for the coarse code."""
    vectors = vectors @ axes.T if len(axes) else vectors
    return np.pad(vectors, [(0, 0), (0, vectors.shape[1] % 2)]).astype(np.float32, copy=False)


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
