"""Stickmen on images, in the colours of Eichner et al. 2012, fig. 1c; the legs' colours are ours."""

import cv2
import numpy as np

from posesearch.media import Image
from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import LIMBS, PARTS, points

_COLOURS = {
    "torso": (255, 59, 48),
    "upper_arm": (40, 130, 255),
    "lower_arm": (255, 214, 10),
    "head": (200, 80, 250),
    "thigh": (40, 215, 225),
    "shin": (60, 220, 90),
}
COLOURS = [_COLOURS[part.removeprefix("left_").removeprefix("right_")] for part in PARTS]
OUTLINE, WHITE, FAINT = (16, 16, 20), (240, 240, 240), (84, 88, 98)
GIRDLES = np.array([points("left_shoulder", "right_shoulder"), points("left_hip", "right_hip")])
SUBPIXEL = 4  # bits


def _line(image: Image, ends: Floats, colour: tuple[int, ...], width: int) -> None:
    start, end = np.rint(ends.clip(-1e5, 1e5) * 2**SUBPIXEL).astype(int).tolist()
    cv2.line(image, start, end, colour, width, cv2.LINE_AA, SUBPIXEL)


def draw_stickmen(image: Image, poses: Poses, faint: bool = False) -> None:
    """Draw poses that are in the image's pixels. Unseen limbs are left out or, if `faint`, grey."""
    for row, torso in enumerate(poses.torso_length):
        width = round(float(np.clip(torso / 28, 2, max(2, max(image.shape) / 130))))
        sticks, girdles = poses.sticks[row], poses.points[row, GIRDLES]
        seen = poses.visibility[row] >= SEEN
        if faint:
            placed = (sticks[:, 1] != poses.at("neck")[row]).any(1)  # unknown joints are put at the neck
            for stick in sticks[~seen & LIMBS & placed]:
                _line(image, stick, FAINT, width)
        for girdle in girdles[girdles[..., 3].min(1) >= SEEN]:
            _line(image, girdle[:, :2], WHITE, max(1, width // 3))
        for part in np.flatnonzero(seen):
            _line(image, sticks[part], OUTLINE, width + 2)
        for part in np.flatnonzero(seen):
            _line(image, sticks[part], COLOURS[part], width)


def draw_numbers(image: Image, poses: Poses, numbers: list[int]) -> None:
    """Draw a numbered disc on each chest, where it hides no face, and within the image."""
    radius = max(9, round(max(image.shape) / 55))
    chests = 0.75 * poses.at("neck") + 0.25 * poses.at("pelvis")
    places = chests.clip(radius + 2, np.array(image.shape[1::-1]) - radius - 2).astype(int).tolist()
    for (x, y), number in zip(places, numbers, strict=True):
        cv2.circle(image, (x, y), radius + 2, OUTLINE, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(image, (x, y), radius, WHITE, cv2.FILLED, cv2.LINE_AA)
        font = cv2.FONT_HERSHEY_SIMPLEX, radius / (19 if number < 10 else 24)
        weight = max(1, radius // 7)
        (width, height), _ = cv2.getTextSize(str(number), *font, weight)
        cv2.putText(
            image, str(number), (x - width // 2, y + height // 2), *font, OUTLINE, weight, cv2.LINE_AA
        )
