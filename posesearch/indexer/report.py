"""The progress and outcome of an indexing run."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from posesearch.errors import Error


@dataclass
class Report:
    """What an indexing run has done so far. Progress is counted in bytes, which are known from the start.

    Attributes:
        files: How many were found.
        indexed: Those that this run finished.
        skipped: Those whose content was in the library already.
        failures: A message for each that could not be read, or only in part.
        offline: Files of the library in the named folders that are gone or changed. Their poses are kept.
        seconds: Of video that this run has analysed.
        bytes_due: The size of all files that needed work.
        bytes_done: The part of that which is done, `bytes_resumed` included.
        bytes_resumed: The part that took no time: stored by earlier runs, or passed over.
        current: The file of the latest chunk.
        waiting: Whether another indexer holds the library, so that this run has not begun.
    """

    files: int = 0
    indexed: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    offline: list[Path] = field(default_factory=list)
    seconds: float = 0.0
    bytes_due: float = 0.0
    bytes_done: float = 0.0
    bytes_resumed: float = 0.0
    current: Path | None = None
    waiting: bool = False
    started: float = field(default_factory=time.monotonic, repr=False)

    @property
    def elapsed(self) -> float:
        """Seconds since the run began."""
        return max(time.monotonic() - self.started, 1e-9)

    @property
    def speed(self) -> float:
        """Seconds of video a second."""
        return self.seconds / self.elapsed

    @property
    def share(self) -> float:
        """How much is done, from 0 to 1, with what earlier runs did of the same files."""
        return min(self.bytes_done / self.bytes_due, 1.0) if self.bytes_due else 0.0

    @property
    def seconds_left(self) -> float | None:
        """The time that the rest will take at this run's pace; None before its first chunk."""
        done_now = self.bytes_done - self.bytes_resumed
        return self.elapsed * max(self.bytes_due - self.bytes_done, 0) / done_now if done_now >= 1 else None


class IndexingError(Error):
    """A file that was asked for by name could not be indexed. The others were, as `report` tells."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report
