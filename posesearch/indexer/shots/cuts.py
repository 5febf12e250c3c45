"""Where one shot ends and the next begins.

PySceneDetect proposes hard cuts, and those that motion or a flash explains are struck out. It finds no
dissolves, so they are found here, and fades with them. In doubt there is a cut: a missed one would
interpolate one person into another. The thresholds come from television clips, as they are and with
dissolves, fades, flashes and pans added.
"""

from collections.abc import Iterable, Iterator
from itertools import count, islice, takewhile
from math import inf

import numpy as np
from numpy.typing import NDArray

from posesearch.indexer.shots.frame_buffer import Reel
from posesearch.indexer.shots.frame_features import Glance, change, detour, distance, likeness, sharpness
from posesearch.media import TIME_TOLERANCE, Frame

SMALL_CHANGE = 0.07  # a `change` that a gesture does not reach
LARGE_CHANGE = 0.2  # one that cuts on television pass, and motion hardly ever
REPEATED = 0.004  # under this a frame only repeats the last, as in animation
LONGEST_REPEAT = 6  # frames
STANDING_OUT = np.array([2.0, 1.1])  # times the changes nearby; more is asked of a change in light alone

LONGEST_FLASH = 0.25  # seconds
FLASH_RISE = 1.1  # a flash is at least so many times as bright as what lies on either side
SAME_VIEW = 0.7  # the `likeness` of a shot's frames before and after a flash

DISSOLVE_SPANS = (2, 4, 8, 12, 16, 24, 32, 48, 64)  # frames from the middle of a dissolve to its ends
# The most `detour`, `sharpness` and `likeness` in a dissolve, from still shots to moving ones.
MIXTURES = ((0.2, 0.95, 0.9), (0.4, 0.8, 0.85), (0.5, 0.86, 0.75))


def mark_cuts(frames: Iterable[Frame], seam: float = inf) -> Iterator[tuple[Frame, bool]]:
    """Every frame in order, with whether it starts a new shot. It reads ahead only near a likely cut.

    A dissolve is cut near its middle, and a fade where the next picture begins to show. One that is well
    under way at the time `seam` is cut there, since the next chunk would see too little of it.
    """
    reel = Reel(frames)
    is_blank, settled = False, 0  # the first frame from which a dissolve may start
    for at in count():
        before, glance = reel[at - 1], reel[at]
        if glance is None:
            return
        was_blank, is_blank = (
            is_blank,
            glance.is_faint and (is_blank or _has_faded(reel, at, settled, glance)),
        )
        is_cut = (
            before is not None
            and (not is_blank if was_blank else _is_abrupt(reel, at, glance))
            and not _is_flash(reel, at, before, glance)
        )
        if is_cut and not was_blank and settled == at - 1 and before and (first := reel[at - 2]):
            is_cut = not _is_mixture(first, before, glance)  # one blended frame makes two steps
        if is_cut or is_blank:
            settled = at
        elif span := _dissolve_span(reel, at, settled, is_last=glance.time >= seam - TIME_TOLERANCE):
            is_cut, settled = True, at + span
        yield reel.take(), is_cut


def _has_faded(reel: Reel, at: int, settled: int, glance: Glance) -> bool:
    """Whether a faint frame is the bottom of a fade, which need not be quite blank, or just a dark scene."""
    recent = islice(reel.run(at - 1, -1), max(0, at - settled))
    return glance.is_blank or any(earlier.contrast > 4 * glance.contrast for earlier in recent)


def _is_abrupt(reel: Reel, at: int, glance: Glance) -> bool:
    """Whether the step into a frame stands well above its neighbours, bar one, which may be another cut."""
    if at not in reel.proposed or (step := reel.step(at)).max() < SMALL_CHANGE:
        return False
    if glance.is_faint:
        step = step * (1, 0)  # there is no contrast to make equal

    def neighbours(direction: int) -> list[int]:
        numbers = islice(count(at + direction, direction), LONGEST_REPEAT)
        known = takewhile(lambda near: reel[near] and reel[near - 1], numbers)
        moving = (near for near in known if step.max() > LARGE_CHANGE or reel.step(near).max() > REPEATED)
        return list(islice(moving, 2))

    # Following a pan is costly, so it comes last. It may at most halve a neighbour: blur is followed by luck.
    nearby: list[int] = []
    for direction in (-1, 1):
        nearby += neighbours(direction)
        if not _stands_out(step, [reel.step(near) / 2 for near in nearby]):
            return False
    return _stands_out(
        np.minimum(step, reel.step(at, follow_pan=True)),
        [reel.step(near, follow_pan=True).clip(reel.step(near) / 2, reel.step(near)) for near in nearby],
    )


def _stands_out(step: NDArray[np.float64], nearby: list[NDArray[np.float64]]) -> bool:
    usual = np.sort(nearby, axis=0)[-2] if len(nearby) > 1 else 0
    return bool((step > SMALL_CHANGE + STANDING_OUT * usual).any())


def _is_flash(reel: Reel, at: int, before: Glance, after: Glance) -> bool:
    """Whether a step leads into or out of a moment of glare, or of black, within one shot."""
    is_onset = after.is_blank or (after.mean > before.mean and not before.is_faint)
    calm, glare = (before, after) if is_onset else (after, before)

    def is_outshone(glance: Glance) -> bool:
        return not glance.is_faint and (glare.is_faint or glare.mean > FLASH_RISE * glance.mean)

    if not is_outshone(calm):
        return False
    in_light, in_picture = reel.step(at)
    unfaded = 0.0 if is_onset else 0.7 * max(glance.contrast for glance in islice(reel.run(at - 1, -1), 12))
    beyond = reel.run(at + 1) if is_onset else reel.run(at - 2, -1)
    for other in filter(is_outshone, takewhile(lambda g: abs(g.time - glare.time) <= LONGEST_FLASH, beyond)):
        if glare.is_faint and other.contrast < unfaded:
            continue
        if likeness(calm, other) > SAME_VIEW or change(calm, other, follow_pan=True)[1] < in_picture / 2:
            return True
    first = reel[0]  # a reading may begin within the flash
    return first is not None and before.time - first.time < LONGEST_FLASH and in_picture < in_light / 2


def _dissolve_span(reel: Reel, at: int, earliest: int, is_last: bool) -> int:
    """Half the length of a dissolve whose middle is here, or has just passed unseen; 0 if there is none."""
    for span in DISSOLVE_SPANS:
        stride = max(1, span // 4)  # frames until this span is tried again
        if at - span < earliest or (at % stride and not is_last):
            continue
        here = _mixed_sharpness(reel, at, span)
        if here < inf and (is_last or here <= _mixed_sharpness(reel, at + stride, span)):
            return span
    return 0


def _mixed_sharpness(reel: Reel, at: int, span: int) -> float:
    """A frame's `sharpness` if it mixes those `span` before and after it, or as far as the reel reaches."""
    first, half, now = reel[at - span], reel[at - span // 2], reel[at]
    if not (first and half and now and _is_dissolving(first, half, now)):
        return inf
    glances = list(islice(reel.run(at - span), 2 * span + 1))
    middle, last = glances[len(glances) // 2], glances[-1]
    least = min(first.contrast, last.contrast) / 2
    is_fade = any(glance.is_faint or glance.contrast < least for glance in glances)
    return sharpness(first, middle, last) if not is_fade and _is_mixture(first, middle, last) else inf


def _is_dissolving(first: Glance, half: Glance, now: Glance) -> bool:
    """Whether a picture has begun to turn straight into another. This needs no later frames."""
    return (
        distance(first, now) > 2 * SMALL_CHANGE * first.spread
        and detour(first, half, now) < MIXTURES[-1][0]
        and sharpness(first, half, now) < 0.98
        and likeness(first, now) < 0.98
    )


def _is_mixture(first: Glance, middle: Glance, last: Glance) -> bool:
    """Whether a picture is two different ones laid over each other, in about equal parts."""
    nearer, further = sorted([distance(first, middle), distance(middle, last)])
    measured = np.array([detour(first, middle, last), sharpness(first, middle, last), likeness(first, last)])
    return nearer > 0.6 * further and bool((measured < MIXTURES).all(axis=1).any())
