"""The top-down estimator: who is in a picture, and following them from frame to frame."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from posesearch.estimators.limb_ownership import without_borrowed_limbs
from posesearch.estimators.models import model_bytes
from posesearch.estimators.onnx.config import RTMPOSE, Config, read_config
from posesearch.estimators.onnx.detector import Boxes, Detector
from posesearch.estimators.onnx.geometry import (
    boxes_around,
    claimed_boxes,
    longer_sides,
    reaches_edge,
    same_person,
)
from posesearch.estimators.onnx.keypoints import KeypointReader
from posesearch.estimators.onnx.landmarks import to_poses
from posesearch.estimators.onnx.network import Network
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Flags, Floats, Poses

# Which boxes are posed; chosen on half of the COCO sample.
FAINT_BOX_FACTOR = 0.6  # of the detector's threshold: the least score of a large box
SMALL_BOX_SHARE = 0.15  # of the picture's longer side
MIN_PIXELS = 40  # a box's longer side; the limbs of somebody smaller are two or three pixels wide
TILED_FROM = 2.2  # the picture's size, in sizes of the detector's input, from which tiles show more
SAME_BOX, MIN_RECOVERY_IOU = 0.7, 0.3  # the IoU with a box that is posed already, and with a lost person's

# A pose's confidence is the mean score of its clearest keypoints, where 1 is just in view. Legs alone are
# nobody, since everything is measured from the neck: the face or a shoulder must be nearly as clear.
JUDGED_KEYPOINTS, BUST_KEYPOINTS, BUST_FACTOR = 8, 7, 1.25
MIN_CONFIDENCE, MIN_FAINT_BOX_CONFIDENCE = 0.9, 1.15
MIN_UNCONFIRMED_CONFIDENCE = 1.0  # below it, the detector must confirm a person who is being followed
MIN_TRACKING_CONFIDENCE = 0.8
REFINING_GAIN = 0.15  # the most by which a second reading usually differs


class TopDownEstimator:
    """A person detector and a pose network. It is an `Estimator` and a `Follower`."""

    def __init__(self, config: Config, detector: Network, pose: Network) -> None:
        """Take the two loaded networks, and the settings that they were loaded with."""
        self._threshold = config.detector.threshold
        self._detector = Detector(detector, config.detector)
        self._reader = KeypointReader(pose, config.pose)

    @classmethod
    def from_folder(cls, folder: Path) -> Self:
        """Load the networks that a folder's `estimator.toml` describes.

        Raises:
            Error: The description or a network is missing or unusable.
        """
        config = read_config(folder)
        tables = config.detector, config.pose
        return cls(config, *(Network(str(folder / table.file), table) for table in tables))

    def estimate(self, image: Image) -> Poses:
        """Return everybody in an RGB picture, each read twice: as they are, and mirrored."""
        return without_borrowed_limbs(self._find(image, Poses.empty(), thorough=True, refine=True))

    def spot(self, image: Image, known: Poses, thorough: bool = False) -> Poses:
        """Return the people in a video's frame who are not yet known.

        Args:
            image: The frame, in RGB.
            known: The people who are known to be in it.
            thorough: Also try the detector's faint boxes, and look in tiles for small people.
        """
        return self._find(image, known, thorough, refine=False)

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        """Pose people of a nearby frame again in this one. The detector runs only for one who seems lost.

        Args:
            image: The frame, in RGB.
            people: Everybody's last pose.
            chosen: Which of them to pose again. The others' poses hold in this frame.

        Returns:
            For each chosen person their pose, or no pose if they are gone.
        """
        detected = cache(lambda: self._detector.detect(image, FAINT_BOX_FACTOR * self._threshold).corners)
        settled = people[~chosen]
        followed: list[Poses] = []
        for box in boxes_around(people[chosen], image):
            pose = self._follow_one(image, box, detected)
            is_new = len(pose) and not same_person(pose, Poses.join([settled, *followed])).any()
            followed.append(pose if is_new else Poses.empty())
        return followed

    def _find(self, image: Image, known: Poses, thorough: bool, refine: bool) -> Poses:
        """Pose each detected box that no known person explains, and keep the people among them."""
        corners, scores = self._candidates(image, thorough)
        taken = claimed_boxes(corners, boxes_around(known, image))
        found: list[Poses] = []
        for row, (box, score) in enumerate(zip(corners, scores, strict=True)):
            if (iou(box, corners[taken]) > SAME_BOX).any():
                continue
            keypoints = self._reader.read(image, box)
            needed = MIN_CONFIDENCE if score > self._threshold else MIN_FAINT_BOX_CONFIDENCE
            pose, confidence = self._judged(keypoints)
            if refine and confidence > needed - REFINING_GAIN:
                pose, confidence = self._judged(self._reader.refined(image, box, keypoints))
            if confidence > needed and not same_person(pose, Poses.join([known, *found])).any():
                found.append(pose)
                taken[row] = True
        return Poses.join(found)

    def _candidates(self, image: Image, thorough: bool) -> Boxes:
        """Return the boxes that are worth posing, the surest first.

        A large box that scores little is often somebody half hidden, which the pose network can confirm. A
        small one is somebody in a far crowd, and may show in a tile.
        """
        corners, scores = self._detector.detect(
            image, self._threshold * (FAINT_BOX_FACTOR if thorough else 1)
        )
        longest = max(image.shape[:2])
        is_small, is_sure = longer_sides(corners) < SMALL_BOX_SHARE * longest, scores > self._threshold
        has_detail = longest > TILED_FROM * max(self._detector.network.size)
        look_closer = thorough and has_detail and (is_small.any() or not is_sure.any())
        corners, scores = corners[is_sure | ~is_small], scores[is_sure | ~is_small]
        if look_closer:
            closer = self._detector.detect_in_tiles(image, self._threshold)
            small = longer_sides(closer.corners) < SMALL_BOX_SHARE * longest
            corners = np.concatenate([corners, closer.corners[small]])
            scores = np.concatenate([scores, closer.scores[small]])
        order = np.argsort(-scores, kind="stable")
        order = order[longer_sides(corners[order]) >= MIN_PIXELS]
        return Boxes(corners[order], scores[order])

    def _follow_one(self, image: Image, box: Floats, detected: Callable[[], Floats]) -> Poses:
        """Pose whoever was last in a box. `detected` gives the detector's boxes in this frame."""
        pose, confidence = self._judged(self._reader.read(image, box))
        if confidence < MIN_UNCONFIRMED_CONFIDENCE:
            overlaps = iou(box, detected())
            if overlaps.max(initial=0) < MIN_RECOVERY_IOU:
                return Poses.empty()
            better_box = detected()[overlaps.argmax()]
        elif reaches_edge(pose, self._reader.crop_of(box), image):
            (better_box,) = boxes_around(pose, image)
        else:
            return pose
        again, confidence_again = self._judged(self._reader.read(image, better_box))
        if confidence_again > confidence - REFINING_GAIN:
            pose, confidence = again, confidence_again
        return pose if confidence > MIN_TRACKING_CONFIDENCE else Poses.empty()

    def _judged(self, keypoints: Floats) -> tuple[Poses, float]:
        """Return one person's pose and the confidence that it is somebody's, from the network's keypoints."""
        keypoints = keypoints / np.array([1, 1, self._reader.config.visible])
        scores = keypoints[:, 2]
        confidence = min(
            np.sort(scores)[-JUDGED_KEYPOINTS:].mean(), BUST_FACTOR * scores[:BUST_KEYPOINTS].max()
        )
        return to_poses(keypoints[None]), float(confidence)


def rtmpose() -> TopDownEstimator:
    """Load OpenMMLab's YOLOX-tiny and RTMPose-s, which are fetched on first use.

    Raises:
        Error: They are not in the cache and cannot be fetched.
    """
    tables = RTMPOSE.detector, RTMPOSE.pose
    return TopDownEstimator(RTMPOSE, *(Network(t.file, t, model_bytes(t.file)) for t in tables))
