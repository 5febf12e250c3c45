"""Poselet-conditioned pictorial structures (Pishchulin, Andriluka, Gehler and Schiele 2014)."""

from dataclasses import dataclass
from pathlib import Path

from posesearch.estimators.dpm.archive import load, weights_file
from posesearch.estimators.pictorial import PictorialEstimator, Posterior
from posesearch.estimators.pictorial.parser import Evidence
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
    """People are found by the pictorial estimator's detector."""

    def __init__(self, settings: Settings | None = None, model: PoseletModel | None = None) -> None:
        self.settings = settings or Settings()
        self.parsers = (model or load(PoseletModel, weights_file(SHIPPED))).parsers
        self.detect = PictorialEstimator().detect

    def estimate(self, image: Image) -> Poses:
        return Poses.join([self._pose(image, window) for window in self.detect(image)])

    def parse(self, image: Image, window: Floats, body: str = "upper") -> Posterior:
        """The posterior marginals of the person in an upper-body window, or in a `legs.body_window`."""
        parser = self.parsers[body]
        evidence = Evidence(parser.body.stage.canvas(image, window), parser.body)
        appearance, given = (
            parser.appearance(evidence, self.settings),
            parser.condition(evidence, self.settings),
        )
        return Posterior(parser.body, window, conditioned_marginals(appearance, given))

    def _pose(self, image: Image, window: Floats) -> Poses:
        upper = self.parse(image, window).pose()
        if "full" not in self.parsers:
            return upper
        return with_legs(upper, image, self.parsers["full"], self.settings)
