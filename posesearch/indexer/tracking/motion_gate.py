"""Whether a person has moved enough since their last pose to be worth posing again. Thumbnails decide."""

import cv2
import numpy as np

from posesearch.media import Frame
from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import LIMBS, points

NOTICEABLE = 20  # of 255, in any colour channel
HAND_WIDTH, LIMB_WIDTH, BODY_WIDTH = 0.35, 0.4, 1.3  # torso lengths: the zones that are watched
WATCHED = 0.15  # the visibility from which a limb has a zone
# How much a zone's change counts; set against an exhaustive index of TV.
HAND, GESTURE, LIMB, BODY = 2.7, 1.0, 0.25, 0.12

ELBOWS, WRISTS, FINGERS = (points(f"left_{name}", f"right_{name}") for name in ("elbow", "wrist", "index"))


def changed_pixels(frame: Frame, since: np.ndarray) -> np.ndarray:
    """(height, width) flags on the thumbnail."""
    red, green, blue = cv2.split(cv2.absdiff(frame.thumbnail, since))
    return np.maximum(np.maximum(red, green), blue) > NOTICEABLE


class MotionGate:
    """The zones of a person's body in the frame in which they were posed."""

    def __init__(self, frame: Frame, pose: Poses) -> None:
        self.time, self._thumbnail = frame.time, frame.thumbnail
        small = pose.transformed(frame.thumbnail.shape[1] / frame.size[0])
        sticks, table, length = small.sticks[0], small.points[0], min(float(small.torso_length[0]), 200)
        raised = (table[WRISTS, 3] >= SEEN) & (table[WRISTS, 1] < table[ELBOWS, 1] + length / 5)
        hands = np.stack([table[WRISTS, :2], table[FINGERS, :2]], 1)[raised]
        self._hands = [self._zone(hand[None], HAND_WIDTH * length) for hand in hands]
        self._limbs = [
            self._zone(stick[None], LIMB_WIDTH * length)
            for stick in sticks[LIMBS & (small.visibility[0] > WATCHED)]
        ]
        self._torso, self.body = (
            self._zone(sticks[:1], LIMB_WIDTH * length),
            self._zone(sticks, BODY_WIDTH * length),
        )

    def _zone(self, sticks: Floats, width: float) -> np.ndarray:
        lines = list(np.rint(sticks.clip(-1000, 1000)).astype(np.int32))
        mask = np.zeros(self._thumbnail.shape[:2], np.uint8)
        return np.flatnonzero(cv2.polylines(mask, lines, False, 1, max(round(width), 2)).view(bool))

    def change(self, frame: Frame) -> float:
        """From the shares of pixels that differ in each zone.

        A limb that changes more than the torso is gesturing, and a raised hand may be doing so quickly.
        Where all changes alike, the body or the camera moves as a whole, which interpolates well.
        """
        changed = changed_pixels(frame, self._thumbnail).ravel()

        def share(*zones: np.ndarray) -> float:
            return max(
                (np.count_nonzero(changed[zone]) / len(zone) for zone in zones if len(zone)), default=0.0
            )

        hand, limb, whole = share(*self._hands), share(*self._limbs), 2 * share(self._torso)
        return max(HAND * (hand - whole), GESTURE * (limb - whole), LIMB * limb, BODY * share(self.body))


def change_beside(watches: list[MotionGate], frame: Frame, since: np.ndarray) -> float:
    """The share of the picture that has changed outside these people's bodies."""
    changed = changed_pixels(frame, since).ravel()
    for watch in watches:
        changed[watch.body] = False
    return float(changed.mean())
