"""Finding the frames at which one shot ends and the next begins.

A hard cut is a step that PySceneDetect takes for one and that no motion or flash explains. PySceneDetect
finds no dissolves, so they are found here, and fades with them. In doubt there is a cut: a missed one
would interpolate one person into another. The thresholds come from television clips, as they are and with
dissolves, fades, flashes and pans added.

Only decoded frames are compared. Skipped ones are decoded just where a cut may lie among them.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import count, islice, pairwise, takewhile
from math import inf

import cv2
import numpy as np
from numpy.typing import NDArray
from scenedetect import ContentDetector, FrameTimecode

from posesearch.indexer.shots.frame_buffer import FrameBuffer
from posesearch.indexer.shots.frame_features import (
    FrameFeatures,
    blend_error,
    change,
    correlation,
    distance,
    sharpness,
)
from posesearch.media import TIME_TOLERANCE, Frame

Step = NDArray[np.float64]  # the two differences that `change` gives

CONTENT_THRESHOLD = 4.0  # ContentDetector's, at a brightness of 100; low, as its cuts are checked
CONTENT_WEIGHTS = ContentDetector.Components(delta_hue=0.3, delta_sat=0.3, delta_lum=1.0)
SMALL_CHANGE = 0.07  # a `change` that a gesture does not reach
LARGE_CHANGE = 0.2  # one that cuts on television pass, and motion hardly ever
REPEAT_THRESHOLD = 0.004  # under this a frame only repeats the last, as in animation
LONGEST_REPEAT = 6  # frames
MIN_RATIO = np.array([2.0, 1.1])  # times the changes nearby; more is asked of a change in light alone
STRIDE_POWER = 0.6  # motion over n frames changes a picture about n ** 0.6 times as much as over one

LONGEST_FLASH = 0.25  # seconds
FLASH_RISE = 1.1  # a flash is at least so many times as bright as what lies on either side
SAME_VIEW = 0.7  # the `correlation` of a shot's frames before and after a flash

DISSOLVE_SPANS = (2, 4, 8, 12, 16, 24, 32, 48, 64)  # frames from the middle of a dissolve to its ends
# The most `blend_error`, `sharpness` and `correlation` in a dissolve, from still shots to moving ones.
BLEND_LIMITS = ((0.2, 0.95, 0.9), (0.4, 0.8, 0.85), (0.5, 0.86, 0.75))


def mark_cuts(frames: Iterable[Frame], seam: float = inf) -> Iterator[tuple[Frame, bool]]:
    """Yield every frame in order, with whether it starts a new shot. It reads ahead only near a likely cut.

    A dissolve is cut near its middle, and a fade where the next picture begins to show.

    Args:
        frames: A video's frames in rising time.
        seam: The time at which the next chunk starts. A dissolve that is well under way then is cut
            there, since the next chunk would see too little of it.
    """
    buffer = FrameBuffer(frames)
    is_blank, settled = False, 0  # the first frame from which a dissolve may start
    for at in count():
        before, now = buffer[at - 1], buffer[at]
        if now is None:
            return
        was_blank = is_blank
        is_blank = now.is_faint and (was_blank or _has_faded(buffer, at, settled, now))
        usual = None if before is None or was_blank else _usual_step_if_abrupt(buffer, at, before, now)
        is_cut = (
            before is not None
            and (not is_blank if was_blank else usual is not None)
            and not _is_flash(buffer, at, before, now)
        )
        if is_cut and not was_blank and settled == at - 1 and before and (first := buffer[at - 2]):
            is_cut = not _is_blend(first, before, now)  # one blended frame makes two steps
        places = _places_of_cuts(before, buffer.next_frames, usual) if is_cut and before else []
        if places or is_blank:
            settled = at
        elif span := _dissolve_span(buffer, at, settled, is_last=now.time >= seam - TIME_TOLERANCE):
            skipped = [frame.time for frame in buffer.next_frames[:-1]]
            places, settled = [bisect_left(skipped, seam - TIME_TOLERANCE)], at + span
        for place, frame in enumerate(buffer.take()):
            yield frame, place in places


def _places_of_cuts(before: FrameFeatures, frames: list[Frame], usual: Step | None) -> list[int]:
    """Return which of some skipped frames and the decoded one after them start a new shot.

    Args:
        before: The decoded frame before them.
        frames: Those frames, which this decodes.
        usual: The step from one frame to the next nearby; None if a fade ends here.

    Returns:
        Their indices; none if the change is spread over the frames, and so is motion.
    """
    if len(frames) == 1:
        return [0]
    features = [FrameFeatures(frame) for frame in frames]
    if usual is None:
        return [next((place for place, each in enumerate(features) if not each.is_faint), len(frames) - 1)]
    run = [before, *features]
    for place in range(len(frames) - 1):
        if _is_blend(run[place], run[place + 1], run[place + 2]):
            return [place]
    steps = np.array([_abruptness(earlier, later) for earlier, later in pairwise(run)])
    if large := [n for n, step in enumerate(steps) if step.max() > LARGE_CHANGE and _stands_out(step, usual)]:
        return large
    largest = int(steps.max(axis=1).argmax())
    return [largest] if _stands_out(steps[largest], np.maximum(usual, steps.min(axis=0))) else []


def _abruptness(earlier: FrameFeatures, later: FrameFeatures) -> Step:
    """Return the `change` between two frames that a pan does not explain."""
    step = np.minimum(change(earlier, later, follow_pan=False), change(earlier, later, follow_pan=True))
    return step * (1, 0) if later.is_faint else step  # a faint frame has no contrast to make equal


def _has_faded(buffer: FrameBuffer, at: int, settled: int, now: FrameFeatures) -> bool:
    """Return whether a faint frame is the bottom of a fade, which need not be blank, or just a dark scene."""
    recent = islice(buffer.run(at - 1, -1), max(0, at - settled))
    return now.is_blank or any(earlier.contrast > 4 * now.contrast for earlier in recent)


def _usual_step_if_abrupt(
    buffer: FrameBuffer, at: int, before: FrameFeatures, now: FrameFeatures
) -> Step | None:
    """Return the usual step from frame to frame nearby, if the step into this one stands well above it."""
    if (step := buffer.step(at)).max() < SMALL_CHANGE:
        return None

    def neighbours(direction: int) -> list[int]:
        numbers = islice(count(at + direction, direction), LONGEST_REPEAT)
        known = takewhile(lambda near: buffer[near] and buffer[near - 1], numbers)
        moving = (
            near for near in known if step.max() > LARGE_CHANGE or buffer.step(near).max() > REPEAT_THRESHOLD
        )
        return list(islice(moving, 2))

    def usual(steps: list[Step]) -> Step:
        """Return the second largest step for one frame: the largest may be another cut."""
        per_frame = [
            each / buffer.stride(near) ** STRIDE_POWER for each, near in zip(steps, nearby, strict=True)
        ]
        return np.sort(per_frame, axis=0)[-2] if len(steps) > 1 else np.zeros(2)

    # Following a pan is costly, so it comes last. It may at most halve a neighbour: blur is followed by luck.
    nearby: list[int] = []
    for direction in (-1, 1):
        nearby += neighbours(direction)
        if not _stands_out(step, usual([buffer.step(near) / 2 for near in nearby])):
            return None
        if direction < 0 and not _content_detector_cuts(buffer[at - 2] or before, before, now):
            return None
    followed = usual(
        [buffer.step(near, follow_pan=True).clip(buffer.step(near) / 2, buffer.step(near)) for near in nearby]
    )
    return followed if _stands_out(_abruptness(before, now), followed) else None


def _content_detector_cuts(first: FrameFeatures, before: FrameFeatures, now: FrameFeatures) -> bool:
    """Return whether PySceneDetect sees a cut between the last two of three frames.

    Each is exposed for the frame before it: dark film is judged like bright, and a jump in light still shows.
    """
    detector = ContentDetector(CONTENT_THRESHOLD, min_scene_len=0, weights=CONTENT_WEIGHTS)
    for number, (earlier, frame) in enumerate(pairwise([first, before, now])):
        half = cv2.resize(frame.colours, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        exposed = cv2.convertScaleAbs(half, alpha=100 / earlier.brightness)
        cuts = detector.process_frame(FrameTimecode(number, 25.0), exposed)
    return bool(cuts)


def _stands_out(step: Step, usual: Step) -> bool:
    return bool((step > SMALL_CHANGE + MIN_RATIO * usual).any())


def _is_flash(buffer: FrameBuffer, at: int, before: FrameFeatures, after: FrameFeatures) -> bool:
    """Return whether a step leads into or out of a moment of glare, or of black, within one shot."""
    is_onset = after.is_blank or (after.mean > before.mean and not before.is_faint)
    calm, glare = (before, after) if is_onset else (after, before)

    def is_outshone(frame: FrameFeatures) -> bool:
        return not frame.is_faint and (glare.is_faint or glare.mean > FLASH_RISE * frame.mean)

    if not is_outshone(calm):
        return False
    in_light, in_picture = buffer.step(at)
    unfaded = 0.0 if is_onset else 0.7 * max(frame.contrast for frame in islice(buffer.run(at - 1, -1), 12))
    beyond = buffer.run(at + 1) if is_onset else buffer.run(at - 2, -1)
    for other in filter(is_outshone, takewhile(lambda g: abs(g.time - glare.time) <= LONGEST_FLASH, beyond)):
        if glare.is_faint and other.contrast < unfaded:
            continue
        if correlation(calm, other) > SAME_VIEW or change(calm, other, follow_pan=True)[1] < in_picture / 2:
            return True
    first = buffer[0]  # a reading may begin within the flash
    return first is not None and before.time - first.time < LONGEST_FLASH and in_picture < in_light / 2


def _dissolve_span(buffer: FrameBuffer, at: int, earliest: int, is_last: bool) -> int:
    """Return half the length of a dissolve whose middle is here or has just passed unseen; else 0."""
    for span in DISSOLVE_SPANS:
        stride = max(1, span // 4)  # frames until this span is tried again
        if at - span < earliest or (at % stride and not is_last):
            continue
        here = _blend_sharpness(buffer, at, span)
        if here < inf and (is_last or here <= _blend_sharpness(buffer, at + stride, span)):
            return span
    return 0


def _blend_sharpness(buffer: FrameBuffer, at: int, span: int) -> float:
    """Return a frame's `sharpness` if it blends those `span` before and after it; else infinity."""
    first, half, now = buffer[at - span], buffer[at - span // 2], buffer[at]
    if not (first and half and now and _is_dissolving(first, half, now)):
        return inf
    run = list(islice(buffer.run(at - span), 2 * span + 1))
    middle, last = run[len(run) // 2], run[-1]
    return sharpness(first, middle, last) if not _has_fade(run) and _is_blend(first, middle, last) else inf


def _has_fade(run: list[FrameFeatures]) -> bool:
    """Return whether the picture all but vanishes in a run of frames."""
    least = min(run[0].contrast, run[-1].contrast) / 2
    return any(frame.is_faint or frame.contrast < least for frame in run)


def _is_dissolving(first: FrameFeatures, half: FrameFeatures, now: FrameFeatures) -> bool:
    """Return whether a picture has begun to turn straight into another. This needs no later frames."""
    return (
        distance(first, now) > 2 * SMALL_CHANGE * first.spread
        and blend_error(first, half, now) < BLEND_LIMITS[-1][0]
        and sharpness(first, half, now) < 0.98
        and correlation(first, now) < 0.98
    )


def _is_blend(first: FrameFeatures, middle: FrameFeatures, last: FrameFeatures) -> bool:
    """Return whether a picture is two different ones laid over each other, in about equal parts."""
    nearer, further = sorted([distance(first, middle), distance(middle, last)])
    measured = np.array(
        [blend_error(first, middle, last), sharpness(first, middle, last), correlation(first, last)]
    )
    return nearer > 0.6 * further and bool((measured < BLEND_LIMITS).all(axis=1).any())
