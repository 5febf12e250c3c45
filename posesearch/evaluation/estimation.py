"""The experiment on estimators: detection rate, PCP with its curve, and accuracy by kind of difficulty."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch import media
from posesearch.db.catalog import KEYPOINTS
from posesearch.errors import Error
from posesearch.evaluation.difficulty import accuracy_by, factors
from posesearch.evaluation.experiments import ExperimentOptions, Results
from posesearch.evaluation.pcp import Comparison, true_sticks
from posesearch.library import Library
from posesearch.pose.poses import Floats, Poses

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FACTORS = {
    "complexity": "Pose complexity (degrees from the mean pose)",
    "torso_rotation": "Torso rotation (degrees)",
    "foreshortening": "Foreshortening (% of the parts' length)",
    "truncation": "Truncation (parts cut off)",
    "size": "Size (torso length in pixels)",
}


def run(options: ExperimentOptions) -> Results:
    """Measure each estimator against annotated poses.

    Raises:
        Error: Nobody has an annotated torso.
    """
    if not (truth := true_sticks(options.data)):
        raise Error(f"{options.data[0]} holds nobody with both shoulders and hips marked, which PCP needs")
    comparisons: dict[str, Comparison] = {}
    for source in options.sources():
        with options.library(truth, source) as library:
            name = library.path.stem if library.estimator == KEYPOINTS else library.estimator
            found = {picture: _stored_poses(library, picture) for picture in truth}
            comparisons[str(library.path) if name in comparisons else name] = Comparison.of(truth, found)
    sizes = [media.probe_media(picture).size if picture.is_file() else (0, 0) for picture in truth]
    values = factors(
        np.concatenate(list(truth.values())), np.repeat(sizes, list(map(len, truth.values())), 0)
    )
    figures = {name: _figures(comparison, values) for name, comparison in comparisons.items()}
    return Results(figures, _tables(figures), partial(_draw, figures))


def _stored_poses(library: Library, picture: Path) -> Poses:
    """Return a picture's stored poses; none for a picture that imported keypoints leave out."""
    return Poses.join([person.pose for person in library.people(picture)] if library.stored(picture) else [])


def _figures(comparison: Comparison, difficulties: dict[str, Floats]) -> dict[str, Any]:
    analysis = {name: accuracy_by(values, comparison) for name, values in difficulties.items()}
    people = len(comparison.truth)
    return {"people": people, **comparison.figures(), "curve": comparison.curve(), "analysis": analysis}


def _span(part: dict[str, Any]) -> str:
    return "-".join(dict.fromkeys(f"{part[end]:.0f}" for end in ("from", "to")))


def _tables(figures: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Return the rows of each table, with a column for each estimator."""
    first, each = next(iter(figures.values())), figures.items()
    return {
        "Detection and PCP (%)": [
            {"figure": key} | {name: own[key] for name, own in each}
            for key in first
            if key not in ("curve", "analysis")
        ],
        "Upper-body PCP by threshold (%)": [
            {"threshold": key} | {name: own["curve"][key] for name, own in each} for key in first["curve"]
        ],
        "PCPm by difficulty, missed people included (%)": [
            {"factor": factor, "range": _span(part), "people": part["people"]}
            | {name: own["analysis"][factor][n]["pcpm"] for name, own in each}
            for factor, parts in first["analysis"].items()
            for n, part in enumerate(parts)
        ],
    }


def _draw(figures: dict[str, Any], figure: Figure) -> None:
    figure.set_size_inches(12, 7)
    curve, *panels = figure.subplots(2, 3, sharey=True).flat
    for name, own in figures.items():
        curve.plot(np.array(list(own["curve"]), float), list(own["curve"].values()), "o-", label=name)
        for axes, (factor, parts) in zip(panels, own["analysis"].items(), strict=True):
            axes.plot([part["pcpm"] for part in parts], "o-")
            axes.set_xticks(range(len(parts)), [f"{_span(part)}\nn = {part['people']}" for part in parts])
            axes.set(xlabel=FACTORS[factor], ylabel="PCPm, missed people included (%)")
    curve.set(xlabel="PCP threshold", ylabel="PCP of the detected (%)", ylim=(0, 103))
    curve.legend(loc="lower right")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
