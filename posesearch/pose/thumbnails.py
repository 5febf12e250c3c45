"""Small pictures of people, cropped from their frames and drawn with their stickmen."""

import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from posesearch import media
from posesearch.errors import Error
from posesearch.media import Frame, Image
from posesearch.pose.drawing import draw_stickmen
from posesearch.pose.poses import Floats, Poses

SIZE = (320, 240)
BACKGROUND = (32, 34, 40)
MARGIN = 0.3  # torso lengths about a stickman, which take in hair and hands
MAX_THREADS = 4  # each may hold a few full frames


@dataclass(frozen=True)
class Portrait:
    """What one thumbnail shows: one or more people of one frame.

    Attributes:
        poses: The people, in the frame's pixels.
        path: The file from which to read the frame, or None to draw on a plain background.
        time: The frame's time in seconds; 0 in a picture.
        synthetic: Whether the pose comes from no picture, as a named pose does. Its limbs that are not
            compared are then drawn in grey.
    """

    poses: Poses
    path: Path | None = None
    time: float = 0.0
    synthetic: bool = False


def crop_window(
    poses: Poses, size: tuple[int, int], frame_size: tuple[int, int] | None, whole: bool
) -> tuple[Floats, float]:
    """Return the top left corner of the part of a frame to show, and the factor that scales it to `size`.

    The part keeps within the frame as far as the people fit, and is centred on a side that is too short.
    With `whole`, it takes in limbs that are out of view too.
    """
    margin = MARGIN * poses.torso_length.max()
    places = (poses.points[..., :2] if whole else np.hstack([poses.boxes, poses.at("pelvis")])).reshape(-1, 2)
    low, high = places.min(0) - margin, places.max(0) + margin
    if frame_size:
        low, high = low.clip(0, frame_size), high.clip(0, frame_size)
    scale = float(np.min(size / np.maximum(high - low, 8)))
    extent = np.divide(size, scale)
    corner = (low + high - extent) / 2
    if frame_size:
        spare = frame_size - extent
        corner = np.where(spare < 0, spare / 2, corner.clip(0, np.abs(spare)))
    return corner, scale


def thumbnails(
    portraits: Sequence[Portrait], size: tuple[int, int] = SIZE, stickmen: bool = True
) -> list[Image]:
    """Draw a thumbnail for each portrait. Frames that are close together are decoded in one pass.

    Args:
        portraits: What to show.
        size: Each thumbnail's width and height.
        stickmen: Whether to draw stickmen over the frames. Where a frame cannot be read, the stickman
            is all that there is to show, and is always drawn.

    Returns:
        RGB images, in the order of `portraits`.
    """
    order = sorted(range(len(portraits)), key=lambda row: (str(portraits[row].path), portraits[row].time))
    by_file = groupby((portraits[row] for row in order), lambda portrait: portrait.path)
    passes = [near for path, own in by_file for near in _passes(path, list(own))]

    def draw(near: list[Portrait]) -> list[Image]:
        frames = _frames(near[0].path, [portrait.time for portrait in near])
        return [_draw(portrait, frame, size, stickmen) for portrait, frame in zip(near, frames, strict=True)]

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as threads:
        images = dict(zip(order, chain.from_iterable(threads.map(draw, passes)), strict=True))
    return [images[row] for row in range(len(portraits))]


def _passes(path: Path | None, portraits: list[Portrait]) -> list[list[Portrait]]:
    """Split one file's portraits, in rising time, into those that are decoded together."""
    if path:
        with suppress(Error):
            groups, remaining = media.group_times(path, [each.time for each in portraits]), iter(portraits)
            return [list(islice(remaining, len(group))) for group in groups]
    return [portraits]


def _frames(path: Path | None, times: list[float]) -> Iterator[Frame | None]:
    """Yield the frames at rising times, or None for each that cannot be read."""
    done = 0
    if path:
        with suppress(Error, OSError):
            for frame in media.frames_at(path, times):
                done += 1
                yield frame
    yield from [None] * (len(times) - done)


def _draw(portrait: Portrait, frame: Frame | None, size: tuple[int, int], stickmen: bool) -> Image:
    corner, scale = crop_window(portrait.poses, size, frame.size if frame else None, portrait.synthetic)
    image = np.full((size[1], size[0], 3), BACKGROUND, np.uint8)
    if frame:
        _paste(image, frame, corner, scale)
    if stickmen or not frame:
        draw_stickmen(image, portrait.poses.transformed(scale, -corner * scale), faint=portrait.synthetic)
    return image


def _paste(image: Image, frame: Frame, corner: Floats, scale: float) -> None:
    """Fill as much of a thumbnail as the frame covers, from `corner` on and scaled by `scale`."""
    size, detail = image.shape[1::-1], frame.image.shape[1] / frame.size[0]
    inside = np.array([-corner, frame.size - corner]) * scale
    (left, top), (right, bottom) = inside = np.rint(inside).clip(0, size).astype(int)
    (x0, y0), (x1, y1) = np.rint((inside / scale + corner) * detail).clip(0).astype(int)
    crop = frame.image[y0:y1, x0:x1]
    if crop.size and right > left and bottom > top:
        method = cv2.INTER_AREA if scale < detail else cv2.INTER_CUBIC
        image[top:bottom, left:right] = cv2.resize(crop, (right - left, bottom - top), interpolation=method)


def encoded(image: Image, format: str = "JPEG") -> bytes:
    """Return an image as a JPEG or PNG file. Colour keeps its full resolution, or stickmen would smear."""
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, format, quality=82, subsampling=0)
    return buffer.getvalue()
