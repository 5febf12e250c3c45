"""The search for two people who are both posed, and placed towards each other, as in the query."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.cooccurrence import companions
from posesearch.db.store import Store
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.flags import has
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.tracks import Tracks
from posesearch.query.engine import Round, Scope
from posesearch.query.frame_scores import BLOCK_VALUES, frame_flags
from posesearch.query.framing import Framing
from posesearch.query.moments import runs
from posesearch.query.pairs.geometry import PLACING, Couples, bodies, placing, query_placings, readings
from posesearch.query.probes import pose_probe
from posesearch.query.ranking import MATCH, FrameScores, rank
from posesearch.query.spec import POSE_THRESHOLD

OTHER_HAND = 0.9  # of their score, for somebody who is posed as the mirror image of what the scene asks
KEYS_A_PLACE = 60  # looked up for each of the two
PLACES_A_HIT = 11  # candidates in the first round


def best_couples(store: Store, leads: list[tuple[Ints, Floats]], count: int) -> Ints:
    """Return (count, 2) ids of pieces that share frames, from candidates and falling scores for either role.

    A piece that is no candidate for a role is taken to score as the last that is.
    """
    ids = np.unique(np.concatenate([pieces for pieces, _ in leads]))
    couples = companions(store, ids)
    couples = np.unique(np.concatenate([couples, couples[:, ::-1]]), axis=0)
    total = np.zeros(len(couples))
    for (pieces, scores), column in zip(leads, couples.T, strict=True):
        if len(pieces):
            known, firsts = np.unique(pieces, return_index=True)
            at = np.searchsorted(known, column).clip(max=len(known) - 1)
            total += np.where(known[at] == column, scores[firsts[at]], scores[-1])
    return couples[np.argsort(-total, kind="stable")[:count]]


class PairScorer:
    """Scores two people at once. `people` holds each one's query interval, the query's own frame first."""

    def __init__(
        self,
        store: Store,
        scope: Scope,
        ann_index: AnnIndex,
        descriptor: Descriptor,
        people: list[Poses],
        framing: Framing | None,
    ) -> None:
        self._framing = framing
        self._store, self._scope, self._descriptor = store, scope, descriptor
        self.ann_index: AnnIndex | None = ann_index
        self.needs_pixels = descriptor.needs_pixels
        parts, mirror = scope.options.parts, scope.options.mirrors()
        self._ways = readings(mirror, 2)
        self._probes = [pose_probe(poses, descriptor, parts, mirror) for poses in people]
        pair = Poses.join([poses[:1] for poses in people])
        self._placings = query_placings(pair, np.array([[0], [1]]), self._ways)[..., 0]

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """See `Scorer.batches`."""
        return self._scope.batches(self.needs_pixels)

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        return PLACES_A_HIT * top + 60

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`. The rest are taken to be no better than the last one drawn."""
        leads = [selection.candidates(probe, KEYS_A_PLACE * count) for probe in self._probes]
        couples = best_couples(self._store, leads, 2 * count)
        tracks = self._scope.tracks.load(np.unique(couples), self.needs_pixels)
        matches = self._scope.select(self.rank(tracks))
        return Round(matches, matches["score"].min(initial=1))

    def rank(self, tracks: Tracks) -> np.ndarray:
        """See `Scorer.rank`."""
        if not len(tracks):
            return np.zeros(0, MATCH)
        starts, stops = runs(tracks)
        shots, ids = (tracks.pieces[name][tracks.piece_of] for name in ("shot", "track"))
        run_of = np.arange(len(starts)).repeat(stops - starts)
        couples = Couples.among(shots, tracks.times, run_of, everybody=self._scope.options.top is None)
        if not len(couples):
            return np.zeros(0, MATCH)
        scores = self._scores(tracks, couples)
        mirrored, swapped = np.array(self._ways)[
            (scores - 1e-6 * np.arange(len(scores))[:, None]).argmax(0)
        ].T
        joint, best = _joint_tracks(tracks, couples), scores.max(0)
        options, lead = self._scope.options, couples.cast(np.arange(len(couples)), swapped)[0]
        if self._framing:
            best = best * self._framing.factors(
                tracks.poses(lead), tracks.pieces["file"][tracks.piece_of[lead]]
            )
        allowed = has(frame_flags(tracks)[lead], options.facing, options.size)
        matches = rank(joint, FrameScores(best, mirrored, threshold=POSE_THRESHOLD, allowed=allowed), options)
        at = np.searchsorted(joint.piece_of + 1j * joint.times, matches["piece"] + 1j * matches["time"])
        matches["track"], matches["partner"] = (
            np.append(ids, 0)[rows] for rows in couples.cast(at, swapped[at])
        )
        return matches

    def _scores(self, tracks: Tracks, couples: Couples) -> Floats:
        """(readings, N) from 0 to 1. The bodies count by their geometric mean, so that both must fit."""
        frames, rows = np.unique([couples.one, np.maximum(couples.other, 0)], return_inverse=True)
        rows = rows.reshape(2, -1)
        among = replace(couples, one=rows[0], other=np.where(couples.other < 0, couples.other, rows[1]))
        poses, step = tracks.poses(frames), max(BLOCK_VALUES // self._probes[0].weights.shape[1], 1)
        blocks = (
            self._descriptor.describe(poses[first : first + step]) for first in range(0, len(poses), step)
        )
        alike = np.concatenate(
            [np.stack([_handed(p, block) for p in self._probes], 1) for block in blocks], 2
        )
        one, other = bodies(np.maximum(alike, OTHER_HAND * alike[::-1]), among, self._ways)
        placed = self._placings @ placing(poses, among.one, among.other)
        # The small term ranks people who are alone by their own pose.
        both = np.sqrt((one + 1e-3) * (other + 1e-3)) - 1e-3
        return np.clip((1 - PLACING) * both + PLACING * np.maximum(placed, 0), 0, 1)


def _handed(probe: Probe, vectors: Floats) -> Floats:
    """(mirrored, N) scores from 0 to 1."""
    values = probe.weights @ vectors.T + probe.offsets[:, None]
    return np.stack(
        [probe.unit(probe.raw(values[probe.mirrored == m].max(0))) for m in np.unique(probe.mirrored)]
    )


def _joint_tracks(tracks: Tracks, couples: Couples) -> Tracks:
    """A track for each pair, with a piece for each of its stretches, to be ranked like a person's."""
    starts = np.flatnonzero(couples.firsts)
    stops = np.append(starts[1:], len(couples))
    others: Ints = np.where(couples.other < 0, couples.one, couples.other)
    pieces, partners = (tracks.pieces[tracks.piece_of[rows[starts]]] for rows in (couples.one, others))
    pieces["id"], pieces["frames"] = np.arange(len(starts)), stops - starts
    pieces["track"] = np.unique(pieces["track"] + 1j * partners["track"], return_inverse=True)[1]
    pieces["start"], pieces["end"] = tracks.times[couples.one[starts]], tracks.ends[couples.one[stops - 1]]
    pieces["track_start"] = np.maximum(pieces["track_start"], partners["track_start"])
    pieces["track_end"] = np.minimum(pieces["track_end"], partners["track_end"])
    return Tracks(pieces, tracks.times[couples.one], tracks.places[couples.one], tracks.keys)
