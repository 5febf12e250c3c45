"""Where in each film a pose occurs, and for how much of the time in which it could have been seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.db.files import File
from posesearch.errors import Error
from posesearch.pose.descriptors import DEFAULT
from posesearch.pose.poses import Flags, Floats
from posesearch.pose.tracks import Tracks
from posesearch.query.array_lookups import by_group, rows_of
from posesearch.query.engine import Scope, in_parallel
from posesearch.query.poses.frame_scores import FrameScorer
from posesearch.query.poses.search import PoseScorer
from posesearch.query.ranking import rank
from posesearch.query.ranking.track_linking import chains
from posesearch.query.search import checked_coverage, effective_options, frame_scorer, framing_of, scope_of
from posesearch.query.spec import NOT_FOR_COUNTS, ClassifierQuery, PoseQuery, Query, SearchOptions


@dataclass(frozen=True)
class Timeline:
    """One file's hits. Seconds are added up over people, and a person in a picture counts as one second.

    Attributes:
        file: The film or picture.
        spans: Each hit's start, end, best time and score, in order of time. Those of two people may overlap.
        seconds: For how long people hold the pose.
        in_view: For how long people show the limbs that are compared, the hits included.
    """

    file: File
    spans: list[tuple[float, float, float, float]]
    seconds: float
    in_view: float

    @property
    def path(self) -> Path:
        """The file's path."""
        return self.file.path

    @property
    def length(self) -> float:
        """The film's length in seconds; 0 for a picture."""
        return self.file.seconds

    @property
    def finished(self) -> bool:
        """Whether indexing has reached the file's end. If not, the figures cover only the indexed part."""
        return self.file.resume_at is None

    @property
    def share(self) -> float | None:
        """`seconds` as a share of `in_view`, or None if the limbs are never in view."""
        return self.seconds / self.in_view if self.in_view else None

    def record(self) -> dict[str, Any]:
        """Return the figures as `query --count --format json` prints them."""
        return {
            "hits": len(self.spans),
            "seconds": round(self.seconds, 2),
            "in_view": round(self.in_view, 2),
            "share": None if self.share is None else round(self.share, 4),
            "path": str(self.path),
        } | ({} if self.finished else {"unfinished": True})


@dataclass(frozen=True)
class CountedFrames:
    """The inputs to a count, for each of the F frames of some tracks.

    Attributes:
        tracks: Some whole shots.
        matches: The `MATCH` records of their hits.
        score: (F,) from 0 to 1, without regard to verdicts.
        counted: (F,) whether the frame is part of a hit.
        in_view: (F,) whether it shows the limbs that are compared, or is counted.
        amount: (F,) its `Tracks.seconds`.
    """

    tracks: Tracks
    matches: np.ndarray
    score: Floats
    counted: Flags
    in_view: Flags
    amount: Floats


def counted_frames(catalog: Catalog, query: Query, options: SearchOptions) -> Iterator[CountedFrames]:
    """Yield every frame that a count looks at, a few shots at a time."""
    scope, scorer, min_score = _prepared(catalog, query, options)
    for tracks in scope.batches(scorer.descriptor.needs_pixels):
        yield _count(tracks, scorer, min_score)


def timelines(catalog: Catalog, query: Query, options: SearchOptions) -> list[Timeline]:
    """Return a timeline for each file, also for those without a hit."""
    scope, scorer, min_score = _prepared(catalog, query, options)
    files = catalog.files.all() if scope.files is None else list(catalog.files.by_id(scope.files).values())
    spans: dict[int, list[Any]] = defaultdict(list)
    seconds: Counter[int] = Counter()
    in_view: Counter[int] = Counter()
    # In a large library only the shots that may hold a hit are read. The ANN index knows the rest's seconds.
    search = PoseScorer(catalog.store, scope, catalog.ann_index(scope.options.descriptor or DEFAULT), scorer)
    selection, read = search.prunable(min_score), [np.zeros(0, int)]
    batches = (
        scope.batches(search.needs_pixels) if selection is None else search.reaching(selection, min_score)
    )
    for frames in in_parallel(lambda tracks: _count(tracks, scorer, min_score), batches):
        tracks = frames.tracks
        read.append(tracks.pieces["id"])
        ids, owner = np.unique(tracks.pieces["file"], return_inverse=True)
        for totals, chosen in ((seconds, frames.counted), (in_view, frames.in_view)):
            sums = np.bincount(owner[tracks.piece_of], frames.amount * chosen)
            totals.update(dict(zip(ids.tolist(), sums.tolist(), strict=True)))
        for file, *span in frames.matches[["file", "start", "end", "time", "score"]].tolist():
            spans[file].append(tuple(span))
    if selection is not None:
        in_view.update(selection.seconds_by_file(scorer.in_view, np.concatenate(read)))
    return [
        Timeline(file, sorted(spans[file.id]), float(seconds[file.id]), float(in_view[file.id]))
        for file in files
    ]


def _prepared(catalog: Catalog, query: Query, options: SearchOptions) -> tuple[Scope, FrameScorer, float]:
    if not isinstance(query, PoseQuery | ClassifierQuery):
        raise Error("only one person's pose can be counted; search for that, or look at the moments")
    options.refuse(NOT_FOR_COUNTS, "counting")
    options = effective_options(query, options)
    min_score = query.threshold if options.min_score is None else options.min_score
    scope, framing = scope_of(catalog, query, options), framing_of(catalog, query, options)
    checked_coverage(catalog, query, options)
    return scope, frame_scorer(catalog, query, options, framing), min_score


def _count(tracks: Tracks, scorer: FrameScorer, min_score: float) -> CountedFrames:
    scores = scorer(tracks)
    matches = rank(tracks, scores, scorer.options, everybody=True)
    matches = matches[matches["score"] >= min_score]
    counted = _within(tracks, matches)
    in_view = counted if scores.in_view is None else counted | scores.in_view
    return CountedFrames(tracks, matches, scores.unit(scores.raw), counted, in_view, tracks.seconds)


def _within(tracks: Tracks, matches: np.ndarray) -> Flags:
    """Return whether each frame shows the person of a match, during that match."""
    chain = chains(tracks)
    own = chain[rows_of(matches["piece"], tracks.pieces["id"])]
    frames = by_group(chain[tracks.piece_of], tracks.times)
    started = np.searchsorted(np.sort(by_group(own, matches["start"])), frames, "right")
    ends = np.maximum(matches["end"], matches["start"] + 1e-6)  # a picture's hit has no length
    return started > np.searchsorted(np.sort(by_group(own, ends)), frames, "right")
