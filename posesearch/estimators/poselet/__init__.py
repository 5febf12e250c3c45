"""Poselet-conditioned pictorial structures (Pishchulin, Andriluka, Gehler and Schiele 2014)."""

from dataclasses import dataclass
from pathlib import Path

from posesearch.estimators.dpm.weights_io import load, weights_file
from posesearch.estimators.pictorial import PictorialEstimator, Posterior
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.poselet.legs import with_legs
from posesearch.estimators.poselet.parser import ConditionedParser, Settings, conditioned_marginals
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses

__all__ = ["PoseletEstimator", "PoseletModel", "Settings"]

SHIPPED = Path(__file__).with_name("poselet.npz")


@dataclass(frozen=True)
class PoseletModel:
    """What `posesearch fit poselet` learns: an "upper" body's parser and, given legs, a "full" one."""

    parsers: dict[str, ConditionedParser]


class PoseletEstimator:
    """Estimates poses, legs included, by poselet-conditioned pictorial structures.

    People are found by the pictorial estimator's detector.

    Args:
        settings: Which components are used; by default all.
        model: The learnt weights; by default those in POSESEARCH_WEIGHTS, or else the shipped ones.

    Raises:
        Error: A weights file cannot be read.
    """

    def __init__(self, settings: Settings | None = None, model: PoseletModel | None = None) -> None:
        self.settings = settings or Settings()
        self.parsers = (model or load(PoseletModel, weights_file(SHIPPED))).parsers
        self.detect = PictorialEstimator().detect

    def estimate(self, image: Image) -> Poses:
        """Detect and parse everybody in an image.

        Args:
            image: (H, W, 3) RGB bytes.

        Returns:
            One pose for each person, in the image's pixels, with weighted states for each part.

        Raises:
            Error: The face detector's model cannot be loaded.
        """
        return Poses.join([self._pose(image, window) for window in self.detect(image)])

    def parse(self, image: Image, window: Floats, body: str = "upper") -> Posterior:
        """Infer the pose of the person in a window.

        Args:
            image: (H, W, 3) RGB bytes.
            window: A (4,) upper-body window or, for the full body, a `legs.body_window`.
            body: "upper" for six parts, or "full" for ten.

        Returns:
            Each part's posterior marginal.
        """
        parser = self.parsers[body]
        feature_maps = FeatureMaps(parser.body.area.crop(image, window), parser.body)
        appearance = parser.appearance(feature_maps, self.settings)
        conditioning = parser.condition(feature_maps, self.settings)
        return Posterior(parser.body, window, conditioned_marginals(appearance, conditioning))

    def _pose(self, image: Image, window: Floats) -> Poses:
        upper = self.parse(image, window).pose()
        if "full" not in self.parsers:
            return upper
        return with_legs(upper, image, self.parsers["full"], self.settings)
