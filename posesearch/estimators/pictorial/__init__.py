"""The pictorial-structures estimator of Eichner, Marin-Jimenez, Zisserman and Ferrari 2012, §3 to §7."""

from dataclasses import dataclass
from pathlib import Path

from posesearch.estimators.dpm.weights_io import load, weights_file
from posesearch.estimators.pictorial.detection import UpperBodyDetector
from posesearch.estimators.pictorial.parser import FeatureMaps, Parser, Settings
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
    """Estimates upper-body poses by pictorial structures, with a posterior for each part.

    Args:
        settings: Which components are used; by default the paper's complete approach.
        model: The learnt weights; by default those in POSESEARCH_WEIGHTS, or else the shipped ones.

    Raises:
        Error: The weights file cannot be read.
    """

    def __init__(self, settings: Settings | None = None, model: PictorialModel | None = None) -> None:
        self.settings = settings or Settings()
        self.model = model or load(PictorialModel, weights_file(SHIPPED))

    def estimate(self, image: Image) -> Poses:
        """Detect and parse everybody in an image.

        Args:
            image: (H, W, 3) RGB bytes.

        Returns:
            One pose for each person, in the image's pixels, with weighted states for each part.

        Raises:
            Error: The face detector's model cannot be loaded.
        """
        return Poses.join([self.parse(image, window).pose() for window in self.detect(image)])

    def detect(self, image: Image) -> Floats:
        """Find the upper bodies in an image.

        Args:
            image: (H, W, 3) RGB bytes.

        Returns:
            (N, 4) head-and-shoulders windows: left, top, right and bottom in pixels.

        Raises:
            Error: The face detector's model cannot be loaded.
        """
        return self.model.detector.detect(image)

    def parse(self, image: Image, window: Floats) -> Posterior:
        """Infer the pose of the person in an upper-body window.

        Args:
            image: (H, W, 3) RGB bytes.
            window: One of the (4,) windows of `detect`.

        Returns:
            Each part's posterior marginal. Its `pose()` gives the sticks.
        """
        parser, body = self.model.parser, self.model.parser.body
        feature_maps = FeatureMaps(body.area.crop(image, window), body)
        return Posterior(body, window, parser.parse(feature_maps, self.settings))
