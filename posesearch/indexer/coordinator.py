"""The one writer: hands out chunks, commits each, and joins shots and tracks across the seams."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from posesearch import media
from posesearch.db.files import File, Files, stamp_of
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.indexer.tracking.cliques import SHORTEST_TRACK, partition
from posesearch.indexer.workers import Task, Workers
from posesearch.pose.poses import Poses
from posesearch.pose.tracks import Shot
from posesearch.refs import format_time

if TYPE_CHECKING:
    from posesearch.indexer.chunks import Chunk

log = logging.getLogger(__name__)


@dataclass
class Report:
    """What an indexing run has done so far. Progress is counted in bytes, which are known from the start."""

    files: int = 0
    indexed: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # their content was in the library already
    failures: list[str] = field(default_factory=list)  # also videos of which only a part could be read
    seconds: float = 0.0  # of video
    bytes_done: float = 0.0
    bytes_due: float = 0.0
    current: Path | None = None
    started: float = field(default_factory=time.monotonic, repr=False)

    @property
    def elapsed(self) -> float:
        return max(time.monotonic() - self.started, 1e-9)

    @property
    def speed(self) -> float:
        """Seconds of video a second."""
        return self.seconds / self.elapsed


class IndexingError(Error):
    """A file that was asked for by name could not be indexed. The others were, as `report` tells."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


@dataclass(frozen=True)
class Job:
    path: Path
    file: File
    start: float
    end: float


@contextmanager
def sole_indexer(store: Store) -> Iterator[None]:
    """A second indexer waits here. The system releases the lock however its holder ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(store.path.with_name(store.path.name + ".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another indexer to finish with %s", store.path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class Coordinator:
    def __init__(
        self, store: Store, estimator: str, exhaustive: bool, progress: Callable[[Report], None]
    ) -> None:
        self._store, self._files, self._tracks = store, Files(store), StoredTracks(store)
        self._estimator, self._exhaustive, self._progress = estimator, exhaustive, progress
        self._sizes: dict[Path, int] = {}
        self._stamps: dict[Path, str] = {}  # taken before reading, so that a growing file is read again
        self.report = Report()
        self.readable: set[Path] = set()  # wholly or in part
        self.failed: dict[Path | None, Error] = {}

    def plan(self, paths: Iterable[Path]) -> list[Path]:
        """The files that need reading: all but those that are unchanged since they were indexed."""
        for path in media.find_media(paths):
            self.report.files += 1
            if isinstance(path, Error):
                self._fail(None, path)
                continue
            try:
                if (file := self._files.at(path)) and self._files.untouched(path) and self._finished(file):
                    self._close(path, file, self.report.skipped)
                else:
                    self._stamps[path], self._sizes[path] = stamp_of(path), path.stat().st_size
            except OSError as error:
                self._fail(path, Error(f"{path} cannot be read: {error.strerror}"))
        self.report.bytes_due = sum(self._sizes.values())
        return list(self._sizes)

    def run(self, workers: Workers) -> None:
        self._progress(self.report)
        for job, chunk in workers.in_order(self._jobs(workers)):
            if job.path in self.failed:
                continue
            if isinstance(chunk, Error):
                self._fail(job.path, chunk)
                if self._files.by_id([job.file.id])[job.file.id].resume_at == 0:
                    self._files.forget([job.path])
            else:
                self._commit(job, chunk)
            self._progress(self.report)

    def _finished(self, file: File) -> bool:
        return file.resume_at is None and (file.exhaustive or not self._exhaustive or not file.rate)

    def _jobs(self, workers: Workers) -> Iterator[tuple[Job, Task]]:
        begun: set[int] = set()
        for path, found in workers.in_order(
            (path, ("posesearch.indexer.identity:inspect", path)) for path in self._sizes
        ):
            if isinstance(found, Error):
                self._fail(path, found)
                continue
            survey, digest = found
            file = self._files.place(path, self._stamps[path], digest, survey, self._exhaustive)
            if file.id in begun or self._finished(file):
                self.report.bytes_due -= self._sizes[path]
                self._close(path, file, self.report.skipped)
                continue
            begun.add(file.id)
            if self._exhaustive and not file.exhaustive:
                file = self._files.restart(file, exhaustive=True)
            resume_at = file.resume_at or 0.0
            for start, end in pairwise(
                [resume_at, *(seam for seam in survey.seams if seam > resume_at), inf]
            ):
                function = "posesearch.indexer.chunks:analyse_on_one_core"
                yield (
                    Job(path, file, start, end),
                    (function, path, self._estimator, start, end, file.rate, bool(file.exhaustive)),
                )

    def _commit(self, job: Job, chunk: "Chunk") -> None:
        file = job.file
        with self._store.writing():
            open_shot = self._files.by_id([file.id])[file.id].open_shot
            for shot in chunk.shots:
                tracks = self._continued(file, shot) if open_shot else []
                number = self._tracks.add_shot(file.id, shot, open_shot, tracks)
                if file.rate:
                    may_go_on = chunk.goes_on and shot is chunk.shots[-1]
                    self._tracks.drop_shorter(
                        number, SHORTEST_TRACK - media.TIME_TOLERANCE, shot.end if may_go_on else inf
                    )
                open_shot = None
            damage = (
                None
                if chunk.damaged_at is None
                else f"some frames from {format_time(chunk.damaged_at)} on are broken"
            )
            self._tracks.advance(
                file.id, None if job.end == inf else job.end, number if chunk.goes_on else None, damage
            )
        seconds = min(job.end, file.seconds) - job.start
        self.report.seconds += seconds
        self.report.bytes_done += self._sizes[job.path] * (seconds / file.seconds if file.seconds else 1)
        self.report.current = job.path
        if job.end == inf:
            self._close(job.path, self._files.by_id([file.id])[file.id], self.report.indexed)

    def _continued(self, file: File, shot: Shot) -> list[int | None]:
        """For each piece of a chunk's first shot, the stored track that it continues, if any."""
        seam = np.array([shot.start - media.TIME_TOLERANCE])
        before = self._tracks.load(self._tracks.during(np.array([file.id]), seam, seam)[:, 1])
        rows = [n for n, piece in enumerate(shot.pieces) if piece.start == shot.start]
        last = before.keys[np.cumsum(before.pieces["keys"]) - 1]
        first = Poses.join([shot.pieces[n].keys[:1] for n in rows])
        tracks: list[int | None] = [None] * len(shot.pieces)
        for earlier, later in (pair for pair in partition([last.busts, first.busts]) if len(pair) == 2):
            tracks[rows[later - len(last)]] = int(before.pieces["track"][earlier])
        return tracks

    def _close(self, path: Path, file: File, outcome: list[Path]) -> None:
        self.readable.add(path)
        if file.damage:
            self._fail(path, Error(f"{path} is indexed only in part: {file.damage}"))
        else:
            outcome.append(path)

    def _fail(self, path: Path | None, error: Error) -> None:
        self.failed[path] = error
        self.report.failures.append(str(error))
        log.error("%s", error)
