"""Upper-body detection (Eichner et al. 2012, §4)."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.dpm.filters import PyramidLevel, crop_window, pyramid
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.neural.faces import AREAS, FaceDetector
from posesearch.media import Image
from posesearch.pose.boxes import area, iou, suppress
from posesearch.pose.hog import hog
from posesearch.pose.poses import Floats
from posesearch.pose.sticks import windows_at

ROOT = (8, 9)  # rows and columns of the root filter
SEARCH_PIXELS = 720 * 405  # pictures are searched at this area, where the smallest window is 64 pixels high
MAX_ZOOM = 2
SAME_PERSON_IOU = 0.3  # §4

# The least scores, chosen on Buffy episodes 3 and 4.
MIN_BODY_SCORE = 0.05  # an upper body that no face confirms
CONFIRMED_SCORE = -0.3  # an upper body that a face confirms
MIN_FACE_SCORE = 0.55  # a face that no upper body confirms
MAX_FACE_OFFSET = 0.25  # window heights: a face further to the side than this is a neighbour's

SAME_WINDOW_IOU = 0.45  # at which two corrected windows have met on one person
MAX_NESTED_SHARE = 0.6  # of a faceless window, or of a better one, that the two may have in common
CONTEXT_SIZE = (96, 96)  # pixels that the window regression looks at
CONTEXT_HEIGHT = 56  # of which the window is this many


def centres_and_heights(windows: Floats) -> tuple[Floats, Floats]:
    """Return the (..., 2) centres and (...) heights of boxes."""
    return (windows[..., :2] + windows[..., 2:]) / 2, windows[..., 3] - windows[..., 1]


def apply_moves(windows: Floats, moves: Floats) -> Floats:
    """Return windows after (..., 3) moves: x and y in window heights, and the log of a change in size."""
    centres, heights = centres_and_heights(windows)
    return windows_at(centres + moves[..., :2] * heights[..., None], heights * np.exp(moves[..., 2]))


def moves_between(windows: Floats, targets: Floats) -> Floats:
    """Return the (N, 3) moves with which `apply_moves` takes windows to their targets."""
    (centres, heights), (to_centres, to_heights) = centres_and_heights(windows), centres_and_heights(targets)
    return np.column_stack([(to_centres - centres) / heights[:, None], np.log(to_heights / heights)])


def context_features(image: Image, window: Floats) -> Floats:
    """Return the HOG of a window and its surroundings, as one vector."""
    centre, height = centres_and_heights(window)
    return hog(crop_window(image, centre, float(height) / CONTEXT_HEIGHT, CONTEXT_SIZE), 8).ravel()


def search_levels(
    image: Image, shape: tuple[int, ...] = ROOT, pixels: int = SEARCH_PIXELS
) -> list[PyramidLevel]:
    """Return the HOG pyramid in which to scan for a root of `shape`, starting at about `pixels`."""
    zoom = min(MAX_ZOOM, (pixels / (image.shape[0] * image.shape[1])) ** 0.5)
    return list(pyramid(image, zoom, 2 * max(shape[:2])))


def scan(model: PartModel, levels: list[PyramidLevel], min_score: float) -> tuple[Floats, Floats]:
    """Return a model's (N, 4) detections and (N,) scores, best first, after non-maximum suppression."""
    boxes, scores = [np.zeros((0, 4), np.float32)], [np.zeros(0, np.float32)]
    for level in levels:
        level_scores = model.match(level.features).scores()
        boxes.append(model.boxes(level)[level_scores > min_score])
        scores.append(level_scores[level_scores > min_score])
    all_boxes, all_scores = np.concatenate(boxes), np.concatenate(scores)
    kept = suppress(all_boxes, all_scores, SAME_PERSON_IOU)
    return all_boxes[kept], all_scores[kept]


def _nested(window: Floats, others: Floats) -> bool:
    common = area(np.hstack([np.maximum(window[:2], others[:, :2]), np.minimum(window[2:], others[:, 2:])]))
    return bool((common > MAX_NESTED_SHARE * np.minimum(area(window), area(others))).any())


@dataclass(frozen=True)
class UpperBodyDetector:
    """Finds head-and-shoulders windows with a part-based model and a face detector.

    Attributes:
        rigid: The plain HOG detector, kept for comparison.
        deformable: The part-based detector.
        from_face: (3,) the move from a face's box to its window.
        regression: (D + 1, 3) gives the move that corrects a window from its `context_features`.
    """

    rigid: PartModel
    deformable: PartModel
    from_face: Floats
    regression: Floats

    def detect(self, image: Image, pixels: int = SEARCH_PIXELS) -> Floats:
        """Return everybody's (N, 4) windows, from the part-based model and faces together."""
        bodies = scan(self.deformable, search_levels(image, pixels=pixels), CONFIRMED_SCORE)
        return self.merged(image, *bodies, *self.faces(image, pixels))[0]

    def faces(self, image: Image, pixels: int = SEARCH_PIXELS) -> tuple[Floats, Floats]:
        """Return the (N, 4) windows that detected faces imply, and the faces' scores."""
        found = FaceDetector().detect(image, areas=tuple({min(size, pixels) for size in AREAS}))
        return apply_moves(found.boxes, self.from_face), found.scores

    def corrected(self, image: Image, windows: Floats) -> Floats:
        """Return (N, 4) windows after two steps of bounding-box regression."""
        for _ in range(2):
            features = np.array([context_features(image, w) for w in windows]).reshape(
                -1, len(self.regression) - 1
            )
            windows = apply_moves(windows, features @ self.regression[:-1] + self.regression[-1])
        return windows

    def merged(
        self, image: Image, bodies: Floats, body_scores: Floats, faces: Floats, face_scores: Floats
    ) -> tuple[Floats, Floats]:
        """Merge body and face detections into one window and one score for each person.

        A face and a body that overlap confirm each other, so that each needs a lower score.
        """
        (face_centres, _), (centres, heights) = (
            centres_and_heights(faces[:, None]),
            centres_and_heights(bodies),
        )
        aligned = np.abs(face_centres - centres)[..., 0] < MAX_FACE_OFFSET * heights
        overlaps = iou(faces[:, None], bodies) * aligned * (body_scores > CONFIRMED_SCORE)
        windows, scores = faces.copy(), face_scores - MIN_FACE_SCORE
        unmatched = np.ones(len(bodies), bool)
        for face in np.flatnonzero((overlaps > SAME_PERSON_IOU).any(1)):
            body = overlaps[face].argmax()
            if unmatched[body]:
                windows[face] = (faces[face] + bodies[body]) / 2
                scores[face] = face_scores[face] + body_scores[body] - CONFIRMED_SCORE
                unmatched[body] = False
        for body in np.flatnonzero(unmatched):
            unmatched[body] = not _nested(
                bodies[body], np.vstack([windows[scores > 0], bodies[:body][unmatched[:body]]])
            )
        windows = np.concatenate([windows, bodies[unmatched]])
        scores = np.concatenate([scores, body_scores[unmatched] - MIN_BODY_SCORE])
        windows, scores = self.corrected(image, windows[scores > 0]), scores[scores > 0]
        kept = suppress(windows, scores, SAME_WINDOW_IOU)
        return windows[kept], scores[kept]
