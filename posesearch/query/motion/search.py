"""The search for a movement: candidates from vector files, a rough alignment on those, then an exact one."""

from collections.abc import Iterator

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.cooccurrence import in_shots
from posesearch.db.store import Store
from posesearch.pose.descriptors import Descriptor
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.engine import Round, Scope
from posesearch.query.motion.dtw import align, dips
from posesearch.query.motion.features import DIMENSIONS, SKETCH, MotionFeatures
from posesearch.query.motion.resampling import CONTEXT, RATE, Windows, sample, times_of_keys
from posesearch.query.motion.template import Template
from posesearch.query.pairs.search import best_couples
from posesearch.query.ranking import by_score, without_simultaneous

SHARED = 0.15  # of its length at either end, a hit may overlap the repetitions before and after it
EXCERPT = 32  # ticks: a longer query draws its candidates by its busiest part
ANCHORS = 5  # moments of the excerpt that are looked up in the vector files
SKETCHED = (-6, 6)  # ticks from a key pose at which its vector also holds a sketch
SKETCH_GAIN = 3.0  # a sketch stands for all the measures, and for the ticks around it
WIDTH = DIMENSIONS + len(SKETCHED) * len(SKETCH) + 1
KEYS_A_PLACE = 16  # looked up for each anchor
FOR_A_PAIR = 3  # times as many places are kept at each stage, as the best pair is seldom either one's best
KEYS_A_TICK = 0.7  # as many as the indexer makes at the most
COARSER = 3  # ticks to a step of the rough alignment
PLACES_A_HIT = 11  # candidates in the first round


class MotionDescriptor(Descriptor):
    """For the vector files: a key pose's measures, its sketches, and the root of the seconds to the next."""

    version = 3  # raise it when the measures change

    def describe_keys(self, tracks: Tracks) -> Floats:
        times, ids = times_of_keys(tracks), tracks.pieces["id"].repeat(tracks.pieces["keys"])
        table = np.zeros((len(times), WIDTH), np.float32)
        table[:-1, -1] = np.sqrt(np.diff(times) * (np.diff(ids) == 0))
        if len(samples := sample(tracks)):
            span = samples.ticks.max() + 4
            order = np.lexsort((samples.ticks, samples.field("id")))
            known = np.unique(ids)
            clock = (np.searchsorted(known, samples.field("id")) * span + samples.ticks)[order]
            asked = np.searchsorted(known, ids) * span + times * RATE
            rows = order[np.searchsorted((clock[:-1] + clock[1:]) / 2, asked)]
            own = samples.field("id")[rows] == ids  # a picture has no samples
            vectors = MotionFeatures(samples).vectors()
            sketches = [vectors[SKETCH].take(samples.shifted(steps)[rows], 1) for steps in SKETCHED]
            table[:, :-1] = (np.vstack([vectors.take(rows, 1), *sketches]) * own).T
        return table


class MotionScorer:
    """Aligns a movement with tracks. Candidates are the places where a rough alignment fits best."""

    def __init__(self, store: Store, scope: Scope, ann_index: AnnIndex, template: Template) -> None:
        self._store, self._scope, self._template = store, scope, template
        self.ann_index: AnnIndex | None = ann_index
        length = min(template.length, EXCERPT)
        first = int(np.convolve(template.weights, np.ones(length), "valid").argmax())
        self._excerpt = np.arange(first, first + length)

    def rank(self, tracks: Tracks, windows: Windows | None = None) -> np.ndarray:
        matches = by_score(self._template.matches(sample(tracks, windows), self._scope.options.top is None))
        if self._scope.options.per != "moment":
            owners = matches["shot"] if self._scope.options.per == "shot" else matches["track"]
            return matches[np.sort(np.unique(owners, return_index=True)[1])]
        cores, margins = matches.copy(), SHARED * (matches["end"] - matches["start"])
        cores["start"] += margins
        cores["end"] -= margins
        cores["piece"] = np.arange(len(cores))
        return matches[without_simultaneous(cores)["piece"]]

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """See `Scorer.batches`."""
        return self._scope.batches(appearance=False)

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        return PLACES_A_HIT * top + 60

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`. The rest are taken to be no better than the last one drawn."""
        matches = self._scope.select(self._rank_best_places(selection, count))
        return Round(matches, matches["score"].min(initial=1))

    def _rank_best_places(self, selection: Selection, count: int) -> np.ndarray:
        if self._template.people == 1:
            (pieces, firsts, lasts), _ = self._rough(selection, 0, count, count)
        else:
            drawn, count = count, FOR_A_PAIR * count
            leads = [self._rough(selection, person, drawn, FOR_A_PAIR * count) for person in (0, 1)]
            couples = best_couples(self._store, [(places[0], scores) for places, scores in leads], count)
            pieces, firsts, lasts = np.hstack(
                [
                    places[:, np.isin(places[0], ids)][:, :count]
                    for (places, _), ids in zip(leads, couples.T, strict=True)
                ]
            )
        tracks = self._scope.tracks.load(np.unique(pieces))
        if not len(tracks):
            return self.rank(tracks)
        windows = self._windows(tracks, pieces, firsts, lasts)
        ids = in_shots(self._store, *windows)
        return self.rank(tracks if np.isin(ids, pieces).all() else self._scope.tracks.load(ids), windows)

    def _rough(self, selection: Selection, person: int, drawn: int, count: int) -> tuple[Ints, Floats]:
        """The best alignments of one person's excerpt with the 8-bit key poses `drawn` for so many places.

        Returns their (3, count) piece, first key and last key, and their scores, falling.
        """
        weights = self._template.weights[self._excerpt]
        probes = self._template.probes[self._excerpt, :, person]
        forms = probes.reshape(len(probes), -1, DIMENSIONS)
        anchors, reach = _anchors(forms, weights)
        steps = np.vstack([*_widened(forms[::COARSER]), np.eye(WIDTH, dtype=np.float32)[-1]])
        pieces, keys, values = selection.around(anchors, KEYS_A_PLACE * drawn, reach, steps)
        # Each key pose stands for the steps that are nearer to it than to its neighbours.
        firsts = (np.diff(pieces, prepend=0) != 0) | (np.diff(keys, prepend=0) != 1)
        waits = np.where(np.roll(firsts, -1), COARSER / RATE, values[-1] ** 2)
        counts = np.diff(np.rint((np.cumsum(waits) - waits / 2) * RATE / COARSER), prepend=0).astype(int)
        columns = np.arange(len(keys)).repeat(counts)
        if not len(columns):
            return np.zeros((3, 0), int), np.zeros(0)
        firsts = np.diff(np.cumsum(firsts)[columns], prepend=0) != 0
        alike = values[:-1].reshape(-1, *probes.shape[1:3], len(keys)).max(2)
        shares = weights[::COARSER] / weights[::COARSER].sum()
        costs, starts = align((1 - row.take(columns, 1) for row in alike), shares, firsts)
        ends = dips(costs.min(0), firsts)
        ends = ends[np.argsort(costs[:, ends].min(0), kind="stable")[:count]]
        way = costs[:, ends].argmin(0)
        places = pieces[columns[ends]], keys[columns[starts[way, ends]]], keys[columns[ends]]
        return np.stack(places), 1 - costs[way, ends]

    def _windows(self, tracks: Tracks, pieces: Ints, firsts: Ints, lasts: Ints) -> Windows:
        """The time around rough alignments that the whole query could take."""
        order = np.argsort(tracks.pieces["id"])
        there = np.isin(pieces, tracks.pieces["id"])  # the vector files may hold removed ones
        rows = order[np.searchsorted(tracks.pieces["id"], pieces[there], sorter=order)]
        found, times = tracks.pieces[rows], times_of_keys(tracks)
        offsets = (np.cumsum(tracks.pieces["keys"]) - tracks.pieces["keys"])[rows]
        before, after = self._excerpt[0], self._template.length - 1 - self._excerpt[-1]
        slack = CONTEXT + len(self._excerpt) / RATE / 2
        starts = times[offsets + firsts[there]] - 2 * before / RATE - slack
        return Windows(found["shot"], starts, times[offsets + lasts[there]] + 2 * after / RATE + slack)


def _anchors(forms: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """What to look up for (ticks, forms, D) probes, and how many key poses to read before and after each."""
    ticks = np.searchsorted(np.cumsum(weights), (np.arange(ANCHORS) + 0.5) / ANCHORS * weights.sum())
    beyond = np.pad(forms[..., SKETCH] * SKETCH_GAIN, [(max(SKETCHED),) * 2, (0, 0), (0, 0)])
    anchors = np.dstack([forms[ticks], *(beyond[ticks + max(SKETCHED) + steps] for steps in SKETCHED)])
    reach = np.ceil(KEYS_A_TICK * np.stack([ticks, len(forms) - ticks], 1)).astype(int) + 1
    return _widened(anchors), reach


def _widened(weights: Floats) -> Floats:
    """With nothing for the remaining dimensions of the vector files."""
    return np.pad(weights, [(0, 0), (0, 0), (0, WIDTH - weights.shape[2])])
