"""Upper-body detection (Eichner et al. 2012, §4)."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.dpm.filters import Level, cut, pyramid
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.neural.faces import AREAS, FaceDetector
from posesearch.media import Image
from posesearch.pose.boxes import area, iou, suppress
from posesearch.pose.hog import hog
from posesearch.pose.poses import Floats
from posesearch.pose.sticks import windows_at

ROOT = (8, 9)  # rows and columns of the root filter
SEARCH_PIXELS = 720 * 405  # pictures are searched at this area, where the smallest window is 64 pixels high
MOST_ZOOM = 2
SAME_PERSON = 0.3  # IoU (§4)

# The least scores, chosen on Buffy episodes 3 and 4.
BODY_SCORE = 0.05  # an upper body that no face confirms
CONFIRMED_SCORE = -0.3  # an upper body that a face confirms
FACE_SCORE = 0.55  # a face that no upper body confirms
ASIDE = 0.25  # window heights: a face further to the side than this is a neighbour's

SAME_WINDOW = 0.45  # IoU at which two corrected windows have met on one person
NESTED = 0.6  # share of a window, or of a better one, that the two may have in common if no face is in it
CONTEXT = (96, 96)  # pixels that the window regression looks at
CONTEXT_HEIGHT = 56  # of which the window is this many


def placing(windows: Floats) -> tuple[Floats, Floats]:
    """The (..., 2) centres and (...) heights of boxes."""
    return (windows[..., :2] + windows[..., 2:]) / 2, windows[..., 3] - windows[..., 1]


def moved(windows: Floats, moves: Floats) -> Floats:
    """Windows after (..., 3) moves: x and y in window heights, and the logarithm of a change in size."""
    centres, heights = placing(windows)
    return windows_at(centres + moves[..., :2] * heights[..., None], heights * np.exp(moves[..., 2]))


def moves_between(windows: Floats, targets: Floats) -> Floats:
    """The inverse of `moved`."""
    (centres, heights), (to_centres, to_heights) = placing(windows), placing(targets)
    return np.column_stack([(to_centres - centres) / heights[:, None], np.log(to_heights / heights)])


def context(image: Image, window: Floats) -> Floats:
    """The HOG of a window and its surroundings, as one vector."""
    centre, height = placing(window)
    return hog(cut(image, centre, float(height) / CONTEXT_HEIGHT, CONTEXT), 8).ravel()


def search_levels(image: Image, shape: tuple[int, ...] = ROOT, pixels: int = SEARCH_PIXELS) -> list[Level]:
    zoom = min(MOST_ZOOM, (pixels / (image.shape[0] * image.shape[1])) ** 0.5)
    return list(pyramid(image, zoom, 2 * max(shape[:2])))


def scan(model: PartModel, levels: list[Level], lowest: float) -> tuple[Floats, Floats]:
    """(N, 4) boxes and their (N,) scores above `lowest`, best first, after non-maximum suppression."""
    boxes, scores = [np.zeros((0, 4), np.float32)], [np.zeros(0, np.float32)]
    for level in levels:
        rated = model.match(level.features).scores()
        boxes.append(model.boxes(level)[rated > lowest])
        scores.append(rated[rated > lowest])
    all_boxes, all_scores = np.concatenate(boxes), np.concatenate(scores)
    kept = suppress(all_boxes, all_scores, SAME_PERSON)
    return all_boxes[kept], all_scores[kept]


def _nested(window: Floats, others: Floats) -> bool:
    common = area(np.hstack([np.maximum(window[:2], others[:, :2]), np.minimum(window[2:], others[:, 2:])]))
    return bool((common > NESTED * np.minimum(area(window), area(others))).any())


@dataclass(frozen=True)
class UpperBodyDetector:
    """`rigid` is the HOG detector that `deformable` improves on.

    `from_face` (3,) moves a face's box to its window, and `regression` (D + 1, 3) gives the move that
    corrects a window from its `context`.
    """

    rigid: PartModel
    deformable: PartModel
    from_face: Floats
    regression: Floats

    def detect(self, image: Image, pixels: int = SEARCH_PIXELS) -> Floats:
        """(N, 4) windows of everybody, from the part-based model and faces together."""
        bodies = scan(self.deformable, search_levels(image, pixels=pixels), CONFIRMED_SCORE)
        return self.merged(image, *bodies, *self.faces(image, pixels))[0]

    def faces(self, image: Image, pixels: int = SEARCH_PIXELS) -> tuple[Floats, Floats]:
        """The windows that faces imply, and the faces' scores."""
        found = FaceDetector().detect(image, areas=tuple({min(size, pixels) for size in AREAS}))
        return moved(found.boxes, self.from_face), found.scores

    def corrected(self, image: Image, windows: Floats) -> Floats:
        for _ in range(2):
            seen = np.array([context(image, w) for w in windows]).reshape(-1, len(self.regression) - 1)
            windows = moved(windows, seen @ self.regression[:-1] + self.regression[-1])
        return windows

    def merged(
        self, image: Image, bodies: Floats, body_scores: Floats, faces: Floats, face_scores: Floats
    ) -> tuple[Floats, Floats]:
        """One window and a score for each person. A face and a body that overlap confirm each other."""
        (face_centres, _), (centres, heights) = placing(faces[:, None]), placing(bodies)
        aligned = np.abs(face_centres - centres)[..., 0] < ASIDE * heights
        overlaps = iou(faces[:, None], bodies) * aligned * (body_scores > CONFIRMED_SCORE)
        windows, scores = faces.copy(), face_scores - FACE_SCORE
        alone = np.ones(len(bodies), bool)
        for face in np.flatnonzero((overlaps > SAME_PERSON).any(1)):
            body = overlaps[face].argmax()
            if alone[body]:
                windows[face] = (faces[face] + bodies[body]) / 2
                scores[face] = face_scores[face] + body_scores[body] - CONFIRMED_SCORE
                alone[body] = False
        for body in np.flatnonzero(alone):
            alone[body] = not _nested(
                bodies[body], np.vstack([windows[scores > 0], bodies[:body][alone[:body]]])
            )
        windows = np.concatenate([windows, bodies[alone]])
        scores = np.concatenate([scores, body_scores[alone] - BODY_SCORE])
        windows, scores = self.corrected(image, windows[scores > 0]), scores[scores > 0]
        kept = suppress(windows, scores, SAME_WINDOW)
        return windows[kept], scores[kept]
