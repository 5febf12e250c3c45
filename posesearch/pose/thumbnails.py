"""Small pictures of people with their stickmen."""

import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain, groupby
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from posesearch import media
from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE, Frame, Image
from posesearch.pose.drawing import draw_stickmen
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Poses
from posesearch.query.results import Hit

SIZE = (320, 240)
GROUND = (32, 34, 40)
MARGIN = 0.3  # torso lengths about a stickman, which take in hair and hands
NEAR = 2.0  # seconds within which decoding on is quicker than seeking again
MOST_THREADS = 4  # each may hold a few full frames


def window(
    poses: Poses, size: tuple[int, int], frame_size: tuple[int, int] | None, whole: bool
) -> tuple[Floats, float]:
    """The corner of the part to show, and the factor that scales it to `size`.

    It keeps within the frame as far as the people fit, and is centred on a side that is too short.
    `whole` takes in unseen limbs too.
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


def portrait(people: Sequence[Person], frame: Frame | None, size: tuple[int, int] = SIZE) -> Image:
    """People of one frame, cropped and with their stickmen; with no frame, on a plain ground."""
    poses = Poses.join([person.pose for person in people])
    imagined = people[0].path is None
    corner, scale = window(poses, size, frame.size if frame else None, whole=imagined)
    image = np.full((size[1], size[0], 3), GROUND, np.uint8)
    if frame:
        _paste(image, frame, corner, scale)
    draw_stickmen(image, poses.transformed(scale, -corner * scale), faint=imagined)
    return image


def _paste(image: Image, frame: Frame, corner: Floats, scale: float) -> None:
    size, detail = image.shape[1::-1], frame.image.shape[1] / frame.size[0]
    inside = np.array([-corner, frame.size - corner]) * scale
    (left, top), (right, bottom) = inside = np.rint(inside).clip(0, size).astype(int)
    (x0, y0), (x1, y1) = np.rint((inside / scale + corner) * detail).clip(0).astype(int)
    crop = frame.image[y0:y1, x0:x1]
    if crop.size and right > left and bottom > top:
        method = cv2.INTER_AREA if scale < detail else cv2.INTER_CUBIC
        image[top:bottom, left:right] = cv2.resize(crop, (right - left, bottom - top), interpolation=method)


def portraits(groups: Sequence[Sequence[Person]], size: tuple[int, int] = SIZE) -> list[Image]:
    """One for each group of people, in order. Frames that are close together are read in one pass."""
    moments = [(people[0].path, people[0].time or 0.0) for people in groups]
    runs: list[list[int]] = []
    order = sorted(range(len(groups)), key=lambda row: (str(moments[row][0]), moments[row][1]))
    for _, rows in groupby(order, key=lambda row: moments[row][0]):
        before = -np.inf
        for row in rows:
            if moments[row][1] - before > NEAR:
                runs.append([])
            runs[-1].append(row)
            before = moments[row][1]

    def draw(run: list[int]) -> list[Image]:
        frames = _frames(moments[run[0]][0], [moments[row][1] for row in run])
        return [portrait(groups[row], frame, size) for row, frame in zip(run, frames, strict=True)]

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
        images = dict(zip(order, chain.from_iterable(threads.map(draw, runs)), strict=True))
    return [images[row] for row in range(len(groups))]


def _frames(path: Path | None, times: list[float]) -> Iterator[Frame | None]:
    """The frames at rising times, or None for each that cannot be read."""
    done = 0
    if path:
        with suppress(Error, OSError), closing(media.read_frames(path, times[0])) as frames:
            showing = next(frames)
            for time in times:
                while showing.time < time - TIME_TOLERANCE and (later := next(frames, None)):
                    showing = later
                done += 1
                yield showing
    yield from [None] * (len(times) - done)


def thumbnail(subject: Hit | Person, size: tuple[int, int] = SIZE) -> Image:
    """A hit's best frame, or a person's, cropped about them. An offline file gives the stickman alone."""
    people = subject.people if isinstance(subject, Hit) else [subject]
    (frame,) = _frames(people[0].path, [people[0].time or 0.0])
    return portrait(people, frame, size)


def encoded(image: Image, format: str = "JPEG") -> bytes:
    """As a JPEG or PNG file. Colour is kept at full resolution, or thin stickmen would smear."""
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, format, quality=82, subsampling=0)
    return buffer.getvalue()


def person_png(person: Person) -> bytes:
    """What a notebook shows for a person."""
    return encoded(thumbnail(person), "PNG")
