"""Foreground highlighting and colour segmentations (Eichner et al. 2012, sections 8.3, 8.4)."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch.estimators.pictorial import PictorialEstimator, Settings
from posesearch.estimators.pictorial.area import PIXELS_PER_CELL
from posesearch.estimators.pictorial.colour import posteriors
from posesearch.estimators.pictorial.fitting.priors import true_segmentation
from posesearch.estimators.pictorial.parser import FeatureMaps, Parser
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.pcp import percent
from posesearch.evaluation.pictorial_ablation import detected_people
from posesearch.pose.poses import Flags, Floats
from posesearch.pose.skeleton import UPPER_BODY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("torso", "upper_arms", "lower_arms", "head")
MIN_COVERAGE = 0.75  # of a stick, for its part to count as kept
THRESHOLDS = np.linspace(1, 0, 51)
OUTSIDE_AREAS = 2  # the table reads the curves where this many times the part's area is segmented wrongly
PAPER = {"area_discarded": 68.0, "parts_kept": 93.5}


def run(options: ExperimentOptions) -> Results:
    """Measure how much foreground highlighting discards, and how well each colour model segments parts."""
    estimator = PictorialEstimator()
    parser, body = estimator.model.parser, estimator.model.parser.body
    discarded, kept, points = [], [], defaultdict(list)
    for image, truth, window in detected_people(options, estimator):
        feature_maps = FeatureMaps(body.area.crop(image, window), body)
        sticks = body.area.positions(truth[:UPPER_BODY], window)
        discarded.append(feature_maps.mask < 0.5)
        kept.append(parts_kept(feature_maps.mask >= 0.5, sticks))
        true = true_segmentation(body.area, sticks)
        for name, soft in _segmentations(parser, feature_maps, true).items():
            points[name].append(overlaps(soft, true > 0))
    curves = {name: np.mean(each, 0) for name, each in points.items()}
    highlighting = {"area_discarded": percent(np.array(discarded)), "parts_kept": percent(np.array(kept))}
    covered = {
        name: {
            kind: round(float(np.interp(OUTSIDE_AREAS, *curve)), 1) for kind, curve in _panels(own).items()
        }
        for name, own in curves.items()
    }
    tables: dict[str, list[dict[str, Any]]] = {
        "Foreground highlighting (%)": [
            {"figure": key, "ours": value, "paper": PAPER[key]} for key, value in highlighting.items()
        ],
        f"Share of a part (%) that is segmented when {OUTSIDE_AREAS} times its area is segmented wrongly": [
            {"colours from": name, **own} for name, own in covered.items()
        ],
    }
    return Results({**highlighting, "segmentation": covered}, tables, partial(_draw, curves))


def parts_kept(mask: Flags, sticks: Floats) -> Flags:
    """Return (P,) flags for the sticks that the foreground covers enough of. Outside the mask is lost."""
    along = sticks[:, :1] + np.linspace(0, 1, 40)[:, None] * (sticks[:, 1:] - sticks[:, :1])
    pixels = np.floor(along * PIXELS_PER_CELL + len(mask) / 2).astype(int).clip(-1, len(mask)) + 1
    return np.pad(mask, 1)[pixels[..., 1], pixels[..., 0]].mean(1) >= MIN_COVERAGE


def overlaps(soft: Floats, true: Flags) -> Floats:
    """Return (kinds, 2, thresholds) points of the curves of figure 10.

    They are the area segmented outside the part, as a multiple of its own, and the percentage of it covered.
    """
    chosen = soft[:, None] >= THRESHOLDS[:, None, None]
    inside, part_area = (chosen & true[:, None]).sum((2, 3)), np.maximum(true.sum((1, 2)), 1)[:, None]
    return np.stack([(chosen.sum((2, 3)) - inside) / part_area, 100 * inside / part_area], 1)


def _segmentations(parser: Parser, feature_maps: FeatureMaps, true: Floats) -> dict[str, Floats]:
    body, bins = parser.body, feature_maps.bins
    return {
        "a parse on edges": parser.parsed_colours(feature_maps, Settings(highlighting=False, anchored=False)),
        "the same, highlighted": parser.parsed_colours(feature_maps, Settings(anchored=False)),
        "segmentation priors": posteriors(bins, body.segmentation),
        "priors and transfer": posteriors(bins, body.segmentation, body.transfer),
        "the true sticks": posteriors(bins, true),
    }


def _panels(curves: Floats) -> dict[str, Floats]:
    return {"all": curves.mean(0), **dict(zip(KINDS, curves, strict=True))}


def _draw(curves: dict[str, Floats], figure: Figure) -> None:
    figure.set_size_inches(12, 4)
    panels = figure.subplots(1, 3, sharey=True)
    for axes, kind in zip(panels, ("all", "lower_arms", "upper_arms"), strict=True):
        for name, own in curves.items():
            axes.plot(*_panels(own)[kind], label=name)
        axes.set(title=kind.replace("_", " "), xlabel="Segmented outside the part, in its areas", xlim=(0, 8))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Share of the part covered (%)")
    panels[0].legend(loc="lower right")
