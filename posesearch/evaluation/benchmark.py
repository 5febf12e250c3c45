"""A retrieval benchmark: what is ranked, what is right, and which queries and training sets are tried."""

from dataclasses import dataclass, field

import numpy as np

from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Floats, Ints

RECALLS = (np.arange(200) + 0.5) / 200  # at which precision-recall curves are sampled


@dataclass(frozen=True)
class Sample:
    """A stored person, with the stretch of their track that holds the pose."""

    person: Person
    start: float = 0.0
    end: float = 0.0


@dataclass(frozen=True)
class Query:
    person: Person | None  # None if the estimator missed them, which scores 0
    searched: Flags  # the items that count


@dataclass(frozen=True)
class Fold:
    """One way to split the items. Negatives are given, or else drawn from the `negative_tracks`."""

    test: Flags
    queries: list[int]  # the positions of the task's queries that come from the training side
    positives: list[Sample]
    negatives: list[Sample] = field(default_factory=list)
    negative_tracks: Ints | None = None


@dataclass(frozen=True)
class Task:
    """One pose. `right` and `judged` have a flag for each item; ambiguous items are not judged."""

    right: Flags
    judged: Flags
    queries: list[Query]
    folds: list[Fold]

    def precisions(self, ranking: Ints, searched: Flags) -> Floats:
        """The precision at each right item in turn, and 0 for those never returned. Their mean is the AP."""
        counted = self.judged & searched
        ranks = np.flatnonzero(self.right[ranking[counted[ranking]]]) + 1
        missed = (self.right & counted).sum() - len(ranks)
        return np.pad(np.arange(1, len(ranks) + 1) / ranks, (0, missed))


@dataclass(frozen=True)
class Benchmark:
    """The items are labelled people in stills, and shots in video."""

    video: bool
    files: list[int]  # the ids of those that are searched
    links: Ints  # (L, 2) the id of a track, and an item that counts as found with it
    tasks: dict[str, Task]
    found: float  # the share of the labelled people whom the estimator found

    def ranking(self, tracks: Ints) -> Ints:
        """Items in the order in which a ranked list of track ids first reaches them."""
        order = np.argsort(tracks)
        links = self.links[np.isin(self.links[:, 0], tracks)]
        places = order[np.searchsorted(tracks, links[:, 0], sorter=order)]
        items = links[np.argsort(places, kind="stable"), 1]
        return items[np.sort(np.unique(items, return_index=True)[1])]


def curve(precisions: Floats) -> Floats:
    """Precision at each of `RECALLS`."""
    return precisions[(RECALLS * len(precisions)).astype(int)]


def evenly(count: int, most: int) -> Ints:
    """At most so many of `count` positions, evenly spaced."""
    return np.rint(np.linspace(0, count - 1, min(count, most))).astype(int)
