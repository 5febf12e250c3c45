"""A video's sound as 48 kHz stereo, on the clock of its frames."""

from collections.abc import Generator, Iterator
from pathlib import Path

import av
import numpy as np
from av.stream import Discard, Disposition
from numpy.typing import NDArray

from posesearch.media.containers import open_video

Samples = NDArray[np.int16]  # (2, n)

SAMPLE_RATE = 48_000
PRE_ROLL = 1.0  # seconds: sound may be stored before its frames, and a decoder needs some to settle
MAX_SLIP = SAMPLE_RATE // 50  # stamps are rounded, so samples follow on unless they are this far out


def _blocks(path: Path, start: float, end: float) -> Generator[tuple[int, Samples], None, None]:
    """Yield decoded blocks about a range, each with the number of its first sample, counted from `start`."""
    with open_video(path) as video:
        streams = [stream for stream in video.container.streams.audio if stream.codec_context]
        if not streams:
            return
        stream = min(streams, key=lambda stream: not stream.disposition & Disposition.default)
        stream.discard = Discard.default
        form, resampler, place = None, av.AudioResampler(), None
        for packet in video.packets(max(start - PRE_ROLL, 0), everything=True):
            if packet.stream is video.stream and (video.shown_at(packet) or 0) > end + 10 * PRE_ROLL:
                return  # the sound has ended before the film
            for frame in _decoded(packet) if packet.stream is stream else ():
                if frame.pts is not None:
                    time = float(frame.pts * (frame.time_base or stream.time_base or 1)) - video.origin
                    stamped = round((time - start) * SAMPLE_RATE)
                    place = stamped if place is None or abs(stamped - place) > MAX_SLIP else place
                if place is None:
                    continue
                if form != (now := (frame.format.name, frame.layout.name, frame.rate)):
                    form, resampler = now, av.AudioResampler("s16p", "stereo", SAMPLE_RATE)
                for block in resampler.resample(frame):
                    yield place, np.asarray(block.to_ndarray(), np.int16)
                    place += block.samples


def _decoded(packet: av.Packet) -> Iterator[av.AudioFrame]:
    """Yield a packet's frames. One that fails leaves a gap, as it does in a player."""
    try:
        yield from packet.decode()
    except av.FFmpegError:
        return


class Soundtrack:
    """Reads a video's default sound track from `start` on, with silence wherever the file has none."""

    def __init__(self, path: Path, start: float, end: float) -> None:
        self._blocks = _blocks(path, start, end)
        self._held: tuple[int, Samples] | None = None
        self._place = 0

    def read(self, count: int) -> Samples:
        """Return the next `count` samples."""
        samples = np.zeros((2, count), np.int16)
        while held := self._held or next(self._blocks, None):
            first, block = held[0] - self._place, held[1]
            low, high = np.clip([first, first + block.shape[1]], 0, count)
            if high > low:
                samples[:, low:high] = block[:, low - first : high - first]
            self._held = held if first + block.shape[1] > count else None
            if self._held:
                break
        self._place += count
        return samples

    def close(self) -> None:
        """Close the file."""
        self._blocks.close()
