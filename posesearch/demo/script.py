"""The demonstration's film, and the picture that it is searched with."""

from pathlib import Path

from posesearch.demo.scenes import Actor, Film, Shot, moves, write_film, write_picture

SHOTS = (
    Shot(
        [
            Actor(moves({0.6: "rest", 1.0: "hips"}), x=0.33, look=0),
            Actor("waving", x=0.68, y=0.33, size=0.225, look=1),
        ],
        seconds=2,
    ),
    Shot([Actor("folded", x=0.45, y=0.4, size=0.4, look=3)]),
    Shot(
        [
            Actor(moves({0.8: "t-pose", 1.2: "arms-up"}), x=0.2, y=0.36, size=0.21, look=4),
            Actor("hips", x=0.54, y=0.4, size=0.2, look=2),
            Actor("hands-on-head", x=0.81, y=0.36, size=0.21, look=0),
        ],
        seconds=2,
    ),
    Shot(
        [
            Actor("pointing", x=0.24, y=0.38, size=0.32, look=6, mirrored=True),
            Actor("shrug", x=0.76, y=0.42, size=0.3, look=1),
        ]
    ),
    Shot([Actor(moves({0.8: "hips", 1.2: "salute"}), x=0.52, y=0.38, size=0.38, look=3)], seconds=2),
    Shot(
        [
            Actor("tree", x=0.26, y=0.36, size=0.22, look=1),
            Actor("warrior", x=0.66, y=0.45, size=0.22, look=4),
        ]
    ),
    Shot(
        [
            Actor("rest", x=0.33, y=0.36, size=0.33, look=2),
            Actor("hips", x=0.66, y=0.34, size=0.35, look=6),
        ]
    ),
)

# When each pose is held in that film, in seconds.
HELD = {
    "hips": [(1.0, 2.0), (3.0, 5.0), (6.0, 6.8), (9.0, 10.0)],
    "rest": [(0.0, 0.6), (9.0, 10.0)],
    "waving": [(0.0, 2.0)],
    "folded": [(2.0, 3.0)],
    "t-pose": [(3.0, 3.8)],
    "arms-up": [(4.2, 5.0)],
    "hands-on-head": [(3.0, 5.0)],
    "pointing": [(5.0, 6.0)],
    "shrug": [(5.0, 6.0)],
    "salute": [(7.2, 8.0)],
    "tree": [(8.0, 9.0)],
    "warrior": [(8.0, 9.0)],
}


def write_demo_film(path: Path, size: tuple[int, int] = (960, 540)) -> Film:
    """Write the film of `SHOTS`."""
    return write_film(path, SHOTS, size)


def write_demo_query(path: Path) -> Path:
    """Write a picture of somebody who is not in the film, with their hands on their hips."""
    return write_picture(path, Actor("hips", y=0.27, size=0.25, look=5), size=(720, 540), set=2)
