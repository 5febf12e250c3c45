"""Measure the searches for movements and for pairs.

\b
python benchmarks/motion.py signals FOLDER      mean AP on drawn arm signals
python benchmarks/motion.py scale DATA FOLDER   time and recall on 100 synthetic hours
python benchmarks/motion.py crowds DATA FOLDER  the same for pairs and for a few films, with several people

DATA holds `flic/keypoints.json` and `lsp/keypoints.json`, from which synthetic.py makes up tracks. The
libraries are kept in FOLDER. fit_motion.py measures on filmed clips.
"""

import csv
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from signals import write_signals
from synthetic import Bodies, add_films

from posesearch import Hit, Hits, Library, Person
from posesearch.query import engine
from posesearch.query.motion.movement import Movement, as_tracks
from posesearch.query.motion.resampling import RATE, resample

KEYS_AN_HOUR = 23_700  # for each person in view, in a synthetic library
TOP = 20
QUERY_SECONDS = 2.0


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=Path)
@click.option("--people", default=7, show_default=True)
@click.option("--seed", default=1, show_default=True)
def signals(folder: Path, people: int, seed: int) -> None:
    """Each clip is a query, and is to find the same signal by the other people."""
    write_signals(folder, people, seed)
    with (folder / "clips.csv").open(encoding="utf-8") as stream:
        clips = {(folder / row["file"]).resolve(): row for row in csv.DictReader(stream)}
    precisions: dict[str, list[float]] = {}
    with Library(folder / "signals.db") as library:
        library.index(list(clips))
        for path, row in clips.items():
            ranking = [clips[hit.path] for hit in library.query_motion(path, top=None, per="shot")]
            right = np.array([r["label"] == row["label"] for r in ranking if r["group"] != row["group"]])
            precision = np.cumsum(right) / np.arange(1, len(right) + 1)
            precisions.setdefault(row["label"], []).append(precision[right].sum() / (people - 1))
    means = {label: 100 * np.mean(values) for label, values in precisions.items()}
    for label, value in (means | {"mean": np.mean(list(means.values()))}).items():
        click.echo(f"{label:12} {value:5.1f}")


def movements(data: Path, count: int, people: int) -> list[Movement]:
    """Movements that are in no library, by people who each show at least one whole arm."""
    length, found = round(QUERY_SECONDS * RATE), []
    for shot in Bodies(data, seed=0, people=people).shots(20_000):
        samples = resample(as_tracks([shot]))
        starts = np.flatnonzero(samples.starts_run)
        if len(starts) == people and len(samples) >= people * (length + 10):
            rows = starts[:, None] + 5 + np.arange(length)
            if samples.poses[starts].visibility[:, 3:5].any(1).all():
                shown = [Person(samples.poses, row) for row in rows[:, length // 2]]
                found.append(Movement(Path(), 0, QUERY_SECONDS, 1, shown, samples, rows))
        if len(found) == count:
            break
    return found


def is_among(wanted: Hit, hits: Hits) -> bool:
    """Whether one of the hits shows that moment, and scores as well."""
    return any(
        hit.path == wanted.path and hit.start <= wanted.time <= hit.end and hit.score > wanted.score - 0.005
        for hit in hits
    )


def measure(name: str, searches: list[Callable[[], Hits]], recall: bool) -> None:
    """Print the time of some warm searches, and how many of their exact best hits they find."""
    for search in searches:  # brings the index from the disk into memory
        search()
    results, times = [], []
    for search in searches:
        before = time.perf_counter(), time.process_time()
        results.append(search())
        times.append((time.perf_counter() - before[0], time.process_time() - before[1]))
    wall, cpu = 1000 * np.median(times, 0)
    line = f"{name:28} median {wall:4.0f} ms, {cpu:4.0f} ms of CPU"
    if recall:
        with patch.object(engine, "EXACT_KEYS", 2**40):
            found = [
                is_among(one, hits)
                for search, hits in zip(searches, results, strict=True)
                for one in search()
            ]
        line += f", {np.mean(found):.1%} of the exact top {TOP}"
    click.echo(line)


@main.command()
@click.argument("data", type=Path)
@click.argument("folder", type=Path)
@click.option("--hours", default=100.0, show_default=True)
@click.option("--count", default=10, show_default=True, help="Queries.")
@click.option("--recall/--no-recall", default=True, help="It aligns each query with every track.")
@click.option("--rebuild", is_flag=True, help="Delete the motion index, to time its building.")
def scale(data: Path, folder: Path, hours: float, count: int, recall: bool, rebuild: bool) -> None:
    """Search for one person's movement."""
    with Library(folder / f"{hours:g}-hours.db") as library:
        if library.empty:
            add_films(library, Bodies(data, seed=1), round(hours * KEYS_AN_HOUR))
        for path in library.cache_folder.glob("motion-*/*") if rebuild else ():
            path.unlink()
        searches = [partial(library.query_motion, each, top=TOP) for each in movements(data, count, 1)]
        before = time.perf_counter(), time.process_time()
        searches[0]()
        wall, cpu = time.perf_counter() - before[0], time.process_time() - before[1]
        click.echo(f"{'the first search':28} {wall:.1f} s, {cpu:.1f} s of CPU")
        measure(f"{library.info()['seconds'] / 3600:.0f} hours", searches, recall)


@main.command()
@click.argument("data", type=Path)
@click.argument("folder", type=Path)
@click.option("--keys", default=600_000, show_default=True, help="Key poses in the library.")
@click.option("--count", default=10, show_default=True, help="Queries.")
@click.option("--recall/--no-recall", default=True, help="It scores every track for each query.")
def crowds(data: Path, folder: Path, keys: int, count: int, recall: bool) -> None:
    """Search for pairs and movements: in all films, in a fifth of them by `where`, and in one film."""
    with Library(folder / f"crowds-{keys}.db") as library:
        if library.empty:
            add_films(library, Bodies(data, seed=1, people=3), keys)
        films = [file.path for file in library.catalog.files.all()]
        rows = [f"{film.name},{number % 5}" for number, film in enumerate(films)]
        (folder / "facts.csv").write_text("\n".join(["file,fifth", *rows]), encoding="utf-8")
        library.tag(folder / "facts.csv")
        alone, pairs = movements(data, count, 1), movements(data, count, 2)
        kinds = {
            "a pair": [partial(library.query_together, pair.people) for pair in pairs],
            "a pair's movement": [partial(library.query_motion, pair) for pair in pairs],
            "a movement": [partial(library.query_motion, each) for each in alone],
        }
        for kind, searches in kinds.items():
            for scope, options in {
                "": {},
                ", where": {"where": "fifth=0"},
                ", film": {"films": films[1]},
            }.items():
                measure(kind + scope, [partial(search, top=TOP, **options) for search in searches], recall)


if __name__ == "__main__":
    main()
