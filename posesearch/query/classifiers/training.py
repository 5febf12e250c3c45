"""Training a pose classifier (Eichner et al. 2012, sections 9.3 and 9.4)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.pose.descriptors import DEFAULT, Descriptor, load_descriptor
from posesearch.pose.descriptors.frame import all_in_view
from posesearch.pose.parts import compared_parts, is_one_sided
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import LIMBS, OPPOSITE_PART, STICK_ENDS, points
from posesearch.query.classifiers.classifier import Classifier, Examples, TrainingSet
from posesearch.query.classifiers.rocchio import rocchio, svm_share
from posesearch.query.classifiers.svm import Problem

NEGATIVE_POOL, FIRST_ROUND = 4000, 600  # all that are looked at, and those trained on first
MOST_POSITIVES = 300  # frames, before augmentation
SHIFT, GROWTH, JITTER = 0.05, 1.08, 0.03  # torso lengths, a factor, torso lengths
FOLDS = 4  # for the held-out report
NO_DIFFERENCE = 1e-6  # the length of an SVM's normal when its two classes are the same
SUSPECT_SHARE = 0.85  # of the way from the average pose to the examples: beyond it may lie unmarked ones


def augmented(poses: Poses, rng: np.random.Generator) -> Poses:
    """Return seven times as many poses: each body shifted four ways and scaled two within its window (9.3).

    A descriptor without a window would see no difference, so the points are also jittered a little.
    """
    size, neck = poses.torso_length[:, None, None], poses.at("neck")[:, None]
    window = points("neck", "pelvis")
    copies = [poses]
    for dx, dy, scale in [
        (SHIFT, 0, 1),
        (-SHIFT, 0, 1),
        (0, SHIFT, 1),
        (0, -SHIFT, 1),
        (0, 0, GROWTH),
        (0, 0, 1 / GROWTH),
    ]:
        table = poses.points.copy()
        table[..., :2] += rng.normal(0, JITTER, table[..., :2].shape) * size
        table[:, window, :2] = neck + (poses.points[:, window, :2] - neck) / scale - np.array([dx, dy]) * size
        copies.append(replace(poses, points=table))
    return Poses.join(copies)


def without_limbs(poses: Poses) -> Poses:
    """Return the poses with their arms and legs marked as unseen."""
    table = poses.points.copy()
    table[:, STICK_ENDS[LIMBS, 1], 3] = 0
    return replace(poses, points=table)


def sample_poses(
    tracks: StoredTracks, training_set: TrainingSet, pixels: bool, rng: np.random.Generator
) -> Poses:
    """Return up to `NEGATIVE_POOL` key poses in random order, from any track but the positives' own."""
    sizes = tracks.sizes()
    ids = np.setdiff1d(sizes[:, 0], tracks.of_tracks(training_set.own_tracks))
    loaded = tracks.load(rng.permutation(ids)[: NEGATIVE_POOL // 4 if pixels else NEGATIVE_POOL // 2], pixels)
    return loaded.keys[rng.permutation(len(loaded.keys))[:NEGATIVE_POOL]]


class Space:
    """A descriptor with only the dimensions of the parts that the examples show."""

    def __init__(self, descriptor: Descriptor, positives: Poses, parts: str | None) -> None:
        self._descriptor = descriptor
        shown = compared_parts(positives, parts)
        self.parts = shown * (shown >= shown.max() / 2)  # (10,) how much each counts
        some, chosen = all_in_view(positives[:50]), (self.parts > 0).astype(np.float32)
        probe = descriptor.probe(some, chosen)
        flipped = descriptor.probe(descriptor.mirrored(some), chosen[OPPOSITE_PART])
        self._masks = probe.weights.any(0), flipped.weights.any(0)

    def __call__(self, poses: Poses, mirrored: bool = False) -> Floats:
        """Return the (N, D) vectors of the poses or of their mirror images."""
        return (
            self._descriptor.describe(self._descriptor.mirrored(poses) if mirrored else poses)
            * self._masks[mirrored]
        )


def same_handed(poses: Poses, descriptor: Descriptor) -> Poses:
    """Return the examples, having mirrored those whose mirror image is clearly more like the others."""
    mirrors = descriptor.mirrored(poses)
    straight, flipped = descriptor.describe(poses), descriptor.describe(mirrors)
    sidedness = straight - flipped
    lean = sidedness @ np.linalg.svd(sidedness, full_matrices=False)[2][0]
    lean *= np.sign(np.sign(lean).sum() + np.sign(lean[0]) / 2)
    odd = lean < -0.5 * np.linalg.norm(straight, axis=1)
    return Poses.join([poses, mirrors])[np.arange(len(poses)) + odd * len(poses)]


def suspects(positives: Floats, pool: Floats) -> Flags:
    """Return which sampled vectors lie so far towards the examples that they are probably the pose itself."""
    average = pool.mean(0)
    direction = positives.mean(0) - average
    return (pool - average) @ direction > SUSPECT_SHARE * np.quantile((positives - average) @ direction, 0.3)


def prepare_examples(
    name: str, training_set: TrainingSet, tracks: StoredTracks
) -> tuple[Examples, Poses, Examples, Space]:
    """Return the examples turned one way, the same augmented, the negatives, and the space to train in.

    The given negatives come before the sampled ones.

    Raises:
        Error: No negatives are given, and the library has none to sample.
    """
    rng = np.random.default_rng(training_set.seed)
    descriptor = load_descriptor(training_set.descriptor)
    kept = np.sort(rng.permutation(len(training_set.positives.poses))[:MOST_POSITIVES])
    examples, groups = training_set.positives.poses[kept], training_set.positives.groups[kept]
    if not is_one_sided(training_set.parts) and training_set.mirror is not False:
        examples = same_handed(examples, descriptor)
    space = Space(descriptor, examples, training_set.parts)
    positives = examples if descriptor.needs_pixels else augmented(examples, rng)
    negatives = training_set.negatives.poses
    if training_set.sample:
        negatives = _with_sampled(
            negatives, positives, space, sample_poses(tracks, training_set, descriptor.needs_pixels, rng)
        )
    if not len(negatives):
        raise Error(
            f"there is nothing to tell {name!r} from; index more footage, or give counterexamples with --not"
        )
    given = len(training_set.negatives.poses)
    negative_groups = np.append(training_set.negatives.groups, given + np.arange(len(negatives) - given))
    return Examples(examples, groups), positives, Examples(negatives, negative_groups), space


def is_sided(training_set: TrainingSet, values: Callable[[Poses], Floats]) -> bool:
    """Return whether mirror images are wrong: many given negatives are such images, and no example is.

    Args:
        training_set: The examples as they were given.
        values: Gives the (N, 2) decision values of some poses, and of their mirror images.
    """
    examples, negatives = training_set.positives.poses, training_set.negatives.poses
    if is_one_sided(training_set.parts) or not len(negatives):
        return is_one_sided(training_set.parts)
    mistakes, (plain, mirrored) = (values(negatives) > 0).sum(0), (values(examples) > 0).T
    many = mistakes[1] - mistakes[0] > 0.3 * min(len(negatives), len(examples), MOST_POSITIVES)
    return bool(many and not (mirrored & ~plain).any())


class _Learner:
    """Fits a training set's linear functions, to all of its examples or without a fold of them."""

    def __init__(self, name: str, training_set: TrainingSet, tracks: StoredTracks) -> None:
        self.examples, positives, self.negatives, self._space = prepare_examples(name, training_set, tracks)
        self._blends = training_set.descriptor == DEFAULT
        self._given = np.arange(len(self.negatives.poses)) < len(training_set.negatives.poses)
        self.example_folds, self.negative_folds = (
            np.unique(each.groups, return_inverse=True)[1] % FOLDS for each in (self.examples, self.negatives)
        )
        some = self.examples.poses[:: len(self.examples.poses) // 10 + 1]
        close_ups = without_limbs(some)  # counterexamples, unless the descriptor cannot tell them from `some`
        if np.allclose(self._space(close_ups), self._space(some)):
            close_ups = Poses.empty()
        everybody = Poses.join([positives, self.negatives.poses, close_ups])
        self._folds = np.concatenate(
            [
                np.resize(self.example_folds, len(positives)),
                self.negative_folds,
                np.full(len(close_ups), FOLDS),
            ]
        )
        self._vectors = self._space(everybody), self._space(everybody, mirrored=True)
        self._problem = Problem(self._vectors[0], np.arange(len(everybody)) < len(positives))

    def fit(self, without: int | None = None) -> tuple[Floats, float]:
        """Return (2, D) weights, for a pose and for its mirror image, and their bias, leaving out a fold."""
        svm = self._problem.fit(self._folds != without)
        weights = np.stack([svm.coefficients @ vectors for vectors in self._vectors])
        if not self._blends or np.linalg.norm(weights[0]) < NO_DIFFERENCE:
            return weights, svm.bias
        kept = self.example_folds != without
        wrong = self.negatives.poses[self._given & (self.negative_folds != without)]
        query, bias = rocchio(self.examples.poses[kept], wrong, self._space.parts)
        share = svm_share(len(np.unique(self.examples.groups[kept])))
        return share * weights + (1 - share) * query, share * svm.bias + (1 - share) * bias

    def held_out(self, descriptor: Descriptor, mirror: bool) -> dict[str, float] | None:
        """Summarise how each fold fares in a search by what the other folds teach; None with too few."""
        if min(len(self.examples), len(self.negatives)) < 2:
            return None
        vectors = descriptor.describe(Poses.join([self.examples.poses, self.negatives.poses]))
        folds = np.append(self.example_folds, self.negative_folds)
        values = np.zeros(len(folds))
        for fold in np.unique(folds):
            weights, bias = self.fit(without=fold)
            values[folds == fold] = (vectors[folds == fold] @ weights[: 1 + mirror].T).max(1) + bias
        examples, negatives = np.split(values, [len(self.example_folds)])
        return held_out_summary(examples, self.examples.groups, negatives)


def train(name: str, training_set: TrainingSet, tracks: StoredTracks) -> Classifier:
    """Train a linear classifier: an SVM, which for the default descriptor is blended with Rocchio's query.

    Args:
        name: The classifier's name.
        training_set: Its examples and settings.
        tracks: The library, from which negatives are sampled if the training set asks for it.

    Raises:
        Error: There are no negatives, or they do not differ from the examples.
    """
    descriptor, learner = load_descriptor(training_set.descriptor), _Learner(name, training_set, tracks)
    weights, bias = learner.fit()
    length = float(np.linalg.norm(weights[0]))
    if length < NO_DIFFERENCE:
        raise Error(f"the examples of {name!r} do not differ from the counterexamples; choose others")
    one_sided = is_sided(training_set, lambda poses: descriptor.describe(poses) @ weights.T + bias)
    held_out = learner.held_out(
        descriptor, not one_sided if training_set.mirror is None else training_set.mirror
    )
    weights = (weights / length).astype(np.float32)
    return Classifier(
        name, training_set, descriptor.version, weights, bias / length, 1 / length, one_sided, held_out
    )


def _with_sampled(given: Poses, positives: Poses, space: Space, pool: Poses) -> Poses:
    """Return the given negatives, a random set, and as many again that a first classifier finds hardest."""
    if not len(pool):
        return given
    positive_vectors, vectors = space(positives), space(pool)
    clean = np.flatnonzero(~suspects(positive_vectors, vectors))
    first, rest = clean[:FIRST_ROUND], clean[FIRST_ROUND:]
    if len(rest):
        both = np.concatenate([positive_vectors, vectors[first]])
        fit = Problem(both, np.arange(len(both)) < len(positive_vectors)).fit()
        rest = rest[np.argsort(-(vectors[rest] @ (fit.coefficients @ both)))[:FIRST_ROUND]]
    return Poses.join([given, pool[first], pool[rest]])


def held_out_summary(positives: Floats, groups: Ints, negatives: Floats) -> dict[str, float]:
    """Summarise held-out decision values. An example, which is a group of frames, scores as their mean."""
    group_of = np.unique(groups, return_inverse=True)[1]
    examples = np.bincount(group_of, positives) / np.bincount(group_of)
    return {
        "examples": len(examples),
        "recognised": int((examples > 0).sum()),
        "false_alarms": round(float((negatives > 0).mean()), 4),
        "ranked_above": round(float((examples[:, None] > negatives).mean()), 4),
    }
