"""Annotated poses from files: Buffy Stickmen sticks and COCO keypoints."""

from pathlib import Path

import numpy as np

from posesearch.errors import Error
from posesearch.pose.formats.coco import FARTHEST, MAX_ANNOTATION_BYTES, read_coco
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import UPPER_BODY
from posesearch.refs import resolve_path
from posesearch.texts import read_text

STICKS_LAYOUT = "in a sticks file, each frame number is followed by six lines of x1 y1 x2 y2"


def is_coco(path: Path) -> bool:
    """Return whether an annotation file is taken for COCO keypoints, and not for sticks."""
    return path.suffix.lower() == ".json"


def read_annotations(path: Path) -> dict[Path, Poses]:
    """Read the annotated people of each picture from a COCO .json file or a `*_sticks.txt` file.

    Raises:
        Error: The file cannot be read or is not valid.
    """
    if is_coco(path):
        return read_coco(resolve_path(path))
    return {picture: Poses.from_sticks(sticks) for picture, sticks in read_sticks(path).items()}


def read_sticks(path: Path) -> dict[Path, Floats]:
    """Read each picture's (N, 6, 2, 2) sticks. `data/NAME_sticks.txt` describes `images/NAME_original`.

    Raises:
        Error: The file cannot be read or is not valid.
    """
    text = read_text(path, MAX_ANNOTATION_BYTES, "annotations", "give Buffy sticks, saved as UTF-8")
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            rows.append(_numbers(line, 4 if len(rows) % (UPPER_BODY + 1) else 1, f"{path}, line {number}"))
    if not rows or len(rows) % (UPPER_BODY + 1):
        raise Error(f"{path} {'ends early' if rows else 'is empty'}; {STICKS_LAYOUT}")
    records = np.concatenate(rows).reshape(-1, 1 + 4 * UPPER_BODY)
    frames, sticks = records[:, 0], _outwards(records[:, 1:].reshape(-1, UPPER_BODY, 2, 2))
    folder = resolve_path(path).parent.parent / "images" / path.stem.replace("_sticks", "_original")
    return {resolve_path(f"{int(frame):06d}.jpg", folder): sticks[frames == frame] for frame in frames}


def _numbers(line: str, count: int, where: str) -> list[float]:
    try:
        values = [float(word) for word in line.split()]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) < FARTHEST for value in values):
        raise Error(f"{where} is not {'a frame number' if count == 1 else 'four numbers'}; {STICKS_LAYOUT}")
    return values


def _outwards(sticks: Floats) -> Floats:
    """Turn each of (N, 6, 2, 2) sticks to run away from the neck: annotators drew them from either end."""
    flip = np.zeros(sticks.shape[:2], bool)
    flip[:, 0], flip[:, 5] = sticks[:, 0, 0, 1] > sticks[:, 0, 1, 1], sticks[:, 5, 0, 1] < sticks[:, 5, 1, 1]
    neck = sticks[np.arange(len(sticks)), 0, flip[:, 0].astype(int)]
    for upper, lower in ((1, 3), (2, 4)):
        to_neck = np.linalg.norm(sticks[:, upper] - neck[:, None], axis=2)
        to_forearm = np.linalg.norm(sticks[:, upper, ::-1, None] - sticks[:, lower, None], axis=3)
        gaps = (to_neck[:, :, None] + 2 * to_forearm).reshape(-1, 4)
        flip[:, upper], flip[:, lower] = np.divmod(gaps.argmin(1), 2)
    return np.where(flip[..., None, None], sticks[:, :, ::-1], sticks)
