"""The motion gate: whether somebody has moved enough since their last pose to be worth posing again.

Their joints are followed by sparse optical flow (Lucas-Kanade), at a fiftieth of the cost of a pose. The
weights were set on TV, for the most joints near an exhaustive index's at the fewest poses.
"""

import cv2
import numpy as np

from posesearch.media import Frame, Image
from posesearch.media.frames import resized
from posesearch.pose.poses import SEEN, Flags, Floats, Poses
from posesearch.pose.skeleton import points

NOTICEABLE = 20  # of 255, in any colour channel
BODY_WIDTH = 1.3  # torso lengths about a person's sticks in which they explain any change

FLOW_TORSO = 16  # pixels: somebody who is smaller in the thumbnail is followed in the full image
FLOW_WINDOW, FLOW_LEVELS = (9, 9), 2
FLOW_MARGIN = 1.0  # torso lengths of the image that are cut out around a small person's joints

# A pose is due when drift, in torso lengths, times the seconds since the last pose passes MAX_DRIFT.
MAX_DRIFT = 0.16
BODY_WEIGHT = 0.2  # a body that moves as a whole interpolates well
RESIDUAL_WEIGHT = 1 / 250  # for each grey level that the flow leaves unexplained, as in a blurred limb
HAND_WEIGHT = 10.0  # a raised hand that moves by itself may be waving, which is small and quick
WHOLE_FIGURE_URGENCY = 6.0  # dancers and athletes are filmed whole, and their peaks are brief
HAND_REACH = 0.25  # forearms
LONGEST_REST = 3.0  # seconds
STILL = 0.06  # under this drift the last pose still holds

BUST = points("nose", "neck", "left_shoulder", "right_shoulder")
ELBOWS, WRISTS, KNEES, ANKLES = (
    points(f"left_{name}", f"right_{name}") for name in ("elbow", "wrist", "knee", "ankle")
)
LIMB_JOINTS = [*ELBOWS, *WRISTS, *KNEES, *ANKLES]


class MotionGate:
    """Measures how far one person has drifted from a pose, frame by frame, forwards or backwards in time.

    Args:
        frame: The frame in which they were posed.
        pose: That pose, in displayed pixels.
    """

    def __init__(self, frame: Frame, pose: Poses) -> None:
        self._pose, self._posed_at, self._frame = pose, frame.time, frame
        self._torso = float(pose.torso_length[0])
        table = pose.points[0]
        is_raised = (table[WRISTS, 3] >= SEEN) & (table[WRISTS, 1] < table[ELBOWS, 1] + self._torso / 5)
        # Not every estimator gives fingers, so a hand is taken to lie a little beyond its wrist.
        hands = (table[WRISTS, :2] + HAND_REACH * (table[WRISTS, :2] - table[ELBOWS, :2]))[is_raised]
        self._start = self._places = np.vstack([table[BUST + LIMB_JOINTS, :2], hands]).astype(np.float32)
        self._limb_weights = np.minimum(table[LIMB_JOINTS, 3] / SEEN, 1) ** 2
        self._urgency = WHOLE_FIGURE_URGENCY if is_whole_figure(pose) else 1.0
        self._residuals = np.zeros(len(LIMB_JOINTS))
        self._hand_travel = 0.0
        self._shift = np.zeros(2)
        self._drift = 0.0

    def advance(self, frame: Frame) -> None:
        """Follow the joints into the next analysed frame."""
        bust, limbs = slice(len(BUST)), slice(len(BUST), len(BUST) + len(LIMB_JOINTS))
        steps, residuals = _flow(self._frame, frame, self._places, self._torso)
        self._frame, self._places = frame, self._places + steps
        moved = self._places - self._start
        self._shift = moved[bust].mean(0)
        self._residuals += residuals[limbs]
        body_step = steps[bust].mean(0)
        hand_step = np.hypot(*(steps[limbs.stop :] - body_step).T).max(initial=0)
        self._hand_travel += max(hand_step - 2 * np.hypot(*body_step), 0)
        limb_drift = np.hypot(*(moved[limbs] - self._shift).T) / self._torso
        self._drift = float(
            ((limb_drift + RESIDUAL_WEIGHT * self._residuals) * self._limb_weights).max()
            + BODY_WEIGHT * np.hypot(*self._shift) / self._torso
        )

    @property
    def predicted(self) -> Poses:
        """The last pose, moved as a whole to where the body is now."""
        return self._pose.transformed(1, self._shift)

    @property
    def is_still(self) -> bool:
        """Whether the last pose still holds."""
        return self._drift < STILL

    def is_due(self, urgency: float = 1.0) -> bool:
        """Return whether a new pose is needed. An `urgency` of 2 asks for one at half the drift."""
        seconds = abs(self._frame.time - self._posed_at)
        drift = max(self._drift, HAND_WEIGHT * self._hand_travel / self._torso)
        return seconds > LONGEST_REST or urgency * self._urgency * drift * seconds > MAX_DRIFT


def is_whole_figure(pose: Poses) -> bool:
    """Return whether one pose shows a knee or an ankle."""
    return bool((pose.points[0, KNEES + ANKLES, 3] >= SEEN).any())


def _flow(before: Frame, after: Frame, places: Floats, torso: float) -> tuple[Floats, Floats]:
    """Return how (N, 2) places move between two frames, in displayed pixels, and (N,) residuals.

    A residual is the mean difference in grey levels that is left. A place that is outside the frame, or on
    a blank surface, moves like the others.
    """
    scale, corner = before.thumbnail.shape[1] / before.size[0], np.zeros(2)
    first, second = before.thumbnail, after.thumbnail
    if torso * scale < FLOW_TORSO:
        first, second, scale, corner = _close_ups(before, after, places, torso)
    start = ((places - corner) * scale).astype(np.float32)
    end, status, residuals = cv2.calcOpticalFlowPyrLK(
        first, second, start, None, winSize=FLOW_WINDOW, maxLevel=FLOW_LEVELS
    )
    followed = status[:, 0] > 0
    steps = (end - start) / np.float32(scale)
    steps[~followed] = steps[followed].mean(0) if followed.any() else 0
    return steps, np.where(followed, residuals[:, 0], 0)


def _close_ups(
    before: Frame, after: Frame, places: Floats, torso: float
) -> tuple[Image, Image, float, Floats]:
    """Return the same part of two frames around some places, its pixels a displayed pixel, and its corner."""
    own, size = before.image.shape[1] / before.size[0], np.array(before.image.shape[1::-1])
    left, top = ((places.min(0) - FLOW_MARGIN * torso) * own).clip(0, size - 1).astype(int)
    right, bottom = ((places.max(0) + FLOW_MARGIN * torso) * own).clip((left + 1, top + 1), size).astype(int)
    factor = min(1.5 * FLOW_TORSO / (torso * own), 1)
    shape = max(round((right - left) * factor), 1), max(round((bottom - top) * factor), 1)
    first, second = (resized(frame.image[top:bottom, left:right], shape) for frame in (before, after))
    return first, second, own * factor, np.array([left, top]) / own


def changed_share(frame: Frame, since: Image, beside: Poses) -> float:
    """Return the share of a frame that has changed, leaving out some people's bodies.

    Args:
        frame: The frame.
        since: An earlier frame's thumbnail.
        beside: People in displayed pixels.
    """
    changed = cv2.absdiff(frame.thumbnail, since).max(2) > NOTICEABLE
    return float((changed & ~_bodies(frame, beside)).mean())


def _bodies(frame: Frame, people: Poses) -> Flags:
    """Return a mask of the thumbnail that covers some people."""
    small = people.transformed(frame.thumbnail.shape[1] / frame.size[0])
    mask = np.zeros(frame.thumbnail.shape[:2], np.uint8)
    for sticks, torso in zip(small.sticks, np.minimum(small.torso_length, 200), strict=True):
        lines = list(np.rint(sticks.clip(-1000, 1000)).astype(np.int32))
        cv2.polylines(mask, lines, False, 1, max(round(BODY_WIDTH * torso), 2))
    return mask.view(bool)
