"""The command that measures how far a classifier's count can be trusted."""

from pathlib import Path
from typing import Any

import click

from posesearch.cli import common
from posesearch.cli.common import counted, emit, open_library, remark
from posesearch.cli.searching import query
from posesearch.query.spec import AUDIT_SIZE, AUDIT_SIZES

MEANINGS = {
    "precision": ("precision", "of the counted time shows the pose"),
    "recall": ("recall", "of the pose's time is counted"),
    "share": ("corrected share", "of the time in view shows the pose"),
}
# The options of `query` that change a classifier's count.
COUNT_OPTIONS = ("min_score", "mirror", "top_k", "films", "where", "facing", "size", "min_seconds")


@click.command(
    params=[option for option in query.params if option.name in COUNT_OPTIONS],
    short_help="Measure how far a classifier's count can be trusted.",
)
@click.argument("name")
@click.option(
    "-o",
    "--output",
    "outputs",
    type=common.output_name,
    multiple=True,
    metavar="FILE",
    help="Write the sample as a .csv to fill in, or its pictures as .html; repeatable.",
)
@click.option("--table", type=common.FILE, help="Read the answers from a filled-in sample.")
@click.option(
    "--sample",
    type=click.IntRange(AUDIT_SIZES[0], AUDIT_SIZES[-1]),
    default=AUDIT_SIZE,
    show_default=True,
    help="Frames to judge. A larger sample keeps the answers of a smaller one.",
)
@common.db_option
@common.format_option
def audit(
    name: str, outputs: tuple[str, ...], table: Path | None, db: Path | None, style: str, **options: Any
) -> None:
    """Measure the precision, recall and corrected rate of a classifier's count.

    A random sample is drawn, from below the threshold too. Judge it in the page (`posesearch serve`), or
    write it with -o, fill in right, wrong or unsure, and read it with --table. Answers train nothing.
    Give the same options as for the count, each time.
    """
    from posesearch.export import check_output
    from posesearch.export.audit_samples import SUFFIXES, save_sample

    options["films"] = options["films"] or None
    with open_library(db) as library:
        for output in outputs:
            check_output(output, library.stored, SUFFIXES)
        found = library.audit(name, table=table, **options)
        for output in outputs:
            remark(f"Wrote {save_sample(output, found.sample, library.stored)}")
    record = found.record()
    remark(_progress(record))
    if found.unanswered and found.unused:
        remark(
            f"{counted(found.unused, 'earlier answer')} about other frames are kept but not used: the sample "
            "changes when the classifier is trained or marked again, and in part with the films and options"
        )
    if found.unanswered and found.earlier:
        figures = (
            f"{line['']} {line['estimate']} ({line['95% interval']})" for line in _lines(found.earlier)
        )
        remark(f"The audit that was finished on {found.earlier['date']} gave {', '.join(figures)}")
    emit(style, _flat(record) if style == "csv" else record, _lines(record))


def _progress(record: dict[str, Any]) -> str:
    from posesearch.export.records import percent

    unsure = f", {record['unsure']} of them as unsure" if record["unsure"] else ""
    judged = f"{record['judged']} of {record['sample']} frames are judged{unsure}"
    if record["judged"] < record["sample"]:
        judged += "; go on under Rates in `posesearch serve`, or with -o FILE.csv and then --table FILE.csv"
    elif record["share"] is None:
        judged += ", which leaves a range of scores without an answer; judge some again, or raise --sample"
    return f"The count's share is {percent(record['counted_share'])}. {judged}"


def _lines(record: dict[str, Any]) -> list[dict[str, str]]:
    from posesearch.export.records import percent

    return [
        {
            "": title,
            "estimate": percent(estimate["value"]),
            "95% interval": f"{percent(estimate['low'])} to {percent(estimate['high'])}",
            "meaning": meaning,
        }
        for name, (title, meaning) in MEANINGS.items()
        if (estimate := record[name])
    ]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Return the report as one row of plain cells."""
    row = {name: cell for name, cell in record.items() if name not in (*MEANINGS, "methods")}
    for name in MEANINGS:
        estimate = record[name] or {}
        row |= {name: estimate.get("value")} | {f"{name}_{end}": estimate.get(end) for end in ("low", "high")}
    return row | record["methods"]
