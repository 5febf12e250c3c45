"""Pictures and films of drawn people, for which the right answers are known.

waver = Actor(moves({0.5: "rest", 1.0: "waving"}), x=lambda time: 0.3 + 0.1 * time)
film = write_film("film.mp4", [Shot([waver, Actor("hips", x=0.8, look=1)], 2), Shot([Actor("t-pose")])])
film.poses(1.5)  # where both truly are
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import PIL.Image

from posesearch.demo.figures import LOOKS, Figure
from posesearch.demo.sets import draw_set
from posesearch.media import TIME_TOLERANCE, Image
from posesearch.pose.named import EXTREMITIES, named_poses
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LANDMARKS, LIMBS, POINT, STICK_ENDS

Pose: TypeAlias = str | Poses  # a named pose, or one pose at any place and scale
Number: TypeAlias = float | Callable[[float], float]
SIZE = (640, 360)

# (inner, outer) points of the limbs, hands and feet, each after the one that it hangs from.
BONES = STICK_ENDS[LIMBS].tolist() + [
    [POINT[f"{side}_{joint}"], POINT[f"{side}_{end}"]]
    for side in ("left", "right")
    for end, joint in EXTREMITIES.items()
]


def figure(pose: Pose) -> Poses:
    """Return a pose with the neck at the origin and a torso of length 1."""
    poses = named_poses()[pose].figure if isinstance(pose, str) else pose
    scale = 1 / float(poses.torso_length[0])
    return poses.transformed(scale, -scale * poses.at("neck")[0])


def blend(first: Pose, second: Pose, share: float) -> Poses:
    """Return the pose part of the way from one to another. Limbs swing about their joints, the short way."""
    both = Poses.join([figure(first), figure(second)])
    table = both.between(np.array([np.clip(share, 0, 1)])).points
    ends, places = both.points[..., :2] @ [1, 1j], table[0, :, :2] @ [1, 1j]
    for inner, outer in BONES:
        start, end = ends[:, outer] - ends[:, inner] + 1e-9
        places[outer] = places[inner] + start * (end / start) ** np.clip(share, 0, 1)
    table[0, :, 0], table[0, :, 1] = places.real, places.imag
    return Poses.from_landmarks(table[:, :LANDMARKS])


def moves(keys: dict[float, Pose]) -> Callable[[float], Poses]:
    """Return a movement through poses, given by the time at which each is reached. Repeat one to hold it."""
    times = sorted(keys)

    def at(time: float) -> Poses:
        index, share = divmod(float(np.interp(time, times, range(len(times)))), 1)
        first, second = times[int(index)], times[min(int(index) + 1, len(times) - 1)]
        return blend(keys[first], keys[second], share * share * (3 - 2 * share))

    return at


@dataclass(frozen=True)
class Actor:
    """A drawn person, with their pose and their place in the picture.

    `x` and `y` place the neck and `size` is the torso's length, in shares of the width (x) or height.
    The defaults show the whole body; `size=0.4, y=0.4` is a medium shot. `look` numbers the seven people.
    The pose and the three numbers may each be a function of the seconds since the shot began.
    """

    pose: Pose | Callable[[float], Pose] = "rest"
    x: Number = 0.5
    y: Number = 0.3
    size: Number = 0.24
    look: int = 0
    mirrored: bool = False

    def at(self, time: float = 0.0, size: tuple[int, int] = SIZE) -> Poses:
        """Return the true pose in the pixels of a picture."""
        pose = figure(self.pose(time) if callable(self.pose) else self.pose)
        x, y, torso = (value(time) if callable(value) else value for value in (self.x, self.y, self.size))
        return (pose.mirrored() if self.mirrored else pose).transformed(
            torso * size[1], (x * size[0], y * size[1])
        )


@dataclass(frozen=True)
class Shot:
    """Some seconds of actors before a background. Later actors stand in front.

    Without a `set`, each shot of a film gets the next of the six backgrounds.
    """

    actors: Sequence[Actor] = ()
    seconds: float = 1.0
    set: int | None = None


def draw(actors: Sequence[Actor], time: float = 0.0, size: tuple[int, int] = SIZE, set: int = 0) -> Image:
    """Return a picture of some actors at a time, before the background numbered `set`."""
    image = draw_set(set, size).copy()
    for actor in actors:
        Figure(image, actor.at(time, size), LOOKS[actor.look % len(LOOKS)]).draw()
    return image


@dataclass(frozen=True)
class Film:
    """A film's file and its script."""

    path: Path
    shots: Sequence[Shot]
    size: tuple[int, int] = SIZE
    rate: Fraction = Fraction(25)

    @property
    def cuts(self) -> list[float]:
        """When each shot starts, and at last when the film ends."""
        frames = np.cumsum([0, *(round(shot.seconds * self.rate) for shot in self.shots)])
        return [float(int(frame) / self.rate) for frame in frames]

    @property
    def seconds(self) -> float:
        """The film's length."""
        return self.cuts[-1]

    def shot_at(self, time: float) -> int:
        """Return the number of the shot that shows at a time."""
        return int(np.searchsorted(self.cuts[1:-1], time + TIME_TOLERANCE))

    def poses(self, time: float) -> Poses:
        """Return everybody's true pose at a time, in the order of the shot's actors."""
        number = self.shot_at(time)
        return Poses.join(
            [actor.at(time - self.cuts[number], self.size) for actor in self.shots[number].actors]
        )

    def images(self) -> Iterator[Image]:
        """Yield each frame."""
        for number, shot in enumerate(self.shots):
            for frame in range(round(shot.seconds * self.rate)):
                yield draw(
                    shot.actors, float(frame / self.rate), self.size, number if shot.set is None else shot.set
                )


def write_picture(
    path: str | PathLike[str], *actors: Actor | str, size: tuple[int, int] = SIZE, set: int = 0
) -> Path:
    """Write a picture in its suffix's format. A pose's name stands for an actor in the middle."""
    cast = [Actor(actor) if isinstance(actor, str) else actor for actor in actors]
    PIL.Image.fromarray(draw(cast, 0.0, size, set)).save(path)
    return Path(path)


def write_film(
    path: str | PathLike[str], shots: Sequence[Shot], size: tuple[int, int] = SIZE, rate: Fraction | int = 25
) -> Film:
    """Write shots as a silent H.264 film in an MP4 file, and return it with its script."""
    from posesearch.media.encoding import write_video

    film = Film(Path(path), shots, size, Fraction(rate))
    write_video(film.path, film.images(), film.rate)
    return film
