"""Tracks: key poses, and for every frame its place between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import POINT


@dataclass(frozen=True)
class Piece:
    """One person's track within one chunk of a file. Its first and last frames are key frames."""

    times: Floats  # (F,) of every frame
    places: Floats  # (F,) each frame's fractional row in `keys`
    keys: Poses
    end: float  # when the last frame stops showing

    @property
    def start(self) -> float:
        """The time of the first frame, in seconds."""
        return float(self.times[0])


@dataclass(frozen=True)
class Shot:
    """A shot, or as much of it as lies in one chunk."""

    start: float
    end: float
    pieces: list[Piece]

    @classmethod
    def still(cls, people: Poses) -> "Shot":
        """Return a picture's people as a shot of one frame."""
        return cls(
            0.0, 0.0, [Piece(np.zeros(1), np.zeros(1), people[[row]], 0.0) for row in range(len(people))]
        )


PIECE_FIELDS = np.dtype(
    [(name, "i8") for name in ("id", "track", "shot", "file", "frames", "keys")]
    + [
        (name, "f8")
        for name in ("start", "end", "track_start", "track_end", "shot_start", "shot_end", "rate")
    ]
)


@dataclass(frozen=True)
class Tracks:
    """Many stored pieces end to end, ordered by track and time. `pieces` has the `PIECE_FIELDS`."""

    pieces: np.ndarray
    times: Floats  # (F,)
    places: Floats  # (F,) fractional rows in `keys`
    keys: Poses

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def piece_of(self) -> Ints:
        """(F,) each frame's row in `pieces`."""
        return np.repeat(np.arange(len(self.pieces)), self.pieces["frames"])

    @cached_property
    def first_frames(self) -> Ints:
        """Each piece's first row in `times`."""
        return np.cumsum(self.pieces["frames"]) - self.pieces["frames"]

    @cached_property
    def ends(self) -> Floats:
        """(F,) when each frame stops showing."""
        ends = np.roll(self.times, -1)
        ends[self.first_frames + self.pieces["frames"] - 1] = self.pieces["end"]
        return ends

    @property
    def necks(self) -> Floats:
        """(F, 2) where each frame's neck is, without the cost of interpolating whole poses."""
        return Poses(self.keys.points[:, [POINT["neck"]]]).between(self.places).points[:, 0, :2]

    @cached_property
    def seconds(self) -> Floats:
        """(F,) how long each frame counts for: as long as it shows, or one second in a picture."""
        return np.where(self.pieces["rate"][self.piece_of] > 0, self.ends - self.times, 1.0)

    @cached_property
    def nearest_keys(self) -> Ints:
        """(F,) the row of the key pose that is nearest to each frame; of two, the earlier."""
        return np.ceil(self.places - 0.5).astype(int)

    def poses(self, frames: Ints | slice = slice(None)) -> Poses:
        """Return the poses of some frames, by default all, interpolated between the key poses."""
        return self.keys.between(self.places[frames])

    def only(self, chosen: Flags) -> "Tracks":
        """Return the pieces whose flag is set; they go on sharing all the key poses."""
        frames = chosen[self.piece_of]
        return Tracks(self.pieces[chosen], self.times[frames], self.places[frames], self.keys)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """Return `arange(start, start + count)` for every pair, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
