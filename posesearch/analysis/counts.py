"""Where in each film a pose occurs, and for how much of the time in which it could have been seen."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.pose.parts import compared_parts
from posesearch.pose.poses import SEEN, Flags
from posesearch.pose.skeleton import LIMBS, OPPOSITE_PART
from posesearch.pose.tracks import Tracks
from posesearch.query.search import effective_options, scope_of, scorer_for
from posesearch.query.spec import NOT_FOR_COUNTS, ClassifierQuery, PoseQuery, Query, SearchOptions


@dataclass(frozen=True)
class Timeline:
    path: Path
    length: float  # of the film, in seconds
    spans: list[tuple[float, float, float, float]]  # each hit's start, end, best time and score, by time
    in_view: float  # seconds in which somebody shows the queried limbs

    def record(self) -> dict[str, Any]:
        """As `query --count --format json` prints it."""
        seconds = sum((end - start for start, end, _, _ in self.spans), 0.0)
        share = round(min(seconds / self.in_view, 1), 4) if self.in_view else None
        return {
            "hits": len(self.spans),
            "seconds": round(seconds, 2),
            "in_view": round(self.in_view, 2),
            "share": share,
            "path": str(self.path),
        }


def timelines(catalog: Catalog, query: Query, options: SearchOptions) -> list[Timeline]:
    """Return a timeline for each file, also for those without a hit."""
    if not isinstance(query, PoseQuery | ClassifierQuery):
        raise Error("only one person's pose can be counted; search for that, or look at the moments")
    options.refuse(NOT_FOR_COUNTS, "counting")
    scope = scope_of(catalog, query, effective_options(query, options))
    scorer = scorer_for(catalog, query, scope)
    shown = (
        query.person.pose if isinstance(query, PoseQuery) else query.classifier.training_set.positives.poses
    )
    parts = compared_parts(shown, scope.options.parts)
    files = catalog.files.all() if scope.files is None else list(catalog.files.by_id(scope.files).values())
    min_score = query.threshold if options.min_score is None else options.min_score
    needed = parts >= parts.max() / 2
    needed &= LIMBS if (needed & LIMBS).any() else True
    spans: dict[int, list[Any]] = {file.id: [] for file in files}
    in_view: Counter[int] = Counter()
    for tracks in scope.batches(scorer.needs_pixels):
        matches = scorer.rank(tracks)
        in_view.update(_seconds_in_view(tracks, needed))
        for file, *span in matches[matches["score"] >= min_score][
            ["file", "start", "end", "time", "score"]
        ].tolist():
            spans.setdefault(file, []).append(tuple(span))
    return [Timeline(file.path, file.seconds, sorted(spans[file.id]), in_view[file.id]) for file in files]


def _seconds_in_view(tracks: Tracks, needed: Flags) -> dict[int, float]:
    """By file. A frame counts once, however many people it shows; a mirror image's limbs count too."""
    seen = tracks.keys.visibility >= SEEN
    shown = (np.all(seen[:, needed], axis=1) | np.all(seen[:, OPPOSITE_PART[needed]], axis=1))[
        np.rint(tracks.places).astype(int)
    ]
    files, times = tracks.pieces["file"][tracks.piece_of][shown], tracks.times[shown]
    once = np.unique(files + 1j * times, return_index=True)[1]
    ids, owner = np.unique(files[once], return_inverse=True)
    return dict(
        zip(ids.tolist(), np.bincount(owner, (tracks.ends[shown] - times)[once]).tolist(), strict=True)
    )
