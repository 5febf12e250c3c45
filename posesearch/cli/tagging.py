"""The command that gives films their facts."""

from pathlib import Path

import click

from posesearch.cli import common
from posesearch.cli.common import counted, emit, open_library, remark
from posesearch.errors import Error


@click.command(short_help="Give films facts from a spreadsheet.")
@click.argument("table", metavar="[FILMS.csv]", type=common.FILE, required=False)
@common.db_option
@common.format_option
def tag(table: Path | None, db: Path | None, style: str) -> None:
    """Give films facts from a spreadsheet, for `query --where` and `--by`.

    The table has a column `file`, with each film's path, name or folder, and any others, such as year.
    Without a table, the films are listed with their facts; --format csv gives a table to fill in.
    """
    with open_library(db) as library:
        if table is None:
            facts = library.tags()
            emit(style, facts, [{name: cell or "" for name, cell in row.items()} for row in facts], ["file"])
            return
        report = library.tag(table)
        untagged = library.info()["files"] - len(report.tagged)
    for line in report.unmatched:
        remark(f"{table}, {line}")
    if not report.tagged:
        raise Error(f"no row of {table} names a film of the library; `posesearch tag` lists them")
    if untagged:
        remark(f"The table has no row for {counted(untagged, 'file')} of the library")
    counts = {"tagged": len(report.tagged), "unmatched": len(report.unmatched)}
    emit(style, report.record(), [counts | {"columns": ", ".join(report.columns)}])
