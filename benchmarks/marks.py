"""How marking results changes a ranking: mean AP on labelled stills, of the people who were not marked.

python benchmarks/marks.py LABELS.csv library.db

The pictures are indexed into the library if they are not in it yet.
"""

import sys
from pathlib import Path

import numpy as np

from posesearch import Hit, Library
from posesearch.evaluation.benchmark import Benchmark, Query, Task, evenly_spaced
from posesearch.evaluation.labels import read_labels
from posesearch.evaluation.stills_benchmark import stills_benchmark
from posesearch.query.poses.coverage import whole_limbs

QUERIES = 6  # for each pose
MARKINGS = ("best 1", "best 3", "best 10", "first 2 wrong")


def trial(library: Library, benchmark: Benchmark, task: Task, query: Query) -> list[list[float]]:
    """Return for each of `MARKINGS` one query's AP without the marks and with them."""
    items = dict(benchmark.links.tolist())
    plain = library.query(query.person, top=None, per="person")
    judged = [hit for hit in plain if hit.person.track in items and hit.person.track != query.person.track]
    judged = [hit for hit in judged if task.judged[items[hit.person.track]]]

    def having(hits: list[Hit], verdict: bool) -> list[Hit]:
        return [hit for hit in hits if task.right[items[hit.person.track]] == verdict]

    rows = []
    for marked in (judged[:1], judged[:3], judged[:10], having(judged, False)[:2]):
        right, wrong = ([hit.person for hit in having(marked, verdict)] for verdict in (True, False))
        classifier = library.train("marks", [query.person, *right], wrong, sample=True, save=False)
        rest = query.searched.copy()
        rest[[items[hit.person.track] for hit in marked]] = False
        rankings = [plain, library.query(classifier, top=None, per="person")]
        tracks = (np.array([hit.person.track for hit in hits]) for hits in rankings)
        rows.append([task.precisions(benchmark.ranking(each), rest).mean() for each in tracks])
    return rows


def main(table: Path, db: Path) -> None:
    labels = read_labels([table])
    with Library(db) as library:
        library.index({label.path for label in labels})
        benchmark = stills_benchmark(library, labels)
        trials = []
        for task in benchmark.tasks.values():
            found = [
                query for query in task.queries if query.person and whole_limbs(query.person.pose, None).any()
            ]
            trials += [
                trial(library, benchmark, task, found[row]) for row in evenly_spaced(len(found), QUERIES)
            ]
    print(f"{'marked':<14}before  after")
    for name, (before, after) in zip(MARKINGS, 100 * np.mean(trials, 0), strict=True):
        print(f"{name:<14}{before:<8.1f}{after:.1f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
