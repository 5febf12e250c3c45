"""Indexing what the page adds, one path after another, while other threads go on searching."""

import logging
import os
import threading
from pathlib import Path
from typing import Any

from posesearch.errors import Error
from posesearch.indexer.report import IndexingError, Report
from posesearch.library import Library

log = logging.getLogger(__name__)

MOST_FAILURES = 200  # that the page lists


class Stopped(Exception):
    pass


class Indexing:
    def __init__(self, library: Path) -> None:
        self._library, self._lock = library, threading.Condition()
        self._waiting: list[Path] = []  # the first is being indexed
        self._reports: list[Report] = []  # one for each path, since the page last found none running
        self._stopping = self._closed = False

    @property
    def is_running(self) -> bool:
        return bool(self._waiting)

    def add(self, path: Path) -> None:
        with self._lock:
            if path in self._waiting and not self._stopping:
                return
            self._waiting.append(path)
            if len(self._waiting) == 1:
                self._reports, self._stopping = [Report()], False
                self._lock.notify()

    def stop(self) -> None:
        """Takes effect when the next chunk is stored. Adding the path again goes on from there."""
        with self._lock:
            self._stopping = bool(self._waiting)
            del self._waiting[1:]

    def close(self) -> None:
        with self._lock:
            self._stopping = self._closed = True
            self._lock.notify()

    def work(self) -> None:
        """Index whatever is added, until this is closed."""
        while not self._closed:
            with self._lock:
                if not self._waiting:
                    self._lock.wait(0.5)  # on Windows, Ctrl+C does not end an endless wait
                    continue
            self._index(self._waiting[0])
            with self._lock:
                del self._waiting[0]
                if self._waiting:
                    self._reports.append(Report())
                    self._stopping = False

    def _index(self, path: Path) -> None:
        from loky import cpu_count

        try:
            with Library(self._library) as library:
                # Never one job, which would run the networks in this process and hold up the page.
                self._reports[-1] = library.index(path, jobs=max(cpu_count(), 2), progress=self._progress)
        except Stopped:
            return
        except IndexingError as error:
            self._reports[-1] = error.report
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, Error | OSError))
            self._reports[-1].failures.append(str(error))
        else:
            if not self._reports[-1].files:
                self._reports[-1].failures.append(
                    f"{path} holds no videos or pictures; choose another folder"
                )

    def _progress(self, report: Report) -> None:
        self._reports[-1] = report
        if self._stopping:
            raise Stopped

    def record(self) -> dict[str, Any] | None:
        """Counts cover every path since the last pause; the share and time left, the present one."""
        with self._lock:
            reports, waiting = list(self._reports), list(self._waiting)
        if not reports:
            return None
        report, failures = reports[-1], [failure for each in reports for failure in each.failures]
        share = report.bytes_done / report.bytes_due if report.bytes_due else 0.0
        return {
            "waiting": [os.fspath(path) for path in waiting],
            "stopping": self._stopping,
            "files": sum(each.files for each in reports),
            "indexed": sum(len(each.indexed) for each in reports),
            "skipped": sum(len(each.skipped) for each in reports),
            "failed": len(failures),
            "failures": failures[:MOST_FAILURES],
            "current": report.current and report.current.name,
            "share": share,
            "speed": report.speed,
            "left": report.elapsed * (1 - share) / share if share else None,
        }
