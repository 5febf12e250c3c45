"""The classical estimators with their components switched off (Eichner et al. 2012, Table 2).

As in that paper, only people whose window the detector finds are parsed, so detection plays no part.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch.errors import Error
from posesearch.estimators.pictorial import PictorialEstimator, Posterior, Settings
from posesearch.estimators.pictorial.fitting.alignment import matching_window
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.pcp import Comparison, true_sticks
from posesearch.media import Image, read_frame
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import UPPER_BODY
from posesearch.pose.sticks import head_and_shoulders

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each step adds to the one above it, but the last two both add to the shipped setting. Then the paper's PCP.
STEPS: dict[str, tuple[Settings, float | str]] = {
    "Ramanan's parsing in the window": (
        Settings(upright=False, highlighting=False, transfer=False, anchored=False),
        71.0,
    ),
    "+ orientation priors": (Settings(highlighting=False, transfer=False, anchored=False), 72.8),
    "+ foreground highlighting": (Settings(transfer=False, anchored=False), 79.3),
    "+ appearance transfer": (Settings(anchored=False), 83.3),
    "+ neck prior (as shipped)": (Settings(), ""),
    "as shipped, repulsive": (Settings(repulsive=True), ""),
    "as shipped, hybrid": (Settings(hybrid=True), 84.5),
}
COLUMNS = ("pcp50", "pcp20", "upper_arms50", "lower_arms50", "thighs50", "shins50", "full_body50")


def annotated_pictures(
    options: ExperimentOptions, parts: Sequence[int] = range(UPPER_BODY)
) -> Iterator[tuple[Image, Floats]]:
    """Yield each picture with the (N, 10, 2, 2) sticks of its people who have `parts` annotated.

    Raises:
        Error: Nobody in the data has them all.
    """
    any_found = False
    for path, sticks in true_sticks(options.data).items():
        if (marked := np.isfinite(sticks[:, list(parts)]).all((1, 2, 3))).any():
            frame, any_found = read_frame(path), True
            yield frame.image, sticks[marked] * frame.image.shape[1] / frame.size[0]
    if not any_found:
        raise Error(
            f"nobody in {options.data[0]} has every part marked that this experiment needs; "
            f"name {'Buffy Stickmen files' if max(parts) < UPPER_BODY else 'COCO keypoints with legs'}"
        )


def detected_people(
    options: ExperimentOptions, estimator: PictorialEstimator
) -> Iterator[tuple[Image, Floats, Floats]]:
    """Yield the picture, the true sticks and the detected window of each detected, annotated person.

    Raises:
        Error: Nobody is detected.
    """
    any_found = False
    for image, truth in annotated_pictures(options):
        windows = estimator.detect(image)
        for sticks, expected in zip(truth, head_and_shoulders(truth), strict=True):
            if (window := matching_window(windows, expected)) is not None:
                any_found = True
                yield image, sticks, window
    if not any_found:
        raise Error(f"none of the people in {options.data[0]} was detected; name pictures of upright people")


def run(options: ExperimentOptions) -> Results:
    """Measure the pictorial estimator's PCP with each of `STEPS`."""
    estimator = PictorialEstimator()
    parser, body = estimator.model.parser, estimator.model.parser.body
    truth, found = [], defaultdict(list)
    for image, sticks, window in detected_people(options, estimator):
        truth.append(sticks)
        feature_maps = FeatureMaps(body.area.crop(image, window), body)
        for name, (settings, _) in STEPS.items():
            found[name].append(Posterior(body, window, parser.parse(feature_maps, settings)).pose().sticks[0])
    return ablation_results(truth, found, {name: paper for name, (_, paper) in STEPS.items()})


def ablation_results(
    truth: Sequence[Floats], found: Mapping[str, Sequence[Floats]], paper: Mapping[str, Any] | None = None
) -> Results:
    """Return a row and a PCP curve for each setting, from (10, 2, 2) sticks for each person."""
    comparisons = {name: Comparison(np.array(truth), np.array(sticks), 1) for name, sticks in found.items()}
    figures = {
        name: {key: value for key, value in comparison.figures().items() if key in COLUMNS}
        for name, comparison in comparisons.items()
    }
    rows = [
        {"setting": name, **own} | ({"paper": paper[name]} if paper else {}) for name, own in figures.items()
    ]
    title = f"PCP (%) of {len(truth)} people"
    return Results({"people": len(truth), "settings": figures}, {title: rows}, partial(_draw, comparisons))


def _draw(comparisons: dict[str, Comparison], figure: Figure) -> None:
    axes = figure.subplots()
    for name, comparison in comparisons.items():
        thresholds, shares = zip(*comparison.curve().items(), strict=True)
        axes.plot(np.array(thresholds, float), shares, label=name)
    axes.set(xlabel="PCP threshold", ylabel="Upper-body PCP (%)", ylim=(0, 100))
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
