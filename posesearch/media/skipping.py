"""Leaving frames undecoded while indexing, which looks at only every third or so.

About half of the frames of a usual H.264 or HEVC file are B-frames that no other frame refers
to, so the decoder can pass over them. Each still appears with its time, as a `SkippedFrame` that is
decoded after all if its pixels are asked for. The choice depends on the packets alone.
"""

from bisect import bisect, insort
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import median_low

import av

from posesearch.media.containers import Video
from posesearch.media.frames import TIME_TOLERANCE, Frame, Image

MAX_GAP = 0.085  # seconds between decoded frames: two frames of film. With three, short dissolves are missed.
# A cut or a dissolve shows in a packet's size, and the frames there are cheaper to decode now than later.
SIZE_JUMP = 1.7  # times the median size of the recent anchors
RECENT_ANCHORS = 5

_CODECS = ("h264", "hevc")  # MPEG-2 is cheap to decode, and its dissolves do not show in the packets' sizes
_FORMATS = ("flv", "matroska", "mov", "mpegts", "mxf")  # in which each packet says when it is shown
_PROGRESSIVE = (0, 1)  # AVFieldOrder


def can_skip(video: Video) -> bool:
    """Return whether each packet of a video is one frame with its own time. Interlaced ones may be fields."""
    decoder = video.decoder
    return decoder.name in _CODECS and video.format in _FORMATS and decoder.field_order in _PROGRESSIVE


class FrameSkipper:
    """Chooses the packets that the decoder may pass over, and tells which of them it did.

    An anchor is a frame that is shown after all frames before it in the file. The B-frames that follow
    it in the file are shown between it and the previous anchor.
    """

    def __init__(self) -> None:
        self._kept: list[float] = []  # the sorted times of the latest frames that are surely decoded
        self._offered: list[float] = []  # and of those that the decoder was allowed to pass over
        self._anchor_sizes: deque[int] = deque(maxlen=RECENT_ANCHORS)
        self._may_hold_cut = True  # whether there may be a cut between the last two anchors

    def may_skip(self, packet: av.Packet, time: float, is_needed: bool) -> bool:
        """Return whether the decoder may pass over a packet if nothing refers to it. Ask for each in turn.

        Args:
            packet: The next packet.
            time: When its frame is shown.
            is_needed: Whether it has to be decoded in any case.
        """
        place = bisect(self._kept, time)
        is_large = bool(self._anchor_sizes) and packet.size > SIZE_JUMP * median_low(self._anchor_sizes)
        if place == len(self._kept):
            self._may_hold_cut = packet.is_keyframe or is_large
            if not packet.is_keyframe:
                self._anchor_sizes.append(packet.size)
        elif place and self._kept[place] - self._kept[place - 1] <= MAX_GAP:
            is_needed = is_needed or is_large or self._may_hold_cut or packet.is_corrupt
            if not is_needed:
                insort(self._offered, time)
                return True
        self._kept.insert(place, time)
        del self._kept[:-32]
        return False

    def skipped_before(self, time: float) -> list[float]:
        """Return the times of the frames passed over before one that came out. Ask for each in turn."""
        place = bisect(self._offered, time + TIME_TOLERANCE)
        passed, self._offered = self._offered[:place], self._offered[place:]
        return [each for each in passed if each < time - TIME_TOLERANCE]


class Gap:
    """The skipped frames between two decoded ones.

    Args:
        times: When they are shown.
        size: Their width and height as displayed.
        decode: Returns the frames that are showing at some times, from a decoder of its own.
    """

    def __init__(
        self, times: Sequence[float], size: tuple[int, int], decode: Callable[[Sequence[float]], list[Frame]]
    ) -> None:
        self.times, self.size, self._decode = times, size, decode

    @cached_property
    def frames(self) -> list[Frame]:
        """The frames after all, at the cost of decoding again from the key frame before them."""
        return self._decode(self.times)


class SkippedFrame:
    """A `Frame` that was passed over."""

    decoded = False
    damaged = False

    def __init__(self, gap: Gap, number: int) -> None:
        self._gap, self._number = gap, number
        self.time, self.size = gap.times[number], gap.size

    @property
    def image(self) -> Image:
        """The frame, at no more than `WORKING_PIXELS`."""
        return self._gap.frames[self._number].image

    @property
    def thumbnail(self) -> Image:
        """The frame at `THUMBNAIL_WIDTH`."""
        return self._gap.frames[self._number].thumbnail

    def preview(self, side: int) -> Image:
        """Return the frame with at most `side` pixels on its longer side."""
        return self._gap.frames[self._number].preview(side)
