"""Scoring every frame of some tracks for one person's pose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.flags import flags_of, has, shows
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.skeleton import LIMBS
from posesearch.pose.tracks import Tracks
from posesearch.query.ranking import FrameScores
from posesearch.query.ranking.framing import Framing
from posesearch.query.ranking.pinned_moments import Pins
from posesearch.query.spec import SearchOptions

BLOCK_VALUES = 220_000  # frames times dimensions that are described at a time; they stay in the cache


def described(tracks: Tracks, descriptor: Descriptor, rows: int) -> Iterator[Floats]:
    """Yield the vectors of all frames, or of all key poses if the descriptor takes only those, in blocks."""
    for start in range(0, len(tracks.keys if descriptor.keys_only else tracks), rows):
        block = slice(start, start + rows)
        yield descriptor.describe(tracks.keys[block] if descriptor.keys_only else tracks.poses(block))


def for_frames(tracks: Tracks, descriptor: Descriptor, raw: Floats, mirrored: Flags) -> tuple[Floats, Flags]:
    """Return the scores of the poses that were `described` as those of every frame."""
    if not descriptor.keys_only:
        return raw, mirrored
    return between_keys(tracks, raw), mirrored[tracks.nearest_keys]


def between_keys(tracks: Tracks, values: Floats) -> Floats:
    """Return (F,) values interpolated from the (K,) values of the key poses."""
    before = tracks.places.astype(int)
    start, end = values[before], values.take(before + 1, mode="clip")
    return start + (end - start) * (tracks.places - before).astype(np.float32)


def similarities(tracks: Tracks, descriptor: Descriptor, probe: Probe) -> tuple[Floats, Flags]:
    """Return the raw score of every frame, and whether it is that of the mirror image."""
    rows = max(BLOCK_VALUES // probe.weights.shape[1], 64)
    raw, mirrored = map(np.concatenate, zip(*map(probe, described(tracks, descriptor, rows)), strict=True))
    return for_frames(tracks, descriptor, raw, mirrored)


def frame_flags(tracks: Tracks) -> Ints:
    """Return the `pose.flags` of every frame, which are those of its nearest key pose."""
    return flags_of(tracks.keys)[tracks.nearest_keys]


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
            raw, unit = unit(raw) * between_keys(tracks, factors), np.asarray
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
