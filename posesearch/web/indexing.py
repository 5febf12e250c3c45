"""The queue of paths that the page adds. They are indexed one after another, while other threads search."""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from posesearch.errors import Error
from posesearch.indexer.report import IndexingError, Report
from posesearch.library import Library

log = logging.getLogger(__name__)

MAX_FAILURES = 200  # that the page lists for one path


class Stopped(Exception):
    """Raised from the progress callback to end a run."""


@dataclass
class Job:
    """A path that was added. It outlasts a restart while it is unfinished or has failures."""

    path: str
    estimator: str | None = None
    is_finished: bool = False
    failures: list[str] = field(default_factory=list)


class IndexingQueue:
    """Any thread may add to it; `run` does the work.

    Args:
        library: The library's file.
        journal: The JSON file in which jobs are remembered.
    """

    def __init__(self, library: Path, journal: Path) -> None:
        self._library, self._journal, self._lock = library, journal, threading.Condition()
        self._queue: list[Job] = []  # the first is being indexed
        self._reports: list[Report] = []  # one for each job since the queue was last empty
        self._is_stopping = self._is_closed = False
        self._jobs: dict[str, Job] = {}
        with suppress(OSError, ValueError):
            jobs = TypeAdapter(list[Job]).validate_python(json.loads(journal.read_bytes()))
            self._jobs = {job.path: job for job in jobs}

    @property
    def is_running(self) -> bool:
        """Whether a path is being indexed."""
        return bool(self._queue)

    def add(self, path: Path, estimator: str | None = None) -> None:
        """Queue a folder or a file, unless it is queued already. This replaces its earlier failures."""
        with self._lock:
            if str(path) in (job.path for job in self._queue[self._is_stopping :]):
                return
            self._jobs[str(path)] = job = Job(str(path), estimator)
            self._queue.append(job)
            if len(self._queue) == 1:
                self._reports, self._is_stopping = [Report()], False
                self._lock.notify()
            self._save()

    def stop(self) -> None:
        """Empty the queue. The running job ends with its next chunk, or at once if it is waiting."""
        with self._lock:
            self._is_stopping = bool(self._queue)
            del self._queue[1:]

    def resume(self) -> None:
        """Queue the unfinished jobs again."""
        with self._lock:
            for job in [job for job in self._jobs.values() if not job.is_finished]:
                self.add(Path(job.path), job.estimator)

    def dismiss(self) -> None:
        """Forget every job that is not in the queue."""
        with self._lock:
            self._jobs = {job.path: job for job in self._queue}
            self._reports = self._reports[-1:] if self._queue else []
            self._save()

    def close(self) -> None:
        """Stop, and make `run` return."""
        with self._lock:
            self._is_stopping = self._is_closed = True
            self._lock.notify()

    def run(self) -> None:
        """Index whatever is added, until `close`."""
        while not self._is_closed:
            with self._lock:
                if not self._queue:
                    self._lock.wait(0.5)  # on Windows, Ctrl+C does not end an endless wait
                    continue
                job = self._queue[0]
            try:
                self._index(job)
            finally:  # also on Ctrl+C
                with self._lock:
                    job.failures = self._reports[-1].failures[:MAX_FAILURES]
                    del self._queue[0]
                    if self._queue:
                        self._reports.append(Report())
                        self._is_stopping = False
                    self._save()

    def _index(self, job: Job) -> None:
        from loky import cpu_count

        try:
            with Library(self._library, job.estimator) as library:
                # Never one job, which would run the networks in this process and hold up the page.
                report = library.index(job.path, jobs=max(cpu_count(), 2), progress=self._on_progress)
            if not report.files:
                report.failures.append(f"{job.path} holds no videos or pictures; choose another folder")
            self._reports[-1] = report
        except Stopped:
            return
        except IndexingError as error:
            self._reports[-1] = error.report
        except Exception as error:  # the run as a whole failed, as when the models cannot be fetched
            log.error("%s", error, exc_info=not isinstance(error, Error | OSError))
            self._reports[-1].failures.append(str(error))
            return
        job.is_finished = True

    def _on_progress(self, report: Report) -> None:
        self._reports[-1] = report
        if self._is_stopping:
            raise Stopped

    def _save(self) -> None:
        kept = [asdict(job) for job in self._jobs.values() if job.failures or not job.is_finished]
        with suppress(OSError):  # a read-only library's folder
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            self._journal.write_text(json.dumps(kept))

    def record(self) -> dict[str, Any] | None:
        """Return the progress and the failures for the page, or None if there is nothing to tell.

        The counts cover every path since the queue was last empty; the share and time left, the present one.
        """
        with self._lock:
            reports, queue, jobs = list(self._reports), list(self._queue), list(self._jobs.values())
        if not reports and not jobs:
            return None
        report = reports[-1] if reports else Report()
        failures = [text for job in jobs for text in job.failures] + (report.failures if queue else [])
        return {
            "queue": [job.path for job in queue],
            "unfinished": [job.path for job in jobs if not job.is_finished],
            "is_stopping": self._is_stopping,
            "is_waiting": report.waiting,
            "has_run": bool(reports),
            "files": sum(each.files for each in reports),
            "indexed": sum(len(each.indexed) for each in reports),
            "skipped": sum(len(each.skipped) for each in reports),
            "failed": sum(len(each.failures) for each in reports),
            "offline": sum(len(each.offline) for each in reports),
            "failures": list(dict.fromkeys(failures))[:MAX_FAILURES],
            "current": report.current and report.current.name,
            "share": report.share,
            "speed": report.speed if queue else None,
            "seconds_left": report.seconds_left if queue else None,
        }
