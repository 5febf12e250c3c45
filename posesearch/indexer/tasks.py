"""What workers do: identify a file, and analyse a chunk of it. Damage counts only if it is seen twice."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from posesearch import media
from posesearch.errors import Error
from posesearch.estimators import fingerprint

if TYPE_CHECKING:
    from posesearch.indexer.chunks import Chunk

Result = TypeVar("Result")

MAX_READINGS = 3
END_SLACK = 1.0  # seconds by which a healthy video's last frame may end before its stated length


def identify(path: Path) -> tuple[media.MediaInfo, str]:
    """Return a file's outline and its digest."""
    return _confirmed(path, lambda: media.probe_and_hash(path), lambda found: found[0].damage)


def analyse(
    path: Path,
    estimator: str,
    weights: str,
    start: float,
    end: float,
    seconds: float,
    rate: float,
    exhaustive: bool,
) -> "Chunk":
    """Return `chunks.analyse` of a file that is `seconds` long, with the `weights` that the library has.

    Raises:
        Error: The file cannot be read, or this machine's estimator has other weights.
    """
    from posesearch.indexer.chunks import analyse_on_one_core

    def fault(chunk: "Chunk") -> tuple[float | None, float] | None:
        reached = chunk.shots[-1].end if chunk.shots else start
        is_short = reached < min(end, seconds) - END_SLACK
        return (chunk.damaged_at, reached) if is_short or chunk.damaged_at is not None else None

    if fingerprint(estimator).weights != weights:
        raise Error(f"a worker's {estimator} has other weights than the library's; give all workers the same")
    return _confirmed(path, lambda: analyse_on_one_core(path, estimator, start, end, rate, exhaustive), fault)


def _confirmed(path: Path, read: Callable[[], Result], fault: Callable[[Result], object]) -> Result:
    """Return a reading that has no fault, or the same fault as the reading before.

    A failing drive or cable can deliver wrong bytes without an error. Real damage repeats.
    """
    before = None
    for _ in range(MAX_READINGS):
        result = read()
        if (found := fault(result)) in (None, before):
            return result
        before = found
    raise Error(f"{path} reads differently each time; check its drive and index it again")
