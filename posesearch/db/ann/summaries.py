"""What a shard keeps of each piece beside its vectors, so that searches and counts can skip most pieces."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from posesearch.pose.flags import flags_of
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks


@dataclass(frozen=True)
class Summaries:
    """Arrays over P pieces, in the order of their vectors, and over their V views.

    A view is all the frames of one piece that have the same `pose.flags`.

    Attributes:
        pieces: (P,) ids.
        files: (P,) their files' ids.
        keys: (P,) numbers of key poses.
        key_seconds: (P,) the mean time between key poses; 0 in a picture.
        errors: (P,) the greatest distance between a key pose's vector and its 8-bit form.
        views: (P,) numbers of views.
        view_flags: (V,) each view's flags.
        view_seconds: (V,) for how long each view shows.
    """

    pieces: Ints
    files: Ints
    keys: Ints
    key_seconds: Floats
    errors: Floats
    views: Ints
    view_flags: Ints
    view_seconds: Floats

    @classmethod
    def of(cls, tracks: Tracks, errors: Floats) -> Self:
        """Summarise some tracks, given the (K,) quantisation error of each key pose."""
        pieces, keys = tracks.pieces, tracks.pieces["keys"]
        flags = flags_of(tracks.keys)[tracks.nearest_keys]
        views, view_of = np.unique(tracks.piece_of << 16 | flags, return_inverse=True)
        return cls(
            pieces["id"],
            pieces["file"],
            keys,
            ((pieces["end"] - pieces["start"]) / keys).astype(np.float32),
            np.maximum.reduceat(errors, np.cumsum(keys) - keys),
            np.bincount(views >> 16),
            views.astype(np.uint16),
            np.bincount(view_of, tracks.seconds).astype(float),
        )

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Return the summaries of several blocks of pieces, end to end."""
        return cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def sum_over_views(self, values: np.ndarray) -> Floats:
        """Return the (P,) sums of (V,) values."""
        return np.add.reduceat(values, np.cumsum(self.views) - self.views, dtype=float)
