"""Training examples for the classical estimators: annotated people and their pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from posesearch.errors import Error
from posesearch.estimators import load_estimator
from posesearch.media import Image, read_frame
from posesearch.pose.formats.annotations import read_annotations
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import OPPOSITE_PART, PART, STICK_ENDS, UPPER_BODY
from posesearch.pose.sticks import head_and_shoulders

HEAD = PART["head"]
# Chin and crown along the torso, where no head is annotated.
DEFAULT_HEAD = np.array([[-0.15], [-0.6]], np.float32)
MIN_TORSO = 8  # pixels
MIN_EXAMPLES = 20


@dataclass(frozen=True)
class Example:
    """One annotated person: six or ten (P, 2, 2) sticks, the limbs on the picture's left first."""

    path: Path
    sticks: Floats
    has_head: bool = True

    @property
    def window(self) -> Floats:
        """The (4,) head-and-shoulders window that the sticks imply."""
        return head_and_shoulders(self.sticks[None])[0]

    @property
    def has_legs(self) -> bool:
        """Whether all four leg parts are annotated."""
        return len(self.sticks) > UPPER_BODY

    @property
    def upright(self) -> bool:
        """Whether the head is above the torso (§3.1), and neither is too foreshortened to give the scale."""
        across, down = self.sticks[0, 1] - self.sticks[0, 0]
        above = self.sticks[0, 0, 1] - self.sticks[HEAD, 1, 1]
        return bool(abs(across) < 0.7 * down and 0.25 * down < above < down)


def read_examples(file: Path) -> list[Example]:
    """Return everybody whose torso and arms are annotated, in the file's order."""
    return [example for path, people in read_annotations(file).items() for example in _examples(path, people)]


def require_enough(examples: list[Example], which: str) -> list[Example]:
    """Return the examples if they are enough to train on. `which` describes them in the error.

    Raises:
        Error: There are fewer than `MIN_EXAMPLES`.
    """
    if len(examples) < MIN_EXAMPLES:
        raise Error(
            f"the annotations hold {len(examples)} {which} with shoulders, hips, elbows and wrists marked; "
            f"give at least {MIN_EXAMPLES}"
        )
    return examples


def without_held_out(examples: Sequence[Example]) -> list[Example]:
    """Return the examples without the second half of those whose legs are annotated."""
    whole = [number for number, example in enumerate(examples) if example.has_legs]
    held = set(whole[(len(whole) + 1) // 2 :])
    return [example for number, example in enumerate(examples) if number not in held]


def _examples(path: Path, people: Poses) -> Iterator[Example]:
    marked = people.points[:, STICK_ENDS, 3].min(2) > 0
    for sticks, known, order in zip(people.sticks, marked, people.picture_order, strict=True):
        neck, pelvis = sticks[0]
        if known[:HEAD].all() and np.linalg.norm(pelvis - neck) >= MIN_TORSO:
            if not known[HEAD]:
                sticks[HEAD] = neck + DEFAULT_HEAD * (pelvis - neck)
            yield Example(
                path, sticks[order][: None if known[UPPER_BODY:].all() else UPPER_BODY], known[HEAD]
            )


def pictures(examples: Sequence[Example]) -> Iterator[tuple[Image, list[Example]]]:
    """Yield each picture, read once, with its people in that image's own pixels."""
    for path, group in groupby(examples, lambda example: example.path):
        frame = read_frame(path)
        scale = frame.image.shape[1] / frame.size[0]
        yield frame.image, [Example(path, person.sticks * scale, person.has_head) for person in group]


def mirrored(sticks: Floats, width: float = 0) -> Floats:
    """Return (..., P, 2, 2) sticks as a flipped picture of that width shows them."""
    swapped = sticks[..., OPPOSITE_PART[: sticks.shape[-3]], :, :]
    return swapped * np.array([-1, 1], np.float32) + np.array([width, 0], np.float32)


def from_spaced_pictures(examples: Sequence[Example], count: int) -> list[Example]:
    """Return the people of at most `count` evenly spaced pictures."""
    paths = list(dict.fromkeys(example.path for example in examples))
    chosen = {paths[n] for n in np.linspace(0, len(paths) - 1, min(count, len(paths))).astype(int)}
    return [example for example in examples if example.path in chosen]


def all_people_windows(image: Image, annotated: Floats) -> Floats:
    """Return the (N, 4) windows of whomever the neural estimator finds, and the annotated ones."""
    found = head_and_shoulders(load_estimator("neural").estimate(image).sticks)
    return np.vstack([found, annotated])
