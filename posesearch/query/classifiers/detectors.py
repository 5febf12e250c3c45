"""Pose-specific part-based detectors, classifiers that read pixels (Eichner et al. 2012, §9.5.3)."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import cv2
import numpy as np

from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.estimators.dpm.filters import PyramidLevel, pyramid
from posesearch.estimators.dpm.model import MAX_DISPLACEMENT, PartModel
from posesearch.indexer.appearances import frames_showing
from posesearch.media import Frame
from posesearch.media.content import OfflineError
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.descriptors.appearance import CELL, SIZE
from posesearch.pose.descriptors.frame import WINDOW
from posesearch.pose.hog import CHANNELS
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.tracks import Tracks
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.resolve.stored_people import people_at

CELLS = (SIZE[1] // CELL, SIZE[0] // CELL)  # of a person's stored HOG
ROOT = (CELLS[0] // 2, CELLS[1] // 2)
TILE = (2 * ROOT[0] + 2 * MAX_DISPLACEMENT, 2 * ROOT[1] + 2 * MAX_DISPLACEMENT)
TORSO_CELLS = SIZE[1] / CELL / float(WINDOW[3] - WINDOW[1])
NECK = -WINDOW[:2] * TORSO_CELLS - (SIZE[0] % CELL // 2 / CELL, 0)  # in cells from the root's corner
MIN_TORSO = 1 / 7  # of the frame's height, in a sliding search
OVERHANG = 3  # cells of repeated edge about a frame
BATCH_SIZE = 500  # windows that are scored at a time
NO_WINDOW_SCORE = -3.0  # the score of a person to whom no window is nearest


def tile_windows(poses: Poses) -> Floats:
    """Return the poses' stored HOG windows as one tall map, with room between for parts to move."""
    tiles = np.zeros((len(poses), *TILE, CHANNELS), np.float32)
    tiles[
        :, MAX_DISPLACEMENT : MAX_DISPLACEMENT + CELLS[0], MAX_DISPLACEMENT : MAX_DISPLACEMENT + CELLS[1]
    ] = np.reshape(np.asarray(poses.appearance), (-1, *CELLS, CHANNELS))
    return tiles.reshape(-1, TILE[1], CHANNELS)


def at_window_positions(scores: Floats) -> Floats:
    """Return an (N,) view of a score map over `tile_windows`, where the root lies on each."""
    return scores[MAX_DISPLACEMENT // 2 :: TILE[0] // 2, MAX_DISPLACEMENT // 2]


def window_scores(model: PartModel, poses: Poses) -> Floats:
    """Return the (N, 2) scores of the poses' stored windows, as they are and mirrored."""
    scores = np.empty((len(poses), 2), np.float32)
    for start in range(0, len(poses), BATCH_SIZE):
        block = poses[start : start + BATCH_SIZE]
        for side, view in enumerate((block, load_descriptor("hog").mirrored(block))):
            scores[start : start + BATCH_SIZE, side] = at_window_positions(
                model.match(tile_windows(view)).scores()
            )
    return scores


def frame_levels(frame: Frame, flipped: bool = False) -> Iterator[PyramidLevel]:
    """Yield a frame's HOG pyramid at the resolution of the stored windows, placed in displayed pixels."""
    image = frame.image[:, ::-1] if flipped else frame.image
    height = round(TORSO_CELLS * CELL / MIN_TORSO)
    scale, border = frame.size[1] / height, OVERHANG * CELL
    small = cv2.resize(image, (max(round(frame.size[0] / scale), 1), height), interpolation=cv2.INTER_AREA)
    padded = np.asarray(cv2.copyMakeBorder(small, border, border, border, border, cv2.BORDER_REPLICATE))
    for level in pyramid(padded, 1, 2 * max(ROOT), CELL):
        yield PyramidLevel(level.features, (level.origin - border) * scale, level.step * scale)


def window_distances(model: PartModel, level: PyramidLevel, people: Poses) -> Floats:
    """Return (rows, columns, N) distances from windows to people, in torso lengths plus octaves."""
    necks, torso = model.boxes(level)[:, :, None, :2] + NECK * level.step, TORSO_CELLS * level.step
    offsets = np.linalg.norm(necks - people.at("neck"), axis=-1) / people.torso_length
    return offsets + np.abs(np.log2(torso / people.torso_length))


def sliding_scores(model: PartModel, frame: Frame, people: Poses, flipped: bool = False) -> Floats:
    """Return each person's (N,) best score among the frame's windows that are nearest to them."""
    best = np.full(len(people), NO_WINDOW_SCORE)
    seen = people.mirrored(frame.size[0]) if flipped else people
    for level in frame_levels(frame, flipped):
        np.maximum.at(
            best, window_distances(model, level, seen).argmin(2), model.match(level.features).scores()
        )
    return best


def detector_scores(classifier: Classifier, store: Store, tracks: Tracks) -> Floats:
    """Return a detector's (F, 2) scores of the tracks' frames, as they are and mirrored.

    A frame takes the score of its nearest key pose.
    """
    model = cast(PartModel, classifier.model)
    if classifier.training_set.detector != "sliding":
        keys = window_scores(model, tracks.keys)
    else:
        keys = np.full((len(tracks.keys), 2), NO_WINDOW_SCORE, np.float32)
        is_key = tracks.places % 1 == 0
        pieces = tracks.pieces[tracks.piece_of[is_key]]
        for frame, people, rows in frames_with_people(store, pieces["file"], tracks.times[is_key]):
            everybody = Poses.join([person.pose for person in people])
            scores = np.column_stack(
                [sliding_scores(model, frame, everybody, side) for side in (False, True)]
            )
            own, theirs = np.nonzero(pieces["track"][rows, None] == [person.track for person in people])
            keys[rows[own]] = scores[theirs]
    return keys[tracks.nearest_keys]


def frames_with_people(store: Store, ids: Ints, times: Floats) -> Iterator[tuple[Frame, list[Person], Ints]]:
    """Yield the frames at pairs of a file id and a time, skipping offline files and empty frames.

    Each comes with its stored people, and with the positions of the pairs that name it.
    """
    for file in Files(store).by_id(np.unique(ids).tolist()).values():
        with suppress(OfflineError), file.content.reading() as path:
            own = np.flatnonzero(ids == file.id)
            people = people_at(store, {file.id: file}, ids[own], times[own])
            for frame, rows in frames_showing(path, times[own]):
                if people[rows[0]]:
                    yield frame, people[rows[0]], own[rows]
