"""Poses that come from no picture: the named ones, and those that `pose --format json` printed."""

import json
import logging
import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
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
TRUNK = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")


@dataclass(frozen=True)
class NamedPose:
    """`figure` is the whole body, with its neck at the origin; `parts` are those that define the pose."""

    name: str
    description: str
    parts: tuple[str, ...]
    figure: Poses

    @property
    def person(self) -> Person:
        """The query: the figure, with the limbs that do not matter marked as unseen."""
        chosen = np.any([SELECTIONS[name] for name in self.parts], 0)
        table = self.figure.points.copy()
        table[:, STICK_ENDS[LIMBS & ~chosen, 1], 3] = 0
        for side in ("left", "right"):
            for end, joint in EXTREMITIES.items():
                table[:, POINT[f"{side}_{end}"], 3] = table[:, POINT[f"{side}_{joint}"], 3]
        return Person(Poses(table))


@cache
def named_poses() -> dict[str, NamedPose]:
    entries = tomllib.loads(files(__package__).joinpath("named.toml").read_text("utf-8"))
    return {
        name: NamedPose(name, entry["description"], tuple(entry["parts"]), _figure(entries["rest"] | entry))
        for name, entry in entries.items()
    }


def _figure(entry: dict[str, Any]) -> Poses:
    """All landmarks from an entry's joints. Positions are complex numbers here, so a product turns them."""
    head, yaw = complex(*entry["head"]), entry.get("turn", 0) * np.pi / 2
    at: dict[str, complex] = {}
    for side, sign in (("left", 1), ("right", -1)):
        own = {
            name: head + sign * x * np.cos(yaw) + z * np.sin(yaw) + y * 1j for name, (x, y, z) in FACE.items()
        }
        for name in ("shoulder", "elbow", "wrist", "index", "hip", "knee", "ankle"):
            if f"{side}_{name}" in entry:
                own[name] = complex(*entry[f"{side}_{name}"])
            elif name in entry:
                own[name] = complex(sign * entry[name][0], entry[name][1])
        wrist, ankle = own["wrist"], own["ankle"]
        hand = own.setdefault("index", wrist + 0.14 * np.sign(wrist - own["elbow"])) - wrist
        own |= {"pinky": wrist + hand * (0.9 - 0.25j * sign), "thumb": wrist + hand * (0.6 + 0.3j * sign)}
        shin, forward = np.sign(ankle - own["knee"]), 0.26 * np.sin(yaw) + 0.08 * sign * np.cos(yaw)
        own |= {"heel": ankle + shin * (0.09 + 0.3j * forward), "toe": ankle + shin * (0.18 - 1j * forward)}
        at |= {"nose": own["nose"]} | {f"{side}_{name}": place for name, place in own.items()}
    places = np.array([at[name] for name in POINTS[:LANDMARKS]])
    places *= TORSO * np.exp(1j * np.radians(entry.get("tilt", 0)))
    return Poses.from_landmarks(np.stack(np.broadcast_arrays(places.real, places.imag, 0, 1), 1)[None])


def load_pose(name_or_file: str | PathLike[str]) -> Person:
    """A named pose, or somebody from a file that `pose --format json` wrote: `FILE` or `FILE#N`."""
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
    """The inverse of `Person.record`. A joint is x, y and, optionally, visibility; one left out is unseen."""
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
