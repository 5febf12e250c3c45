"""Part-based detectors of the head and of the torso."""

from dataclasses import dataclass

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import PyramidLevel
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.pictorial.area import ALONG, ORIENTATIONS, lattice
from posesearch.estimators.pictorial.detection import centres_and_heights
from posesearch.pose.poses import Floats

LOG_ODDS_PER_SCORE = 2.0  # of the SVM


def root_centres(model: PartModel, hog: Floats) -> Floats:
    """Return the (rows, columns, 2) positions in the detection area at which a model is scored."""
    return centres_and_heights(model.boxes(PyramidLevel(hog, np.full(2, -len(hog) / 2), 1)))[0]


@dataclass(frozen=True)
class PartDetector:
    """A detector of one part's centre. `usual` (2, 2) is that centre's prior mean and deviation."""

    model: PartModel
    usual: Floats

    def respond(self, hog: Floats) -> "DetectorResponse":
        """Score every position of a detection area's HOG."""
        return DetectorResponse(
            LOG_ODDS_PER_SCORE * self.model.match(hog).scores(), root_centres(self.model, hog), self.usual
        )


@dataclass(frozen=True)
class DetectorResponse:
    """A detector's (rows, columns) log odds that its part is centred at each of `centres`."""

    odds: Floats
    centres: Floats
    usual: Floats

    def centre(self) -> Floats:
        """Return the posterior mean of the part's centre."""
        belief = self.odds - 0.5 * (((self.centres - self.usual[0]) / self.usual[1]) ** 2).sum(-1)
        return np.average(self.centres, (0, 1), np.exp(belief - belief.max()))

    def unary(self, sizes: Floats, grid: int) -> Floats:
        """Return the (L, O, grid, grid) log odds of the part's states."""
        centres = (sizes[:, None, None] / 2 * ALONG)[:, :, None, None] + lattice(grid)
        places = ((centres - self.centres[0, 0]) / 2).astype(np.float32)
        x, y = np.ascontiguousarray(np.moveaxis(places, -1, 0)).reshape(2, -1, grid)
        odds = cv2.remap(self.odds, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return odds.reshape(len(sizes), ORIENTATIONS, grid, grid)
