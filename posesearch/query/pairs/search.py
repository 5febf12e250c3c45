"""The search for two people who are both posed, and placed towards each other, as in the query."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.selection import Selection
from posesearch.db.ann.shards import Block
from posesearch.db.store import Store
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.flags import has
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.tracks import Tracks
from posesearch.query.array_lookups import by_group
from posesearch.query.engine import Round, Scope
from posesearch.query.pairs.candidates import PAIRS_A_HIT, PairCandidates
from posesearch.query.pairs.geometry import layout_probes, layout_vectors
from posesearch.query.pairs.pairing import NOBODY, Pairs, assignments
from posesearch.query.poses.frame_scores import BLOCK_VALUES, frame_flags
from posesearch.query.poses.probes import pose_probe
from posesearch.query.ranking import MATCH, FrameScores, rank
from posesearch.query.ranking.framing import Framing
from posesearch.query.ranking.moments import runs
from posesearch.query.ranking.track_linking import LONGEST_GAP
from posesearch.query.refinement import Refinement
from posesearch.query.spec import POSE_THRESHOLD

LAYOUT_SHARE = 0.3  # of a pair's score, which leaves about as much for each of the two bodies
LAYOUT_WEIGHTS = {"across": 3, "depth": 2, "gaze": 2, "reach": 2, "contact": 3}  # every phase counts the same
OTHER_HAND = 0.9  # of their score, for somebody who is posed as the mirror image of what the scene asks


class PairScorer:
    """Scores two people at once. It is an `engine.Scorer`.

    Args:
        store: The library.
        scope: What is searched, with the effective options.
        ann_index: The descriptor's.
        descriptor: What compares each of the two bodies.
        people: For each of the query's two people, their pose and then those of the frames around it.
        framing: Where in the frame the first of them should be, if that matters.
    """

    def __init__(
        self,
        store: Store,
        scope: Scope,
        ann_index: AnnIndex,
        descriptor: Descriptor,
        people: list[Poses],
        framing: Framing | None,
    ) -> None:
        self._store, self._scope, self._descriptor, self._framing = store, scope, descriptor, framing
        self.ann_index = ann_index
        parts, mirror = scope.options.parts, scope.options.mirrors()
        self._assignments = assignments(mirror, 2)
        self._probes = [pose_probe(poses, descriptor, parts, mirror) for poses in people]
        pair = Poses.join([poses[:1] for poses in people])
        self._layout_probes = layout_probes(pair, np.array([[0], [1]]), self._assignments, LAYOUT_WEIGHTS)[0]
        self._candidates: PairCandidates | None = None
        self._refinement = Refinement(
            store, scope, lambda ids, _: self.rank(scope.tracks.load(ids, descriptor.needs_pixels))
        )

    def batches(self, min_score: float) -> Iterator[Tracks]:
        """See `Scorer.batches`."""
        return self._scope.batches(self._descriptor.needs_pixels)

    def first_round(self, top: int) -> int:
        """See `Scorer.first_round`."""
        return PAIRS_A_HIT * top

    def rank_candidates(self, selection: Selection, count: int, top: int) -> Round:
        """See `Scorer.rank_candidates`. A rough score is the two bodies', each at its best key pose."""
        if self._candidates is None:
            everybody = self.ann_index.select(self._scope.files)  # a partner need not meet the conditions
            self._candidates = PairCandidates(
                self._store, everybody, self._best_in_pieces, _bodies_score, LONGEST_GAP
            )
        return self._refinement.add(*self._candidates.more(count))

    def _best_in_pieces(self, block: Block) -> Floats:
        """Return the (2, P) best score in either role of the key poses of each of a block's pieces."""
        values = block.products(np.concatenate([probe.weights for probe in self._probes]))
        scores = []
        for probe, own in zip(self._probes, np.split(values, [len(self._probes[0].weights)]), strict=True):
            best = np.maximum.reduceat((own + probe.offsets[:, None]).max(0), block.first_keys)
            scores.append(probe.unit(probe.raw(best)))
        return np.array(scores)

    def rank(self, tracks: Tracks) -> np.ndarray:
        """See `Scorer.rank`."""
        if not len(tracks):
            return np.zeros(0, MATCH)
        options, (starts, stops) = self._scope.options, runs(tracks)
        shots, track_ids, files = (tracks.pieces[name][tracks.piece_of] for name in ("shot", "track", "file"))
        run_of = np.arange(len(starts)).repeat(stops - starts)
        pairs = Pairs.among(shots, tracks.times, run_of, everybody=options.top is None)
        if not len(pairs):
            return np.zeros(0, MATCH)
        by_assignment = self._frame_scores(tracks, pairs)
        ties_to_first = 1e-6 * np.arange(len(by_assignment))[:, None]
        mirrored, swapped = np.array(self._assignments)[(by_assignment - ties_to_first).argmax(0)].T
        person, partner = pairs.in_role_order(np.arange(len(pairs)), swapped)
        scores = by_assignment.max(0)
        if self._framing:
            scores = scores * self._framing.factors(tracks.poses(person), files[person])
        allowed = has(frame_flags(tracks)[person], options.facing, options.size)
        joint = _joint_tracks(tracks, pairs)
        matches = rank(
            joint, FrameScores(scores, mirrored, threshold=POSE_THRESHOLD, allowed=allowed), options
        )
        best = np.searchsorted(
            by_group(joint.piece_of, joint.times), by_group(matches["piece"], matches["time"])
        )
        matches["track"], matches["partner"] = track_ids[person[best]], np.append(track_ids, 0)[partner[best]]
        return matches

    def _frame_scores(self, tracks: Tracks, pairs: Pairs) -> Floats:
        """Return the (assignments, N) scores of N pairs of frames, from 0 to 1.

        For a descriptor of key poses alone, they are interpolated between either person's key poses.
        """
        if not self._descriptor.keys_only:
            return self._scores(tracks, pairs)
        is_key = np.append(np.diff(np.floor(tracks.places), prepend=-1) != 0, False)  # the last is NOBODY
        is_end = pairs.starts_run | np.roll(pairs.starts_run, -1)
        at = np.flatnonzero(is_key[pairs.one] | is_key[pairs.other] | is_end)
        scores = self._scores(tracks, Pairs(pairs.one[at], pairs.other[at], pairs.starts_run[at]))
        return np.array([np.interp(np.arange(len(pairs)), at, row) for row in scores], np.float32)

    def _scores(self, tracks: Tracks, pairs: Pairs) -> Floats:
        """Describe some pairs of frames, and return their (assignments, N) scores."""
        # Only the frames that are in a pair are described, and the pairs are renumbered to match.
        frames, rows = np.unique([pairs.one, np.maximum(pairs.other, 0)], return_inverse=True)
        one, other = rows.reshape(2, -1)
        pairs = replace(pairs, one=one, other=np.where(pairs.other == NOBODY, NOBODY, other))
        poses, step = tracks.poses(frames), max(BLOCK_VALUES // self._probes[0].weights.shape[1], 1)
        blocks = (
            self._descriptor.describe(poses[first : first + step]) for first in range(0, len(poses), step)
        )
        by_role = np.dstack(
            [np.stack([_by_mirroring(p, block) for p in self._probes], 1) for block in blocks]
        )
        by_role = np.maximum(by_role, OTHER_HAND * by_role[::-1])
        layout = np.maximum(self._layout_probes @ layout_vectors(poses, pairs.one, pairs.other), 0)
        return np.clip(
            _bodies_score(*pairs.role_scores(by_role, self._assignments)) + LAYOUT_SHARE * layout, 0, 1
        )


def _bodies_score(one: Floats, other: Floats) -> Floats:
    """Return the two bodies' part of a pair's score. It is their geometric mean, so that both must fit."""
    small = 1e-3  # ranks people who are alone by their own pose
    return (1 - LAYOUT_SHARE) * (np.sqrt((one + small) * (other + small)) - small)


def _by_mirroring(probe: Probe, vectors: Floats) -> Floats:
    """Return (mirrored, N) scores of (N, D) vectors from 0 to 1: for the query, and for its mirror image."""
    values = probe.weights @ vectors.T + probe.offsets[:, None]
    return np.stack(
        [probe.unit(probe.raw(values[probe.mirrored == m].max(0))) for m in np.unique(probe.mirrored)]
    )


def _joint_tracks(tracks: Tracks, pairs: Pairs) -> Tracks:
    """Return a track for every two people, with a piece for each run, to be ranked like one person's."""
    starts = np.flatnonzero(pairs.starts_run)
    stops = np.append(starts[1:], len(pairs))
    others: Ints = np.where(pairs.other == NOBODY, pairs.one, pairs.other)
    pieces, partners = (tracks.pieces[tracks.piece_of[rows[starts]]] for rows in (pairs.one, others))
    pieces["id"], pieces["frames"] = np.arange(len(starts)), stops - starts
    pieces["track"] = np.unique(by_group(pieces["track"], partners["track"]), return_inverse=True)[1]
    pieces["start"], pieces["end"] = tracks.times[pairs.one[starts]], tracks.ends[pairs.one[stops - 1]]
    pieces["track_start"] = np.maximum(pieces["track_start"], partners["track_start"])
    pieces["track_end"] = np.minimum(pieces["track_end"], partners["track_end"])
    return Tracks(pieces, tracks.times[pairs.one], tracks.places[pairs.one], tracks.keys)
