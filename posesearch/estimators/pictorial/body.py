"""What is known about a body before its pixels are seen: the learnt priors of §3.2 and §6."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.pictorial.inference import Joint
from posesearch.estimators.pictorial.stage import Stage
from posesearch.pose.poses import Flags, Floats


@dataclass(frozen=True)
class Body:
    """For each kind of part: `sizes` (kinds, L) are its lengths in cells, `upright` (kinds, O) the
    orientations that the prior of eq. 3 allows, and `segmentation` (kinds, H, W) its prior of §6.1.

    `transfer` (kinds, kinds) holds the weights of Table 1, and `neck` (2, 2) the mean and the
    deviation of the place where the torso starts.
    """

    stage: Stage
    sizes: Floats
    joints: list[Joint]
    upright: Flags
    neck: Floats
    segmentation: Floats
    transfer: Floats

    @property
    def neck_prior(self) -> Floats:
        """(grid, grid) log probability that the torso starts at each place."""
        return -0.5 * (((self.stage.starts - self.neck[0]) / self.neck[1]) ** 2).sum(-1)


def potentials(scores: list[Floats]) -> list[Floats]:
    """From log potentials, each scaled to a peak of 1."""
    return [np.exp(score - score.max()) for score in scores]
