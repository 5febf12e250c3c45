"""A trained pose classifier, and its place in the library."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from posesearch.pose.descriptors import Probe
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.query.classifiers.verdicts import Verdict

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
        """Return one group for the frames of each example."""
        return cls(
            Poses.join(examples),
            np.arange(len(examples)).repeat(np.array([len(poses) for poses in examples], int)),
        )

    def each(self) -> list[Poses]:
        """Return the frames of each example."""
        bounds = np.flatnonzero(np.diff(self.groups, prepend=-1, append=-1)).tolist()
        return [self.poses[start:stop] for start, stop in pairwise(bounds)]

    def __len__(self) -> int:
        return len(np.unique(self.groups))

    def arrays(self, prefix: str) -> dict[str, Any]:
        """Return its arrays for storing, under names with a prefix."""
        named = vars(self.poses) | {"groups": self.groups}
        return {f"{prefix}_{name}": named[name] for name in _ARRAYS if named[name] is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any], prefix: str) -> Self:
        """Return the examples whose `arrays` have this prefix."""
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
    mirror: bool | None = None  # whether mirror images match; None leaves it to training
    verdicts: tuple[Verdict, ...] = ()  # where the positives and then the negatives come from

    def with_verdicts(self, verdicts: Sequence[Verdict]) -> Self:
        """Return the same settings with these verdicts as the examples."""
        right, wrong = ([each for each in verdicts if each.right == answer] for answer in (True, False))
        positives, negatives = (Examples.of([each.poses for each in group]) for group in (right, wrong))
        return replace(self, positives=positives, negatives=negatives, verdicts=(*right, *wrong))


@dataclass(frozen=True, repr=False)
class Classifier:
    """A pose that was learnt from examples, which `Library.query` can search for.

    It is a linear SVM: `weights` is (2, D), for the pose and for its mirror image, with normals of length 1.
    A detector has a part-based `model` instead, and its `weights` only pick that model's two scores.

    Attributes:
        name: Its name in the library.
        held_out: How its examples fared when each was left out of training, or None if it has only one:
            `examples`, how many were `recognised`, the share of other poses that were `false_alarms`,
            and the share that the examples `ranked_above`.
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
    lineage: str = ""  # stays the same through marks, and changes with new examples
    stale: bool = False  # whether its verdicts have changed since it was trained
    saved: bool = False  # whether it was loaded from a library

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """Its examples and marks."""
        return self.training_set.verdicts

    @property
    def descriptor(self) -> str:
        """The name of the descriptor that it reads."""
        return self.training_set.descriptor

    def probe(self, mirror: bool | None = None) -> Probe:
        """Return its probe. The raw score is the distance to the hyperplane (section 9.3), and 0 is 0.5."""
        straight, mirrored = (
            Probe.of(weights[None], lambda distance: 0.5 + 0.5 * np.tanh(distance / self.margin), self.bias)
            for weights in self.weights
        )
        return (
            straight.with_mirror(mirrored) if (not self.one_sided if mirror is None else mirror) else straight
        )

    def record(self) -> dict[str, Any]:
        """Return what `train --format json` prints."""
        counts = {
            "positives": len(self.training_set.positives),
            "negatives": len(self.training_set.negatives),
        }
        kind = {"detector": self.training_set.detector} if self.training_set.detector else {}
        return {"name": self.name, "descriptor": self.descriptor, **kind, **counts, "held_out": self.held_out}

    def __repr__(self) -> str:
        return f"Classifier({self.record()})"

    def packed(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return plain settings and plain arrays, from which `unpacked` makes it again."""
        training_set = self.training_set
        settings = {
            "lesson": {  # the key under which libraries store the training set's settings
                name: getattr(training_set, name)
                for name in ("descriptor", "sample", "parts", "seed", "detector", "mirror")
            },
            "result": {
                name: getattr(self, name)
                for name in ("version", "bias", "margin", "one_sided", "held_out", "lineage", "stale")
            },
            "verdicts": [verdict.settings() for verdict in self.verdicts],
        }
        examples = training_set.positives.arrays("positive") | training_set.negatives.arrays("negative")
        model = {f"model_{name}": np.asarray(a) for name, a in vars(self.model).items()} if self.model else {}
        return settings, examples | model | {"weights": self.weights, "own_tracks": training_set.own_tracks}

    @classmethod
    def unpacked(cls, name: str, settings: dict[str, Any], arrays: dict[str, Any]) -> Self:
        """Return the classifier that `packed` gave these for."""
        positives, negatives = (Examples.from_arrays(arrays, prefix) for prefix in ("positive", "negative"))
        training_set = TrainingSet(
            positives=positives, negatives=negatives, own_tracks=arrays["own_tracks"], **settings["lesson"]
        )
        examples = [(True, poses) for poses in positives.each()] + [
            (False, poses) for poses in negatives.each()
        ]
        sources = settings.get("verdicts") or [{}] * len(examples)  # format 1 kept only the poses
        verdicts = (
            Verdict.from_settings(*each, source) for each, source in zip(examples, sources, strict=True)
        )
        training_set = replace(training_set, verdicts=tuple(verdicts))
        model = None
        if training_set.detector:
            from posesearch.estimators.dpm.model import PartModel

            model = PartModel(**{field.name: arrays[f"model_{field.name}"] for field in fields(PartModel)})
        return cls(
            name, training_set, weights=arrays["weights"], model=model, saved=True, **settings["result"]
        )
