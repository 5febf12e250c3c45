"""Short, small films of drawn people who give arm signals, each in their own way and at their own tempo."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np

from posesearch.demo import Actor, Shot, blend, write_film
from posesearch.demo.scenes import figure
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LANDMARKS, POINT

# Degrees outwards from hanging down, of the upper arm, forearm and hand, then how much of the forearm's
# length is seen. Each is a middle and a complex swing, whose angle is its phase.
Arm = tuple[tuple[float, complex], ...]
HANGING: Arm = ((9, 0), (5, 0), (5, 0), (1, 0))
WAVING: Arm = ((60, 4), (170, 22), (170, 40), (1, 0))
BECKONING: Arm = ((50, 4j), (175, 3), (180, 10), (0.72, 0.28))
SIGNALS: dict[str, tuple[Arm, Arm]] = {
    "wave": (WAVING, HANGING),
    "wave-both": (WAVING, WAVING),
    "beckon": (BECKONING, HANGING),
    "beckon-both": (BECKONING, BECKONING),
    "halt": (((60, 0), (170, 0), (170, 0), (1, 0)), HANGING),
    "circle": (((65, 10j), (170, 18), (170, 20), (0.85, 0.15j)), HANGING),
    "flap": (((60, 0), (170, 4), (170, 50), (1, 0)), HANGING),
    "slow-down": (((55, 10), (75, 18), (80, 30), (1, 0)),) * 2,
}


def posed(arms: np.ndarray) -> Poses:
    """From (2, 4) values of the right and the left arm."""
    table = figure("rest").points[:, :LANDMARKS].copy()
    for side, sign, (*angles, seen) in zip(("right", "left"), (-1, 1), arms, strict=True):
        upper, lower, hand = sign * np.sin(np.radians(angles)) + 1j * np.cos(np.radians(angles))
        elbow = complex(*table[0, POINT[f"{side}_shoulder"], :2]) + 0.55 * upper
        wrist = elbow + 0.5 * seen * lower
        tips = {"index": 1, "pinky": 0.9 - 0.25j * sign, "thumb": 0.6 + 0.3j * sign}
        places = {"elbow": elbow, "wrist": wrist} | {n: wrist + 0.15 * hand * at for n, at in tips.items()}
        for name, place in places.items():
            table[0, POINT[f"{side}_{name}"], :2] = place.real, place.imag
    return Poses.from_landmarks(table)


def performance(signal: str, random: np.random.Generator) -> tuple[Callable[[float], Poses], float]:
    """The pose at each time, and the seconds that it all takes: arms up, two to five repeats, arms down."""
    middles, swings = np.array(SIGNALS[signal]).transpose(2, 0, 1)
    raised = middles.real[:, :1] > 20
    middles = middles.real + random.normal(0, [14, 12, 14, 0.04], (2, 4)) * np.where(raised, 1, 0.3)
    swings = swings * random.uniform(0.6, 1.3) * np.exp(2j * np.pi * random.random())
    hertz, wait, lift = random.uniform(1.2, 2.8), random.uniform(0.1, 0.5), random.uniform(0.3, 0.6)
    times = np.cumsum([wait, lift, random.integers(2, 6) / hertz, lift])

    def pose(time: float) -> Poses:
        arms = middles + (swings * np.exp(2j * np.pi * hertz * time)).real
        return blend("rest", posed(arms), float(np.interp(time, times, [0, 1, 1, 0])))

    return pose, float(times[-1] + random.uniform(0.1, 0.4))


def write_signals(folder: Path, people: int, seed: int = 0) -> None:
    """A clip of 320 x 240 for each signal and person, and `clips.csv` with their labels."""
    random, rows = np.random.default_rng(seed), [("file", "label", "group")]
    folder.mkdir(parents=True, exist_ok=True)
    for person in range(people):
        size = random.uniform(0.2, 0.3)
        for signal in SIGNALS:
            pose, seconds = performance(signal, random)
            actor = Actor(pose, random.uniform(0.42, 0.58), 0.38, size, look=person)
            rows.append((f"{signal}-{person}.mp4", signal, str(person)))
            write_film(folder / rows[-1][0], [Shot([actor], seconds, set=person)], (320, 240), 20)
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
