"""Which part of a decoded frame a player shows, and in what shape: its crop, stereo packing and rotation."""

import struct
from typing import NamedTuple

import av

from posesearch.media.frames import Turn

_SIDE_BY_SIDE, _TOP_AND_BOTTOM = (1, 5), (2,)  # AVStereo3DType
_RIGHT_EYE_FIRST = 1  # AV_STEREO3D_FLAG_INVERT
# 3-D files do not say whether each eye is squeezed into half of an ordinary frame. Two whole views side
# by side are at least 2.67 times as wide as high, and one film at most 2.4; stacked, 1.2 and at least 1.33.
_WIDEST_FILM, _NARROWEST_FILM = 2.5, 1.25


class Region(NamedTuple):
    """A rectangle of a decoded frame, in its pixels."""

    left: int
    top: int
    width: int
    height: int


class Geometry(NamedTuple):
    """How a video's frames are to be shown, as its container and its first frame state it.

    Attributes:
        crop: Pixels to leave out at the top, bottom, left and right, such as a MOV's clean aperture.
        views: How many views a frame holds across and down: (2, 1) for side-by-side 3-D.
        view: Which of them is the left eye's.
        turn: What makes the frame upright.
    """

    crop: tuple[int, ...] = (0, 0, 0, 0)
    views: tuple[int, int] = (1, 1)
    view: int = 0
    turn: Turn = Turn()

    @classmethod
    def of(cls, decoder: av.VideoCodecContext, frame: av.VideoFrame) -> "Geometry":
        """Read it once for a video: asking a frame for its side data puts it in a reference cycle."""
        stated, side_data = decoder.coded_side_data, frame.side_data
        crop = struct.unpack_from("<4I", stated.get("frame_cropping", bytes(16)))
        stereo = stated.get("stereo_3d") or bytes(side_data.get("STEREO3D") or bytes(8))
        packing, flags = struct.unpack_from("=2i", stereo)
        views = (2 if packing in _SIDE_BY_SIDE else 1, 2 if packing in _TOP_AND_BOTTOM else 1)
        matrix = side_data.get("DISPLAYMATRIX")
        return cls(crop, views, flags & _RIGHT_EYE_FIRST, Turn() if matrix is None else _turn(bytes(matrix)))

    def shown(self, size: tuple[int, int], pixel_aspect: av.AVRational) -> tuple[Region, tuple[int, int]]:
        """Return the region of a frame that is shown, and its size in square pixels before it is turned.

        Args:
            size: The decoded frame's width and height.
            pixel_aspect: How many times as wide as high its pixels are; 0 if that is unknown.
        """
        (across, down), (top, bottom, left, right) = self.views, self.crop
        width, height = size[0] - left - right, size[1] - top - bottom
        if width < across or height < down:
            left, top, width, height = 0, 0, max(size[0], across), max(size[1], down)
        eye = width // across, height // down
        region = Region(left + self.view * (across - 1) * eye[0], top + self.view * (down - 1) * eye[1], *eye)

        stretch = float(pixel_aspect or 1)
        if 1 / 4 <= stretch <= 4:  # no camera or disc has other pixels
            width = max(1, round(width * stretch))
        if width / height > _WIDEST_FILM:
            width //= across
        if width / height < _NARROWEST_FILM:
            height //= down
        return region, (width, height)


def _turn(matrix: bytes) -> Turn:
    """Return the turn of a display matrix, by which x' = a x + c y and y' = b x + d y."""
    a, b, _, c, d = struct.unpack_from("=5i", matrix)
    return Turn(True, c < 0, b < 0) if abs(b) > abs(a) else Turn(False, a < 0, d < 0)
