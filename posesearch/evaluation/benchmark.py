"""The parts of a retrieval benchmark: the items to rank, their relevance, the queries and the folds."""

from dataclasses import dataclass, field

import numpy as np

from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.query.array_lookups import firsts_of, rows_of

RECALLS = (np.arange(200) + 0.5) / 200  # at which precision-recall curves are sampled


@dataclass(frozen=True)
class Sample:
    """A training example: a stored person, with the seconds of their track that hold the pose."""

    person: Person
    start: float = 0.0
    end: float = 0.0


@dataclass(frozen=True)
class Query:
    """A query by example.

    Attributes:
        person: The example. None if the estimator missed them, which scores 0.
        searched: A flag for each item that counts; those of the query's own group do not.
    """

    person: Person | None
    searched: Flags


@dataclass(frozen=True)
class Fold:
    """One split of the items into a training and a test side.

    Attributes:
        test: A flag for each item on the test side.
        queries: The positions of the task's queries that come from the training side.
        positives: The training examples of the pose.
        negatives: The training examples of other poses, if they are labelled.
        negative_tracks: Otherwise, the ids of the tracks from which negatives are drawn.
    """

    test: Flags
    queries: list[int]
    positives: list[Sample]
    negatives: list[Sample] = field(default_factory=list)
    negative_tracks: Ints | None = None


@dataclass(frozen=True)
class Task:
    """The ground truth, queries and folds for one pose.

    Attributes:
        right: A flag for each item that shows the pose.
        judged: A flag for each item that is not ambiguous.
        queries: The queries by example.
        folds: The splits on which classifiers are trained and tested.
    """

    right: Flags
    judged: Flags
    queries: list[Query]
    folds: list[Fold]

    def precisions(self, ranking: Ints, searched: Flags) -> Floats:
        """Return the precision at each right item, and 0 for those never ranked. The mean is the AP."""
        counted = self.judged & searched
        ranks = np.flatnonzero(self.right[ranking[counted[ranking]]]) + 1
        missed = (self.right & counted).sum() - len(ranks)
        return np.pad(np.arange(1, len(ranks) + 1) / ranks, (0, missed))


@dataclass(frozen=True)
class Benchmark:
    """A retrieval benchmark, whose items are labelled people in stills, or shots in video.

    Attributes:
        video: Whether the items are shots.
        files: The ids of the files that are searched.
        links: (L, 2) the id of a track, and an item that counts as found with it.
        tasks: The task of each pose.
        found: The share of the labelled people whom the estimator found.
    """

    video: bool
    files: list[int]
    links: Ints
    tasks: dict[str, Task]
    found: float

    def ranking(self, tracks: Ints) -> Ints:
        """Return the items in the order in which a ranked list of track ids first reaches them."""
        links = self.links[np.isin(self.links[:, 0], tracks)]
        ranks = rows_of(links[:, 0], tracks)
        items = links[np.argsort(ranks, kind="stable"), 1]
        return items[firsts_of(items)]


def curve(precisions: Floats) -> Floats:
    """Return the precision at each of `RECALLS`, from the result of `Task.precisions`."""
    return precisions[(RECALLS * len(precisions)).astype(int)]


def evenly_spaced(count: int, most: int) -> Ints:
    """Return at most `most` evenly spaced positions below `count`."""
    return np.rint(np.linspace(0, count - 1, min(count, most))).astype(int)
