"""What an estimator is shown of a frame, and the way back to the frame's own pixels."""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators import Estimator
from posesearch.media import Frame, Image
from posesearch.pose.poses import Floats, Poses

BLACK = 12  # of 255
WIDEST_BAR = 0.36  # of the frame: an upright phone clip in a 16:9 frame has 0.34
SAMPLES = 128


@dataclass(frozen=True)
class View:
    """A frame without its black bars. A pixel is `scale` displayed pixels, from the displayed `corner`."""

    image: Image
    scale: float
    corner: Floats

    @classmethod
    def of(cls, frame: Frame) -> "View":
        """Return a frame without any letterbox or pillarbox bars."""
        image = frame.image
        height, width = image.shape[:2]
        top, left = _bar(image), _bar(image.swapaxes(0, 1))
        scale = frame.size[0] / width
        return cls(image[top : height - top, left : width - left], scale, np.array([left, top]) * scale)

    def inward(self, poses: Poses) -> Poses:
        """Convert poses from displayed pixels to the view's own."""
        return poses.transformed(1 / self.scale, -self.corner / self.scale)

    def outward(self, poses: Poses) -> Poses:
        """Convert poses from the view's pixels to displayed ones; points outside the view become unseen."""
        return poses.framed(np.array([0, 0, *self.image.shape[1::-1]])).transformed(self.scale, self.corner)


def _bar(image: Image) -> int:
    """Return how many rows at both ends of an image are a bar: black up to a straight, lit edge."""
    lines = image[:, :: max(image.shape[1] // SAMPLES, 1), 1]
    if lines[0].max() > BLACK or lines[-1].max() > BLACK:
        return 0
    lit = np.count_nonzero(lines > BLACK, axis=1) / lines.shape[1]
    width = min(int((lit > 0).argmax()), int((lit[::-1] > 0).argmax()))
    edge = max(lit[width : width + 4].max(), lit[::-1][width : width + 4].max())
    return width if width <= WIDEST_BAR * len(lines) and edge > 0.3 else 0


def estimate_frame(estimator: Estimator, frame: Frame) -> Poses:
    """Return the poses of everybody in a frame, from left to right, in displayed pixels."""
    view = View.of(frame)
    poses = view.outward(estimator.estimate(view.image))
    return poses[np.argsort(poses.at("neck")[:, 0], kind="stable")]
