"""Videos, decoded with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from posesearch.errors import Error
from posesearch.media.frames import TIME_TOLERANCE, Image, Survey, thumbnail_size, working_size

SHORTEST_CHUNK = 6.0  # seconds: short enough to keep every core busy to the end of a short film
LONGEST_CHUNK = 60.0


class VideoFrame:
    damaged = False

    def __init__(self, frame: av.VideoFrame, time: float, scalers: tuple[VideoReformatter, ...]) -> None:
        self._frame, self._scalers = frame, scalers
        self.time, self.size = time, (frame.width, frame.height)

    @cached_property
    def image(self) -> Image:
        return (
            self._scalers[0].reformat(self._frame, *working_size(self.size), "rgb24", threads=1).to_ndarray()
        )

    @cached_property
    def thumbnail(self) -> Image:
        size = thumbnail_size(self.size)
        return (
            self._scalers[1]
            .reformat(self._frame, *size, "rgb24", interpolation="AREA", threads=1)
            .to_ndarray()
        )


@contextmanager
def _opened(path: Path) -> Iterator[av.VideoStream]:
    try:
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            yield container.streams.video[0]
    except (av.FFmpegError, IndexError) as error:
        raise Error(f"{path} cannot be read as a video: {error}") from error


def survey(path: Path) -> Survey:
    with _opened(path) as stream:
        origin, tick = stream.start_time or 0, float(stream.time_base)
        packets = sorted(
            (((p.dts if p.pts is None else p.pts) - origin) * tick, p.is_keyframe)
            for p in stream.container.demux(stream)
            if p.size
        )
        seams = [0.0]
        for time, key in packets:
            if time - seams[-1] >= (SHORTEST_CHUNK if key else LONGEST_CHUNK) and packets[-1][0] - time > 1:
                seams.append(time)
        rate = float(stream.average_rate)
        return Survey((stream.width, stream.height), packets[-1][0] + 1 / rate, rate, tuple(seams))


def read(path: Path, start: float) -> Iterator[VideoFrame]:
    with _opened(path) as stream:
        origin, tick = stream.start_time or 0, float(stream.time_base)
        if start > 0:
            stream.container.seek(origin + int((start + TIME_TOLERANCE) / tick), stream=stream)
        scalers = VideoReformatter(), VideoReformatter()
        showing = None
        for decoded in stream.container.decode(stream):
            frame = VideoFrame(decoded, (decoded.pts - origin) * tick, scalers)
            if showing is not None and frame.time > start + TIME_TOLERANCE:
                yield showing
            showing = frame
        if showing is not None and start < showing.time + 1 / float(stream.average_rate):
            yield showing
