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
from posesearch.estimators.pictorial.fitting.staging import associated
from posesearch.estimators.pictorial.parser import Evidence
from posesearch.evaluation.experiments import Findings, Setup
from posesearch.evaluation.pcp import Comparison, true_sticks
from posesearch.media import Image, read_frame
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import UPPER_BODY
from posesearch.pose.sticks import head_and_shoulders

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each step adds to the one above it, but the last two both add to the shipped setting. Then the paper's PCP.
STEPS: dict[str, tuple[Settings, float | str]] = {
    "Ramanan's parsing in the window": (Settings(False, False, False, anchored=False), 71.0),
    "+ orientation priors": (Settings(True, False, False, anchored=False), 72.8),
    "+ foreground highlighting": (Settings(True, True, False, anchored=False), 79.3),
    "+ appearance transfer": (Settings(anchored=False), 83.3),
    "+ neck prior (as shipped)": (Settings(), ""),
    "as shipped, repulsive": (Settings(repulsive=True), ""),
    "as shipped, hybrid": (Settings(hybrid=True), 84.5),
}
COLUMNS = ("pcp50", "pcp20", "upper_arms50", "lower_arms50", "thighs50", "shins50", "full_body50")


def annotated_pictures(
    setup: Setup, parts: Sequence[int] = range(UPPER_BODY)
) -> Iterator[tuple[Image, Floats]]:
    """Each picture, and in its pixels the (N, 10, 2, 2) sticks of the people who have these parts marked."""
    some = False
    for path, sticks in true_sticks(setup.data).items():
        if (marked := np.isfinite(sticks[:, list(parts)]).all((1, 2, 3))).any():
            frame, some = read_frame(path), True
            yield frame.image, sticks[marked] * frame.image.shape[1] / frame.size[0]
    if not some:
        raise Error(
            f"nobody in {setup.data[0]} has every part marked that this experiment needs; "
            f"name {'Buffy Stickmen files' if max(parts) < UPPER_BODY else 'COCO keypoints with legs'}"
        )


def detected_people(setup: Setup, estimator: PictorialEstimator) -> Iterator[tuple[Image, Floats, Floats]]:
    """The picture, the true sticks and the detected window of each annotated person who is detected."""
    some = False
    for image, truth in annotated_pictures(setup):
        windows = estimator.detect(image)
        for sticks, expected in zip(truth, head_and_shoulders(truth), strict=True):
            if (window := associated(windows, expected)) is not None:
                some = True
                yield image, sticks, window
    if not some:
        raise Error(f"none of the people in {setup.data[0]} was detected; name pictures of upright people")


def run(setup: Setup) -> Findings:
    estimator = PictorialEstimator()
    parser, body = estimator.model.parser, estimator.model.parser.body
    truth, found = [], defaultdict(list)
    for image, sticks, window in detected_people(setup, estimator):
        truth.append(sticks)
        evidence = Evidence(body.stage.canvas(image, window), body)
        for name, (settings, _) in STEPS.items():
            found[name].append(Posterior(body, window, parser.parse(evidence, settings)).pose().sticks[0])
    return compared(truth, found, {name: paper for name, (_, paper) in STEPS.items()})


def compared(
    truth: Sequence[Floats], found: Mapping[str, Sequence[Floats]], paper: Mapping[str, Any] | None = None
) -> Findings:
    """A row and a PCP curve for each setting, from (10, 2, 2) sticks for each person."""
    comparisons = {name: Comparison(np.array(truth), np.array(sticks), 1) for name, sticks in found.items()}
    figures = {
        name: {key: value for key, value in comparison.figures().items() if key in COLUMNS}
        for name, comparison in comparisons.items()
    }
    rows = [
        {"setting": name, **own} | ({"paper": paper[name]} if paper else {}) for name, own in figures.items()
    ]
    title = f"PCP (%) of {len(truth)} people"
    return Findings({"people": len(truth), "settings": figures}, {title: rows}, partial(_draw, comparisons))


def _draw(comparisons: dict[str, Comparison], figure: Figure) -> None:
    axes = figure.subplots()
    for name, comparison in comparisons.items():
        thresholds, shares = zip(*comparison.curve().items(), strict=True)
        axes.plot(np.array(thresholds, float), shares, label=name)
    axes.set(xlabel="PCP threshold", ylabel="Upper-body PCP (%)", ylim=(0, 100))
    axes.legend(loc="lower right")
    axes.grid(alpha=0.3)
