"""Which frames of a shot the estimator sees, and for whom: it is called where the picture changes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from posesearch.estimators import Estimator, Follower
from posesearch.estimators.view import View, estimate_frame
from posesearch.indexer.tracking.motion_gate import MotionGate, change_beside, changed_pixels
from posesearch.media import Frame
from posesearch.pose.poses import Poses, same_body

STEP = 0.115  # seconds between analysed frames: three frames of film, short enough for a waving hand
WINDOW = 8  # analysed frames between looks for newcomers, who are then followed back through them
MISSED = 2.5  # seconds after losing somebody in which looks come twice as often
NEWCOMER = 0.02  # share of the picture that must have changed for such a look
TRUSTED = 2 * WINDOW  # analysed frames for which the known people explain all change around them

# A person is posed again when their change, times the seconds since their last pose, passes this.
MOVED = 0.055
LONGEST_REST = 3.0  # seconds
STILL = 0.03  # a change under this means that the last pose still holds


@dataclass(frozen=True)
class Detection:
    """One person in one analysed frame. Unless it is `sure`, the pose only serves to link the track."""

    pose: Poses
    fresh: bool = True  # estimated in this very frame
    sure: bool = True
    trail: int = 0  # the number of the `Tracklet` that led to it, if one did


@dataclass
class Analysed:
    number: int  # of the frame in its shot
    sightings: list[Detection] = field(default_factory=list)

    @property
    def poses(self) -> Poses:
        return Poses.join([sighting.pose for sighting in self.sightings])


class Tracklet(NamedTuple):
    """Somebody who is being followed."""

    number: int
    pose: Poses
    watch: MotionGate


def analyse_shot(
    frames: Iterable[Frame], estimator: Estimator, exhaustive: bool
) -> tuple[list[float], list[Analysed]]:
    """The time of every frame of a shot, and who is where in its analysed frames."""
    times: list[float] = []
    steps = _steps(frames, times, 0 if exhaustive else STEP)
    if isinstance(estimator, Follower):
        return times, list(_Tracker(estimator, exhaustive).run(steps))
    return times, list(_estimate_each(steps, estimator, exhaustive))


def _steps(
    frames: Iterable[Frame], times: list[float], step: float
) -> Iterator[tuple[Frame, Analysed, bool]]:
    """The first frame, one every `step` and the last, which is flagged. `times` collects those of all."""
    due, previous = -np.inf, None
    for frame in frames:
        if previous is not None and previous.time >= due:
            due = previous.time + step
            yield previous, Analysed(len(times) - 1), False
        times.append(frame.time)
        previous = frame
    if previous is not None:
        yield previous, Analysed(len(times) - 1), True


def _estimate_each(
    steps: Iterable[tuple[Frame, Analysed, bool]], estimator: Estimator, exhaustive: bool
) -> Iterator[Analysed]:
    poses, seen = Poses.empty(), None
    for frame, analysed, _ in steps:
        fresh = exhaustive or seen is None or changed_pixels(frame, seen).mean() > NEWCOMER / 10
        if fresh:
            poses, seen = estimate_frame(estimator, frame), frame.thumbnail
        analysed.sightings = [Detection(poses[[row]], fresh) for row in range(len(poses))]
        yield analysed


class _Tracker:
    """Follows the known people from step to step, and now and then looks for more."""

    def __init__(self, estimator: Follower, exhaustive: bool) -> None:
        self._estimator, self._exhaustive = estimator, exhaustive
        self._numbers = count(1)

    def run(self, steps: Iterable[tuple[Frame, Analysed, bool]]) -> Iterator[Analysed]:
        trails: list[Tracklet] = []
        window: list[tuple[Frame, Analysed]] = []
        searched, waited, missed_until = None, 0, -np.inf
        for frame, analysed, last in steps:
            known = len(trails)
            trails = self._advance(trails, frame, analysed, last)
            if len(trails) < known:
                missed_until = frame.time + MISSED
            waited += 1
            missed = frame.time < missed_until
            due = waited > (WINDOW // 2 if last or missed else WINDOW)
            trusted = [trail.watch for trail in trails if waited <= TRUSTED]
            if (
                searched is None
                or self._exhaustive
                or (due and (missed or change_beside(trusted, frame, searched) > NEWCOMER))
            ):
                found = self._newcomers(frame, analysed, window)
                trails, searched, waited = trails + found, frame.thumbnail, 0
                missed_until = -np.inf if found else missed_until
            window.append((frame, analysed))
            if len(window) > (0 if self._exhaustive else WINDOW):
                yield window.pop(0)[1]
        yield from (earlier for _, earlier in window)

    def _newcomers(
        self, frame: Frame, analysed: Analysed, window: list[tuple[Frame, Analysed]]
    ) -> list[Tracklet]:
        view = View.of(frame)
        found = view.outward(self._estimator.spot(view.image, view.inward(analysed.poses)))
        trails = [
            Tracklet(next(self._numbers), found[[row]], MotionGate(frame, found[[row]]))
            for row in range(len(found))
        ]
        analysed.sightings += [Detection(pose, trail=number) for number, pose, _ in trails]
        backwards = trails
        for earlier in reversed(window):
            backwards = self._advance(backwards, *earlier, last=False)
        return trails

    def _advance(
        self, trails: list[Tracklet], frame: Frame, analysed: Analysed, last: bool
    ) -> list[Tracklet]:
        """Add the trails' people to an analysed frame, and return the trails of those who are still there."""
        going_on, moved = [], []
        for trail in trails:
            number, pose, watch = trail
            change, seconds = watch.change(frame), abs(frame.time - watch.time) * (2 if last else 1)
            if self._exhaustive or change * seconds > MOVED or seconds > LONGEST_REST:
                moved.append(trail)
            elif not (analysed.sightings and same_body(pose, analysed.poses).any()):
                analysed.sightings.append(Detection(pose, fresh=False, sure=change < STILL, trail=number))
                going_on.append(trail)
        if moved:
            view, people = View.of(frame), Poses.join([analysed.poses, *(trail.pose for trail in moved)])
            chosen = np.arange(len(people)) >= len(analysed.sightings)
            followed = self._estimator.follow(view.image, view.inward(people), chosen)
            for trail, pose in zip(moved, map(view.outward, followed), strict=True):
                if len(pose):
                    analysed.sightings.append(Detection(pose, trail=trail.number))
                    going_on.append(Tracklet(trail.number, pose, MotionGate(frame, pose)))
        return going_on
