"""BlazePose's landmark network: one person's landmarks from a crop around them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from posesearch.estimators import models
from posesearch.estimators.neural.network import Network, sigmoid
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import LANDMARKS, OPPOSITE_POINT, POINT, points

SIDE = 256
MARGIN = 2.5  # the crop's side, in distances from the hip centre to the body's top

HEAT_STRIDE = 4
HEAT_WINDOW = np.arange(-6, 7)  # cells around a landmark in which its heat map is read
HEAT_REACH = 16.0  # pixels of the crop; this and HEAT_FLOOR gave the least elbow and wrist error on FLIC
HEAT_FLOOR = 0.02

# A landmark's heat foretells an error on FLIC and LSP far better than the network's own visibility logit.
HEAT_WEIGHT, EVEN_HEAT, LOGIT_WEIGHT = 7.0, 0.52, 0.4
CONFIDENCE_WEIGHT, SURE = 3.0, 0.75  # the limbs of a doubtful body are often somebody else's

OPPOSITE = OPPOSITE_POINT[:LANDMARKS]
LIMB_ENDS = np.arange(LANDMARKS) >= POINT["left_elbow"]
BUST = points("nose", "left_shoulder", "right_shoulder")  # their heat tells people from lamps and coats


@dataclass(frozen=True)
class Reading:
    """(33, 4) landmarks in the image's pixels, their (33,) heat, and how much they look like a person."""

    landmarks: Floats
    heat: Floats
    confidence: float

    @cached_property
    def pose(self) -> Poses:
        return Poses.from_landmarks(self.landmarks[None])


class LandmarkReader:
    def __init__(self) -> None:
        self._network = Network(models.LANDMARKS, (SIDE, SIDE), outputs=(0, 1, 3), darkest=0)

    def read(self, image: Image, crop: Floats, hidden: Floats, mirrored: bool = False) -> Reading:
        """`crop` is (2, 2): the hip centre and the body's top. A mirrored crop gives a second opinion.

        `hidden` is (M, 3) centres and radii of neighbours' heads. They are painted over, because the
        network otherwise poses one body halfway between two people.
        """
        centre, top = crop
        down = (centre - top) * MARGIN / SIDE
        scale = max(np.hypot(*down), 1e-6)
        axes = np.array([[down[1], -down[0]], down]) * [[-1 if mirrored else 1], [1]]
        corner = centre - axes.sum(0) * SIDE / 2
        by_pixel_centres = np.vstack([axes, corner + axes.sum(0) / 2 - 0.5]).T
        patch = cv2.warpAffine(
            image, by_pixel_centres, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        if len(hidden):
            paint = image[::16, ::16].mean((0, 1)).tolist()
            discs = np.column_stack([(hidden[:, :2] - corner) @ axes.T / scale, hidden[:, 2]]) / scale
            for x, y, radius in discs.clip(-4 * SIDE, 4 * SIDE).astype(int).tolist():
                cv2.circle(patch, (x, y), radius, paint, cv2.FILLED)
        values, flag, logits = self._network(patch)
        values = values.reshape(-1, 5)[:LANDMARKS]
        places, heat = refine(values[:, :2], logits)
        confidence = float(heat[BUST].mean() * np.sqrt(flag[0]))
        doubt = CONFIDENCE_WEIGHT * max(SURE - confidence, 0) * LIMB_ENDS
        visibility = sigmoid(HEAT_WEIGHT * (heat - EVEN_HEAT) + LOGIT_WEIGHT * values[:, 3] - doubt)
        landmarks = np.column_stack([places @ axes + corner, values[:, 2] * scale, visibility])
        order = OPPOSITE if mirrored else slice(None)
        return Reading(landmarks[order], heat[order], confidence)


def averaged(first: Reading, second: Reading) -> Reading:
    """Two readings of one person, each landmark weighted by its heat. The surer one names the sides."""
    sure, other = sorted((first, second), key=lambda reading: -reading.confidence)
    order = min(
        (np.arange(LANDMARKS), OPPOSITE),
        key=lambda order: np.abs(other.landmarks[order, :2] - sure.landmarks[:, :2]).sum(),
    )
    heat = np.stack([sure.heat, other.heat[order]])
    weights = (heat[..., None] + HEAT_FLOOR) ** 2
    landmarks = (weights * [sure.landmarks, other.landmarks[order]]).sum(0) / weights.sum(0)
    return Reading(landmarks, heat.mean(0), (sure.confidence + other.confidence) / 2)


def refine(places: Floats, heat: Floats) -> tuple[Floats, Floats]:
    """Move (33, 2) landmarks to the nearby mass of their (64, 64, 39) heat logits; also its (33,) height."""
    cells = np.rint(places / HEAT_STRIDE).astype(int)[:, :, None] + HEAT_WINDOW
    inside = cells.clip(0, len(heat) - 1)
    offsets = cells * HEAT_STRIDE - places[:, :, None]
    nearness = np.exp(-0.5 * (offsets / HEAT_REACH) ** 2) * (cells == inside)
    logits = heat[inside[:, 1, :, None], inside[:, 0, None, :], np.arange(len(places))[:, None, None]]
    mass = (sigmoid(logits) * nearness[:, 1, :, None] * nearness[:, 0, None, :]) ** 2
    pull = (np.stack([mass.sum(1), mass.sum(2)], 1) * offsets).sum(2) / (mass.sum((1, 2))[:, None] + 1e-12)
    peaks = np.sqrt(mass.max((1, 2)))
    return places + pull * (peaks / (peaks + HEAT_FLOOR))[:, None], peaks
