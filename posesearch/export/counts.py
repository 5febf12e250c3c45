"""Counts as a table, or as a figure for a paper."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from posesearch.export.hit_lists import write_records
from posesearch.export.outputs import Indexed, drafting
from posesearch.export.records import json_text
from posesearch.export.saving import check_output
from posesearch.refs import AnyPath

FIGURES = (".png", ".pdf", ".svg")
COUNT_SUFFIXES = (*FIGURES, ".csv", ".json")


class Rates(Protocol):
    """A pose's counts and rates by group of films, as `Library.counts` returns them."""

    by: str | None
    labels: list[str]
    methods: dict[str, Any]

    @property
    def only_pictures(self) -> bool:
        """Whether people are counted instead of seconds."""

    def __iter__(self) -> Iterator[dict[str, Any]]: ...


def save_counts(path: AnyPath, counts: Rates, indexed: Indexed | None = None) -> Path:
    """Write counts in the format that a path's suffix names, together with their `methods`.

    Args:
        path: A figure (.png, .pdf or .svg), which has the methods in its metadata, or a table (.csv or
            .json), which has them in further columns.
        counts: What `Library.counts` returned.
        indexed: Tells the library's files, which are never replaced: pass `library.stored`.

    Returns:
        The resolved path.

    Raises:
        Error: The path cannot be written or holds a file of the user's, or a figure has too many rows.
    """
    place = check_output(path, indexed, COUNT_SUFFIXES)
    with drafting(place.parent, indexed) as drafts:
        draft, rows = drafts / place.name, [row | counts.methods for row in counts]
        if place.suffix.lower() in FIGURES:
            from posesearch.export.count_figures import draw_rates

            draw_rates(draft, list(counts), counts.labels, counts.by, counts.only_pictures, counts.methods)
        elif place.suffix.lower() == ".csv":
            write_records(draft, rows)
        else:
            draft.write_text(json_text(rows), "utf-8")
    return place
