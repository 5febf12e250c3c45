"""HDR pictures brought to the range and colours of ordinary ones."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

WHITE = 203.0  # cd/m² of a white card in HDR (ITU-R BT.2408)
KNEE = 0.6  # share of that white above which highlights are squeezed; skin lies below it
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def pq_light(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the cd/m² of a signal in 0..1 (SMPTE ST 2084)."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )


def hlg_light(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the cd/m² of a grey signal in 0..1 on a 1,000 cd/m² display (ITU-R BT.2100)."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2


@cache
def _curve(is_hlg: bool) -> NDArray[np.uint8]:
    light = (hlg_light if is_hlg else pq_light)(np.linspace(0, 1, 256)) / WHITE
    squeezed = np.minimum(light, KNEE) + (1 - KNEE) * np.tanh(np.maximum(light - KNEE, 0) / (1 - KNEE))
    return np.rint(255 * squeezed ** (1 / 2.4)).astype(np.uint8)


def tone_map(image: np.ndarray, is_hlg: bool) -> np.ndarray:
    """Return BT.2100 RGB as BT.709. The gamut is changed after the curve, which is close for skin."""
    return cv2.transform(cv2.LUT(image, _curve(is_hlg)), BT2020_TO_BT709)
