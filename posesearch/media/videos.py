"""Decoding a video from any time on, with the same frames and times as from its start."""

from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice, pairwise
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

_SEEK_COST = 0.5  # seconds of film that decode in the time that a seek and its key frame take
_MAX_HELD_BYTES = 1 << 25  # of packets, while looking for a later key frame


def read(
    path: Path,
    times: Sequence[float],
    onward: bool = False,
    decoders: DecoderPool | None = None,
    draft: bool = False,
) -> Generator[AnyFrame, None, None]:
    """Yield the frame that is showing at each of some rising times or, with `onward`, at one and all after.

    It seeks to before the first time. Where decoding can only begin after that, it tries from further back.
    `media.read_frames` describes the other arguments.
    """
    wanted, back = [time + TIME_TOLERANCE for time in times], 0.0
    while True:
        pool = decoders if times[0] > back + TIME_TOLERANCE else None  # a lent video has to seek
        with pool.lend(path, draft) if pool else open_video(path, draft) as video:
            settled = wanted[0] - Clock.run_up(video)
            seek = settled - back if settled - back > TIME_TOLERANCE else None
            decoding = Decoding(video, wanted, onward, after_seek=seek is not None)
            packets = video.packets() if seek is None else _from_key_frame(video, seek)
            frames = _rising(decoding.frames(packets))
            showing = next(frames, None)
            if seek is not None and (showing is None or showing.time > settled):
                back = max(0.5, 4 * back, wanted[0] - decoding.end if decoding.end else 0.0)
                continue
            if showing is None:
                raise _no_frame(path)
            done = 0  # of the times
            for frame in frames:
                if onward and done:
                    yield showing
                while done < len(wanted) and frame.time > wanted[done]:
                    done += 1
                    yield showing
                showing = frame
            showing.damaged |= bool(decoding.failures)
            for time in times if onward else times[done:]:
                if time >= round(decoding.end, 6) and showing.time < time - TIME_TOLERANCE:
                    raise Error(f"{path} is only {format_time(decoding.end)} long; choose an earlier time")
                yield showing
            return


def group_times(path: Path, times: Sequence[float], decoders: DecoderPool | None) -> list[list[float]]:
    """Split rising times where seeking is quicker than decoding on: at a key frame some way ahead."""
    groups = [[times[0]]]
    with decoders.lend(path, draft=True) if decoders else open_video(path) as video:
        for earlier, later in pairwise(times):
            if later - earlier > _SEEK_COST and not video.surely_lacks_key_frame(earlier + _SEEK_COST, later):
                groups.append([])
            groups[-1].append(later)
    return groups


def first_frame(video: Video, packets: Iterator[av.Packet]) -> Frame:
    """Decode a video's first frame, taking no more of its packets than that needs."""
    decoding = Decoding(video, [TIME_TOLERANCE], onward=True, after_seek=False)
    if (frame := next(decoding.frames(packets), None)) is None:
        raise _no_frame(video.path)
    return frame


def _no_frame(path: Path) -> Error:
    return Error(f"{path} has no frame that can be decoded; check that a player shows it")


def _frames_at(path: Path, times: Sequence[float]) -> list[Frame]:
    with closing(read(path, times)) as frames:
        return list(islice(frames, len(times)))


class Decoding:
    """One pass of the decoder, going on past packets that fail.

    Args:
        video: The open file.
        wanted: The rising times at which the frames that matter are showing. Some others are left out.
        onward: Whether all frames after those matter too.
        after_seek: Whether it starts within the file.

    Attributes:
        failures: The times of failed packets that no frame has told of yet.
        end: When the latest packet or frame so far stops showing.
    """

    def __init__(self, video: Video, wanted: Sequence[float], onward: bool, after_seek: bool) -> None:
        self._video, self._wanted, self._onward = video, wanted, onward
        self.failures: list[float] = []
        self.end = 0.0
        self._first_key: float | None = None
        # An index may call any packet a key frame. H.264's decoder itself waits for a whole picture.
        self._is_whole = not after_seek or video.decoder.name == "h264"
        self._latest = [0.0] * (len(wanted) + 1)  # of the times so far up to each wanted one, and after all
        self._skips_between = can_skip(
            video
        )  # elsewhere, the next packet may be a wanted frame's other field
        self._skips_run_up = self._skips_between or (video.decoder.name == "h264" and video.format != "mpeg")
        self._skipper = FrameSkipper() if onward and video.draft and self._skips_between else None
        self._lost = video.lost
        if video.decoder.name == "mpeg4" and after_seek:
            _identify_encoder(video)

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
            may_skip = self._may_skip(packet, time)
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

    def _may_skip(self, packet: av.Packet, time: float) -> bool:
        """Return whether a packet's frame matters only if others refer to it."""
        place = bisect_left(self._wanted, time)
        is_past = place == len(self._wanted)
        is_replaced = time < self._latest[place]  # by a later frame, before the next wanted time
        self._latest[place] = max(self._latest[place], time)
        if self._skipper and not packet.is_discard and self._skipper.may_skip(packet, time, not is_past):
            return True
        if place == 0:
            return is_replaced and self._skips_run_up
        return is_replaced and self._skips_between and not (is_past and self._onward)

    def _is_due(self, time: float | None) -> bool:
        """Return whether a frame should decode: a recording may start between key frames."""
        return self._first_key is not None and (time is None or time >= self._first_key)


def _identify_encoder(video: Video) -> None:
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
        if held and (is_late or size > _MAX_HELD_BYTES):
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
