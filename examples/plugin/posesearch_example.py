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
        """Find everybody in an image.

        For a network of your own, return `Poses.from_coco(keypoints)` of its (N, 17, 3) output.

        Args:
            image: (H, W, 3) RGB bytes.

        Returns:
            One pose for each person, in the image's pixels.
        """
        gain = 255 / max(np.percentile(image[::8, ::8], WHITE), 1)
        return load_estimator("neural").estimate(np.minimum(image * np.float32(gain), 255).astype(np.uint8))


class Directions(Descriptor):
    """A descriptor of part directions. Two poses score the mean over the parts of (1 + cosine) / 2."""

    version = 1

    def describe(self, poses: Poses) -> Floats:
        """Turn poses into the vectors that are indexed.

        Args:
            poses: N poses.

        Returns:
            (N, 30) vectors, with zeros for a part that cannot be seen, so that it matches nothing.
        """
        return _directions(poses, trust(poses))

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Turn a query into weights, whose inner product with a vector is its score.

        Args:
            query: The pose that is searched for.
            parts: (10,) how much each part counts, by `--parts` and by what the query shows.

        Returns:
            The weights, with the function that brings a raw score between 0 and 1.
        """
        return Probe.of(_directions(query, parts / (2 * parts.sum())), unit=lambda raw: np.clip(raw, 0, 1))


def _directions(poses: Poses, weights: Floats) -> Floats:
    along = poses.sticks[:, :, 1] - poses.sticks[:, :, 0]
    angles = np.arctan2(along[..., 1], along[..., 0])
    return np.hstack([weights * np.cos(angles), weights * np.sin(angles), weights * np.ones_like(angles)])
