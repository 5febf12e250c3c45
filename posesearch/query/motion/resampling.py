"""Resampling tracks to one steady rate, and closing the gaps in which somebody was hidden for a moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.array_lookups import by_group
from posesearch.query.ranking.track_linking import chains

RATE = 12.5  # samples a second: five for each swing of a quickly waving hand
HIDDEN_FROM = 0.3  # seconds; across a shorter gap in a track, limbs count as seen


class Windows(NamedTuple):
    """Ranges of time within shots, in seconds. They may overlap."""

    shots: Ints
    starts: Floats
    ends: Floats

    def contain(self, shots: Ints, times: Floats) -> Flags:
        """Return whether each time of a shot lies in any window: more have opened by then than closed."""
        opened, closed = (np.sort(by_group(self.shots, bounds)) for bounds in (self.starts, self.ends))
        at = by_group(shots, times)
        return np.searchsorted(opened, at, "right") > np.searchsorted(closed, at)


@dataclass(frozen=True)
class Samples:
    """N poses, taken `RATE` times a second. A run is one person's successive samples, in successive rows.

    Attributes:
        poses: The poses.
        numbers: (N,) each sample's time in its file, times `RATE`.
        starts_run: (N,) whether it is the first of a run.
        pieces: The pieces of the tracks, with the `PIECE_FIELDS`.
        piece_of: (N,) the row in `pieces` of the one that shows the sample, or in a gap the one before.
        present: (N,) false in a gap.
    """

    poses: Poses
    numbers: Ints
    starts_run: Flags
    pieces: np.ndarray
    piece_of: Ints
    present: Flags

    @classmethod
    def of_poses(cls, poses: Poses) -> Self:
        """Return successive poses as one run, which belongs to no track."""
        rows = np.arange(len(poses))
        return cls(poses, rows, rows == 0, np.zeros(0), np.zeros_like(rows), rows >= 0)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Ints) -> Self:
        """Return the samples at some rising rows. A run ends where a row is skipped."""
        starts_run = self.starts_run[rows] | (np.diff(rows, prepend=-2) != 1)
        return type(self)(
            self.poses[rows],
            self.numbers[rows],
            starts_run,
            self.pieces,
            self.piece_of[rows],
            self.present[rows],
        )

    def field(self, name: str) -> np.ndarray:
        """Return (N,) one of the `PIECE_FIELDS` of each sample's piece."""
        return self.pieces[name][self.piece_of]

    @cached_property
    def run_of(self) -> Ints:
        """(N,) the number of each sample's run."""
        return np.cumsum(self.starts_run) - 1

    @cached_property
    def _run_bounds(self) -> tuple[Ints, Ints]:
        """(N,) twice: the first and the last row of each sample's run."""
        starts = np.flatnonzero(self.starts_run)
        return starts[self.run_of], np.append(starts[1:], len(self))[self.run_of] - 1

    def shifted(self, steps: int) -> Ints:
        """Return (N,) the row so many samples later, or the nearest that the run has."""
        first, last = self._run_bounds
        rows = np.arange(steps, len(self) + steps)
        return np.minimum(rows, last) if steps > 0 else np.maximum(rows, first)

    def smoothed(self, values: np.ndarray, reach: int) -> np.ndarray:
        """Return the moving averages of (..., N) values, over up to `reach` samples of the run either way."""
        sums = np.zeros((*values.shape[:-1], len(self) + 1), np.result_type(values, float))
        np.cumsum(values, -1, sums.dtype, sums[..., 1:])
        first, stop = self.shifted(-reach), self.shifted(reach) + 1
        totals = sums.take(stop, -1) - sums.take(first, -1)
        return totals.astype(values.dtype) * np.divide(1, stop - first, dtype=np.float32)

    def within_piece(self, rows: Ints, times: Floats) -> Floats:
        """Return the nearest times at which these samples' pieces show, also once rounded to milliseconds."""
        pieces = self.pieces[self.piece_of[rows]]
        return np.clip(times, pieces["start"], pieces["end"] - 0.003)


def times_of_keys(tracks: Tracks) -> Floats:
    """Return the (K,) times of the key poses of some tracks."""
    return np.interp(np.arange(len(tracks.keys)), tracks.places, tracks.times)


def resample(tracks: Tracks, windows: Windows | None = None) -> Samples:
    """Sample some tracks `RATE` times a second. Each chain of pieces that show one person becomes a run.

    Args:
        tracks: As they were loaded. Those of pictures give no samples.
        windows: The only times to sample, if not all.
    """
    if not len(tracks.pieces):
        return Samples.of_poses(Poses.empty())
    # All chains are laid end to end on one clock, so that one interpolation serves them all.
    chain_of, key_times = chains(tracks), times_of_keys(tracks)
    offsets = chain_of * (np.ceil(tracks.pieces["end"].max()) + 2)
    key_clock = offsets.repeat(tracks.pieces["keys"]) + key_times
    key_order = np.argsort(key_clock, kind="stable")
    order = np.lexsort((tracks.pieces["start"], chain_of))
    pieces, offsets = tracks.pieces[order], offsets[order]

    # A chain is sampled from its first key pose to its last, and at least once.
    heads = np.flatnonzero(np.diff(offsets, prepend=-1))
    first_keys = np.cumsum(pieces["keys"]) - pieces["keys"]
    starts, ends = pieces["start"][heads], np.maximum.reduceat(key_times[key_order], first_keys[heads])
    first, last = np.ceil(starts * RATE - 1e-6).astype(int), np.floor(ends * RATE + 1e-6).astype(int)
    counts = np.maximum(last + 1 - first, 1) * (pieces["rate"][heads] > 0)
    numbers, chain = ranges(first, counts), np.arange(len(heads)).repeat(counts)
    if windows is not None:
        inside = windows.contain(pieces["shot"][heads][chain], numbers / RATE)
        numbers, chain = numbers[inside], chain[inside]
    clock = offsets[heads][chain] + np.clip(numbers / RATE, starts[chain], ends[chain])
    places = np.interp(clock, key_clock[key_order], np.arange(len(key_order)))
    poses = Poses(tracks.keys.points[key_order]).between(places)

    piece_of = np.searchsorted(offsets + pieces["start"], clock + 1e-5, "right") - 1
    present = clock < (offsets + pieces["end"])[piece_of] - 1e-5
    gaps_after = np.roll(pieces["start"], -1) - pieces["end"]
    poses.points[~present & (gaps_after[piece_of] > HIDDEN_FROM), :, 3] = 0
    starts_run = (np.diff(chain, prepend=-1) != 0) | (np.diff(numbers, prepend=0) != 1)
    return Samples(poses, numbers, starts_run, pieces, piece_of, present)
