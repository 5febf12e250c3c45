"""What makes estimation fail (Pishchulin et al. 2014), as far as annotated sticks tell.

Each factor takes (N, 10, 2, 2) true sticks, NaN where not annotated, to a value for each person.
"""

from typing import Any

import numpy as np

from posesearch.evaluation.pcp import FULL, Comparison
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART
from posesearch.pose.sticks import angles, lengths

BINS = 4
UNSHORTENED = 0.9  # the quantile of a length, in torso lengths, that is taken to be seen side-on
EDGE = 0.01  # of the picture: annotators end a stick that leaves it this near to its edge


def _mean(values: Floats, axis: int) -> Floats:
    """Of the values that are not NaN; 0 if there is none."""
    return np.nansum(values, axis) / np.maximum(np.isfinite(values).sum(axis), 1)


def _shortening(spans: Floats) -> Floats:
    """(N,) lengths as shares, at most 1, of what they measure side-on."""
    known = spans[np.isfinite(spans)]
    return np.minimum(spans / np.quantile(known, UNSHORTENED).clip(1e-9), 1) if len(known) else spans


def sizes(sticks: Floats) -> Floats:
    """Pixels: the torso's length as the less foreshortened of a person's parts tell it."""
    parts = lengths(sticks)
    usual = np.maximum(_mean(parts / parts[:, :1], 0), 1e-9)
    return np.maximum(np.nanquantile(parts / usual, 0.75, axis=1), 1e-9)


def complexity(sticks: Floats) -> Floats:
    """Degrees by which the parts' directions differ, on average, from those of the mean pose."""
    directions = np.exp(1j * angles(sticks))
    return _mean(np.abs(np.angle(directions * np.nansum(directions, 0).conj(), deg=True)), 1)


def torso_rotation(sticks: Floats) -> Floats:
    """Degrees from a front or back view, by how narrow the shoulders look."""
    shoulders = sticks[:, [PART["left_upper_arm"], PART["right_upper_arm"]], 0]
    return np.degrees(np.arccos(_shortening(lengths(shoulders) / sizes(sticks))))


def foreshortening(sticks: Floats) -> Floats:
    """Percent by which the parts look shorter than they do side-on, on average."""
    spans = lengths(sticks) / sizes(sticks)[:, None]
    return 100 * _mean(1 - np.column_stack([_shortening(part) for part in spans.T]), 1)


def truncation(sticks: Floats, pictures: Floats) -> Floats:
    """Parts that reach the edge of the (N, 2) picture, or that are annotated on others but not here."""
    places = sticks / np.where(pictures > 0, pictures, np.nan)[:, None, None]
    unmarked = np.isnan(sticks[..., 0, 0])
    return ((np.abs(places - 0.5) > 0.5 - EDGE).any((2, 3)) | (unmarked & ~unmarked.all(0))).sum(1)


def factors(sticks: Floats, pictures: Floats) -> dict[str, Floats]:
    return {
        "complexity": complexity(sticks),
        "torso_rotation": torso_rotation(sticks),
        "foreshortening": foreshortening(sticks),
        "truncation": truncation(sticks, pictures),
        "size": sizes(sticks),
    }


def accuracy_by(values: Floats, comparison: Comparison) -> list[dict[str, Any]]:
    """PCPm in each quartile of a factor, or for 0, 1, 2 and more of a count.

    A missed person's parts are wrong. Everybody is brought to one size, or small people would do best.
    """
    correct = comparison.correct_by_mean(sizes(comparison.truth)[:, None])
    known = np.isfinite(values)
    if values.dtype.kind == "i":
        bins = np.minimum(values, BINS - 1)
    else:
        bins = np.searchsorted(np.sort(values[known]), values) * BINS // max(known.sum(), 1)
    return [
        {
            "from": round(float(values[members].min()), 1),
            "to": round(float(values[members].max()), 1),
            "people": int(members.sum()),
            "pcpm": comparison.share(correct, FULL, members),
        }
        for members in (known & (bins == number) for number in np.unique(bins[known]))
    ]
