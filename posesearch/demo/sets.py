"""Simple rooms and landscapes. Any two differ enough for a cut between them to be found."""

from functools import lru_cache

import numpy as np

from posesearch.demo.figures import WHITE, Colour, fill, oval, shade
from posesearch.media import Image

HORIZON = 0.74  # of the height
# What is behind, the ground, and whether it is out of doors.
SETS: tuple[tuple[Colour, Colour, bool], ...] = (
    ((196, 214, 222), (150, 116, 88), False),
    ((104, 62, 84), (58, 50, 70), False),
    ((140, 196, 240), (112, 164, 92), True),
    ((52, 72, 104), (120, 126, 136), False),
    ((178, 204, 160), (128, 92, 76), False),
    ((150, 132, 200), (78, 96, 128), True),
)


@lru_cache(maxsize=8)
def draw_set(number: int, size: tuple[int, int]) -> Image:
    """Return one of the `SETS` as a background. It is cached, so copy it before drawing on it."""
    (wall, ground, outdoors), (width, height) = SETS[number % len(SETS)], size
    rows = np.linspace(0, 1, height)[:, None, None]
    column = np.where(
        rows < HORIZON, np.multiply(wall, 0.9 + 0.2 * rows), np.multiply(ground, 0.5 + 0.6 * rows)
    )
    image = np.repeat(column.clip(0, 255).astype(np.uint8), width, 1)

    def paint(outline: np.ndarray, colour: Colour) -> None:
        fill(image, outline.real * width + 1j * outline.imag * height, colour)

    def box(left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        paint(np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom]), colour)

    shift = 0.37 * number % 1
    if outdoors:
        across = np.linspace(0, 1, 40)
        for rise, light in ((0.2, 1.15), (0.09, 0.82)):
            ridge = across + 1j * (HORIZON - rise - 0.05 * np.sin(7 * across + 30 * rise + number))
            paint(np.append(ridge, [1 + 1j * HORIZON, 1j * HORIZON]), shade(ground, light))
        for cloud in (0.12 + 0.16j, 0.17 + 0.12j, 0.8 + 0.22j, 0.86 + 0.19j):
            paint(oval(cloud, 0.07, 0.04), WHITE)
        return image
    box(0, HORIZON - 0.025, 1, HORIZON, shade(wall, 0.75))
    for left in (0.04 + 0.1 * shift, 0.74 + 0.08 * shift):
        box(left, 0.12, left + 0.15, 0.5, shade(wall, 0.75))
        for x, y in ((0.007, 0.132), (0.078, 0.132), (0.007, 0.316), (0.078, 0.316)):
            box(left + x, y, left + x + 0.065, y + 0.172, shade(wall, 1.2))
    return image
