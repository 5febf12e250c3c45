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
ROUNDING = 1e-6  # the share by which a mirrored function must win


@dataclass(frozen=True)
class Probe:
    """A query as weights: Q linear functions of a descriptor, of which each pose gets its best.

    Attributes:
        weights: (Q, D) the functions' coefficients.
        offsets: (Q,) their constant terms.
        mirrored: (Q,) which of them look for the query's mirror image.
        leads: (Q,) which of them draw candidates from the ANN index. The others must be much like one of
            these, as neighbouring frames are.
        unit: A rising map from a raw score to the printed one, from 0 to 1.
        raw: A rising map from the best function's value to the raw score, by which hits are ranked.
    """

    weights: Floats
    offsets: Floats
    mirrored: Flags
    leads: Flags
    unit: Callable[[Floats], Floats]
    raw: Callable[[Floats], Floats] = np.asarray

    @classmethod
    def of(
        cls,
        weights: Floats,
        unit: Callable[[Floats], Floats],
        offsets: Floats | float = 0.0,
        variants: int = 1,
    ) -> Self:
        """Make a probe with no mirrored function.

        Args:
            weights: (Q, D) coefficients.
            unit: A rising map from a function's value to a score from 0 to 1.
            offsets: The constant term of all functions, or (Q,) of each.
            variants: How many of the first functions differ so much that each must draw its own candidates.
        """
        count = len(weights)
        constants, leads = np.full(count, offsets, np.float32), np.arange(count) < variants
        return cls(weights.astype(np.float32), constants, np.zeros(count, bool), leads, unit)

    def with_mirror(self, mirror: "Probe") -> Self:
        """Return this probe with the functions of `mirror` added, marked as mirrored."""
        # A symmetric query's mirror image would draw the same candidates again.
        repeats = np.abs(mirror.weights[:, None] - self.weights[self.leads]).max(2).min(1) < 1e-4
        return replace(
            self,
            weights=np.concatenate([self.weights, mirror.weights]),
            offsets=np.concatenate([self.offsets, mirror.offsets]),
            mirrored=np.concatenate([self.mirrored, ~mirror.mirrored]),
            leads=np.concatenate([self.leads, mirror.leads & ~repeats]),
        )

    def __call__(self, vectors: Floats) -> tuple[Floats, Flags]:
        """Return the (N,) raw scores of (N, D) vectors, and whether a mirrored function gave each."""
        values = self.weights @ vectors.T + self.offsets[:, None]
        best = values.max(0)
        return self.raw(best), best > values[~self.mirrored].max(0) + ROUNDING * np.abs(best)


class Descriptor:
    """A way to turn poses into vectors.

    A subclass gives `describe`. Unless it also gives `probe`, its vectors should have length 1.

    Attributes:
        version: Raise it when `describe` changes. ANN indexes and classifiers are then built again.
        needs_pixels: Whether `describe` reads `Poses.appearance`.
        keys_only: Whether only key poses are described, and the frames between them get interpolated
            scores. That is several times as fast, and a hit's best frame is then never a guessed pose.
        waves: W, if a vector starts with the cosines of W angles and goes on with their sines. The ANN index
            then codes each angle as a whole, which is far more exact.
    """

    version = 1
    needs_pixels = False
    keys_only = False
    waves = 0

    def describe(self, poses: Poses) -> Floats:
        """Return the (N, D) float32 vectors of N poses."""
        raise NotImplementedError

    def describe_keys(self, tracks: Tracks) -> Floats:
        """Return the (K, D) vectors that the ANN index holds for some tracks' key poses."""
        return self.describe(tracks.keys)

    def mirrored(self, poses: Poses) -> Poses:
        """Return the poses' mirror images, with everything that `describe` reads."""
        return poses.mirrored()

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Return one linear function for each query pose.

        Args:
            query: One or more poses.
            parts: (10,) how much each of `skeleton.PARTS` is to count, from 0 to 1.
        """
        return Probe.of(self.describe(query), lambda cosine: np.clip((1 + cosine) / 2, 0, 1))

    def denoised_probe(self, query: Poses, parts: Floats) -> Probe:
        """Return what a search for one person looks for. By default, any of their poses as it is.

        Args:
            query: The person's pose, then their poses in the frames around it.
            parts: As for `probe`.
        """
        return self.probe(query, parts)


@cache
def load_descriptor(name: str) -> Descriptor:
    """Return this process's one instance of a descriptor.

    Raises:
        Error: No built-in descriptor or plug-in has that name.
    """
    return DESCRIPTORS.create(name)
