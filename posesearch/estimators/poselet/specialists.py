"""Part-based detectors of the head and of the torso."""

from dataclasses import dataclass

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import Level
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.pictorial.detection import placing
from posesearch.estimators.pictorial.stage import ALONG, ORIENTATIONS, lattice
from posesearch.pose.poses import Floats

SHARPNESS = 2.0  # log odds for each unit of SVM score


def root_centres(model: PartModel, hog: Floats) -> Floats:
    """(rows, columns, 2) positions on the stage at which a model is tried."""
    return placing(model.boxes(Level(hog, np.full(2, -len(hog) / 2), 1)))[0]


@dataclass(frozen=True)
class Specialist:
    """A detector of one part's centre. `usual` (2, 2) is that centre's mean and deviation on the stage."""

    model: PartModel
    usual: Floats

    def respond(self, hog: Floats) -> "Response":
        return Response(SHARPNESS * self.model.match(hog).scores(), root_centres(self.model, hog), self.usual)


@dataclass(frozen=True)
class Response:
    """(rows, columns) log odds that the part is centred at (rows, columns, 2) positions."""

    odds: Floats
    centres: Floats
    usual: Floats

    def centre(self) -> Floats:
        """The posterior mean."""
        belief = self.odds - 0.5 * (((self.centres - self.usual[0]) / self.usual[1]) ** 2).sum(-1)
        return np.average(self.centres, (0, 1), np.exp(belief - belief.max()))

    def unary(self, sizes: Floats, grid: int) -> Floats:
        """(L, O, grid, grid) log odds for the states of the part."""
        centres = (sizes[:, None, None] / 2 * ALONG)[:, :, None, None] + lattice(grid)
        places = ((centres - self.centres[0, 0]) / 2).astype(np.float32)
        x, y = np.ascontiguousarray(np.moveaxis(places, -1, 0)).reshape(2, -1, grid)
        odds = cv2.remap(self.odds, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return odds.reshape(len(sizes), ORIENTATIONS, grid, grid)
