"""The top-down estimator: who is in a picture, and following them from frame to frame."""

from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from posesearch.estimators.models import model_bytes
from posesearch.estimators.onnx.config import RTMPOSE, Config, read_config
from posesearch.estimators.onnx.detector import Boxes, Detector
from posesearch.estimators.onnx.keypoints import KeypointReader
from posesearch.estimators.onnx.landmarks import HIPS, SHOULDERS, implied_torso_length, to_poses
from posesearch.estimators.onnx.network import Network
from posesearch.estimators.onnx.ownership import same_person, without_borrowed_limbs
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Flags, Floats, Poses

# Which boxes are posed; chosen on half of the COCO sample.
FAINT = 0.6  # of the detector's threshold: the least score of a large box
SMALL = 0.15  # of the picture's longer side
MIN_PIXELS = 40  # a box's longer side; the limbs of somebody smaller are two or three pixels wide
TILED_FROM = 2.2  # the picture's size, in sizes of the detector's input, from which tiles show more
SAME_BOX, KNOWN_BOX, NEARBY = 0.7, 0.45, 0.3  # IoU with a posed box, a known person's and a lost person's

# A pose's confidence is the mean score of its clearest keypoints, where 1 is just in view. Legs alone are
# nobody, since everything is measured from the neck: the face or a shoulder must be nearly as clear.
CLEAREST, BUST, BUST_FACTOR = 8, 7, 1.25
PERSON, PERSON_IN_FAINT_BOX = 0.9, 1.15
FOLLOWED = 1.0  # below it, the detector must confirm a person who is being followed
STILL_A_PERSON = 0.8
REFINING_GAIN = 0.15  # the most by which a second reading usually differs

FLESH = 0.18  # torso lengths from the keypoints to a person's outline
CROP_EDGE = 0.04  # of a crop's width


class TopDownEstimator:
    """A person detector and a pose network. It is an `Estimator` and a `Follower`."""

    def __init__(self, config: Config, detector: Network, pose: Network) -> None:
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
        return self._find(image, Poses.empty(), thorough=True, refine=True)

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
        detected = cache(lambda: self._detector.detect(image, FAINT * self._threshold).corners)
        settled, followed = people[~chosen], []
        for box in _boxes_around(people[chosen], image):
            pose = self._follow_one(image, box, detected)
            is_new = len(pose) and not same_person(pose, Poses.join([settled, *followed])).any()
            followed.append(pose if is_new else Poses.empty())
        corrected, rows = without_borrowed_limbs(Poses.join(followed), settled), count()
        return [corrected[[next(rows)]] if len(pose) else pose for pose in followed]

    def _find(self, image: Image, known: Poses, thorough: bool, refine: bool) -> Poses:
        """Pose each detected box that no known person explains, and keep the people among them."""
        corners, scores = self._candidates(image, thorough)
        taken = _claimed(corners, _boxes_around(known, image))
        found: list[Poses] = []
        for row, (box, score) in enumerate(zip(corners, scores, strict=True)):
            if (iou(box, corners[taken]) > SAME_BOX).any():
                continue
            keypoints = self._reader.read(image, box)
            needed = PERSON if score > self._threshold else PERSON_IN_FAINT_BOX
            pose, confidence = self._judged(keypoints)
            if refine and confidence > needed - REFINING_GAIN:
                pose, confidence = self._judged(self._reader.refined(image, box, keypoints))
            if confidence > needed and not same_person(pose, Poses.join([known, *found])).any():
                found.append(pose)
                taken[row] = True
        return without_borrowed_limbs(Poses.join(found), known)

    def _candidates(self, image: Image, thorough: bool) -> Boxes:
        """Return the boxes that are worth posing, the surest first.

        A large box that scores little is often somebody half hidden, which the pose network can confirm. A
        small one is somebody in a far crowd, and may show in a tile.
        """
        corners, scores = self._detector.detect(image, self._threshold * (FAINT if thorough else 1))
        longest = max(image.shape[:2])
        is_small, is_sure = _sizes(corners) < SMALL * longest, scores > self._threshold
        has_detail = longest > TILED_FROM * max(self._detector.network.size)
        look_closer = thorough and has_detail and (is_small.any() or not is_sure.any())
        corners, scores = corners[is_sure | ~is_small], scores[is_sure | ~is_small]
        if look_closer:
            closer = self._detector.detect_in_tiles(image, self._threshold)
            small = _sizes(closer.corners) < SMALL * longest
            corners = np.concatenate([corners, closer.corners[small]])
            scores = np.concatenate([scores, closer.scores[small]])
        order = np.argsort(-scores, kind="stable")
        order = order[_sizes(corners[order]) >= MIN_PIXELS]
        return Boxes(corners[order], scores[order])

    def _follow_one(self, image: Image, box: Floats, detected: Callable[[], Floats]) -> Poses:
        """Pose whoever was last in a box. `detected` gives the detector's boxes in this frame."""
        pose, confidence = self._judged(self._reader.read(image, box))
        if confidence < FOLLOWED:
            overlaps = iou(box, detected())
            if overlaps.max(initial=0) < NEARBY:
                return Poses.empty()
            better_box = detected()[overlaps.argmax()]
        elif _reaches_edge(pose, self._reader.crop_of(box), image):
            (better_box,) = _boxes_around(pose, image)
        else:
            return pose
        again, confidence_again = self._judged(self._reader.read(image, better_box))
        if confidence_again > confidence - REFINING_GAIN:
            pose, confidence = again, confidence_again
        return pose if confidence > STILL_A_PERSON else Poses.empty()

    def _judged(self, keypoints: Floats) -> tuple[Poses, float]:
        """Return one person's pose and the confidence that it is somebody's, from the network's keypoints."""
        keypoints = keypoints / np.array([1, 1, self._reader.config.visible])
        scores = keypoints[:, 2]
        confidence = min(np.sort(scores)[-CLEAREST:].mean(), BUST_FACTOR * scores[:BUST].max())
        return to_poses(keypoints[None]), float(confidence)


def _sizes(corners: Floats) -> Floats:
    return (corners[:, 2:] - corners[:, :2]).max(1)


def _boxes_around(poses: Poses, image: Image) -> Floats:
    """Return (N, 4) boxes around poses, like those that a detector would draw."""
    places = poses.points[..., :2]
    counted = poses.points[..., 3] > 0
    counted[:, HIPS + SHOULDERS] = True
    places = np.where(counted[..., None], places, poses.at("neck")[:, None])
    flesh = FLESH * implied_torso_length(poses.points[..., :2])[:, None]
    sides = np.array(image.shape[1::-1])
    low = np.clip(places.min(1) - flesh, 0, sides - 1)
    return np.hstack([low, np.clip(places.max(1) + flesh, low + 1, sides)])


def _claimed(corners: Floats, known: Floats) -> Flags:
    """Return which of (N, 4) detected boxes are those of known people: at most one for each."""
    overlaps = iou(known[:, None], corners)
    claimed = np.zeros(len(corners), bool)
    while overlaps.max(initial=0) > KNOWN_BOX:
        person, box = np.unravel_index(overlaps.argmax(), overlaps.shape)
        claimed[box], overlaps[person], overlaps[:, box] = True, 0, 0
    return claimed


def _reaches_edge(pose: Poses, crop: Floats, image: Image) -> bool:
    """Return whether a pose touches an edge of its crop beyond which the picture goes on."""
    places = pose.points[0, pose.points[0, :, 3] > 0, :2]
    clearance = np.concatenate([places.min(0) - crop[:2], crop[2:] - places.max(0)])
    goes_on = np.concatenate([crop[:2] > 0, crop[2:] < image.shape[1::-1]])
    return bool(((clearance < CROP_EDGE * (crop[2] - crop[0])) & goes_on).any())


def rtmpose() -> TopDownEstimator:
    """Load OpenMMLab's YOLOX-tiny and RTMPose-s, which are fetched on first use.

    Raises:
        Error: They are not in the cache and cannot be fetched.
    """
    tables = RTMPOSE.detector, RTMPOSE.pose
    return TopDownEstimator(RTMPOSE, *(Network(t.file, t, model_bytes(t.file)) for t in tables))
