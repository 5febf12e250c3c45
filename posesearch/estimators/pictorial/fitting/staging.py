"""Putting annotated people on the stage by the detector's own windows, with their errors (§6.1)."""

from collections.abc import Sequence

import numpy as np

from posesearch.estimators.dpm.filters import cut
from posesearch.estimators.pictorial.detection import UpperBodyDetector, placing
from posesearch.estimators.pictorial.fitting.examples import Example, pictures
from posesearch.estimators.pictorial.fitting.priors import Staged, fit_stage
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import UPPER_BODY

RESOLUTION = 16  # cells to a window's height: an arm is then about three cells wide
CORRECT = 0.5  # IoU at which a detection is a person's (§8.2)
SEARCHED, SEARCHED_HEIGHT = 176, 90  # pixels searched about an annotated window, and that window's height


def associated(windows: Floats, expected: Floats) -> Floats | None:
    """The one of (N, 4) windows that belongs to the person whose annotated window is `expected`."""
    overlaps = iou(windows, expected)
    return windows[overlaps.argmax()] if overlaps.max(initial=0) > CORRECT else None


def stage_upper_bodies(examples: Sequence[Example], detector: UpperBodyDetector) -> Staged:
    """People whom the detector misses keep their annotated window."""
    people, windows = [], []
    for image, group in pictures(examples):
        people += [person.sticks[:UPPER_BODY] for person in group]
        windows += [_detected(image, person, detector) for person in group]
    return staged(examples, np.array(people), np.array(windows), RESOLUTION)


def staged(examples: Sequence[Example], sticks: Floats, windows: Floats, resolution: int) -> Staged:
    stage = fit_stage(sticks, windows, resolution)
    images = (image for image, group in pictures(examples) for _ in group)
    canvases = [stage.canvas(*person) for person in zip(images, windows, strict=True)]
    return Staged(stage, canvases, np.array([stage.positions(*p) for p in zip(sticks, windows, strict=True)]))


def _detected(image: Image, person: Example, detector: UpperBodyDetector) -> Floats:
    """Searching only about the person gives the same window for a fraction of the work."""
    centre, height = placing(person.window)
    scale = float(height) / SEARCHED_HEIGHT
    found = detector.detect(cut(image, centre, scale, (SEARCHED, SEARCHED)), SEARCHED**2)
    window = associated((found - SEARCHED / 2) * scale + np.tile(centre, 2), person.window)
    return person.window if window is None else window
