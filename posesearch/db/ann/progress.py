"""Telling how far an ANN index is built, where a search has to wait for it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

REPORTED_FROM = 100_000  # key poses; fewer are indexed within about a second

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuildProgress:
    """How far an ANN index is built.

    Attributes:
        name: "motion", or the name of the index's descriptor.
        share: 0 in the first report and 1 in the last, which also comes if building fails.
    """

    name: str
    share: float

    @property
    def text(self) -> str:
        """What the search is waiting for, in a user's words."""
        return f"Building the {self.name} index; later searches will not wait for it"


def log_start(progress: BuildProgress) -> None:
    """Log that building has begun."""
    if progress.share == 0:
        log.info("%s", progress.text)


@contextmanager
def reporting(
    name: str, keys: int, on_build: Callable[[BuildProgress], None]
) -> Iterator[Callable[[int], None]]:
    """Report the indexing of so many key poses. Gives a function to call as they are added."""
    if keys < REPORTED_FROM:
        yield lambda count: None
        return
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        on_build(BuildProgress(name, done / (keys + 1)))  # under 1, as the files are still to be written

    try:
        advance(0)
        yield advance
    finally:
        on_build(BuildProgress(name, 1.0))
