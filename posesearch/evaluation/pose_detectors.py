"""Pose-specific part-based detectors against the HOG classifier (Eichner et al. 2012, Table 5)."""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.evaluation.experiments import Findings, Setup
from posesearch.evaluation.labels import read_labels
from posesearch.evaluation.rankings import classifier
from posesearch.evaluation.retrieval import SEEDS, TOP_K, benchmark_of, mean_ap
from posesearch.library import Library
from posesearch.pose.poses import Floats, Ints
from posesearch.query.classifiers import DETECTORS, Classifier
from posesearch.query.detector_training import train_detector

NAMES = dict(zip((None, *DETECTORS), ("HOG classifier", "Exp-A", "Exp-B", "Exp-C"), strict=True))
PAPER = {
    "hips": (5.3, 21.1, 29.9, 27.5),
    "rest": (24.6, 34.7, 58.3, 62.8),
    "folded": (13.3, 12.8, 28.7, 16.2),
}

log = logging.getLogger(__name__)


def run(setup: Setup) -> Findings:
    labels = read_labels(setup.data)
    precisions: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
    with setup.library(dict.fromkeys(label.path for label in labels)) as library:
        library.vectors("hog")
        benchmark, stored = benchmark_of(library, labels), StoredTracks(library.store)
        mirror = bool(setup.mirror) if benchmark.video else setup.mirror
        pieces = np.concatenate(
            [tracks.pieces for tracks in stored.batches(benchmark.files)] or [np.zeros(0)]
        )
        for pose, task in benchmark.tasks.items():
            log.info("Training detectors of %s", pose)
            for fold, seed in ((f, s) for f in task.folds for s in range(SEEDS if benchmark.video else 1)):
                if not (task.right & fold.test).any() or not (
                    linear := classifier(library, fold, "hog", None, seed)
                ):
                    continue
                tested = pieces["file"][
                    np.isin(pieces["track"], benchmark.links[fold.test[benchmark.links[:, 1]], 0])
                ]
                lesson = replace(
                    linear.lesson,
                    own_tracks=np.union1d(
                        linear.lesson.own_tracks, pieces["track"][np.isin(pieces["file"], tested)]
                    ),
                )
                for kind, name in NAMES.items():
                    trained = (
                        train_detector(pose, replace(lesson, detector=kind), library.store, False)
                        if kind
                        else linear
                    )
                    ranking = benchmark.ranking(_ranked(library, trained, tested, mirror))
                    precisions[name][pose].append(task.precisions(ranking, fold.test))
    if not precisions:
        raise Error(
            f"{setup.data[0]} leaves nothing to train and test on; label each pose in two groups or more"
        )
    figures = {name: mean_ap(own) for name, own in precisions.items()}
    rows = [{"pose": pose} | {name: own[pose] for name, own in figures.items()} for pose in figures["Exp-A"]]
    paper = [{"pose": pose} | dict(zip(figures, values, strict=True)) for pose, values in PAPER.items()]
    return Findings(
        figures, {"Average precision (%)": rows, "The paper's Tables 4 and 5, on other data": paper}
    )


def _ranked(library: Library, trained: Classifier, files: Ints, mirror: bool | None) -> Ints:
    """The tracks of some files, best first."""
    wanted = set(files.tolist())
    paths = [file.path for file in library.files() if file.id in wanted]
    hits = (
        library.query(trained, top=None, per="person", top_k=TOP_K, mirror=mirror, films=paths)
        if paths
        else []
    )
    return np.array([hit.person.track for hit in hits], int)
