"""The command that stores verdicts for a classifier."""

from pathlib import Path

import click

from posesearch.cli import common
from posesearch.cli.common import counted, emit, open_library, remark
from posesearch.refs import Ref

PRINTED_COLUMNS = ("verdict", "given_as", "start", "end", "ref")


@click.command(short_help="Say which moments are right or wrong for a classifier.")
@click.argument("name")
@click.option("--right", multiple=True, type=common.REF, help="A moment that shows the pose; repeatable.")
@click.option("--wrong", multiple=True, type=common.REF, help="A moment that does not; repeatable.")
@click.option("--clear", multiple=True, type=common.REF, help="Take back the verdict there; repeatable.")
@click.option("--table", type=common.FILE, help="Read verdicts from a CSV with the columns ref and verdict.")
@click.option(
    "-o",
    "--output",
    type=common.output_name,
    metavar="FILE.csv",
    help="Write all verdicts, for --table in any library.",
)
@common.db_option
@common.format_option
def mark(
    name: str,
    right: tuple[Ref, ...],
    wrong: tuple[Ref, ...],
    clear: tuple[Ref, ...],
    table: Path | None,
    output: str | None,
    db: Path | None,
    style: str,
) -> None:
    """Say which moments are right or wrong for a classifier, and list its verdicts.

    Whatever they score, right moments are then in its searches and counts, and wrong ones are not.
    The verdicts also train it.
    """
    from posesearch.export import check_output

    with open_library(db) as library:
        if output:
            check_output(output, library.stored, (".csv",))
        if right or wrong or clear or table:
            library.mark(name, right, wrong, clear, table)
        records = library.verdicts(name)
        rights = sum(record["verdict"] == "right" for record in records)
        remark(
            f"{name} has {counted(len(records), 'verdict')}: {rights} right and {len(records) - rights} wrong"
        )
        if output:
            remark(f"Wrote {library.save_verdicts(name, output)}")
        elif style != "table" or not (right or wrong or clear or table):
            emit(
                style, records, [{column: record[column] for column in PRINTED_COLUMNS} for record in records]
            )
