"""Which frames of a shot are analysed, and analysing them with any estimator."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from math import inf

from posesearch.estimators import Estimator, Follower
from posesearch.estimators.view import estimate_frame
from posesearch.indexer.tracking.detections import AnalysedFrame, Detection
from posesearch.indexer.tracking.motion_gate import changed_share
from posesearch.indexer.tracking.tracker import Step, Tracker
from posesearch.media import Frame
from posesearch.pose.poses import Poses

STEP = 0.12  # seconds between analysed frames: three frames of film, short enough for a waving hand
FINEST_STEP = 0.03  # seconds between the frames that are held for fast movements, whatever the frame rate
MIN_CHANGE = 0.002  # share of the picture from which an estimator that cannot follow people is run again


def analyse_shot(
    frames: Iterable[Frame], estimator: Estimator, exhaustive: bool
) -> tuple[list[float], list[AnalysedFrame]]:
    """Find who is where in a shot.

    Args:
        frames: The shot's frames, in order.
        estimator: Poses the people. One that is a `Follower` is called far less often.
        exhaustive: Whether to pose everybody in every frame.

    Returns:
        The time of every frame, and the people of those that were analysed.
    """
    times: list[float] = []
    steps = _steps(frames, times, 0 if exhaustive else STEP)
    if isinstance(estimator, Follower):
        return times, Tracker(estimator, exhaustive).run(steps)
    return times, list(_estimate_each(steps, estimator, exhaustive))


def _steps(frames: Iterable[Frame], times: list[float], interval: float) -> Iterator[Step]:
    """Yield the first frame, the last, and the decoded frame nearest to each multiple of an interval.

    The times of all frames are appended to `times`.
    """

    def usable() -> Iterator[tuple[int, Frame]]:
        for number, (frame, following) in enumerate(pairwise(chain(frames, [None]))):
            assert frame is not None
            times.append(frame.time)
            if frame.decoded or number == 0 or following is None:
                yield number, frame

    passed: dict[int, Frame] = {}
    due, held_at = None, -inf
    for current, following in pairwise(chain(usable(), [None])):
        assert current is not None
        number, frame = current
        if due is None or following is None or (frame.time + following[1].time) / 2 >= due:
            yield Step(number, frame, passed, is_last=following is None)
            due = max(frame.time if due is None else due, frame.time - interval / 2) + interval
            passed, held_at = {}, frame.time
        elif frame.time - held_at >= FINEST_STEP:
            passed[number], held_at = frame, frame.time


def _estimate_each(steps: Iterable[Step], estimator: Estimator, exhaustive: bool) -> Iterator[AnalysedFrame]:
    """Estimate each analysed frame afresh, unless it looks like the last one that was."""
    poses, thumbnail = Poses.empty(), None
    for step in steps:
        is_new = (
            exhaustive
            or thumbnail is None
            or changed_share(step.frame, thumbnail, Poses.empty()) > MIN_CHANGE
        )
        if is_new:
            poses, thumbnail = estimate_frame(estimator, step.frame), step.frame.thumbnail
        yield AnalysedFrame(step.number, [Detection(poses[[row]], is_new) for row in range(len(poses))])
