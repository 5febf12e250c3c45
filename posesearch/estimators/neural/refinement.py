"""Fitting one person's landmarks: the landmark network is run until its crop suits the body it finds."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.neural.candidates import Candidate
from posesearch.estimators.neural.geometry import (
    crop_below,
    crops_around,
    crops_to_follow,
    matching_head,
    same_head,
)
from posesearch.estimators.neural.landmarks import (
    HIGH_CONFIDENCE,
    LandmarkEstimate,
    LandmarkNetwork,
    averaged,
)
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses

# Confidences of estimates, chosen by looking at those on either side in Buffy episodes 3 and 4.
MIN_CONFIDENCE = 0.08  # under it nobody is there, and no other crop is tried
MIN_FAINT_CONFIDENCE = 0.18  # the same where the detectors, too, hardly saw anybody
MIN_TRACKING_CONFIDENCE = 0.3  # a followed person is lost under it
GOOD_CONFIDENCE = 0.55  # under it another crop is worth trying
MAX_CROP_ERROR = 0.35  # torso lengths between the crop that was used and the one that its landmarks ask for


@dataclass(frozen=True)
class LandmarkFitter:
    """Fits one person in one image.

    Attributes:
        network: The landmark network.
        image: The whole RGB image.
        hidden: (M, 3) the heads of everybody else, which the network is not shown.
    """

    network: LandmarkNetwork
    image: Image
    hidden: Floats

    def careful(self, candidate: Candidate) -> LandmarkEstimate:
        """Return a candidate's landmarks for a picture: the best crop's, averaged with its mirror image's."""
        tries = [self._in_crop(candidate.crop)] if candidate.body_score else []
        if not tries or (candidate.face_score and tries[0].confidence < GOOD_CONFIDENCE):
            rough = self._in_crop(crop_below(candidate.head))  # only serves to place a better crop
            tries.append(self._recropped(rough) if rough.confidence > MIN_CONFIDENCE else rough)
        best = max(tries, key=lambda estimate: estimate.confidence)
        if best.confidence <= (MIN_CONFIDENCE if candidate.likely else MIN_FAINT_CONFIDENCE):
            return best
        flipped = self._recropped(best, mirrored=True)
        if flipped.confidence > best.confidence + 0.1:  # the first crop was a poor one
            best = self._recropped(flipped)
        both = averaged(best, flipped)
        return (
            self._improved(both, candidate)
            if MIN_TRACKING_CONFIDENCE < both.confidence < HIGH_CONFIDENCE
            else both
        )

    def quick(self, candidate: Candidate) -> LandmarkEstimate:
        """Return a candidate's landmarks for a video: one run, and a second only if its crop was poor."""
        first = self._in_crop(candidate.crop)
        if first.confidence <= MIN_CONFIDENCE or not matching_head(candidate.head, first.head):
            return first
        error = np.linalg.norm(crops_around(first.pose)[0] - candidate.crop, axis=1).max()
        is_misplaced = error > MAX_CROP_ERROR * first.pose.torso_length[0]
        is_guessed = not candidate.body_score and first.confidence < GOOD_CONFIDENCE
        return self._recropped(first) if is_misplaced or is_guessed else first

    def following(self, pose: Poses) -> LandmarkEstimate:
        """Return the landmarks of somebody who had this pose in a nearby frame."""
        first = self._in_crop(crops_to_follow(pose)[0])
        is_slipping = MIN_CONFIDENCE < first.confidence < MIN_TRACKING_CONFIDENCE
        return self._recropped(first) if is_slipping else first

    def _improved(self, doubtful: LandmarkEstimate, candidate: Candidate) -> LandmarkEstimate:
        """Try crops of other proportions: a wrong guess at the hips confirms itself when it is recropped."""
        head = candidate.head if candidate.face_score else doubtful.head
        tries = [self._in_crop(crop) for crop in (crops_to_follow(doubtful.pose)[0], crop_below(head))]
        best = max(tries, key=lambda estimate: estimate.confidence)
        if best.confidence <= doubtful.confidence or not same_head(best.head, doubtful.head):
            return doubtful
        both = averaged(best, self._recropped(best, mirrored=True))
        return both if both.confidence > doubtful.confidence else doubtful

    def _in_crop(self, crop: Floats, mirrored: bool = False) -> LandmarkEstimate:
        return self.network.estimate(self.image, crop, self.hidden, mirrored)

    def _recropped(self, earlier: LandmarkEstimate, mirrored: bool = False) -> LandmarkEstimate:
        return self._in_crop(crops_around(earlier.pose)[0], mirrored)
