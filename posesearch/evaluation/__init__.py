"""The papers' experiments: how well poses are estimated, and how well they are retrieved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from posesearch.errors import Error

if TYPE_CHECKING:
    from posesearch.evaluation.experiments import Results
    from posesearch.indexer.coordinator import Report
    from posesearch.refs import Paths

# Each is a function from `ExperimentOptions` to `Results`.
EXPERIMENTS = {
    "retrieval": "posesearch.evaluation.retrieval:run",
    "pcp": "posesearch.evaluation.estimation:run",
    "detectors": "posesearch.evaluation.upper_body_detectors:run",
    "segmentation": "posesearch.evaluation.segmentation:run",
    "pictorial": "posesearch.evaluation.pictorial_ablation:run",
    "poselet": "posesearch.evaluation.poselet_ablation:upper_body",
    "full-body": "posesearch.evaluation.poselet_ablation:full_body",
    "pose-detectors": "posesearch.evaluation.pose_detectors:run",
}


def evaluate(
    data: Paths,
    experiment: str | None = None,
    estimators: str | Iterable[str] = (),
    db: Paths = (),
    descriptors: str | Iterable[str] = (),
    parts: str | None = None,
    mirror: bool | None = None,
    jobs: int | None = None,
    progress: Callable[[Report], None] = lambda report: None,
) -> Results:
    """Run one of the papers' experiments.

    Args:
        data: Tables of labels for retrieval; or else Buffy Stickmen folders, *_sticks.txt files or COCO
            keypoints.
        experiment: A key of `EXPERIMENTS`. By default "retrieval" for a table, and "pcp" for annotated poses.
        estimators: The estimator to measure, or several for "pcp". By default the library's own, else
            "neural".
        db: A library for each estimator. The files are indexed into it and kept, which makes the next run
            quick. By default a temporary library is used.
        descriptors: The descriptors to measure; by default all.
        parts: The parts to compare, such as "arms"; by default those that are visible.
        mirror: Match mirror images too. By default on for stills, and off for video.
        jobs: The number of worker processes for indexing; by default one for each core.
        progress: Called with the indexer's report as it advances.

    Returns:
        The figures, the tables and a way to plot them.

    Raises:
        Error: A name is unknown, a file is missing or faulty, or the data leave nothing to measure.
    """
    from posesearch.estimators import ESTIMATORS
    from posesearch.evaluation.experiments import ExperimentOptions
    from posesearch.pose.descriptors import DESCRIPTORS
    from posesearch.refs import resolve_paths

    if not (paths := resolve_paths(data)):
        raise Error("there is nothing to evaluate on; name a table of labels, or annotated poses")
    experiment = experiment or ("retrieval" if paths[0].suffix.lower() in (".csv", ".tsv") else "pcp")
    if experiment not in EXPERIMENTS:
        raise Error(f"there is no experiment named {experiment!r}; choose one of {', '.join(EXPERIMENTS)}")
    names = ESTIMATORS.spellings(estimators), resolve_paths(db), DESCRIPTORS.spellings(descriptors or "all")
    return resolve_name(EXPERIMENTS[experiment])(
        ExperimentOptions(paths, *names, parts, mirror, jobs, progress)
    )
