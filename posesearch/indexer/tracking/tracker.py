"""The tracker: follows the known people through a shot, and now and then looks for more."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from posesearch.estimators import Follower
from posesearch.estimators.view import View
from posesearch.indexer.tracking.detections import AnalysedFrame, Detection
from posesearch.indexer.tracking.motion_gate import LIMB_JOINTS, MotionGate, changed_share, is_whole_figure
from posesearch.media import Frame, Image
from posesearch.pose.poses import SEEN, Poses, same_body
from posesearch.pose.skeleton import PART

HELD_STEPS = 12  # analysed frames that are held, so that a newcomer can be followed back through them

# Seconds between looks: runs of the estimator's detector, in search of newcomers.
LOOK_INTERVAL = 1.4  # just within the held steps
LAST_LOOK_INTERVAL = 0.8  # at the end of a shot
THOROUGH_INTERVAL, EMPTY_THOROUGH_INTERVAL = 6.0, 2.5  # with and without anybody known
TRUSTED_FOR = 3.0  # seconds after a look in which the known people explain all change around them
# The share of the picture that must have changed for a look; a thorough one is for small people too.
MIN_CHANGE, MIN_THOROUGH_CHANGE = 0.04, 0.001

UPPER_LIMBS = [PART[f"{side}_{part}"] for part in ("upper_arm", "thigh") for side in ("left", "right")]


class Attention(NamedTuple):
    """How much is spent on somebody, which depends on how much of them a search can use.

    Attributes:
        max_swing: Torso lengths that an elbow or knee may move between poses before more are estimated.
        missed_for: Seconds after losing them in which they are looked for.
        look_interval: Seconds between those looks.
    """

    max_swing: float
    missed_for: float
    look_interval: float

    @classmethod
    def for_pose(cls, pose: Poses) -> "Attention":
        """Return the attention that somebody in this pose gets."""
        if is_whole_figure(pose):
            return WHOLE_FIGURE
        return ARMS if (pose.points[0, LIMB_JOINTS, 3] >= SEEN).any() else NO_LIMBS


WHOLE_FIGURE, ARMS, NO_LIMBS = Attention(0.2, 3.0, 0.22), Attention(0.35, 1.5, 0.45), Attention(inf, 0, inf)


class Step(NamedTuple):
    """A frame to analyse.

    Attributes:
        number: Its number among all the frames of its shot.
        frame: The frame.
        passed: Decoded frames since the last step, by number.
        is_last: Whether it ends the shot.
    """

    number: int
    frame: Frame
    passed: dict[int, Frame]
    is_last: bool


@dataclass
class Tracklet:
    """Somebody who is being followed, forwards or backwards in time.

    Attributes:
        number: Theirs alone in the shot.
        gate: Measures their movement since their last pose.
        pose: That pose.
        held_until: The number of the last frame in which it was known to hold.
    """

    number: int
    gate: MotionGate
    pose: Poses
    held_until: int

    @classmethod
    def posed(cls, number: int, pose: Poses, frame: Frame, frame_number: int) -> "Tracklet":
        """Return somebody who has just been posed in a frame."""
        return cls(number, MotionGate(frame, pose), pose, frame_number)


class Tracker:
    """Analyses one shot with an estimator that can follow people.

    Args:
        estimator: Finds and follows the people.
        exhaustive: Whether to pose everybody, and to look for more, at every step.
    """

    def __init__(self, estimator: Follower, exhaustive: bool) -> None:
        self._estimator, self._exhaustive = estimator, exhaustive
        self._numbers = count(1)
        self._window: deque[tuple[Frame, AnalysedFrame]] = deque(maxlen=0 if exhaustive else HELD_STEPS)
        self._passed: deque[dict[int, Frame]] = deque(maxlen=2)  # the frames between the last few steps
        self._looked_at = self._thorough_at = -inf
        self._missed: list[tuple[float, Attention]] = []  # when people were lost, the latest last
        self._looked_on: Image | None = None  # the thumbnail at the last look

    def run(self, steps: Iterable[Step]) -> list[AnalysedFrame]:
        """Return the people at each of a shot's steps."""
        results: list[AnalysedFrame] = []
        tracklets: list[Tracklet] = []
        for step in steps:
            analysed = AnalysedFrame(step.number)
            self._passed.append(step.passed)
            before, tracklets = tracklets, self._advance(tracklets, step.frame, analysed, step.is_last)
            remaining = {tracklet.number for tracklet in tracklets}
            lost = [Attention.for_pose(each.pose) for each in before if each.number not in remaining]
            self._missed += [(step.frame.time, attention) for attention in lost]
            tracklets += self._look_if_due(step, analysed)
            self._window.append((step.frame, analysed))
            results.append(analysed)
        return results

    def _look_if_due(self, step: Step, analysed: AnalysedFrame) -> list[Tracklet]:
        """Look for newcomers, if enough time has passed and something has changed that nobody explains."""
        frame = step.frame
        if self._looked_on is None:
            return self._look(frame, analysed, thorough=True)
        interval = THOROUGH_INTERVAL if analysed.detections else EMPTY_THOROUGH_INTERVAL
        thorough = frame.time - self._thorough_at > interval
        if self._exhaustive:
            return self._look(frame, analysed, thorough)
        waited = frame.time - self._looked_at
        self._missed = [(at, each) for at, each in self._missed if frame.time - at < each.missed_for]
        if any(waited >= attention.look_interval for _, attention in self._missed):
            return self._look(frame, analysed, thorough)
        if waited < (LAST_LOOK_INTERVAL if step.is_last else LOOK_INTERVAL):
            return []
        trusted = analysed.poses if waited < TRUSTED_FOR else Poses.empty()
        change = changed_share(frame, self._looked_on, trusted)
        # A newcomer is about as large as the known people, and changes about a torso's square of pixels.
        smallest = analysed.poses.torso_length.min(initial=inf) ** 2 / (frame.size[0] * frame.size[1])
        if change > (MIN_THOROUGH_CHANGE if thorough else min(MIN_CHANGE, smallest)):
            return self._look(frame, analysed, thorough)
        return []

    def _look(self, frame: Frame, analysed: AnalysedFrame, thorough: bool) -> list[Tracklet]:
        """Add the newcomers to an analysed frame and to those before it, and return them."""
        view = View.of(frame)
        found = view.outward(self._estimator.spot(view.image, view.inward(analysed.poses), thorough))
        self._looked_at, self._looked_on = frame.time, frame.thumbnail
        if thorough:
            self._thorough_at = frame.time
        del self._missed[: len(found)]
        people = {next(self._numbers): found[[row]] for row in range(len(found))}
        analysed.detections += [Detection(pose, tracklet=number) for number, pose in people.items()]
        forwards, backwards = (
            [Tracklet.posed(number, pose, frame, analysed.number) for number, pose in people.items()]
            for _ in range(2)
        )
        for earlier_frame, earlier in reversed(self._window):
            is_first = earlier is self._window[0][1]
            backwards = self._advance(backwards, earlier_frame, earlier, is_first)
        return forwards

    def _advance(
        self, tracklets: list[Tracklet], frame: Frame, analysed: AnalysedFrame, is_end: bool
    ) -> list[Tracklet]:
        """Add these people to an analysed frame, and return those who are still there."""
        remaining, due = [], []
        for tracklet in tracklets:
            gate = tracklet.gate
            if not self._exhaustive:
                gate.advance(frame)
            if self._exhaustive or gate.is_due(urgency=2 if is_end else 1):
                due.append(tracklet)
            elif not (analysed.detections and same_body(gate.predicted, analysed.poses).any()):
                pose = tracklet.pose if gate.is_still else gate.predicted
                analysed.detections.append(Detection(pose, False, gate.is_still, tracklet.number))
                if gate.is_still:
                    tracklet.held_until = analysed.number
                remaining.append(tracklet)
        if not due:
            return remaining
        poses = self._follow(frame, analysed.poses, Poses.join([each.gate.predicted for each in due]))
        for tracklet, pose in zip(due, poses, strict=True):
            if len(pose):
                others = Poses.join([analysed.poses, *(other for other in poses if other is not pose)])
                last_known = tracklet.held_until, tracklet.pose
                in_between = self._refine(last_known, (analysed.number, pose), others)
                analysed.detections.append(Detection(pose, tracklet=tracklet.number, in_between=in_between))
                gate = MotionGate(frame, pose, tracklet.gate)
                remaining.append(Tracklet(tracklet.number, gate, pose, analysed.number))
        return remaining

    def _follow(self, frame: Frame, others: Poses, people: Poses) -> list[Poses]:
        """Return the poses in a frame of people who were nearby, with no pose for one who is gone."""
        view, everybody = View.of(frame), Poses.join([others, people])
        chosen = np.arange(len(everybody)) >= len(others)
        followed = self._estimator.follow(view.image, view.inward(everybody), chosen)
        return [view.outward(pose) for pose in followed]

    def _refine(self, one: tuple[int, Poses], other: tuple[int, Poses], others: Poses) -> dict[int, Poses]:
        """Return more poses between two frames' poses of a person, halving the gap while a limb swings."""
        (first, first_pose), (last, last_pose) = one, other
        allowed = min(Attention.for_pose(pose).max_swing for pose in (first_pose, last_pose))
        if _swing(first_pose, last_pose) < allowed:
            return {}
        held = {analysed.number: frame for frame, analysed in self._window}
        held.update(item for passed in self._passed for item in passed.items())
        between = [number for number in held if min(first, last) < number < max(first, last)]
        if not between:
            return {}
        middle = min(between, key=lambda number: abs(2 * number - first - last))
        guess = Poses.join([first_pose, last_pose]).between(np.array([(middle - first) / (last - first)]))
        (pose,) = self._follow(held[middle], others, guess)
        if not len(pose):
            return {}
        halfway = middle, pose
        return {middle: pose} | self._refine(one, halfway, others) | self._refine(halfway, other, others)


def _swing(first: Poses, second: Poses) -> float:
    """Return how far, in torso lengths, an elbow or knee that both poses show has moved about its joint."""
    both = Poses.join([first, second])
    before, after = np.diff(both.sticks[:, UPPER_LIMBS], axis=2)[:, :, 0]
    shown = both.visibility[:, UPPER_LIMBS].min(0) >= SEEN
    return float(np.linalg.norm(after - before, axis=1)[shown].max(initial=0) / both.torso_length.mean())
