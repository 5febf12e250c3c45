"""Listing every two people who are in the same frame, and giving them the query's two roles."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import ranges
from posesearch.query.array_lookups import by_group

NOBODY = -1  # the partner of somebody who is alone


class Assignment(NamedTuple):
    """One way to lay a query over a pair."""

    mirrored: bool  # whether the query is flipped
    swapped: bool  # whether the pair's second person takes the query's first role


def assignments(mirror: bool, people: int) -> list[Assignment]:
    """Return the ways to lay a query of one or two people over a pair, with its mirror image or without."""
    return [Assignment(m, s) for m in (False, True)[: 1 + mirror] for s in (False, True)[:people]]


@dataclass(frozen=True)
class Pairs:
    """N pairs of poses that are in the same frame. A run is the same two people's successive frames.

    Attributes:
        one: (N,) the row of the first person's pose.
        other: (N,) that of the second's, or `NOBODY`.
        starts_run: (N,) whether a pair is the first of its run.
    """

    one: Ints
    other: Ints
    starts_run: Flags

    def __len__(self) -> int:
        return len(self.one)

    @classmethod
    def among(cls, shots: Ints, times: np.ndarray, runs: Ints, everybody: bool = False) -> Self:
        """Pair up some poses.

        Args:
            shots: Each pose's shot.
            times: Its time.
            runs: A rising number that one person's successive poses share.
            everybody: Whether the people of shots that hold no pair are paired with `NOBODY`.
        """
        order = np.lexsort((runs, times, shots))
        frames = by_group(shots, times)[order]
        following = np.arange(len(order)) + 1
        partners = np.searchsorted(frames, frames, "right") - following  # later poses of the same frame
        one, other = order.repeat(partners), order[ranges(following, partners)]
        by_pair = np.lexsort((one, runs[other], runs[one]))
        alone = np.flatnonzero(~np.isin(shots, shots[one]) & everybody)
        one, other = np.append(one[by_pair], alone), np.append(other[by_pair], np.full(len(alone), NOBODY))
        starts_run = np.diff(one, prepend=-2) != 1
        for rows in (one, other):
            starts_run[1:] |= np.diff(np.append(runs, NOBODY)[rows]) != 0
        return cls(one, other, starts_run)

    def in_role_order(self, at: Ints, swapped: Flags) -> tuple[Ints, Ints]:
        """Return, for some of the pairs, the rows of those who take the query's first role and its second."""
        one, other = self.one[at], self.other[at]
        swapped = swapped & (other != NOBODY)
        return np.where(swapped, other, one), np.where(swapped, one, other)

    def role_scores(self, scores: Floats, ways: list[Assignment]) -> tuple[Floats, Floats]:
        """Return (assignments, N) twice: how well the first and the second of each pair fit their roles.

        Args:
            scores: (mirrored, role, poses) how well every pose fits each role. `NOBODY` scores 0.
            ways: The assignments.
        """
        mirrored, swapped = np.array(ways, int).T
        first, second = scores[mirrored, swapped], scores[mirrored, 1 - swapped]
        return first.take(self.one, 1), second.take(self.other, 1) * (self.other != NOBODY)
