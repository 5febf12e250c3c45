"""What every experiment is given, and what it gives back."""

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
class Setup:
    """The arguments of `evaluate`. Estimators and libraries pair off in order; either list may be empty."""

    data: list[Path]
    estimators: list[str] = field(default_factory=list)
    dbs: list[Path] = field(default_factory=list)
    descriptors: list[str] = field(default_factory=list)
    parts: str | None = None
    mirror: bool | None = None
    jobs: int | None = None
    progress: Callable[[Report], None] = lambda report: None

    def sources(self) -> list[tuple[Path | None, str | None]]:
        """Each library that is to be measured, and its estimator."""
        if self.dbs and self.estimators and len(self.dbs) != len(self.estimators):
            raise Error("a library holds one estimator's poses; name one library for each estimator, or none")
        return list(zip_longest(self.dbs, self.estimators)) or [(None, None)]

    @contextmanager
    def library(
        self, files: Iterable[Path], source: tuple[Path | None, str | None] | None = None
    ) -> Iterator[Library]:
        """A library that holds these files: the named one, which is kept, or else a temporary one."""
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
class Findings:
    """`figures` is the JSON form, `tables` has the rows under each title, and `draw` fills a figure."""

    figures: dict[str, Any]
    tables: dict[str, list[dict[str, Any]]]
    draw: Callable[[Figure], None] | None = None

    def plot(self, path: str | Path) -> None:
        """Write the picture, in the format that the suffix names."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        if self.draw is None:
            raise Error(f"this experiment draws nothing, so {path} was not written; leave it out")
        with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure(layout="constrained", dpi=120)
            self.draw(figure)
            figure.savefig(check_plot(Path(path)))


def check_plot(path: Path) -> Path:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise Error(f"{path} is no kind of plot; end its name in one of {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise Error(f"{path.parent} is not a folder; make it, or write the plot elsewhere")
    return path
