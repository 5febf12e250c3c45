"""The process that writes the library: it hands out chunks, commits each, and joins tracks across them."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from posesearch import media
from posesearch.db.ann.index import cache_folder
from posesearch.db.files import ChangedWhileReading, FileRow, Files
from posesearch.db.store import Store, is_library
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.estimators import fingerprint
from posesearch.indexer.report import Report
from posesearch.indexer.tracking.cliques import SHORTEST_TRACK, partition
from posesearch.indexer.workers import Task, Workers, unreadable
from posesearch.media.content import stamp_of, stamp_or_none
from posesearch.pose.poses import Poses
from posesearch.pose.tracks import Shot
from posesearch.refs import format_time

if TYPE_CHECKING:
    from posesearch.indexer.chunks import Chunk

# Bytes. Larger files are hashed just before their turn, so that decoding finds them in the system's cache.
LARGE_FILE = 100_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One chunk of a file, from `start` up to `end` seconds. It is valid while the path keeps `stamp`."""

    path: Path
    stamp: str
    file: FileRow
    start: float
    end: float


class Coordinator:
    """One indexing run: call `plan`, and then `run` if anything is due. The caller holds the lock.

    Attributes:
        report: What has been done so far; `progress` gets it after each chunk.
        readable: The paths that are in the library now, wholly or in part.
        failed: Why each path failed; under None, the latest folder or file that could not be listed.
    """

    def __init__(
        self, store: Store, estimator: str, exhaustive: bool, progress: Callable[[Report], None]
    ) -> None:
        self._store, self._files, self._tracks = store, Files(store), StoredTracks(store)
        self._estimator, self._exhaustive, self._progress = estimator, exhaustive, progress
        self._sizes: dict[Path, int] = {}  # of the files that are due
        self._shares: dict[Path, float] = {}  # how much of each is stored
        self._retry: set[Path] = set()  # disturbed in this pass, and worth another
        self._is_last_pass = False
        self.report = Report()
        self.readable: set[Path] = set()
        self.failed: dict[Path | None, Error] = {}

    def plan(self, paths: list[Path]) -> list[Path]:
        """Return the files at or under some paths that need reading: those that are new, changed or begun."""
        for path in self._media(paths):
            self.report.files += 1
            if isinstance(path, Error):
                self._fail(None, path)
                continue
            try:
                file = self._files.untouched(path, stamp_of(path))
                if file and self._is_finished(file):
                    self._close(path, file, self.report.skipped)
                    continue
                self._sizes[path] = path.stat().st_size
                self.report.bytes_due += self._sizes[path]
                if file and file.resume_at:
                    self._count(path, file.resume_at / file.seconds, resumed=True)
            except OSError as error:
                self._fail(path, unreadable(path, error))
        return list(self._sizes)

    def _media(self, paths: list[Path]) -> Iterator[Path | Error]:
        """Like `find_media`, without the thumbnails and clips that libraries keep in their cache folders."""
        own, named = cache_folder(self._store).resolve(), set(paths)

        @cache
        def is_cached(folder: Path) -> bool:
            if folder == own or (folder.suffix == ".cache" and is_library(folder.with_suffix(""))):
                return True
            return folder != folder.parent and is_cached(folder.parent)

        for path in media.find_media(paths):
            if isinstance(path, Error) or path in named or not is_cached(path.parent):
                yield path

    def run(self, workers: Workers) -> None:
        """Index what `plan` found. A file that fails is reported, and does not stop the others."""
        self._progress(self.report)
        self._pass(workers, list(self._sizes))
        again, self._retry, self._is_last_pass = sorted(self._retry), set(), True
        self._pass(workers, again)

    def _pass(self, workers: Workers, paths: list[Path]) -> None:
        """Index some files. Of identical ones only the first is read; if it fails, the others wait."""
        duplicates: list[tuple[Path, FileRow]] = []
        for job, chunk in workers.in_order(self._jobs(workers, paths, duplicates)):
            if self._is_given_up(job.path):
                continue
            if (stamp := stamp_or_none(job.path)) and stamp != job.stamp:
                # With its size and date kept, it was probably only given tags or permissions.
                self._changed(job.path, retry=stamp.split()[:2] == job.stamp.split()[:2])
            elif isinstance(chunk, Error) or not stamp:
                lost = Error(
                    f"{job.path} went offline while it was being read; plug it in and index it again"
                )
                self._fail(job.path, chunk if stamp else lost)
                self._forget_if_empty(job.path, job.file)
            else:
                self._commit(job, chunk)
            self._progress(self.report)
        for path, file in duplicates:
            if self._is_finished(file := self._files.fresh(file)):
                self._close(path, file, self.report.skipped)
            elif self._is_last_pass:
                self._fail(path, Error(f"{path} is a copy of a file that could not be indexed"))
                self._forget_if_empty(path, file)
            else:
                self._retry.add(path)

    def _forget_if_empty(self, path: Path, file: FileRow) -> None:
        if self._files.fresh(file).resume_at == 0:
            self._files.forget([(file.id, path)])

    def _is_given_up(self, path: Path) -> bool:
        return path in self.failed or path in self._retry

    def _is_finished(self, file: FileRow) -> bool:
        return file.resume_at is None and (file.exhaustive or not self._exhaustive or file.is_picture)

    def _identified(
        self, workers: Workers, paths: list[Path]
    ) -> Iterator[tuple[Path, str, FileRow, media.MediaInfo]]:
        """Probe and hash each file, record where it lies, and yield its path, stamp, row and outline."""
        function = "posesearch.indexer.tasks:identify"
        tasks = (((path, stamp_or_none(path) or ""), (function, path)) for path in paths)
        for (path, stamp), found in workers.in_order(tasks, lambda label: self._sizes[label[0]] > LARGE_FILE):
            try:
                if not isinstance(found, Error):
                    info, digest = found
                    yield path, stamp, self._files.place(path, stamp, digest, info, self._exhaustive), info
                elif stamp_or_none(path) in (stamp, None):
                    self._fail(path, found)
                else:
                    self._changed(path, retry=True)
            except ChangedWhileReading:
                self._changed(path, retry=True)
            except OSError as error:
                self._fail(path, unreadable(path, error))

    def _jobs(
        self, workers: Workers, paths: list[Path], duplicates: list[tuple[Path, FileRow]]
    ) -> Iterator[tuple[Job, Task]]:
        """Yield the chunks that are still to do. Copies of a file that has begun go into `duplicates`."""
        begun: set[int] = set()
        function, weights = "posesearch.indexer.tasks:analyse", fingerprint(self._estimator).weights
        for path, stamp, file, info in self._identified(workers, paths):
            if file.id in begun or self._is_finished(file):
                self._count(path, 1.0, resumed=True)
                if file.id in begun:
                    duplicates.append((path, file))
                else:
                    self._close(path, file, self.report.skipped)
                self._progress(self.report)
                continue
            begun.add(file.id)
            if self._exhaustive and not file.exhaustive:  # its poses stay until `_commit` has new ones
                file = replace(file, exhaustive=True, resume_at=0.0)
            resume_at = file.resume_at or 0.0
            self._count(path, resume_at / (file.seconds or 1), resumed=True)
            for start, end in pairwise([resume_at, *(seam for seam in info.seams if seam > resume_at), inf]):
                if self._is_given_up(path):
                    break
                chunk = start, end, file.seconds, file.rate, bool(file.exhaustive)
                yield Job(path, stamp, file, start, end), (function, path, self._estimator, weights, *chunk)

    def _commit(self, job: Job, chunk: "Chunk") -> None:
        file, damage = job.file, None
        if chunk.damaged_at is not None:
            damage = f"some frames from {format_time(chunk.damaged_at)} on are broken"
        with self._store.writing():
            if job.start == 0:
                self._files.restart(file)
            open_shot = self._files.fresh(file).open_shot
            for shot in chunk.shots:
                tracks = self._continued(file, shot) if open_shot else []
                number = self._tracks.add_shot(file.id, shot, open_shot, tracks)
                if not file.is_picture:
                    may_go_on = chunk.goes_on and shot is chunk.shots[-1]
                    self._tracks.drop_shorter(
                        number, SHORTEST_TRACK - media.TIME_TOLERANCE, shot.end if may_go_on else inf
                    )
                open_shot = None
            self._tracks.advance(
                file.id, None if job.end == inf else job.end, number if chunk.goes_on else None, damage
            )
        self.report.seconds += min(job.end, file.seconds) - job.start
        self.report.current = job.path
        self._count(job.path, min(job.end / (file.seconds or 1), 1.0))
        if job.end == inf:
            self._close(job.path, self._files.fresh(file), self.report.indexed)

    def _continued(self, file: FileRow, shot: Shot) -> list[int | None]:
        """Return for each piece of a chunk's first shot the stored track that it continues, if any."""
        seam = np.array([shot.start - media.TIME_TOLERANCE])
        before = self._tracks.load(self._tracks.during(np.array([file.id]), seam, seam)[:, 1])
        rows = [n for n, piece in enumerate(shot.pieces) if piece.start == shot.start]
        last = before.keys[np.cumsum(before.pieces["keys"]) - 1]
        first = Poses.join([shot.pieces[n].keys[:1] for n in rows])
        tracks: list[int | None] = [None] * len(shot.pieces)
        for earlier, later in (pair for pair in partition([last.busts, first.busts]) if len(pair) == 2):
            tracks[rows[later - len(last)]] = int(before.pieces["track"][earlier])
        return tracks

    def _count(self, path: Path, share: float, resumed: bool = False) -> None:
        """Count a share of a file as done. What is `resumed` took this run no time."""
        gained = self._sizes.get(path, 0) * (share - self._shares.get(path, 0.0))
        self._shares[path] = share
        self.report.bytes_done += gained
        self.report.bytes_resumed += gained * resumed

    def _close(self, path: Path, file: FileRow, outcome: list[Path]) -> None:
        self.readable.add(path)
        if file.damage:
            self._fail(path, Error(f"{path} is indexed only in part: {file.damage}"))
        else:
            outcome.append(path)

    def _changed(self, path: Path, retry: bool) -> None:
        if retry and not self._is_last_pass:
            self._retry.add(path)
        else:
            self._fail(path, ChangedWhileReading(path))

    def _fail(self, path: Path | None, error: Error) -> None:
        self.failed[path] = error
        self.report.failures.append(str(error))
        if path:
            self._count(path, 1.0, resumed=True)
        log.error("%s", "\n".join([str(error), *getattr(error, "__notes__", ())]))
