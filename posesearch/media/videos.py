"""Decoding a video from any time on, with the same frames and times as from its start."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import av

from posesearch.errors import Error
from posesearch.media.containers import Video, open_video
from posesearch.media.decoder_pool import DecoderPool
from posesearch.media.display import Renderer, StreamHeader, VideoFrame
from posesearch.media.frames import TIME_TOLERANCE
from posesearch.media.timestamps import Clock
from posesearch.refs import format_time

_MOST_HELD_BYTES = 1 << 25  # of packets, while looking for a later key frame


def read(path: Path, start: float, decoders: DecoderPool | None = None) -> Generator[VideoFrame, None, None]:
    """Seek to before `start`; where decoding can only begin after it, try again from further back."""
    wanted, back = start + TIME_TOLERANCE, 0.0
    while True:
        with decoders.lend(path) if decoders and start > back + TIME_TOLERANCE else open_video(path) as video:
            settled = wanted - Clock.run_up(video)
            seek = settled - back if settled - back > TIME_TOLERANCE else None
            decoding = Decoding(video, seek, wanted)
            frames = _rising(decoding.frames())
            showing = next(frames, None)
            if seek is not None and (showing is None or showing.time > settled):
                back = max(0.5, 4 * back, wanted - decoding.end if decoding.end else 0.0)
                continue
            if showing is None:
                raise Error(f"{path} has no frame that can be decoded; check that a player shows it")
            for frame in frames:
                if frame.time > wanted:
                    yield showing
                showing = frame
            if start >= round(decoding.end, 6) and showing.time < start - TIME_TOLERANCE:
                raise Error(f"{path} is only {format_time(decoding.end)} long; choose an earlier time")
            showing.damaged |= bool(decoding.failures)
            yield showing
            return


class Decoding:
    """One pass of the decoder, from the start or after a seek, going on past packets that fail."""

    def __init__(self, video: Video, seek: float | None, wanted: float) -> None:
        self._video, self._wanted = video, wanted
        self.failures: list[float] = []  # the times of failed packets that no frame has told of yet
        self.end = 0.0  # when the latest packet or frame so far stops showing
        self._first_key: float | None = None
        # An index may call any packet a key frame. H.264's decoder itself waits for a whole picture.
        self._is_whole = seek is None or video.decoder.name == "h264"
        self._closest = 0.0  # the latest time so far that is not after `wanted`
        if not video.decoder.is_open:
            video.decoder.thread_count = 1
        if video.decoder.name == "h264":
            # A tenth faster. No other frame refers to these, so their slight blockiness does not spread.
            video.decoder.options["skip_loop_filter"] = "noref"
        if video.decoder.name == "mpeg4" and seek is not None:
            _introduce_encoder(video)
        self._packets = video.packets() if seek is None else _from_key_frame(video, seek)

    def frames(self) -> Iterator[VideoFrame]:
        video, header, clock = self._video, StreamHeader.of(self._video.stream), Clock(self._video)
        renderer = None
        aspects: dict[int | None, av.AVRational] = {}
        aspect = video.decoder.sample_aspect_ratio
        for packet in chain(self._packets, [None]):
            decoded = self._decode(packet)
            if packet is not None and packet.is_keyframe and not packet.is_discard:
                aspects[packet.pts] = video.decoder.sample_aspect_ratio
            for frame, time in zip(decoded, clock.times(packet, decoded), strict=True):
                aspect = aspects.pop(frame.pts, aspect)
                if time is None or time < -TIME_TOLERANCE or (frame.is_corrupt and not self._is_due(time)):
                    continue
                if not (self._is_whole or frame.key_frame):
                    continue
                self._is_whole = True
                renderer = renderer or Renderer(video.stream, frame, header)
                shown = VideoFrame(renderer, frame, aspect)
                later = [failure for failure in self.failures if failure > time]
                shown.time = max(0.0, round(time, 6))
                shown.damaged = frame.is_corrupt or len(later) < len(self.failures)
                self.failures, self.end = later, max(self.end, time + video.ticks(frame) * video.tick)
                yield shown

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        video = self._video
        time = None if packet is None else video.shown_at(packet)
        if packet is not None and time is not None:
            if self._first_key is None and packet.is_keyframe:
                self._first_key = time
            if not packet.is_discard and video.format != "mpeg":
                self.end = max(self.end, time + video.ticks(packet) * video.tick)
        if video.decoder.name == "h264" and video.format != "mpeg":
            # On the way to the wanted frame, only frames that others refer to matter.
            is_passed = time is not None and time < self._closest
            video.decoder.skip_frame = "NONREF" if is_passed else "DEFAULT"
            if time is not None and time <= self._wanted:
                self._closest = max(self._closest, time)
        if video.lost:
            self.failures.append(time or 0.0)
            video.lost = 0
        try:
            return video.decoder.decode(packet)
        except av.FFmpegError:
            if self._is_due(time):
                self.failures.append(time or 0.0)
            return []

    def _is_due(self, time: float | None) -> bool:
        """Whether a frame should decode. A recording may start between key frames: that is no damage."""
        return self._first_key is not None and (time is None or time >= self._first_key)


def _introduce_encoder(video: Video) -> None:
    """Only the first packet may name Xvid or DivX, whose quirks the decoder must then copy."""
    with open_video(video.path) as opened, closing(opened.demux()) as packets, suppress(av.FFmpegError):
        video.decoder.decode(next(packets, None))
    video.decoder.flush_buffers()


def _from_key_frame(video: Video, seek: float) -> Iterator[av.Packet]:
    """Packets from the last key frame between where a seek lands and its goal, or else from the next."""
    packets = video.packets(seek)
    held: list[av.Packet] = []
    size = 0
    for packet in packets:
        time = video.shown_at(packet)
        is_late = time is not None and time > seek
        if packet.is_keyframe and time is not None and not (is_late and held):
            held, size = [packet], 0
        elif held:
            held.append(packet)
            size += packet.size
        if held and (is_late or size > _MOST_HELD_BYTES):
            break
    held.reverse()
    while held:
        yield held.pop()
    yield from packets


def _rising(frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    """Drop frames whose stamps repeat or stray, so that times rise."""
    before, held = -1.0, next(frames, None)
    if held is None:
        return
    for frame in frames:
        if frame.time > held.time + 2 * TIME_TOLERANCE:
            yield held
            before, held = held.time, frame
        elif before + 2 * TIME_TOLERANCE < frame.time < held.time - 1:
            frame.damaged, held = True, frame
        else:
            held.damaged |= frame.damaged
    yield held
