"""Moments whose answer is known, from a verdict or because they are the query, placed on stored tracks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.estimation import SAME_PERSON
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Ints
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.array_lookups import by_group, firsts_of, rows_of
from posesearch.query.ranking.peaks import owners
from posesearch.query.ranking.track_linking import chains
from posesearch.query.resolve.stored_people import frames_near

NEAR_IN_TIME = 0.5  # seconds; after indexing again, a person may be missing from the very frame

# A person in a stretch of a file. Tracks get new ids when a film is indexed again, so they are named by
# the box around their head and shoulders at `time`.
KNOWN = np.dtype(
    [("file", "i8"), ("time", "f8"), ("start", "f8"), ("end", "f8"), ("bust", "f4", 4), ("right", "?")]
)


@dataclass(frozen=True)
class Pins:
    """Known moments on stored pieces: piece `pieces[n]` shows the person of `known[numbers[n]]`."""

    known: np.ndarray  # `KNOWN` records
    numbers: Ints
    pieces: Ints
    tracks: Ints  # for each known moment, the track of its person at its `time`, or 0

    @classmethod
    def locate(cls, stored: StoredTracks, known: np.ndarray) -> Self:
        """Find the pieces of each known moment. One whose person is not in the library gets none."""
        starts = np.minimum(known["start"], known["time"] - NEAR_IN_TIME)
        ends = np.maximum(known["end"], known["time"] + NEAR_IN_TIME)
        numbers, ids = stored.during(known["file"], starts, ends).T
        if not len(tracks := stored.load(np.unique(ids))):
            return cls(known, numbers[:0], ids[:0], np.zeros(len(known), int))
        there = np.isin(ids, tracks.pieces["id"])
        numbers, ids = numbers[there], ids[there]
        rows, times = rows_of(ids, tracks.pieces["id"]), known["time"][numbers]
        frames = frames_near(tracks, rows, times)
        delay = np.maximum(tracks.times[frames] - times, times + TIME_TOLERANCE - tracks.ends[frames]).clip(0)
        fit = iou(tracks.poses(frames).busts, known["bust"][numbers]) * (1 - delay / NEAR_IN_TIME)
        order = np.argsort(-fit, kind="stable")[: np.count_nonzero(fit > SAME_PERSON)]
        best, chain = order[firsts_of(numbers[order])], chains(tracks)[rows]
        chain_of, track_of = np.full(len(known), -1), np.zeros(len(known), int)
        chain_of[numbers[best]], track_of[numbers[best]] = chain[best], tracks.pieces["track"][rows[best]]
        own = chain == chain_of[numbers]
        return cls(known, numbers[own], ids[own], track_of)

    def right_pieces(self, files: list[int] | None = None) -> Ints:
        """Return the ids of the pieces that hold a right moment, in all files or in those with these ids."""
        known = self.known[self.numbers]
        return self.pieces[known["right"] & (True if files is None else np.isin(known["file"], files))]

    def of_frames(self, tracks: Tracks) -> Ints | None:
        """Return (F,) -1 for wrong frames, 1 for right ones and 0 for others, or None if none is known.

        The very frame that was said to be right gets 2. Where two known moments overlap, the nearer decides.
        """
        there = np.isin(self.pieces, tracks.pieces["id"])
        if not there.any():
            return None
        known, rows = self.known[self.numbers[there]], rows_of(self.pieces[there], tracks.pieces["id"])
        clock = by_group(tracks.piece_of, tracks.times)
        bounds = (
            known["start"] - TIME_TOLERANCE,
            np.maximum(known["end"] - TIME_TOLERANCE, known["time"] + TIME_TOLERANCE),
        )
        firsts, stops = (np.searchsorted(clock, by_group(rows, times)) for times in bounds)
        frames, known = ranges(firsts, stops - firsts), known[owners(stops - firsts)]
        distance = np.abs(tracks.times[frames] - known["time"])
        order = np.argsort(distance, kind="stable")
        nearest = order[firsts_of(frames[order])]
        pins = np.zeros(len(tracks), np.int8)
        pins[frames[nearest]] = np.where(known["right"], 1 + (distance <= TIME_TOLERANCE), -1)[nearest]
        return pins
