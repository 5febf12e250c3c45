"""Drawing a person whom the networks accept: a full face, a shirt and bare forearms.

Positions are complex numbers here, x + yj, so a product turns and scales them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from posesearch.media import Image
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import POINTS

Colour = tuple[float, ...]
SUBPIXEL = 4  # bits
CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
WHITE, INK = (245, 243, 238), (38, 30, 30)


@dataclass(frozen=True)
class Look:
    """The colours and hair by which one drawn person differs from another."""

    skin: Colour
    hair: Colour
    shirt: Colour
    trousers: Colour
    long_hair: bool = False


LOOKS = (
    Look((232, 184, 150), (70, 46, 32), (206, 68, 58), (44, 56, 88)),
    Look((166, 112, 78), (30, 24, 24), (240, 188, 56), (52, 60, 70), long_hair=True),
    Look((240, 200, 172), (172, 92, 44), (36, 132, 128), (60, 52, 60), long_hair=True),
    Look((204, 152, 112), (36, 30, 28), (58, 96, 176), (92, 78, 62)),
    Look((140, 94, 66), (26, 22, 22), (236, 236, 230), (46, 74, 112)),
    Look((236, 192, 160), (198, 160, 88), (118, 72, 150), (40, 42, 52), long_hair=True),
    Look((218, 168, 128), (120, 116, 114), (74, 134, 70), (58, 50, 46)),
)


def shade(colour: Colour, factor: float) -> Colour:
    """Return a colour made darker, or with a factor above 1 lighter."""
    return tuple(min(255.0, value * factor) for value in colour)


def oval(centre: complex, width: float, height: float) -> np.ndarray:
    """Return an ellipse's outline, from its centre and two radii."""
    return centre + width * CIRCLE.real + 1j * height * CIRCLE.imag


def fill(image: Image, outline: Iterable[complex], colour: Colour, convex: bool = False) -> None:
    """Paint a polygon or, if `convex`, the hull of some points."""
    corners = np.rint(np.array(outline, complex).view(float) * 2**SUBPIXEL).astype(np.int32).reshape(-1, 2)
    cv2.fillPoly(image, [cv2.convexHull(corners) if convex else corners], colour, cv2.LINE_AA, SUBPIXEL)


class Figure:
    """Paints one pose on one image. Lengths are in torso lengths."""

    def __init__(self, image: Image, pose: Poses, look: Look) -> None:
        self._image, self._look, self._unit = image, look, float(pose.torso_length[0])
        self._at = dict(zip(POINTS, (pose.points[0, :, :2] @ [1, 1j]).tolist(), strict=True))
        self._known = dict(zip(POINTS, pose.points[0, :, 3] > 0, strict=True))

    def draw(self) -> None:
        """Paint the whole person, from the back to the front."""
        if self._look.long_hair:
            self._on_head([*oval(-0.03j, 0.2, 0.23), -0.22 + 0.33j, 0.22 + 0.33j], self._look.hair)
        for side in ("left", "right"):
            self._leg(side)
        self._trunk()
        self._head()
        for side in ("right", "left"):
            self._arm(side)

    def _limb(self, joints: list[complex], radii: list[float], colour: Colour) -> None:
        """Paint tapering segments with a darker rim, which shows one limb in front of another."""
        for rim, paint in ((0.014, shade(colour, 0.72)), (-0.008, colour)):
            discs = [at + (r + rim) * self._unit * CIRCLE for at, r in zip(joints, radii, strict=True)]
            for first in range(len(discs) - 1):
                fill(self._image, np.concatenate(discs[first : first + 2]), paint, convex=True)

    def _end(self, side: str, name: str, joint: complex, inner: complex) -> complex:
        """Return a hand's or foot's tip; straight on from its limb in a pose that has none."""
        return self._at[f"{side}_{name}"] if self._known[f"{side}_{name}"] else joint + 0.27 * (joint - inner)

    def _leg(self, side: str) -> None:
        hip, knee, ankle = (self._at[f"{side}_{name}"] for name in ("hip", "knee", "ankle"))
        self._limb([ankle, self._end(side, "toe", ankle, knee)], [0.07, 0.065], (50, 42, 40))
        hip += 0.25 * (self._at["pelvis"] - hip)
        self._limb([hip, knee, ankle], [0.15, 0.105, 0.07], self._look.trousers)

    def _trunk(self) -> None:
        at, look, unit = self._at, self._look, self._unit
        neck, down = at["neck"], at["pelvis"] - at["neck"]
        half = max(abs(at["left_shoulder"] - at["right_shoulder"]) / 2 / unit, 0.2)
        hem = 0.12 + 0.5 * half

        def body(*side: complex) -> np.ndarray:
            return neck - 1j * down * np.array([*side, *-np.conj(side[::-1])])

        fill(self._image, body(hem + 0.85j, hem + 1.05j, 0.05 + 1.17j), look.trousers)
        shirt = body(0.09 - 0.12j, half - 0.06j, half + 0.01 + 0.1j, 0.9 * hem + 0.6j, hem + 0.01 + 0.92j)
        fill(self._image, shirt, shade(look.shirt, 0.82))
        fill(self._image, neck + 0.4 * down + 0.9 * (shirt - neck - 0.4 * down), look.shirt)
        self._limb(
            [neck - 0.07 * down, at["chin"] + 0.3 * (at["crown"] - at["chin"])],
            [0.08, 0.07],
            shade(look.skin, 0.88),
        )

    def _arm(self, side: str) -> None:
        shoulder, elbow, wrist = (self._at[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist"))
        skin, hand = self._look.skin, self._end(side, "index", wrist, elbow) - wrist
        outward = 1j if side == "left" else -1j
        self._limb([wrist + 0.2 * hand, wrist + hand * (0.75 + 0.5 * outward)], [0.025, 0.02], skin)
        joints = [(shoulder + elbow) / 2, elbow, wrist, wrist + 0.6 * hand, wrist + 1.2 * hand]
        self._limb(joints, [0.075, 0.068, 0.043, 0.058, 0.036], skin)
        shoulder += 0.035 * (self._at["pelvis"] - shoulder)
        self._limb([shoulder, shoulder + 0.48 * (elbow - shoulder)], [0.09, 0.086], self._look.shirt)
        seam = shoulder + 0.16 * (0.7 * self._at["neck"] + 0.3 * self._at["pelvis"] - shoulder)
        fill(self._image, seam + 0.105 * self._unit * CIRCLE, self._look.shirt)

    def _on_head(self, outline: Iterable[complex], colour: Colour, convex: bool = True) -> None:
        """Paint a shape that is given from the middle of an upright head."""
        fill(self._image, self._skull + self._across * np.array(outline), colour, convex)

    @property
    def _skull(self) -> complex:
        at = self._at
        ears = self._known["left_ear"] and self._known["right_ear"]
        return (at["left_ear"] + at["right_ear"]) / 2 if ears else (at["chin"] + at["crown"]) / 2

    @property
    def _across(self) -> complex:
        return 1j * np.sign(self._skull - self._at["neck"]) * self._unit

    def _head(self) -> None:
        skin, hair, paint = self._look.skin, self._look.hair, self._on_head
        turn = float(np.clip(((self._at["nose"] - self._skull) / self._across).real / 0.16, -0.8, 0.8))
        middle, narrow = 0.085 * turn, 1 - 0.3 * abs(turn)
        paint(oval(-0.07j - 0.02 * turn, 0.18, 0.18), hair)
        for sign in (-1, 1):
            paint(oval(sign * 0.155 * narrow + 0.01j, 0.028, 0.045), shade(skin, 0.88))
        face = np.concatenate(
            [oval(-0.02j + 0.2 * middle, 0.15, 0.16), oval(0.1j + 0.4 * middle, 0.105, 0.11)]
        )
        paint(face, shade(skin, 0.9))
        paint(face * 0.92, skin)
        paint([*oval(-0.17j, 0.13, 0.055), -0.16 - 0.08j, 0.14 - 0.13j], hair)
        for sign in (-1, 1):
            eye = middle + sign * 0.066 * narrow - 0.025j
            paint(oval(eye - 0.004j, 0.04, 0.026), shade(skin, 0.78))
            paint(oval(eye, 0.03, 0.015), WHITE)
            paint(oval(eye + 0.008 * turn, 0.015, 0.016), INK)
            paint(oval(eye - 0.045j, 0.038, 0.006), shade(hair, 0.7))
        paint([1.1 * middle - 0.01j, *oval(1.25 * middle + 0.062j, 0.026, 0.012)], shade(skin, 0.8))
        paint(
            [*oval(middle + 0.128j, 0.03, 0.012), middle - 0.05 + 0.116j, middle + 0.05 + 0.116j],
            (164, 70, 68),
        )
