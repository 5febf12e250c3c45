"""When each decoded frame is shown, in files whose stamps cannot be taken as they come."""

from bisect import insort
from collections import deque
from collections.abc import Iterator
from statistics import median_low

import av

from posesearch.media.containers import MPEG_STREAMS, Video

MEDIAN_WINDOW = (
    49  # frames; a misplaced stamp misleads for at most a group of pictures, which is under half that
)
MAX_STAMP_ERROR = 0.25  # seconds by which a stamp of a neighbouring frame can be off


class Clock:
    """Gives each frame its time from nearby packets alone, so that a seek agrees with a full reading.

    AVI, packed B-frames and what was copied out of either stamp packets in the order of decoding. So
    until the stamps are seen out of order, frames take them in turn instead of each keeping its own.
    """

    def __init__(self, video: Video) -> None:
        self._video = video
        self._keeps_own = video.format in MPEG_STREAMS
        self._waiting: list[int] = []
        self._next: int | None = None
        self._elapsed = 0
        self._offsets: deque[int | None] = deque(maxlen=MEDIAN_WINDOW)

    @staticmethod
    def run_up(video: Video) -> float:
        """Return the seconds to decode before the times are settled."""
        return (MEDIAN_WINDOW + 1) / min(video.rate, 24) if video.format == "mpeg" else 0.0

    def times(self, packet: av.Packet | None, frames: list[av.VideoFrame]) -> Iterator[float | None]:
        """Yield the times of the frames that came out of the decoder when a packet went in."""
        video, waiting, depth = self._video, self._waiting, self._video.decoder.reorder_depth
        if packet is not None and packet.pts is not None and not self._keeps_own:
            self._keeps_own = packet.pts < max(waiting, default=packet.pts) and video.decoder.name != "mpeg4"
            insort(waiting, packet.pts)
            del waiting[: max(0, len(waiting) - depth - len(frames))]  # those of dropped frames
        for frame in frames:
            stamp = frame.dts if frame.pts is None else frame.pts
            if waiting and not self._keeps_own:
                if depth and (packet is None or len(waiting) > depth):
                    stamp = waiting.pop(0)
                elif stamp in waiting:
                    waiting.remove(stamp)
            if video.format == "mpeg":
                stamp = self._smoothed(stamp)
            stamp, ticks = self._next if stamp is None else stamp, video.ticks(frame)
            self._next, self._elapsed = None if stamp is None else stamp + ticks, self._elapsed + ticks
            yield None if stamp is None else video.seconds(stamp)

    def _smoothed(self, stamp: int | None) -> int | None:
        """Return a stamp as its neighbours' median puts it: in VOB and MPG some land on the wrong frame."""
        self._offsets.append(None if stamp is None else stamp - self._elapsed)
        if not (offsets := [each for each in self._offsets if each is not None]):
            return None
        smoothed = self._elapsed + median_low(offsets)
        return (
            smoothed if stamp is None or abs(smoothed - stamp) * self._video.tick < MAX_STAMP_ERROR else stamp
        )
