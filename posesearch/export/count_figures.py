"""A dot plot of each group's share with its interval, in black on white, one column of a page wide."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import Any
from unicodedata import normalize

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager

from posesearch.errors import Error
from posesearch.export.fonts import fallback_for
from posesearch.export.outputs import PNG_KEY, SEAL
from posesearch.export.records import percent
from posesearch.query.results import printable

MAX_ROWS = 100
WIDTH, ROW_HEIGHT, MARGINS = 6.0, 0.27, 1.0  # inches
LONGEST_LABEL = 34  # letters
STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a title may hold dollar signs
    "pdf.fonttype": 42,  # TrueType, as publishers ask
    "svg.fonttype": "none",  # text stays text, for editing
    "svg.hashsalt": "posesearch",
    "savefig.dpi": 300,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
}

Row = Mapping[str, Any]


def draw_rates(
    path: Path, rows: Sequence[Row], labels: Sequence[str], by: str | None, pictures: bool, methods: Row
) -> None:
    """Write the figure in the format of the path's suffix.

    Args:
        path: A .png, .pdf or .svg file.
        rows: The rows of `Library.counts`.
        labels: Their names.
        by: The heading by which they are grouped, or None if they are single files, without intervals.
        pictures: Whether they count people instead of seconds.
        methods: The count's settings, for the metadata.

    Raises:
        Error: There are no rows, or too many to read.
    """
    if not 0 < len(rows) <= MAX_ROWS:
        raise Error(
            f"a figure shows 1 to {MAX_ROWS} rows, and this count has {len(rows)}; "
            "change --by or --where, or write a .csv"
        )
    names = [
        _shortened(label) + " *" * ("unfinished" in row) for label, row in zip(labels, rows, strict=True)
    ]
    what = "people in view" if pictures else "time in view"
    title, heading = f"“{_shortened(methods['query'])}”: share of {what}", _shortened(by or "")
    notes = fill(" ".join(_notes(rows)), 105)
    # The user's own matplotlibrc is left out, so that the figure is the same everywhere.
    style: dict[Any, Any] = {
        **mpl.rcParamsDefault,
        **STYLE,
        "font.family": _families("".join([*names, title, heading])),
    }
    with mpl.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        height = MARGINS + ROW_HEIGHT * len(rows) + 0.13 * len(notes.splitlines())
        figure = Figure((WIDTH, height), layout="constrained")
        axes = figure.subplots()
        _plot(axes, rows)
        axes.set_yticks(range(len(rows)), names)
        axes.set_xlabel(title)
        axes.annotate(heading, (0, 1), (-4, 2), "axes fraction", "offset points", ha="right", weight="bold")
        if notes:
            figure.supxlabel(notes, x=0.01, ha="left", size=7.5, color="0.3")
        figure.savefig(path, metadata=_metadata(path.suffix.lower(), title, methods))


def _has_interval(row: Row) -> bool:
    return row.get("low") is not None and (row["low"], row["high"]) != (0, 1)


def _plot(axes: Axes, rows: Sequence[Row]) -> None:
    """Draw dots and bars, and the figures in a column to their right."""
    ends = [row["high"] if _has_interval(row) else row["share"] or 0 for row in rows]
    axes.set(xlim=(0, min(1.05 * max(ends), 1) or 0.01), ylim=(len(rows) - 0.5, -0.6))
    for place, row in enumerate(rows):
        if _has_interval(row):
            axes.plot([row["low"], row["high"]], [place] * 2, "-|k", linewidth=1.1, clip_on=False)
        if row["share"] is not None:
            fill_colour = "white" if "low" in row and not _has_interval(row) else "black"
            axes.plot(row["share"], place, "ok", markersize=5.5, markerfacecolor=fill_colour, clip_on=False)
        words = "never in view" if row["share"] is None else percent(row["share"])
        if "films" in row:
            words += f"  (n = {row['films']:,})"
        axes.annotate(
            words, (1, place), (8, 0), axes.get_yaxis_transform(), "offset points", va="center_baseline"
        )
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    axes.tick_params("y", length=0, pad=7)
    axes.grid(axis="x", color="0.88", linewidth=0.6)
    axes.set_axisbelow(True)


def _notes(rows: Sequence[Row]) -> list[str]:
    notes = []
    if any("films" in row for row in rows):
        notes.append("n: films.")
    if any(map(_has_interval, rows)):
        notes.append("Bars: 95% intervals, resampling whole films.")
    if any(row.get("low") is not None and not _has_interval(row) for row in rows):
        notes.append("Open dots: too few films for an interval.")
    if any("unfinished" in row for row in rows):
        notes.append("*\N{NO-BREAK SPACE}Not wholly indexed.")
    return notes


def _shortened(label: str) -> str:
    """Return a label without its middle if it is long, since names differ most at their ends."""
    text, half = normalize("NFC", printable(label)), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def _families(text: str) -> list[str]:
    """Return Matplotlib's own font, and the system's fonts for the letters that it lacks."""
    families = ["DejaVu Sans"]
    for file in dict.fromkeys(filter(None, map(fallback_for, text))):
        fontManager.addfont(file)
        families.append(FontProperties(fname=file).get_name())
    return families


def _metadata(suffix: str, title: str, methods: Row) -> dict[str, Any]:
    line = "; ".join(f"{name} {value}" for name, value in methods.items())
    if suffix == ".png":
        return {"Title": title, "Description": line, PNG_KEY: SEAL}
    if suffix == ".svg":
        return {"Title": title, "Description": line, "Creator": SEAL}
    return {"Title": title, "Subject": line, "Creator": SEAL}
