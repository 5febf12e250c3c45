"""What is known about a body before its pixels are seen: the learnt priors of §3.2 and §6."""

from dataclasses import dataclass, field

import numpy as np

from posesearch.estimators.pictorial.area import DetectionArea
from posesearch.estimators.pictorial.inference import Joint
from posesearch.pose.poses import Flags, Floats


@dataclass(frozen=True)
class BodyPriors:
    """The learnt priors on a body's layout and appearance.

    Attributes:
        area: The coordinate frame in which people are parsed.
        sizes: (kinds, L) the lengths in cells that each kind of part may have.
        joints: The kinematic tree, parents first.
        upright: (kinds, O) the orientations that the prior of eq. 3 allows.
        neck: (2, 2) the mean and the standard deviation of the position where the torso starts.
        segmentation: (kinds, H, W) the segmentation priors of §6.1.
        transfer: (kinds, kinds) the appearance transfer weights of Table 1.
    """

    area: DetectionArea = field(metadata={"stored_as": "stage"})
    sizes: Floats
    joints: list[Joint]
    upright: Flags
    neck: Floats
    segmentation: Floats
    transfer: Floats

    @property
    def neck_prior(self) -> Floats:
        """(grid, grid) log probability that the torso starts at each place."""
        return -0.5 * (((self.area.starts - self.neck[0]) / self.neck[1]) ** 2).sum(-1)


def potentials(scores: list[Floats]) -> list[Floats]:
    """Return the exponentials of log potentials, each scaled to a peak of 1."""
    return [np.exp(score - score.max()) for score in scores]
