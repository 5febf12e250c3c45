"""Who is seen with whom, and how two people are placed towards each other."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from posesearch.pose.plane import gaze, plane, waves
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import points
from posesearch.pose.tracks import ranges

PLACING = 0.3  # of a pair's score, which leaves about as much for each of the two bodies
ARMS_LENGTH = 1.5  # torso lengths; distances are told apart finely below it and coarsely above
TIPS = points("left_wrist", "right_wrist", "left_ankle", "right_ankle")
TRUNK = points("neck", "pelvis")
NOBODY = -1


@dataclass(frozen=True)
class Couples:
    """Rows of two people in the same frame. A stretch of one pair's successive frames begins at `firsts`."""

    one: Ints
    other: Ints
    firsts: Flags

    def __len__(self) -> int:
        return len(self.one)

    @classmethod
    def among(cls, shots: Ints, times: np.ndarray, runs: Ints, everybody: bool = False) -> Self:
        """The rows of a run are one person's successive frames, and runs are numbered in their order.

        With `everybody`, the people of shots that hold no pair are coupled with `NOBODY`.
        """
        order = np.lexsort((runs, times, shots))
        moments = (shots + 1j * times)[order]
        after = np.arange(len(order)) + 1
        counts = np.searchsorted(moments, moments, "right") - after
        one, other = order.repeat(counts), order[ranges(after, counts)]
        by_pair = np.lexsort((one, runs[other], runs[one]))
        alone = np.flatnonzero(~np.isin(shots, shots[one]) & everybody)
        one, other = np.append(one[by_pair], alone), np.append(other[by_pair], np.full(len(alone), NOBODY))
        firsts = np.diff(one, prepend=-2) != 1
        for rows in (one, other):
            firsts[1:] |= np.diff(np.append(runs, NOBODY)[rows]) != 0
        return cls(one, other, firsts)

    def cast(self, at: Ints, swapped: Flags) -> tuple[Ints, Ints]:
        """The rows of those who take the query's first part and its second."""
        one, other = self.one[at], self.other[at]
        swapped = swapped & (other != NOBODY)
        return np.where(swapped, other, one), np.where(swapped, one, other)


class Distances(NamedTuple):
    """Between N couples, in torso lengths."""

    way: np.ndarray  # complex, from one trunk to the other
    gaps: Floats  # (3, N) the least from hand to hand, and from either's hands or feet to the other's trunk
    depth: Floats  # the log of the ratio of their sizes


def distances(poses: Poses, one: Ints, other: Ints) -> Distances:
    sizes, tips, trunks = poses.torso_length, plane(poses, TIPS), plane(poses, TRUNK)
    scale = 2 / (sizes[one] + sizes[other])
    tips_a, tips_b, trunk_a, trunk_b = (table[:, rows] for table in (tips, trunks) for rows in (one, other))
    ends = (tips_a[:2], tips_b[:2]), (tips_a, trunk_b), (tips_b, trunk_a)
    gaps = np.stack([np.abs(these[:, None] - those).min((0, 1)) for these, those in ends])
    return Distances((trunk_b - trunk_a).mean(0) * scale, gaps * scale, np.log(sizes[other] / sizes[one]))


def placing(poses: Poses, one: Ints, other: Ints) -> Floats:
    """(D, N) of length 1: where the other is, which way both look and reach, and how nearly they touch."""
    way, gaps, depth = distances(poses, one, other)
    across, looks = np.arcsinh(way.real / ARMS_LENGTH), gaze(poses)
    phases = [1.2 * across, 2.5 * across, 5 * across, 2.5 * np.tanh(way.imag), 2.5 * np.tanh(1.5 * depth)]
    reaches = 1.5 * np.tanh(
        (plane(poses, TIPS[:2]).real - poses.at("neck")[:, 0]).sum(0) / poses.torso_length
    )
    phases += [bearing[rows] for bearing in (looks, reaches) for rows in (one, other)]
    return waves([*phases, *(3 * np.tanh(gaps / ARMS_LENGTH))]) * (other != NOBODY)


class Reading(NamedTuple):
    """One way to lay a query over a couple: as it is or mirrored, and with either of the two as its first."""

    mirrored: bool
    swapped: bool


def readings(mirror: bool, people: int) -> list[Reading]:
    return [Reading(m, s) for m in (False, True)[: 1 + mirror] for s in (False, True)[:people]]


def query_placings(poses: Poses, rows: Ints, ways: list[Reading]) -> Floats:
    """(readings, D, ticks) for the query's two people, who are at (2, ticks) `rows`."""
    return np.stack(
        [placing(poses.mirrored() if way.mirrored else poses, *rows[:: 1 - 2 * way.swapped]) for way in ways]
    )


def bodies(alike: Floats, couples: Couples, ways: list[Reading]) -> tuple[Floats, Floats]:
    """(readings, N) twice: how each of a couple fits their part, from (mirrored, part, rows) similarities."""
    table = np.pad(alike, [(0, 0), (0, 0), (0, 1)])  # the last column is that of NOBODY
    mirrored, swapped = np.array(ways, int).T
    return table[mirrored, swapped].take(couples.one, 1), table[mirrored, 1 - swapped].take(couples.other, 1)
