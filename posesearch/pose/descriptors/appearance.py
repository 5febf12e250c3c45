"""The baseline of Eichner et al. 2012, section 9.4: HOG of the enlarged area around a person."""

from dataclasses import replace

import cv2
import numpy as np

from posesearch.media import Frame, Image
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.descriptors.frame import WINDOW
from posesearch.pose.hog import DIRECTIONS, ORIENTATIONS, hog
from posesearch.pose.poses import Floats, Poses

SIZE = (116, 130)  # width and height in pixels
CELL = 10

# The channel that each becomes in a flipped picture: directions, orientations, then the four blocks.
FLIPPED = np.concatenate(
    [
        (ORIENTATIONS - np.arange(DIRECTIONS)) % DIRECTIONS,
        DIRECTIONS + -np.arange(ORIENTATIONS) % ORIENTATIONS,
        DIRECTIONS + ORIENTATIONS + np.array([1, 0, 3, 2]),
    ]
)


def windows(frame: Frame, poses: Poses) -> list[Image]:
    """Return the `WINDOW` around each person, scaled to `SIZE`. Beyond the frame, border pixels repeat."""
    poses = poses.transformed(frame.image.shape[1] / frame.size[0])
    cut = []
    for neck, length in zip(poses.at("neck"), poses.torso_length, strict=True):
        step = (WINDOW[2:] - WINDOW[:2]) * length / SIZE / 2  # sampled twice as finely, against aliasing
        to_frame = np.column_stack([np.diag(step), neck + WINDOW[:2] * length + step / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(
            frame.image, to_frame, (2 * SIZE[0], 2 * SIZE[1]), None, flags, cv2.BORDER_REPLICATE
        )
        cut.append(cv2.resize(fine, SIZE, interpolation=cv2.INTER_AREA))
    return cut


def appearance_of(frame: Frame, poses: Poses) -> Floats:
    """Return the (N, D) HOG of each person's window.

    A level edge lies on the border between two directions. Averaging with the flipped window's HOG shares
    it between them, so that a mirror image's HOG is exactly a reordering.
    """
    spare = SIZE[0] % CELL // 2
    cut = [window[:, spare:-spare] for window in windows(frame, poses)]
    cells = [hog(window, CELL) + hog(cv2.flip(window, 1), CELL)[:, ::-1, FLIPPED] for window in cut]
    return (np.reshape(cells, (len(poses), -1)) / 2).astype(np.float16)


class Appearance(Descriptor):
    """The `hog` descriptor, which compares the pixels around people by their Euclidean distance.

    One more dimension holds -|x|^2 / 2, which makes -|q - x|^2 / 2 an inner product plus a constant.
    """

    needs_pixels = True

    def describe(self, poses: Poses) -> Floats:
        """Return each pose's stored HOG, followed by minus half its squared length."""
        cells = np.asarray(poses.appearance, np.float32)
        return np.column_stack([cells, -0.5 * np.einsum("nd,nd->n", cells, cells)])

    def mirrored(self, poses: Poses) -> Poses:
        """Return the mirrored poses, with the HOG that a flipped picture would give."""
        cells = np.asarray(poses.appearance).reshape(
            len(poses), SIZE[1] // CELL, SIZE[0] // CELL, len(FLIPPED)
        )
        return replace(poses.mirrored(), appearance=cells[:, :, ::-1, FLIPPED].reshape(len(poses), -1))

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Return the weights that rank vectors by distance from the query. `parts` is ignored."""
        weights = self.describe(query)
        offsets = weights[:, -1].copy()
        weights[:, -1] = 1
        length = np.sqrt(1 - 2 * offsets[0])
        probe = Probe.of(weights, lambda raw: np.exp(raw / length), offsets)
        return replace(probe, raw=lambda value: -np.sqrt(np.maximum(-2 * value, 0)))
