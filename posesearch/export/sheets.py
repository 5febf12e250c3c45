"""Pictures to look at: a contact sheet of hits, and a frame with its people numbered."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont, PngImagePlugin

from posesearch import media
from posesearch.export.outputs import PNG_KEY, SEAL
from posesearch.pose.drawing import draw_numbers, draw_stickmen
from posesearch.pose.person import Person, portrait_of
from posesearch.pose.poses import Poses
from posesearch.pose.segmentation import draw_segmentation
from posesearch.pose.thumbnails import BACKGROUND, SIZE, thumbnails
from posesearch.query.results import Hit, Hits, printable
from posesearch.refs import Ref, format_time

log = logging.getLogger(__name__)

MOST_HITS = 300  # which make a sheet 8,000 pixels high
GAP, HEADING, CAPTION = 14, 70, 52  # pixels
PAPER, TEXT, DIM, ACCENT = (18, 19, 23), (236, 237, 240), (150, 155, 167), (255, 214, 10)
LEAST_SIDE = 960  # pixels to which a small frame is enlarged, so that numbers can be read


@cache
def _font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib's copy of DejaVu, which has far more alphabets than Pillow's own font."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / f"DejaVuSans{'-Bold' * bold}.ttf", size)


def _fitted(text: str, font: ImageFont.FreeTypeFont, width: float) -> str:
    """Shortened in the middle, since file names differ most at their ends."""
    shown, kept = text, min(len(text), 400) // 2
    while kept and font.getlength(shown) > width:
        shown, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
    return shown


def _caption(rank: int, hit: Hit) -> tuple[str, str, str, str]:
    notes = [format_time(hit.time)] * bool(hit.end) + hit.notes
    return str(rank), printable(hit.path.name), "  ·  ".join(notes), f"{hit.score:.3f}"


def contact_sheet(hits: Hits) -> PIL.Image.Image:
    """The query, then each hit with its rank, film, time and score."""
    shown = hits[:MOST_HITS]
    count = f"{len(hits)} hit{'s' * (len(hits) != 1)}"
    if len(shown) < len(hits):
        count = f"the first {len(shown)} of {count}"
        log.warning("The sheet shows %s; .html and .csv list them all", count)
    groups = [hits.query] * bool(hits.query) + [hit.people for hit in shown]
    captions = [("Query", hits.title, "", "")] * bool(hits.query)
    captions += [_caption(rank, hit) for rank, hit in enumerate(shown, 1)]
    fewest = int(np.clip(np.sqrt(1.3 * len(groups)), 3, 9))
    columns = min(range(fewest, fewest + 3), key=lambda columns: -len(groups) % columns)
    across, down = SIZE[0] + GAP, SIZE[1] + CAPTION + GAP
    width = GAP + columns * across
    sheet = PIL.Image.new("RGB", (width, HEADING - (-len(groups) // columns) * down), PAPER)
    pen = ImageDraw.Draw(sheet)
    facts = "  ·  ".join([count, *(f"{name} {value}" for name, value in hits.shown_settings().items())])
    for top, text, font, colour in ((12, hits.title, _font(22, True), TEXT), (42, facts, _font(14), DIM)):
        pen.text((GAP, top), _fitted(text, font, width - 2 * GAP), colour, font)
    for place, (image, caption) in enumerate(
        zip(thumbnails([portrait_of(people) for people in groups]), captions, strict=True)
    ):
        left, top = GAP + place % columns * across, HEADING + place // columns * down
        sheet.paste(PIL.Image.fromarray(image), (left, top))
        _write_caption(pen, left, top + SIZE[1], *caption)
    if hits.query:
        pen.rectangle((GAP, HEADING, across - 1, HEADING + down - GAP - 1), outline=ACCENT, width=2)
    return sheet


def _write_caption(
    pen: ImageDraw.ImageDraw, x: int, y: int, rank: str, name: str, notes: str, score: str
) -> None:
    pen.rectangle((x, y, x + SIZE[0] - 1, y + CAPTION - 1), BACKGROUND)
    left, right = x + 10, x + SIZE[0] - 10
    pen.text((left, y + CAPTION / 2), rank, ACCENT, _font(18, True), "lm")
    left += round(_font(18, True).getlength(rank)) + 10
    pen.text((right, y + 37), score, TEXT, _font(14, True), "rm")
    pen.text((left, y + 37), notes, DIM, _font(13), "lm")
    pen.text(
        (left, y + (16 if score else CAPTION / 2)),
        _fitted(name, _font(14), right - left),
        TEXT,
        _font(14),
        "lm",
    )


def numbered_frame(people: Sequence[Person], ref: Ref, draw: str = "stickmen") -> PIL.Image.Image:
    frame = media.read_frame(people[0].footage() if people else ref.path, ref.middle)
    factor = max(1.0, LEAST_SIDE / max(frame.image.shape))
    image = np.asarray(
        cv2.resize(frame.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC), np.uint8
    )
    poses = Poses.join([person.pose for person in people]).transformed(image.shape[1] / frame.size[0])
    numbers = [person.number for person in people]
    if draw == "poselets" and people:
        from posesearch.estimators.poselet.figure import poselet_figure

        return PIL.Image.fromarray(poselet_figure(image, poses, numbers))
    (draw_segmentation if draw == "marginals" else draw_stickmen)(image, poses)
    draw_numbers(image, poses, numbers)
    return PIL.Image.fromarray(image)


def write_picture(path: Path, picture: PIL.Image.Image) -> None:
    """PNG or JPEG by its suffix."""
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text(PNG_KEY, SEAL)
    picture.save(path, pnginfo=metadata, compress_level=3, comment=SEAL, quality=90, subsampling=0)


def write_sheet(path: Path, hits: Hits) -> None:
    write_picture(path, contact_sheet(hits))
