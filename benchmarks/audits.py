"""How often an audit's 95% intervals hold the truth, on the labelled FLIC stills.

python benchmarks/audits.py DATA LIBRARY [SAMPLE] [RUNS]

DATA holds `flic`, with its pictures and `poses.csv`. They are indexed into LIBRARY if it is empty. For each
pose, the people with a clear label make a library of their own, and the labels answer the audits. Every
tenth run trains another classifier on one to four random examples; every run draws another sample.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from posesearch import Library, Person
from posesearch.analysis.audits import ESTIMATES, frame_key
from posesearch.labels import LabelledMoment, read_moments
from posesearch.media import MediaInfo
from posesearch.media.content import IMPORTED
from posesearch.pose.tracks import Shot

POSES = ("hips", "folded", "rest")
RUNS_A_CLASSIFIER = 10


def labelled_people(data: Path, path: Path) -> list[tuple[Person, LabelledMoment]]:
    """Return each labelled person whom the estimator found, with their label."""
    with Library(path) as library:
        if library.empty:
            library.index([data / "flic"])
        found = []
        for moment in read_moments(data / "flic" / "poses.csv"):
            people = library.people(moment.ref.path)
            if near := moment.near_neck([person.pose.at("neck")[0] for person in people]):
                found.append((people[near[0]], moment))
        return found


def fill(library: Library, people: list[Person]) -> list[Person]:
    """Store each person as a picture of their own, and return them as stored."""
    paths = [library.path.with_name(f"{number}.jpg") for number in range(len(people))]
    with library.store.writing():
        for path, person in zip(paths, people, strict=True):
            file = library.catalog.files.place(path, IMPORTED, path.name, MediaInfo((720, 480), 0, 0), False)
            library.catalog.tracks.add_shot(file.id, Shot.still(person.pose))
            library.catalog.tracks.advance(file.id, None, None, None)
    return [library.people(path)[0] for path in paths]


def coverage(library: Library, people: list[Person], shows: np.ndarray, sample: int, runs: int) -> dict:
    """Return, for each estimate, whether each run's interval held the truth and how wide it was."""
    rng, results = np.random.default_rng(0), {name: [] for name in ESTIMATES}
    label = {
        frame_key(person): "right" if right else "wrong" for person, right in zip(people, shows, strict=True)
    }
    for run in range(runs):
        if run % RUNS_A_CLASSIFIER == 0:
            examples = rng.choice(np.flatnonzero(shows), rng.integers(1, 5), replace=False)
            classifier = library.train("pose", [people[row] for row in examples], seed=run)
            files = library.timelines(classifier)  # in the order of `people`
            counted, seen = np.array([(file.seconds, file.in_view) for file in files], bool).T
            truth = {
                "precision": shows[counted].mean(),
                "recall": counted[shows & seen].mean(),
                "share": shows[seen].mean(),
            }
        audit = library.audit("pose", sample, seed=run)
        audit = library.judge(audit, {person: label[frame_key(person)] for person in audit.unanswered})
        for name, value in truth.items():
            _, low, high = getattr(audit, name) or (None, 0, 1)
            results[name].append((low - 1e-9 <= value <= high + 1e-9, high - low, value))
    return results


def main(data: Path, path: Path, sample: int = 60, runs: int = 200) -> None:
    labelled = labelled_people(data, path)
    print(f"{runs} runs, samples of {sample}: coverage (median width, mean truth)")
    everything = {name: [] for name in ESTIMATES}
    for pose in POSES:
        clear = [(person, shows) for person, moment in labelled if (shows := moment.shows(pose)) is not None]
        with tempfile.TemporaryDirectory() as folder, Library(Path(folder) / "people.db") as library:
            people = fill(library, [person for person, _ in clear])
            results = coverage(library, people, np.array([shows for _, shows in clear]), sample, runs)
        for name, rows in results.items():
            everything[name] += [held for held, *_ in rows]
        columns = {name: np.array(rows).T for name, rows in results.items()}
        figures = [
            f"{name} {held.mean():.1%} ({np.median(width):.1%}, {truth.mean():.1%})"
            for name, (held, width, truth) in columns.items()
        ]
        print(f"{pose:7} {len(people)} people  {'  '.join(figures)}", flush=True)
    print("all poses:", "  ".join(f"{name} {np.mean(held):.1%}" for name, held in everything.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
