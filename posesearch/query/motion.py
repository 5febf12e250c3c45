"""The search for a movement: candidates from vector files, a rough alignment on those, then an exact one."""

import numpy as np

from posesearch.db.store import Store
from posesearch.db.vectors import Vectors
from posesearch.pose.descriptors import Descriptor
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.kinetics import DIMENSIONS, Kinetics
from posesearch.query.samples import RATE, sample, times_of_keys
from posesearch.query.scores import by_score, without_simultaneous
from posesearch.query.search import Wanted
from posesearch.query.templates import Template
from posesearch.query.warping import align, dips
from posesearch.query.widening import Widening

SHARED = 0.15  # of its length at either end, a hit may overlap the repetitions before and after it
EXCERPT = 32  # ticks: a longer query draws its candidates by its busiest part
ANCHORS = 3  # moments of the excerpt that are looked up in the vector files
ANCHOR_REACH = 2  # ticks either way that an anchor averages
KEYS_A_PLACE = 2  # looked up for each anchor and view
KEYS_A_TICK = 0.7  # as many as the indexer makes at the most
COARSER = 2  # ticks to a step of the rough alignment
CONTEXT = 0.6  # seconds on either side that a tick's measures depend on


class KeyKinetics(Descriptor):
    """For the vector files: the measures at each key pose, then the root of the seconds until the next."""

    def describe_keys(self, tracks: Tracks) -> Floats:
        times, ids = times_of_keys(tracks), tracks.pieces["id"].repeat(tracks.pieces["keys"])
        table = np.zeros((len(times), DIMENSIONS + 1), np.float32)
        table[:-1, -1] = np.sqrt(np.diff(times) * (np.diff(ids) == 0))
        if len(samples := sample(tracks)):
            span = samples.ticks.max() + 4
            order = np.lexsort((samples.ticks, samples.field("id")))
            known = np.unique(ids)
            clock = (np.searchsorted(known, samples.field("id")) * span + samples.ticks)[order]
            asked = np.searchsorted(known, ids) * span + times * RATE
            rows = order[np.searchsorted((clock[:-1] + clock[1:]) / 2, asked)]
            own = samples.field("id")[rows] == ids  # a picture has no samples
            table[:, :-1] = (Kinetics(samples).vectors().take(rows, 1) * own).T
        return table


class MotionSearch(Widening):
    def __init__(self, store: Store, vectors: Vectors, wanted: Wanted, template: Template) -> None:
        super().__init__(store, vectors, wanted)
        self._template = template
        length = min(template.length, EXCERPT)
        first = int(np.convolve(template.weights, np.ones(length), "valid").argmax())
        self._excerpt = np.arange(first, first + length)

    def ranked(self, tracks: Tracks, windows: np.ndarray | None = None) -> np.ndarray:
        matches = by_score(self._template.matches(sample(tracks, windows), self.wanted.top is None))
        if self.wanted.per != "moment":
            owners = matches["shot"] if self.wanted.per == "shot" else matches["track"]
            return matches[np.sort(np.unique(owners, return_index=True)[1])]
        cores, margins = matches.copy(), SHARED * (matches["end"] - matches["start"])
        cores["start"] += margins
        cores["end"] -= margins
        cores["piece"] = np.arange(len(cores))
        return matches[without_simultaneous(cores)["piece"]]

    def from_candidates(self, count: int) -> np.ndarray:
        leads = [self._rough(person, count) for person in range(self._template.people)]
        if len(leads) == 1:
            pieces, firsts, lasts = leads[0][0][:, :count]
        else:
            couples = self.best_couples([(places[0], scores) for places, scores in leads], count // 2)
            chosen = [
                places[:, np.isin(places[0], ids)] for (places, _), ids in zip(leads, couples.T, strict=True)
            ]
            pieces, firsts, lasts = np.hstack([places[:, :count] for places in chosen])
        tracks = self.tracks.load(np.unique(pieces))
        if not len(tracks):
            return self.ranked(tracks)
        windows = self._windows(tracks, pieces, firsts, lasts)
        ids = np.unique(self.tracks.during(windows[:, 0].astype(int), *windows.T[1:])[:, 1])
        return self.ranked(tracks if np.isin(ids, pieces).all() else self.tracks.load(ids), windows)

    def _rough(self, person: int, count: int) -> tuple[Ints, Floats]:
        """Alignments of one person's excerpt with 8-bit key poses: (3, N) piece, first and last key, and
        their scores, falling.
        """
        weights = self._template.weights[self._excerpt]
        probes = np.pad(self._template.probes[self._excerpt, :, person], [(0, 0)] * 3 + [(0, 1)])
        flat = probes.reshape(len(probes), -1, DIMENSIONS + 1)
        ticks = np.searchsorted(np.cumsum(weights), (np.arange(ANCHORS) + 0.5) / ANCHORS * weights.sum())
        anchors = [flat[max(tick - ANCHOR_REACH, 0) : tick + ANCHOR_REACH + 1].mean(0) for tick in ticks]
        reach = np.ceil(KEYS_A_TICK * np.stack([ticks, len(probes) - ticks], 1)).astype(int) + 1
        steps = np.vstack([*flat[::COARSER], np.eye(DIMENSIONS + 1, dtype=np.float32)[-1]])
        pieces, keys, values = self.vectors.around(
            np.vstack(anchors), KEYS_A_PLACE * count, reach.repeat(flat.shape[1], 0), steps
        )
        # Each key pose stands for the steps that are nearer to it than to its neighbours.
        firsts = (np.diff(pieces, prepend=0) != 0) | (np.diff(keys, prepend=0) != 1)
        waits = np.where(np.roll(firsts, -1), COARSER / RATE, values[-1] ** 2)
        counts = np.diff(np.rint((np.cumsum(waits) - waits / 2) * RATE / COARSER), prepend=0).astype(int)
        columns = np.arange(len(keys)).repeat(counts * self.allowed(pieces))
        if not len(columns):
            return np.zeros((3, 0), int), np.zeros(0)
        firsts = np.diff(np.cumsum(firsts)[columns], prepend=0) != 0
        alike = values[:-1].reshape(-1, *probes.shape[1:3], len(keys)).max(2)
        shares = weights[::COARSER] / weights[::COARSER].sum()
        costs, starts = align((1 - row.take(columns, 1) for row in alike), shares, firsts)
        ends = dips(costs.min(0), firsts)
        ends = ends[np.argsort(costs[:, ends].min(0), kind="stable")]
        way = costs[:, ends].argmin(0)
        places = pieces[columns[ends]], keys[columns[starts[way, ends]]], keys[columns[ends]]
        return np.stack(places), 1 - costs[way, ends]

    def _windows(self, tracks: Tracks, pieces: Ints, firsts: Ints, lasts: Ints) -> np.ndarray:
        """(W, 3) file, start and end of the time around rough alignments that the whole query could take."""
        order = np.argsort(tracks.pieces["id"])
        there = np.isin(pieces, tracks.pieces["id"])  # the vector files may hold removed ones
        rows = order[np.searchsorted(tracks.pieces["id"], pieces[there], sorter=order)]
        found, times = tracks.pieces[rows], times_of_keys(tracks)
        offsets = (np.cumsum(tracks.pieces["keys"]) - tracks.pieces["keys"])[rows]
        before, after = self._excerpt[0], self._template.length - 1 - self._excerpt[-1]
        slack = CONTEXT + len(self._excerpt) / RATE / 2
        starts = np.maximum(
            times[offsets + firsts[there]] - 2 * before / RATE - slack, found["shot_start"] + 1e-7
        )
        ends = np.minimum(times[offsets + lasts[there]] + 2 * after / RATE + slack, found["shot_end"] - 1e-7)
        return np.stack([found["file"], starts, ends], 1)
