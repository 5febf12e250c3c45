"""How poses, detected boxes and crops relate: which box is whose, and when two poses are one person."""

import numpy as np

from posesearch.estimators.onnx.landmarks import HIPS, SHOULDERS, implied_torso_length
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Flags, Floats, Poses
from posesearch.pose.skeleton import COCO

BOX_PADDING = 0.18  # torso lengths from the keypoints to a person's outline
CROP_EDGE = 0.04  # of a crop's width
KNOWN_BOX = 0.45  # the IoU from which a detected box may be a known person's
SAME_POINT = 0.17  # torso lengths: the spread of two estimates of one point
SAME_PERSON = 0.65  # the similarity of keypoints from which two poses are of one person


def longer_sides(corners: Floats) -> Floats:
    """Return the longer side of each of (N, 4) boxes."""
    return (corners[:, 2:] - corners[:, :2]).max(1)


def boxes_around(poses: Poses, image: Image) -> Floats:
    """Return (N, 4) boxes around poses, like those that a detector would draw."""
    places = poses.points[..., :2]
    counted = poses.points[..., 3] > 0
    counted[:, HIPS + SHOULDERS] = True
    places = np.where(counted[..., None], places, poses.at("neck")[:, None])
    flesh = BOX_PADDING * implied_torso_length(poses.points[..., :2])[:, None]
    sides = np.array(image.shape[1::-1])
    low = np.clip(places.min(1) - flesh, 0, sides - 1)
    return np.hstack([low, np.clip(places.max(1) + flesh, low + 1, sides)])


def claimed_boxes(corners: Floats, known: Floats) -> Flags:
    """Return which of (N, 4) detected boxes are those of known people: at most one for each."""
    overlaps = iou(known[:, None], corners)
    claimed = np.zeros(len(corners), bool)
    while overlaps.max(initial=0) > KNOWN_BOX:
        person, box = np.unravel_index(overlaps.argmax(), overlaps.shape)
        claimed[box], overlaps[person], overlaps[:, box] = True, 0, 0
    return claimed


def reaches_edge(pose: Poses, crop: Floats, image: Image) -> bool:
    """Return whether a pose touches an edge of its crop beyond which the picture goes on."""
    places = pose.points[0, pose.points[0, :, 3] > 0, :2]
    clearance = np.concatenate([places.min(0) - crop[:2], crop[2:] - places.max(0)])
    goes_on = np.concatenate([crop[:2] > 0, crop[2:] < image.shape[1::-1]])
    return bool(((clearance < CROP_EDGE * (crop[2] - crop[0])) & goes_on).any())


def same_person(one: Poses, others: Poses) -> Flags:
    """Return (N,) whether one pose shows the same person as each of N others.

    The similarity is like COCO's OKS, over the keypoints that both poses show.
    """
    ours, theirs = one.points[:, COCO], others.points[:, COCO]
    spread = SAME_POINT * np.minimum(one.torso_length, others.torso_length)[:, None]
    gaps = np.linalg.norm(ours[..., :2] - theirs[..., :2], axis=2) / spread
    weights = np.minimum(ours[..., 3], theirs[..., 3]) ** 2
    return (weights * np.exp(-(gaps**2) / 2)).sum(1) > SAME_PERSON * weights.sum(1)
