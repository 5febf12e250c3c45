"""Where to point the landmark network. A crop is (2, 2): a hip centre and the top of that body."""

from dataclasses import dataclass

import numpy as np

from posesearch.errors import Error
from posesearch.estimators import models
from posesearch.estimators.neural.detector import detect
from posesearch.estimators.neural.faces import FaceDetector
from posesearch.media import Image
from posesearch.pose.poses import SEEN, Flags, Floats, Poses
from posesearch.pose.skeleton import POINT, points

BODY_LAYERS = ((8, 2), (16, 2), (32, 6))
FAINTEST_FACE, FAINTEST_BODY = 0.3, 0.15  # scores; the body detector is faint on people seen from behind
HIPS_BELOW_FACE, TOP_ABOVE_FACE = 3.9, 1.3  # face widths
CLOSER, CLOSEST = 3, 1_200_000  # a closer look has so many times the pixels, up to so many
CLOSEST_BODIES = 90_000  # the body detector needs far more time and memory for each pixel
SMALL_HEAD = 8.0  # radius in the face detector's pixels
MOST_PEOPLE = 300
HEAD_RADIUS = 0.75  # face widths
UNLIKE = 3.0  # times the size: two measures of one head hardly ever differ so much
GUESSED = 0.1  # visibility; points below it jump from frame to frame, and would take the crop along
REACH = 1.05  # the network's own crops reach this far beyond the point farthest from the hips
USUAL_TORSO = 2.4  # in heights of the head's centre above the neck: the median of people on TV


@dataclass(frozen=True)
class Candidate:
    """Somebody whom the detectors may have seen; a detector that did not see them scores 0."""

    head: Floats  # x, y, radius
    crop: Floats
    face_score: float
    body_score: float

    @property
    def support(self) -> float:
        return self.face_score + self.body_score

    @property
    def likely(self) -> bool:
        return self.support > 0.5

    @property
    def score(self) -> float:
        return max(self.face_score, self.body_score)


def find_candidates(
    image: Image, face_areas: tuple[int, ...], body_areas: tuple[int, ...]
) -> list[Candidate]:
    """Both detectors' people, the surest first.

    Where they see nobody, or heads near the smallest that they can see, they look again more closely.
    """
    pixels = image.shape[0] * image.shape[1]
    found = _detected(image, face_areas, body_areas)
    first = face_areas[-1]
    while face_areas[-1] * CLOSER <= min(pixels, CLOSEST):
        radii = [c.head[2] * (face_areas[-1] / pixels) ** 0.5 for c in found if c.likely]
        if min(radii, default=0 if face_areas[-1] == first else SMALL_HEAD) >= SMALL_HEAD:
            break
        face_areas, body_areas = (face_areas[-1] * CLOSER,), (min(body_areas[-1] * CLOSER, CLOSEST_BODIES),)
        known = np.reshape([c.head for c in found if c.likely], (-1, 3))
        closer = _detected(image, face_areas, body_areas)
        found += [c for c in closer if c.likely and not same_head(c.head, known).any()]
    if len(found) > MOST_PEOPLE:
        raise Error(f"a frame shows more than {MOST_PEOPLE} people, which is the limit; crop it")
    return sorted(found, key=lambda candidate: -candidate.support)


def _detected(image: Image, face_areas: tuple[int, ...], body_areas: tuple[int, ...]) -> list[Candidate]:
    """Where the detectors agree, the head is the face detector's and the crop the body detector's."""
    faces = FaceDetector().detect(image, FAINTEST_FACE, face_areas)
    bodies = detect(models.BODY, BODY_LAYERS, image, body_areas, FAINTEST_BODY)
    face_heads, body_heads = _faces_heads(faces.boxes), _bodies_heads(bodies.points)
    same = same_head(body_heads[:, None], face_heads)
    found = []
    for head, marks, score, agreeing in zip(body_heads, bodies.points, bodies.scores, same, strict=True):
        if agreeing.any():
            n = agreeing.argmax()
            agreeing[n + 1 :] = False  # another face that is near belongs to somebody else
            crop = marks[:2] if matching_head(head, face_heads[n]) else crop_below(face_heads[n])
            found.append(Candidate(face_heads[n], crop, faces.scores[n], score))
        else:
            found.append(Candidate(head, marks[:2], 0.0, score))
    for n in np.flatnonzero(~same.any(0)):
        found.append(Candidate(face_heads[n], crop_below(face_heads[n]), faces.scores[n], 0.0))
    return found


def find_upturned(image: Image, area: int) -> list[Candidate]:
    """People whom the body detector sees when the picture is turned: lying, diving, on their heads."""
    found = []
    for turns in (1, 2, 3):
        turned = np.ascontiguousarray(np.rot90(image, turns))
        bodies = detect(models.BODY, BODY_LAYERS, turned, (area,), 0.5)
        back = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), turns)
        shift = (image.shape[1::-1] - turned.shape[1::-1] @ back) / 2
        upright = bodies.points @ back + shift
        for head, crop, score in zip(_bodies_heads(upright), upright[:, :2], bodies.scores, strict=True):
            found.append(Candidate(head, crop, 0.0, score))
    return found


def _faces_heads(boxes: Floats) -> Floats:
    return np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2] - boxes[:, 0]) * HEAD_RADIUS])


def _bodies_heads(marks: Floats) -> Floats:
    """From the body detector's hip and shoulder centres. Its box is no use: that is three heads wide."""
    up = marks[:, 2] - marks[:, 0]
    return np.column_stack([marks[:, 2] + 0.35 * up, 0.38 * np.linalg.norm(up, axis=1)])


def heads_of(poses: Poses) -> Floats:
    """(N, 3) centres and radii of posed people's heads."""
    centres = poses.points[:, points("nose", "left_ear", "right_ear"), :2].mean(1)
    return np.column_stack([centres, 0.7 * np.linalg.norm(centres - poses.at("neck"), axis=1)])


def same_head(a: Floats, b: Floats) -> Flags:
    """Whether two heads have their centres within about one radius; broadcasts."""
    return np.linalg.norm(a[..., :2] - b[..., :2], axis=-1) < 0.45 * (a[..., 2] + b[..., 2])


def matching_head(a: Floats, b: Floats) -> Flags:
    """The same, and of about one size: the networks can take a speck on a face for a whole figure."""
    radii = a[..., 2], b[..., 2]
    return same_head(a, b) & (np.maximum(*radii) < UNLIKE * np.minimum(*radii))


def neighbours(head: Floats, heads: Floats) -> Floats:
    """The other heads among (M, 3), each shrunk so that it stays on its own side of `head`."""
    others = heads[~same_head(head, heads)]
    others[:, 2] = np.minimum(others[:, 2], np.linalg.norm(others[:, :2] - head[:2], axis=1) / 2)
    return others


def crop_below(head: Floats) -> Floats:
    return head[:2] + head[2] / HEAD_RADIUS * np.array([[0, HIPS_BELOW_FACE], [0, -TOP_ABOVE_FACE]])


def crops_around(poses: Poses) -> Floats:
    """(N, 2, 2) crops like those that the network was trained on."""
    hips = poses.at("pelvis")
    distances = np.linalg.norm(poses.points[..., :2] - hips[:, None], axis=2)
    reach = REACH * np.maximum(
        (distances * (poses.points[..., 3] > GUESSED)).max(1), distances[:, POINT["crown"]]
    )
    return np.stack([hips, hips + (poses.at("neck") - hips) * (reach / poses.torso_length)[:, None]], 1)


def crops_to_follow(poses: Poses) -> Floats:
    """The same, but where no knee is seen the hips lie at least as far down as the head's size implies.

    The network puts hidden hips at the middle of its crop, so from frame to frame a torso could shrink away.
    """
    down = (poses.at("pelvis") - poses.at("neck")) / poses.torso_length[:, None]
    head = ((poses.at("neck") - heads_of(poses)[:, :2]) * down).sum(1)
    legless = poses.points[:, points("left_knee", "right_knee"), 3].max(1) < SEEN
    lacking = np.maximum(USUAL_TORSO * head - poses.torso_length, 0) * legless
    table = poses.points.copy()
    table[:, POINT["pelvis"], :2] += down * lacking[:, None]
    return crops_around(Poses(table))
