"""The command that runs the papers' experiments."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posesearch.cli import common
from posesearch.cli.common import emit, remark
from posesearch.cli.indexing import progress_bar
from posesearch.evaluation import EXPERIMENTS, evaluate

if TYPE_CHECKING:
    from posesearch.evaluation.experiments import Results


@click.command("eval", short_help="Measure retrieval or pose estimation on labelled data.")
@click.argument("data", nargs=-1, required=True, type=common.ANY_PATH)
@click.option(
    "--experiment",
    type=click.Choice(list(EXPERIMENTS), case_sensitive=False),
    metavar="NAME",
    help=f"{', '.join(EXPERIMENTS)}. [default: retrieval for a CSV table, else pcp]",
)
@click.option(
    "--estimator",
    "estimators",
    multiple=True,
    type=common.ESTIMATOR,
    help="As for `index`; repeatable for PCP. [default: the library's own, else neural]",
)
@click.option(
    "--descriptor",
    "descriptors",
    multiple=True,
    type=common.DESCRIPTOR,
    help="Measure only this one; repeatable. [default: all]",
)
@common.parts_option
@click.option(
    "--mirror/--no-mirror",
    default=None,
    help="Match mirror images too. [default: on for stills, off for video]",
)
@click.option("--jobs", type=click.IntRange(1), help="Worker processes. [default: one for each core]")
@click.option(
    "--db",
    multiple=True,
    type=common.FILE,
    help="Index into this library and keep it; one for each estimator. [default: a temporary one]",
)
@click.option("-o", "--output", type=common.FILE, help="Draw the curves in a .png, .pdf or .svg file.")
@common.format_option
def evaluate_command(data: tuple[Path, ...], output: Path | None, style: str, **options: Any) -> None:
    """Measure retrieval (mAP) or pose estimation (detection rate, PCP and PCPm).

    For retrieval, DATA is a CSV table of labelled stills (file, label, group, and the neck's x, y and size)
    or of labelled time ranges (file, start, end, label). For estimation it is a Buffy Stickmen folder,
    *_sticks.txt files or COCO keypoints. Your own library is not touched.
    """
    from posesearch.evaluation.experiments import check_plot

    if output:
        check_plot(output)
    with progress_bar() as show:
        results = evaluate(data, progress=show, **options)
    try:
        if output:
            results.plot(output)
            remark(f"Wrote {output}")
    finally:  # the figures may have taken hours
        _print(results, style)


def _print(results: Results, style: str) -> None:
    if style == "json":
        emit(style, results.figures)
    elif style == "csv":
        emit(style, [{"table": title} | row for title, rows in results.tables.items() for row in rows])
    else:
        for number, (title, rows) in enumerate(results.tables.items()):
            click.echo(f"\n{title}" if number else title)
            emit(style, rows)
