"""BlazePose's landmark network: one person's landmarks from a crop around them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from posesearch.estimators import models
from posesearch.estimators.neural.geometry import heads_of
from posesearch.estimators.neural.network import Network, sigmoid
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import LANDMARKS, OPPOSITE_POINT, points

SIDE = 256
MARGIN = 2.5  # the crop's side, in distances from the hip centre to the body's top

HEAT_STRIDE = 4
HEAT_WINDOW = np.arange(-6, 7)  # cells around a landmark in which its heat map is read
HEAT_REACH = 16.0  # pixels of the crop; this and HEAT_FLOOR gave the least elbow and wrist error on FLIC
HEAT_FLOOR = 0.02

# Visibility is a logistic regression that says whether a landmark is in its true place, fitted on FLIC, LSP
# and COCO. The height of its heat map foretells that far better than the network's own visibility logit.
HEAT_WEIGHT, LOGIT_WEIGHT, BIAS = 7.0, 0.4, -3.64
# Elbows, wrists, knees and ankles also count the heat of the joints before and after them on the limb.
LIMB_HEAT_WEIGHTS, LIMB_LOGIT_WEIGHT, LIMB_BIAS = np.array([2.2, 5.6, 1.5]), 0.15, -4.3
EDGE_WEIGHT, EDGE_REACH = 2.0, 0.1  # joints beyond the image are put just inside it; reach in crop sides
DOUBT_WEIGHT, HIGH_CONFIDENCE = 2.0, 0.7  # under this confidence, a body's limbs are often somebody else's
RAISED_KNEE_WEIGHT = 2.0  # a faint knee above the hips is mostly an arm or a shoulder; times the cosine

SHOULDERS, HIPS, KNEES = (points(f"left_{name}", f"right_{name}") for name in ("shoulder", "hip", "knee"))
LIMB_CHAINS = np.array(
    [
        points(*(f"{side}_{joint}" for joint in chain))
        for side in ("left", "right")
        for chain in (
            ("shoulder", "elbow", "wrist"),
            ("elbow", "wrist", "index"),
            ("hip", "knee", "ankle"),
            ("knee", "ankle", "heel"),
        )
    ]
)
OPPOSITE = OPPOSITE_POINT[:LANDMARKS]
BUST = points("nose", "left_shoulder", "right_shoulder")  # their heat tells people from lamps and coats


@dataclass(frozen=True)
class LandmarkEstimate:
    """The landmark network's result for one crop.

    Attributes:
        landmarks: (33, 4) x, y and depth in the image's pixels, and visibility.
        heat: (33,) the height of each landmark's heat map, from 0 to 1.
        confidence: How much the crop looks like a person, from 0 to 1.
    """

    landmarks: Floats
    heat: Floats
    confidence: float

    @cached_property
    def pose(self) -> Poses:
        """The landmarks as one pose."""
        return Poses.from_landmarks(self.landmarks[None])

    @cached_property
    def head(self) -> Floats:
        """(3,) the centre and radius of the head."""
        return heads_of(self.pose)[0]


class LandmarkNetwork:
    """Prepares a crop, runs the network and decodes its output."""

    def __init__(self) -> None:
        self._network = Network(models.LANDMARKS, (SIDE, SIDE), outputs=(0, 1, 3), darkest=0)

    def estimate(
        self, image: Image, crop: Floats, hidden: Floats, mirrored: bool = False
    ) -> LandmarkEstimate:
        """Return the landmarks of the person in a crop.

        Args:
            image: The whole RGB image.
            crop: (2, 2) the hip centre and the body's top.
            hidden: (M, 3) centres and radii of neighbours' heads. They are painted over, because the
                network otherwise poses one body halfway between two people.
            mirrored: Whether to flip the crop, which gives a partly independent estimate.
        """
        centre, top = crop
        down = (centre - top) * MARGIN / SIDE
        scale = max(np.hypot(*down), 1e-6)  # image pixels to a pixel of the crop
        axes = np.array([[down[1], -down[0]], down]) * [[-1 if mirrored else 1], [1]]
        corner = centre - axes.sum(0) * SIDE / 2
        by_pixel_centres = np.vstack([axes, corner + axes.sum(0) / 2 - 0.5]).T
        patch = cv2.warpAffine(
            image, by_pixel_centres, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        if len(hidden):
            paint = cv2.mean(image[::16, ::16])
            discs = np.column_stack([(hidden[:, :2] - corner) @ axes.T / scale, hidden[:, 2]]) / scale
            for x, y, radius in discs.clip(-4 * SIDE, 4 * SIDE).astype(int).tolist():
                cv2.circle(patch, (x, y), radius, paint, cv2.FILLED)

        values, presence, heat_logits = self._network(patch)
        values = values.reshape(-1, 5)[:LANDMARKS]  # x, y, depth, visibility logit, presence logit
        in_crop, heat = refine(values[:, :2], heat_logits)
        places = in_crop @ axes + corner
        confidence = float(heat[BUST].mean() * np.sqrt(presence[0]))
        from_edge = np.minimum(places, image.shape[1::-1] - places).min(1) / (scale * SIDE)
        visibility = _visibility(places, heat, values[:, 3], from_edge, confidence)
        landmarks = np.column_stack([places, values[:, 2] * scale, visibility])
        order = OPPOSITE if mirrored else slice(None)
        return LandmarkEstimate(landmarks[order], heat[order], confidence)


def _visibility(places: Floats, heat: Floats, logits: Floats, from_edge: Floats, confidence: float) -> Floats:
    """Return (33,) visibilities. `from_edge` is each landmark's distance inside the image, in crop sides."""
    odds = HEAT_WEIGHT * heat + LOGIT_WEIGHT * logits + BIAS
    joints = LIMB_CHAINS[:, 1]
    odds[joints] = (
        heat[LIMB_CHAINS] @ LIMB_HEAT_WEIGHTS
        + LIMB_LOGIT_WEIGHT * logits[joints].clip(-6, 6)
        - EDGE_WEIGHT * (1 - from_edge[joints] / EDGE_REACH).clip(0, 1)
        - DOUBT_WEIGHT * max(HIGH_CONFIDENCE - confidence, 0)
        + LIMB_BIAS
    )
    thighs, up = places[KNEES] - places[HIPS], (places[SHOULDERS] - places[HIPS]).mean(0)
    raised = thighs @ up / (np.linalg.norm(thighs, axis=1) * np.linalg.norm(up) + 1e-6)
    odds[KNEES] -= RAISED_KNEE_WEIGHT * raised.clip(0)
    return sigmoid(odds)


def averaged(first: LandmarkEstimate, second: LandmarkEstimate) -> LandmarkEstimate:
    """Return the mean of two estimates of one person, weighted by heat. The surer one names the sides."""
    sure, other = sorted((first, second), key=lambda estimate: -estimate.confidence)
    order = min(
        (np.arange(LANDMARKS), OPPOSITE),
        key=lambda order: np.abs(other.landmarks[order, :2] - sure.landmarks[:, :2]).sum(),
    )
    heat = np.stack([sure.heat, other.heat[order]])
    weights = (heat[..., None] + HEAT_FLOOR) ** 2
    landmarks = (weights * [sure.landmarks, other.landmarks[order]]).sum(0) / weights.sum(0)
    return LandmarkEstimate(landmarks, heat.mean(0), (sure.confidence + other.confidence) / 2)


def refine(places: Floats, heat_logits: Floats) -> tuple[Floats, Floats]:
    """Move landmarks to the centre of mass of their heat maps nearby.

    Args:
        places: (33, 2) landmarks as the network regressed them, in pixels of the crop.
        heat_logits: (64, 64, 39) heat maps.

    Returns:
        The (33, 2) new places, and the (33,) height of each heat map there.
    """
    cells = np.rint(places / HEAT_STRIDE).astype(int)[:, :, None] + HEAT_WINDOW  # (33, x or y, window)
    inside = cells.clip(0, len(heat_logits) - 1)
    offsets = cells * HEAT_STRIDE - places[:, :, None]
    nearness = np.exp(-0.5 * (offsets / HEAT_REACH) ** 2) * (cells == inside)
    own_map = np.arange(len(places))[:, None, None]
    windows = heat_logits[inside[:, 1, :, None], inside[:, 0, None, :], own_map]
    mass = (sigmoid(windows) * nearness[:, 1, :, None] * nearness[:, 0, None, :]) ** 2
    pull = (np.stack([mass.sum(1), mass.sum(2)], 1) * offsets).sum(2) / (mass.sum((1, 2))[:, None] + 1e-12)
    peaks = np.sqrt(mass.max((1, 2)))
    return places + pull * (peaks / (peaks + HEAT_FLOOR))[:, None], peaks
