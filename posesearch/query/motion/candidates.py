"""Candidates for a movement: a rough alignment of the query with the 8-bit vectors of the ANN index."""

from typing import NamedTuple

import numpy as np

from posesearch.db.ann.selection import Selection
from posesearch.db.ann.shards import Block
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.query.array_lookups import by_group, rows_of
from posesearch.query.motion.descriptor import ROOT_OF_GAP, WIDTH, for_features, with_neighbours
from posesearch.query.motion.dtw import align, local_minima
from posesearch.query.motion.features import CONTEXT, DIMENSIONS
from posesearch.query.motion.movement import Movement
from posesearch.query.motion.resampling import RATE, times_of_keys
from posesearch.query.motion.template import Template
from posesearch.query.pairs.candidates import PairCandidates
from posesearch.query.refinement import CANDIDATE

EXCERPT = 32  # samples: a longer query draws its candidates by its busiest part
STEPS, MAX_STRIDE = 9, 3  # the rough alignment takes about so many steps, of at most so many samples
ANCHORS = 5  # moments of the excerpt that are looked up in the ANN index
KEYS_A_CANDIDATE = 8  # key poses that are looked up for each anchor; 5 keep 98% of the top 20 in 100 hours
LOOK_AHEAD = 3  # times the candidates that are wanted are prepared by a lookup, for the next rounds
KEYS_A_SAMPLE = 0.7  # about as many as the indexer makes in a brisk movement


class RoughAlignments(NamedTuple):
    """The best rough alignment that ends in each of S steps along some key poses."""

    scores: Floats  # (role, S)
    firsts: Ints  # (role, S) the key pose at which it starts
    lasts: Ints  # (S,) the key pose of each step
    starts_run: Flags  # (S,)


class Excerpt:
    """The busiest part of a template, made ready for the vectors of the ANN index.

    Attributes:
        before: Seconds of the query that precede it.
        after: Seconds that follow it.
        seconds: Its own length.
        functions: (Q, `WIDTH`) the linear functions whose values `align` needs.
    """

    def __init__(self, template: Template) -> None:
        length = min(template.length, EXCERPT)
        first = int(np.convolve(template.weights, np.ones(length), "valid").argmax())
        self.before, self.after, self.seconds = (
            np.array([first, template.length - first - length, length]) / RATE
        )
        self._probes, self._weights = (
            each[first : first + length] for each in (template.probes, template.weights)
        )
        self._stride = min(max(round(length / STEPS), 1), MAX_STRIDE)
        middles = slice(self._stride // 2, None, self._stride)
        self._steps, self._step_weights = (
            self._probes[middles],
            self._weights[middles] / self._weights[middles].sum(),
        )
        self.functions = np.vstack([for_features(self._steps).reshape(-1, WIDTH), ROOT_OF_GAP])

    def anchors(self) -> tuple[Floats, Ints]:
        """Return the (A, variants, `WIDTH`) functions to look up, and (A, 2) keys to read around each."""
        length, shares = len(self._probes), (np.arange(ANCHORS) + 0.5) / ANCHORS
        at = np.searchsorted(np.cumsum(self._weights), shares * self._weights.sum())
        reach = np.ceil(KEYS_A_SAMPLE * np.column_stack([at, length - at])).astype(int) + 1
        return with_neighbours(self._probes.reshape(length, -1, DIMENSIONS), at), reach

    def align(self, values: Floats, starts_run: Flags) -> RoughAlignments:
        """Align each role with K key poses, given the (Q, K) values of the `functions` for them."""
        # Each key pose stands for the steps that are nearer to it than to its neighbours.
        gaps = np.where(np.roll(starts_run, -1), self._stride / RATE, values[-1] ** 2)
        halfways = np.cumsum(gaps) - gaps / 2
        steps_of_key = np.diff(np.rint(halfways * RATE / self._stride), prepend=0).astype(int)
        keys = np.arange(len(gaps)).repeat(np.maximum(steps_of_key, starts_run))
        starts_run = np.diff(np.cumsum(starts_run)[keys], prepend=0) != 0
        similarities = values[:-1].reshape(*self._steps.shape[:-1], -1).max(3)  # (steps, mirrored, role, K)
        costs, starts = align(
            (1 - row.take(keys, -1) for row in similarities), self._step_weights, starts_run
        )
        starts = np.where(costs[0] <= costs[-1], starts[0], starts[-1])  # plain or mirrored
        return RoughAlignments(1 - costs.min(0), keys[starts], keys, starts_run)


class PersonCandidates:
    """Hands out the stretches of tracks that fit one person's movement, best first.

    A few moments of the query are looked up in the ANN index, and it is aligned around what they find.
    """

    def __init__(self, store: Store, selection: Selection, template: Template) -> None:
        self._tracks, self._selection, self._excerpt = StoredTracks(store), selection, Excerpt(template)
        self._prepared = 0  # candidates that the last lookup is good for
        self._stretches, self._rough = np.zeros((3, 0), int), np.zeros(0)  # piece, first key and last key
        self._drawn = np.zeros(0, complex)

    def more(self, count: int) -> tuple[np.ndarray, float | None]:
        """Return the new `CANDIDATE` records among the best `count`, and the next rough score if known."""
        if count > self._prepared:
            self._prepared = LOOK_AHEAD * count
            self._look_up()
        stretches = self._stretches[:, :count]
        names = by_group(stretches[0], stretches[2])
        new = ~np.isin(names, self._drawn)
        self._drawn = np.append(self._drawn, names[new])
        candidates = self._records(stretches[:, new], self._rough[:count][new])
        return candidates, float(self._rough[count]) if count < len(self._rough) else None

    def _look_up(self) -> None:
        anchors, reach = self._excerpt.anchors()
        count, functions = KEYS_A_CANDIDATE * self._prepared, self._excerpt.functions
        pieces, keys, values = self._selection.around(anchors, count, reach, functions)
        if not len(pieces):
            return
        starts_run = (np.diff(pieces, prepend=0) != 0) | (np.diff(keys, prepend=0) != 1)
        (scores,), (firsts,), lasts, starts_run = self._excerpt.align(values, starts_run)
        ends = local_minima(-scores, starts_run)
        ends = ends[np.argsort(-scores[ends], kind="stable")]
        self._stretches = np.stack([pieces[lasts[ends]], keys[firsts[ends]], keys[lasts[ends]]])
        self._rough = scores[ends]

    def _records(self, stretches: Ints, rough: Floats) -> np.ndarray:
        """Return `CANDIDATE` records for the time around some stretches that the whole query could take."""
        pieces, firsts, lasts = stretches
        tracks, excerpt = self._tracks.load(np.unique(pieces)), self._excerpt
        there = np.isin(pieces, tracks.pieces["id"])  # a file may have been removed meanwhile
        records = np.zeros(np.count_nonzero(there), CANDIDATE)
        if len(records):
            rows, times = rows_of(pieces[there], tracks.pieces["id"]), times_of_keys(tracks)
            first_keys = (np.cumsum(tracks.pieces["keys"]) - tracks.pieces["keys"])[rows]
            slack = CONTEXT + excerpt.seconds / 2
            records["track"], records["shot"] = tracks.pieces["track"][rows], tracks.pieces["shot"][rows]
            records["start"] = times[first_keys + firsts[there]] - 2 * excerpt.before - slack  # at half speed
            records["end"] = times[first_keys + lasts[there]] + 2 * excerpt.after + slack
            records["rough"] = rough[there]
        return records


def own_candidates(movement: Movement) -> np.ndarray:
    """Return `CANDIDATE` records for the query's own stretch, to be scored whatever the index says."""
    pieces = movement.samples.pieces[np.unique(movement.samples.piece_of[movement.rows])]
    records = np.zeros(len(pieces), CANDIDATE)
    records["track"], records["shot"], records["rough"] = pieces["track"], pieces["shot"], 1
    records["start"], records["end"] = movement.start - CONTEXT, movement.end + CONTEXT
    return records


def pair_candidates(store: Store, selection: Selection, template: Template) -> PairCandidates:
    """Return the candidates for two people's movement. Each role is aligned roughly with every piece."""
    excerpt = Excerpt(template)

    def best_in_pieces(block: Block) -> Floats:
        values = block.products(excerpt.functions)
        starts_piece = np.zeros(values.shape[1], bool)
        starts_piece[block.first_keys] = True
        aligned = excerpt.align(values, starts_piece)
        return np.maximum.reduceat(aligned.scores, np.flatnonzero(aligned.starts_run), axis=1)

    return PairCandidates(store, selection, best_in_pieces, np.add, CONTEXT + 2 * template.length / RATE)
