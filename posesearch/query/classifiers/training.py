"""Training a pose classifier (Eichner et al. 2012, sections 9.3 and 9.4)."""

from dataclasses import replace

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.pose.descriptors import Descriptor, load_descriptor
from posesearch.pose.descriptors.frame import all_in_view
from posesearch.pose.parts import compared_parts, is_one_sided
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import LIMBS, OPPOSITE_PART, STICK_ENDS, points
from posesearch.query.classifiers.classifier import Classifier, Examples, TrainingSet
from posesearch.query.classifiers.svm import Problem

POOL, FIRST_ROUND = 4000, 600  # sampled negatives: all that are looked at, and those trained on first
MOST_POSITIVES = 300  # frames, before augmentation
SHIFT, GROWTH, JITTER = 0.05, 1.08, 0.03  # torso lengths, a factor, torso lengths
SUSPECT = 0.85  # sampled poses this far from the average pose towards the examples may be unmarked ones


def augmented(poses: Poses, rng: np.random.Generator) -> Poses:
    """Seven times as many: the body shifted four ways and scaled two within its window (section 9.3).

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
    table = poses.points.copy()
    table[:, STICK_ENDS[LIMBS, 1], 3] = 0
    return replace(poses, points=table)


def sample_poses(
    tracks: StoredTracks, training_set: TrainingSet, pixels: bool, rng: np.random.Generator
) -> Poses:
    """Up to `POOL` key poses in random order, from any track but the positives' own."""
    sizes = tracks.sizes()
    ids = np.setdiff1d(sizes[:, 0], tracks.of_tracks(training_set.own_tracks))
    loaded = tracks.load(rng.permutation(ids)[: POOL // 4 if pixels else POOL // 2], pixels)
    return loaded.keys[rng.permutation(len(loaded.keys))[:POOL]]


class Space:
    """A descriptor with only the dimensions of the parts that the examples show."""

    def __init__(self, descriptor: Descriptor, positives: Poses, parts: str | None) -> None:
        self._descriptor = descriptor
        shown = compared_parts(positives, parts)
        some, chosen = all_in_view(positives[:50]), (shown >= shown.max() / 2).astype(np.float32)
        probe = descriptor.probe(some, chosen)
        flipped = descriptor.probe(descriptor.mirrored(some), chosen[OPPOSITE_PART])
        self._masks = probe.weights.any(0), flipped.weights.any(0)

    def __call__(self, poses: Poses, mirrored: bool = False) -> Floats:
        """(N, D) of the poses or of their mirror images."""
        return (
            self._descriptor.describe(self._descriptor.mirrored(poses) if mirrored else poses)
            * self._masks[mirrored]
        )


def same_handed(poses: Poses, descriptor: Descriptor) -> Poses:
    """The examples, those mirrored whose mirror image is clearly more like the others."""
    mirrors = descriptor.mirrored(poses)
    straight, flipped = descriptor.describe(poses), descriptor.describe(mirrors)
    sidedness = straight - flipped
    lean = sidedness @ np.linalg.svd(sidedness, full_matrices=False)[2][0]
    lean *= np.sign(np.sign(lean).sum() + np.sign(lean[0]) / 2)
    odd = lean < -0.5 * np.linalg.norm(straight, axis=1)
    return Poses.join([poses, mirrors])[np.arange(len(poses)) + odd * len(poses)]


def suspects(positives: Floats, pool: Floats) -> Flags:
    """Which sampled vectors lie so far towards the examples that they are probably the pose itself."""
    average = pool.mean(0)
    direction = positives.mean(0) - average
    return (pool - average) @ direction > SUSPECT * np.quantile((positives - average) @ direction, 0.3)


def training_sets(
    name: str, training_set: TrainingSet, tracks: StoredTracks
) -> tuple[Examples, Poses, Examples, Space]:
    """The examples turned one way, the same augmented, the negatives (given ones first), and their space."""
    rng = np.random.default_rng(training_set.seed)
    descriptor = load_descriptor(training_set.descriptor)
    kept = np.sort(rng.permutation(len(training_set.positives.poses))[:MOST_POSITIVES])
    examples, groups = training_set.positives.poses[kept], training_set.positives.groups[kept]
    if not is_one_sided(training_set.parts):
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


def is_sided(training_set: TrainingSet, values: Floats, examples: int) -> bool:
    """Whether mirror images are wrong, from (N, 2) values of the given negatives, straight and mirrored."""
    mistakes = (values > 0).sum(0)
    return is_one_sided(training_set.parts) or bool(
        mistakes[1] - mistakes[0] > 0.3 * min(len(values), examples)
    )


def train(name: str, training_set: TrainingSet, tracks: StoredTracks) -> Classifier:
    descriptor, given = load_descriptor(training_set.descriptor), len(training_set.negatives.poses)
    wanted, positives, unwanted, space = training_sets(name, training_set, tracks)
    examples, groups = wanted.poses, wanted.groups
    negatives, negative_groups = unwanted.poses, unwanted.groups
    some = examples[:: len(examples) // 10 + 1]
    hidden = without_limbs(some)
    if not np.allclose(space(hidden), space(some)):  # so that a close-up is no match
        negatives = Poses.join([negatives, hidden])
    everybody = Poses.join([positives, negatives])
    vectors, positive = space(everybody), np.arange(len(everybody)) < len(positives)
    problem = Problem(vectors, positive)
    fit = problem.fit()
    weights = np.stack([fit.coefficients @ vectors, fit.coefficients @ space(everybody, mirrored=True)])
    length = float(np.linalg.norm(weights[0]))
    if length < 1e-6:
        raise Error(f"the examples of {name!r} do not differ from the counterexamples; choose others")
    marked = descriptor.describe(negatives[:given]) @ weights.T + fit.bias if given else np.zeros((0, 2))
    one_sided = is_sided(training_set, marked, len(examples))
    held_out = None
    if len(set(groups)) > 1 and len(set(negative_groups)) > 1:
        all_groups = np.concatenate(
            [np.resize(groups, len(positives)), np.resize(negative_groups, len(negatives))]
        )
        values = problem.held_out(all_groups)
        held_out = held_out_summary(
            values[: len(examples)], groups, values[len(positives) :][: len(negative_groups)]
        )
    return Classifier(
        name,
        training_set,
        descriptor.version,
        weights / length,
        fit.bias / length,
        1 / length,
        one_sided,
        held_out,
    )


def _with_sampled(given: Poses, positives: Poses, space: Space, pool: Poses) -> Poses:
    """The given negatives, a random set, and as many again that a first classifier finds hardest."""
    if not len(pool):
        return given
    wanted, vectors = space(positives), space(pool)
    clean = np.flatnonzero(~suspects(wanted, vectors))
    first, rest = clean[:FIRST_ROUND], clean[FIRST_ROUND:]
    if len(rest):
        both = np.concatenate([wanted, vectors[first]])
        fit = Problem(both, np.arange(len(both)) < len(wanted)).fit()
        rest = rest[np.argsort(-(vectors[rest] @ (fit.coefficients @ both)))[:FIRST_ROUND]]
    return Poses.join([given, pool[first], pool[rest]])


def held_out_summary(positives: Floats, groups: Ints, negatives: Floats) -> dict[str, float]:
    """How held-out examples fare against held-out negatives. An example scores as its mean frame."""
    group_of = np.unique(groups, return_inverse=True)[1]
    examples = np.bincount(group_of, positives) / np.bincount(group_of)
    return {
        "examples": len(examples),
        "recognised": int((examples > 0).sum()),
        "false_alarms": round(float((negatives > 0).mean()), 4),
        "ranked_above": round(float((examples[:, None] > negatives).mean()), 4),
    }
