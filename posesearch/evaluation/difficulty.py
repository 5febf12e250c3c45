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
FULL_LENGTH_QUANTILE = 0.9  # of a part's length, in torso lengths: this one is taken to be seen side-on
EDGE_MARGIN = 0.01  # of the picture: annotators end a stick that leaves it this near to its edge


def _nanmean(values: Floats, axis: int) -> Floats:
    """Return the mean of the values that are not NaN, or 0 if there is none."""
    return np.nansum(values, axis) / np.maximum(np.isfinite(values).sum(axis), 1)


def _shortening(spans: Floats) -> Floats:
    """Return (N,) lengths as shares, at most 1, of what they measure side-on."""
    known = spans[np.isfinite(spans)]
    return np.minimum(spans / np.quantile(known, FULL_LENGTH_QUANTILE).clip(1e-9), 1) if len(known) else spans


def sizes(sticks: Floats) -> Floats:
    """Return each torso's length in pixels, as the less foreshortened of the person's parts imply it."""
    parts = lengths(sticks)
    usual = np.maximum(_nanmean(parts / parts[:, :1], 0), 1e-9)
    return np.maximum(np.nanquantile(parts / usual, 0.75, axis=1), 1e-9)


def complexity(sticks: Floats) -> Floats:
    """Return the mean angle, in degrees, between each person's parts and those of the mean pose."""
    directions = np.exp(1j * angles(sticks))
    mean_pose = np.nansum(directions, 0)
    differences = np.angle(directions * mean_pose.conj(), deg=True)
    return _nanmean(np.abs(differences), 1)


def torso_rotation(sticks: Floats) -> Floats:
    """Return each torso's degrees from a front or back view, by how narrow the shoulders look."""
    shoulders = sticks[:, [PART["left_upper_arm"], PART["right_upper_arm"]], 0]
    return np.degrees(np.arccos(_shortening(lengths(shoulders) / sizes(sticks))))


def foreshortening(sticks: Floats) -> Floats:
    """Return the mean percentage by which each person's parts look shorter than they do side-on."""
    spans = lengths(sticks) / sizes(sticks)[:, None]
    return 100 * _nanmean(1 - np.column_stack([_shortening(part) for part in spans.T]), 1)


def truncation(sticks: Floats, pictures: Floats) -> Floats:
    """Count each person's parts that reach the picture's edge, or are annotated only on others.

    `pictures` holds the (N, 2) width and height of each person's picture.
    """
    places = sticks / np.where(pictures > 0, pictures, np.nan)[:, None, None]
    unmarked = np.isnan(sticks[..., 0, 0])
    at_edge = (np.abs(places - 0.5) > 0.5 - EDGE_MARGIN).any((2, 3))
    left_out = unmarked & ~unmarked.all(0)
    return (at_edge | left_out).sum(1)


def factors(sticks: Floats, pictures: Floats) -> dict[str, Floats]:
    """Return every factor of difficulty by name, with a value for each person."""
    return {
        "complexity": complexity(sticks),
        "torso_rotation": torso_rotation(sticks),
        "foreshortening": foreshortening(sticks),
        "truncation": truncation(sticks, pictures),
        "size": sizes(sticks),
    }


def accuracy_by(values: Floats, comparison: Comparison) -> list[dict[str, Any]]:
    """Return PCPm in each quartile of a factor or, for a count, at 0, 1, 2 and more.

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
