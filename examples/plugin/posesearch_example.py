"""An estimator and a descriptor for posesearch. pyproject.toml gives them their names."""

import numpy as np

from posesearch.estimators import load_estimator
from posesearch.media import Image
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.parts import trust
from posesearch.pose.poses import Floats, Poses

WHITE = 99.5  # the percentile of a picture's values that becomes white


class Brightened:
    """The neural estimator, on a picture whose exposure has been raised."""

    def estimate(self, image: Image) -> Poses:
        """From (H, W, 3) RGB bytes to everybody in them.

        For a network of your own, return `Poses.from_coco(keypoints)` of its (N, 17, 3) output.
        """
        gain = 255 / max(np.percentile(image[::8, ::8], WHITE), 1)
        return load_estimator("neural").estimate(np.minimum(image * np.float32(gain), 255).astype(np.uint8))


class Directions(Descriptor):
    """Each part's direction. Two poses score the mean over the parts of (1 + cosine) / 2."""

    version = 1

    def describe(self, poses: Poses) -> Floats:
        """(N, 30), with zeros for a part that cannot be seen, so that it matches nothing."""
        return _directions(poses, trust(poses))

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """`parts` is (10,): how much each part counts, by `--parts` and by what the query shows."""
        return Probe.of(_directions(query, parts / (2 * parts.sum())), unit=lambda raw: np.clip(raw, 0, 1))


def _directions(poses: Poses, weights: Floats) -> Floats:
    along = poses.sticks[:, :, 1] - poses.sticks[:, :, 0]
    angles = np.arctan2(along[..., 1], along[..., 0])
    return np.hstack([weights * np.cos(angles), weights * np.sin(angles), weights * np.ones_like(angles)])
