"""Reading another program's poses for a video: COCO with frame numbers, MMPose's results, or OpenPose's.

Each layout is rewritten as a COCO document whose images are the frames, and is then read as one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

import numpy as np

from posesearch.errors import Error
from posesearch.pose.formats import coco
from posesearch.pose.poses import Ints, Poses
from posesearch.texts import name_key

Entry = TypeVar("Entry")
Json = dict[str, Any]

_ARMS = ("RShoulder", "RElbow", "RWrist", "LShoulder", "LElbow", "LWrist")
_LEGS = ("RHip", "RKnee", "RAnkle", "LHip", "LKnee", "LAnkle")
_FACE = ("REye", "LEye", "REar", "LEar")
_FEET = ("LBigToe", "LSmallToe", "LHeel", "RBigToe", "RSmallToe", "RHeel")
OPENPOSE_SKELETONS = {  # BODY_25, COCO and MPI, by their numbers of points
    25: ("Nose", "Neck", *_ARMS, "MidHip", *_LEGS, *_FACE, *_FEET),
    18: ("Nose", "Neck", *_ARMS, *_LEGS, *_FACE),
    15: ("Head", "Neck", *_ARMS, *_LEGS, "Chest"),
}
NUMBERED_NAME = re.compile(r"(.*?)[-_. ]?(\d{1,18})(?:_keypoints)?", re.DOTALL | re.IGNORECASE)
TRACK_KEYS = ("track_id", "person_id")
MAX_FRAME = 10**9
# Where its detector finds nobody, MMPose still poses the whole frame. It draws no point below this score.
MIN_BEST_SCORE = 0.3


@dataclass(frozen=True)
class VideoKeypoints:
    """Poses by frame number.

    Attributes:
        poses: Everybody in every frame, in the order of the frames.
        frames: (N,) each pose's frame number, as the program counted.
        tracks: (N,) a number above 0 for each person whom the program tracked, and else 0.
        listed: The sorted numbers of all frames that the program looked at, with or without people.
        counts_from_one: Whether the layout is known to call the first frame 1.
        size: The width and height of the frames that the program saw, if it says.
    """

    poses: Poses
    frames: Ints
    tracks: Ints
    listed: Ints
    counts_from_one: bool
    size: tuple[float, float] | None


def read_video_keypoints(path: Path, video: Path) -> VideoKeypoints:
    """Read the poses of one video.

    Args:
        path: A JSON file, or a folder of OpenPose's files.
        video: The video. Its name chooses among several that `path` may describe.

    Raises:
        Error: The poses cannot be read, are not valid, have no frame numbers or are of other videos.
    """
    with coco.explained(path):
        content = _read_folder(path, video) if path.is_dir() else coco.read_json(path)
        document = _as_coco(path, content, video)
        people, images = coco.people_of(path, document), document["images"]
        numbers = np.array([image["id"] for image in images])
        seen = np.flatnonzero(people.poses.points[..., 3].max(1) >= MIN_BEST_SCORE)
        if not len(seen):
            raise Error(f"{path} has no point that scores {MIN_BEST_SCORE} or more; give scores from 0 to 1")
        order = seen[np.argsort(numbers[people.images][seen], kind="stable")]
        return VideoKeypoints(
            people.poses[order],
            numbers[people.images][order],
            _track_numbers(people.annotations)[order],
            np.sort(numbers),
            "instance_info" in content and numbers.min() > 0,  # as MMPose's demo scripts count
            _stated_size(path, images[0]),
        )


def _read_folder(folder: Path, video: Path) -> list[Json]:
    """Return OpenPose's frames, each with its number from the file's name."""
    files = sorted(
        file for file in folder.iterdir() if file.suffix.lower() == ".json" and file.name[0] != "."
    )
    numbered = [(file, match) for file in files if (match := NUMBERED_NAME.fullmatch(file.stem))]
    if not numbered:
        raise Error(
            f"{folder} holds no files like {video.stem}_000000000000_keypoints.json; "
            "name the folder of OpenPose's --write_json, or a JSON file"
        )
    numbered = _of_video(folder, video, numbered, [f"{match[1]}{video.suffix}" for _, match in numbered])
    if sum(file.stat().st_size for file, _ in numbered) > (limit := coco.MAX_ANNOTATION_BYTES):
        raise Error(
            f"{folder} holds more than {limit // 10**6} MB, the limit for annotations; split the video"
        )
    frames = []
    for file, match in numbered:
        frame = coco.read_json(file)
        if not isinstance(frame, dict) or "people" not in frame:
            raise Error(f'{file} has no "people", as OpenPose writes; move it out of the folder')
        frames.append(frame | {"frame_id": match[2]})
    return frames


def _as_coco(path: Path, content: Any, video: Path) -> Json:
    """Return a COCO document of the video's frames, in which an image's id is its frame number."""
    categories: Any = None
    entries = content
    if isinstance(content, dict):
        if "images" in content and "annotations" in content:
            entries, categories = _with_their_images(content), content.get("categories")
        elif "instance_info" in content:
            entries = content["instance_info"]
            if names := content.get("meta_info", {}).get("keypoint_id2name"):
                categories = [{"keypoints": [names[str(number)] for number in range(len(names))]}]
        elif "people" in content:
            raise Error(f"{path} is one frame of OpenPose's; name its folder instead")
        else:
            entries = content.get("annotations") or content.get("frames")
            categories = content.get("categories")
    if not isinstance(entries, list):
        raise Error(f"{path} is not COCO keypoints, MMPose's results or OpenPose's; give one of those")
    entries = _of_video(path, video, entries, [_video_name(entry) for entry in entries])
    images, annotations = {}, []
    for entry in entries:
        number = _frame_number(path, entry)
        images[number] = {"id": number, "width": entry.get("width"), "height": entry.get("height")}
        people = entry.get("instances", entry.get("people", [entry] if "keypoints" in entry else []))
        annotations += [_with_keypoints(path, person | {"image_id": number}) for person in people]
    openpose = [
        {"id": f"OpenPose {count}", "keypoints": names} for count, names in OPENPOSE_SKELETONS.items()
    ]
    if any(str(person.get("category_id")).startswith("OpenPose") for person in annotations):
        categories = openpose
    return {"images": list(images.values()), "annotations": annotations, "categories": categories}


def _with_their_images(document: Json) -> list[Json]:
    """Return an entry for each image, and one for each annotation with its image's keys added."""
    videos = {
        each.get("id"): each.get("file_name") or each.get("name") for each in document.get("videos") or ()
    }
    images = {
        str(image["id"]): {"video": videos.get(image.get("video_id")), **image, "image_id": image["id"]}
        for image in document["images"]
    }
    people = [images[str(person["image_id"])] | person for person in document["annotations"]]
    is_numbered_by_people = any(coco.frame_key(person) for person in document["annotations"][:1])
    return people if is_numbered_by_people else [*images.values(), *people]


def _with_keypoints(path: Path, person: Json) -> Json:
    """Return a person with their points under COCO's key, if they are under OpenPose's."""
    if flat := person.get("pose_keypoints_2d") or person.get("pose_keypoints"):
        if len(flat) / 3 not in OPENPOSE_SKELETONS:
            raise Error(
                f"{path} has somebody with {len(flat) / 3:g} points in frame {person['image_id']}; "
                "give the output of OpenPose's BODY_25, COCO or MPI model"
            )
        return person | {"keypoints": flat, "category_id": f"OpenPose {len(flat) // 3}"}
    return person


def _video_name(entry: Json) -> str:
    """Return the name of the video that an entry belongs to, or "" if it names none."""
    if name := entry.get("video") or entry.get("path"):
        return str(name)
    name = entry.get("file_name") or entry.get("image_id")
    if not isinstance(name, str) or coco.is_video_name(name):
        return name if isinstance(name, str) else str(entry.get("video_id", ""))
    picture = PureWindowsPath(name)  # a video's frames lie in a folder of its name, or start with its name
    match = NUMBERED_NAME.fullmatch(picture.stem)
    prefix = match[1] if match else ""
    return f"{picture.parent.name or prefix}.video"


def _of_video(path: Path, video: Path, entries: list[Entry], names: Iterable[str]) -> list[Entry]:
    """Return a video's own entries. If all name one video they are taken, as it may have been renamed."""
    by_name = defaultdict(list)
    for entry, name in zip(entries, names, strict=True):
        by_name[name].append(entry)
    if len(by_name) <= 1:
        return entries
    if str(video) in by_name:
        return by_name[str(video)]
    matching = [name for name in by_name if name_key(PureWindowsPath(name).stem) == name_key(video.stem)]
    if len(matching) != 1:
        some = ", ".join(repr(PureWindowsPath(name).stem[:40]) for name in list(by_name)[:3])
        raise Error(
            f"{path} describes {len(by_name)} videos ({some}), and {len(matching)} of them are called "
            f"{video.stem}; give the poses of that video alone"
        )
    return by_name[matching[0]]


def _frame_number(path: Path, entry: Json) -> int:
    """Return an entry's stated frame number, or else the one that ends its picture's name, or else its id."""
    if key := coco.frame_key(entry):
        value = entry[key]
    else:
        value = entry.get("file_name")
        if value is None or coco.is_video_name(value):
            value = entry.get("image_id")
    if isinstance(value, str):
        match = NUMBERED_NAME.fullmatch(value if key else PureWindowsPath(value).stem)
        value = int(match[2]) if match and not (key and match[0] != match[2]) else None
    if not isinstance(value, int | float) or not 0 <= value < MAX_FRAME or value != int(value):
        raise Error(f'{path} has an entry without a frame number; give each a "frame_id", from 0')
    return int(value)


def _track_numbers(annotations: list[Json]) -> Ints:
    """Number the program's own track ids from 1. OpenPose writes [-1] for somebody whom it did not track."""
    numbers = dict.fromkeys(("None", "-1", "[-1]"), 0)
    ids = (str(next((person[key] for key in TRACK_KEYS if key in person), None)) for person in annotations)
    return np.array([numbers.setdefault(each, len(numbers)) for each in ids])


def _stated_size(path: Path, image: Json) -> tuple[float, float] | None:
    """Return an image's width and height. Programs that do not know them write nothing, 0 or -1."""
    try:
        width, height = float(image["width"] or 0), float(image["height"] or 0)
    except (ValueError, OverflowError):
        raise Error(f'{path} has a "width" or "height" that is not a number; correct it') from None
    return (width, height) if 1 <= width < coco.FARTHEST and 1 <= height < coco.FARTHEST else None
