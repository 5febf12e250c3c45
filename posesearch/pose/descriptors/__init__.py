"""Descriptors turn poses into vectors, so that every search is an inner product."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from posesearch.pose.poses import Flags, Floats, Poses
from posesearch.pose.tracks import Tracks
from posesearch.registry import Registry

DESCRIPTORS = Registry(
    "descriptor",
    {
        "limbs": "posesearch.pose.descriptors.limbs:Limbs",
        "A": "posesearch.pose.descriptors.paper:PartPositions",
        "B": "posesearch.pose.descriptors.paper:PartRelations",
        "C": "posesearch.pose.descriptors.paper:PartSegmentations",
        "hog": "posesearch.pose.descriptors.appearance:Appearance",
    },
)
DEFAULT = "limbs"
AROUND = 0.13  # seconds: three poses so far apart stand for the ten frames of the usual score


@dataclass(frozen=True)
class Probe:
    """What a search looks for: Q linear functions of a descriptor, of which each pose gets its best.

    `raw` takes that best value to the paper's similarity, and `unit` a raw score to 0..1. Both rise.
    The first function stands for the others when candidates are drawn, as does the first mirrored one.
    """

    weights: Floats  # (Q, D)
    offsets: Floats  # (Q,)
    mirrored: Flags  # (Q,)
    unit: Callable[[Floats], Floats]
    raw: Callable[[Floats], Floats] = np.asarray

    @classmethod
    def of(cls, weights: Floats, unit: Callable[[Floats], Floats], offsets: Floats | float = 0.0) -> Self:
        count = len(weights)
        return cls(
            weights.astype(np.float32), np.full(count, offsets, np.float32), np.zeros(count, bool), unit
        )

    def with_mirror(self, mirror: "Probe") -> Self:
        return replace(
            self,
            weights=np.concatenate([self.weights, mirror.weights]),
            offsets=np.concatenate([self.offsets, mirror.offsets]),
            mirrored=np.concatenate([self.mirrored, ~mirror.mirrored]),
        )

    def __call__(self, vectors: Floats) -> tuple[Floats, Flags]:
        """(N,) raw scores of (N, D) vectors, and whether a mirrored function gave them."""
        values = self.weights @ vectors.T + self.offsets[:, None]
        best = values.max(0)
        return self.raw(best), best > values[~self.mirrored].max(0) + 1e-6 * np.abs(best)


class Descriptor:
    """A subclass gives `describe`; unless it also gives `probe`, its vectors should have length 1."""

    version = 1  # raise it when `describe` changes, and the vector files are built again
    needs_pixels = False  # whether `describe` reads `Poses.appearance`

    def describe(self, poses: Poses) -> Floats:
        """(N, D) float32."""
        raise NotImplementedError

    def describe_keys(self, tracks: Tracks) -> Floats:
        """(K, D) for the vector files: each key pose averaged with its track just before and after.

        That foretells a top-k score, so far fewer candidates need exact scoring than with the pose alone.
        """
        frames = np.flatnonzero(tracks.places % 1 == 0)
        pieces = tracks.pieces[tracks.piece_of[frames]]
        first, reach = (
            tracks.first_frames[tracks.piece_of[frames]],
            np.rint(AROUND * pieces["rate"]).astype(int),
        )
        if not reach.any():
            return self.describe(tracks.keys)
        near = (np.clip(frames + step, first, first + pieces["frames"] - 1) for step in (-reach, reach))
        return sum((self.describe(tracks.poses(rows)) for rows in near), self.describe(tracks.keys)) / 3

    def mirrored(self, poses: Poses) -> Poses:
        return poses.mirrored()

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """One function for each query pose. `parts` is (10,): how much each part is to count."""
        return Probe.of(self.describe(query), lambda cosine: np.clip((1 + cosine) / 2, 0, 1))


@cache
def load_descriptor(name: str) -> Descriptor:
    return DESCRIPTORS.create(name)
