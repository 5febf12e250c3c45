"""Exact rankings for many probes at once, and the probes of a benchmark's queries and classifiers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posesearch.db.tracks import StoredTracks
from posesearch.estimation import PoseSequence
from posesearch.evaluation.benchmark import Fold, Sample, evenly_spaced
from posesearch.library import Library
from posesearch.pose.descriptors import Probe, load_descriptor
from posesearch.pose.poses import Ints, Poses
from posesearch.query.classifiers.classifier import Classifier, Examples, TrainingSet
from posesearch.query.classifiers.examples import FRAMES_AN_EXAMPLE
from posesearch.query.classifiers.training import train
from posesearch.query.poses.frame_scores import described, for_frames
from posesearch.query.ranking import MATCH, FrameScores, by_score, rank
from posesearch.query.spec import SearchOptions

BLOCK_VALUES = 4_000_000  # frames times dimensions that are described at a time


def ranked_tracks(
    library: Library, files: list[int], name: str, searches: Sequence[tuple[Probe, int]]
) -> list[Ints]:
    """Return for each probe and top-k the ids of all tracks, best first.

    Each frame is described only once, however many probes there are.
    """
    if not searches:
        return []
    descriptor = load_descriptor(name)
    weights = np.concatenate([probe.weights for probe, _ in searches])
    bounds = np.cumsum([len(probe.weights) for probe, _ in searches])[:-1]
    step = max(BLOCK_VALUES // weights.shape[1], 1)
    found = [[np.zeros(0, MATCH)] for _ in searches]
    for tracks in filter(len, StoredTracks(library.store).batches(files, descriptor.needs_pixels)):
        products = np.concatenate([block @ weights.T for block in described(tracks, descriptor, step)])
        for matches, (probe, top_k), own in zip(found, searches, np.split(products, bounds, 1), strict=True):
            scored = replace(probe, weights=np.eye(own.shape[1], dtype=np.float32))(own)
            raw, mirrored = for_frames(tracks, descriptor, *scored)
            matches.append(
                rank(tracks, FrameScores(raw, mirrored, probe.unit), SearchOptions(per="person", top_k=top_k))
            )
    return [by_score(np.concatenate(matches))["track"] for matches in found]


def train_on_fold(library: Library, fold: Fold, name: str, parts: str | None, seed: int) -> Classifier | None:
    """Train a linear classifier on a fold's examples; None if the estimator found none to learn from."""
    stored, pixels = StoredTracks(library.store), load_descriptor(name).needs_pixels
    positives, negatives = (
        Examples.of([_stored_poses(stored, sample, pixels) for sample in samples])
        for samples in (fold.positives, fold.negatives)
    )
    pool = np.zeros(0, int) if fold.negative_tracks is None else fold.negative_tracks
    if not len(positives) or not len(negatives) + len(pool):
        return None
    others = [tracks.pieces["track"] for tracks in stored.batches()] if len(pool) else [pool]
    excluded_tracks = np.setdiff1d(np.concatenate(others), pool)
    return train(
        "benchmark",
        TrainingSet(name, positives, negatives, bool(len(pool)), excluded_tracks, parts, seed),
        stored,
    )


def _stored_poses(stored: StoredTracks, sample: Sample, pixels: bool) -> Poses:
    """Return a sample's stored poses, with the library's own HOG so that no picture is read again."""
    track = stored.load(stored.of_tracks([sample.person.track or 0], sample.start, sample.end), pixels)
    if not len(track):
        return Poses.empty()
    poses = PoseSequence(None, track.times, track.poses()).during(sample.start, sample.end).poses
    return poses[evenly_spaced(len(poses), FRAMES_AN_EXAMPLE)]
