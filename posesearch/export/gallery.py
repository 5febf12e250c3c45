"""Hits as HTML with the pictures inside it: a page of its own, or a notebook's output."""

import logging
from datetime import datetime
from html import escape
from pathlib import Path

from posesearch.export.outputs import SEAL
from posesearch.query.cards import STYLE, grid_html
from posesearch.query.results import Hits, printable

log = logging.getLogger(__name__)

MOST_PICTURES = 1000  # about 25 MB; later hits are listed without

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
<style>{PAGE_STYLE}{STYLE}</style>
</head>
<body>
<h1>{_text(hits.title)}</h1>
<dl>{listed}</dl>
{grid_html(hits.cards(MOST_PICTURES))}
</body>
</html>
""",
        "utf-8",
    )
