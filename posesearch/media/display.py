"""Decoded frames turned into what a player shows: progressive, in proportion, upright and in SDR."""

from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorTrc

from posesearch.media.frames import Image, reduced, thumbnail_size, working_size
from posesearch.media.hdr import tone_map

_MATRICES = {1: "bt709", 4: "fcc", 5: "bt470bg", 6: "smpte170m", 7: "smpte240m", 9: "bt2020nc"}  # H.273
_BOTTOM_FIELD_FIRST = (3, 5)  # AVFieldOrder


class Turn(NamedTuple):
    """One of the eight orientations: swap the axes or not, then mirror each or not."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Turn":
        """From the display matrix, by which x' = a x + c y and y' = b x + d y."""
        # Side data keeps its frame in a reference cycle, so this is asked once a video, not once a frame.
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.swap else size

    def apply(self, image: np.ndarray) -> np.ndarray:
        if self.swap:
            image = cv2.transpose(image)
        if self.mirror_x or self.mirror_y:
            image = cv2.flip(image, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return image


class Screen:
    """Shows all frames of a video at one size: frames of another shape get black bars."""

    def __init__(self, stream: av.VideoStream) -> None:
        decoder = stream.codec_context
        self._stated_aspect = stream.sample_aspect_ratio
        self._container_decides = self._stated_aspect != decoder.sample_aspect_ratio
        self._stored_size = _stretched((decoder.width, decoder.height), self._stated_aspect)
        self._first_field = int(decoder.field_order in _BOTTOM_FIELD_FIRST)
        self._turn: Turn | None = None
        self._graphs: dict[tuple[object, ...], Graph] = {}

    def show(self, frame: av.VideoFrame, aspect: av.AVRational) -> "VideoFrame":
        """`aspect` is the shape of a pixel according to the codec."""
        if self._container_decides:
            aspect = self._stated_aspect
        shape = _stretched((frame.width, frame.height), aspect)
        if self._turn is None:
            self._turn = Turn.of(frame)
            if not all(self._stored_size):
                self._stored_size = shape
        return VideoFrame(self, frame, shape, self._turn.size(self._stored_size))

    def render(self, frame: av.VideoFrame, shape: tuple[int, int], size: tuple[int, int]) -> Image:
        """A frame of the proportions `shape` as an upright RGB image of `size`."""
        turn = self._turn or Turn()
        width, height = inner = turn.size(size)
        if abs(shape[0] * self._stored_size[1] / (shape[1] * self._stored_size[0]) - 1) > 0.01:
            inner = reduced(shape, min(width / shape[0], height / shape[1]))
        if frame.interlaced_frame and 2 * inner[1] > frame.height:
            image = deinterlace(self._scale(frame, (inner[0], frame.height), True), self._first_field)
            if inner[1] != frame.height:
                image = cv2.resize(image, inner)
        else:
            image = self._scale(frame, inner, False)
        if frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
            image = tone_map(image, is_hlg=frame.color_trc == ColorTrc.ARIB_STD_B67)
        if inner != (width, height):
            left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
            image = np.pad(image, ((top, height - inner[1] - top), (left, width - inner[0] - left), (0, 0)))
        return np.ascontiguousarray(turn.apply(image))

    def _scale(self, frame: av.VideoFrame, size: tuple[int, int], by_field: bool) -> np.ndarray:
        """A filter graph recycles its buffers, which makes it four times as fast as `reformat` at 1080p."""
        key = (
            frame.width,
            frame.height,
            frame.format.name,
            frame.colorspace,
            frame.color_range,
            size,
            by_field,
        )
        if (graph := self._graphs.get(key)) is None:
            if len(self._graphs) >= 4:
                self._graphs.clear()
            graph = self._graphs[key] = _scaler(frame, size, by_field)
        graph.vpush(frame)
        return graph.vpull().to_ndarray()


class VideoFrame:
    """A `Frame` that converts its pixels when they are first asked for."""

    time = 0.0
    damaged = False

    def __init__(self, screen: Screen, frame: av.VideoFrame, shape: tuple[int, int], size: tuple[int, int]):
        self._screen, self._frame, self._shape, self.size = screen, frame, shape, size

    @cached_property
    def image(self) -> Image:
        return self._screen.render(self._frame, self._shape, working_size(self.size))

    @cached_property
    def thumbnail(self) -> Image:
        return self._screen.render(self._frame, self._shape, thumbnail_size(self.size))


def deinterlace(image: np.ndarray, field: int) -> np.ndarray:
    """Keep one field, and hold each row of the other between its neighbours: combs go, still detail stays."""
    rows = np.array(image)
    above, between, below = rows[field:-2:2], rows[field + 1 : -1 : 2], rows[field + 2 :: 2]
    np.maximum(between, np.minimum(above, below), out=between)
    np.minimum(between, np.maximum(above, below), out=between)
    return rows


def _stretched(size: tuple[int, int], aspect: av.AVRational) -> tuple[int, int]:
    """The size in square pixels. No camera or disc has pixels more than four times as wide as high."""
    width = float(aspect or 1)
    return (max(1, round(size[0] * width)), size[1]) if 1 / 4 <= width <= 4 else size


def _scaler(frame: av.VideoFrame, size: tuple[int, int], by_field: bool) -> Graph:
    matrix, levels = _MATRICES.get(frame.colorspace, "unknown"), frame.color_range
    method = "area" if size[0] < frame.width else "bilinear"
    graph = Graph()
    graph.threads = 1
    source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
    # Nine samples make a steady thumbnail pixel, at half the cost of averaging all 225 of a 1080p frame.
    sampled = f"{3 * size[0]}:{3 * size[1]}:flags=neighbor"
    sampling = (
        [graph.add("scale", sampled)] if frame.width > 8 * size[0] and not frame.interlaced_frame else []
    )
    graph.link_nodes(
        graph.add("buffer", f"{source}:colorspace={matrix}:range={levels}"),
        # Left to itself, the scaler refuses some colour tags and takes seconds to set up for others.
        graph.add("setparams", f"colorspace={matrix}:color_primaries=unknown:color_trc=unknown"),
        *sampling,
        graph.add("scale", f"{size[0]}:{size[1]}:flags={method}:interl={int(by_field)}"),
        graph.add("format", "rgb24"),
        graph.add("buffersink"),
    ).configure()
    return graph
