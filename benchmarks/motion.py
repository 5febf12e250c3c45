"""Measure the search for movements.

python benchmarks/motion.py signals FOLDER     mean AP on drawn arm signals
python benchmarks/motion.py scale DATA FOLDER  time and recall on 100 synthetic hours
"""

import csv
import time
from pathlib import Path

import click
import numpy as np
from signals import write_signals
from synthetic import Bodies, add_films

from posesearch import Library, Person
from posesearch.query.motion.movement import Movement, as_tracks
from posesearch.query.motion.resampling import RATE, resample

KEYS_AN_HOUR = 23_700  # in a synthetic library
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


def queries(data: Path, count: int) -> list[Movement]:
    """Movements that are in no library, by people who show at least one arm."""
    ticks, found = round(QUERY_SECONDS * RATE), []
    for shot in Bodies(data, seed=0).shots(200 * count):
        samples = resample(as_tracks([shot]))
        if len(samples) >= ticks + 10 and samples.poses.visibility[0, 1:5].any():
            rows = np.arange(ticks)[None] + 5
            found.append(Movement(Path(), 0, QUERY_SECONDS, 1, [Person(samples.poses)], samples, rows))
    return found[:count]


@main.command()
@click.argument("data", type=Path)
@click.argument("folder", type=Path)
@click.option("--hours", default=100.0, show_default=True)
@click.option("--count", default=10, show_default=True, help="Queries.")
@click.option("--recall/--no-recall", default=True, help="It takes about 12 s a query.")
def scale(data: Path, folder: Path, hours: float, count: int, recall: bool) -> None:
    """Compare each query's best hits with those of aligning it with every track."""
    with Library(folder / f"{hours:g}-hours.db") as library:
        if library.empty:
            add_films(library, Bodies(data, seed=1), round(hours * KEYS_AN_HOUR))
        movements = queries(data, count)
        for movement in movements:  # builds the vector files, and brings them from the disk into memory
            library.query_motion(movement)
        results, times = [], []
        for movement in movements:
            before = time.perf_counter(), time.process_time()
            results.append(library.query_motion(movement, top=TOP))
            times.append((time.perf_counter() - before[0], time.process_time() - before[1]))
        wall, cpu = 1000 * np.median(times, 0)
        click.echo(f"{library.info()['seconds'] / 3600:.0f} hours: median {wall:.0f} ms, {cpu:.0f} ms of CPU")
        if not recall:
            return
        shares = []
        for movement, hits in zip(movements, results, strict=True):
            exact = library.query_motion(movement, top=None)[:TOP]
            found = [
                any(hit.path == one.path and hit.start <= one.time < hit.end for hit in hits) for one in exact
            ]
            shares.append(np.mean(found))
            click.echo(f"{shares[-1]:.0%} of the exact top {TOP}")
        click.echo(f"mean: {np.mean(shares):.1%}")


if __name__ == "__main__":
    main()
