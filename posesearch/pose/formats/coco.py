"""Reading the COCO keypoints format, as annotators and other estimators write it."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from posesearch.errors import Error
from posesearch.media.files import VIDEO_SUFFIXES
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.skeleton import COCO, LANDMARKS, LIMBS, POINT, POINTS, STICK_ENDS, points
from posesearch.refs import is_file, resolve_path
from posesearch.texts import read_text

MAX_ANNOTATION_BYTES = 500_000_000  # twice COCO's training set
COCO_FIRST = (17, 23, 26, 133, 136)  # points in COCO, WholeBody and Halpe skeletons, which all begin alike
OTHER_NAMES = {"toe": ("bigtoe", "footindex")}
SHOULDERS, HIPS = points("left_shoulder", "right_shoulder"), points("left_hip", "right_hip")
FARTHEST = 1e6  # pixels
FRAME_KEYS = ("frame_id", "frame", "frame_index", "frame_idx", "frame_number", "frame_num", "frame_no")
VIDEO_KEYS = ("instance_info", "instances")  # of MMPose's results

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


class People(NamedTuple):
    """The usable people of a COCO document.

    Attributes:
        poses: Their poses.
        images: (N,) each one's position in the document's "images".
        annotations: The entry that each was read from.
    """

    poses: Poses
    images: Ints
    annotations: list[dict[str, Any]]


def read_coco(path: Path) -> dict[Path, Poses]:
    """Read the people of each picture in a COCO keypoints file.

    Raises:
        Error: The file cannot be read, is no such file, or describes the frames of a video.
    """
    document = read_json(path)
    with explained(path):
        _refuse_video(path, document)
        document = _with_images(path, document)
        _refuse_video(path, document["images"])
        people = people_of(path, document)
        files = _pictures(path, [image["file_name"] for image in document["images"]])
    rows: dict[Path, list[int]] = {file: [] for file in files}
    for row, image in enumerate(people.images):
        rows[files[image]].append(row)
    return {file: people.poses[numbers] for file, numbers in rows.items()}


def read_json(path: Path) -> Any:
    """Return the content of a JSON file of keypoints.

    Raises:
        Error: The file cannot be read, is larger than `MAX_ANNOTATION_BYTES`, or is not valid JSON.
    """
    text = read_text(path, MAX_ANNOTATION_BYTES, "annotations", "give keypoints as JSON, saved as UTF-8")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Error(f"{path}, line {error.lineno} is not valid JSON ({error.msg}); write it again") from None
    except (RecursionError, ValueError):
        raise Error(
            f"{path} is nested too deeply or holds a huge number; give a COCO keypoints file"
        ) from None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the exceptions of walking through a JSON document of another layout into an `Error`."""
    try:
        yield
    except KeyError as error:
        raise Error(f"{path} has an entry without {error}; give a COCO keypoints file") from None
    except (TypeError, AttributeError):
        raise Error(f"{path} is not laid out as COCO's images and annotations; give such a file") from None


def people_of(path: Path, document: dict[str, Any]) -> People:
    """Return the people of a COCO document, without crowds and those who have no shoulder marked.

    Args:
        path: The file that it came from, for messages.
        document: Its "images", "annotations" and optional "categories". Call this inside `explained`.

    Raises:
        Error: An annotation is not valid, or nobody is left.
    """
    annotations, images, landmarks = _landmarks(path, document)
    usable = landmarks[:, SHOULDERS, 3].any(1)
    if not usable.any():
        raise Error(f"{path} holds nobody with a shoulder marked; give a file with people's keypoints")
    if np.abs(landmarks[..., :2]).max() < 2:
        raise Error(f"{path} gives positions as shares of the picture; give them in pixels")
    if left_out := int((landmarks[~usable, :, 3] > 0).any(1).sum()):
        log.info("Left out %d of the people in %s, who have no shoulder marked", left_out, path.name)
    rows = np.flatnonzero(usable)
    poses = Poses.from_landmarks(_completed(landmarks[rows]))
    return People(poses, np.array(images)[rows], [annotations[row] for row in rows])


def frame_key(entry: dict[str, Any]) -> str | None:
    """Return the key under which an image or an annotation gives its frame number, if it gives one."""
    return next((key for key in FRAME_KEYS if entry.get(key) is not None), None)


def is_video_name(name: object) -> bool:
    """Return whether a "file_name" ends as a video's does."""
    return isinstance(name, str) and PureWindowsPath(name).suffix.lower() in VIDEO_SUFFIXES - {".gif"}


def _refuse_video(path: Path, document: Any) -> None:
    """Refuse the frames of a video, which would otherwise all become one picture."""
    entries = document if isinstance(document, list) else [document]
    names = [entry.get("file_name") or entry.get("image_id") for entry in entries]
    frames = {
        (name, entry[key]) for name, entry in zip(names, entries, strict=True) if (key := frame_key(entry))
    }
    video = next(filter(is_video_name, names), None)
    shares_names = len(frames) > len({name for name, _ in frames})
    if video or shares_names or any(key in entry for entry in entries[:1] for key in VIDEO_KEYS):
        raise Error(
            f"{path} holds the frames of a video; name that too, as in "
            f"`posesearch index {video or 'movie.mp4'} --keypoints {path.name}`"
        )


def _with_images(path: Path, document: Any) -> dict[str, Any]:
    """Return a document with "images". A bare list of results may name its pictures, as AlphaPose's does."""
    if isinstance(document, dict) and "images" in document and "annotations" in document:
        return document
    if not isinstance(document, list) or not all("keypoints" in entry for entry in document):
        raise Error(f'{path} has no "images" and "annotations"; give a COCO keypoints file')
    results = [entry | {"image_id": entry.get("file_name") or entry["image_id"]} for entry in document]
    names = list(dict.fromkeys(entry["image_id"] for entry in results))
    if not all(isinstance(name, str) and "." in name for name in names):
        raise Error(
            f"{path} is a list of results that names no pictures; "
            'put it under "annotations" in a file that also has their "images", or name their video'
        )
    return {"images": [{"id": name, "file_name": name} for name in names], "annotations": results}


def _landmarks(path: Path, document: dict[str, Any]) -> tuple[list[dict[str, Any]], list[int], Floats]:
    """Return the annotations of people, their images' positions in the list, and (N, 33, 4) landmarks."""
    numbers = {str(image["id"]): number for number, image in enumerate(document["images"])}
    if len(numbers) < len(document["images"]):
        raise Error(f"{path} gives two images the same id; number them apart")
    skeletons = {
        kind.get("id"): [landmark_number(name) for name in kind["keypoints"]]
        for kind in document.get("categories") or ()
        if kind.get("keypoints")
    }
    people = [
        (number, person)
        for number, person in enumerate(document["annotations"], 1)
        if person.get("keypoints") and person.get("iscrowd") not in (1, "1")
    ]
    only = next(iter(skeletons.values())) if len(skeletons) == 1 else None
    images, landmarks = [], np.zeros((len(people), LANDMARKS + 1, 4), np.float32)  # the last takes the unused
    for row, (number, person) in enumerate(people):
        try:
            if (image := str(person["image_id"])) not in numbers:
                raise Error(f'no image has the id {image[:40]!r}; add it to "images"')
            places, table = _keypoints(person, skeletons.get(person.get("category_id"), only))
        except Error as error:
            raise Error(f"{path}, annotation {number}: {error}") from None
        images.append(numbers[image])
        landmarks[row, places] = np.insert(table[: len(places)], 2, 0, 1)
    known = (
        (np.abs(landmarks[..., :2]) < FARTHEST).all(2) & landmarks[..., :2].any(2) & (landmarks[..., 3] > 0)
    )
    landmarks[..., 3] = np.minimum(landmarks[..., 3], 1)  # flags 1 and 2 both say that the place is known
    landmarks[~known] = 0
    return [person for _, person in people], images, landmarks[:, :LANDMARKS]


def _keypoints(person: dict[str, Any], places: list[int] | None) -> tuple[list[int], Floats]:
    """Return the landmark number of each leading keypoint of a person, and all their (K, 3) keypoints."""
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


def landmark_number(name: str) -> int:
    """Return the row in `POINTS` of a keypoint such as "left_wrist" or "LWrist", or -1 if it has none."""
    return LANDMARK_NAMED.get(_letters(name), -1)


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
    """Give unmarked points plausible places, as descriptors measure from the torso. They stay unseen."""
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
    """Return the pictures' paths, from the file's folder or the usual place that holds the most of them."""
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise Error(f'{path} has an image whose "file_name" is no name; correct it')
    names = [PureWindowsPath(name).as_posix() if "\\" in name else name for name in names]
    here, split = path.parent, path.stem.rpartition("_")[2]  # as in person_keypoints_val2017.json
    folders = [
        top / below for top in (here, here.parent) for below in ("", "images", split, f"images/{split}")
    ]
    folder = max(folders, key=lambda folder: sum(is_file(folder / name) for name in names[:20]))
    return [resolve_path(name, folder) for name in names]
