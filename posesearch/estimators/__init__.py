"""Pose estimators: their interface, their names, and loading one.

An estimator's name is a registered word, such as "neural", or the absolute path of a folder that holds an
`estimator.toml`. A name is all that a library stores to find its estimator, and all that a worker is sent.
"""

from __future__ import annotations

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from posesearch.errors import Error
from posesearch.refs import resolve_path
from posesearch.registry import Registry

if TYPE_CHECKING:
    from posesearch.estimators.fingerprints import Fingerprint
    from posesearch.media import Image
    from posesearch.pose.poses import Flags, Poses


class EstimatorRegistry(Registry):
    """A registry in which a folder of ONNX networks is a name too."""

    def spelling(self, name: str | os.PathLike[str]) -> str:
        """Return the name under which a library remembers an estimator.

        Args:
            name: A registered name in any letter case, or the path of an estimator folder or of its
                `estimator.toml`. Write "./neural" for a folder that is called like a registered name.

        Returns:
            The registered form of the name, or the folder's absolute path.

        Raises:
            Error: The name is neither registered nor an existing path.
        """
        if isinstance(name, str) and (registered := self.find(name)):
            return registered
        typed = os.fspath(name)
        if typed.strip() and "\0" not in typed and os.path.exists(path := resolve_path(typed)):  # noqa: PTH110
            return str(path.parent if path.name == "estimator.toml" else path)
        if is_folder(typed):
            raise missing_folder(Path(typed))
        known = ", ".join(self.targets()) + ", or a folder with an estimator.toml"
        raise Error(f"there is no estimator named {typed!r}; choose one of {known}")


ESTIMATORS = EstimatorRegistry(
    "estimator",
    {
        "neural": "posesearch.estimators.neural:NeuralEstimator",
        "rtmpose": "posesearch.estimators.onnx.estimator:rtmpose",
        "pictorial": "posesearch.estimators.pictorial:PictorialEstimator",
        "poselet": "posesearch.estimators.poselet:PoseletEstimator",
    },
)
DEFAULT = "neural"


class Estimator(Protocol):
    """Finds the people in a picture and estimates their poses."""

    def estimate(self, image: Image) -> Poses:
        """Return everybody in (H, W, 3) RGB bytes, once each, in that image's pixels."""


@runtime_checkable
class Follower(Protocol):
    """What an estimator may add to be faster on video than estimating every key frame afresh."""

    def spot(self, image: Image, known: Poses, thorough: bool = False) -> Poses:
        """Look for newcomers in a video's frame.

        Args:
            image: The frame, as (H, W, 3) RGB bytes.
            known: The people who are known to be in it.
            thorough: Spend more on faint and small people, as at a shot's first frame.

        Returns:
            The people other than the known ones.
        """

    def follow(self, image: Image, people: Poses, chosen: Flags) -> list[Poses]:
        """Pose people of a nearby frame again in this one.

        Args:
            image: The frame, as (H, W, 3) RGB bytes.
            people: Everybody's last pose.
            chosen: Which of them to pose again. The others' poses hold in this frame.

        Returns:
            For each chosen person their pose, or `Poses.empty()` if they are gone.
        """


def is_folder(name: str) -> bool:
    """Return whether a name, as `ESTIMATORS.spelling` gives it, is that of an estimator folder."""
    return Path(name).is_absolute()


def missing_folder(folder: Path) -> Error:
    """Return the error for an estimator folder that does not exist."""
    return Error(
        f"the estimator folder {folder} is missing; check that path or, if a library's folder has moved, "
        "run `posesearch index --estimator FOLDER` once"
    )


def fingerprint(name: str) -> Fingerprint:
    """Return the version and weights of an estimator, without loading or fetching its networks.

    Args:
        name: A name as `ESTIMATORS.spelling` gives it.

    Raises:
        Error: The estimator is not installed, or its folder or weights cannot be read.
    """
    from posesearch.estimators import fingerprints

    if is_folder(name):
        return fingerprints.of_folder(Path(name))
    if name in ESTIMATORS.built_in:
        return fingerprints.of_built_in(name)
    return fingerprints.of_plug_in(_plug_in(name))


def load_estimator(name: str | os.PathLike[str]) -> Estimator:
    """Return this process's one instance of an estimator. It is loaded again if its weights have changed.

    Args:
        name: A registered name, or the path of an estimator folder.

    Raises:
        Error: There is no such estimator, or its files are missing or unusable.
    """
    name = os.fspath(name) if is_folder(os.fspath(name)) else _spelling(name)
    return _instance(name, fingerprint(name))


def _spelling(name: str | os.PathLike[str]) -> str:
    return name if isinstance(name, str) and name in _registered() else ESTIMATORS.spelling(name)


# Searching the installed packages takes longer than posing a picture, so it is done once.
_registered = cache(lambda: ESTIMATORS.targets())
_plug_in = cache(lambda name: ESTIMATORS.load(name))


@lru_cache(maxsize=8)
def _instance(name: str, _weights: Fingerprint) -> Estimator:
    if is_folder(name):
        from posesearch.estimators.onnx.estimator import TopDownEstimator

        return TopDownEstimator.from_folder(Path(name))
    return ESTIMATORS.create(name)
