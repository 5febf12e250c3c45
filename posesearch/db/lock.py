"""The lock that lets one process at a time add or remove files. The system frees it however that ends."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from posesearch.db.store import Store
from posesearch.errors import Error

POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


@contextmanager
def indexing_lock(store: Store, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold a library's lock, after waiting for any other holder.

    Args:
        store: The library.
        waiting: Called four times a second while another holds the lock. An exception from it gives up.

    Raises:
        Error: The library's folder is read-only.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(_lock_path(store))

    def acquired(timeout: float) -> bool:
        try:
            return bool(lock.acquire(timeout))
        except Timeout:
            waiting()
            return False
        except OSError as error:
            raise Error(
                f"{store.path} cannot be changed ({error.strerror}); copy it to a folder where you may write"
            ) from error

    if not acquired(0):
        log.info("Waiting for another indexer to finish with %s", store.path)
        while not acquired(POLL_SECONDS):
            pass
    try:
        yield
    finally:
        lock.release()


def is_locked(store: Store) -> bool:
    """Return whether anybody holds a library's lock at this moment."""
    from filelock import FileLock, Timeout

    try:
        if _lock_path(store).exists():
            with FileLock(_lock_path(store), timeout=0):
                pass
    except OSError as error:  # in a read-only folder, there is no telling
        return isinstance(error, Timeout)
    return False


def _lock_path(store: Store) -> Path:
    return store.path.with_name(store.path.name + ".lock")
