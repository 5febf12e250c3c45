"""A video file's packets, on the clock that a player shows."""

from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import Path

import av
from av.container import Flags, InputContainer
from av.stream import Discard, Disposition

from posesearch.errors import Error
from posesearch.media import discontinuities
from posesearch.media.files import check_readable
from posesearch.media.frames import check_pixels

MAX_VIDEO_PIXELS = 40_000_000  # a frame; 8K has 35 million

# Only demuxers that read nothing but the file itself: no playlists, scripts or picture sequences.
BARE_STREAMS = ("gif", "h264", "hevc", "m4v", "mpegvideo")  # these cannot seek
MPEG_STREAMS = ("mpeg", "mpegts")  # these have no index, and their clock may restart
CONTAINERS = ("asf", "avi", "dv", "flv", "ivf", "matroska", "mov", "mxf", "nut", "ogg", "rm", "yuv4mpegpipe")
_CONFINED = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(BARE_STREAMS + MPEG_STREAMS + CONTAINERS),
}
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_MOST_READ_ERRORS = 1000  # in a row; a demuxer steps over a bad packet with each
_USUAL_GOP = 1.0  # seconds between key frames in broadcasts and on discs


class Video:
    """An open file and its main picture stream. Stamps are in the stream's ticks, times in seconds."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self.container, self.bytes = path, container, path.stat().st_size
        self.format = container.format.name.split(",")[0]
        self.stream = _main_stream(path, container)
        self.decoder = self.stream.codec_context
        check_pixels(path, (self.decoder.width, self.decoder.height), MAX_VIDEO_PIXELS)
        self.tick = float(self.stream.time_base or 1)
        self.rate = float(self.stream.average_rate or self.stream.guessed_rate or 25)
        self.origin = self._origin()
        self.lost = 0  # stretches that the demuxer could not read
        container.flags &= ~Flags.gen_pts.value  # it reads ahead without bound
        for other in container.streams:
            if other is not self.stream:
                other.discard = Discard.all

    def _origin(self) -> float:
        """Players count from the earliest stream, but not from the sound's lead-in before zero."""
        if self.stream.start_time is None or self.format in (*BARE_STREAMS, "avi"):
            return 0.0
        own = self.stream.start_time * self.tick
        earliest = max((self.container.start_time or 0) / av.time_base, min(own, 0.0))
        return earliest if own - earliest > 1e-5 else own

    def seconds(self, stamp: int) -> float:
        return stamp * self.tick - self.origin

    def shown_at(self, packet: av.Packet) -> float | None:
        return None if packet.pts is None else self.seconds(packet.pts)

    def ticks(self, packet: av.Packet | av.VideoFrame) -> int:
        """For how long a frame is shown."""
        return packet.duration or max(1, round(1 / (self.rate * self.tick)))

    def demux(self, everything: bool = False) -> Generator[av.Packet, None, None]:
        """Packets as stored, from the current position and on past unreadable stretches."""
        errors = 0
        while errors < _MOST_READ_ERRORS:
            try:
                for packet in self.container.demux(() if everything else self.stream):
                    if packet.size:
                        errors = 0
                        yield packet
                return
            except av.FFmpegError:
                errors, self.lost = errors + 1, self.lost + 1

    def packets(self, start: float = 0.0, everything: bool = False) -> Iterator[av.Packet]:
        """Packets with mended stamps, from about the key frame before `start`. Call it once.

        With `everything`, also those of other streams whose `discard` has been reset.
        """
        if self.format in MPEG_STREAMS:
            yield from self._mpeg_packets(start, everything)
            return
        if start > 0 and self.format in CONTAINERS:
            with suppress(av.FFmpegError):  # the caller sees where it landed
                self.container.seek(int((start + self.origin) / self.tick), stream=self.stream)
        counted = 0
        for packet in self.demux(everything):
            if packet.stream is self.stream:
                if self.format in BARE_STREAMS or (packet.pts is None and packet.dts is None):
                    packet.pts = counted
                elif self.format == "avi":
                    packet.pts = self._listed_stamp(packet)
                elif packet.pts is None:
                    packet.pts = packet.dts
                counted = (packet.pts or 0) + self.ticks(packet)
            yield packet

    def _listed_stamp(self, packet: av.Packet) -> int | None:
        """An AVI's packets are timed by counting them, which goes wrong after damage; its index does not."""
        entries, header = self.stream.index_entries, (packet.pos or 0) - 8
        index = bisect_left(range(len(entries)), header, key=lambda index: entries[index].pos)
        return (
            entries[index].timestamp if index < len(entries) and entries[index].pos == header else packet.dts
        )

    def _mpeg_packets(self, start: float, everything: bool) -> Iterator[av.Packet]:
        with open_video(self.path) as probe:
            joins = discontinuities.find(probe)
            place = discontinuities.locate(probe, joins, start - _USUAL_GOP)
        packets: Iterator[av.Packet] = self.demux(everything)
        if place:
            self.container.seek(place, unsupported_byte_offset=True)
            torn = next((packet.pos for packet in packets if packet.pos is not None), 0)
            packets = dropwhile(lambda packet: packet.pos in (None, torn), packets)
        for packet in packets:
            place = packet.pos or place
            if shift := discontinuities.shift_at(joins, place):
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
            yield packet


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    check_readable(path)
    limit = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}  # a backstop: `check_pixels` words the refusal
    try:
        with av.open(f"file:{path}", container_options=_CONFINED, options=limit) as container:
            video = Video(path, container)
            video.decoder.options = dict(limit)
            yield video
    except av.error.OSError as error:
        raise Error(f"{path} cannot be read ({error.strerror}); check the file and its drive") from error
    except av.FFmpegError as error:
        raise Error(
            f"{path} is no video, or its header is missing or damaged; check that a player opens it"
        ) from error


def _main_stream(path: Path, container: InputContainer) -> av.VideoStream:
    """The first stream of moving pictures. Cover art may come before it, marked as such or not."""
    streams = [stream for stream in container.streams.video if not stream.disposition & _STILLS]
    if not streams:
        raise Error(f"{path} holds no video; give a video or a picture")
    if not (streams := [stream for stream in streams if stream.codec_context]):
        raise Error(f"{path} uses a codec that FFmpeg cannot decode; convert it to H.264")
    return min(
        streams, key=lambda s: (not s.codec_context.width, s.frames == 1, s.name in ("mjpeg", "png", "bmp"))
    )
