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
from posesearch.media.disk import MediaFile, open_media
from posesearch.media.frames import check_pixels

MAX_VIDEO_PIXELS = 40_000_000  # a frame; 8K has 35 million

# Only demuxers that read nothing but the file itself: no playlists, scripts or picture sequences.
BARE_STREAMS = ("gif", "h264", "hevc", "m4v", "mpegvideo")  # these cannot seek
MPEG_STREAMS = ("mpeg", "mpegts")  # these have no index, and their clock may restart
CONTAINERS = ("asf", "avi", "dv", "flv", "ivf", "matroska", "mov", "mxf", "nut", "ogg", "rm", "yuv4mpegpipe")
_CONFINED = {
    "protocol_whitelist": "none",
    "format_whitelist": ",".join(BARE_STREAMS + MPEG_STREAMS + CONTAINERS),
}
_PIXEL_LIMIT = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}  # a backstop: `check_pixels` words the refusal
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_MAX_READ_ERRORS = 1000  # in a row; a demuxer steps over a bad packet with each
_FASTEST_USUAL_RATE = 61.0  # frames a second
_READ_BLOCK = 1 << 16  # bytes
_USUAL_GOP = 1.0  # seconds between key frames in broadcasts and on discs


class Video:
    """An open file and its main picture stream. Stamps are in the stream's ticks, times in seconds.

    Attributes:
        draft: Whether it is to be decoded with shortcuts, as `media.read_frames` describes.
        format: FFmpeg's name of the container.
        tick: Seconds a tick.
        rate: The nominal frames a second.
        origin: The stamp of time 0, in seconds.
        lost: How many damaged stretches the demuxer has stepped over so far.
    """

    def __init__(self, file: MediaFile, container: InputContainer, draft: bool) -> None:
        self.file, self.container, self.draft = file, container, draft
        self.path = file.path
        self.format = container.format.name.split(",")[0]
        self.stream = _main_stream(self.path, container)
        self.decoder = self.stream.codec_context
        check_pixels(self.path, (self.decoder.width, self.decoder.height), MAX_VIDEO_PIXELS)
        self._set_up_decoder()
        self.tick = float(self.stream.time_base or 1)
        self.rate = self._rate()
        self.origin = self._origin()
        self.lost = 0
        container.flags &= ~Flags.gen_pts.value  # it reads ahead without bound
        for other in container.streams:
            if other is not self.stream:
                other.discard = Discard.all

    def _set_up_decoder(self) -> None:
        decoder = self.decoder
        decoder.thread_count, decoder.options = 1, dict(_PIXEL_LIMIT)
        if self.draft and decoder.name == "h264":
            # Deblocking takes up to 30% of the time. Without it, joints in HD move no more than when the
            # picture is shifted by a pixel. In SD only B-frames go without, whose errors do not build up.
            is_hd = min(decoder.width, decoder.height) >= 720
            decoder.options["skip_loop_filter"] = "all" if is_hd else "bidir"

    def _rate(self) -> float:
        """Return the nominal frames a second: the rate of the grid on which the frames lie.

        The header's average is a placeholder in raw streams, and too low for a variable rate. It is
        taken only where a phone's jittering clock makes FFmpeg guess a grid that is far too fine.
        """
        guessed, average = float(self.stream.guessed_rate or 0), float(self.stream.average_rate or 0)
        is_jitter = (
            guessed > _FASTEST_USUAL_RATE and guessed > 1.5 * average and self.format not in BARE_STREAMS
        )
        return (average if is_jitter else guessed) or guessed or average or 25.0

    def _origin(self) -> float:
        """Return the stamp of time 0, in seconds: the earliest stream's start, less the sound's lead-in."""
        if self.stream.start_time is None or self.format in (*BARE_STREAMS, "avi"):
            return 0.0
        own = self.stream.start_time * self.tick
        earliest = max((self.container.start_time or 0) / av.time_base, min(own, 0.0))
        return earliest if own - earliest > 1e-5 else own

    def seconds(self, stamp: int) -> float:
        """Return the time that a player shows for a stamp."""
        return stamp * self.tick - self.origin

    def shown_at(self, packet: av.Packet) -> float | None:
        """Return when a packet's frame is shown, if it says."""
        return None if packet.pts is None else self.seconds(packet.pts)

    def ticks(self, packet: av.Packet | av.VideoFrame) -> int:
        """Return for how long a frame is shown. An AVI says one tick, also where every other is empty."""
        stated = 0 if self.format == "avi" else packet.duration
        return stated or max(1, round(1 / (self.rate * self.tick)))

    def surely_lacks_key_frame(self, start: float, end: float) -> bool:
        """Return whether the file has an index, by which no key frame lies between two times."""
        entries = self.stream.index_entries
        if not len(entries) or self.format not in ("avi", "mov"):  # others load theirs as they are read
            return False
        first, last = (
            entries.search_timestamp(int((time + self.origin) / self.tick)) for time in (start, end)
        )
        return first == last

    def demux(self, everything: bool = False) -> Generator[av.Packet, None, None]:
        """Yield packets as stored, from the current position and on past damaged stretches.

        Raises:
            ReadError: The system failed to read the file.
        """
        errors = 0
        while errors < _MAX_READ_ERRORS:
            try:
                for packet in self.container.demux(() if everything else self.stream):
                    self.file.check()
                    if packet.size:
                        errors = 0
                        yield packet
                return
            except av.FFmpegError:
                self.file.check()
                errors, self.lost = errors + 1, self.lost + 1

    def packets(self, start: float = 0.0, everything: bool = False) -> Iterator[av.Packet]:
        """Yield packets with mended stamps, from about the key frame before `start`. Call it once.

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
        """Return a packet's stamp from an AVI's index. FFmpeg counts packets, and so errs after damage."""
        entries, header = self.stream.index_entries, (packet.pos or 0) - 8
        index = bisect_left(range(len(entries)), header, key=lambda index: entries[index].pos)
        return (
            entries[index].timestamp if index < len(entries) and entries[index].pos == header else packet.dts
        )

    def _mpeg_packets(self, start: float, everything: bool) -> Iterator[av.Packet]:
        with open_video(self.path) as probe:
            splices = discontinuities.find_splices(probe)
            place = discontinuities.locate(probe, splices, start - _USUAL_GOP)
        packets: Iterator[av.Packet] = self.demux(everything)
        if place:
            self.container.seek(place, unsupported_byte_offset=True)
            torn = next((packet.pos for packet in packets if packet.pos is not None), 0)
            packets = dropwhile(lambda packet: packet.pos in (None, torn), packets)
        for packet in packets:
            place = packet.pos or place
            if shift := discontinuities.shift_at(splices, place):
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
            yield packet


@contextmanager
def open_video(path: Path, draft: bool = False) -> Iterator[Video]:
    """Open a video file, to be decoded in full or as a `draft`.

    Raises:
        ReadError: The system failed to read it.
        Error: It is no video that can be decoded, or its frames are past the limit.
    """
    with open_media(path) as file, open_container(file, draft) as video:
        yield video


@contextmanager
def open_container(file: MediaFile, draft: bool = False) -> Iterator[Video]:
    """Open the video in a file that is open already, as `open_video` does."""
    options = {**_PIXEL_LIMIT, "skip_loop_filter": "all"}  # for the frames that opening decodes and drops
    try:
        with av.open(
            file, "r", container_options=_CONFINED, options=options, buffer_size=_READ_BLOCK
        ) as container:
            file.check()
            yield Video(file, container, draft)
    except av.FFmpegError as error:
        raise Error(
            f"{file.path} is no video, or its header is missing or damaged; check that a player opens it"
        ) from error


def _main_stream(path: Path, container: InputContainer) -> av.VideoStream:
    """Return the first stream of moving pictures. Cover art may come before it, marked as such or not."""
    streams = [stream for stream in container.streams.video if not stream.disposition & _STILLS]
    if not streams:
        raise Error(f"{path} holds no video; give a video or a picture")
    if not (streams := [stream for stream in streams if stream.codec_context]):
        raise Error(f"{path} uses a codec that FFmpeg cannot decode; convert it to H.264")
    return min(
        streams, key=lambda s: (not s.codec_context.width, s.frames == 1, s.name in ("mjpeg", "png", "bmp"))
    )
