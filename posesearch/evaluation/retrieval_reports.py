"""Retrieval figures as the paper's tables, and as precision-recall curves."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING, Any

from posesearch.evaluation.benchmark import RECALLS
from posesearch.pose.poses import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Top-k and query interval, in frames (section 9.2).
SHOT_SCORES = {"one-to-one": (1, 1), "top-k": (10, 1), "interval": (1, 5), "both": (10, 5)}
PANELS_ACROSS = 4

Rows = list[dict[str, Any]]


def _by_pose(scores: dict[str, dict[str, float]]) -> Rows:
    """Return a row for each pose, with a column for each descriptor."""
    poses = next(iter(scores.values()), {})
    return [{"pose": pose} | {name: own[pose] for name, own in scores.items()} for pose in poses]


def tables(figures: dict[str, Any]) -> dict[str, Rows]:
    """Return the rows of each table that has any, under its title."""
    query = _by_pose(figures["query"])
    for row in query:
        count = figures["instances"].get(row["pose"])
        row["instances"] = f"{count['right']} / {count['of']}" if count else ""
        row["chance"] = count["chance"] if count else ""
    shot_scores = [
        {"descriptor": name, "shot score": mode} | each[name]
        for name in figures["query"]
        for mode, each in figures.get("shot_scores", {}).items()
    ]
    titled = {
        "Table 3: query mode, mAP (%)": query,
        "Table 4: classifier mode, mAP (%)": _by_pose(figures["classifier"]),
        "Table 4: query mode, from the training to the test side, mAP (%)": _by_pose(
            figures["query_on_test"]
        ),
        "Shot scores in query mode, mAP (%)": shot_scores,
        "Labelled people": [{"found (%)": figures["found"]}],
    }
    return {title: rows for title, rows in titled.items() if rows}


def draw_curves(
    figures: dict[str, Any], curves: dict[str, dict[str, dict[str, Floats]]], figure: Figure
) -> None:
    """Draw a panel for each mode and pose, with each descriptor's mean precision-recall curve."""
    poses, modes = list(figures["instances"]), [mode for mode in curves if curves[mode]]
    across = min(len(poses), PANELS_ACROSS)
    rows = ceil(len(poses) / across)  # for each mode
    figure.set_size_inches(4 * across, 3.5 * rows * len(modes))
    panels = [(mode, pose) for mode in modes for pose in next(iter(curves[mode].values()))]
    for mode, pose in panels:
        place = modes.index(mode) * rows * across + poses.index(pose)
        axes = figure.add_subplot(rows * len(modes), across, place + 1)
        for name, own in curves[mode].items():
            axes.plot(RECALLS, own[pose], label=f"{name} {figures[mode][name][pose]}")
        axes.axhline(figures["instances"][pose]["chance"] / 100, color="grey", linestyle=":", label="chance")
        axes.set(
            title=f"{pose}, {mode} mode", xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02)
        )
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)
