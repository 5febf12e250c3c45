"""Estimators find the people in a picture and pose them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from posesearch.registry import Registry

if TYPE_CHECKING:
    from posesearch.media import Image
    from posesearch.pose.poses import Flags, Poses

ESTIMATORS = Registry(
    "estimator",
    {
        "neural": "posesearch.estimators.neural:NeuralEstimator",
        "pictorial": "posesearch.estimators.pictorial:PictorialEstimator",
        "poselet": "posesearch.estimators.poselet:PoseletEstimator",
    },
)
DEFAULT = "neural"


class Estimator(Protocol):
    def estimate(self, image: Image) -> Poses:
        """Everybody in an RGB picture, once each, in its pixels."""


@runtime_checkable
class Follower(Protocol):
    """What an estimator may add to be faster on video than estimating every key frame afresh."""

    def spot(self, image: Image, known: Poses) -> Poses:
        """A quick look for people other than the known ones."""

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        """For each chosen one of the people of a nearby frame, their pose here, or none if they are gone."""


@cache
def load_estimator(name: str) -> Estimator:
    """This process's one instance of an estimator."""
    return ESTIMATORS.create(name)
