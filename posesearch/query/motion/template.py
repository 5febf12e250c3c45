"""The template of a movement: the query as linear functions, to be aligned with other people's samples."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from posesearch.pose.flags import flags_of, has
from posesearch.pose.parts import SELECTIONS, compared_parts
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import OPPOSITE_PART, OPPOSITE_POINT
from posesearch.query.motion.dtw import align, local_minima, with_edges_in_tempo
from posesearch.query.motion.features import MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.motion.weights import BODY_WEIGHTS, LAYOUT_WEIGHTS
from posesearch.query.pairs.geometry import layout_probes, layout_vectors
from posesearch.query.pairs.pairing import NOBODY, Pairs, assignments
from posesearch.query.ranking import MATCH, long_enough
from posesearch.query.ranking.framing import Framing
from posesearch.query.spec import SearchOptions

STILL_MOMENT = 0.1  # what a query sample counts in which nothing moves, against the busiest
AT_REST = 0.1  # the effort that is granted to either of a pair; whoever makes more counts more
BLOCK_VALUES = 2_000_000  # similarities that are held at a time


def _variants(poses: Poses, parts: Floats, mirror: bool) -> list[list[tuple[Poses, Floats]]]:
    """Return the poses with their (10,) part weights, by [mirrored][with left and right renamed].

    Renaming turns a right-handed profile into a left-handed one, and a front into a back.
    """
    if not mirror:
        return [[(poses, parts)]]
    return [
        [(seen, own), (Poses(seen.points[:, OPPOSITE_POINT]), own[OPPOSITE_PART])]
        for seen, own in ((poses, parts), (poses.mirrored(), parts[OPPOSITE_PART]))
    ]


class Template:
    """The movement of one person or two, T samples long.

    Args:
        samples: Those of the query, with some before and after it.
        rows: (people, T) the movement's rows in `samples`.
        options: The search's options.
        framing: Where in the frame a hit should be, if that matters.
        body_weights: In place of `weights.BODY_WEIGHTS`.
        layout_weights: In place of `weights.LAYOUT_WEIGHTS`.

    Attributes:
        people: 1 or 2.
        length: T.
        weights: (T,) how much each sample counts. They sum to 1.
        assignments: The ways in which the query is laid over somebody, or over a pair.
        probes: (T, mirrored, role, renamed, D) linear functions of `MotionFeatures.vectors`.
        layout_probes: For a pair, (T, assignments, L) linear functions of `layout_vectors`. A perfect match
            gets 1 from the best of these and of each role's `probes` together.

    Raises:
        Error: Nothing of the chosen parts is seen in the query.
    """

    def __init__(
        self,
        samples: Samples,
        rows: Ints,
        options: SearchOptions,
        framing: Framing | None = None,
        body_weights: Mapping[tuple[str, str], float] = BODY_WEIGHTS,
        layout_weights: Mapping[str, float] = LAYOUT_WEIGHTS,
    ) -> None:
        self._options, self._framing = options, framing
        self.people, self.length = rows.shape
        self.assignments = assignments(options.mirrors(), self.people)
        compared_parts(samples.poses[rows.ravel()], options.parts)  # refuses parts that cannot be seen
        parts = SELECTIONS[options.parts or "full"].astype(np.float32)
        variants = [
            [(MotionFeatures(replace(samples, poses=poses)), own) for poses, own in namings]
            for namings in _variants(samples.poses, parts, options.mirrors())
        ]
        probes = [
            [[features.probe(person, own, body_weights) for features, own in namings] for person in rows]
            for namings in variants
        ]
        self.probes = np.ascontiguousarray(np.moveaxis(np.array(probes), 3, 0))

        efforts = (variants[0][0][0].effort.T * parts).max(1)[rows]  # (people, T)
        if self.people == 2:
            layout_share, role_shares = sum(layout_weights.values()), efforts.mean(1) + AT_REST
            self.probes *= ((1 - layout_share) * role_shares / role_shares.sum())[:, None, None]
            self.layout_probes = layout_share * layout_probes(
                samples.poses, rows, self.assignments, layout_weights
            )
        busy = efforts.max(0)
        weights = np.interp(busy, (0, busy.max() + 1e-2), (STILL_MOMENT, 1))
        self.weights = weights / weights.sum()

    def pairs_in(self, samples: Samples, everybody: bool) -> Pairs:
        """Return what the query is aligned with: each pair, or else each sample with `NOBODY`."""
        if self.people == 1:
            return Pairs(np.arange(len(samples)), np.full(len(samples), NOBODY), samples.starts_run)
        return Pairs.among(samples.field("shot"), samples.numbers, samples.run_of, everybody)

    def mismatches(self, samples: Samples, pairs: Pairs) -> Iterator[Floats]:
        """Yield, for each query sample, its (assignments, pairs) mismatch: 0 for the very same."""
        vectors = MotionFeatures(samples).vectors()
        layouts = layout_vectors(samples.poses, pairs.one, pairs.other) if self.people == 2 else None
        step = max(BLOCK_VALUES // (len(samples) * self.probes[0, ..., 0].size), 1)
        for first in range(0, self.length, step):
            block = self.probes[first : first + step]
            products = (block.reshape(-1, len(vectors)) @ vectors).reshape(*block.shape[:-1], -1)
            for number, scores in enumerate(products.max(3), first):
                if layouts is None:
                    yield 1 - scores[:, 0]
                else:
                    one, other = pairs.role_scores(scores, self.assignments)
                    yield 1 - one - other - self.layout_probes[number] @ layouts

    def matches(self, samples: Samples, everybody: bool = False) -> np.ndarray:
        """Return a `MATCH` record wherever an alignment ends that is better than those that end beside it.

        Args:
            samples: What is searched.
            everybody: Whether a pair's movement is also tried on people who are alone in their shot.
        """
        pairs, present = self.pairs_in(samples, everybody), np.append(samples.present, True)
        shown = np.flatnonzero(present[pairs.one] & present[pairs.other])
        if not len(shown):
            return np.zeros(0, MATCH)
        costs, starts = align(self.mismatches(samples, pairs), self.weights, pairs.starts_run)
        ends = local_minima(costs.min(0), pairs.starts_run)
        best = costs[:, ends].argmin(0)
        scores = np.clip(1 - costs[best, ends], 0, 1)
        starts, ends = with_edges_in_tempo(starts[best, ends], ends, self.length, pairs.starts_run)
        # A hit is shown by the sample nearest to its middle in which nobody is hidden.
        middles = shown[np.searchsorted((shown[:-1] + shown[1:]) / 2, (starts + ends + 1) / 2)]
        mirrored, swapped = np.array(self.assignments)[best].T
        person, partner = pairs.in_role_order(middles, swapped)
        matches = _records(samples, person, partner, pairs.one[starts], pairs.one[ends])
        poses = samples.poses[person]
        if self._framing:
            scores *= self._framing.factors(poses, matches["file"])
        matches["score"], matches["mirrored"] = scores, mirrored
        allowed = has(flags_of(poses), self._options.facing, self._options.size)
        return long_enough(matches[(starts <= middles) & (middles <= ends) & allowed], self._options)


def _records(samples: Samples, person: Ints, partner: Ints, firsts: Ints, lasts: Ints) -> np.ndarray:
    """Return `MATCH` records without scores, from the rows of their people and of their bounds."""
    pieces, matches = samples.pieces[samples.piece_of[person]], np.zeros(len(person), MATCH)
    for name in ("file", "shot", "track"):
        matches[name] = pieces[name]
    matches["partner"] = np.append(samples.field("track"), 0)[partner]
    matches["start"] = samples.numbers[firsts] / RATE
    matches["end"] = np.minimum((samples.numbers[lasts] + 1) / RATE, pieces["shot_end"])
    matches["time"] = (matches["start"] + matches["end"]) / 2
    for rows in (person, np.where(partner == NOBODY, person, partner)):
        matches["time"] = samples.within_piece(rows, matches["time"])
    return matches
