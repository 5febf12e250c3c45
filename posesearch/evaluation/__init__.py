"""The papers' experiments: how well poses are estimated, and how well they are retrieved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from posesearch.errors import Error

if TYPE_CHECKING:
    from posesearch.evaluation.experiments import Findings
    from posesearch.indexer.coordinator import Report
    from posesearch.refs import Paths

# Each is a function from a `Setup` to `Findings`.
EXPERIMENTS = {
    "retrieval": "posesearch.evaluation.retrieval:run",
    "pcp": "posesearch.evaluation.estimation:run",
    "detectors": "posesearch.evaluation.detectors:run",
    "segmentation": "posesearch.evaluation.segmentation:run",
    "pictorial": "posesearch.evaluation.parsing:run",
    "poselet": "posesearch.evaluation.poselets:upper_body",
    "full-body": "posesearch.evaluation.poselets:full_body",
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
) -> Findings:
    """Run an experiment: by default retrieval on a table of labels, and PCP on annotated poses.

    The files are indexed into a temporary library, or into `db`, which makes the next run quick.
    """
    from posesearch.estimators import ESTIMATORS
    from posesearch.evaluation.experiments import Setup
    from posesearch.pose.descriptors import DESCRIPTORS
    from posesearch.refs import resolve_paths

    if not (paths := resolve_paths(data)):
        raise Error("there is nothing to evaluate on; name a table of labels, or annotated poses")
    experiment = experiment or ("retrieval" if paths[0].suffix.lower() in (".csv", ".tsv") else "pcp")
    if experiment not in EXPERIMENTS:
        raise Error(f"there is no experiment named {experiment!r}; choose one of {', '.join(EXPERIMENTS)}")
    names = ESTIMATORS.spellings(estimators), resolve_paths(db), DESCRIPTORS.spellings(descriptors or "all")
    return resolve_name(EXPERIMENTS[experiment])(Setup(paths, *names, parts, mirror, jobs, progress))
