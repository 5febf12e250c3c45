"""Part marginals as the coloured soft segmentation of Eichner et al. 2012, fig. 1b."""

import cv2
import numpy as np

from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses

# Red for the torso, blue for upper arms and thighs, green for lower arms, shins and the head.
PLANES = (0, 2, 2, 1, 1, 1, 2, 2, 1, 1)
WIDTHS = (0.5, 0.18, 0.18, 0.15, 0.15, 0.32, 0.25, 0.25, 0.19, 0.19)  # in torso lengths
BACKDROP = 0.5  # of the picture's own brightness
BLUR = 0.004  # of the picture: each state stands for those around it


def soft_segmentation(shape: tuple[int, ...], poses: Poses) -> Floats:
    """Return (H, W, 3): in each colour plane, the probability that one of its parts covers a pixel."""
    planes = np.zeros((3, *shape[:2]), np.float32)
    for states, torso, seen in zip(poses.part_states, poses.torso_length, poses.visibility > 0, strict=True):
        for part in np.flatnonzero(seen[: len(states)]):
            for weight, x, y, angle, length in states[part].tolist():
                corners = cv2.boxPoints(((x, y), (length, float(WIDTHS[part] * torso)), np.degrees(angle)))
                left, top = np.maximum(corners.min(0), 0).astype(int)
                right, bottom = np.maximum(corners.max(0) + 2, 0).astype(int)
                if (area := planes[PLANES[part], top:bottom, left:right]).size:
                    inside = np.rint(corners - (left, top)).astype(np.int32)
                    area += cv2.fillConvexPoly(np.zeros_like(area), inside, [weight])
    return np.asarray(cv2.GaussianBlur(np.dstack(list(np.minimum(planes, 1))), (0, 0), max(shape) * BLUR))


def draw_segmentation(image: Image, poses: Poses) -> None:
    """Dim the image and add the soft segmentation of poses that are in its pixels."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[..., None]
    image[:] = np.minimum(BACKDROP * grey + 255 * soft_segmentation(image.shape, poses) ** 0.7, 255)
