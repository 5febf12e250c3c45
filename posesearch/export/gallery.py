"""Hits as HTML with the pictures inside it: a page of its own, or a notebook's output."""

import base64
import logging
from datetime import datetime
from html import escape
from pathlib import Path

from posesearch.export.outputs import SEAL
from posesearch.pose.thumbnails import SIZE, encoded, portraits
from posesearch.query.results import Hit, Hits, printable, span

log = logging.getLogger(__name__)

MOST_PICTURES = 1000  # about 25 MB; later hits are listed without
NOTEBOOK_HITS = 24
BATCH = 100  # thumbnails in memory at a time

GRID_STYLE = """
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
PAGE_STYLE = """
body { margin: 0 auto; padding: 24px; max-width: 1500px; background: #121317; color: #ecedf0;
  font: 15px/1.45 system-ui, sans-serif; color-scheme: dark }
h1 { margin: 0; font-size: 26px; overflow-wrap: anywhere }
dl { display: flex; flex-wrap: wrap; gap: 8px 28px; margin: 12px 0 24px; overflow-wrap: anywhere }
dt { color: #a3a8b4; font-size: 12px }
dd { margin: 0 }
"""


def _text(value: object) -> str:
    return escape(printable(value))


def _caption(rank: int, hit: Hit) -> str:
    notes = filter(None, [span(hit), "mirrored" * hit.mirrored, "offline" * hit.offline])
    return (
        f'<data value="{hit.score:.4f}">{hit.score:.3f}</data><b>{rank}</b> {_text(hit.path.name)}'
        f"<small>{' · '.join(notes)}</small><samp>{_text(hit.ref)}</samp>"
    )


def _grid(hits: Hits) -> str:
    groups = [hits.query] * bool(hits.query) + [hit.people for hit in hits[:MOST_PICTURES]]
    pictures = [
        f'<img width="{SIZE[0]}" height="{SIZE[1]}" alt="The pose as a stickman" '
        f'src="data:image/jpeg;base64,{base64.b64encode(encoded(image)).decode()}">'
        for first in range(0, len(groups), BATCH)
        for image in portraits(groups[first : first + BATCH])
    ] + [""] * len(hits[MOST_PICTURES:])
    captions = [("hit", _caption(rank, hit)) for rank, hit in enumerate(hits, 1)]
    if hits.query:
        refs = "".join(f"<samp>{_text(person.ref)}</samp>" for person in hits.query)
        captions.insert(0, ("query", f"<b>Query</b> {_text(hits.title)}{refs}"))
    figures = (
        f'<figure class="{kind}">{picture}<figcaption>{caption}</figcaption></figure>\n'
        for picture, (kind, caption) in zip(pictures, captions, strict=True)
    )
    return f'<div class="posesearch">\n{"".join(figures)}</div>'


def write_gallery(path: Path, hits: Hits) -> None:
    if len(hits) > MOST_PICTURES:
        log.warning("The page lists all %d hits, with pictures of the first %d", len(hits), MOST_PICTURES)
    facts = {"hits": len(hits), **hits.shown_settings(), "made": f"{datetime.now():%Y-%m-%d %H:%M}"}
    listed = "".join(
        f"<div><dt>{_text(name)}</dt><dd>{_text(fact)}</dd></div>" for name, fact in facts.items()
    )
    path.write_text(
        f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="{SEAL}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{_text(hits.title)} · posesearch</title>
<style>{PAGE_STYLE}{GRID_STYLE}</style>
</head>
<body>
<h1>{_text(hits.title)}</h1>
<dl>{listed}</dl>
{_grid(hits)}
</body>
</html>
""",
        "utf-8",
    )


def notebook_html(hits: Hits) -> str:
    """The first hits only, since a notebook shows a result unasked."""
    more = f"<p>The first {NOTEBOOK_HITS} of {len(hits)} hits; take a slice to see others.</p>"
    note = more if len(hits) > NOTEBOOK_HITS else "" if hits else "<p>No hits</p>"
    return f"<style>{GRID_STYLE}</style>{_grid(hits[:NOTEBOOK_HITS])}{note}"
