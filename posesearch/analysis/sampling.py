"""A stratified random sample of the frames that a count looks at, in one pass and in bounded memory.

Each person in each frame has a random number that depends only on the seed, the file's content, the time
and where their neck is. A stratum's sample is its frames with the lowest numbers. So the same count always
gives the same sample, and after films are added or the sample is enlarged most of it is as before.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from posesearch.analysis.counts import CountedFrames
from posesearch.pose.poses import Flags, Floats, Ints

SCORE_BINS = 200  # on each side of the threshold; a stratum is a run of them
LOGIT_RANGE = 12.0  # bins are even in the score's logit, since most scores lie close to 0
# The strata's parts of the sample: the better and the worse half of what is counted, then three below it.
ALLOCATION = np.array([0.15, 0.2, 0.15, 0.15, 0.35])
COUNTED = np.array([True, True, False, False, False])

DRAWN = np.dtype(
    [(name, "i8") for name in ("bin", "file", "track")]
    + [(name, "f8") for name in ("time", "seconds", "key")]
)


@dataclass(frozen=True)
class Stratum:
    """Frames of similar score, on one side of the threshold.

    Attributes:
        counted: Whether they are part of hits.
        frames: How many they are.
        seconds: How long they last together.
        drawn: The `DRAWN` records of those in the sample.
    """

    counted: bool
    frames: int
    seconds: float
    drawn: np.ndarray


def draw(
    batches: Iterable[CountedFrames], digests: Mapping[int, str], size: int, seed: bytes
) -> list[Stratum]:
    """Return the strata that have frames, with `size` drawn in all. A frame's chance goes with its length.

    Args:
        batches: The frames of a count.
        digests: The content of each file, by its id.
        size: How many frames are wanted.
        seed: What the random numbers depend on.
    """
    frames, seconds = np.zeros(2 * SCORE_BINS, int), np.zeros(2 * SCORE_BINS)
    kept, limits = np.zeros(0, DRAWN), np.full(2 * SCORE_BINS, np.inf)
    for batch in batches:
        found = _candidates(batch, digests, seed)
        frames += np.bincount(found["bin"], minlength=len(frames))
        seconds += np.bincount(found["bin"], found["seconds"], len(seconds))
        kept = np.concatenate([kept, found[found["key"] < limits[found["bin"]]]])
        kept = kept[np.lexsort((kept["key"], kept["bin"]))]
        rank = np.arange(len(kept)) - np.searchsorted(kept["bin"], kept["bin"])
        limits[kept["bin"][rank == size - 1]] = kept["key"][rank == size - 1]
        kept = kept[rank < size]
    stratum_of, kept = _strata(seconds), kept[np.argsort(kept["key"])]
    counts, lengths = (np.bincount(stratum_of, each, len(ALLOCATION)) for each in (frames, seconds))
    return [
        Stratum(
            bool(COUNTED[at]),
            int(counts[at]),
            float(lengths[at]),
            kept[stratum_of[kept["bin"]] == at][:wanted],
        )
        for at, wanted in enumerate(_allocate(size, counts.astype(int)))
        if wanted
    ]


def _candidates(batch: CountedFrames, digests: Mapping[int, str], seed: bytes) -> np.ndarray:
    """Return the `DRAWN` records of the frames in view. Bins run from the best counted to the worst other."""
    tracks, rows = batch.tracks, np.flatnonzero(batch.in_view & (batch.amount > 0))
    found = np.zeros(len(rows), DRAWN)
    for name in ("file", "track"):
        found[name] = tracks.pieces[name][tracks.piece_of[rows]]
    found["time"], found["seconds"] = tracks.times[rows], batch.amount[rows]
    found["bin"] = _bins(batch.score[rows], batch.counted[rows])
    files, file_of = np.unique(found["file"], return_inverse=True)
    hashes = b"".join(hashlib.sha256(seed + digests.get(f, "").encode()).digest()[:8] for f in files.tolist())
    state = np.frombuffer(hashes, "<u8")[file_of]
    for part in (found["time"] * 1000, *tracks.necks[rows].T):
        state = _mixed(state + np.rint(part).astype(np.int64).view(np.uint64))
    uniform = ((state >> np.uint64(11)) + 0.5) / 2**53
    found["key"] = -np.log(uniform) / found["seconds"]  # exponential keys: Efraimidis and Spirakis
    return found


def _bins(scores: Floats, counted: Flags) -> Ints:
    scores = scores.astype(float).clip(1e-9, 1 - 1e-9)
    from_top = (0.5 - np.log(scores / (1 - scores)) / (2 * LOGIT_RANGE)) * SCORE_BINS
    return from_top.astype(int).clip(0, SCORE_BINS - 1) + SCORE_BINS * ~counted


def _mixed(state: np.ndarray) -> np.ndarray:
    """Return SplitMix64's hash of 64-bit words."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


def _strata(seconds: Floats) -> Ints:
    """Return each bin's stratum. Most misses lie just below the threshold, so strata are small there."""
    inside, outside = seconds[:SCORE_BINS], seconds[SCORE_BINS:]
    counted, rest = inside.sum(), outside.sum()
    scale = max(counted, rest / 200)  # where next to nothing is counted, the best 1% is still looked at
    cuts = [min(scale / 2, rest / 8), min(2 * scale, rest * 3 / 8)]
    middles = [np.cumsum(side) - side / 2 for side in (inside, outside)]
    return np.append(middles[0] > counted / 2, 2 + np.searchsorted(cuts, middles[1]))


def _allocate(size: int, frames: Ints) -> Ints:
    """Return how many frames each stratum gives. What a small one cannot give goes to the others."""
    wanted = np.zeros(len(frames), int)
    for _ in range(min(size, frames.sum())):
        wanted[np.argmin(np.where(wanted < frames, (wanted + 0.5) / ALLOCATION, np.inf))] += 1
    return wanted
