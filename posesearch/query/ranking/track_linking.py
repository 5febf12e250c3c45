"""Which pieces of tracks show one person, though the tracker lost them for a moment in between."""

import numpy as np

from posesearch.pose.poses import Ints
from posesearch.pose.tracks import Tracks, ranges
from posesearch.query.array_lookups import by_group

LONGEST_GAP = 2.0  # seconds for which somebody may be lost, as in an embrace
FARTHEST_RETURN = 1.5  # torso lengths between where they were lost and where they are found again
HANDOVER = 0.5  # seconds for which two tracks may both show somebody who passes from one to the other


def chains(tracks: Tracks) -> Ints:
    """Return a number for each piece, shared by those that show one person with no long gap between them.

    A track's next piece goes on from the one before. Where a track ends, the nearest that starts soon
    after goes on from it.
    """
    pieces = tracks.pieces
    same_track = pieces["track"][1:] == pieces["track"][:-1]
    goes_on = same_track & (pieces["start"][1:] - pieces["end"][:-1] <= LONGEST_GAP)
    previous = np.arange(len(pieces)) - np.append(False, goes_on)
    taken = set()
    for lost, found in _handovers(tracks):
        if lost not in taken and previous[found] == found:
            taken.add(lost)
            previous[found] = lost
    for _ in range(len(pieces).bit_length()):  # pointer jumping, to each chain's first piece
        previous = previous[previous]
    return previous


def _handovers(tracks: Tracks) -> list[list[int]]:
    """Return the rows of a track's last piece and another's first that may continue it, nearest first."""
    pieces = tracks.pieces
    ended = np.flatnonzero(pieces["end"] == pieces["track_end"])
    begun = np.flatnonzero(
        (pieces["start"] == pieces["track_start"]) & (pieces["start"] > pieces["shot_start"])
    )
    if not len(ended) or not len(begun):
        return []
    starts, ends = (
        by_group(pieces["shot"][begun], pieces["start"][begun]),
        by_group(pieces["shot"][ended], pieces["end"][ended]),
    )
    order = np.argsort(starts)
    low, high = (
        np.searchsorted(starts[order], ends + by_group(0, wait)) for wait in (-HANDOVER, LONGEST_GAP)
    )
    lost, found = ended.repeat(high - low), begun[order[ranges(low, high - low)]]
    earlier, later = pieces[lost], pieces[found]
    follows = (later["start"] > earlier["start"]) & (later["end"] > earlier["end"])
    lost, found, overlap = lost[follows], found[follows], (later["start"] < earlier["end"] - 1e-4)[follows]
    last = tracks.poses(tracks.first_frames[lost] + pieces["frames"][lost] - 1)
    first = tracks.poses(tracks.first_frames[found])
    sizes = last.torso_length, first.torso_length
    apart = np.linalg.norm(last.at("neck") - first.at("neck"), axis=1) / np.minimum(*sizes)
    apart += 2 * np.abs(np.log(sizes[0] / sizes[1])) + overlap * FARTHEST_RETURN / 3
    nearest = np.argsort(apart)[: np.count_nonzero(apart < FARTHEST_RETURN)]
    return np.column_stack([lost, found])[nearest].tolist()
