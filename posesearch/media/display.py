"""Decoded frames turned into what a player shows: progressive, in proportion, upright and in SDR."""

from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from posesearch.media.frames import Image, preview_size, reduced, thumbnail_size, working_size
from posesearch.media.geometry import Geometry, Region
from posesearch.media.hdr import tone_map

_MATRICES = {1: "bt709", 4: "fcc", 5: "bt470bg", 6: "smpte170m", 7: "smpte240m", 9: "bt2020nc"}  # H.273
_LARGEST_SD = (1279, 576)  # players take larger frames for BT.709 unless they say otherwise
_BOTTOM_FIELD_FIRST = (3, 5)  # AVFieldOrder


class StreamHeader(NamedTuple):
    """What a file states of its frames. It is read before decoding, which changes the decoder's values."""

    size: tuple[int, int]
    pixel_aspect: av.AVRational
    overrides_aspect: bool  # whether the container's pixel aspect differs from the codec's, and so wins
    first_field: int  # 0 if the top field of an interlaced frame comes first, else 1

    @classmethod
    def of(cls, stream: av.VideoStream) -> "StreamHeader":
        """Read it from a stream."""
        decoder, aspect = stream.codec_context, stream.sample_aspect_ratio
        first_field = int(decoder.field_order in _BOTTOM_FIELD_FIRST)
        return cls(
            (decoder.width, decoder.height), aspect, aspect != decoder.sample_aspect_ratio, first_field
        )


class Renderer:
    """Shows all frames of a video at one size: frames of another shape get black bars.

    Attributes:
        size: That width and height.
    """

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame, header: StreamHeader) -> None:
        self._header, self._geometry = header, Geometry.of(stream.codec_context, first)
        stored = header.size if all(header.size) else (first.width, first.height)
        self._shape = self._geometry.shown(stored, header.pixel_aspect)[1]
        self.size = self._geometry.turn.size(self._shape)
        self._graphs: dict[tuple[object, ...], Graph] = {}

    def render(self, frame: av.VideoFrame, pixel_aspect: av.AVRational, size: tuple[int, int]) -> Image:
        """Return a frame as an upright RGB image.

        Args:
            frame: The decoded frame.
            pixel_aspect: The shape of its pixels according to the codec.
            size: The image's width and height, in the proportions of `self.size`.
        """
        if self._header.overrides_aspect:
            pixel_aspect = self._header.pixel_aspect
        region, shape = self._geometry.shown((frame.width, frame.height), pixel_aspect)
        width, height = inner = self._geometry.turn.size(size)
        if abs(shape[0] * self._shape[1] / (shape[1] * self._shape[0]) - 1) > 0.01:
            inner = reduced(shape, min(width / shape[0], height / shape[1]))
        if frame.interlaced_frame and 2 * inner[1] > region.height:
            fields = self._scale(frame, region, (inner[0], region.height), by_field=True)
            image = deinterlace(fields, (self._header.first_field + region.top) % 2)
            if inner[1] != region.height:
                image = cv2.resize(image, inner)
        else:
            image = self._scale(frame, region, inner, by_field=False)
        if frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
            image = tone_map(image, is_hlg=frame.color_trc == ColorTrc.ARIB_STD_B67)
        if inner != (width, height):
            left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
            image = np.pad(image, ((top, height - inner[1] - top), (left, width - inner[0] - left), (0, 0)))
        return np.ascontiguousarray(self._geometry.turn.apply(image))

    def _scale(
        self, frame: av.VideoFrame, region: Region, size: tuple[int, int], by_field: bool
    ) -> np.ndarray:
        """Return a region as RGB. A filter graph recycles its buffers: four times as fast as `reformat`."""
        source = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
        if (graph := self._graphs.get(key := (*source, size, by_field))) is None:
            if len(self._graphs) >= 4:
                self._graphs.clear()
            graph = self._graphs[key] = _scaler(frame, region, size, by_field)
        graph.vpush(frame)
        return graph.vpull().to_ndarray()


class VideoFrame:
    """A `Frame` that converts its pixels when they are first asked for."""

    time = 0.0
    decoded = True
    damaged = False

    def __init__(self, renderer: Renderer, frame: av.VideoFrame, pixel_aspect: av.AVRational) -> None:
        self._renderer, self._frame, self._pixel_aspect = renderer, frame, pixel_aspect
        self.size = renderer.size

    @cached_property
    def image(self) -> Image:
        """The frame, at no more than `WORKING_PIXELS`."""
        return self._renderer.render(self._frame, self._pixel_aspect, working_size(self.size))

    @cached_property
    def thumbnail(self) -> Image:
        """The frame at `THUMBNAIL_WIDTH`."""
        return self._renderer.render(self._frame, self._pixel_aspect, thumbnail_size(self.size))

    def preview(self, side: int) -> Image:
        """Return the frame with at most `side` pixels on its longer side."""
        return self._renderer.render(self._frame, self._pixel_aspect, preview_size(self.size, side))


def deinterlace(image: np.ndarray, field: int) -> np.ndarray:
    """Keep one field, and hold each row of the other between its neighbours: combs go, still detail stays."""
    rows = np.array(image)
    above, between, below = rows[field:-2:2], rows[field + 1 : -1 : 2], rows[field + 2 :: 2]
    np.maximum(between, np.minimum(above, below), out=between)
    np.minimum(between, np.maximum(above, below), out=between)
    return rows


def _scaler(frame: av.VideoFrame, region: Region, size: tuple[int, int], by_field: bool) -> Graph:
    """Return a filter graph that turns a region of such frames into RGB of a size."""
    stated = _MATRICES.get(frame.colorspace, "unknown")
    is_hd = frame.width > _LARGEST_SD[0] or frame.height > _LARGEST_SD[1]
    matrix = "bt709" if stated == "unknown" and is_hd and not frame.format.is_rgb else stated
    source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
    filters = [
        ("buffer", f"{source}:colorspace={stated}:range={frame.color_range}"),
        # Left to itself, the scaler refuses some colour tags and takes seconds to set up for others.
        ("setparams", f"colorspace={matrix}:color_primaries=unknown:color_trc=unknown"),
    ]
    if (region.width, region.height) != (frame.width, frame.height):
        filters.append(("crop", f"{region.width}:{region.height}:{region.left}:{region.top}:exact=1"))
    if region.width > 8 * size[0] and not frame.interlaced_frame:
        # Nine samples make a steady thumbnail pixel, at half the cost of averaging all 225 of a 1080p frame.
        filters.append(("scale", f"{3 * size[0]}:{3 * size[1]}:flags=neighbor"))
    method = "area" if size[0] < region.width else "bilinear"
    filters += [("scale", f"{size[0]}:{size[1]}:flags={method}:interl={int(by_field)}"), ("format", "rgb24")]
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(*(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
    return graph
