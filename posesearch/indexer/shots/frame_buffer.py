"""A moving window on a stream of frames, which reads ahead only when asked to."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

import cv2
import numpy as np
from numpy.typing import NDArray
from scenedetect import ContentDetector, FrameTimecode

from posesearch.indexer.shots.frame_features import Glance, change
from posesearch.media import Frame

HISTORY = 128  # glances kept of past frames
HELD_PIXELS = 50_000_000  # in frames read ahead: 24 at 1080p and 6 at 4K, which is 75 MB at 8 bits
FEWEST_AHEAD, MOST_AHEAD = 2, 40
PROPOSAL = 4.0  # ContentDetector's threshold at a brightness of 100; low, as its cuts are checked


class Reel:
    """Glances by frame number; None for those that are out of reach or past either end."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = iter(frames)
        self._held: deque[Frame] = deque()
        self._read, self._reach = 0, FEWEST_AHEAD
        self._glances: dict[int, Glance] = {}
        self._steps: dict[tuple[int, bool], NDArray[np.float64]] = {}
        self.proposed: set[int] = set()  # frames at which PySceneDetect sees a cut
        weights = ContentDetector.Components(delta_hue=0.3, delta_sat=0.3, delta_lum=1.0)
        self._detector = ContentDetector(PROPOSAL, min_scene_len=0, weights=weights)

    def __getitem__(self, number: int) -> Glance | None:
        while self._read <= number and len(self._held) <= self._reach:
            if (frame := next(self._frames, None)) is None:
                break
            self._add(frame)
        return self._glances.get(number)

    def run(self, first: int, direction: int = 1) -> Iterator[Glance]:
        """The glances from one on, forwards or backwards, as far as they reach."""
        for number in count(first, direction):
            if (glance := self[number]) is None:
                return
            yield glance

    def step(self, number: int, follow_pan: bool = False) -> NDArray[np.float64]:
        """The `change` into a frame from the one before. Both must be within reach."""
        if (key := (number, follow_pan)) not in self._steps:
            self._steps[key] = change(self._glances[number - 1], self._glances[number], follow_pan)
        return self._steps[key]

    def take(self) -> Frame:
        """The oldest frame that is still held, which lets the window move on."""
        old = self._read - len(self._held) - HISTORY
        self._glances.pop(old, None)
        self._steps.pop((old, False), None)
        self._steps.pop((old, True), None)
        self.proposed.discard(old)
        return self._held.popleft()

    def _add(self, frame: Frame) -> None:
        number, self._read = self._read, self._read + 1
        self._held.append(frame)
        self._reach = min(max(HELD_PIXELS // (frame.size[0] * frame.size[1]), FEWEST_AHEAD), MOST_AHEAD)
        glance = self._glances[number] = Glance(frame)
        # Exposed for the frame before, dark film is judged like bright film and a jump in light still shows.
        gain = 100 / self._glances.get(number - 1, glance).brightness
        tiny = cv2.resize(glance.colours, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if self._detector.process_frame(FrameTimecode(number, 25.0), cv2.convertScaleAbs(tiny, alpha=gain)):
            self.proposed.add(number)
