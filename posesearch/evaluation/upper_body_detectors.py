"""The upper-body detectors compared (Eichner et al. 2012, section 8.2 and figure 9).

Not everybody in a frame is annotated, so a false positive is a window where neither the annotations
nor the neural estimator have anybody.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch.estimators.pictorial import PictorialEstimator
from posesearch.estimators.pictorial.detection import scan, search_levels
from posesearch.estimators.pictorial.fitting.detector import EMPTY_OVERLAP
from posesearch.estimators.pictorial.fitting.examples import all_people_windows
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.pcp import DETECTION_IOU, percent
from posesearch.evaluation.pictorial_ablation import annotated_pictures
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Floats
from posesearch.pose.sticks import head_and_shoulders

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_SCORE = -0.7  # reaches well past the end of the curves
FALSE_POSITIVE_RATES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.43, 0.6, 0.8, 1.0, 1.57)  # a picture
RATES_IN_TABLE = ("0.1", "0.15", "0.43", "1.57")
COMBINED = "faces + part-based"
PAPER = {"part-based": {"0.1": 90, "0.15": 92, "1.57": 94}, COMBINED: {"0.43": 94}}


def run(options: ExperimentOptions) -> Results:
    """Measure each detector's detection rate against its false positives a picture."""
    detector = PictorialEstimator().model.detector
    hits: dict[str, list[float]] = defaultdict(list)  # each annotated person's best score
    false_positives: dict[str, list[float]] = defaultdict(list)
    count = 0
    for image, truth in annotated_pictures(options):
        count += 1
        levels, windows, faces = search_levels(image), head_and_shoulders(truth), detector.faces(image)
        bodies, everybody = (
            scan(detector.deformable, levels, MIN_SCORE),
            all_people_windows(image, windows),
        )
        found = {"HOG": scan(detector.rigid, levels, MIN_SCORE), "part-based": bodies, "faces": faces}
        for name, (boxes, scores) in (found | {COMBINED: detector.merged(image, *bodies, *faces)}).items():
            matches = iou(windows[:, None], boxes) > DETECTION_IOU
            hits[name] += list(np.where(matches, scores, -np.inf).max(1, initial=-np.inf))
            false_positives[name] += list(scores[iou(boxes[:, None], everybody).max(1) < EMPTY_OVERLAP])
    curves = {
        name: detection_rates(np.array(hits[name]), np.array(false_positives[name]), count) for name in hits
    }
    as_used = {
        "detected": percent(np.isfinite(hits[COMBINED])),
        "false_per_picture": round(len(false_positives[COMBINED]) / count, 2),
    }
    rows = [
        {"detector": label} | {f"at {rate}": rates.get(rate, "") for rate in RATES_IN_TABLE}
        for name, curve in curves.items()
        for label, rates in ((name, curve), (f"{name}, paper", PAPER.get(name, {})))
        if rates
    ]
    tables: dict[str, list[dict[str, Any]]] = {
        "Detection rate (%) by false positives a picture": rows,
        "The combined detector as it is used": [
            {"figure": key, "ours": value, "paper": paper}
            for (key, value), paper in zip(as_used.items(), (94, 0.43), strict=True)
        ],
    }
    return Results({"curves": curves, **as_used}, tables, partial(_draw, curves))


def detection_rates(hits: Floats, false_positives: Floats, pictures: int) -> dict[str, float]:
    """Return the percentage of people detected at each of `FALSE_POSITIVE_RATES`.

    `hits` holds each annotated person's best score, and `false_positives` the scores of the other windows.
    """
    thresholds = np.append(-np.sort(-false_positives), -np.inf)
    return {
        f"{b:g}": percent(hits > thresholds[min(int(b * pictures), len(false_positives))])
        for b in FALSE_POSITIVE_RATES
    }


def _draw(curves: dict[str, dict[str, float]], figure: Figure) -> None:
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(FALSE_POSITIVE_RATES, list(curve.values()), "o-", label=name)
    axes.set(xlabel="False positives a picture", ylabel="Detection rate (%)", ylim=(0, 100))
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
