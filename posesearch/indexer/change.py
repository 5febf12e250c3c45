"""Whether a person has moved enough since their last pose to be worth posing again. Thumbnails decide."""

import cv2
import numpy as np

from posesearch.media import Frame
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LIMBS

NOTICEABLE = 14  # of 255, in any colour channel
LIMB_WIDTH, BODY_WIDTH = 0.4, 1.3  # torso lengths: the zones that are watched around the sticks


def changed_pixels(frame: Frame, since: np.ndarray) -> np.ndarray:
    """(height, width) flags on the thumbnail."""
    red, green, blue = cv2.split(cv2.absdiff(frame.thumbnail, since))
    return np.maximum(np.maximum(red, green), blue) > NOTICEABLE


class Watch:
    """The zones of a person's limbs and body in the frame in which they were posed."""

    def __init__(self, frame: Frame, pose: Poses) -> None:
        self.time, self._thumbnail = frame.time, frame.thumbnail
        small = pose.transformed(frame.thumbnail.shape[1] / frame.size[0])
        sticks = np.rint(small.sticks[0].clip(-1000, 1000)).astype(np.int32)
        length = min(float(small.torso_length[0]), 200)
        self._limbs = [
            self._zone([stick], LIMB_WIDTH * length) for stick in sticks[LIMBS & (pose.visibility[0] > 0.3)]
        ]
        self._body = self._zone(list(sticks), BODY_WIDTH * length)

    def _zone(self, sticks: list[np.ndarray], width: float) -> np.ndarray:
        mask = np.zeros(self._thumbnail.shape[:2], np.uint8)
        return np.flatnonzero(cv2.polylines(mask, sticks, False, 1, max(round(width), 2)))

    def change(self, frame: Frame) -> tuple[float, float]:
        """The share of pixels that have changed in the most changed limb's zone, and in the body's."""
        changed = changed_pixels(frame, self._thumbnail).ravel()
        body, *limbs = (
            np.count_nonzero(changed[zone]) / max(len(zone), 1) for zone in (self._body, *self._limbs)
        )
        return max(limbs, default=0.0), body
