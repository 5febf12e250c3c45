"""Pose-specific part-based detectors against the HOG classifier (Eichner et al. 2012, Table 5)."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.evaluation.benchmark import Benchmark, Fold
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.labels import read_labels
from posesearch.evaluation.rankings import train_on_fold
from posesearch.evaluation.retrieval import SEEDS, TOP_K, build_benchmark, mean_ap
from posesearch.indexer.indexing import descriptor_index
from posesearch.library import Library
from posesearch.pose.poses import Floats, Ints
from posesearch.query.classifiers.classifier import DETECTORS
from posesearch.query.classifiers.detector_training import train_detector

NAMES = dict(zip((None, *DETECTORS), ("HOG classifier", "Exp-A", "Exp-B", "Exp-C"), strict=True))
PAPER = {
    "hips": (5.3, 21.1, 29.9, 27.5),
    "rest": (24.6, 34.7, 58.3, 62.8),
    "folded": (13.3, 12.8, 28.7, 16.2),
}

log = logging.getLogger(__name__)


def run(options: ExperimentOptions) -> Results:
    """Measure the average precision of the HOG classifier and of each kind of detector, for each pose.

    Raises:
        Error: The labels leave nothing to train and test on.
    """
    labels = read_labels(options.data)
    precisions: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    with options.library(dict.fromkeys(label.path for label in labels)) as library:
        descriptor_index(library.catalog, "hog")
        benchmark = build_benchmark(library, labels)
        mirror = bool(options.mirror) if benchmark.video else options.mirror
        for pose, task in benchmark.tasks.items():
            log.info("Training detectors of %s", pose)
            folds = [fold for fold in task.folds if (task.right & fold.test).any()]
            for fold, seed in product(folds, range(SEEDS if benchmark.video else 1)):
                for name, tracks in _rankings(library, benchmark, fold, seed, mirror):
                    precisions[name][pose].append(task.precisions(benchmark.ranking(tracks), fold.test))
    if not precisions:
        raise Error(
            f"{options.data[0]} leaves nothing to train and test on; label each pose in two groups or more"
        )
    figures = {name: mean_ap(own) for name, own in precisions.items()}
    rows = [{"pose": pose} | {name: own[pose] for name, own in figures.items()} for pose in figures["Exp-A"]]
    paper = [{"pose": pose} | dict(zip(figures, values, strict=True)) for pose, values in PAPER.items()]
    return Results(
        figures, {"Average precision (%)": rows, "The paper's Tables 4 and 5, on other data": paper}
    )


def _rankings(
    library: Library, benchmark: Benchmark, fold: Fold, seed: int, mirror: bool | None
) -> Iterator[tuple[str, Ints]]:
    """Yield each kind of classifier's ranking of the test files' tracks, best first.

    No background is taken from those files.
    """
    linear = train_on_fold(library, fold, "hog", None, seed)
    if linear is None:
        return
    pieces = np.concatenate([tracks.pieces for tracks in StoredTracks(library.store).batches()])
    tracks, items = benchmark.links.T
    tested = pieces["file"][np.isin(pieces["track"], tracks[fold.test[items]])]
    excluded_tracks = np.union1d(
        linear.training_set.own_tracks, pieces["track"][np.isin(pieces["file"], tested)]
    )
    paths = [file.path for file in library.files() if file.id in tested]
    for kind, name in NAMES.items():
        training_set = replace(linear.training_set, own_tracks=excluded_tracks, detector=kind)
        trained = train_detector(name, training_set, library.store, hold_out=False) if kind else linear
        hits = library.query(trained, None, per="person", mirror=mirror, top_k=TOP_K, films=paths)
        yield name, np.array([hit.person.track for hit in hits], int)
