"""Hits as HTML with the pictures inside it: a gallery that needs no other file."""

from datetime import datetime
from html import escape
from pathlib import Path

from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.query.results import printable
from posesearch.query.results.cards import STYLE, grid_html

MAX_PICTURES = 1000  # about 25 MB; later hits are listed without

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


def write_gallery(path: Path, job: ExportJob) -> None:
    """Write the search's settings, its query and a card for each hit."""
    hits = job.hits
    if len(hits) > MAX_PICTURES:
        job.remark(f"The gallery lists all {len(hits)} hits, with pictures of the first {MAX_PICTURES}")
    facts = {"hits": len(hits), **job.methods, "made": f"{datetime.now():%Y-%m-%d %H:%M}"}
    listed = "".join(
        f"<div><dt>{_text(name)}</dt><dd>{_text(fact)}</dd></div>" for name, fact in facts.items()
    )
    body = f"<dl>{listed}</dl>\n{grid_html(hits.cards(MAX_PICTURES), job.options.stickmen)}"
    path.write_text(page_html(hits.title, body), "utf-8")


def page_html(title: str, body: str) -> str:
    """Return a whole page with a heading, around a body that is HTML already."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="{SEAL}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{_text(title)} · posesearch</title>
<style>{PAGE_STYLE}{STYLE}</style>
</head>
<body>
<h1>{_text(title)}</h1>
{body}
</body>
</html>
"""
