"""An audit's sample for judging outside the page: a table to fill in, and its pictures.

Neither shows a score or an estimated limb, which would sway the judge.
"""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from posesearch import media
from posesearch.errors import Error
from posesearch.export.gallery import page_html
from posesearch.export.hit_lists import write_records
from posesearch.export.outputs import Indexed, drafting
from posesearch.export.saving import check_output
from posesearch.pose.drawing import OUTLINE, WHITE
from posesearch.pose.person import Person
from posesearch.pose.thumbnails import encoded
from posesearch.query.results import printable
from posesearch.refs import AnyPath

SUFFIXES = (".csv", ".html")
# What is shown about the neck, in torso lengths: left, top, right and bottom. It has room for any pose.
WINDOW = np.array([-2.8, -1.9, 2.8, 3.0])


class Question(Protocol):
    """An item of `Audit.sample`."""

    @property
    def person(self) -> Person:
        """Who is to be judged."""

    @property
    def answer(self) -> str | None:
        """What has been answered, if anything."""


def save_sample(path: AnyPath, sample: Sequence[Question], indexed: Indexed | None = None) -> Path:
    """Write an audit's sample.

    Args:
        path: A .csv table whose column `verdict` is to be filled in, or an .html page of its pictures.
        sample: The `sample` of what `Library.audit` returned.
        indexed: Tells the library's files, which are never replaced: pass `library.stored`.

    Returns:
        The resolved path.

    Raises:
        Error: The path cannot be written, or holds a file of the user's, such as a table with answers.
    """
    place, items = check_output(path, indexed, SUFFIXES), list(enumerate(sample, 1))
    with drafting(place.parent, indexed) as drafts:
        if place.suffix.lower() == ".csv":
            rows = [{"item": item, "verdict": one.answer or "", "ref": one.person.ref} for item, one in items]
            write_records(drafts / place.name, rows)
        else:
            figures = "".join(_figure(item, question.person) for item, question in items)
            body = f'<p>Does the marked person show the pose?</p><div class="posesearch">{figures}</div>'
            (drafts / place.name).write_text(page_html("An audit's sample", body), "utf-8")
    return place


def _figure(item: int, person: Person) -> str:
    try:
        jpeg = base64.b64encode(encoded(clean_frame(person, 420))).decode()
        picture = f'<img alt="Item {item}" src="data:image/jpeg;base64,{jpeg}">'
    except Error as error:
        picture = f"<p>{escape(printable(error))}</p>"
    caption = f"<b>{item}</b><samp>{escape(printable(person.ref))}</samp>"
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>\n"


def clean_frame(person: Person, longer_side: int) -> media.Image:
    """Return the part of a frame around somebody, with only the corners of a box about their head.

    Raises:
        Error: The footage is offline, or cannot be read.
    """
    frame = media.read_frame(path := person.footage(), person.time)
    if person.footage() != path:
        raise Error(f"{path} changed while it was being read; index it again")
    pose = person.pose.transformed(frame.image.shape[1] / frame.size[0])
    neck, torso, size = pose.at("neck")[0], pose.torso_length[0], np.array(frame.image.shape[1::-1])
    window = np.tile(neck, 2) + WINDOW * max(torso, 20)
    low = window[:2].clip(0, size - 1).astype(int)
    high = window[2:].clip(low + 1, size).astype(int)
    scale = longer_side / (high - low).max()
    shown = np.rint((high - low) * scale).clip(1).astype(int).tolist()
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = cv2.resize(frame.image[low[1] : high[1], low[0] : high[0]], shown, interpolation=method)
    head = (pose.at("nose")[0] - low) * scale
    _draw_corners(image, head, max(0.45 * torso * scale, 12))
    return image


def _draw_corners(image: media.Image, centre: np.ndarray, reach: float) -> None:
    size = np.array(image.shape[1::-1])
    corner = np.array([[0.55, 1], [1, 1], [1, 0.55]])
    lines = [centre + reach * corner * (x, y) for x in (-1, 1) for y in (-1, 1)]
    points = [line.clip(3, size - 4).astype(np.int32) for line in lines]
    for colour, width in ((OUTLINE, 4), (WHITE, 2)):
        cv2.polylines(image, points, False, colour, width, cv2.LINE_AA)
