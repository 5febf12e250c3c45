"""Foreground highlighting (§5) and person-specific colour models (§6)."""

from typing import Any

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.pictorial.area import PIXELS_PER_CELL
from posesearch.media import Image
from posesearch.pose.poses import Floats, Ints

BINS = 12  # for each of lightness and the two chromas
BINS_PER_DEVIATION = 2.2
# Film frames hold most of their detail in the dark.
GAMMA_TABLE = (255 * (np.arange(256) / 255) ** 0.6).astype(np.uint8)

# GrabCut's regions, by the prior probability that a part covers a pixel: B, then neutral U, then F, then Fc.
BACKGROUND, FOREGROUND, CLAMPED = 0.01, 0.2, 0.5
GRABCUT_SIDE = 92  # pixels at which the graph is cut


def _shrink_and_brighten(crop: Image, side: int) -> Any:
    return cv2.LUT(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA), GAMMA_TABLE)


def highlight(crop: Image, priors: Floats) -> Floats:
    """Return a crop's (H, W) foreground mask, 0 to 1, by GrabCut from (kinds, H, W) priors (§5).

    The first colour models are learnt from regions F and B alone, by giving GrabCut only those pixels.
    """
    picture = _shrink_and_brighten(crop, GRABCUT_SIDE)
    prior = cv2.resize(
        np.minimum(priors.sum(0), 1), (GRABCUT_SIDE, GRABCUT_SIDE), interpolation=cv2.INTER_AREA
    )
    prior /= prior.max()
    mask = np.select([prior > CLAMPED, prior > FOREGROUND], [cv2.GC_FGD, cv2.GC_PR_FGD], cv2.GC_PR_BGD)
    mask = mask.astype(np.uint8)
    known = (prior > FOREGROUND) | (prior < BACKGROUND)
    models: Any = np.zeros((2, 1, 65))
    whole = (0, 0, GRABCUT_SIDE, GRABCUT_SIDE)
    cv2.setRNGSeed(1)
    cv2.grabCut(
        picture[known][None, ::2], mask[known][None, ::2].copy(), whole, *models, 0, cv2.GC_INIT_WITH_MASK
    )
    cv2.grabCut(picture, mask, whole, *models, 1, cv2.GC_EVAL_FREEZE_MODEL)
    foreground = cv2.dilate(mask & 1, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    return np.asarray(cv2.resize(foreground.astype(np.float32), priors.shape[1:]))


def colour_bins(crop: Image) -> Ints:
    """Return each pixel's (H, W) Lab histogram bin, the bins being spread over this crop's colours."""
    lab = cv2.cvtColor(_shrink_and_brighten(crop, len(crop) * PIXELS_PER_CELL // CELL), cv2.COLOR_RGB2Lab)
    mean, deviation = (values.ravel() for values in cv2.meanStdDev(lab))
    steps = (lab - mean) * (BINS_PER_DEVIATION / np.maximum(deviation, 3)) + BINS / 2
    return np.clip(steps, 0, BINS - 1).astype(int) @ [BINS**2, BINS, 1]


def histograms(bins: Ints, weights: Floats) -> Floats:
    """Return (n, BINS³) colour models P(c), each pixel counting by its weight in one of (n, H, W) maps."""
    counts = np.array([np.bincount(bins.ravel(), weight.ravel(), BINS**3) for weight in weights], np.float32)
    blur = (np.eye(BINS) + 0.2 * (np.eye(BINS, k=1) + np.eye(BINS, k=-1))).astype(np.float32)
    for axis in range(3):
        counts = blur @ counts.reshape(-1, BINS, BINS**axis)
    counts = counts.reshape(len(weights), -1)
    return counts / np.maximum(counts.sum(1, keepdims=True), 1e-9)


def posteriors(bins: Ints, segmentations: Floats, transfer: Floats | None = None) -> Floats:
    """Return (kinds, H, W) P(foreground | colour) from each part's soft segmentation (eq. 7).

    With `transfer`, the parts' colour models are first mixed by those weights (eq. 5).
    """
    part, rest = np.split(histograms(bins, np.concatenate([segmentations, 1 - segmentations])), 2)
    if transfer is not None:
        part = transfer.T @ part
    return (part / (part + rest + 1e-9))[:, bins]
