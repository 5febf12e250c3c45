"""Estimators find the people in a picture and pose them."""

from functools import cache
from typing import Protocol

from posesearch.media import Image
from posesearch.pose.poses import Poses
from posesearch.registry import Registry

ESTIMATORS = Registry(
    "estimator",
    {
        "neural": "posesearch.estimators.neural:NeuralEstimator",
        "pictorial": "posesearch.estimators.pictorial:PictorialEstimator",
        "poselet": "posesearch.estimators.poselet:PoseletEstimator",
    },
)


class Estimator(Protocol):
    def estimate(self, image: Image) -> Poses:
        """Everybody in an RGB picture, once each, in its pixels."""


@cache
def load_estimator(name: str) -> Estimator:
    """This process's one instance of an estimator."""
    return ESTIMATORS.create(name)
