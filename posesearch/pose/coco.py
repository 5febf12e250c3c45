"""COCO keypoints, as annotators and other estimators write them."""

import json
import logging
import re
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from posesearch.errors import Error
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import COCO, LANDMARKS, LIMBS, POINT, POINTS, STICK_ENDS, points
from posesearch.refs import is_file, resolve_path

COCO_FIRST = (17, 23, 26, 133, 136)  # points in COCO, WholeBody and Halpe skeletons, which all begin alike
OTHER_NAMES = {"toe": ("bigtoe", "footindex")}
SHOULDERS, HIPS = points("left_shoulder", "right_shoulder"), points("left_hip", "right_hip")
FARTHEST = 1e6  # pixels

# A torso's length in the distances between other points, for somebody who faces the camera.
TORSO_IN = {
    ("left_shoulder", "right_shoulder"): 1.5,
    ("left_shoulder", "left_elbow"): 1.7,
    ("right_shoulder", "right_elbow"): 1.7,
    ("left_shoulder", "nose"): 1.9,
    ("right_shoulder", "nose"): 1.9,
}
NOSE_ABOVE_NECK = 0.35  # torso lengths

log = logging.getLogger(__name__)


def read_coco(path: Path, text: str) -> dict[Path, Poses]:
    """The people of each picture. Crowds, and people with no shoulder marked, are left out."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Error(f"{path}, line {error.lineno} is not valid JSON ({error.msg}); write it again") from None
    except (RecursionError, ValueError):
        raise Error(
            f"{path} is nested too deeply or holds a huge number; give a COCO keypoints file"
        ) from None
    try:
        names, owners, landmarks = _people(path, _with_images(path, document))
    except KeyError as error:
        raise Error(f"{path} has an entry without {error}; give a COCO keypoints file") from None
    except (TypeError, AttributeError):
        raise Error(f"{path} is not laid out as COCO's images and annotations; give such a file") from None
    usable = landmarks[:, SHOULDERS, 3].any(1)
    if not usable.any():
        raise Error(f"{path} holds nobody with a shoulder marked; give a COCO file with keypoints")
    if np.abs(landmarks[..., :2]).max() < 2:
        raise Error(f"{path} gives positions as shares of the picture; give them in pixels")
    if left_out := int((landmarks[~usable, :, 3] > 0).any(1).sum()):
        log.info("Left out %d of the people in %s, who have no shoulder marked", left_out, path.name)
    poses, files = Poses.from_landmarks(_completed(landmarks[usable])), _pictures(path, names)
    rows: dict[Path, list[int]] = {file: [] for file in files}
    for row, owner in enumerate(np.array(owners)[usable]):
        rows[files[owner]].append(row)
    return {file: poses[numbers] for file, numbers in rows.items()}


def _with_images(path: Path, document: Any) -> dict[str, Any]:
    """A bare list of results will do if it names its pictures, as AlphaPose's does."""
    if isinstance(document, dict) and "images" in document and "annotations" in document:
        return document
    if not isinstance(document, list) or not all("keypoints" in entry for entry in document):
        raise Error(f'{path} has no "images" and "annotations"; give a COCO keypoints file')
    results = [entry | {"image_id": entry.get("file_name") or entry["image_id"]} for entry in document]
    names = list(dict.fromkeys(entry["image_id"] for entry in results))
    if not all(isinstance(name, str) and "." in name for name in names):
        raise Error(
            f"{path} is a list of results that names no pictures; "
            'put it under "annotations" in a file that also has their "images"'
        )
    return {"images": [{"id": name, "file_name": name} for name in names], "annotations": results}


def _people(path: Path, document: dict[str, Any]) -> tuple[list[str], list[int], Floats]:
    """The pictures' names, each person's position among them, and the people's (N, 33, 4) landmarks."""
    numbers = {str(image["id"]): number for number, image in enumerate(document["images"])}
    if len(numbers) < len(document["images"]):
        raise Error(f"{path} gives two images the same id; number them apart")
    skeletons = {
        kind.get("id"): [LANDMARK_NAMED.get(_letters(name), -1) for name in kind["keypoints"]]
        for kind in document.get("categories") or ()
        if kind.get("keypoints")
    }
    people = [
        (number, person)
        for number, person in enumerate(document["annotations"], 1)
        if person.get("keypoints") and person.get("iscrowd") not in (1, "1")
    ]
    only = next(iter(skeletons.values())) if len(skeletons) == 1 else None
    owners, landmarks = [], np.zeros((len(people), LANDMARKS + 1, 4), np.float32)  # the last takes the unused
    for row, (number, person) in enumerate(people):
        try:
            if (image := str(person["image_id"])) not in numbers:
                raise Error(f'no image has the id {image[:40]!r}; add it to "images"')
            places, table = _keypoints(person, skeletons.get(person.get("category_id"), only))
        except Error as error:
            raise Error(f"{path}, annotation {number}: {error}") from None
        owners.append(numbers[image])
        landmarks[row, places] = np.insert(table[: len(places)], 2, 0, 1)
    known = (
        (np.abs(landmarks[..., :2]) < FARTHEST).all(2) & landmarks[..., :2].any(2) & (landmarks[..., 3] > 0)
    )
    landmarks[..., 3] = np.minimum(landmarks[..., 3], 1)  # flags 1 and 2 both say that the place is known
    landmarks[~known] = 0
    return [image["file_name"] for image in document["images"]], owners, landmarks[:, :LANDMARKS]


def _keypoints(person: dict[str, Any], places: list[int] | None) -> tuple[list[int], Floats]:
    """Which landmarks the first of a person's (K, 3) keypoints are. They may be flat, or a list of points."""
    try:
        table = np.array(person["keypoints"], float).clip(-FARTHEST, FARTHEST)
        if table.shape[1:] == (2,):
            table = np.column_stack([table, np.array(person.get("keypoint_scores", [1] * len(table)), float)])
        table = table.reshape(len(table) if table.ndim == 2 else -1, 3)
    except (ValueError, TypeError, OverflowError):
        raise Error("its keypoints are not x, y and visibility in threes; write them so") from None
    if places is not None and not set(SHOULDERS) <= set(places):
        raise Error(
            'its category names no left_shoulder and right_shoulder; use COCO\'s names in "categories"'
        )
    if len(table) in COCO_FIRST and places in (None, COCO):
        return COCO, table
    if places is None:
        raise Error(f'it has {len(table)} keypoints, not COCO\'s 17; name them in "categories"')
    if len(table) != len(places):
        raise Error(f"it has {len(table)} keypoints and its category names {len(places)}; make them agree")
    return places, table


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


LANDMARK_NAMED = {"nose": POINT["nose"]} | {
    _letters(spelling): number
    for number, (side, _, joint) in enumerate(name.partition("_") for name in POINTS[:LANDMARKS])
    if joint
    for word in (joint, *OTHER_NAMES.get(joint, ()))
    for spelling in (side + word, side[0] + word, word + side, word + side[0])
}


def _completed(landmarks: Floats) -> Floats:
    """Unmarked points stay unseen but get plausible places, as descriptors measure from neck and pelvis."""
    table, known = landmarks.copy(), landmarks[..., 3] > 0
    places = table[..., :2]

    def place(point: int, guess: Floats) -> None:
        places[:, point] = np.where(known[:, point, None], places[:, point], guess)

    for one, other in (SHOULDERS, SHOULDERS[::-1], HIPS, HIPS[::-1]):
        place(one, places[:, other])
    lengths = [
        factor
        * np.linalg.norm(places[:, POINT[a]] - places[:, POINT[b]], axis=1)
        * known[:, points(a, b)].all(1)
        for (a, b), factor in TORSO_IN.items()
    ]
    neck, hipless = places[:, SHOULDERS].mean(1), ~known[:, HIPS].max(1)
    below = (neck + np.max(lengths, 0)[:, None].clip(1) * [0, 1])[:, None]
    places[:, HIPS] = np.where(hipless[:, None, None], below, places[:, HIPS])
    place(POINT["nose"], neck + NOSE_ABOVE_NECK * (neck - places[:, HIPS].mean(1)))
    for inner, outer in STICK_ENDS[LIMBS]:
        place(outer, places[:, inner])
    for side in ("left", "right"):
        place(POINT[f"{side}_eye"], places[:, POINT["nose"]])
        place(POINT[f"{side}_ear"], places[:, POINT[f"{side}_eye"]])
    return table


def _pictures(path: Path, names: list[str]) -> list[Path]:
    """Names start at the file's folder, or at whichever usual place for pictures holds more of them."""
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise Error(f'{path} has an image whose "file_name" is no name; correct it')
    names = [PureWindowsPath(name).as_posix() if "\\" in name else name for name in names]
    here, split = path.parent, path.stem.rpartition("_")[2]  # as in person_keypoints_val2017.json
    folders = [
        top / below for top in (here, here.parent) for below in ("", "images", split, f"images/{split}")
    ]
    folder = max(folders, key=lambda folder: sum(is_file(folder / name) for name in names[:20]))
    return [resolve_path(name, folder) for name in names]
