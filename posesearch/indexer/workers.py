"""Where tasks run: in this process, in worker processes, or on a dask cluster."""

import logging
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing import Pipe
from pkgutil import resolve_name
from typing import Any, Self, TypeVar

from posesearch.errors import Error

Label = TypeVar("Label")
Task = tuple[Any, ...]  # "module:function", so that only workers import it; then a file, then other arguments

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
LEAK_GUARD = {"LOKY_MAX_MEMORY_LEAK_SIZE": "8e8"}  # loky would take the networks' 300 MB for a leak
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # 3% faster with glibc; others ignore it
TASKS_AHEAD = 3  # in flight for each worker
MAX_JOBS = 1024  # far beyond any machine's cores; each worker takes 300 MB


def unreadable(path: object, error: OSError) -> Error:
    """Return the message for a file that the system would not read."""
    return Error(f"{path} cannot be read ({error.strerror or error}); check its drive and index it again")


def run(function: str, path: Any, *arguments: Any) -> Any:
    """Return a task's result, or the Error that says why its file gave none, with any traceback as a note."""
    try:
        return resolve_name(function)(path, *arguments)
    except Error as error:
        return error if str(path) in str(error) else Error(f"{path}: {error}")
    except OSError as error:
        return unreadable(path, error)
    except Exception as error:  # one odd file must not end a night's run
        failure = Error(f"{path} could not be indexed: {error!r}; please report this, with the traceback")
        failure.add_note(traceback.format_exc().rstrip())
        return failure


class Workers:
    """Runs tasks in this process. Its subclasses run them elsewhere; all are context managers."""

    count = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def submit(self, task: Task) -> Any:
        """Start a task, and return its future."""
        return None

    def result(self, task: Task, future: Any) -> Any:
        """Wait for a submitted task, and return what `run` gives for it."""
        return run(*task)

    def in_order(
        self, tasks: Iterable[tuple[Label, Task]], is_large: Callable[[Label], bool] = lambda label: False
    ) -> Iterator[tuple[Label, Any]]:
        """Yield each label with its task's result.

        Tasks are drawn only a few ahead, to bound memory, and large ones only one ahead for each worker.
        """
        pending: deque[tuple[Label, Task, Any]] = deque()
        load = 0
        for label, task in tasks:
            pending.append((label, task, self.submit(task)))
            load += TASKS_AHEAD if is_large(label) else 1
            while load >= TASKS_AHEAD * self.count:
                first, task, future = pending.popleft()
                load -= TASKS_AHEAD if is_large(first) else 1
                yield first, self.result(task, future)
        for label, task, future in pending:
            yield label, self.result(task, future)


class Processes(Workers):
    """Fresh interpreters that never import the caller's script, and that end when their parent does."""

    def __init__(self, count: int, imports: Sequence[str] = ()) -> None:
        self.count, self._imports = count, imports
        self._lifeline, self._held = Pipe(duplex=False)
        self._pool = self._start(count)

    def _start(self, count: int) -> Any:
        from loky import ProcessPoolExecutor

        settings = ONE_THREAD | LEAK_GUARD | HUGE_PAGES
        return ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(self._lifeline, self._imports), env=settings
        )

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(kill_workers=True)
        self._lifeline.close()
        self._held.close()

    def submit(self, task: Task) -> Any:
        """Start a task in the pool, which is made anew if a crash has broken it."""
        from loky import BrokenProcessPool

        try:
            return self._pool.submit(run, *task)
        except BrokenProcessPool:
            self._pool = self._start(self.count)
            return self._pool.submit(run, *task)

    def result(self, task: Task, future: Any) -> Any:
        """Wait for a task's result; a task that crashes its worker twice gives an `Error`.

        A crash fails every task in flight, so each is tried again alone, to find the one to blame.
        """
        from loky import BrokenProcessPool

        with suppress(BrokenProcessPool):
            return future.result()
        with suppress(BrokenProcessPool), self._start(1) as alone:
            return alone.submit(run, *task).result()
        return Error(
            f"{task[1]} crashed the worker that read it, twice; it may be damaged, or memory may be short"
        )


def _start_worker(lifeline: Any, imports: Sequence[str]) -> None:
    """Make this worker exit when its parent's end of a pipe closes, and import modules ahead of need."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
    # Importing PySceneDetect runs any ffmpeg program on the path, only to see that it is there: 0.16 s.
    path, os.environ["PATH"] = os.environ.get("PATH", ""), ""
    for module in imports:
        resolve_name(module)
    os.environ["PATH"] = path


class Cluster(Workers):
    """A dask.distributed scheduler's workers, which must see the files under the same paths."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise Error("--scheduler needs dask; install posesearch with the extra [cluster]") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"no dask scheduler answers at {address}; start one, or check the address") from error
        self._address = address
        self.count = max(sum(self._client.nthreads().values()), 2)

    def __exit__(self, *error: object) -> None:
        log = logging.getLogger("distributed.client")
        log.disabled = True  # it prints a traceback when it is closed while it tries to reconnect
        self._client.close()
        log.disabled = False

    def submit(self, task: Task) -> Any:
        """Send a task to the scheduler. Raise `Error` if the connection is lost."""
        if self._client.status != "running":
            raise self._lost()
        return self._client.submit(run, *task, pure=False)

    def result(self, task: Task, future: Any) -> Any:
        """Wait for a task's result. Raise `Error` if the connection is lost."""
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Error(
                f"{task[1]} crashed every worker that read it; it may be damaged, or memory may be short"
            )
        except (CancelledError, OSError) as error:  # a task's own errors come back as results
            raise self._lost() from error

    def _lost(self) -> Error:
        return Error(
            f"the dask scheduler at {self._address} was lost; "
            "start it again and repeat the command, which goes on where it stopped"
        )


def check_jobs(jobs: int | None) -> None:
    """Raise an Error unless `jobs` is None or a number of workers that could be started."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise Error(f"{jobs} jobs cannot be started; ask for 1 to {MAX_JOBS}, or leave it to the default")


def start_workers(jobs: int | None, scheduler: str | None, videos: bool) -> Workers:
    """Start a run's workers.

    Args:
        jobs: How many processes; by default one for each core that this process may use.
        scheduler: The address of a dask scheduler to use instead.
        videos: Whether they will analyse videos, and so need the shot detector.

    Raises:
        Error: `jobs` is out of range, or the scheduler does not answer.
    """
    check_jobs(jobs)
    if scheduler:
        return Cluster(scheduler)
    if jobs is None:
        from loky import cpu_count

        jobs = cpu_count()
    return Processes(jobs, ["scenedetect"] if videos else []) if jobs > 1 else Workers()
