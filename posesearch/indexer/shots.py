"""Where one shot ends and the next begins."""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
from scenedetect import AdaptiveDetector, FrameTimecode

from posesearch.media import Frame

WINDOW = 2  # frames on each side against which a change must stand out


def mark_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Every frame in order, with whether it starts a new shot."""
    detector = AdaptiveDetector(min_scene_len=0, window_width=WINDOW, min_content_val=10.0)
    held: deque[Frame] = deque()
    count = 0

    def is_cut(frame: Frame) -> bool:
        nonlocal count
        count += 1
        small = cv2.resize(frame.thumbnail, (64, 36), interpolation=cv2.INTER_AREA)
        return bool(detector.process_frame(FrameTimecode(count, 25.0), small))

    for frame in frames:
        if not count:
            for _ in range(WINDOW):
                is_cut(frame)
        held.append(frame)
        cut = is_cut(frame)
        if len(held) > WINDOW:
            yield held.popleft(), cut
    for padding in range(WINDOW if held else 0):
        cut = is_cut(held[-1])
        if len(held) >= WINDOW - padding:
            yield held.popleft(), cut
