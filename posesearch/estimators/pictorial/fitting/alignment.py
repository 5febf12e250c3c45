"""Aligning annotated people by the detector's own windows, so that training sees its errors (§6.1)."""

from collections.abc import Sequence

import numpy as np

from posesearch.estimators.dpm.filters import crop_window
from posesearch.estimators.pictorial.detection import UpperBodyDetector, centres_and_heights
from posesearch.estimators.pictorial.fitting.examples import Example, pictures
from posesearch.estimators.pictorial.fitting.priors import AlignedExamples, fit_area
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import UPPER_BODY

RESOLUTION = 16  # cells to a window's height: an arm is then about three cells wide
MATCH_IOU = 0.5  # at which a detection is a person's (§8.2)
SEARCH_SIDE, SEARCH_WINDOW_HEIGHT = 176, 90  # pixels: the square searched, and the annotated window in it


def matching_window(windows: Floats, expected: Floats) -> Floats | None:
    """Return the one of (N, 4) detected windows that matches an annotated one, or None."""
    overlaps = iou(windows, expected)
    return windows[overlaps.argmax()] if overlaps.max(initial=0) > MATCH_IOU else None


def align_upper_bodies(examples: Sequence[Example], detector: UpperBodyDetector) -> AlignedExamples:
    """Align examples by their detected windows; one who is missed keeps the annotated window."""
    people, windows = [], []
    for image, group in pictures(examples):
        people += [person.sticks[:UPPER_BODY] for person in group]
        windows += [_detected_window(image, person, detector) for person in group]
    return align_examples(examples, np.array(people), np.array(windows), RESOLUTION)


def align_examples(
    examples: Sequence[Example], sticks: Floats, windows: Floats, resolution: int
) -> AlignedExamples:
    """Fit a detection area to the examples, and bring their pixels and sticks into it."""
    area = fit_area(sticks, windows, resolution)
    images = (image for image, group in pictures(examples) for _ in group)
    crops = [area.crop(*person) for person in zip(images, windows, strict=True)]
    return AlignedExamples(
        area, crops, np.array([area.positions(*p) for p in zip(sticks, windows, strict=True)])
    )


def _detected_window(image: Image, person: Example, detector: UpperBodyDetector) -> Floats:
    """Detect a person near their annotation, which gives the same window for much less work."""
    centre, height = centres_and_heights(person.window)
    scale = float(height) / SEARCH_WINDOW_HEIGHT
    found = detector.detect(crop_window(image, centre, scale, (SEARCH_SIDE, SEARCH_SIDE)), SEARCH_SIDE**2)
    window = matching_window((found - SEARCH_SIDE / 2) * scale + np.tile(centre, 2), person.window)
    return person.window if window is None else window
