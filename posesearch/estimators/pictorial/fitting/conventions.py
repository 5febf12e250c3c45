"""Bringing the head and torso sticks of several annotation files to one convention.

Arms end at joints, but where a torso starts and a head ends is a matter of convention: the head is a third
longer in Buffy's episode 4 than in episode 3, and one that is derived from a nose slants far too much.
Left alone, the largest file would decide, and the others would be noise.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from posesearch.estimators.pictorial.fitting.examples import HEAD, MIN_EXAMPLES, Example, read_examples
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import UPPER_BODY
from posesearch.pose.sticks import lengths

TORSO_AND_HEAD = [0, HEAD]


def read_training_examples(files: Sequence[Path]) -> list[Example]:
    """Return the people of all files, in the mean convention of the sticks files among them."""
    sets = [read_examples(file) for file in files]
    conventions = [_convention(people) for people in sets]
    of_sticks_files = [
        h
        for file, h in zip(files, conventions, strict=True)
        if h is not None and file.suffix.lower() != ".json"
    ]
    return [
        _convert(person, convention, np.mean(of_sticks_files, 0))
        if of_sticks_files and convention is not None and person.has_head
        else person
        for people, convention in zip(sets, conventions, strict=True)
        for person in people
    ]


def _axes(sticks: Floats) -> Floats:
    """Return (..., 2, 2) unit vectors across and down the torso, as rows."""
    down = (sticks[..., 0, 1, :] - sticks[..., 0, 0, :]) / lengths(sticks)[..., :1]
    return np.stack([down[..., ::-1] * [1, -1], down], -2)


def _convention(people: Sequence[Example]) -> Floats | None:
    """Measure where a file's annotators put the head and torso; None if it has too few heads.

    Returns:
        In arm lengths: how far neck, pelvis, chin and crown usually lie below the shoulders, and then how far
        the crown lies to one side of the chin.
    """
    sticks = np.array([person.sticks[:UPPER_BODY] for person in people if person.has_head and person.upright])
    if len(sticks) < MIN_EXAMPLES:
        return None
    ends = sticks[:, TORSO_AND_HEAD].reshape(-1, 4, 2) - sticks[:, 1:3, 0].mean(1, keepdims=True)
    arm = np.maximum(lengths(sticks)[:, 1:HEAD].sum(1) / 2, 1)
    across, down = np.moveaxis(ends @ _axes(sticks).swapaxes(1, 2), -1, 0) / arm[:, None]
    return np.append(np.median(down, 0), np.abs(across[:, 3] - across[:, 2]).mean() + 1e-3)


def _convert(person: Example, convention: Floats, target: Floats) -> Example:
    sticks, (across, down) = person.sticks.copy(), _axes(person.sticks)
    arm = lengths(sticks[0]) / (convention[1] - convention[0])
    sticks[TORSO_AND_HEAD] += ((target - convention)[:4] * arm).reshape(2, 2, 1) * down
    chin, crown = sticks[HEAD]
    crown += across * ((crown - chin) @ across) * (target[4] / convention[4] - 1)
    return replace(person, sticks=sticks)
