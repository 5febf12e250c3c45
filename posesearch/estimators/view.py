"""What an estimator is shown of a frame, and the way back to the frame's own pixels."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators import Estimator
from posesearch.media import Frame, Image
from posesearch.pose.poses import Floats, Poses

BLACK = 12  # of 255
WIDEST_BAR = 0.36  # of the frame: an upright phone clip in a 16:9 frame has 0.34
SAMPLES = 128  # pixels of each row that are looked at
MAX_LIT, LIT_MARGIN = 0.5, 1.15  # the share of a frame's width and height that is zoomed into, and its margin


@dataclass(frozen=True)
class View:
    """A frame without its black bars, or the small lit part of a frame that is otherwise black.

    Attributes:
        image: Its pixels.
        scale: Displayed pixels to one of those.
        corner: (2,) the displayed place of its top left corner.
    """

    image: Image
    scale: float
    corner: Floats

    @classmethod
    def of(cls, frame: Frame) -> "View":
        """Return the view of a frame."""
        image = frame.image
        height, width = image.shape[:2]
        top, left = _bar(image), _bar(image.swapaxes(0, 1))
        left, top, right, bottom = _lit_part(image) or (left, top, width - left, height - top)
        scale = frame.size[0] / width
        return cls(image[top:bottom, left:right], scale, np.array([left, top]) * scale)

    def inward(self, poses: Poses) -> Poses:
        """Return poses in displayed pixels as poses in the view's."""
        return poses.transformed(1 / self.scale, -self.corner / self.scale)

    def outward(self, poses: Poses) -> Poses:
        """Return poses in the view's pixels as displayed, with every point outside the view unseen."""
        return poses.framed(np.array([0, 0, *self.image.shape[1::-1]])).transformed(self.scale, self.corner)


def _bar(image: Image) -> int:
    """Return how many rows are a bar at both ends: black up to a straight, lit edge."""
    lines = image[:, :: max(image.shape[1] // SAMPLES, 1), 1]
    if lines[0].max() > BLACK or lines[-1].max() > BLACK:
        return 0
    lit = np.count_nonzero(lines > BLACK, axis=1) / lines.shape[1]
    width = min(int((lit > 0).argmax()), int((lit[::-1] > 0).argmax()))
    edge = max(lit[width : width + 4].max(), lit[::-1][width : width + 4].max())
    return width if width <= WIDEST_BAR * len(lines) and edge > 0.3 else 0


def _lit_part(image: Image) -> tuple[int, ...] | None:
    """Return a box of the image's own shape around all that is lit, if that is small, as in a spotlight."""
    stride = max(image.shape[1] // SAMPLES, 1)
    lit = (image[::stride, ::stride, 0] > BLACK) | (image[::stride, ::stride, 1] > BLACK)
    columns, rows = np.flatnonzero(lit.any(0)), np.flatnonzero(lit.any(1))
    if not len(rows):
        return None
    low, high = np.array([[columns[0] - 1, rows[0] - 1], [columns[-1] + 1, rows[-1] + 1]]) * stride
    size = np.array(image.shape[1::-1])
    share = ((high - low) / size).max()
    if share > MAX_LIT:
        return None
    sides = np.ceil(LIT_MARGIN * share * size).astype(int)
    corner = ((low + high - sides) // 2).clip(0, size - sides)
    return *corner.tolist(), *(corner + sides).tolist()


def estimate_frame(estimator: Estimator, frame: Frame) -> Poses:
    """Return everybody in a frame, from left to right, in displayed pixels."""
    view = View.of(frame)
    poses = view.outward(estimator.estimate(view.image))
    return poses[np.argsort(poses.at("neck")[:, 0], kind="stable")]
