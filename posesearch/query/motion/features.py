"""Motion features: how a body stands at each sample, how its limbs move, and how its hands swing to and fro.

Every feature is a vector of length 1, so an inner product says how far two samples agree on it. Positions are
complex numbers, lengths are in torso lengths, and samples are the last axis of every array.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from posesearch.pose.named import named_poses
from posesearch.pose.plane import fourier_features, gaze, positions, shows_gaze
from posesearch.pose.poses import SEEN, Flags, Floats, Ints
from posesearch.pose.skeleton import LIMBS, PART, STICK_ENDS, points
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.motion.weights import BODY_WEIGHTS

# Samples either way over which something is averaged.
SWING_REACH = 10  # two slow waves of a hand
SIZE_REACH = 6  # the torso's length
SHORT_REACH = 4  # speeds, the palm, and the middle about which a hand swings
CONTEXT = (SWING_REACH + SHORT_REACH + 1) / RATE  # seconds either way on which a sample's features depend

# Speeds, in torso lengths a second.
MOVING = 0.3  # halfway between rest and movement: a little above the estimator's jitter
SWINGING = 0.15  # the same, for the mean speed that a hand spends on going to and fro
BRISK = 1.8  # the same, where the query's limbs and moments are weighed
MAX_SWING = 2.0  # a swing counts for little more beyond this, so that one stray estimate does not make one

FINGERTIPS = 1.5  # times as far from the wrist as the knuckles that an estimator gives
SWING_AXES = np.exp(0.25j * np.pi * np.arange(4), dtype=np.complex64)[:, None, None]  # 45 degrees apart
UNSEEN = 0.9  # a part that cannot be seen is taken to be at rest, and matches so much less than a seen one
STILL_PART = 0.06  # what a part that rests throughout the query counts, against the busiest
HELD_OUT = 0.8  # what a limb that is held out or up counts, against one that moves briskly

TORSO, FOREARMS = PART["torso"], [PART["left_lower_arm"], PART["right_lower_arm"]]
FEATURES = list(BODY_WEIGHTS)
WIDTHS = {"direction": 6, "position": 8, "length": 2, "velocity": 3, "speed": 2, "swing": 4}
WIDTHS |= {"swing_axis": 3, "swing_shape": 4, "palm": 3, "lean": 6, "turn": 2, "gaze": 2}
# A term is one feature of one side of the body: its kind, its part's number and its place in `FEATURES`.
TERMS = [
    (kind, PART[name], number)
    for number, (kind, part) in enumerate(FEATURES)
    for name in ([part] if part in PART else [f"left_{part}", f"right_{part}"])
]
PARTS_OF_KIND = {kind: [part for own, part, _ in TERMS if own == kind] for kind, _ in FEATURES}
PART_OF_TERM, FEATURE_OF_TERM = np.array([term[1:] for term in TERMS]).T
# A vector holds the kinds in turn, each as a flattened (width, parts) array.
TERM_OF_DIMENSION = np.concatenate(
    [np.tile([n for n, term in enumerate(TERMS) if term[0] == kind], WIDTHS[kind]) for kind in PARTS_OF_KIND]
)
DIMENSIONS = len(TERM_OF_DIMENSION)


def on_sphere(components: Sequence[Floats], rest: float) -> Floats:
    """Return (K + 1, ...) vectors of length 1: at the pole for 0, and near the equator well beyond `rest`.

    So stillness agrees with stillness alone, and a movement with the same movement at any brisk tempo.
    """
    stacked = np.stack([*components, np.full_like(components[0], rest)])
    return stacked / np.sqrt((stacked * stacked).sum(0))


def _squared(values: np.ndarray) -> Floats:
    """Return the squared lengths of complex numbers."""
    return values.real**2 + values.imag**2


class MotionFeatures:
    """The features of N samples.

    Each method that `weights.BODY_WEIGHTS` names takes P part numbers, and returns (width, P, N).

    Attributes:
        velocities: (10, N) complex, of each limb's outer end about the neck, and of the trunk in the picture.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples, poses = samples, samples.poses
        self._scale = 1 / samples.smoothed(poses.torso_length, SIZE_REACH)
        self._seen = np.ascontiguousarray(poses.visibility.T >= SEEN)
        self._has_hands = poses.points[:, points("left_index", "right_index"), 3].T > 0
        inner, outer = (positions(poses, ends) for ends in STICK_ENDS.T)
        self._sticks = outer - inner
        # A forearm ends at the fingertips where the estimator gives hands, so that a flick of them shows.
        knuckles = (self._left_and_right("index") + self._left_and_right("pinky")) / 2
        outer[FOREARMS] += FINGERTIPS * self._has_hands * (knuckles - outer[FOREARMS])
        self._ends = outer - inner[TORSO]
        self._ends[TORSO] = (inner[TORSO] + outer[TORSO]) / 2
        later, earlier = samples.shifted(1), samples.shifted(-1)
        per_second = RATE * self._scale / np.maximum(later - earlier, 1, dtype=np.float32)
        self.velocities = (self._ends.take(later, 1) - self._ends.take(earlier, 1)) * per_second

    def _left_and_right(self, point: str) -> np.ndarray:
        return positions(self._samples.poses, points(f"left_{point}", f"right_{point}"))

    def direction(self, parts: list[int]) -> Floats:
        """Return the angle of each part, in three harmonics."""
        sticks = self._sticks[parts]
        angles = np.arctan2(np.ascontiguousarray(sticks.imag), np.ascontiguousarray(sticks.real))
        return fourier_features([angles, 2 * angles, 3 * angles])

    def position(self, parts: list[int]) -> Floats:
        """Return where each part's outer end is, from the neck."""
        ends = self._ends[parts] * self._scale
        return fourier_features([2 * ends.real, 2 * ends.imag, 4 * ends.real, 4 * ends.imag])

    def length(self, parts: list[int]) -> Floats:
        """Return how long each part looks, which tells how far it points at the camera."""
        return fourier_features([5 * np.abs(self._sticks[parts]) * self._scale])

    def velocity(self, parts: list[int]) -> Floats:
        """Return which way each part's outer end goes, if it moves."""
        return on_sphere([self.velocities[parts].real, self.velocities[parts].imag], MOVING)

    def speed(self, parts: list[int]) -> Floats:
        """Return how fast it goes, on a logarithmic scale: a kick is no step."""
        speeds = self._samples.smoothed(np.abs(self.velocities[parts]), SHORT_REACH)
        return fourier_features([1.2 * np.log(speeds + SWINGING)])

    @cached_property
    def _to_and_fro(self) -> Floats:
        """(4, 2, N) the mean speed at which each hand goes to and fro along each of the `SWING_AXES`.

        That is the distance gone less the distance gained, which is nothing for an arm that only rises. It
        ignores the phase, so that five quick waves match three slow ones.
        """
        velocities, smoothed = self.velocities[FOREARMS], self._samples.smoothed
        velocities = velocities * (1 + _squared(velocities) / MAX_SWING**2) ** -0.5
        gone = smoothed(np.abs((velocities * SWING_AXES).real), SWING_REACH)
        return gone - np.abs((smoothed(velocities, SWING_REACH) * SWING_AXES).real)

    def swing(self, forearms: list[int]) -> Floats:
        """Return how much each hand goes to and fro, and along which axis."""
        speeds = self._to_and_fro
        return on_sphere([speeds.mean(0), *(1.3 * (speeds[:2] - speeds[2:]))], SWINGING)

    def swing_axis(self, forearms: list[int]) -> Floats:
        """Return that axis alone, however small or large the swing is."""
        speeds = self._to_and_fro
        return on_sphere(list((speeds[:2] - speeds[2:]) / (speeds.mean(0) + 0.1)), 0.4)

    def swing_shape(self, forearms: list[int]) -> Floats:
        """Return how round each hand's swing is, and how much of it goes along the forearm."""

        def mean(values: Floats) -> Floats:
            return self._samples.smoothed(values, SWING_REACH)

        def about_middle(pixels: np.ndarray) -> np.ndarray:
            return (pixels - self._samples.smoothed(pixels, SHORT_REACH)) * self._scale

        jitter = 0.0005  # the variance of a joint that is held still
        sticks, velocities = self._sticks[forearms], self.velocities[forearms]
        hands = about_middle(self._ends[forearms])
        angular_momentum = mean((velocities * hands.conj()).imag)
        of_a_circle = np.sqrt((mean(_squared(hands)) + jitter) * (mean(_squared(velocities)) + 100 * jitter))
        lengthwise = mean(about_middle(np.abs(sticks)) ** 2) / (mean(_squared(about_middle(sticks))) + jitter)
        return fourier_features([3 * np.abs(angular_momentum) / of_a_circle, 3 * np.sqrt(np.abs(lengthwise))])

    def palm(self, forearms: list[int]) -> Floats:
        """Return how each hand is turned: the way from its little finger to its thumb."""
        across = (self._left_and_right("thumb") - self._left_and_right("pinky")) * self._scale
        across = self._samples.smoothed(across * self._has_hands, SHORT_REACH)
        return on_sphere([across.real, across.imag], 0.03)

    def lean(self, torso: list[int]) -> Floats:
        """Return the angle of the torso, which needs finer harmonics than a limb's because it varies less."""
        angles = np.angle(self._sticks[torso])
        return fourier_features([angles, 4 * angles, 9 * angles])

    def turn(self, torso: list[int]) -> Floats:
        """Return how far the shoulders are turned, from facing the camera to facing away."""
        left, right = self._left_and_right("shoulder").real
        return fourier_features([1.5 * np.tanh(2 * (left - right) * self._scale)])[:, None]

    def gaze(self, head: list[int]) -> Floats:
        """Return which way the face looks."""
        return fourier_features([gaze(self._samples.poses)])[:, None]

    @cached_property
    def _known(self) -> Flags:
        """(terms, N) whether a term's part is seen, and the estimator gives the points that it needs."""
        known, kinds = self._seen[PART_OF_TERM], np.array([kind for kind, _, _ in TERMS])
        known[kinds == "palm"] &= self._has_hands
        known[kinds == "gaze"] &= shows_gaze(self._samples.poses)
        return known

    def _all(self) -> Floats:
        """Return (D, N) all features, whether they are known or not."""
        blocks = [getattr(self, kind)(parts) for kind, parts in PARTS_OF_KIND.items()]
        return np.concatenate([block.reshape(-1, len(self._samples)) for block in blocks], dtype=np.float32)

    def vectors(self) -> Floats:
        """Return (D, N) all features, for samples that are searched. What is unknown is weakly at rest."""
        table, unseen = self._all(), _unseen_vector()
        table -= unseen
        table *= self._known[TERM_OF_DIMENSION]
        table += unseen
        return table

    @cached_property
    def activity(self) -> Floats:
        """(10, N) from 0 to 1: how clearly each part is seen to move."""
        squares = _squared(self.velocities)
        return self._samples.smoothed(self._seen * squares / (squares + BRISK**2), 1)

    @cached_property
    def effort(self) -> Floats:
        """(10, N) the same, but a limb that is held away from hanging down counts too."""
        raised = np.clip(1 - np.sign(self._sticks).imag, 0, 1) * LIMBS[:, None]
        return np.maximum(self.activity, HELD_OUT * self._seen * raised)

    def probe(self, rows: Ints, parts: Floats, weights: Mapping[tuple[str, str], float]) -> Floats:
        """Return (rows, D) linear functions of `vectors`, each of which gives 1 for its own sample.

        Args:
            rows: The samples of one person's movement.
            parts: (10,) which parts to compare. Of these, those count most that do most in these rows.
            weights: For each of the `FEATURES`.
        """
        busy = self.effort[:, rows].mean(1) * parts
        by_part = parts * np.interp(busy, (0, busy.max() + 1e-2), (STILL_PART, 1))
        by_feature = np.array([weights[feature] for feature in FEATURES])
        shares = self._known.T[rows] * by_part[PART_OF_TERM] * by_feature[FEATURE_OF_TERM]
        shares /= shares.sum(1, keepdims=True) + 1e-6
        return np.multiply(self._all().T[rows], shares[:, TERM_OF_DIMENSION], dtype=np.float32)


@cache
def _unseen_vector() -> Floats:
    """Return (D, 1) the features that stand in for unknown ones."""
    return UNSEEN * MotionFeatures(Samples.of_poses(named_poses()["rest"].figure))._all()
