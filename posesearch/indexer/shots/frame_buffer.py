"""A moving window on a stream of frames, which reads ahead only when asked to."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from posesearch.indexer.shots.frame_features import FrameFeatures, change
from posesearch.media import Frame

HISTORY_FRAMES = 128  # past frames whose features are kept
HELD_PIXELS = 50_000_000  # in frames read ahead: 24 at 1080p and 6 at 4K, which is 75 MB at 8 bits
MIN_AHEAD, MAX_AHEAD = 2, 40  # frames


class FrameBuffer:
    """The features of the decoded frames of a stream, numbered from 0. Skipped frames have no number."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = iter(frames)
        self._held: deque[list[Frame]] = deque()  # each decoded frame, after the skipped ones before it
        self._read, self._reach = 0, MIN_AHEAD
        self._features: dict[int, FrameFeatures] = {}
        self._strides: dict[int, int] = {}
        self._steps: dict[tuple[int, bool], NDArray[np.float64]] = {}

    def __getitem__(self, number: int) -> FrameFeatures | None:
        """Return a frame's features; None if it is out of reach or past either end."""
        while self._read <= number and len(self._held) <= self._reach and self._read_next():
            pass
        return self._features.get(number)

    def run(self, first: int, direction: int = 1) -> Iterator[FrameFeatures]:
        """Yield the features from one frame on, forwards (1) or backwards (-1), as far as they reach."""
        for number in count(first, direction):
            if (features := self[number]) is None:
                return
            yield features

    def step(self, number: int, follow_pan: bool = False) -> NDArray[np.float64]:
        """Return the `change` into a frame from the decoded one before. Both must be within reach."""
        if (key := (number, follow_pan)) not in self._steps:
            self._steps[key] = change(self._features[number - 1], self._features[number], follow_pan)
        return self._steps[key]

    def stride(self, number: int) -> int:
        """Return how many frames the step into a frame spans: 1, unless some before it were skipped."""
        return self._strides[number]

    @property
    def next_frames(self) -> list[Frame]:
        """The oldest decoded frame that is held, after the skipped ones before it."""
        return self._held[0]

    def take(self) -> list[Frame]:
        """Return `next_frames`, and move the window on."""
        old = self._read - len(self._held) - HISTORY_FRAMES
        self._features.pop(old, None)
        self._strides.pop(old, None)
        self._steps.pop((old, False), None)
        self._steps.pop((old, True), None)
        return self._held.popleft()

    def _read_next(self) -> bool:
        """Read up to the next decoded frame, and return whether there was any frame."""
        frames = []
        for frame in self._frames:
            frames.append(frame)
            if frame.decoded:
                break
        if frames:
            width, height = frames[-1].size
            self._reach = min(max(HELD_PIXELS // (width * height), MIN_AHEAD), MAX_AHEAD)
            self._held.append(frames)
            self._features[self._read], self._strides[self._read] = FrameFeatures(frames[-1]), len(frames)
            self._read += 1
        return bool(frames)
