"""The default estimator: face and body detectors propose candidates, and a landmark network poses each."""

from collections.abc import Callable, Sequence

import numpy as np

from posesearch.estimators.limb_ownership import without_borrowed_limbs
from posesearch.estimators.neural.candidates import Candidate, Scan, find_candidates, find_upturned
from posesearch.estimators.neural.geometry import (
    heads_of,
    lies_on_a_body,
    matching_head,
    other_heads,
    same_head,
)
from posesearch.estimators.neural.landmarks import LandmarkEstimate, LandmarkNetwork
from posesearch.estimators.neural.refinement import GOOD_CONFIDENCE, MIN_TRACKING_CONFIDENCE, LandmarkFitter
from posesearch.media import Image
from posesearch.pose.poses import Flags, Floats, Poses, same_body

Fit = Callable[[LandmarkFitter, Candidate], LandmarkEstimate]

# A search goes through a series of ever closer scans, and stops at the first that is not called for.
# Sizes and scores were chosen on half of the COCO pictures, and on FLIC.
WIDE_SHOT_SCANS = (
    Scan((340_000,), (), min_face=0.3, max_head=0.03, min_pixels=250_000),
    Scan((), (700_000,), min_body=0.4, max_head=0.015, min_pixels=200_000),
    Scan((1_000_000,), (), min_face=0.5, max_head=0.01, min_pixels=800_000),
)
PICTURE_SCANS = (
    Scan((256 * 160, 448 * 256), (160 * 96, 288 * 160, 448 * 300), min_face=0.2, min_body=0.07),
    *WIDE_SHOT_SCANS,
)
QUICK_SCANS = (
    Scan((256 * 160,), (224 * 128,), min_face=0.4, min_body=0.4),
    Scan((448 * 256,), (384 * 224,), min_face=0.4, min_body=0.4, max_head=0.03, min_pixels=150_000),
)
THOROUGH_SCANS = (
    Scan((256 * 160,), (224 * 128,), min_face=0.3, min_body=0.15),
    Scan((448 * 256,), (384 * 224,), min_face=0.3, min_body=0.15, max_head=0.06),
    *WIDE_SHOT_SCANS,
)
UPTURNED_AREA = 160 * 96

MIN_PERSON_SCORE = 0.42  # an estimate's confidence, with a quarter of the detector's score added
MAX_DOUBTFUL_TILT = np.radians(40)  # doubtful bodies that lean further are hands, food and furniture


class NeuralEstimator:
    """BlazeFace and BlazePose, for any number of people. It is an `Estimator` and a `Follower`."""

    def __init__(self) -> None:
        self._network = LandmarkNetwork()

    def estimate(self, image: Image) -> Poses:
        """Return everybody in (H, W, 3) RGB bytes, once each, in that image's pixels.

        Raises:
            Error: The image shows more people than the limit.
        """
        people = self._search(image, PICTURE_SCANS, Poses.empty(), LandmarkFitter.careful)
        if not any(person.confidence > GOOD_CONFIDENCE for person in people):
            upturned = find_upturned(image, UPTURNED_AREA)
            people = _distinct(people + self._verify(image, upturned, Poses.empty(), LandmarkFitter.careful))
        return without_borrowed_limbs(_poses(people))

    def spot(self, image: Image, known: Poses, thorough: bool = False) -> Poses:
        """Return the people of a video frame who are not yet known.

        Args:
            image: The frame as RGB bytes.
            known: Those who are being followed, in its pixels.
            thorough: Whether to spend more on faint and small people.

        Raises:
            Error: The frame shows more people than the limit.
        """
        scans = THOROUGH_SCANS if thorough else QUICK_SCANS[: 2 if len(known) else 1]
        return _poses(self._search(image, scans, known, LandmarkFitter.quick))

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        """Pose some people again, in a frame near the one in which they were last posed.

        Args:
            image: The frame as RGB bytes.
            people: Everybody's last pose, in its pixels.
            chosen: (N,) which of them to pose again.

        Returns:
            For each chosen person their new pose, or no pose if they are gone.
        """
        heads = heads_of(people)
        followed: list[Poses] = []
        for row in np.flatnonzero(chosen):
            fitter = LandmarkFitter(self._network, image, other_heads(heads[row], heads))
            estimate = fitter.following(people[[row]])
            others = Poses.join([*followed, people[~chosen]])
            is_there = estimate.confidence >= MIN_TRACKING_CONFIDENCE and not _is_among(estimate, others)
            followed.append(estimate.pose if is_there else Poses.empty())
        return followed

    def _search(self, image: Image, scans: Sequence[Scan], known: Poses, fit: Fit) -> list[LandmarkEstimate]:
        """Scan ever more closely for people other than the known, while nobody or small people are seen."""
        pixels = image.shape[0] * image.shape[1]
        people: list[LandmarkEstimate] = []
        everybody = known
        for scan in scans:
            smallest = heads_of(everybody)[:, 2].min() if len(everybody) else 0
            if pixels < scan.min_pixels or smallest > scan.max_head * pixels**0.5:
                break
            people += self._verify(image, find_candidates(image, scan), everybody, fit)
            everybody = Poses.join([known, _poses(people)])
        return people

    def _verify(
        self, image: Image, candidates: list[Candidate], known: Poses, fit: Fit
    ) -> list[LandmarkEstimate]:
        """Pose the candidates who are not yet known, and return those who turn out to be new people."""
        likely = [candidate.head for candidate in candidates if candidate.likely]
        heads = np.vstack([heads_of(known), *likely])  # each is hidden from its neighbours
        people: list[LandmarkEstimate] = []
        posed, refuted = known, np.zeros((0, 3))
        for candidate in candidates:
            if _is_explained(candidate, posed, refuted):
                continue
            fitter = LandmarkFitter(self._network, image, other_heads(candidate.head, heads))
            estimate = fit(fitter, candidate)
            if not _is_person(candidate, estimate, posed):
                refuted = np.vstack([refuted, candidate.head])
                continue
            people.append(estimate)
            posed = Poses.join([posed, estimate.pose])
            if not candidate.likely:
                heads = np.vstack([heads, estimate.head])
        return [person for person in _distinct(people) if not _is_among(person, known)]


def _is_explained(candidate: Candidate, posed: Poses, refuted: Floats) -> bool:
    """Return whether a candidate needs no try, given who is posed and the (M, 3) heads that were nobody."""
    if same_head(candidate.head, heads_of(posed)).any():
        return True
    if candidate.likely:
        return False
    return bool(matching_head(candidate.head, refuted).any()) or lies_on_a_body(candidate.head[:2], posed)


def _is_person(candidate: Candidate, estimate: LandmarkEstimate, posed: Poses) -> bool:
    """Return whether the landmarks found at a candidate are a person's, given who is posed already."""
    if estimate.confidence > GOOD_CONFIDENCE:
        return True
    if estimate.confidence + candidate.score / 4 <= MIN_PERSON_SCORE:
        return False
    if not matching_head(candidate.head, estimate.head):
        return False  # they have left the detected head for a hand, a knee or a speck on the face
    neck, pelvis = estimate.pose.sticks[0, 0]
    is_upright = abs(np.arctan2(*(pelvis - neck))) < MAX_DOUBTFUL_TILT
    return candidate.likely or (is_upright and not lies_on_a_body(neck, posed))


def _is_among(person: LandmarkEstimate, others: Poses) -> bool:
    """Return whether somebody among `others` has this person's head, or their neck and hips."""
    if not len(others):
        return False
    return bool((same_head(person.head, heads_of(others)) | same_body(person.pose, others)).any())


def _distinct(people: list[LandmarkEstimate]) -> list[LandmarkEstimate]:
    """Return the most confident estimate of each person."""
    kept: list[LandmarkEstimate] = []
    for person in sorted(people, key=lambda estimate: -estimate.confidence):
        if not _is_among(person, _poses(kept)):
            kept.append(person)
    return kept


def _poses(people: list[LandmarkEstimate]) -> Poses:
    return Poses.join([person.pose for person in people])
