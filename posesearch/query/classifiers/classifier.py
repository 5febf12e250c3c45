"""A trained pose classifier, and its place in the library."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from posesearch.pose.descriptors import Probe
from posesearch.pose.poses import Floats, Ints, Poses

if TYPE_CHECKING:
    from posesearch.estimators.dpm.model import PartModel

DETECTORS = ("root", "parts", "sliding")  # Exp-A, Exp-B and Exp-C of section 9.5.3


@dataclass(frozen=True)
class Examples:
    """Poses in groups: the frames of one example belong together when some are held out."""

    poses: Poses
    groups: Ints

    @classmethod
    def of(cls, examples: Sequence[Poses]) -> Self:
        return cls(
            Poses.join(examples),
            np.arange(len(examples)).repeat(np.array([len(poses) for poses in examples], int)),
        )

    def each(self) -> list[Poses]:
        """Return the frames of each example."""
        return [self.poses[self.groups == group] for group in np.unique(self.groups)]

    def __len__(self) -> int:
        return len(np.unique(self.groups))

    def arrays(self, prefix: str) -> dict[str, Any]:
        named = vars(self.poses) | {"groups": self.groups}
        return {f"{prefix}_{name}": named[name] for name in _ARRAYS if named[name] is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any], prefix: str) -> Self:
        groups, *poses = (arrays.get(f"{prefix}_{name}") for name in _ARRAYS)
        return cls(Poses(*poses), groups)  # type: ignore[arg-type]


_ARRAYS = ("groups", "points", "states", "appearance")


@dataclass(frozen=True)
class TrainingSet:
    """All that training is given, and so all that is needed to train again."""

    descriptor: str
    positives: Examples
    negatives: Examples
    sample: bool  # whether more negatives are drawn from the library
    own_tracks: Ints  # the positives' tracks, which are never drawn
    parts: str | None = None
    seed: int = 0
    detector: str | None = None  # one of `DETECTORS`, or None for a linear SVM on the descriptor
    rocchio: bool = False  # whether the SVM is blended with Rocchio's query, as suits a few marks


@dataclass(frozen=True, repr=False)
class Classifier:
    """A linear SVM: `weights` is (2, D), for a pose and for its mirror image, with normals of length 1.

    A detector has a part-based `model` instead. Its `weights` only pick that model's two scores.
    """

    name: str
    training_set: TrainingSet
    version: int  # of the descriptor
    weights: Floats
    bias: float
    margin: float  # distance from the hyperplane at which examples are meant to lie
    one_sided: bool  # whether mirror images count as wrong by default
    held_out: dict[str, float] | None  # None with a single example
    model: "PartModel | None" = None

    @property
    def descriptor(self) -> str:
        return self.training_set.descriptor

    def probe(self, mirror: bool | None = None) -> Probe:
        """The raw score is the distance to the hyperplane (section 9.3), which the 0..1 scale puts at 0.5."""
        straight, mirrored = (
            Probe.of(weights[None], lambda distance: 0.5 + 0.5 * np.tanh(distance / self.margin), self.bias)
            for weights in self.weights
        )
        return (
            straight.with_mirror(mirrored) if (not self.one_sided if mirror is None else mirror) else straight
        )

    def record(self) -> dict[str, Any]:
        counts = {
            "positives": len(self.training_set.positives),
            "negatives": len(self.training_set.negatives),
        }
        kind = {"detector": self.training_set.detector} if self.training_set.detector else {}
        return {"name": self.name, "descriptor": self.descriptor, **kind, **counts, "held_out": self.held_out}

    def __repr__(self) -> str:
        return f"Classifier({self.record()})"

    def packed(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Plain settings and plain arrays, from which `unpacked` makes it again."""
        training_set = self.training_set
        settings = {
            "lesson": {
                name: getattr(training_set, name)
                for name in ("descriptor", "sample", "parts", "seed", "detector", "rocchio")
            },
            "result": {
                name: getattr(self, name) for name in ("version", "bias", "margin", "one_sided", "held_out")
            },
        }
        examples = training_set.positives.arrays("positive") | training_set.negatives.arrays("negative")
        model = {f"model_{name}": np.asarray(a) for name, a in vars(self.model).items()} if self.model else {}
        return settings, examples | model | {"weights": self.weights, "own_tracks": training_set.own_tracks}

    @classmethod
    def unpacked(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> Self:
        positives, negatives = (Examples.from_arrays(arrays, prefix) for prefix in ("positive", "negative"))
        training_set = TrainingSet(
            positives=positives, negatives=negatives, own_tracks=arrays["own_tracks"], **settings["lesson"]
        )
        model = None
        if training_set.detector:
            from posesearch.estimators.dpm.model import PartModel

            model = PartModel(**{field.name: arrays[f"model_{field.name}"] for field in fields(PartModel)})
        return cls(name, training_set, weights=arrays["weights"], model=model, **settings["result"])
