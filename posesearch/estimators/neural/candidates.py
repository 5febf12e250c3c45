"""Candidates: the places where the face and body detectors may have seen somebody."""

from dataclasses import dataclass
from math import inf

import numpy as np

from posesearch.errors import Error
from posesearch.estimators import models
from posesearch.estimators.neural.detector import MAX_UNTILED_PIXELS, detect
from posesearch.estimators.neural.faces import FaceDetector
from posesearch.estimators.neural.geometry import HEAD_RADIUS, crop_below, matching_head, same_head
from posesearch.media import Image
from posesearch.pose.poses import Floats

BODY_LAYERS = ((8, 2), (16, 2), (32, 6))
MOST_PEOPLE = 300
MAX_ENLARGEMENT, MAX_TILED_ENLARGEMENT = 2.5, 1.4  # times an image's own pixels; tiles cost the most


@dataclass(frozen=True)
class Scan:
    """One pass of the detectors over an image.

    Attributes:
        face_areas: The sizes, in pixels, to which the image is scaled for the face detector.
        body_areas: The same for the body detector.
        min_face: The least score of a face.
        min_body: The least score of a body. That detector is faint on people seen from behind.
        max_head: The scan is made only if nobody has been found, or somebody whose head's radius is under
            this share of the image's size (the square root of its area).
        min_pixels: The scan is made only of images with at least so many pixels.
    """

    face_areas: tuple[int, ...]
    body_areas: tuple[int, ...]
    min_face: float = 0.5
    min_body: float = 0.5
    max_head: float = inf
    min_pixels: int = 0


@dataclass(frozen=True)
class Candidate:
    """Somebody whom the detectors may have seen; a detector that did not see them scores 0."""

    head: Floats
    crop: Floats
    face_score: float
    body_score: float

    @property
    def support(self) -> float:
        """Both detectors' scores together."""
        return self.face_score + self.body_score

    @property
    def likely(self) -> bool:
        """Whether the detectors alone make it more likely than not that somebody is there."""
        return self.support > 0.5

    @property
    def score(self) -> float:
        """The surer detector's score."""
        return max(self.face_score, self.body_score)


def find_candidates(image: Image, scan: Scan) -> list[Candidate]:
    """Return both detectors' candidates, those with the most support first.

    Where the detectors agree, the head is the face detector's and the crop the body detector's.

    Raises:
        Error: The image shows more than `MOST_PEOPLE`.
    """
    faces = FaceDetector().detect(image, scan.min_face, _useful(scan.face_areas, image))
    bodies = detect(models.BODY, BODY_LAYERS, image, _useful(scan.body_areas, image), scan.min_body)
    face_heads, body_heads = _heads_of_faces(faces.boxes), _heads_of_bodies(bodies.points)
    same = same_head(body_heads[:, None], face_heads)
    found = []
    for head, marks, score, agreeing in zip(body_heads, bodies.points, bodies.scores, same, strict=True):
        if agreeing.any():
            face = agreeing.argmax()
            agreeing[face + 1 :] = False  # another face that is near belongs to somebody else
            crop = marks[:2] if matching_head(head, face_heads[face]) else crop_below(face_heads[face])
            found.append(Candidate(face_heads[face], crop, faces.scores[face], score))
        else:
            found.append(Candidate(head, marks[:2], 0.0, score))
    for face in np.flatnonzero(~same.any(0)):
        found.append(Candidate(face_heads[face], crop_below(face_heads[face]), faces.scores[face], 0.0))
    if sum(candidate.likely for candidate in found) > MOST_PEOPLE:
        raise Error(f"a frame shows more than {MOST_PEOPLE} people, which is the limit; crop it")
    return sorted(found, key=lambda candidate: -candidate.support)[:MOST_PEOPLE]


def find_upturned(image: Image, area: int) -> list[Candidate]:
    """Return those whom the body detector sees in the turned image: lying, diving or on their heads."""
    found = []
    for turns in (1, 2, 3):
        turned = np.ascontiguousarray(np.rot90(image, turns))
        bodies = detect(models.BODY, BODY_LAYERS, turned, (area,), 0.5)
        back = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), turns)
        shift = (image.shape[1::-1] - turned.shape[1::-1] @ back) / 2
        upright = bodies.points @ back + shift
        for head, crop, score in zip(_heads_of_bodies(upright), upright[:, :2], bodies.scores, strict=True):
            found.append(Candidate(head, crop, 0.0, score))
    return found


def _useful(areas: tuple[int, ...], image: Image) -> tuple[int, ...]:
    """Return the first of rising areas, and the others unless they only blow up a small image."""
    pixels = image.shape[0] * image.shape[1]
    useful = areas[:1] + tuple(area for area in areas[1:] if area <= MAX_ENLARGEMENT * pixels)
    return tuple(min(area, max(MAX_UNTILED_PIXELS, int(MAX_TILED_ENLARGEMENT * pixels))) for area in useful)


def _heads_of_faces(boxes: Floats) -> Floats:
    return np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2] - boxes[:, 0]) * HEAD_RADIUS])


def _heads_of_bodies(marks: Floats) -> Floats:
    """Return head centres and sizes from the body detector's hip and shoulder centres.

    The detector's own box is no use: it is three heads wide.
    """
    up = marks[:, 2] - marks[:, 0]
    return np.column_stack([marks[:, 2] + 0.35 * up, 0.38 * np.linalg.norm(up, axis=1)])
