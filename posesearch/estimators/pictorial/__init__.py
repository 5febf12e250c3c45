"""The pictorial-structures estimator of Eichner, Marin-Jimenez, Zisserman and Ferrari 2012, §3 to §7."""

from dataclasses import dataclass
from pathlib import Path

from posesearch.estimators.dpm.archive import load, weights_file
from posesearch.estimators.pictorial.detection import UpperBodyDetector
from posesearch.estimators.pictorial.parser import Evidence, Parser, Settings
from posesearch.estimators.pictorial.states import Posterior
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses

__all__ = ["PictorialEstimator", "PictorialModel", "Posterior", "Settings"]

SHIPPED = Path(__file__).with_name("pictorial.npz")


@dataclass(frozen=True)
class PictorialModel:
    """Everything that `posesearch fit pictorial` learns."""

    detector: UpperBodyDetector
    parser: Parser


class PictorialEstimator:
    def __init__(self, settings: Settings | None = None, model: PictorialModel | None = None) -> None:
        self.settings = settings or Settings()
        self.model = model or load(PictorialModel, weights_file(SHIPPED))

    def estimate(self, image: Image) -> Poses:
        return Poses.join([self.parse(image, window).pose() for window in self.detect(image)])

    def detect(self, image: Image) -> Floats:
        """(N, 4) upper-body windows."""
        return self.model.detector.detect(image)

    def parse(self, image: Image, window: Floats) -> Posterior:
        """The posterior marginals of the person in an upper-body window."""
        parser, body = self.model.parser, self.model.parser.body
        evidence = Evidence(body.stage.canvas(image, window), body)
        return Posterior(body, window, parser.parse(evidence, self.settings))
