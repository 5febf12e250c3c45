"""Decoding a video from any time on, with the same frames and times as from its start."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import av

from posesearch.errors import Error
from posesearch.media.containers import Video, open_video
from posesearch.media.decoder_pool import DecoderPool
from posesearch.media.display import Renderer, StreamHeader, VideoFrame
from posesearch.media.frames import TIME_TOLERANCE, Frame
from posesearch.media.skipping import FrameSkipper, Gap, SkippedFrame, can_skip
from posesearch.media.timestamps import Clock
from posesearch.refs import format_time

AnyFrame = VideoFrame | SkippedFrame

_MOST_HELD_BYTES = 1 << 25  # of packets, while looking for a later key frame


def read(
    path: Path, start: float, decoders: DecoderPool | None = None, draft: bool = False
) -> Generator[AnyFrame, None, None]:
    """Yield a video's frames as `media.read_frames` describes.

    It seeks to before `start`. Where decoding can only begin after that, it tries from further back.
    """
    wanted, back = start + TIME_TOLERANCE, 0.0
    while True:
        pool = decoders if start > back + TIME_TOLERANCE else None  # a lent video has to seek
        with pool.lend(path, draft) if pool else open_video(path, draft) as video:
            settled = wanted - Clock.run_up(video)
            seek = settled - back if settled - back > TIME_TOLERANCE else None
            decoding = Decoding(video, wanted, after_seek=seek is not None)
            frames = _rising(
                decoding.frames(video.packets() if seek is None else _from_key_frame(video, seek))
            )
            showing = next(frames, None)
            if seek is not None and (showing is None or showing.time > settled):
                back = max(0.5, 4 * back, wanted - decoding.end if decoding.end else 0.0)
                continue
            if showing is None:
                raise _no_frame(path)
            for frame in frames:
                if frame.time > wanted:
                    yield showing
                showing = frame
            if start >= round(decoding.end, 6) and showing.time < start - TIME_TOLERANCE:
                raise Error(f"{path} is only {format_time(decoding.end)} long; choose an earlier time")
            showing.damaged |= bool(decoding.failures)
            yield showing
            return


def first_frame(video: Video, packets: Iterator[av.Packet]) -> Frame:
    """Decode a video's first frame, taking no more of its packets than that needs."""
    if (frame := next(Decoding(video, TIME_TOLERANCE, after_seek=False).frames(packets), None)) is None:
        raise _no_frame(video.path)
    return frame


def _no_frame(path: Path) -> Error:
    return Error(f"{path} has no frame that can be decoded; check that a player shows it")


def _frames_at(path: Path, times: Sequence[float]) -> list[Frame]:
    """Return the frames that are showing at some rising times, which lie close together."""
    found: list[Frame] = []
    with closing(read(path, times[0])) as frames:
        showing = next(frames)
        for time in times:
            while showing.time < time - TIME_TOLERANCE and (following := next(frames, None)):
                showing = following
            found.append(showing)
    return found


class Decoding:
    """One pass of the decoder, going on past packets that fail.

    Args:
        video: The open file.
        wanted: The time of the first frame that matters. Some before it are left out.
        after_seek: Whether it starts within the file.

    Attributes:
        failures: The times of failed packets that no frame has told of yet.
        end: When the latest packet or frame so far stops showing.
    """

    def __init__(self, video: Video, wanted: float, after_seek: bool) -> None:
        self._video, self._wanted = video, wanted
        self.failures: list[float] = []
        self.end = 0.0
        self._first_key: float | None = None
        # An index may call any packet a key frame. H.264's decoder itself waits for a whole picture.
        self._is_whole = not after_seek or video.decoder.name == "h264"
        self._closest = 0.0  # the latest time so far that is not after `wanted`
        self._skips_run_up = can_skip(video) or (video.decoder.name == "h264" and video.format != "mpeg")
        self._skipper = FrameSkipper() if video.draft and can_skip(video) else None
        self._lost = video.lost
        if video.decoder.name == "mpeg4" and after_seek:
            _introduce_encoder(video)

    def frames(self, packets: Iterator[av.Packet]) -> Iterator[AnyFrame]:
        """Yield the packets' frames as the decoder gives them, with the skipped ones between."""
        video, header, clock = self._video, StreamHeader.of(self._video.stream), Clock(self._video)
        renderer = None
        aspects: dict[int | None, av.AVRational] = {}
        aspect = video.decoder.sample_aspect_ratio
        for packet in chain(packets, [None]):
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
                skipped = self._skipper.skipped_before(time) if self._skipper else []
                if skipped and renderer:
                    gap = Gap([round(t, 6) for t in skipped], renderer.size, partial(_frames_at, video.path))
                    yield from (SkippedFrame(gap, number) for number in range(len(skipped)))
                renderer = renderer or Renderer(video.stream, frame, header)
                shown = VideoFrame(renderer, frame, aspect)
                later = [failure for failure in self.failures if failure > time]
                shown.time = max(0.0, round(time, 6))
                shown.damaged = frame.is_corrupt or len(later) < len(self.failures)
                self.failures, self.end = later, max(self.end, time + video.ticks(frame) * video.tick)
                yield shown

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """Give the decoder a packet, or None at the end, and return the frames that come out."""
        video = self._video
        time = None if packet is None else video.shown_at(packet)
        may_skip = False
        if packet is not None and time is not None:
            if self._first_key is None and packet.is_keyframe:
                self._first_key = time
            if not packet.is_discard and video.format != "mpeg":
                self.end = max(self.end, time + video.ticks(packet) * video.tick)
            # On the way to the wanted frame, only frames that others refer to matter.
            may_skip = self._skips_run_up and time < self._closest
            if time <= self._wanted:
                self._closest = max(self._closest, time)
            if self._skipper and not packet.is_discard:
                may_skip |= self._skipper.may_skip(packet, time, is_needed=time <= self._wanted)
        video.decoder.skip_frame = "NONREF" if may_skip else "DEFAULT"
        if video.lost > self._lost:
            self.failures.append(time or 0.0)
            self._lost = video.lost
        try:
            return video.decoder.decode(packet)
        except av.FFmpegError:
            if self._is_due(time):
                self.failures.append(time or 0.0)
            return []

    def _is_due(self, time: float | None) -> bool:
        """Return whether a frame should decode: a recording may start between key frames."""
        return self._first_key is not None and (time is None or time >= self._first_key)


def _introduce_encoder(video: Video) -> None:
    """Decode the first packet: only it may name Xvid or DivX, whose quirks the decoder must copy."""
    with open_video(video.path) as opened, closing(opened.demux()) as packets, suppress(av.FFmpegError):
        video.decoder.decode(next(packets, None))
    video.decoder.flush_buffers()


def _from_key_frame(video: Video, seek: float) -> Iterator[av.Packet]:
    """Yield packets from the last key frame between where a seek lands and its goal, or else the next."""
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


def _rising(frames: Iterator[AnyFrame]) -> Iterator[AnyFrame]:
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
