"""Annotated poses from files: Buffy Stickmen sticks and COCO keypoints."""

import json
from pathlib import Path

import numpy as np

from posesearch.errors import Error
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import COCO_NAMES


def read_annotations(path: Path) -> dict[Path, Poses]:
    """The annotated people of each picture, from a COCO .json file or a `*_sticks.txt` file."""
    return _read_coco(path) if path.suffix.lower() == ".json" else _read_sticks(path)


def _read_sticks(path: Path) -> dict[Path, Poses]:
    """`data/NAME_sticks.txt` describes the frames in `images/NAME_original`."""
    try:
        records = np.array(path.read_text(encoding="utf-8-sig").split(), float).reshape(-1, 25)
    except ValueError as error:
        raise Error(
            f"{path} is not a sticks file: each frame number needs six lines of x1 y1 x2 y2"
        ) from error
    sticks = _outwards(records[:, 1:].reshape(-1, 6, 2, 2))
    folder = path.resolve().parent.parent / "images" / path.stem.replace("_sticks", "_original")
    return {
        folder / f"{int(frame):06d}.jpg": Poses.from_sticks(sticks[records[:, 0] == frame])
        for frame in records[:, 0]
    }


def _outwards(sticks: Floats) -> Floats:
    """Annotators drew sticks from either end: turn each of (N, 6, 2, 2) to run away from the neck."""
    flip = np.zeros(sticks.shape[:2], bool)
    flip[:, 0], flip[:, 5] = sticks[:, 0, 0, 1] > sticks[:, 0, 1, 1], sticks[:, 5, 0, 1] < sticks[:, 5, 1, 1]
    neck = sticks[np.arange(len(sticks)), 0, flip[:, 0].astype(int)]
    for upper, lower in ((1, 3), (2, 4)):
        to_neck = np.linalg.norm(sticks[:, upper] - neck[:, None], axis=2)
        to_forearm = np.linalg.norm(sticks[:, upper, ::-1, None] - sticks[:, lower, None], axis=3)
        gaps = (to_neck[:, :, None] + 2 * to_forearm).reshape(-1, 4)
        flip[:, upper], flip[:, lower] = np.divmod(gaps.argmin(1), 2)
    return np.where(flip[..., None, None], sticks[:, :, ::-1], sticks)


def _read_coco(path: Path) -> dict[Path, Poses]:
    document = json.loads(path.read_bytes())
    files = {image["id"]: (path.parent / image["file_name"]).resolve() for image in document["images"]}
    people: dict[Path, list[list[float]]] = {file: [] for file in files.values()}
    for person in document["annotations"]:
        people[files[person["image_id"]]].append(person["keypoints"])
    tables = {file: np.float32(rows).reshape(-1, len(COCO_NAMES), 3) for file, rows in people.items()}
    return {file: Poses.from_coco(np.minimum(table, [np.inf, np.inf, 1])) for file, table in tables.items()}
