"""What the commands share: options that are defined once, opening the library, and printing."""

from __future__ import annotations

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from posesearch.errors import Error
from posesearch.refs import Ref, parse_ref, typed_path
from posesearch.registry import Registry

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rich.progress import Progress

    from posesearch.db.ann.progress import BuildProgress
    from posesearch.library import Library


class RefType(click.ParamType):
    """The click type of a REF, FILE[@TIME[-TIME]][#N]."""

    name = "REF"

    def convert(self, value: Any, param: Any, ctx: Any) -> Ref:
        """Parse a REF; a malformed one is a usage error."""
        try:
            return value if isinstance(value, Ref) else parse_ref(value)
        except Error as error:
            raise click.UsageError(str(error)) from None


class RegisteredName(click.ParamType):
    """The click type of an estimator's or a descriptor's name, in any letter case."""

    name = "NAME"

    def __init__(self, registry: str, also: Sequence[str] = ()) -> None:
        self._registry, self._also = registry, also

    def convert(self, value: Any, param: Any, ctx: Any) -> str:
        """Return the name's registered spelling; an unknown name is a usage error."""
        from pkgutil import resolve_name

        registry: Registry = resolve_name(self._registry)
        try:
            return value if value in self._also else registry.spelling(value)
        except Error as error:
            raise click.UsageError(str(error)) from None


class PathType(click.Path):
    """The click type of a path. An empty one, as from an unset shell variable, is refused."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Path:
        """Check a path as `click.Path` does, and return it as a `Path`."""
        return Path(os.fsdecode(super().convert(typed_path(value), param, ctx)))


def output_name(name: str) -> str:
    """Return the value of `-o` as it was typed, since a final slash names a folder. It may not be empty."""
    typed_path(name)
    return name


REF = RefType()
ESTIMATOR = RegisteredName("posesearch.estimators:ESTIMATORS")
DESCRIPTOR = RegisteredName("posesearch.pose.descriptors:DESCRIPTORS")
FILE = PathType(dir_okay=False)
ANY_PATH = PathType(readable=False)

db_option = click.option(
    "--db", type=FILE, help="The library. [default: POSESEARCH_DB, else in your data folder]"
)
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    show_default=True,
)
estimator_option = click.option(
    "--estimator",
    type=ESTIMATOR,
    help="neural, rtmpose, pictorial, poselet, or a folder with an estimator.toml. "
    "[default: the library's own, else neural]",
)
where_option = click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    help="Only films with this fact from `tag`, as in 'year>=1990'; repeatable.",
)
descriptor_option = click.option(
    "--descriptor", type=DESCRIPTOR, help="limbs, A, B, C or hog. [default: limbs]"
)
parts_option = click.option(
    "--parts",
    type=click.Choice(["upper", "full", "arms", "legs", "left-arm", "right-arm"], case_sensitive=False),
    help="What to compare; sides are the body's own. [default: what is visible]",
)


def _import_sqlite_utils() -> None:
    """Import sqlite-utils without pandas, which it would load if installed, at a cost of 0.2 s."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]  # makes importing it fail
        try:
            import sqlite_utils  # noqa: F401
        finally:
            del sys.modules["pandas"]


class BuildBar:
    """An `on_build` callback for `Library` that draws a progress bar on stderr."""

    _bar: Progress

    def __call__(self, progress: BuildProgress) -> None:
        """Start, advance or remove the bar."""
        from rich.console import Console
        from rich.progress import Progress

        if progress.share == 0:
            self._bar = Progress(console=Console(stderr=True), transient=True, refresh_per_second=4)
            self._task = self._bar.add_task(progress.text, total=1)
            self._bar.start()
        self._bar.update(self._task, completed=progress.share)
        if progress.share == 1:
            self._bar.stop()


def open_library(db: Path | None, estimator: str | None = None, create: bool = False) -> Library:
    """Open a command's library, with imports and garbage collection tuned for a quick start."""
    gc.disable()  # imports make no garbage, and looking for it among them takes a tenth of a query's time
    _import_sqlite_utils()
    from posesearch.library import Library

    gc.freeze()
    gc.set_threshold(100_000)  # hits are many small objects, and none of them is garbage
    gc.enable()
    return Library(db, estimator, create, on_build=BuildBar() if sys.stderr.isatty() else None)


def emit(
    style: str, value: Any, table: Sequence[dict[str, Any]] | None = None, columns: Sequence[str] = ()
) -> None:
    """Print a record or a list of them. `table` is their form for people; `columns` head an empty CSV."""
    from posesearch.export.records import csv_text, json_text, table_text

    records = [value] if isinstance(value, dict) else value
    if style == "json":
        click.echo(json_text(value), nl=False)
    else:
        click.echo(
            csv_text(records, columns) if style == "csv" else table_text(records if table is None else table),
            nl=False,
        )


def remark(text: str) -> None:
    """Print a message for the user on stderr, which keeps it out of piped results."""
    click.echo(text, err=True)


def counted(count: int, thing: str) -> str:
    """Return a count with its noun, such as "1 file" or "2 files"."""
    return f"{count} {thing}{'' if count == 1 else 's'}"
