"""A video's length, chunks and visible damage, from its packets."""

from array import array
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.stream import Discard
from numpy.typing import NDArray

from posesearch.media import videos
from posesearch.media.containers import Video, open_container
from posesearch.media.disk import MediaFile, open_media
from posesearch.media.frames import MediaInfo
from posesearch.refs import format_time

USUAL_CHUNK = 6.0  # seconds, at least
SHORTEST_CHUNK, LAST_SECONDS = 3.0, 12.0  # short chunks at the end of a film let all cores finish together
LONGEST_CHUNK = 60.0
SHORTEST_LAST_CHUNK = 1.0

_LENGTH_SLACK = 0.3  # seconds by which healthy files overstate: sound padding and a last frame's length
_MAX_PADDING = 1 << 12  # bytes between two Matroska blocks or FLV tags
_TRANSPORT_PACKETS = (188, 192, 204)  # bytes


def probe(file: MediaFile) -> MediaInfo:
    """Return a video's outline from one pass over its packets, of which only the first are decoded."""
    with open_container(file, draft=True) as video:
        scan = Scan(video)
        seams = choose_seams(scan.times, scan.keys)
        return MediaInfo(scan.size, round(scan.end, 6), scan.rate, seams, scan.cut_off() or scan.missing())


def frame_times(path: Path) -> NDArray[np.float64]:
    """Return when each frame of a video is shown, from one pass over its packets.

    Where packets are not frames, as in program streams and field-coded video, the rate is constant.
    """
    with open_media(path) as file, open_container(file) as video:
        scan = Scan(video)
        first = scan.times[:1].sum()
        count = max(round((scan.end - first) * scan.rate), 1)
        if video.format == "mpeg" or not 0 < len(scan.times) < 1.9 * count:
            return first + np.arange(count) / scan.rate
        return scan.times


def choose_seams(times: NDArray[np.float64], keys: NDArray[np.float64]) -> tuple[float, ...]:
    """Return the times at which chunks start: key frames some seconds apart, or others where keys are rare.

    Args:
        times: The sorted times of all frames.
        keys: Those of the key frames.
    """
    seams = [0.0]
    while len(times):
        is_ending = seams[-1] >= max(times[-1] - LAST_SECONDS, LONGEST_CHUNK)
        least = SHORTEST_CHUNK if is_ending else USUAL_CHUNK
        earliest, latest = max(seams[-1], times[0]) + least - 1e-6, seams[-1] + LONGEST_CHUNK + 1e-6
        key, frame = np.searchsorted(keys, earliest), np.searchsorted(times, earliest)
        if key < len(keys) and keys[key] <= latest:
            seam = keys[key]
        elif frame < len(times) and times[-1] > latest:
            seam = times[max(frame, np.searchsorted(times, latest) - 1)]
        else:
            break
        if seam > times[-1] - SHORTEST_LAST_CHUNK:
            break
        seams.append(round(float(seam), 6))
    return tuple(seams)


class Scan:
    """One pass over a file's packets, compared with what its header and index state.

    Attributes:
        size: The width and height of its frames as displayed.
        times, keys: The sorted times of its frames, and of its key frames.
        end: When its last frame stops showing.
    """

    def __init__(self, video: Video) -> None:
        self._video = video
        entries = video.stream.index_entries  # reading adds to them, so look first
        self._listed = len(entries)
        self._listed_bytes = entries[-1].pos + entries[-1].size if self._listed else 0
        self._is_fragmented = video.format == "mov" and self._listed > video.stream.frames
        self.end = 0.0
        self._count = 0
        self._reach = 0.0  # the end of the longest stream, on the container's own clock
        self._last_byte = 0
        self._holes: list[float] = []  # times near which the demuxer passed over unreadable bytes
        times, keys = array("d"), array("d")
        packets = self._read(times, keys)
        self.size = videos.first_frame(video, packets).size
        deque(packets, maxlen=0)
        self.times, self.keys = np.sort(times), np.sort(keys)

    def _read(self, times: "array[float]", keys: "array[float]") -> Iterator[av.Packet]:
        """Yield the packets of the picture stream, noting their times and those of the key frames."""
        video = self._video
        if everything := video.format in ("avi", "flv", "matroska", "mxf") or self._is_fragmented:
            for stream in video.container.streams:
                stream.discard = Discard.default
        for packet in video.packets(everything=everything):
            self._follow(packet)
            if packet.stream is not video.stream:
                continue
            yield packet
            if packet.is_discard:
                continue
            self._count += 1
            length, time = video.ticks(packet) * video.tick, video.shown_at(packet)
            if time is not None:
                times.append(time)
                if packet.is_keyframe:
                    keys.append(time)
            if video.format == "mpeg" and packet.dts is not None:  # not every packet says when it is shown
                time = video.seconds(packet.dts) + length * video.decoder.reorder_depth
            self.end = max(self.end, (self.end if time is None else time) + length)

    def _follow(self, packet: av.Packet) -> None:
        """Note how far a packet of any stream reaches, and whether bytes are missing before it."""
        if packet.pts is not None and (tick := packet.time_base):
            end = (packet.pts + (packet.duration or 0)) * tick.numerator / tick.denominator
            self._reach = max(self._reach, end)
        if packet.pos is not None:
            is_far = self._last_byte and packet.pos > self._last_byte + _MAX_PADDING
            if is_far if self._video.format in ("flv", "matroska") else packet.is_corrupt:
                self._holes.append(self.end)
            self._last_byte = max(self._last_byte, packet.pos) + packet.size

    @property
    def rate(self) -> float:
        """The nominal rate if some frames keep it, or all on average (perhaps as fields); else the mean."""
        mean, nominal = self._count / max(self.end - self.times[:1].sum(), 1e-3), self._video.rate
        is_usual = min(abs(mean / nominal - 1), abs(mean / nominal - 2)) < 0.1
        is_variable = mean < nominal and (np.abs(np.diff(self.times) * nominal - 1) < 0.1).any()
        return nominal if is_usual or is_variable else float(mean)

    def cut_off(self) -> str | None:
        """Return how much of a cut-off file is there, in words; None for a whole one."""
        video, size = self._video, self._video.file.size
        stated = (video.container.duration or 0) / av.time_base
        if video.format == "avi":  # FFmpeg shortens its duration to the bytes present, but not its count
            stated = video.stream.frames * video.tick if video.stream.frames < 1 << 30 else 0.0
        is_short = max(self._reach, self.end) < stated - max(_LENGTH_SLACK, 2 / self.rate)
        match video.format:
            case "mov":
                has_unread_tail = self._is_fragmented and self._last_byte < 0.9 * size - _MAX_PADDING
                is_cut = self._listed_bytes > size or has_unread_tail
            case "avi":  # a whole one may end in empty frames, which hold the picture
                is_indexed = self._listed >= self._count and video.stream.duration == video.stream.frames
                is_cut = is_short and not is_indexed
            case "mpegts":
                is_cut = all(size % packet for packet in _TRANSPORT_PACKETS)
            case other:  # the remaining formats' lengths are estimates
                is_cut = is_short and other in ("flv", "matroska", "mxf")
        if is_cut and is_short:
            return f"it is cut off: only {format_time(self.end)} of its {format_time(stated)} can be read"
        return f"it is cut off at {format_time(self.end)}" if is_cut else None

    def missing(self) -> str | None:
        """Return how much is lost within the file, in words; None if nothing is.

        Demuxers skip damage silently. It shows as a gap in the times where there is one in the bytes.
        """
        lost = 0.0
        if self._video.format == "avi":
            lost = max(0, self._listed - self._count) / self.rate
        elif self._holes and len(self.times) > 2:
            steps, holes = np.diff(self.times), np.array(self._holes)
            usual, reordering = np.median(steps), 0.5  # seconds between a packet's place and its time
            holes_before = np.searchsorted(holes, self.times[:-1] - reordering)
            is_near = np.searchsorted(holes, self.times[1:] + reordering) > holes_before
            lost = float(np.sum(steps[is_near & (steps > 1.6 * usual)] - usual))
        if self._video.lost and not lost:
            return f"it is damaged: parts of it cannot be read, and the rest ends at {format_time(self.end)}"
        return (
            f"it is damaged: {format_time(lost)} of its {format_time(self.end)} is missing" if lost else None
        )
