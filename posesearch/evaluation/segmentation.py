"""Foreground highlighting and colour segmentations (Eichner et al. 2012, sections 8.3, 8.4)."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch.estimators.pictorial import PictorialEstimator, Settings
from posesearch.estimators.pictorial.colour import posteriors
from posesearch.estimators.pictorial.fitting.priors import true_segmentation
from posesearch.estimators.pictorial.parser import Evidence, Parser
from posesearch.estimators.pictorial.stage import FINE
from posesearch.evaluation.experiments import Findings, Setup
from posesearch.evaluation.parsing import detected_people
from posesearch.evaluation.pcp import percent
from posesearch.pose.poses import Flags, Floats
from posesearch.pose.skeleton import UPPER_BODY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("torso", "upper_arms", "lower_arms", "head")
COVERED = 0.75  # of a stick, for its part to count as kept
THRESHOLDS = np.linspace(1, 0, 51)
SPILL = 2  # true areas outside the part at which the curves are tabled
PAPER = {"area_discarded": 68.0, "parts_kept": 93.5}


def run(setup: Setup) -> Findings:
    estimator = PictorialEstimator()
    parser, body = estimator.model.parser, estimator.model.parser.body
    discarded, kept, points = [], [], defaultdict(list)
    for image, truth, window in detected_people(setup, estimator):
        evidence = Evidence(body.stage.canvas(image, window), body)
        sticks = body.stage.positions(truth[:UPPER_BODY], window)
        discarded.append(evidence.mask < 0.5)
        kept.append(parts_kept(evidence.mask >= 0.5, sticks))
        true = true_segmentation(body.stage, sticks)
        for name, soft in _segmentations(parser, evidence, true).items():
            points[name].append(overlaps(soft, true > 0))
    curves = {name: np.mean(each, 0) for name, each in points.items()}
    highlighting = {"area_discarded": percent(np.array(discarded)), "parts_kept": percent(np.array(kept))}
    covered = {
        name: {kind: round(float(np.interp(SPILL, *curve)), 1) for kind, curve in _panels(own).items()}
        for name, own in curves.items()
    }
    tables: dict[str, list[dict[str, Any]]] = {
        "Foreground highlighting (%)": [
            {"figure": key, "ours": value, "paper": PAPER[key]} for key, value in highlighting.items()
        ],
        f"Share of a part (%) that is segmented when {SPILL} times its area is segmented wrongly": [
            {"colours from": name, **own} for name, own in covered.items()
        ],
    }
    return Findings({**highlighting, "segmentation": covered}, tables, partial(_draw, curves))


def parts_kept(mask: Flags, sticks: Floats) -> Flags:
    """(P,) whether the foreground covers enough of each stick. What leaves the stage is lost."""
    along = sticks[:, :1] + np.linspace(0, 1, 40)[:, None] * (sticks[:, 1:] - sticks[:, :1])
    pixels = np.floor(along * FINE + len(mask) / 2).astype(int).clip(-1, len(mask)) + 1
    return np.pad(mask, 1)[pixels[..., 1], pixels[..., 0]].mean(1) >= COVERED


def overlaps(soft: Floats, true: Flags) -> Floats:
    """(kinds, 2, thresholds): area outside the part, in its areas, and percent of it covered (figure 10)."""
    chosen = soft[:, None] >= THRESHOLDS[:, None, None]
    inside, area = (chosen & true[:, None]).sum((2, 3)), np.maximum(true.sum((1, 2)), 1)[:, None]
    return np.stack([(chosen.sum((2, 3)) - inside) / area, 100 * inside / area], 1)


def _segmentations(parser: Parser, evidence: Evidence, true: Floats) -> dict[str, Floats]:
    body, bins = parser.body, evidence.bins
    return {
        "a parse on edges": parser.parsed_colours(evidence, Settings(highlighting=False, anchored=False)),
        "the same, highlighted": parser.parsed_colours(evidence, Settings(anchored=False)),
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
