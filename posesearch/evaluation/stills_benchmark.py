"""The benchmark on labelled stills. Somebody whom the estimator misses counts, as a query and as a result."""

import numpy as np

from posesearch.evaluation.benchmark import Benchmark, Fold, Query, Sample, Task, evenly_spaced
from posesearch.evaluation.labels import Label, pose_names
from posesearch.library import Library
from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Ints

QUERIES = 40  # for each pose


def stills_benchmark(library: Library, labels: list[Label]) -> Benchmark:
    """Build the benchmark whose items are the labelled people of indexed pictures."""
    files = {label.path: file.id for label in labels if (file := library.stored(label.path))}
    everybody = {path: library.people(path) for path in files}
    meant = [label.meant(everybody.get(label.path, [])) for label in labels]
    links = [(person.track, item) for item, people in enumerate(meant) for person in people]
    people = [some[0] if some else None for some in meant]
    groups = np.unique([label.group or str(label.path) for label in labels], return_inverse=True)[1]
    tasks = {pose: _task(pose, labels, people, groups) for pose in pose_names(labels)}
    found = float(np.mean([bool(some) for some in meant]))
    return Benchmark(False, sorted(set(files.values())), np.array(links, int).reshape(-1, 2), tasks, found)


def _task(pose: str, labels: list[Label], people: list[Person | None], groups: Ints) -> Task:
    right = np.array([label.shows(pose) for label in labels])
    judged = ~np.array([label.may_show(pose) for label in labels])

    def samples(chosen: Flags) -> list[Sample]:
        return [
            Sample(person) for person, is_chosen in zip(people, chosen, strict=True) if is_chosen and person
        ]

    if any(label.split for label in labels):
        halves = [np.array([label.split == "train" for label in labels])]
    else:  # groups are dealt out in turn, those with the most instances first, and each half tests the other
        first = np.isin(groups, np.argsort(-np.bincount(groups, right), kind="stable")[::2])
        halves = [first, ~first]
    items = np.flatnonzero(right)[evenly_spaced(right.sum(), QUERIES)]
    return Task(
        right,
        judged,
        [Query(people[item], groups != groups[item]) for item in items],
        [
            Fold(
                ~train,
                np.flatnonzero(train[items]).tolist(),
                samples(train & right),
                samples(train & judged & ~right),
            )
            for train in halves
            if (train & right).any()
        ],
    )
