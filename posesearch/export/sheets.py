"""Pictures to look at: a contact sheet of hits, and a frame with its people numbered."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, PngImagePlugin

from posesearch import media
from posesearch.export.fonts import Typeface
from posesearch.export.job import ExportJob
from posesearch.export.outputs import PNG_KEY, SEAL
from posesearch.pose.drawing import draw_numbers, draw_stickmen
from posesearch.pose.person import Person, portrait_of
from posesearch.pose.poses import Poses
from posesearch.pose.segmentation import draw_segmentation
from posesearch.pose.thumbnails import BACKGROUND, SIZE, thumbnails
from posesearch.query.results import Hit, printable
from posesearch.refs import Ref, format_time

MAX_HITS = 300  # which make a sheet 8,000 pixels high
GAP, TITLE, LINE, CAPTION = 14, 50, 20, 52  # heights in pixels
PAPER, TEXT, DIM, ACCENT = (18, 19, 23), (236, 237, 240), (150, 155, 167), (255, 214, 10)
MIN_SIDE = 960  # pixels to which a small frame is enlarged, so that numbers can be read
SEPARATOR = "  ·  "


def write_sheet(path: Path, job: ExportJob) -> None:
    """Write a contact sheet, as PNG or JPEG by the suffix."""
    write_picture(path, contact_sheet(job), job.methods_line)


def contact_sheet(job: ExportJob) -> PIL.Image.Image:
    """Return a picture of the search's settings, its query, and each hit with rank, film, time and score."""
    hits, shown = job.hits, job.hits[:MAX_HITS]
    count = f"{len(hits)} hit{'s' * (len(hits) != 1)}"
    if len(shown) < len(hits):
        count = f"the first {len(shown)} of {count}"
        job.remark(f"The sheet shows {count}; .html and .csv list them all")
    groups = [hits.query] * bool(hits.query) + [hit.people for hit in shown]
    captions = [("Query", hits.title, "", "")] * bool(hits.query)
    captions += [_caption(rank, hit) for rank, hit in enumerate(shown, 1)]
    fewest = int(np.clip(np.sqrt(1.3 * len(groups)), 3, 9))
    columns = min(range(fewest, fewest + 3), key=lambda columns: -len(groups) % columns)
    across, down = SIZE[0] + GAP, SIZE[1] + CAPTION + GAP
    room = columns * across - GAP
    facts = [count, *(f"{name} {value}" for name, value in job.methods.items() if name != "query")]
    lines = _wrapped(facts, Typeface(14), room)
    heading, rows = TITLE + LINE * len(lines), -(-len(groups) // columns)
    sheet = PIL.Image.new("RGB", (room + 2 * GAP, heading + rows * down), PAPER)
    pen, title = ImageDraw.Draw(sheet), Typeface(22, bold=True)
    title.draw(pen, GAP, 33, title.shortened(hits.title, room), TEXT)
    for number, line in enumerate(lines):
        Typeface(14).draw(pen, GAP, TITLE + 6 + LINE * number, line, DIM)
    images = thumbnails([portrait_of(people) for people in groups], stickmen=job.options.stickmen)
    for place, (image, caption) in enumerate(zip(images, captions, strict=True)):
        left, top = GAP + place % columns * across, heading + place // columns * down
        sheet.paste(PIL.Image.fromarray(image), (left, top))
        _write_caption(pen, left, top + SIZE[1], *caption)
    if hits.query:
        pen.rectangle((GAP, heading, across - 1, heading + down - GAP - 1), outline=ACCENT, width=2)
    return sheet


def _wrapped(facts: list[str], typeface: Typeface, width: float) -> list[str]:
    """Return facts joined into as few lines as fit a width."""
    lines: list[str] = []
    for fact in facts:
        if lines and typeface.width(longer := lines[-1] + SEPARATOR + fact) <= width:
            lines[-1] = longer
        else:
            lines.append(typeface.shortened(fact, width))
    return lines


def _caption(rank: int, hit: Hit) -> tuple[str, str, str, str]:
    notes = [format_time(hit.time)] * bool(hit.end) + hit.notes
    return str(rank), printable(hit.path.name), SEPARATOR.join(notes), f"{hit.score:.3f}"


def _write_caption(
    pen: ImageDraw.ImageDraw, x: int, y: int, rank: str, name: str, notes: str, score: str
) -> None:
    pen.rectangle((x, y, x + SIZE[0] - 1, y + CAPTION - 1), BACKGROUND)
    large, bold, plain, small = Typeface(18, True), Typeface(14, True), Typeface(14), Typeface(13)
    large.draw(pen, x + 10, y + 32, rank, ACCENT)
    left, right = x + 20 + round(large.width(rank)), x + SIZE[0] - 10
    plain.draw(pen, left, y + (21 if score else 31), plain.shortened(name, right - left), TEXT)
    bold.draw(pen, right - bold.width(score), y + 42, score, TEXT)
    small.draw(pen, left, y + 42, small.shortened(notes, right - left - bold.width(score) - 6), DIM)


def numbered_frame(people: Sequence[Person], ref: Ref, draw: str = "stickmen") -> PIL.Image.Image:
    """Return the frame that a REF names, with some people's numbers and stickmen, marginals or poselets."""
    frame = media.read_frame(people[0].footage() if people else ref.path, ref.middle)
    factor = max(1.0, MIN_SIDE / max(frame.image.shape))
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


def write_picture(path: Path, picture: PIL.Image.Image, description: str = "") -> None:
    """Write a PNG or JPEG, by the suffix, with a seal and a description in its metadata."""
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text(PNG_KEY, SEAL)
    metadata.add_text("Description", description)
    comment = f"{SEAL}; {description}".encode()[:60_000]  # a JPEG's segment holds 64 kB
    picture.save(path, pnginfo=metadata, compress_level=3, comment=comment, quality=90, subsampling=0)
