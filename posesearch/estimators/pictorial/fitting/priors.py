"""Learning the detection area, the kinematic and segmentation priors, and appearance transfer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np
from scipy.optimize import minimize

from posesearch.estimators.pictorial import colour
from posesearch.estimators.pictorial.area import ACROSS, ALONG, ANGLES, PART_KIND, DetectionArea, angle_bin
from posesearch.estimators.pictorial.body import BodyPriors
from posesearch.estimators.pictorial.fitting.examples import mirrored
from posesearch.estimators.pictorial.inference import Joint
from posesearch.media import Image
from posesearch.pose.poses import Floats
from posesearch.pose.sticks import angles, lengths

TREE = ((0, 5), (0, 1), (0, 2), (1, 3), (2, 4), (0, 6), (0, 7), (6, 8), (7, 9))  # parent and child (Fig. 3)
ENCLOSED_PERCENT = 99.5  # of the training joints, which the detection area holds
RARE_ORIENTATION = 0.005  # share of the torsos or heads below which an orientation is not "near vertical"
JOINT_SLACK = 1.7  # half the side of its box, in deviations: a uniform prior of the same variance
TURN_CONCENTRATION = 30.0  # of the von Mises kernel that smooths histograms of angles
PRIOR_PEOPLE = 600  # evenly spaced, for the segmentation priors and appearance transfer


@dataclass(frozen=True)
class AlignedExamples:
    """Training people in one coordinate frame: a crop each, and (N, P, 2, 2) sticks in its cells."""

    area: DetectionArea
    crops: Sequence[Image]
    sticks: Floats

    @property
    def with_mirror_images(self) -> Floats:
        """(2N, P, 2, 2) the sticks, then their mirror images."""
        return np.concatenate([self.sticks, mirrored(self.sticks)])


def fit_area(sticks: Floats, windows: Floats, resolution: int) -> DetectionArea:
    """Return the smallest detection area that holds the training parts in any rotation (§7)."""
    bare = DetectionArea(resolution, 0, 0, 0)
    placed = np.array([bare.positions(*person) for person in zip(sticks, windows, strict=True)])
    drop = float(np.percentile(placed[..., 1], [100 - ENCLOSED_PERCENT, ENCLOSED_PERCENT]).mean())
    placed[..., 1] -= drop
    radius = np.percentile(np.linalg.norm(placed, axis=-1), ENCLOSED_PERCENT) + 2
    half_grid = np.percentile(np.abs(placed[:, :, 0]).max(-1), ENCLOSED_PERCENT) + 1
    return DetectionArea(resolution, drop, 2 * round(radius), 2 * round(half_grid))


def fit_body(people: AlignedExamples, size_count: int) -> BodyPriors:
    """Learn the body priors, with `size_count` lengths for each part at evenly spaced quantiles."""
    sticks = people.with_mirror_images
    first = np.unique(PART_KIND[: sticks.shape[1]], return_index=True)[1]
    sizes = np.quantile(lengths(sticks[:, first]), (np.arange(size_count) + 0.5) / size_count, 0).T
    joints = [_joint(sticks, *pair, sizes[PART_KIND[pair[0]]]) for pair in TREE if pair[1] < sticks.shape[1]]
    upright = np.ones((len(first), len(ANGLES)), bool)
    for part in (0, 5):
        share = np.bincount(angle_bin(angles(sticks[:, part])), minlength=len(ANGLES)) / len(sticks)
        upright[PART_KIND[part]] = share >= RARE_ORIENTATION
    neck = np.stack([sticks[:, 0, 0].mean(0), np.maximum(sticks[:, 0, 0].std(0), 1)])
    return BodyPriors(people.area, sizes, joints, upright, neck, *_colour_priors(people))


def angle_histogram(samples: Floats) -> Floats:
    """Return the (O,) smoothed distribution of (N,) angles, in which no angle is impossible."""
    counts = np.exp(TURN_CONCENTRATION * (np.cos(samples[:, None] - ANGLES) - 1)).sum(0)
    return (counts + 1e-3 * counts.mean()) / (1.001 * counts.sum())


def true_segmentation(area: DetectionArea, sticks: Floats) -> Floats:
    """Return (kinds, H, W) masks that are 1 where one person's widened sticks lie (Fig. 6b)."""
    kinds = PART_KIND[: len(sticks)]
    return np.array([area.coverage(sticks[kinds == k], k).any(0) for k in np.unique(kinds)], np.float32)


def transfer_weights(initial: Floats, true: Floats) -> Floats:
    """Return the (kinds, kinds) appearance transfer weights (eq. 6).

    They mix the (N, kinds, bins) `initial` colour models into the best match of the `true` ones.
    """
    gram, fit = (np.tensordot(initial, other, ((0, 2), (0, 2))).astype(float) for other in (initial, true))
    gram, fit = gram / gram.max(), fit / gram.max()
    columns = [
        minimize(
            lambda w, target=target: w @ gram @ w - 2 * w @ target,
            np.full(len(gram), 1 / len(gram)),
            method="SLSQP",
            bounds=[(0, 1)] * len(gram),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-12,
        ).x
        for target in fit.T
    ]
    return np.array(columns, np.float32).T


def _joint(sticks: Floats, parent: int, child: int, sizes: Floats) -> Joint:
    """Learn a joint: the child's start in the parent's frame, as a linear function of the parent's length."""
    angle, length = angles(sticks[:, parent]), lengths(sticks[:, parent])
    dx, dy = (sticks[:, child, 0] - sticks[:, parent, 0]).T
    local = np.column_stack(
        [dx * np.cos(angle) + dy * np.sin(angle), dx * np.sin(angle) - dy * np.cos(angle)]
    )
    terms = np.column_stack([length - length.mean(), np.ones_like(length)])
    slope, mean = np.linalg.lstsq(terms, local)[0]
    expected = mean + (sizes - length.mean())[:, None] * slope
    residuals = local - expected[np.abs(length[:, None] - sizes).argmin(1)]
    offsets = np.rint(expected[:, None, :1] * ALONG + expected[:, None, 1:] * ACROSS).astype(int)
    radius = max(1, round(JOINT_SLACK * float(np.sqrt((residuals**2).mean())) - 0.5))
    return Joint(parent, child, offsets, radius, angle_histogram(angles(sticks[:, child]) - angle))


def _colour_priors(people: AlignedExamples) -> tuple[Floats, Floats]:
    """Return the (kinds, H, W) segmentation priors and the appearance transfer weights."""
    chosen = range(0, len(people.sticks), ceil(len(people.sticks) / PRIOR_PEOPLE))
    covered = np.array([true_segmentation(people.area, people.sticks[n]) for n in chosen])
    priors = np.array([cv2.GaussianBlur(p + p[:, ::-1], (0, 0), 1) / 2 for p in covered.mean(0)])
    bins = [colour.colour_bins(people.crops[n]) for n in chosen]
    initial = np.array([colour.histograms(own, priors) for own in bins])
    true = np.array([colour.histograms(*person) for person in zip(bins, covered, strict=True)])
    return priors, transfer_weights(initial, true)
