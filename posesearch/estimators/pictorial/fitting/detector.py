"""Learning the upper-body detectors and the window regressions."""

import logging
from collections.abc import Sequence

import numpy as np

from posesearch.estimators.dpm import latent_svm
from posesearch.estimators.dpm.filters import LEVELS_PER_OCTAVE, PyramidLevel
from posesearch.estimators.dpm.linear import ridge
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.neural.faces import FaceDetector
from posesearch.estimators.pictorial import detection
from posesearch.estimators.pictorial.detection import (
    ROOT,
    UpperBodyDetector,
    apply_moves,
    centres_and_heights,
    moves_between,
)
from posesearch.estimators.pictorial.fitting.examples import (
    Example,
    all_people_windows,
    from_spaced_pictures,
    mirrored,
    pictures,
)
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.hog import CHANNELS
from posesearch.pose.poses import Floats

log = logging.getLogger(__name__)

NEGATIVE_PICTURES = 300
NEGATIVE_PIXELS = 480 * 300  # they are reduced to this area, to bound memory
LATENT_OVERLAP = 0.7  # IoU with the annotation within which the root may settle (Felzenszwalb et al.)
EMPTY_OVERLAP = 0.25  # IoU with everybody below which a window is a negative
PARTS, PART_SIDE = 6, 6
JITTER = np.array([0.1, 0.1, 0.15], np.float32)  # deviations of the moves that the regression learns to undo
JITTERS = 6
SVM, RIDGE_PENALTY = latent_svm.Objective(30.0), 300.0  # first guesses, which held up on held-out frames
# The move from a face to its window, if the examples show no faces.
TYPICAL_FACE = np.array([0, 0.8, 1.2], np.float32)


def fit_detector(examples: Sequence[Example]) -> UpperBodyDetector:
    """Train the rigid and the part-based detector, and the regressions that correct their windows."""
    blank = PartModel.blank(ROOT, CHANNELS)
    random = np.random.default_rng(0)
    log.info("Reading %d upper bodies", len(examples))
    positives: list[latent_svm.Bag] = []
    contexts, moves = [], []
    for number, (image, people) in enumerate(pictures(examples)):
        flipped = np.ascontiguousarray(image[:, ::-1])
        for person in people:
            mirror_image = Example(person.path, mirrored(person.sticks, image.shape[1]))
            views = [(image, person.window), (flipped, mirror_image.window)]
            positives.append(_positive_bag(blank, *views[number % 2]))
            for view, window in views:
                starts = apply_moves(window, random.normal(0, JITTER, (JITTERS // 2, 3)))
                contexts += [detection.context_features(view, start) for start in starts]
                moves.append(moves_between(starts, window))
    regression = ridge(np.array(contexts), np.concatenate(moves), RIDGE_PENALTY)
    del contexts

    log.info("Finding windows that hold nobody")
    negatives, from_faces = [], []
    for image, people in pictures(from_spaced_pictures(examples, NEGATIVE_PICTURES)):
        levels = detection.search_levels(image, pixels=NEGATIVE_PIXELS)
        if levels:
            negatives.append(
                negative_bag(blank, levels, all_people_windows(image, np.array([p.window for p in people])))
            )
        from_faces += _face_moves(image, people)

    log.info("Training the HOG detector and the part-based detector")
    rigid = latent_svm.train(blank, positives, negatives, SVM)
    deformable = latent_svm.train(rigid.with_parts(PARTS, PART_SIDE), positives, negatives, SVM)
    return UpperBodyDetector(rigid, deformable, np.median(from_faces or [TYPICAL_FACE], 0), regression)


def negative_bag(model: PartModel, levels: Sequence[PyramidLevel], people: Floats) -> latent_svm.Bag:
    """Return the bag of root positions whose windows are clear of all of the (N, 4) people."""
    overlaps = (iou(model.boxes(level)[:, :, None], people).max(2, initial=0) for level in levels)
    return [(level.features, EMPTY_OVERLAP - most) for level, most in zip(levels, overlaps, strict=True)]


def _positive_bag(model: PartModel, image: Image, window: Floats) -> latent_svm.Bag:
    """Return the bag of three scales around a window, with room for the root to move one cell."""
    centre, height = centres_and_heights(window)
    steps = height / (2 * ROOT[0]) * 2 ** (np.arange(-1, 2) / LEVELS_PER_OCTAVE)
    levels = [PyramidLevel.around(image, centre, step, (2 * ROOT[0] + 4, 2 * ROOT[1] + 4)) for step in steps]
    return [(level.features, iou(model.boxes(level), window) - LATENT_OVERLAP) for level in levels]


def _face_moves(image: Image, people: Sequence[Example]) -> list[Floats]:
    """Return the move from face box to window, for each person whose face is found."""
    faces = FaceDetector().detect(image).boxes
    centres, sides = centres_and_heights(faces)
    moves = []
    for person in people:
        own = np.linalg.norm(centres - person.sticks[5].mean(0), axis=1) < sides / 2
        moves += list(moves_between(faces[own][:1], person.window))
    return moves
