"""Tracks on one steady clock, with the gaps in which somebody was hidden for a moment closed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.chains import chains

RATE = 12.5  # samples a second: five for each swing of a quickly waving hand
CONTEXT = 0.6  # seconds on either side that a tick's motion features depend on
HIDDEN_FROM = 0.3  # seconds; across a shorter gap limbs count as seen


class Windows(NamedTuple):
    """Ranges of time in shots; they may overlap."""

    shots: Ints
    starts: Floats
    ends: Floats

    def hold(self, shots: Ints, times: Floats) -> Flags:
        """Whether more windows have opened than have closed by each time of a shot."""
        opened, closed = (np.sort(self.shots + 1j * bounds) for bounds in (self.starts, self.ends))
        at = shots + 1j * times
        return np.searchsorted(opened, at, "right") > np.searchsorted(closed, at)


@dataclass(frozen=True)
class Samples:
    """People at the ticks of their file's clock. A run is one person's successive ticks, row by row."""

    poses: Poses
    ticks: Ints
    firsts: Flags  # where a run starts
    pieces: np.ndarray  # with the `PIECE_FIELDS`
    piece_of: Ints  # the row of the piece that shows at each tick, or that last did
    present: Flags  # false in a gap

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, rows: Ints) -> Self:
        firsts = self.firsts[rows] | (np.diff(rows, prepend=-2) != 1)
        return type(self)(
            self.poses[rows], self.ticks[rows], firsts, self.pieces, self.piece_of[rows], self.present[rows]
        )

    def field(self, name: str) -> np.ndarray:
        return self.pieces[name][self.piece_of]

    @cached_property
    def run_of(self) -> Ints:
        return np.cumsum(self.firsts) - 1

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        """The first and the last row of each sample's run."""
        starts = np.flatnonzero(self.firsts)
        return starts[self.run_of], np.append(starts[1:], len(self))[self.run_of] - 1

    def shifted(self, steps: int) -> Ints:
        """The row so many ticks later, or the nearest that the run has."""
        return np.clip(np.arange(len(self)) + steps, *self.bounds)

    def smoothed(self, values: Floats, reach: int) -> Floats:
        """Means of (..., N) values over the ticks within `reach`, as far as the run goes."""
        sums = np.zeros((*values.shape[:-1], len(self) + 1))
        np.cumsum(values, -1, float, sums[..., 1:])
        first, stop = self.shifted(-reach), self.shifted(reach) + 1
        return np.divide(sums.take(stop, -1) - sums.take(first, -1), stop - first, dtype=np.float32)

    def within_piece(self, rows: Ints, times: Floats) -> Floats:
        """The nearest times at which these samples' pieces show, also once rounded to the millisecond."""
        pieces = self.pieces[self.piece_of[rows]]
        return np.clip(times, pieces["start"], pieces["end"] - 0.003)

    def showing(self, poses: Poses) -> Self:
        return replace(self, poses=poses)


def times_of_keys(tracks: Tracks) -> Floats:
    return np.interp(np.arange(len(tracks.keys)), tracks.places, tracks.times)


def sample(tracks: Tracks, windows: Windows | None = None) -> Samples:
    """Of videos' tracks as they were loaded; with `windows`, only within those."""
    pieces = tracks.pieces
    if not len(pieces):
        rows, flags = np.zeros(0, int), np.zeros(0, bool)
        return Samples(Poses.empty(), rows, flags, pieces, rows, flags)
    key_times = times_of_keys(tracks)
    chain = chains(tracks)
    key_chain, order = chain.repeat(pieces["keys"]), np.lexsort((pieces["start"], chain))
    pieces, chain, keys = pieces[order], chain[order], np.lexsort((key_times, key_chain))

    # All chains are laid end to end on one clock, so that one interpolation serves them all.
    span = np.ceil(pieces["end"].max()) + 2
    heads = np.flatnonzero(np.diff(chain, prepend=-1))
    starts = pieces["start"][heads]
    ends = np.maximum.reduceat(key_times[keys], (np.cumsum(pieces["keys"]) - pieces["keys"])[heads])
    first = np.ceil(starts * RATE - 1e-6).astype(int)
    counts = np.maximum(np.floor(ends * RATE + 1e-6).astype(int) + 1 - first, 1) * (pieces["rate"][heads] > 0)
    ticks, owner = ranges(first, counts), np.arange(len(heads)).repeat(counts)
    if windows is not None:
        inside = windows.hold(pieces["shot"][heads][owner], ticks / RATE)
        ticks, owner = ticks[inside], owner[inside]
    clock = chain[heads][owner] * span + np.clip(ticks / RATE, starts[owner], ends[owner])
    places = np.interp(clock, (key_chain * span + key_times)[keys], np.arange(len(keys)))
    poses = Poses(tracks.keys.points[keys]).between(places)

    piece_of = np.searchsorted(chain * span + pieces["start"], clock + 1e-5, "right") - 1
    present = clock < (chain * span + pieces["end"])[piece_of] - 1e-5
    gaps = np.roll(pieces["start"], -1) - pieces["end"]
    poses.points[~present & (gaps[piece_of] > HIDDEN_FROM), :, 3] = 0
    firsts = (np.diff(owner, prepend=-1) != 0) | (np.diff(ticks, prepend=0) != 1)
    return Samples(poses, ticks, firsts, pieces, piece_of, present)
