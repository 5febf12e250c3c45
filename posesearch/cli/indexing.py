"""Commands that change or describe what a library holds."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posesearch.cli import common
from posesearch.cli.common import counted, emit, open_library, remark
from posesearch.refs import format_time

if TYPE_CHECKING:
    from posesearch.indexer.report import Report


@contextmanager
def progress_bar() -> Iterator[Callable[[Report], None]]:
    """Give a `progress` callback for `Library.index` that, on a terminal, draws a bar with the time left."""
    if not sys.stderr.isatty():
        yield lambda report: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[speed]}"),
        progress.TextColumn("{task.fields[left]}"),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Starting", total=None, speed="", left="")

        def show(report: Report) -> None:
            if report.waiting:
                return
            done = len(report.indexed) + len(report.skipped) + len(report.failures)
            current = report.current.name[:32] if report.current else ""
            name = f"{min(done + 1, report.files)}/{report.files} {current}"
            pictures = f"{len(report.indexed) / report.elapsed:.1f} files/s" if report.indexed else ""
            speed = f"{report.speed:.1f}x real time" if report.seconds else pictures
            left = "" if report.seconds_left is None else f"{format_time(round(report.seconds_left))} left"
            bar.update(task, description=name, completed=report.share, total=1, speed=speed, left=left)

        yield show


@click.command()
@click.argument("paths", nargs=-1, type=common.ANY_PATH)
@click.option(
    "--keypoints",
    type=common.ANY_PATH,
    metavar="FILE",
    help="Take another program's poses: COCO keypoints of pictures, or for one video COCO keypoints with "
    "frame numbers, MMPose's results or a folder of OpenPose's JSON.",
)
@click.option("--exhaustive", is_flag=True, help="Estimate poses in every frame, not only in key frames.")
@click.option(
    "--descriptors",
    default="limbs",
    metavar="NAMES",
    show_default=True,
    help="Build these descriptors' ANN indexes now, not at their first query: names with commas, or all.",
)
@click.option("--jobs", type=click.IntRange(1), help="Worker processes. [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on a dask cluster, as in tcp://HOST:8786.")
@common.estimator_option
@common.db_option
@common.format_option
@click.pass_context
def index(
    context: click.Context,
    paths: tuple[Path, ...],
    keypoints: Path | None,
    exhaustive: bool,
    descriptors: str,
    jobs: int | None,
    scheduler: str | None,
    estimator: str | None,
    db: Path | None,
    style: str,
) -> None:
    """Add videos, pictures and folders to the library.

    Files that are in it already are skipped, and an interrupted run goes on where it stopped.
    """
    from posesearch.estimators import is_folder
    from posesearch.indexer.report import IndexingError

    if keypoints and (len(paths) > 1 or estimator):
        raise click.UsageError(
            "--keypoints gives the poses of pictures or of one video; name no more, and no estimator."
        )
    may_have_moved = estimator and is_folder(estimator)
    if not (paths or keypoints or may_have_moved) and descriptors == "limbs":
        raise click.UsageError("Name the videos, pictures or folders to index.")
    names = [name if name == "all" else common.DESCRIPTOR(name.strip()) for name in descriptors.split(",")]
    with open_library(db, estimator, create=True) as library:
        try:
            with progress_bar() as show:
                report = library.index(paths, exhaustive, names, jobs, scheduler, show, keypoints)
        except IndexingError as error:
            report = error.report
        outcome = {
            "indexed": len(report.indexed),
            "skipped": len(report.skipped),
            "failed": len(report.failures),
        }
        if paths and not report.files:
            remark("Found no video or picture there; name a file itself if its suffix is unusual")
        if report.seconds:
            remark(f"Indexed {format_time(round(report.seconds))} of video at {report.speed:.1f}x real time")
        if report.skipped:
            remark(f"Skipped {counted(len(report.skipped), 'file')} already in the library")
        emit(style, outcome | library.store.counts())
    context.exit(1 if report.failures else 0)


@click.command()
@click.option("--files", is_flag=True, help="List each file instead, and why it is offline or damaged.")
@common.db_option
@common.format_option
def info(files: bool, db: Path | None, style: str) -> None:
    """Show what the library holds."""
    with open_library(db) as library:
        if files:
            emit(style, [file.record() for file in library.files()])
            return
        facts = library.info()
    if style == "table":
        facts["classifiers"] = ", ".join(facts["classifiers"]) or "none"
        click.echo("\n".join(f"{name:<13}{value}" for name, value in facts.items()))
    else:
        emit(style, facts)


@click.command()
@click.argument("paths", nargs=-1, type=common.ANY_PATH)
@click.option("--offline", is_flag=True, help="Forget only offline files: all, or those under the paths.")
@click.option("--classifier", "classifiers", multiple=True, metavar="NAME", help="Remove this classifier.")
@common.db_option
@common.format_option
def remove(
    paths: tuple[Path, ...], offline: bool, classifiers: tuple[str, ...], db: Path | None, style: str
) -> None:
    """Forget files, or everything under folders. Nothing on disk is deleted.

    A file's poses stay while the library knows a copy of it elsewhere.
    """
    if not (paths or offline or classifiers):
        raise click.UsageError("Name the files or folders to forget, --offline, or a --classifier.")
    with open_library(db) as library:
        library.catalog.file_ids(paths)  # one wrong name must leave everything as it is
        with library.store.writing():
            for name in classifiers:
                library.remove_classifier(name)
        removed = library.remove(paths, offline) if paths or offline else []
    emit(style, [{"removed": str(name)} for name in (*removed, *classifiers)])
