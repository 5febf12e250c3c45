"""Poses that come from no picture: the named ones, and those that `pose --format json` printed."""

import json
import logging
import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.errors import Error
from posesearch.pose.parts import SELECTIONS
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO_NAMES, LANDMARKS, LIMBS, POINT, POINTS, STICK_ENDS, UPPER_BODY
from posesearch.refs import is_file, parse_ref

log = logging.getLogger(__name__)

TORSO = 100.0  # pixels that a named pose's torso is long
MOST_BYTES = 1 << 20  # of a pose file; a person takes 2,000
FARTHEST = 1e6  # pixels

# The left half of a face from the middle of the head, in torso lengths: sideways, down and forward.
FACE = {
    "eye_inner": (0.04, -0.03, 0.12),
    "eye": (0.065, -0.03, 0.115),
    "eye_outer": (0.09, -0.03, 0.1),
    "ear": (0.13, 0.0, 0.0),
    "mouth": (0.05, 0.11, 0.12),
    "nose": (0.0, 0.04, 0.16),
}
# Where each end of a limb is attached. It is in view if that joint is.
EXTREMITIES = {"pinky": "wrist", "index": "wrist", "thumb": "wrist", "heel": "ankle", "toe": "ankle"}
JOINTS = ("shoulder", "elbow", "wrist", "index", "hip", "knee", "ankle")  # that an entry may place
TRUNK = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")


@dataclass(frozen=True, eq=False, repr=False)
class NamedFigure(Person):
    """A named pose as a query. Unlike a photographed person, it need not show a whole limb."""

    name: str | None = None


@dataclass(frozen=True)
class NamedPose:
    """A pose that needs no example. `named.toml` defines them.

    Attributes:
        name: What `--pose` takes.
        description: A few words for people.
        parts: The selections of `parts.SELECTIONS` that define the pose.
        entry: Its table in `named.toml`, with what that leaves out filled in.
    """

    name: str
    description: str
    parts: tuple[str, ...]
    entry: dict[str, Any] = field(repr=False)

    @cached_property
    def figure(self) -> Poses:
        """The whole body of the main variant, flat, with its neck at the origin."""
        return Poses(_figure(self.entry).points * np.array([1, 1, 0, 1], np.float32))

    @property
    def entries(self) -> list[dict[str, Any]]:
        """The tables of the main figure and then of the pose's other forms, each complete."""
        return [self.entry, *(_overridden(self.entry, own) for own in self.entry.get("variants", ()))]

    @property
    def variants(self) -> Poses:
        """The figures of `entries`, with depth, and with only the defining limbs seen."""
        return self._only_defining_limbs(Poses.join([_figure(entry) for entry in self.entries]))

    @property
    def person(self) -> Person:
        """The query: the figure, with the limbs that do not matter marked as unseen."""
        return NamedFigure(self._only_defining_limbs(self.figure), name=self.name)

    def _only_defining_limbs(self, poses: Poses) -> Poses:
        chosen = np.any([np.zeros_like(LIMBS), *(SELECTIONS[name] for name in self.parts)], 0)
        table = poses.points.copy()
        table[:, STICK_ENDS[LIMBS & ~chosen, 1], 3] = 0
        for side in ("left", "right"):
            for end, joint in EXTREMITIES.items():
                table[:, POINT[f"{side}_{end}"], 3] = table[:, POINT[f"{side}_{joint}"], 3]
        return Poses(table)


@cache
def named_poses() -> dict[str, NamedPose]:
    """Return every named pose by its name, in the order of `named.toml`."""
    entries = tomllib.loads(files(__package__).joinpath("named.toml").read_text("utf-8"))
    usual = {joint: entries["rest"][joint] for joint in ("head", *JOINTS) if joint in entries["rest"]}
    return {
        name: NamedPose(name, entry["description"], tuple(entry["parts"]), usual | entry)
        for name, entry in entries.items()
    }


def _overridden(entry: dict[str, Any], variant: dict[str, Any]) -> dict[str, Any]:
    """Return an entry with a variant's values. A joint without a side replaces that joint of both sides."""
    return {key: value for key, value in entry.items() if key.split("_")[-1] not in variant} | variant


def _figure(entry: dict[str, Any]) -> Poses:
    """Build all landmarks from an entry's joints. Positions are complex numbers, so a product turns them."""
    head, yaw = complex(*entry["head"]), entry.get("turn", 0) * np.pi / 2
    at: dict[str, complex] = {}
    forwards: dict[str, float] = {}
    for side, sign in (("left", 1), ("right", -1)):
        own = {
            name: head + sign * x * np.cos(yaw) + z * np.sin(yaw) + y * 1j for name, (x, y, z) in FACE.items()
        }
        for name in JOINTS:
            if position := entry.get(f"{side}_{name}", entry.get(name)):
                x, y, forwards[f"{side}_{name}"] = [*position, 0][:3]
                own[name] = complex(x if f"{side}_{name}" in entry else sign * x, y)
        wrist, ankle = own["wrist"], own["ankle"]
        hand = own.setdefault("index", wrist + 0.14 * np.sign(wrist - own["elbow"])) - wrist
        own |= {"pinky": wrist + hand * (0.9 - 0.25j * sign), "thumb": wrist + hand * (0.6 + 0.3j * sign)}
        shin, forward = np.sign(ankle - own["knee"]), 0.26 * np.sin(yaw) + 0.08 * sign * np.cos(yaw)
        own |= {"heel": ankle + shin * (0.09 + 0.3j * forward), "toe": ankle + shin * (0.18 - 1j * forward)}
        at |= {"nose": own["nose"]} | {f"{side}_{name}": place for name, place in own.items()}
    places = np.array([at[name] for name in POINTS[:LANDMARKS]])
    places *= TORSO * np.exp(1j * np.radians(entry.get("tilt", 0)))
    depths = -TORSO * np.array([forwards.get(name, 0) for name in POINTS[:LANDMARKS]])
    seen = [name not in entry.get("hidden", ()) for name in POINTS[:LANDMARKS]]
    return Poses.from_landmarks(np.stack([places.real, places.imag, depths, seen], 1)[None])


def load_pose(name_or_file: str | PathLike[str]) -> Person:
    """Return a named pose, or somebody from a file that `pose --format json` wrote, as a query.

    Args:
        name_or_file: A name such as "hips", or `FILE`, or `FILE#N` for the person numbered N. Without a
            number, the file's most prominent person is taken.

    Raises:
        Error: There is no such name, file or person, or the file is not a pose file.
    """
    text = str(name_or_file)
    if pose := named_poses().get(re.sub(r"[\s_]+", "-", text.strip().lower())):
        return pose.person
    ref = parse_ref(text)
    if not is_file(ref.path) or ref.start is not None:
        raise Error(
            f"{text} is neither a named pose nor a pose file; "
            f"give a file from `posesearch pose --format json`, or one of {', '.join(named_poses())}"
        )
    people = _read_people(ref.path)
    if len(ref.numbers) > 1:
        raise Error(f"{text} names two people; name one, as in {ref.path.name}#{ref.numbers[0]}")
    if ref.numbers:
        if found := [person for person in people if person.number == ref.numbers[0]]:
            return found[0]
        numbers = ", ".join(f"#{person.number}" for person in people)
        raise Error(f"{ref.path} has nobody numbered {ref.numbers[0]}; choose from {numbers}")
    person = most_prominent(people)
    if len(people) > 1:
        log.info("Took #%d of %d, the most prominent person in %s", person.number, len(people), ref.path.name)
    return person


def _read_people(path: Path) -> list[Person]:
    advice = "write one with `posesearch pose REF --format json`"
    if path.stat().st_size > MOST_BYTES:
        raise Error(f"{path} is larger than the 1 MB that a pose file may be; {advice}")
    try:
        content = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise Error(f"{path}, line {error.lineno}, is not JSON ({error.msg}); mend it, or {advice}") from None
    except (ValueError, RecursionError):
        raise Error(f"{path} is not a pose file; {advice}") from None
    records = content if isinstance(content, list) else [content]
    if not records:
        raise Error(f"{path} holds nobody; {advice}, for a frame that shows somebody")
    try:
        return [person_from_record(record, number) for number, record in enumerate(records, 1)]
    except Error as error:
        raise Error(f"{path}: {error}") from None


def person_from_record(record: Any, number: int = 1) -> Person:
    """Return the person whom `Person.record` describes.

    Args:
        record: Parsed JSON. A joint is x, y and, optionally, visibility; one that is left out is unseen.
        number: The person's number, unless the record has one.

    Raises:
        Error: The record has no usable joints or stickman.
    """
    if not isinstance(record, dict) or not (record.get("joints") or record.get("stickman")):
        raise Error("a pose needs `joints` or a `stickman`, as `posesearch pose --format json` prints them")
    if record.get("joints"):
        poses = _from_joints(record["joints"])
    else:
        sticks = _numbers(record["stickman"], [(UPPER_BODY, 2, 2)], "`stickman`", "six of [[x, y], [x, y]]")
        poses = Poses.from_sticks(sticks[None])
    if poses.torso_length[0] < 1e-2:
        raise Error("the shoulders and the hips are in one place; move them apart")
    person = Person(poses, number=number)
    return replace(person, number=record["number"]) if isinstance(record.get("number"), int) else person


def _from_joints(joints: Any) -> Poses:
    if not isinstance(joints, dict):
        raise Error('`joints` must name each joint, as in {"left_wrist": [x, y, visibility]}')
    if unknown := [name for name in joints if name not in COCO_NAMES]:
        raise Error(f"there is no joint named {unknown[0]!r}; choose from {', '.join(COCO_NAMES)}")
    given = {
        name: np.append(_numbers(joint, [(2,), (3,)], name, "[x, y, visibility]"), 1)[:3]
        for name, joint in joints.items()
        if joint is not None
    }
    if missing := [name for name in TRUNK if name not in given]:
        raise Error(f"{missing[0]} is missing; a pose needs both shoulders and both hips")
    unseen = (given["left_shoulder"] + given["right_shoulder"]) * [0.5, 0.5, 0]
    table = np.array([given.get(name, unseen) for name in COCO_NAMES])
    table[:, 2] = table[:, 2].clip(0, 1)
    return Poses.from_coco(table[None])


def _numbers(value: Any, shapes: list[tuple[int, ...]], name: str, form: str) -> np.ndarray:
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if array.shape not in shapes or not (np.abs(array) < FARTHEST).all():
        raise Error(f"{name} is {str(value)[:40]!r}; write {form}, in pixels")
    return array
