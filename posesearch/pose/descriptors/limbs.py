"""The default descriptor: the measures of a pose as Fourier series, compared by a learned similarity.

A vector holds the cosine and sine of each harmonic of each measure, then a 1 for each set of parts that
some measure needs. All of these are 0 where a part is not seen. Any smooth function of a measure is then an
inner product with the vector, and all that was learned is on the query's side, in `limbs.npz`.
`benchmarks/fit_limbs.py` writes that file.
"""

from dataclasses import dataclass, fields
from functools import cached_property, partial
from importlib.resources import files
from typing import Any, Self

import numpy as np

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.descriptors.frame import weakest
from posesearch.pose.descriptors.measures import MEASURES, Bodies
from posesearch.pose.parts import trust
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import LIMBS, PARTS

# A wave is one harmonic of one measure. These give each wave's measure, its harmonic, and its set of parts.
MEASURE_OF = np.arange(len(MEASURES)).repeat([measure.harmonics for measure in MEASURES])
HARMONIC_OF = np.concatenate([np.arange(1, m.harmonics + 1, dtype=np.float32) for m in MEASURES])
PART_SETS = list(dict.fromkeys(measure.parts for measure in MEASURES))
SET_OF = np.array([PART_SETS.index(MEASURES[number].parts) for number in MEASURE_OF])
WAVES = len(MEASURE_OF)
PARTS_IN_SET = np.array([[part in parts for part in PARTS] for parts in PART_SETS])
WAVES_IN_SET = np.eye(len(PART_SETS), dtype=np.float32)[SET_OF]
SET_OF_DIMENSION = np.concatenate([SET_OF, SET_OF, np.arange(len(PART_SETS))])

# These were chosen on FLIC, Buffy, LSP and filmed gestures; benchmarks/matching.py measures them.
JOINT_NOISE = 0.05  # torso lengths
RARITY_POWER = 0.5  # how much more an unusual limb counts than a usual one; 0 treats them alike
RARE_TOLERANCE = 0.5  # radians by which such a limb is blurred, as few people will match it closely
NEAR_NAMED = (0.55, 0.75)  # a named pose's scores between which a query comes to be taken for that pose
ANGLE_NOISE = 0.03  # radians: a pose that is as loose as this then replaces half of a photographed query
IS_FIGURE = (0.97, 1.0)  # similarities to the named pose's own figure between which it replaces the rest
DISTINCT_VARIANTS = 0.8  # the named pose's share from which each variant draws its own ANN candidates
EXACT_SHARPNESS = 3.0  # how much faster the score falls around the query as it was before denoising
SAME_POSE = 0.75  # the similarity from which people mostly hold the same pose
SIMILARITIES, PRINTED_SCORES = (-0.25, SAME_POSE), (0.0, 0.8)  # with straight lines between, and on to 1


@dataclass(frozen=True)
class Statistics:
    """What was learned from annotated pictures.

    The last six arrays have a row for each variant of each named pose, and of its mirror image.

    Attributes:
        spectrum: (W,) the weight of each wave in the similarity.
        mean: (W,) complex, each wave's mean over people in whom it is seen.
        models: (V, D) linear functions that tell a variant from people in general.
        peaks: (V,) about the most that each function gives anybody.
        figures: (V, D) the vector of the variant's figure.
        limbs: (V, 10) the limbs that define it.
        looseness: (V,) radians by which the limbs of people who hold it differ from the figure's.
        groups: (V,) a number that the variants of one pose share.
    """

    spectrum: Floats
    mean: np.ndarray
    models: Floats
    peaks: Floats
    figures: Floats
    limbs: Flags
    looseness: Floats
    groups: Ints

    @classmethod
    def read(cls, file: Any) -> Self:
        """Read a path or an open file that `np.savez` wrote from these arrays."""
        with np.load(file) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))

    def models_within(self, compared: Flags) -> Floats:
        """Return the (V, D) models with only some (D,) dimensions, scaled to give their figures as much."""
        models = self.models * compared
        scales = np.vecdot(self.models, self.figures) / np.maximum(np.vecdot(models, self.figures), 1e-6)
        return models * scales[:, None]


def printed_score(similarity: Floats, peak: float = 1.0) -> Floats:
    """Map a similarity, which is 0 by chance and `peak` for the query itself, to a score from 0 to 1."""
    return np.interp(similarity, (*SIMILARITIES, peak), (*PRINTED_SCORES, 1))


def centred(weights: np.ndarray, mean: np.ndarray) -> Floats:
    """Return (N, D) linear functions that are 0 for the average person, and for parts that are not seen.

    Args:
        weights: (N, W) complex: the real part weighs a wave's cosine, the imaginary part its sine.
        mean: (W,) complex, the waves of the average person.
    """
    by_chance = (weights * mean.conj()).real @ WAVES_IN_SET
    return np.hstack([weights.real, weights.imag, -by_chance], dtype=np.float32)


def query_waves(query: Poses, parts: Floats, mean: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Return the (N, W) complex waves of some queries, and how much each counts before the learned weights.

    A wave counts less as its parts do, and as noise in the joints could shift its phase. Those of a limb
    that is held in an unusual way count more, and match more loosely.

    Args:
        query: N poses.
        parts: (10,) or (N, 10), how much each part is to count.
        mean: (W,) complex, the waves of the average person.
    """
    bodies = Bodies(query)
    waves = np.exp(1j * bodies.phases()[MEASURE_OF].T * HARMONIC_OF)
    rarity = 1 - (waves * mean.conj()).real @ WAVES_IN_SET / WAVES_IN_SET.sum(0)  # (N, sets), from 0 to 2
    sets = weakest(PARTS_IN_SET, bodies.ordered(parts)) * rarity**RARITY_POWER
    # Blurring a phase damps its higher harmonics. The blur for rarity spares the first, to keep its weight.
    noise = HARMONIC_OF**2 * (JOINT_NOISE / bodies.levers()[MEASURE_OF].T) ** 2
    tolerance = (HARMONIC_OF**2 - 1) * (RARE_TOLERANCE * rarity[:, SET_OF]) ** 2
    return waves, np.exp(-0.5 * (noise + tolerance)) * sets[:, SET_OF]


class Limbs(Descriptor):
    """The default descriptor.

    Args:
        statistics: What was learned; by default, what ships with the package.
    """

    version = 2
    keys_only = True
    waves = WAVES

    def __init__(self, statistics: Statistics | None = None) -> None:
        self._given = statistics

    @cached_property
    def statistics(self) -> Statistics:
        """What was learned. Only queries need it, so indexing never reads the file."""
        return self._given or Statistics.read(files(__package__) / "limbs.npz")

    def describe(self, poses: Poses) -> Floats:
        """Return an (N, D) vector for each pose: the harmonics of its measures, faded by their visibility."""
        bodies = Bodies(poses)
        angles = bodies.phases()[MEASURE_OF]
        angles *= HARMONIC_OF[:, None]
        table = np.ones((len(SET_OF_DIMENSION), len(poses)), np.float32)
        np.cos(angles, out=table[:WAVES])
        np.sin(angles, out=table[WAVES : 2 * WAVES])
        table *= weakest(PARTS_IN_SET, bodies.ordered(trust(poses))).T[SET_OF_DIMENSION]
        return table.T

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Return a function for each pose, which is 1 for that very pose and 0 for the average person."""
        mean = self.statistics.mean
        waves, importance = query_waves(query, parts, mean)
        importance = importance * self.statistics.spectrum
        perfect = (importance * (1 - (waves * mean.conj()).real)).sum(1, keepdims=True)
        return Probe.of(centred(waves * importance / np.maximum(perfect, 1e-9), mean), printed_score)

    def denoised_probe(self, query: Poses, parts: Floats) -> Probe:
        """Average the query over its interval, and pull it towards a named pose that it is an instance of.

        A last, narrow function is the first pose as it is, so that nobody outscores the query's own person.
        """
        functions, peak, pull = self._denoised(query, parts)
        exact = EXACT_SHARPNESS * self.probe(query[:1], parts).weights
        offsets = np.append(np.zeros(len(functions)), peak - EXACT_SHARPNESS)
        unit = partial(printed_score, peak=peak)
        # While they share a good part of the query's own function, one can draw candidates for all.
        variants = len(functions) if pull > DISTINCT_VARIANTS else 1
        return Probe.of(np.vstack([functions, exact]), unit, offsets, variants)

    def _denoised(self, query: Poses, parts: Floats) -> tuple[Floats, float, float]:
        """Return a query's (Q, D) functions, about the most that they give, and the named pose's share.

        There is one for each variant of the named pose that fits the query best, the nearest first. In
        that pose's parts, each is a blend of the variant's model and the query's own function.
        """
        learned, shown = self.statistics, parts * trust(query)
        own = np.average(self.probe(query, shown).weights, 0, shown.sum(1) + 1e-9)
        vector = self.describe(query).mean(0)
        models = learned.models_within(compared=(own[2 * WAVES :] != 0)[SET_OF_DIMENSION])
        usable = ~(learned.limbs & (parts == 0)).any(1) & (learned.limbs.any(1) == parts[LIMBS].any())
        scores = models @ vector
        # As in a Kalman update: the tighter the named pose, the more of the query's deviation is noise.
        pulls = (
            ANGLE_NOISE**2 / (ANGLE_NOISE**2 + learned.looseness**2) * np.interp(scores, NEAR_NAMED, (0, 1))
        )
        pulls += (1 - pulls) * np.interp(learned.figures @ own, IS_FIGURE, (0, 1))
        in_parts = own * (learned.figures[:, 2 * WAVES :] > 0)[:, SET_OF_DIMENSION]
        shares = in_parts @ vector / max(own @ vector, 1e-6)
        best = np.argmax(usable * pulls * shares * scores)
        pull, share = usable[best] * pulls[best], shares[best]
        if pull * share * scores[best] <= 0:
            return own[None], 1.0, 0.0
        variants = np.flatnonzero(usable & (learned.groups == learned.groups[best]))
        variants = variants[np.argsort(-scores[variants], kind="stable")]
        peak = 1 + pull * share * max(learned.peaks[variants].max() - 1, 0)
        return own + pull * (share * models[variants] - in_parts[best]), float(peak), float(pull)
