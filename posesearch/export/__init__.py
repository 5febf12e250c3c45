"""Hits as files that other tools read. `saving` lists the formats, and `cut` plans films and timelines."""

from posesearch.export.job import ExportOptions
from posesearch.export.saving import (
    PICTURES,
    SUFFIXES,
    Export,
    check_output,
    export_hits,
    save_filters,
    save_hits,
    save_people,
)

__all__ = [
    "PICTURES",
    "SUFFIXES",
    "Export",
    "ExportOptions",
    "check_output",
    "export_hits",
    "save_filters",
    "save_hits",
    "save_people",
]
