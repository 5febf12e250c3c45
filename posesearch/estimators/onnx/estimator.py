"""The top-down estimator: who is in a picture, and following them from frame to frame."""

from pathlib import Path
from typing import Self

import numpy as np

from posesearch.estimators.models import model_bytes
from posesearch.estimators.onnx.config import RTMPOSE, Config, read_config
from posesearch.estimators.onnx.detector import Detector
from posesearch.estimators.onnx.keypoints import KeypointReader
from posesearch.estimators.onnx.landmarks import to_poses
from posesearch.estimators.onnx.network import Network
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Flags, Floats, Poses, same_body
from posesearch.pose.skeleton import COCO


class TopDownEstimator:
    """A person detector and a pose network. It is an `Estimator` and a `Follower`."""

    def __init__(self, config: Config, detector: Network, pose: Network) -> None:
        self.detector = Detector(detector, config.detector)
        self.reader = KeypointReader(pose, config.pose)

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
        return self.spot(image, Poses.empty())

    def spot(self, image: Image, known: Poses) -> Poses:
        found: list[Poses] = []
        taken = [self._box(known[[n]], image) for n in range(len(known))]
        for box in self.detector.detect(image, self.detector.config.threshold).corners:
            if taken and iou(box, np.array(taken)).max() > 0.6:
                continue
            pose = self._read(image, box)
            if len(pose) and not same_body(pose, Poses.join([known, *found])).any():
                found.append(pose)
        return Poses.join(found)

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        followed: list[Poses] = []
        for row in np.flatnonzero(chosen):
            pose = self._read(image, self._box(people[[row]], image))
            there = len(pose) and not same_body(pose, Poses.join([*followed, people[~chosen]])).any()
            followed.append(pose if there else Poses.empty())
        return followed

    def _read(self, image: Image, box: Floats) -> Poses:
        keypoints = self.reader.read(image, box) / [1, 1, self.reader.config.visible]
        return to_poses(keypoints[None]) if np.sort(keypoints[:, 2])[-6:].mean() > 1 else Poses.empty()

    def _box(self, pose: Poses, image: Image) -> Floats:
        places = pose.points[0, COCO, :2]
        low, high = places.min(0) - 0.25 * pose.torso_length, places.max(0) + 0.25 * pose.torso_length
        return np.clip(np.concatenate([low, high]), 0, np.tile(image.shape[1::-1], 2)) + np.array(
            [0, 0, 1, 1]
        )


def rtmpose() -> TopDownEstimator:
    """Load OpenMMLab's YOLOX-tiny and RTMPose-s, which are fetched on first use.

    Raises:
        Error: They are not in the cache and cannot be fetched.
    """
    tables = RTMPOSE.detector, RTMPOSE.pose
    return TopDownEstimator(RTMPOSE, *(Network(t.file, t, model_bytes(t.file)) for t in tables))
