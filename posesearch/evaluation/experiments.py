"""The options that every experiment takes, and the results that it returns."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posesearch.db.catalog import KEYPOINTS
from posesearch.errors import Error
from posesearch.library import Library
from posesearch.refs import is_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from posesearch.indexer.coordinator import Report

PLOT_SUFFIXES = (".png", ".pdf", ".svg", ".jpg")


@dataclass(frozen=True)
class ExperimentOptions:
    """The arguments of `evaluate`. Estimators and libraries pair off; either list may be empty."""

    data: list[Path]
    estimators: list[str] = field(default_factory=list)
    dbs: list[Path] = field(default_factory=list)
    descriptors: list[str] = field(default_factory=list)
    parts: str | None = None
    mirror: bool | None = None
    jobs: int | None = None
    progress: Callable[[Report], None] = lambda report: None

    def sources(self) -> list[tuple[Path | None, str | None]]:
        """Return the path and the estimator of each library that is to be measured.

        Raises:
            Error: There are not as many libraries as estimators.
        """
        if self.dbs and self.estimators and len(self.dbs) != len(self.estimators):
            raise Error("a library holds one estimator's poses; name one library for each estimator, or none")
        return list(zip_longest(self.dbs, self.estimators)) or [(None, None)]

    @contextmanager
    def library(
        self, files: Iterable[Path], source: tuple[Path | None, str | None] | None = None
    ) -> Iterator[Library]:
        """Open a library, and index those of the files that it lacks.

        Args:
            files: The pictures or videos that it must hold.
            source: One of `sources`; by default the only one. Without a path the library is temporary.

        Raises:
            Error: There are several sources and none is given, or a file is missing or cannot be indexed.
        """
        if source is None and len(self.sources()) > 1:
            raise Error("this experiment measures one estimator at a time; run it once for each")
        (db, estimator), files = source or self.sources()[0], list(files)
        with (
            tempfile.TemporaryDirectory() as folder,
            Library(db or Path(folder, "eval.db"), estimator) as library,
        ):
            missing = [file for file in files if not library.stored(file, until=float("inf"))]
            if library.estimator == KEYPOINTS:
                if len(missing) == len(files):
                    raise Error(f"{db} holds keypoints of other pictures than {files[0]}; import theirs")
            elif absent := [file for file in missing if not is_file(file)]:
                raise Error(
                    f"{absent[0]} does not exist; put it there, or take it out of {self.data[0].name}"
                )
            elif missing:
                report = library.index(missing, descriptors=(), jobs=self.jobs, progress=self.progress)
                if not all(map(library.stored, missing)):
                    raise Error(str(report.failures[0]))
            yield library


@dataclass(frozen=True)
class Results:
    """The results of an experiment.

    Attributes:
        figures: The numbers, as `posesearch eval --format json` prints them.
        tables: The rows under each table's title.
        draw: Fills a Matplotlib figure; None if the experiment has no plot.
    """

    figures: dict[str, Any]
    tables: dict[str, list[dict[str, Any]]]
    draw: Callable[[Figure], None] | None = None

    def plot(self, path: str | Path) -> None:
        """Write the experiment's curves to a file.

        Args:
            path: A .png, .pdf, .svg or .jpg file.

        Raises:
            Error: The experiment has no plot, the suffix is another, or the folder does not exist.
        """
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        if self.draw is None:
            raise Error(f"this experiment draws nothing, so {path} was not written; leave it out")
        with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure(layout="constrained", dpi=120)
            self.draw(figure)
            figure.savefig(check_plot(Path(path)))


def check_plot(path: Path) -> Path:
    """Return the path if a plot can be written to it.

    Raises:
        Error: Its suffix is not that of a plot, or its folder does not exist.
    """
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise Error(f"{path} is no kind of plot; end its name in one of {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise Error(f"{path.parent} is not a folder; make it, or write the plot elsewhere")
    return path
