"""Search results as a grid of cards in HTML, with the pictures inside it: for notebooks and galleries."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from posesearch.pose.thumbnails import SIZE, Portrait, encoded, thumbnails

BATCH = 100  # thumbnails in memory at a time

STYLE = """
.posesearch { display: grid; grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); gap: 14px;
  font: 14px/1.45 system-ui, sans-serif; color: #ecedf0 }
.posesearch figure { margin: 0; background: #202228; border-radius: 8px; overflow: hidden }
.posesearch .query { outline: 2px solid #ffd60a }
.posesearch img { display: block; width: 100%; height: auto; margin: 0 }
.posesearch figcaption { padding: 8px 10px; overflow-wrap: anywhere; text-align: left }
.posesearch b { color: #ffd60a; margin-right: 4px }
.posesearch data { float: right; font-weight: 600; margin-left: 8px }
.posesearch small { display: block; color: #a3a8b4; font-size: 13px }
.posesearch samp { display: block; margin-top: 4px; color: #a3a8b4; font-size: 11px; user-select: all }
"""


@dataclass(frozen=True)
class Card:
    """A picture with its caption: a hit, or the query, which has no score.

    Attributes:
        portrait: What the picture shows, or None for a caption alone.
        label: A hit's rank, or "Query".
        name: The film's name, or the search's title.
        refs: The REFs that name its people.
        notes: Such as the time range and "mirrored".
    """

    portrait: Portrait | None
    label: str
    name: str
    refs: Sequence[str]
    notes: Sequence[str] = ()
    score: float | None = None


def grid_html(cards: Sequence[Card], stickmen: bool = True) -> str:
    """Return cards as one element, which `STYLE` lays out. Without `stickmen`, the frames are left clean."""
    portraits = [card.portrait for card in cards if card.portrait]
    jpegs = (
        encoded(image)
        for first in range(0, len(portraits), BATCH)
        for image in thumbnails(portraits[first : first + BATCH], stickmen=stickmen)
    )
    figures = (_figure(card, next(jpegs) if card.portrait else None) for card in cards)
    return f'<div class="posesearch">\n{"".join(figures)}</div>'


def _figure(card: Card, jpeg: bytes | None) -> str:
    picture = score = ""
    if jpeg:
        source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        picture = f'<img width="{SIZE[0]}" height="{SIZE[1]}" alt="The pose" src="{source}">'
    if card.score is not None:
        score = f'<data value="{card.score:.4f}">{card.score:.3f}</data>'
    refs = "".join(f"<samp>{escape(ref)}</samp>" for ref in card.refs)
    return (
        f'<figure class="{"hit" if score else "query"}">{picture}<figcaption>{score}<b>{card.label}</b> '
        f"{escape(card.name)}<small>{escape(' · '.join(card.notes))}</small>{refs}</figcaption></figure>\n"
    )
