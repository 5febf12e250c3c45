"""The experiment on retrieval: mean average precision in query and classifier mode (Tables 3 and 4)."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from posesearch.errors import Error
from posesearch.evaluation.benchmark import Benchmark, Task, curve
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.labels import Label, read_labels
from posesearch.evaluation.rankings import ranked_tracks, train_on_fold
from posesearch.evaluation.retrieval_reports import SHOT_SCORES, draw_curves, tables
from posesearch.evaluation.stills_benchmark import stills_benchmark
from posesearch.evaluation.video_benchmark import video_benchmark
from posesearch.indexer.indexing import descriptor_index
from posesearch.library import Library
from posesearch.pose.descriptors import Probe, load_descriptor
from posesearch.pose.descriptors.frame import all_in_view
from posesearch.pose.parts import compared_parts, trust
from posesearch.pose.poses import Flags, Floats, Poses
from posesearch.query.search import probe_for
from posesearch.query.spec import PoseQuery, SearchOptions

TOP_K, INTERVAL = SHOT_SCORES["both"]
SEEDS = 3  # where negatives are sampled

log = logging.getLogger(__name__)


class Trial(NamedTuple):
    """One ranking to be measured.

    Attributes:
        pose: The pose that is searched for.
        probe: The query or classifier; None, which scores 0, if the estimator missed the examples.
        top_k: The number of frames that make a track's score.
        modes: Each mode that the ranking serves, with flags for the items that count in it.
    """

    pose: str
    probe: Probe | None
    top_k: int
    modes: list[tuple[str, Flags]]


def run(options: ExperimentOptions) -> Results:
    """Measure each descriptor's mean average precision, in query and in classifier mode.

    Raises:
        Error: The labels leave no query anything to find, or no descriptor can be measured.
    """
    labels = read_labels(options.data)
    with options.library(dict.fromkeys(label.path for label in labels)) as library:
        benchmark = build_benchmark(library, labels)
        precisions: dict[str, dict[str, dict[str, list[Floats]]]] = defaultdict(dict)
        for name in options.descriptors:
            try:
                for mode, by_pose in _measure(library, benchmark, name, options).items():
                    precisions[mode][name] = by_pose
            except Error as error:  # as when it knows no legs, or lacks the pictures: the others may do
                if name == options.descriptors[-1] and not precisions:
                    raise
                log.warning("Left out %s: %s", name, error)
    if "query" not in precisions:
        raise Error(
            f"{options.data[0]} leaves no query anything to find; label each pose in two groups or more"
        )
    for pose in benchmark.tasks:
        if not any(pose in by_pose for by_pose in precisions["classifier"].values()):
            log.warning("No classifier is tested for %s: it needs instances to train on and to test on", pose)
    scores = {mode: {name: mean_ap(own) for name, own in each.items()} for mode, each in precisions.items()}
    figures: dict[str, Any] = {
        mode: scores.get(mode, {}) for mode in ("query", "classifier", "query_on_test")
    }
    if benchmark.video:
        figures["shot_scores"] = {mode: scores["query" if mode == "both" else mode] for mode in SHOT_SCORES}
    facts = {
        "instances": {pose: _instances(task) for pose, task in benchmark.tasks.items()},
        "found": round(100 * benchmark.found, 1),
    }
    curves = {
        mode: {
            name: {pose: np.mean([curve(p) for p in runs], 0) for pose, runs in own.items()}
            for name, own in precisions[mode].items()
        }
        for mode in ("query", "classifier")
    }
    return Results(figures | facts, tables(figures | facts), partial(draw_curves, figures | facts, curves))


def build_benchmark(library: Library, labels: list[Label]) -> Benchmark:
    """Return the benchmark on video if any labelled file is one, and else that on stills."""
    video = any(file.rate for label in labels if (file := library.stored(label.path)))
    return (video_benchmark if video else stills_benchmark)(library, labels)


def mean_ap(precisions: dict[str, list[Floats]]) -> dict[str, float]:
    """Return the mean average precision of each pose in percent, and under "mean" that of all."""
    means = {pose: 100 * float(np.mean([p.mean() for p in runs])) for pose, runs in precisions.items()}
    return {pose: round(ap, 1) for pose, ap in (means | {"mean": sum(means.values()) / len(means)}).items()}


def _instances(task: Task) -> dict[str, Any]:
    right, judged = int(task.right.sum()), int(task.judged.sum())
    return {"right": right, "of": judged, "chance": round(100 * right / max(judged, 1), 1)}


def _measure(
    library: Library, benchmark: Benchmark, name: str, options: ExperimentOptions
) -> dict[str, dict[str, list[Floats]]]:
    """Return one descriptor's precisions by mode and pose, for each ranking that has something to find."""
    log.info("Measuring descriptor %s", name)
    if load_descriptor(name).needs_pixels:
        for file in library.files():
            if file.id in benchmark.files and not file.path.exists():
                raise Error(f"{file.path} does not exist, and {name} compares pixels; put it there")
        descriptor_index(library.catalog, name)
    trials = list(_trials(library, benchmark, name, options))
    searches = [(trial.probe, trial.top_k) for trial in trials if trial.probe]
    rankings = iter(ranked_tracks(library, benchmark.files, name, searches))
    measured: dict[str, dict[str, list[Floats]]] = defaultdict(dict)
    for pose, probe, _, modes in trials:
        ranking = benchmark.ranking(next(rankings)) if probe else np.zeros(0, int)
        for mode, searched in modes:
            if len(precisions := benchmark.tasks[pose].precisions(ranking, searched)):
                measured[mode].setdefault(pose, []).append(precisions)
    return measured


def _shows_parts(pose: Poses, parts: str | None) -> bool:
    return parts is None or bool((compared_parts(all_in_view(pose), parts) * trust(pose)).any())


def _trials(library: Library, benchmark: Benchmark, name: str, options: ExperimentOptions) -> Iterator[Trial]:
    mirror = bool(options.mirror) if benchmark.video else options.mirror
    others = {mode: shot for mode, shot in SHOT_SCORES.items() if mode != "both" and benchmark.video}
    intervals = {INTERVAL, *(interval for _, interval in others.values())}
    for pose, task in benchmark.tasks.items():
        for number, query in enumerate(task.queries):
            probes = {}
            if query.person and _shows_parts(query.person.pose, options.parts):
                probes = {
                    n: probe_for(
                        library.catalog,
                        PoseQuery(query.person),
                        SearchOptions(descriptor=name, parts=options.parts, mirror=mirror, interval=n),
                    )
                    for n in intervals
                }
            on_test = [
                ("query_on_test", fold.test & query.searched) for fold in task.folds if number in fold.queries
            ]
            yield Trial(pose, probes.get(INTERVAL), TOP_K, [("query", query.searched), *on_test])
            for mode, (top_k, interval) in others.items():
                yield Trial(pose, probes.get(interval), top_k, [(mode, query.searched)])
        for fold in task.folds:
            for seed in range(SEEDS if benchmark.video else 1) if (task.right & fold.test).any() else ():
                trained = train_on_fold(library, fold, name, options.parts, seed)
                yield Trial(
                    pose, trained.probe(mirror) if trained else None, TOP_K, [("classifier", fold.test)]
                )
