"""When each decoded frame is shown, in files whose stamps cannot be taken as they come."""

from bisect import insort
from collections import deque
from collections.abc import Iterator
from statistics import median_low

import av

from posesearch.media.containers import MPEG_STREAMS, Video

VOTERS = 49  # frames; a misplaced stamp misleads for at most a group of pictures, which is under half that
LARGEST_SLIP = 0.25  # seconds by which a stamp of a neighbouring frame can be off


class Clock:
    """Times that depend only on nearby packets, so that a seek gives the same ones as a full reading.

    AVI, packed B-frames and what was copied out of either stamp packets in the order of decoding. So
    until the stamps are seen out of order, frames take them in turn instead of each keeping its own.
    """

    def __init__(self, video: Video) -> None:
        self._video = video
        self._keeps_own = video.format in MPEG_STREAMS
        self._waiting: list[int] = []
        self._next: int | None = None
        self._elapsed = 0
        self._votes: deque[int | None] = deque(maxlen=VOTERS)

    @staticmethod
    def run_up(video: Video) -> float:
        """Seconds to decode before the times are settled."""
        return (VOTERS + 1) / min(video.rate, 24) if video.format == "mpeg" else 0.0

    def times(self, packet: av.Packet | None, frames: list[av.VideoFrame]) -> Iterator[float | None]:
        """The times of the frames that came out of the decoder when a packet went in."""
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
                stamp = self._voted(stamp)
            stamp, ticks = self._next if stamp is None else stamp, video.ticks(frame)
            self._next, self._elapsed = None if stamp is None else stamp + ticks, self._elapsed + ticks
            yield None if stamp is None else video.seconds(stamp)

    def _voted(self, stamp: int | None) -> int | None:
        """Program streams stamp blocks of bytes, and a stamp now and then lands on the wrong frame."""
        self._votes.append(None if stamp is None else stamp - self._elapsed)
        if not (offsets := [vote for vote in self._votes if vote is not None]):
            return None
        voted = self._elapsed + median_low(offsets)
        return voted if stamp is None or abs(voted - stamp) * self._video.tick < LARGEST_SLIP else stamp
