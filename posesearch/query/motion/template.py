"""A query's movement, made ready to be laid over every stretch of other people's tracks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from posesearch.pose.flags import flags_of, has
from posesearch.pose.parts import SELECTIONS, compared_parts
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import OPPOSITE_PART, OPPOSITE_POINT
from posesearch.query.framing import Framing
from posesearch.query.motion.dtw import align, at_own_tempo, dips
from posesearch.query.motion.features import MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.pairs.geometry import (
    NOBODY,
    PLACING,
    Couples,
    bodies,
    placing,
    query_placings,
    readings,
)
from posesearch.query.ranking import MATCH, long_enough
from posesearch.query.spec import SearchOptions

STILL_MOMENT = 0.15  # what a tick of the query counts at which nothing moves, against the busiest
AT_REST = 0.1  # the effort that is granted to either of a pair; whoever makes more counts more
BLOCK_VALUES = 2_000_000  # similarities that are held at a time


def views(poses: Poses, parts: Floats, mirror: bool) -> list[list[tuple[Poses, Floats]]]:
    """The poses with their (10,) part weights, plain and mirrored, and each of those with its sides renamed.

    Renaming turns a right-handed profile into a left-handed one, and a front into a back.
    """
    if not mirror:
        return [[(poses, parts)]]
    return [
        [(seen, own), (replace(seen, points=seen.points[:, OPPOSITE_POINT], states=None), own[OPPOSITE_PART])]
        for seen, own in ((poses, parts), (poses.mirrored(), parts[OPPOSITE_PART]))
    ]


class Template:
    """Of those at (people, ticks) `rows` of some samples. `probes` is (ticks, mirrored, people, view, D)."""

    def __init__(self, samples: Samples, rows: Ints, options: SearchOptions, framing: Framing | None) -> None:
        self._options, self._framing, parts, mirror = options, framing, options.parts, options.mirrors()
        self.people, self.length = rows.shape
        compared_parts(samples.poses[rows.ravel()], parts)  # refuses parts that cannot be seen
        chosen = SELECTIONS[parts or "full"].astype(np.float32)
        self._ways = readings(mirror, self.people)
        seen = [
            [(MotionFeatures(samples.showing(poses)), own) for poses, own in both]
            for both in views(samples.poses, chosen, mirror)
        ]
        probes = [[[view.probe(person, own) for view, own in both] for person in rows] for both in seen]
        self.probes = np.ascontiguousarray(np.moveaxis(np.array(probes), 3, 0))
        if self.people == 2:
            self._placings = query_placings(samples.poses, rows, self._ways)
        efforts = (seen[0][0][0].effort.T * chosen).max(1)[rows]
        shares = efforts.mean(1) + AT_REST
        self.probes *= (self.people * shares / shares.sum())[:, None, None]
        busy = efforts.max(0)
        weights = np.interp(busy, (0, busy.max() + 1e-2), (STILL_MOMENT, 1))
        self.weights = weights / weights.sum()

    def matches(self, samples: Samples, everybody: bool = False) -> np.ndarray:
        """A `MATCH` record wherever an alignment ends that is better than those that end beside it.

        With `everybody`, a pair's movement is also tried on people who are alone in their shot.
        """
        if self.people == 1:
            couples = Couples(np.arange(len(samples)), np.full(len(samples), NOBODY), samples.firsts)
        else:
            couples = Couples.among(samples.field("shot"), samples.ticks, samples.run_of, everybody)
        present = np.append(samples.present, True)
        shown = np.flatnonzero(present[couples.one] & present[couples.other])
        if not len(shown):
            return np.zeros(0, MATCH)
        costs, starts = align(self._mismatches(samples, couples), self.weights, couples.firsts)
        ends = dips(costs.min(0), couples.firsts)
        way = costs[:, ends].argmin(0)
        scores = np.clip(1 - costs[way, ends], 0, 1)
        starts, ends = at_own_tempo(starts[way, ends], ends, self.length, couples.firsts)
        middles = (starts + ends + 1) / 2
        # The nearest tick with nobody lost.
        at = shown[np.searchsorted((shown[:-1] + shown[1:]) / 2, middles)]
        mirrored, swapped = np.array(self._ways)[way].T
        lead, second = couples.cast(at, swapped)
        pieces, matches = samples.pieces[samples.piece_of[lead]], np.zeros(len(ends), MATCH)
        for name in ("file", "shot", "track"):
            matches[name] = pieces[name]
        matches["partner"] = np.append(samples.field("track"), 0)[second]
        matches["start"] = samples.ticks[couples.one[starts]] / RATE
        matches["end"] = np.minimum((samples.ticks[couples.one[ends]] + 1) / RATE, pieces["shot_end"])
        matches["time"] = (matches["start"] + matches["end"]) / 2
        for rows in (lead, np.where(second == NOBODY, lead, second)):
            matches["time"] = samples.within_piece(rows, matches["time"])
        if self._framing:
            scores *= self._framing.factors(samples.poses[lead], pieces["file"])
        matches["score"], matches["mirrored"] = scores, mirrored
        allowed = has(flags_of(samples.poses[lead]), self._options.facing, self._options.size)
        return long_enough(matches[(starts <= at) & (at <= ends) & allowed], self._options)

    def _mismatches(self, samples: Samples, couples: Couples) -> Iterator[Floats]:
        """For each tick of the query, (readings, N)."""
        vectors = MotionFeatures(samples).vectors()
        placed = placing(samples.poses, couples.one, couples.other) if self.people == 2 else None
        step = max(BLOCK_VALUES // (len(samples) * self.probes[0, ..., 0].size), 1)
        for first in range(0, self.length, step):
            block = self.probes[first : first + step]
            alike = (block.reshape(-1, len(vectors)) @ vectors).reshape(*block.shape[:-1], -1).max(3)
            for tick, table in enumerate(alike, first):
                if placed is None:
                    yield 1 - table[:, 0]
                else:
                    one, other = bodies(table, couples, self._ways)
                    yield 1 - (1 - PLACING) / 2 * (one + other) - PLACING * self._placings[..., tick] @ placed
