"""BlazeFace, the full-range face detector."""

from posesearch.estimators.models import FACE
from posesearch.estimators.neural.detector import Detections, detect
from posesearch.media import Image

AREAS = (256 * 160, 448 * 256)  # input pixels: one for close-ups, one for whole figures


class FaceDetector:
    """Finds faces, for the neural estimator and for the classical ones' upper-body detector."""

    def detect(self, image: Image, threshold: float = 0.3, areas: tuple[int, ...] = AREAS) -> Detections:
        """Return the faces in an image, each with its eyes, nose, mouth and ears, right before left."""
        return detect(FACE, ((4, 1),), image, areas, threshold)
