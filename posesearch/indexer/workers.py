"""Where tasks run: in this process, in worker processes, or on a dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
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
AHEAD = 3  # tasks in flight for each worker


def run(function: str, path: Any, *arguments: Any) -> Any:
    """A task's result, or the Error that says why its file gave none."""
    try:
        return resolve_name(function)(path, *arguments)
    except Error as error:
        return error if str(path) in str(error) else Error(f"{path}: {error}")
    except OSError as error:
        return Error(f"{path} cannot be read: {error.strerror}")
    except Exception as error:  # one odd file must not end a night's run
        return Error(f"{path} could not be indexed: {error!r}")


class Workers:
    """This process alone."""

    count = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def submit(self, task: Task) -> Any:
        return None

    def result(self, task: Task, future: Any) -> Any:
        return run(*task)

    def in_order(self, tasks: Iterable[tuple[Label, Task]]) -> Iterator[tuple[Label, Any]]:
        """Each label with its task's result. Tasks are drawn only a few ahead, which bounds memory."""
        flying: deque[tuple[Label, Task, Any]] = deque()
        for label, task in tasks:
            flying.append((label, task, self.submit(task)))
            if len(flying) >= AHEAD * self.count:
                yield flying[0][0], self.result(*flying.popleft()[1:])
        for label, task, future in flying:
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
            count, initializer=_begin, initargs=(self._lifeline, self._imports), env=settings
        )

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(kill_workers=True)
        self._lifeline.close()
        self._held.close()

    def submit(self, task: Task) -> Any:
        from loky import BrokenProcessPool

        try:
            return self._pool.submit(run, *task)
        except BrokenProcessPool:
            self._pool = self._start(self.count)
            return self._pool.submit(run, *task)

    def result(self, task: Task, future: Any) -> Any:
        """A crash fails every task in flight, so each is tried again alone, to find the one to blame."""
        from loky import BrokenProcessPool

        with suppress(BrokenProcessPool):
            return future.result()
        with suppress(BrokenProcessPool), self._start(1) as alone:
            return alone.submit(run, *task).result()
        return Error(
            f"{task[1]} crashed the worker that read it, twice; it may be damaged, or memory may be short"
        )


def _begin(lifeline: Any, imports: Sequence[str]) -> None:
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
        self.count = max(sum(self._client.nthreads().values()), 2)

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def submit(self, task: Task) -> Any:
        return self._client.submit(run, *task, pure=False)

    def result(self, task: Task, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Error(
                f"{task[1]} crashed every worker that read it; it may be damaged, or memory may be short"
            )


def start_workers(jobs: int | None, scheduler: str | None, videos: bool) -> Workers:
    """`jobs` is by default the number of cores that this process may use."""
    if scheduler:
        return Cluster(scheduler)
    if jobs is None:
        from loky import cpu_count

        jobs = cpu_count()
    if jobs < 1:
        raise Error(f"{jobs} jobs can do no work; ask for 1 or more")
    return Processes(jobs, ["scenedetect"] if videos else []) if jobs > 1 else Workers()
