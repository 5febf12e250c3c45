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

MIN_PIXEL_CHANGE = 20  # of 255, in any colour channel
BODY_WIDTH = 1.3  # torso lengths about a person's sticks in which they explain any change

FLOW_TORSO = 16  # pixels: somebody who is smaller in the thumbnail is followed in the full image
FLOW_WINDOW, FLOW_LEVELS = (9, 9), 2
FLOW_MARGIN = 1.0  # torso lengths of the image that are cut out around a small person's joints

# A pose is due when drift, in torso lengths, times the seconds since the last pose passes MAX_DRIFT.
MAX_DRIFT = 0.16
BODY_WEIGHT = 0.2  # a body that moves as a whole interpolates well
RESIDUAL_WEIGHT = 1 / 250  # for each grey level that the flow leaves unexplained, as in a blurred limb
WHOLE_FIGURE_URGENCY = 6.0  # dancers and athletes are filmed whole, and their peaks are brief
LONGEST_REST = 3.0  # seconds
MAX_STILL_DRIFT = 0.06  # under this drift the last pose still holds

# A raised hand that moves while its body rests may be waving, which is small and quick: it needs every step.
MIN_HAND_FLOW, MIN_HAND_STEP = 0.02, 0.03  # torso lengths by the flow, and between two poses
BODY_JITTER, MAX_BODY_SPEED = 0.015, 0.08  # torso lengths, and torso lengths a second more
BELOW_ELBOW, BELOW_NECK = 0.05, 0.55  # torso lengths: the lowest that a raised wrist may be
HAND_REACH = 0.25  # forearms beyond the wrist

BUST = points("nose", "neck", "left_shoulder", "right_shoulder")
ELBOWS, WRISTS, FINGERS, KNEES, ANKLES = (
    points(f"left_{name}", f"right_{name}") for name in ("elbow", "wrist", "index", "knee", "ankle")
)
LIMB_JOINTS = [*ELBOWS, *WRISTS, *KNEES, *ANKLES]


class MotionGate:
    """Measures how far one person has drifted from a pose, frame by frame, forwards or backwards in time.

    Args:
        frame: The frame in which they were posed.
        pose: That pose, in displayed pixels.
        earlier: The gate of their pose before that one, if they had one.
    """

    def __init__(self, frame: Frame, pose: Poses, earlier: "MotionGate | None" = None) -> None:
        self._pose, self._posed_at, self._frame = pose, frame.time, frame
        self._torso = float(pose.torso_length[0])
        self._urgency = WHOLE_FIGURE_URGENCY if is_whole_figure(pose) else 1.0
        table, raised = pose.points[0], _raised_hands(pose)
        wrists, elbows = table[WRISTS, :2][raised], table[ELBOWS, :2][raised]
        hands = wrists + HAND_REACH * (wrists - elbows)  # not every estimator gives fingers
        self._start = self._places = np.vstack([table[BUST + LIMB_JOINTS, :2], hands])
        self._limb_weights = np.minimum(table[LIMB_JOINTS, 3] / SEEN, 1) ** 2
        self._residuals = np.zeros(len(LIMB_JOINTS))
        self._shift, self._drift = np.zeros(2), 0.0
        self._is_waving = False
        if earlier is not None:
            moved = (table - earlier._pose.points[0])[:, :2]
            hand_points = [point for point in np.array([WRISTS, FINGERS])[:, raised].flat if table[point, 3]]
            seconds = frame.time - earlier._posed_at
            self._is_waving = self._waves(moved[hand_points], moved[BUST], seconds, MIN_HAND_STEP)

    def advance(self, frame: Frame) -> None:
        """Follow the joints into the next analysed frame."""
        bust, limbs = slice(len(BUST)), slice(len(BUST), len(BUST) + len(LIMB_JOINTS))
        steps, residuals = _flow(self._frame, frame, self._places, self._torso)
        seconds = frame.time - self._frame.time
        self._is_waving |= self._waves(steps[limbs.stop :], steps[bust], seconds, MIN_HAND_FLOW)
        self._frame, self._places = frame, self._places + steps
        moved = self._places - self._start
        self._shift = moved[bust].mean(0)
        self._residuals += residuals[limbs]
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
        return self._drift < MAX_STILL_DRIFT

    def is_due(self, urgency: float = 1.0) -> bool:
        """Return whether a new pose is needed. An `urgency` of 2 asks for one at half the drift."""
        seconds = abs(self._frame.time - self._posed_at)
        has_drifted = urgency * self._urgency * self._drift * seconds > MAX_DRIFT
        return has_drifted or self._is_waving or seconds > LONGEST_REST

    def _waves(self, hands: Floats, bust: Floats, seconds: float, least: float) -> bool:
        """Return whether the (N, 2) steps of hands pass `least` torso lengths while the bust rests."""
        if not len(hands):
            return False
        body = bust.mean(0)
        rests = np.hypot(*body) < self._torso * (BODY_JITTER + MAX_BODY_SPEED * abs(seconds))
        return bool(rests and np.hypot(*(hands - body).T).max() > least * self._torso)


def _raised_hands(pose: Poses) -> Flags:
    """Return (2,) whether each hand is held up as for a signal: by somebody whose elbows are both in view."""
    table, torso = pose.points[0], pose.torso_length[0]
    lowest = np.minimum(table[ELBOWS, 1] + BELOW_ELBOW * torso, pose.at("neck")[0, 1] + BELOW_NECK * torso)
    return (table[WRISTS, 3] >= SEEN) & (table[ELBOWS, 3].min() >= SEEN) & (table[WRISTS, 1] < lowest)


def is_whole_figure(pose: Poses) -> bool:
    """Return whether one pose shows a knee or an ankle."""
    return bool((pose.points[0, KNEES + ANKLES, 3] >= SEEN).any())


def _flow(before: Frame, after: Frame, places: Floats, torso: float) -> tuple[Floats, Floats]:
    """Return how (N, 2) places move between two frames, in displayed pixels, and (N,) residuals.

    A residual is the mean difference in grey levels that is left. A place that is outside the frame, or on
    a blank surface, moves like the others.
    """
    scale = before.thumbnail.shape[1] / before.size[0]
    corner: Floats = np.zeros(2)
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
    changed = cv2.absdiff(frame.thumbnail, since).max(2) > MIN_PIXEL_CHANGE
    return float((changed & ~_bodies(frame, beside)).mean())


def _bodies(frame: Frame, people: Poses) -> Flags:
    """Return a mask of the thumbnail that covers some people."""
    small = people.transformed(frame.thumbnail.shape[1] / frame.size[0])
    mask = np.zeros(frame.thumbnail.shape[:2], np.uint8)
    for sticks, torso in zip(small.sticks, np.minimum(small.torso_length, 200), strict=True):
        lines = list(np.rint(sticks.clip(-1000, 1000)).astype(np.int32))
        cv2.polylines(mask, lines, False, 1, max(round(BODY_WIDTH * torso), 2))
    return mask.view(bool)
