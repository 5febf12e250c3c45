"""Seeking in MPEG streams (TS, VOB), whose clock restarts wherever recordings were joined."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol

import av
import numpy as np
from av.container import InputContainer

from posesearch.media.disk import Identity, MediaFile

Splices = list[tuple[int, int]]  # from this byte on, add so many ticks

MAX_GAP = 600.0  # seconds; a shorter step forward is lost reception, which players sit out
_SEEK_PRECISION = 1 << 16  # bytes

_known: dict[Identity, Splices] = {}  # a worker reads one file's chunks in turn


class PacketSource(Protocol):
    """What this module uses of a `containers.Video`."""

    file: MediaFile
    container: InputContainer
    decoder: av.VideoCodecContext
    rate: float
    tick: float

    def seconds(self, stamp: int) -> float:
        """Return the time that a player shows for a stamp."""

    def ticks(self, packet: av.Packet) -> int:
        """Return for how many ticks a packet's frame is shown."""

    def demux(self) -> Iterator[av.Packet]:
        """Yield the video's packets from the current position on."""


def find_splices(video: PacketSource) -> Splices:
    """Return where a file's clock restarts. It is read through only if some sampled stamps are uneven.

    Places a quarter further into the file each time catch a restart however short the first part is.
    """
    key = video.file.identity
    if (splices := _known.get(key)) is None:
        size = video.file.size
        places = {0, *np.linspace(0, size, 32).astype(int), *(size * 0.8 ** np.arange(48)).astype(int)}
        places |= {max(0, size - (_SEEK_PRECISION << doubling)) for doubling in range(6)}
        samples = sorted({_sample(video, int(place)) or (-1, 0) for place in places} - {(-1, 0)})
        even = not any(_jumps(video, earlier[1], later[1]) for earlier, later in pairwise(samples))
        splices = [] if even else _scan(video)
        _known.clear()
        _known[key] = splices
    return splices


def shift_at(splices: Splices, place: int) -> int:
    """Return the ticks to add to the stamps at a byte."""
    index = bisect_right(splices, place, key=lambda splice: splice[0])
    return splices[index - 1][1] if index else 0


def locate(video: PacketSource, splices: Splices, time: float) -> int:
    """Return a byte shortly before the packet that is decoded at `time`."""
    low, high = 0, video.file.size if time > 0 else 0
    while high - low > _SEEK_PRECISION:
        middle = (low + high) // 2
        sample = _sample(video, middle)
        if sample and video.seconds(sample[1] + shift_at(splices, sample[0])) < time:
            low = middle
        else:
            high = middle
    return low


def _sample(video: PacketSource, place: int) -> tuple[int, int] | None:
    """Return the byte and decoding stamp of the first stamped packet from a place on."""
    video.container.seek(place, unsupported_byte_offset=True)
    return next(((p.pos, p.dts) for p in video.demux() if p.pos is not None and p.dts is not None), None)


def _jumps(video: PacketSource, earlier: int, later: int) -> bool:
    return not -0.5 / video.rate < (later - earlier) * video.tick < MAX_GAP


def _scan(video: PacketSource) -> Splices:
    """Return splices that make each part start where the part before it ends, from all packets."""
    video.container.seek(0, unsupported_byte_offset=True)
    splices: Splices = []
    shift, decoded, end = 0, None, 0
    for packet in video.demux():
        length = video.ticks(packet)
        if packet.dts is None:
            end += length
            continue
        shown = packet.dts + length * video.decoder.reorder_depth if packet.pts is None else packet.pts
        if decoded is not None and packet.pos is not None and _jumps(video, decoded, packet.dts):
            shift += end - shown
            splices.append((packet.pos, shift))
            end = shown
        end = shown + length if decoded is None else max(end, shown + length)
        decoded = packet.dts
    return splices
