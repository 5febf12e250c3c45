"""The default estimator: two detectors propose people, and a landmark network poses each."""

import numpy as np

from posesearch.estimators.neural import faces
from posesearch.estimators.neural.candidates import (
    Candidate,
    crop_below,
    crops_around,
    crops_to_follow,
    find_candidates,
    find_upturned,
    heads_of,
    matching_head,
    neighbours,
    same_head,
)
from posesearch.estimators.neural.landmarks import LandmarkReader, Reading, averaged
from posesearch.media import Image
from posesearch.pose.poses import Flags, Floats, Poses, same_body

# Detector input areas in pixels. Whole figures that fill a picture need the small one.
BODY_AREAS = (160 * 96, 288 * 160)
QUICK_FACE_AREAS, QUICK_BODY_AREAS = (256 * 160,), (224 * 128,)

# Reading confidences, chosen by looking at the readings on either side in Buffy episodes 3 and 4.
MIN_CONFIDENCE = 0.08
DOUBTFUL = 0.55  # worth another try
PERSON = 0.5  # with a quarter of the detector's score added
MIN_TRACKING_CONFIDENCE = 0.3
MISFIT = 0.35  # torso lengths between the crop that was read and the one that its reading asks for
FAINT = 0.3  # the least support of a candidate in a video


class NeuralEstimator:
    def __init__(self) -> None:
        self._reader = LandmarkReader()

    def estimate(self, image: Image) -> Poses:
        return Poses.join([reading.pose for reading in self.readings(image)])

    def readings(self, image: Image) -> list[Reading]:
        candidates = find_candidates(image, faces.AREAS, BODY_AREAS)
        people = self._confirm(image, candidates, Poses.empty(), careful=True)
        if not any(person.confidence > DOUBTFUL for person in people):
            people += self._confirm(image, find_upturned(image, BODY_AREAS[0]), Poses.empty(), careful=True)
        return _once_each(people)

    def spot(self, image: Image, known: Poses) -> Poses:
        """Faint candidates are posed only while nobody is known, as at a cut: most of them are nobody."""
        found = find_candidates(image, QUICK_FACE_AREAS, QUICK_BODY_AREAS)
        candidates = [c for c in found if c.likely or (c.support > FAINT and not len(known))]
        people = _once_each(self._confirm(image, candidates, known, careful=False))
        return Poses.join([person.pose for person in people if not _repeats(person.pose, known)])

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        heads = heads_of(people)
        followed: list[Poses] = []
        for row in np.flatnonzero(chosen):
            hidden = neighbours(heads[row], heads)
            reading = self._reader.read(image, crops_to_follow(people[[row]])[0], hidden)
            if MIN_CONFIDENCE < reading.confidence < MIN_TRACKING_CONFIDENCE:
                reading = self._reread(image, reading, hidden)
            others = Poses.join([*followed, people[~chosen]])
            there = reading.confidence >= MIN_TRACKING_CONFIDENCE and not _repeats(reading.pose, others)
            followed.append(reading.pose if there else Poses.empty())
        return followed

    def _confirm(
        self, image: Image, candidates: list[Candidate], known: Poses, careful: bool
    ) -> list[Reading]:
        """Pose the candidates who are not yet known, and keep those who turn out to be people."""
        likely = [c.head for c in candidates if c.likely]
        heads, taken = np.vstack([heads_of(known), *likely]), heads_of(known)
        people = []
        for candidate in candidates:
            if same_head(candidate.head, taken).any():
                continue
            hidden = neighbours(candidate.head, heads)
            reading = (self._careful_reading if careful else self._quick_reading)(image, candidate, hidden)
            # A doubtful reading that has wandered off the detected head has found a hand or a knee.
            # In a video a speck on a face would be followed too, and keep its owner from being found.
            vouched = (same_head if careful else matching_head)(candidate.head, heads_of(reading.pose)[0])
            if reading.confidence + candidate.score / 4 > PERSON and (
                vouched or reading.confidence > DOUBTFUL
            ):
                people.append(reading)
                taken = np.vstack([taken, heads_of(reading.pose)])
            elif not careful:  # one face may have been given several bodies
                taken = np.vstack([taken, candidate.head])
        return people

    def _careful_reading(self, image: Image, candidate: Candidate, hidden: Floats) -> Reading:
        """A crop guessed from a face alone is rough, so its reading only serves to place a better one."""
        readings = [self._reader.read(image, candidate.crop, hidden)] if candidate.body_score else []
        if not readings or (candidate.face_score and readings[0].confidence < DOUBTFUL):
            rough = self._reader.read(image, crop_below(candidate.head), hidden)
            readings.append(
                self._reread(image, rough, hidden) if rough.confidence > MIN_CONFIDENCE else rough
            )
        best = max(readings, key=lambda reading: reading.confidence)
        return self._with_second_opinion(image, best, hidden) if best.confidence > MIN_CONFIDENCE else best

    def _quick_reading(self, image: Image, candidate: Candidate, hidden: Floats) -> Reading:
        """One reading, and a second where the crop was a poor one for somebody who seems to be there."""
        reading = self._reader.read(image, candidate.crop, hidden)
        misfit = np.linalg.norm(crops_around(reading.pose)[0] - candidate.crop, axis=1).max()
        is_poor = misfit > MISFIT * reading.pose.torso_length[0]
        is_rough = not candidate.body_score and reading.confidence < DOUBTFUL
        is_there = reading.confidence > MIN_CONFIDENCE and matching_head(
            candidate.head, heads_of(reading.pose)[0]
        )
        return self._reread(image, reading, hidden) if is_there and (is_poor or is_rough) else reading

    def _with_second_opinion(self, image: Image, first: Reading, hidden: Floats) -> Reading:
        second = self._reread(image, first, hidden, mirrored=True)
        if second.confidence > first.confidence + 0.1:  # the first crop was a poor one
            first = self._reread(image, second, hidden)
        return averaged(first, second)

    def _reread(self, image: Image, reading: Reading, hidden: Floats, mirrored: bool = False) -> Reading:
        return self._reader.read(image, crops_around(reading.pose)[0], hidden, mirrored)


def _repeats(person: Poses, others: Poses) -> bool:
    """Whether somebody among `others` has this person's head, or their neck and hips."""
    return bool(
        len(others) and (same_head(heads_of(person), heads_of(others)) | same_body(person, others)).any()
    )


def _once_each(people: list[Reading]) -> list[Reading]:
    kept: list[Reading] = []
    for person in sorted(people, key=lambda reading: -reading.confidence):
        if not _repeats(person.pose, Poses.join([other.pose for other in kept])):
            kept.append(person)
    return kept
