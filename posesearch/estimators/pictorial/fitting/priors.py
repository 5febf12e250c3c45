"""Learning the stage, the kinematic and segmentation priors, and appearance transfer."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import minimize

from posesearch.estimators.pictorial import colour
from posesearch.estimators.pictorial.body import Body
from posesearch.estimators.pictorial.fitting.examples import mirrored
from posesearch.estimators.pictorial.inference import Joint
from posesearch.estimators.pictorial.stage import ACROSS, ALONG, ANGLES, KIND, Stage, nearest
from posesearch.media import Image
from posesearch.pose.poses import Floats
from posesearch.pose.sticks import angles, lengths

TREE = ((0, 5), (0, 1), (0, 2), (1, 3), (2, 4), (0, 6), (0, 7), (6, 8), (7, 9))  # parent and child (Fig. 3)
ENCLOSED = 99.5  # percent of the training joints that the stage holds
RARE_ORIENTATION = 0.005  # share of the torsos or heads below which an orientation is not "near vertical"
SLACK = 1.7  # half the side of a joint's box, in deviations: a uniform prior of the same variance
TURN_CONCENTRATION = 30.0  # of the von Mises kernel that smooths histograms of angles
PRIOR_PEOPLE = 600  # evenly spaced, for the segmentation priors and appearance transfer


@dataclass(frozen=True)
class Staged:
    """People on a stage: a canvas each, and (N, P, 2, 2) sticks in its cells."""

    stage: Stage
    canvases: Sequence[Image]
    sticks: Floats

    @property
    def both_ways(self) -> Floats:
        """The sticks, then their mirror images."""
        return np.concatenate([self.sticks, mirrored(self.sticks)])


def fit_stage(sticks: Floats, windows: Floats, resolution: int) -> Stage:
    """The smallest stage that holds the training parts in any rotation (§7, enlarged detection area)."""
    bare = Stage(resolution, 0, 0, 0)
    placed = np.array([bare.positions(*person) for person in zip(sticks, windows, strict=True)])
    drop = float(np.percentile(placed[..., 1], [100 - ENCLOSED, ENCLOSED]).mean())
    placed[..., 1] -= drop
    radius = np.percentile(np.linalg.norm(placed, axis=-1), ENCLOSED) + 2
    half_grid = np.percentile(np.abs(placed[:, :, 0]).max(-1), ENCLOSED) + 1
    return Stage(resolution, drop, 2 * round(radius), 2 * round(half_grid))


def fit_body(people: Staged, size_count: int) -> Body:
    """`size_count` lengths for each part, at evenly spaced quantiles of its annotated lengths."""
    sticks = people.both_ways
    first = np.unique(KIND[: sticks.shape[1]], return_index=True)[1]
    sizes = np.quantile(lengths(sticks[:, first]), (np.arange(size_count) + 0.5) / size_count, 0).T
    joints = [_joint(sticks, *pair, sizes[KIND[pair[0]]]) for pair in TREE if pair[1] < sticks.shape[1]]
    upright = np.ones((len(first), len(ANGLES)), bool)
    for part in (0, 5):
        share = np.bincount(nearest(angles(sticks[:, part])), minlength=len(ANGLES)) / len(sticks)
        upright[KIND[part]] = share >= RARE_ORIENTATION
    neck = np.stack([sticks[:, 0, 0].mean(0), np.maximum(sticks[:, 0, 0].std(0), 1)])
    return Body(people.stage, sizes, joints, upright, neck, *_colour_priors(people))


def angle_histogram(samples: Floats) -> Floats:
    """(O,) smoothed distribution of (N,) angles; no angle is impossible."""
    counts = np.exp(TURN_CONCENTRATION * (np.cos(samples[:, None] - ANGLES) - 1)).sum(0)
    return (counts + 1e-3 * counts.mean()) / (1.001 * counts.sum())


def true_segmentation(stage: Stage, sticks: Floats) -> Floats:
    """(kinds, H, W): 1 where one person's widened sticks lie (Fig. 6b)."""
    kinds = KIND[: len(sticks)]
    return np.array([stage.coverage(sticks[kinds == k], k).any(0) for k in np.unique(kinds)], np.float32)


def transfer_weights(initial: Floats, true: Floats) -> Floats:
    """(kinds, kinds) solution of the quadratic programs of eq. 6, from (N, kinds, bins) colour models."""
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
    """The child's start in the parent's own frame, as a linear function of the parent's length."""
    angle, length = angles(sticks[:, parent]), lengths(sticks[:, parent])
    dx, dy = (sticks[:, child, 0] - sticks[:, parent, 0]).T
    local = np.column_stack(
        [dx * np.cos(angle) + dy * np.sin(angle), dx * np.sin(angle) - dy * np.cos(angle)]
    )
    terms = np.column_stack([length - length.mean(), np.ones_like(length)])
    slope, mean = np.linalg.lstsq(terms, local)[0]
    expected = mean + (sizes - length.mean())[:, None] * slope
    misses = local - expected[np.abs(length[:, None] - sizes).argmin(1)]
    offsets = np.rint(expected[:, None, :1] * ALONG + expected[:, None, 1:] * ACROSS).astype(int)
    radius = max(1, round(SLACK * float(np.sqrt((misses**2).mean())) - 0.5))
    return Joint(parent, child, offsets, radius, angle_histogram(angles(sticks[:, child]) - angle))


def _colour_priors(people: Staged) -> tuple[Floats, Floats]:
    chosen = range(0, len(people.sticks), -(-len(people.sticks) // PRIOR_PEOPLE))
    covered = np.array([true_segmentation(people.stage, people.sticks[n]) for n in chosen])
    priors = np.array([cv2.GaussianBlur(p + p[:, ::-1], (0, 0), 1) / 2 for p in covered.mean(0)])
    bins = [colour.colour_bins(people.canvases[n]) for n in chosen]
    initial = np.array([colour.histograms(own, priors) for own in bins])
    true = np.array([colour.histograms(*person) for person in zip(bins, covered, strict=True)])
    return priors, transfer_weights(initial, true)
