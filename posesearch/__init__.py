"""Find every moment in a video collection in which somebody stands a given way."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from posesearch.errors import Error

if TYPE_CHECKING:
    from posesearch.estimation import estimate
    from posesearch.export import save_hits
    from posesearch.export.audit_samples import save_sample
    from posesearch.export.counts import save_counts
    from posesearch.library import Library
    from posesearch.pose.named import load_pose
    from posesearch.pose.person import Person
    from posesearch.query.classifiers.classifier import Classifier
    from posesearch.query.poses.coverage import TooLittleShown
    from posesearch.query.results import Hit, Hits
    from posesearch.query.spec import SearchOptions

__all__ = [
    "Classifier",
    "Error",
    "Hit",
    "Hits",
    "Library",
    "Person",
    "SearchOptions",
    "TooLittleShown",
    "estimate",
    "load_pose",
    "save_counts",
    "save_hits",
    "save_sample",
]

# Imported on first use, so that `posesearch --help` and worker processes load only what they need.
_HOMES = {
    "Library": "library",
    "estimate": "estimation",
    "Hit": "query.results",
    "Hits": "query.results",
    "Classifier": "query.classifiers.classifier",
    "SearchOptions": "query.spec",
    "TooLittleShown": "query.poses.coverage",
    "Person": "pose.person",
    "load_pose": "pose.named",
    "save_hits": "export",
    "save_counts": "export.counts",
    "save_sample": "export.audit_samples",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
