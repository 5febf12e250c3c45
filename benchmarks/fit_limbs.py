"""Learn what the `limbs` descriptor ships with, and write posesearch/pose/descriptors/limbs.npz.

python benchmarks/fit_limbs.py DATA [--estimator NAME]...

annotated.py says what DATA holds. Only annotated joints are read, never a pose's label. The file keeps
weights and means, and nobody's pose.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from annotated import Annotated, read_annotated
from scipy.optimize import minimize
from scipy.special import log_softmax

from posesearch.pose.descriptors import limbs
from posesearch.pose.descriptors.limbs import PARTS_IN_SET, WAVES, Limbs, Statistics, centred, query_waves
from posesearch.pose.descriptors.measures import MEASURES, PAIRED_POINTS
from posesearch.pose.named import TORSO, NamedPose, named_poses
from posesearch.pose.parts import SELECTIONS, compared_parts, trust
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LANDMARKS, LIMBS, POINT, STICK_ENDS

CACHE = Path(__file__).with_name("out") / "estimates"

# The similarity.
QUERIES = 600  # from each data set and estimator
ALIKE = 0.27  # the distance between annotated poses, about radians a limb, up to which they are the same
WRIST_WEIGHT, TORSO_WEIGHT = 0.3, 0.5  # of a squared torso length and radian, against 1 for a limb's angle
COMMON = 20  # a query with more matches than this counts less, or hanging arms would decide everything
RIDGE = 0.002
LEAST_WEIGHT = 0.01  # so that a query can use every wave

# The named poses' models.
SAMPLES = 2000
BUILD, JOINT_NOISE, HEAD_NOISE = 0.04, 0.03, 0.07  # torso lengths: of both sides alike, and of each point
YAW, LEAN, SIZE = 0.26, 0.07, 0.06  # radians, radians, and the share by which a torso's length is misjudged
SYMMETRIC = 0.9999  # the cosine of a figure's vector with its mirror image's
LEAST_FROM_LIMBS = 0.45  # of a typical score, so that nobody is counted for their torso alone
SHRINKAGE = 0.5
TYPICAL = 0.93  # what a model gives the mean of its samples


def _annotated_body(poses: Poses) -> tuple[np.ndarray, ...]:
    """Return complex arm and leg segments (N, 2, side), and wrists (N, side) in torso lengths about the neck.

    Annotators name the sides differently, so the arm on the picture's right always comes first.
    """
    places = poses.points[..., :2] @ np.array([1, 1j], np.complex64)
    places = (places - places[:, [POINT["neck"]]]) / poses.torso_length[:, None]
    arms, legs = np.split(places[:, PAIRED_POINTS], 2, 1)
    arms = np.where(arms[:, :1, :1].real < arms[:, :1, 1:].real, arms[..., ::-1], arms)
    return np.diff(arms, axis=1), np.diff(legs, axis=1), arms[:, 2], places[:, [POINT["pelvis"]]]


def limb_turns(queries: Poses, others: Poses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compare annotated poses. Each result's first axis is for the query, then for its mirror image.

    Returns:
        The (2, Q, N, 4) angles between arm segments; the (2, Q, N, 2, 4) angles between leg segments, with
        the legs paired either way; and a (2, Q, N) penalty for the wrists' places and the torso's lean.
    """

    def turns(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return np.angle(ours[:, None] * theirs.conj()).reshape(len(ours), len(theirs), -1)

    their_arms, their_legs, their_wrists, their_torsos = _annotated_body(others)
    sides = [
        (
            turns(arms, their_arms),
            np.stack([turns(legs, their_legs), turns(legs[..., ::-1], their_legs)], 2),
            WRIST_WEIGHT * (abs(wrists[:, None] - their_wrists) ** 2).sum(2)
            + TORSO_WEIGHT * turns(torsos, their_torsos)[..., 0] ** 2,
        )
        for arms, legs, wrists, torsos in map(_annotated_body, (queries, queries.mirrored()))
    ]
    return tuple(map(np.array, zip(*sides, strict=True)))


def annotated_distances(queries: Poses, others: Poses, with_legs: bool) -> np.ndarray:
    """Return (Q, N) mean squared angles between annotated limbs, for the nearer of a query and its mirror."""
    arms, legs, penalty = limb_turns(queries, others)
    distances = (arms**2).mean(3) + penalty / 4
    if with_legs:
        distances = (distances + (legs**2).mean(4).min(3)) / 2
    return distances.min(0)


@dataclass(frozen=True)
class Rankings:
    """Queries among the N people of one data set, and which people each should find."""

    waves: np.ndarray  # (2, Q, W) complex, of each query and its mirror image, times their importance
    vectors: np.ndarray  # (N, D)
    relevance: np.ndarray  # (Q, N), summing to the query's weight
    own_film: np.ndarray  # (Q, N), which is ignored

    @classmethod
    def of(cls, people: Annotated, mean: np.ndarray, legs: bool) -> "Rankings":
        needed = SELECTIONS["full" if legs else "arms"] & LIMBS
        people = people[people.found & (people.truth.visibility[:, needed] > 0).all(1)]
        armed = np.flatnonzero(trust(people.estimates)[:, SELECTIONS["arms"]].sum(1) >= 3)
        rows = np.random.default_rng(0).permutation(armed)[:QUERIES]
        own_film = people.film[rows, None] == people.film
        distances = annotated_distances(people.truth[rows], people.truth, legs)
        distances[own_film] = np.inf
        reach = np.maximum(distances.min(1, keepdims=True), ALIKE**2)  # even a rare pose has a nearest
        relevance = np.exp(-0.5 * (distances / reach) ** 2)
        matches = relevance.sum(1, keepdims=True)
        relevance *= np.minimum(1, COMMON / matches) / matches
        sides = []
        for queries in (people.estimates[rows], people.estimates[rows].mirrored()):
            parts = np.array([compared_parts(queries[[row]], None) for row in range(len(queries))])
            sides.append(np.multiply(*query_waves(queries, parts, mean)))
        vectors = Limbs().describe(people.estimates)
        return cls(np.array(sides, np.complex64), vectors, relevance.astype("f4"), own_film)

    def loss(self, spectrum: np.ndarray, mean: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the cross-entropy of the softmax of the scores with the relevance, and its (W,) gradient."""
        scores = np.array([centred(side * spectrum, mean) @ self.vectors.T for side in self.waves])
        logs = log_softmax(np.where(self.own_film, np.float32(-60), scores.max(0)), 1)
        slopes = np.exp(logs) * self.relevance.sum(1, keepdims=True) - self.relevance
        mirrored = scores[1] > scores[0]
        gradient = sum(
            (side.conj() * deviations((slopes * won) @ self.vectors, mean)).real.sum(0)
            for side, won in zip(self.waves, (~mirrored, mirrored), strict=True)
        )
        return -float((self.relevance * logs).sum(dtype=float)), gradient


def deviations(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return the (N, W) complex waves of vectors less their mean; 0 where they are not seen."""
    cosines, sines, seen = np.split(vectors, [WAVES, 2 * WAVES], 1)
    return cosines + 1j * sines - mean * seen[:, limbs.SET_OF]


def fit_spectrum(people: list[Annotated], mean: np.ndarray) -> np.ndarray:
    """Return the (W,) weights under which estimates best rank people whose annotated joints are alike.

    Left and right share their weights, which leaves 46 numbers to learn.
    """
    groups = [
        (some[np.isin(some.source, sources)], legs)
        for some in people
        for sources, legs in ((["flic"], False), (["buffy", "coco"], False), (["lsp", "coco"], True))
    ]
    rankings = [Rankings.of(some, mean, legs) for some, legs in groups if len(some.found)]
    names = [f"{MEASURES[m].name} {h}" for m, h in zip(limbs.MEASURE_OF, limbs.HARMONIC_OF, strict=True)]
    tied = np.unique(names, return_inverse=True)[1]
    total = sum(float(ranking.relevance.sum()) for ranking in rankings)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradients = zip(*(ranking.loss(weights[tied], mean) for ranking in rankings), strict=True)
        gradient = np.bincount(tied, sum(gradients)) / total + 2 * RIDGE * weights
        return sum(losses) / total + RIDGE * weights @ weights, gradient

    start = np.full(tied.max() + 1, 0.2)
    bounds = [(LEAST_WEIGHT, None)] * len(start)
    return minimize(objective, start, jac=True, bounds=bounds, options={"maxiter": 30}).x[tied].astype("f4")


def instances(figure: Poses, looseness: float) -> Poses:
    """Return `SAMPLES` people who hold a figure's pose, as an estimator might see them."""
    rng = np.random.default_rng(0)
    table = figure.points[:, :LANDMARKS].repeat(SAMPLES, 0)
    before = table[..., :2] @ np.array([1, 1j])
    places = before.copy()
    for inner, outer in STICK_ENDS[LIMBS]:
        change = np.exp(rng.normal(0, looseness / 2, SAMPLES) + 1j * rng.normal(0, looseness, SAMPLES))
        places[:, outer] = places[:, inner] + (before[:, outer] - before[:, inner]) * change
    # The whole figure leans a little, and the upper body further, about the pelvis.
    pelvis, upper = places[:, PAIRED_POINTS[3]].mean(1, keepdims=True), slice(POINT["left_hip"])
    places[:, upper] = pelvis + (places[:, upper] - pelvis) * np.exp(
        1j * rng.normal(0, looseness / 2, (SAMPLES, 1))
    )

    def noise(spread: float, *shape: int) -> np.ndarray:
        return TORSO * rng.normal(0, spread, (SAMPLES, *shape, 2)) @ np.array([1, 1j])

    for left, right in PAIRED_POINTS[[1, 2, 4, 5]]:
        build = noise(BUILD)
        places[:, left] += build
        places[:, right] -= build.conj()
    places[:, POINT["nose"]] += noise(HEAD_NOISE)
    yaw = rng.normal(0, YAW, (SAMPLES, 1))
    places = places.real * np.cos(yaw) + table[..., 2] * np.sin(yaw) + 1j * places.imag
    places[:, PAIRED_POINTS[3]] *= rng.normal(1, SIZE, (SAMPLES, 1))
    places = (places + noise(JOINT_NOISE, LANDMARKS)) * np.exp(1j * rng.normal(0, LEAN, (SAMPLES, 1)))
    table[..., 0], table[..., 1] = places.real, places.imag
    return Poses.from_landmarks(table)


def discriminant(
    samples: np.ndarray, everybody: np.ndarray, mean: np.ndarray, used: np.ndarray
) -> np.ndarray:
    """Return the (W,) complex weights of Fisher's linear discriminant, which give the samples 1 on average.

    Args:
        samples: (S, D) vectors of people who hold a pose.
        everybody: (N, D) vectors of real people. Those who show the same parts are the other class.
        mean: (W,) the waves of the average person, who gets 0.
        used: (W,) the waves that may have a weight.
    """
    parts = samples[:, 2 * WAVES :].all(0)
    comparable = everybody[everybody[:, 2 * WAVES :][:, parts].all(1)]
    ours, theirs = (
        np.ascontiguousarray(deviations(each, mean)[:, used], complex).view(float)
        for each in (samples, comparable)
    )
    scatter = np.cov(ours.T) + np.cov(theirs.T) + SHRINKAGE * np.eye(ours.shape[1])
    direction = np.linalg.solve(scatter, ours.mean(0))
    weights = np.zeros(WAVES, complex)
    weights[used] = (direction / (direction @ ours.mean(0))).view(complex)
    return weights


def variant_model(
    samples: np.ndarray, hidden: np.ndarray, entry: dict, everybody: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """Return the (D,) function that recognises one variant of a named pose.

    Args:
        samples: (S, D) vectors of people who hold it.
        hidden: (10,) the parts that it hides. Whoever shows one of them is ruled out.
        entry: Its table in named.toml.
        everybody: As for `discriminant`.
        mean: As for `discriminant`.
    """
    seen, in_profile = samples[:, 2 * WAVES :].all(0), entry.get("in_profile", False)
    of_limbs = seen & PARTS_IN_SET[:, LIMBS].any(1)
    is_turn = np.array([MEASURES[number].name == "turn" for number in limbs.MEASURE_OF])
    # A pose of the limbs is the same from behind. For a pose without limbs, the turn is all there is to it.
    used = seen[limbs.SET_OF] & (~is_turn | in_profile) if of_limbs.any() else is_turn
    weights = discriminant(samples, everybody, mean, used)
    if in_profile:
        weights[is_turn] = weights[is_turn].real  # cosines alone: either shoulder may be the nearer
    model = centred(weights[None], mean)[0]
    model *= TYPICAL * entry.get("certainty", 1) / (samples @ model).mean()
    constants = model[2 * WAVES :]
    constants -= PARTS_IN_SET[:, hidden].any(1) & (PARTS_IN_SET.sum(1) == 1)
    if of_limbs.any():
        # An unseen limb scores as an average one. Where that would do, as for a bow's legs, seeing it counts.
        earned = (samples @ (model * of_limbs[limbs.SET_OF_DIMENSION])).mean()
        lacking = max(LEAST_FROM_LIMBS - earned, 0)
        constants += lacking * of_limbs / of_limbs.sum()
        constants[limbs.PART_SETS.index(("torso",))] -= lacking
    return model


def is_symmetric(figure: Poses) -> bool:
    """Return whether a figure and its mirror image are the same pose, with the same parts seen."""
    straight, mirrored = Limbs().describe(Poses.join([figure, figure.mirrored()]))
    return bool(straight @ mirrored > SYMMETRIC * straight @ straight)


def variant_models(pose: NamedPose, everybody: np.ndarray, mean: np.ndarray) -> Iterator[tuple]:
    """Yield the model, peak, figure and limbs of each variant and of its mirror image, and its side.

    The side is 1 for the mirror image of a one-sided pose. All forms of a symmetric pose have side 0.
    """
    variants, one_sided = pose.variants, not pose.entry.get("symmetric", is_symmetric(pose.variants[:1]))
    for row, entry in enumerate(pose.entries):
        # The main figure comes first, then this variant's, then its instances.
        straight = Poses.join([variants[[0, row]], instances(variants[[row]], entry["looseness"])])
        both = one_sided or not is_symmetric(variants[[row]])
        for side, poses in enumerate((straight, straight.mirrored())[: 1 + both]):
            needed, defining = (trust(poses[:2]) > 0) & LIMBS
            vectors = Limbs().describe(poses[1:])
            model = variant_model(vectors[1:], needed & ~defining, entry, everybody, mean)
            yield model, (vectors @ model).max(), vectors[0], defining, side * one_sided


def fit(people: list[Annotated], spectrum: np.ndarray | None = None) -> Statistics:
    """Learn from each estimator's poses of the annotated people. A given `spectrum` is kept."""
    poses = Poses.join([some.estimates[some.found] for some in people])
    everybody = Limbs().describe(Poses.join([poses, poses.mirrored()]))
    cosines, sines, seen = np.split(everybody.sum(0, float), [WAVES, 2 * WAVES])
    mean = ((cosines + 1j * sines) / seen[limbs.SET_OF]).astype(np.complex64)
    rows = [
        (*row, pose.entry["looseness"], 2 * number + side)
        for number, pose in enumerate(named_poses().values())
        for *row, side in variant_models(pose, everybody, mean)
    ]
    spectrum = fit_spectrum(people, mean) if spectrum is None else spectrum
    return Statistics(spectrum, mean, *map(np.array, zip(*rows, strict=True)))


def arguments(description: str) -> argparse.ArgumentParser:
    """Return the options that this script shares with matching.py."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--estimator", action="append", help="repeats; by default neural")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where estimates are kept between runs")
    return parser


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    learned = fit([read_annotated(args.data, name, args.cache) for name in args.estimator or ["neural"]])
    np.savez_compressed(Path(limbs.__file__).with_suffix(".npz"), **vars(learned))
