"""What `query --count` prints and writes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from posesearch.cli.common import counted, emit, remark

if TYPE_CHECKING:
    from posesearch.analysis.groups import Counts

GROUP_COLUMNS = ("group", "films", "hits", "seconds", "in_view", "share", "low", "high")


def print_counts(counts: Counts, style: str) -> None:
    """Print the rows. The table for people also has a total, and remarks say what to beware of."""
    if counts.by is None:
        lines = [_figures(row, counts) | _note(row) | {"path": row["path"]} for row in counts]
        lines.append(_figures(counts.total, counts) | _note({}) | {"path": "total"})
    else:
        rows = zip([*counts.labels, "total"], [*counts, counts.total], strict=True)
        lines = [_group_line(label, row, counts) for label, row in rows]
    if not any(line["note"] for line in lines):
        lines = [{name: cell for name, cell in line.items() if name != "note"} for line in lines]
    emit(style, list(counts), lines, GROUP_COLUMNS if counts.by else ())
    if unfinished := counts.total.get("unfinished"):
        remark(
            f"Indexing of {counted(unfinished, 'file')} is unfinished, and only the indexed part is counted; "
            "`posesearch index` goes on"
        )
    if counts.by and counts.only_pictures and "unit" not in counts.methods:
        remark("The intervals take each picture as a film; if several are from one, tag its title for --unit")
    if len({timeline.file.is_picture for timeline in counts.timelines if timeline.in_view}) > 1:
        remark("Videos and pictures are added up here: a person in a picture counts as one second")


def _figures(row: dict[str, Any], counts: Counts) -> dict[str, Any]:
    from posesearch.export.records import percent

    amount, decimals = ("people", 0) if counts.only_pictures else ("seconds", 1)
    return {
        "hits": row["hits"],
        amount: f"{row['seconds']:.{decimals}f}",
        "in view": f"{row['in_view']:.{decimals}f}",
        "share": "" if row["share"] is None else percent(row["share"]),
    }


def _group_line(label: str, row: dict[str, Any], counts: Counts) -> dict[str, Any]:
    from posesearch.export.records import percent
    from posesearch.query.results import printable

    if row["share"] is None:
        interval = ""
    elif (row["low"], row["high"]) == (0, 1):
        interval = "too few films"
    else:
        interval = f"{percent(row['low'])} to {percent(row['high'])}"
    group = {"group": printable(label), "films": row["films"]}
    return group | _figures(row, counts) | {"95% interval": interval} | _note(row)


def _note(row: dict[str, Any]) -> dict[str, str]:
    unfinished = row.get("unfinished")
    return {"note": "" if not unfinished else "unfinished" if "path" in row else f"{unfinished} unfinished"}
