"""Scoring every frame of some tracks for one person's pose."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.flags import flags_of, has, shows
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.skeleton import LIMBS
from posesearch.pose.tracks import Tracks
from posesearch.query.framing import Framing
from posesearch.query.pins import Pins
from posesearch.query.ranking import FrameScores
from posesearch.query.spec import SearchOptions

BLOCK_VALUES = 220_000  # frames times dimensions that are described at a time; they stay in the cache


def similarities(tracks: Tracks, descriptor: Descriptor, probe: Probe) -> tuple[Floats, Flags]:
    """Return the raw score of every frame, and whether it is that of the mirror image."""
    step = max(BLOCK_VALUES // probe.weights.shape[1], 64)
    blocks = [
        probe(descriptor.describe(tracks.poses(slice(start, start + step))))
        for start in range(0, len(tracks), step)
    ]
    raw, mirrored = map(np.concatenate, zip(*blocks, strict=True))
    return raw, mirrored


def frame_flags(tracks: Tracks) -> Ints:
    """Return the `pose.flags` of every frame, which are those of its nearest key pose."""
    return flags_of(tracks.keys)[np.rint(tracks.places).astype(int)]


def main_parts(weights: Floats) -> Flags:
    """Return the (10,) parts that must be in view to tell a pose: those limbs that count most in it."""
    chosen = weights >= weights.max() / 2
    return chosen & LIMBS if (chosen & LIMBS).any() else chosen


@dataclass(frozen=True)
class FrameScorer:
    """All that decides a frame's score, whether a pose or a classifier is searched for.

    Attributes:
        descriptor: What the probe reads.
        probe: The query.
        parts: (10,) the `main_parts` of the query.
        threshold: The score from which the pose counts as held.
        options: The search's effective options.
        pins: Moments that are known to be right or wrong.
        framing: Where in the frame the person should be, if that matters.
        features: For a detector, the (F, D) values that the probe reads in place of the descriptor's.
    """

    descriptor: Descriptor
    probe: Probe
    parts: Flags
    threshold: float
    options: SearchOptions
    pins: Pins | None = None
    framing: Framing | None = None
    features: Callable[[Tracks], Floats] | None = None

    def __call__(self, tracks: Tracks) -> FrameScores:
        """Score every frame of some tracks."""
        if self.features:
            raw, mirrored = self.probe(self.features(tracks))
        else:
            raw, mirrored = similarities(tracks, self.descriptor, self.probe)
        unit: Callable[[Floats], Floats] = self.probe.unit
        if self.framing:
            factors = self.framing.factors(tracks.keys, tracks.pieces["file"].repeat(tracks.pieces["keys"]))
            raw, unit = unit(raw) * np.interp(tracks.places, np.arange(len(factors)), factors), np.asarray
        flags, pins = frame_flags(tracks), self.pins.of_frames(tracks) if self.pins else None
        return FrameScores(
            raw, mirrored, unit, self.threshold, self.in_view(flags), self.allowed(flags), pins
        )

    def allowed(self, flags: Ints) -> Flags:
        """Return whether poses with these flags meet the search's conditions."""
        return has(flags, self.options.facing, self.options.size)

    def in_view(self, flags: Ints) -> Flags:
        """Return whether poses with these flags meet the conditions and show the limbs that are compared."""
        return self.allowed(flags) & shows(flags, self.parts, self.options.mirrors())
