"""Poses in the JSON that OpenPose writes, with its BODY_25 skeleton."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from posesearch.db.files import File
from posesearch.errors import Error
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import POINT
from posesearch.pose.table import PoseTable
from posesearch.query.results import file_stem

VERSION = 1.3  # of OpenPose's format
# Our points in BODY_25's order. We have no small toes.
BODY_25 = (
    *("nose", "neck", "right_shoulder", "right_elbow", "right_wrist", "left_shoulder", "left_elbow"),
    *("left_wrist", "pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee"),
    *("left_ankle", "right_eye", "left_eye", "right_ear", "left_ear"),
    *("left_toe", None, "left_heel", "right_toe", None, "right_heel"),
)
EMPTY_LISTS: dict[str, list[float]] = {
    f"{part}_keypoints_{dimensions}": []
    for dimensions in ("2d", "3d")
    for part in ("pose", "face", "hand_left", "hand_right")
}

Frame = dict[str, Any]


class _Row(NamedTuple):
    file: int
    time: float
    track: int
    person: dict[str, Any]


def write_folder(folder: Path, files: Sequence[File], tables: Iterable[PoseTable]) -> None:
    """Write `NAME_000000000000_keypoints.json` for each frame, and `NAME_keypoints.json` for a picture."""
    stems = {file.id: file_stem(file.path) for file in files}
    uses = Counter(stem.casefold() for stem in stems.values())
    for file, frame in _frames(files, tables):
        stem = stems[file.id] if uses[stems[file.id].casefold()] == 1 else f"{stems[file.id]}-{file.id}"
        number = "" if file.is_picture else f"_{frame['frame']:012}"
        (folder / f"{stem}{number}_keypoints.json").write_bytes(msgspec.json.encode(frame))


def write_list(path: Path, files: Sequence[File], tables: Iterable[PoseTable]) -> None:
    """Write one JSON list with an object for each frame."""
    with path.open("wb") as output:
        output.write(b"[")
        for number, (_, frame) in enumerate(_frames(files, tables)):
            output.write(b",\n"[not number :] + msgspec.json.encode(frame))
        output.write(b"\n]\n")


def _frames(files: Sequence[File], tables: Iterable[PoseTable]) -> Iterator[tuple[File, Frame]]:
    """Yield every indexed frame of every file, also those without people, as OpenPose does."""
    rows = _people(tables)
    row = next(rows, None)
    for file in files:
        # Unlike msgspec, the json module can write a file name that is not UTF-8.
        path = msgspec.Raw(json.dumps(str(file.path)))
        outline = {"version": VERSION, "path": path, "width": file.width, "height": file.height}
        times = _frame_times(file)
        halfway_to_next = (times + np.append(times, np.inf)[1:]) / 2
        for number, (time, limit) in enumerate(zip(times.round(6), halfway_to_next, strict=True)):
            people = {}  # by track, since two frames of an offline film may get one number
            while row and row.file == file.id and row.time < limit:
                people[row.track], row = row.person, next(rows, None)
            yield file, outline | {"frame": number, "time": float(time), "people": list(people.values())}
        while row and row.file == file.id:  # indexing has begun it meanwhile
            row = next(rows, None)


def _people(tables: Iterable[PoseTable]) -> Iterator[_Row]:
    """Yield each row with its person as OpenPose writes one. A point that is not known is 0, 0, 0."""
    for table in tables:
        points = table.poses.points[:, [POINT[name or "nose"] for name in BODY_25]][..., [0, 1, 3]]
        points = points.astype(float).round(3)
        points[(points[..., 2] == 0) | [name is None for name in BODY_25]] = 0
        columns = (table.file, table.time, table.track, points.reshape(-1, 3 * len(BODY_25)))
        for file, time, track, numbers in zip(*(column.tolist() for column in columns), strict=True):
            yield _Row(file, time, track, {"person_id": [track], **EMPTY_LISTS, "pose_keypoints_2d": numbers})


def _frame_times(file: File) -> Floats:
    """Return when each indexed frame is shown. Those of an offline film are taken to keep its rate."""
    if file.is_picture:
        return np.zeros(1)
    from posesearch.media.probing import frame_times

    try:
        with file.content.reading() as path:
            times = frame_times(path)
    except Error:
        times = np.arange(max(round(file.seconds * file.rate), 1)) / file.rate
    return times if file.resume_at is None else times[times < file.resume_at - 0.1 / file.rate]
