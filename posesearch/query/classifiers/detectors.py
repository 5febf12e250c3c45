"""Pose-specific part-based detectors, classifiers that read pixels (Eichner et al. 2012, §9.5.3)."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import cv2
import numpy as np

from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.estimators.dpm.filters import Level, pyramid
from posesearch.estimators.dpm.model import REACH, PartModel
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
from posesearch.query.people import people_at

CELLS = (SIZE[1] // CELL, SIZE[0] // CELL)  # of a person's stored HOG
ROOT = (CELLS[0] // 2, CELLS[1] // 2)
TILE = (2 * ROOT[0] + 2 * REACH, 2 * ROOT[1] + 2 * REACH)
TORSO_CELLS = SIZE[1] / CELL / float(WINDOW[3] - WINDOW[1])
NECK = -WINDOW[:2] * TORSO_CELLS - (SIZE[0] % CELL // 2 / CELL, 0)  # in cells from the root's corner
SMALLEST_TORSO = 1 / 7  # of the frame's height, in a sliding search
OVERHANG = 3  # cells of repeated edge about a frame
BLOCK = 500  # windows that are scored at a time
NO_WINDOW = -3.0  # the score of a person to whom no window is nearest


def tiled(poses: Poses) -> Floats:
    """The poses' stored HOG windows one above the other, with room between for parts to move."""
    tiles = np.zeros((len(poses), *TILE, CHANNELS), np.float32)
    tiles[:, REACH : REACH + CELLS[0], REACH : REACH + CELLS[1]] = np.reshape(
        np.asarray(poses.appearance), (-1, *CELLS, CHANNELS)
    )
    return tiles.reshape(-1, TILE[1], CHANNELS)


def own_places(scores: Floats) -> Floats:
    """(N,) view of a map over `tiled` windows, at the places where the root lies on each."""
    return scores[REACH // 2 :: TILE[0] // 2, REACH // 2]


def window_scores(model: PartModel, poses: Poses) -> Floats:
    """(N, 2) scores of the poses' stored windows, as they are and mirrored."""
    scores = np.empty((len(poses), 2), np.float32)
    for start in range(0, len(poses), BLOCK):
        block = poses[start : start + BLOCK]
        for side, view in enumerate((block, load_descriptor("hog").mirrored(block))):
            scores[start : start + BLOCK, side] = own_places(model.match(tiled(view)).scores())
    return scores


def frame_levels(frame: Frame, flipped: bool = False) -> Iterator[Level]:
    """A frame's pyramid at the resolution of the stored windows, placed in displayed pixels."""
    image = frame.image[:, ::-1] if flipped else frame.image
    height = round(TORSO_CELLS * CELL / SMALLEST_TORSO)
    scale, border = frame.size[1] / height, OVERHANG * CELL
    small = cv2.resize(image, (max(round(frame.size[0] / scale), 1), height), interpolation=cv2.INTER_AREA)
    padded = np.asarray(cv2.copyMakeBorder(small, border, border, border, border, cv2.BORDER_REPLICATE))
    for level in pyramid(padded, 1, 2 * max(ROOT), CELL):
        yield Level(level.features, (level.origin - border) * scale, level.step * scale)


def distances(model: PartModel, level: Level, people: Poses) -> Floats:
    """(rows, columns, N): how unlike each person's each window is, in torso lengths plus octaves."""
    necks, torso = model.boxes(level)[:, :, None, :2] + NECK * level.step, TORSO_CELLS * level.step
    apart = np.linalg.norm(necks - people.at("neck"), axis=-1) / people.torso_length
    return apart + np.abs(np.log2(torso / people.torso_length))


def sliding_scores(model: PartModel, frame: Frame, people: Poses, flipped: bool = False) -> Floats:
    """(N,) Every window of the frame is scored, and counts for the person whom it is nearest."""
    best = np.full(len(people), NO_WINDOW)
    seen = people.mirrored(frame.size[0]) if flipped else people
    for level in frame_levels(frame, flipped):
        np.maximum.at(best, distances(model, level, seen).argmin(2), model.match(level.features).scores())
    return best


def detector_scores(classifier: Classifier, store: Store, tracks: Tracks) -> Floats:
    """(F, 2) for each frame as it is and mirrored, from its nearest key pose."""
    model = cast(PartModel, classifier.model)
    if classifier.training_set.detector != "sliding":
        keys = window_scores(model, tracks.keys)
    else:
        keys = np.full((len(tracks.keys), 2), NO_WINDOW, np.float32)
        keyed = tracks.places % 1 == 0
        pieces = tracks.pieces[tracks.piece_of[keyed]]
        for frame, people, rows in peopled_frames(store, pieces["file"], tracks.times[keyed]):
            everybody = Poses.join([person.pose for person in people])
            scores = np.column_stack(
                [sliding_scores(model, frame, everybody, side) for side in (False, True)]
            )
            own, theirs = np.nonzero(pieces["track"][rows, None] == [person.track for person in people])
            keys[rows[own]] = scores[theirs]
    return keys[tracks.nearest_keys]


def peopled_frames(store: Store, ids: Ints, times: Floats) -> Iterator[tuple[Frame, list[Person], Ints]]:
    """The frames at pairs of a file id and a time, each with its stored people and the pairs' positions."""
    for file in Files(store).by_id(np.unique(ids).tolist()).values():
        with suppress(OfflineError), file.content.reading() as path:
            own = np.flatnonzero(ids == file.id)
            people = people_at(store, {file.id: file}, ids[own], times[own])
            for frame, rows in frames_showing(path, times[own]):
                if people[rows[0]]:
                    yield frame, people[rows[0]], own[rows]
