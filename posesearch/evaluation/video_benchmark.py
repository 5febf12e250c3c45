"""The benchmark on labelled time ranges (Eichner et al. 2012, section 9.5): every shot that has a track."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from posesearch.db.files import File
from posesearch.db.tracks import StoredTracks
from posesearch.evaluation.benchmark import Benchmark, Fold, Query, Sample, Task, evenly_spaced
from posesearch.evaluation.labels import Label, pose_names
from posesearch.library import Library
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Floats
from posesearch.pose.tracks import PIECE_FIELDS
from posesearch.refs import format_time

QUERIES = 7  # for each pose, as in the paper
TRAINING_SHARE = 0.4  # the paper trains on the first two of five episodes
MAX_OVERRUN = 1.0  # seconds by which a range may overrun a cut without labelling the next shot


@dataclass(frozen=True)
class LabelledRange:
    """A labelled time range of a stored file, with the person who is found at its middle."""

    label: Label
    file: int
    start: float
    end: float
    person: Person | None

    def covers(self, files: np.ndarray, starts: Floats, ends: Floats) -> Flags:
        """Return flags for the stretches of files that count as labelled by this range.

        They hold half of the range, lie half within it, or share more than `MAX_OVERRUN` with it.
        """
        common = np.minimum(ends, self.end) - np.maximum(starts, self.start)
        shorter = np.minimum(ends - starts, self.end - self.start)
        return (files == self.file) & (common >= np.minimum(shorter / 2, MAX_OVERRUN))


def video_benchmark(library: Library, labels: list[Label]) -> Benchmark:
    """Build the benchmark whose items are the shots of indexed videos.

    Raises:
        Error: A row lies past its file's end, or a file is on both sides of the split.
    """
    files = {label.path: file for label in labels if (file := library.stored(label.path))}
    ids = sorted({file.id for file in files.values()})
    pieces = np.concatenate(
        [np.zeros(0, PIECE_FIELDS), *(t.pieces for t in StoredTracks(library.store).batches(ids))]
    )
    tracks = pieces[np.unique(pieces["track"], return_index=True)[1]]
    _, firsts, shot_of = np.unique(tracks["shot"], return_index=True, return_inverse=True)
    ranges = [_range(library, label, files[label.path]) for label in labels]
    groups = {span.file: span.label.group for span in ranges if span.label.group}
    training = [files[path].id for path in _training_files(labels)]
    tasks = {
        pose: _task(library, pose, ranges, tracks, tracks[firsts], groups, training)
        for pose in pose_names(labels)
    }
    found = float(np.mean([bool(span.person) for span in ranges if any(map(span.label.shows, tasks))]))
    return Benchmark(True, ids, np.column_stack([tracks["track"], shot_of]), tasks, found)


def _range(library: Library, label: Label, file: File) -> LabelledRange:
    start, end = (0.0, file.seconds) if label.start is None or label.end is None else (label.start, label.end)
    if max(start, label.query or 0) >= file.seconds:
        length = f"only {format_time(file.seconds)} long" if file.rate else "a picture among videos"
        raise label.row.error(f"{label.path.name} is {length}; correct the row")
    end = min(max(end, start + TIME_TOLERANCE), file.seconds)
    return LabelledRange(label, file.id, start, end, _person(library, label, (start + end) / 2))


def _person(library: Library, label: Label, time: float) -> Person | None:
    return next(iter(label.meant(library.people(label.path, time))), None)


def _training_files(labels: list[Label]) -> list[Path]:
    """Return the files that the table marks for training, or else those of its first groups."""
    if not any(label.split for label in labels):
        groups = list(dict.fromkeys(label.group or label.path for label in labels))
        first = groups[: round(TRAINING_SHARE * len(groups))]
        return [label.path for label in labels if (label.group or label.path) in first]
    training = {label.path for label in labels if label.split == "train"}
    for label in labels:
        if label.split == "test" and label.path in training:
            raise label.row.error(f"another row trains on {label.path.name}; give a whole file one split")
    return list(training)


def _task(
    library: Library,
    pose: str,
    ranges: list[LabelledRange],
    tracks: np.ndarray,
    shots: np.ndarray,
    groups: dict[int, str],
    training: list[int],
) -> Task:
    """Build one pose's task. `tracks` and `shots` hold one row of `PIECE_FIELDS` for each track and shot."""

    def labelled(spans: list[LabelledRange], pieces: np.ndarray) -> Flags:
        bounds = pieces["file"], pieces["shot_start"], pieces["shot_end"]
        return np.any([np.zeros(len(pieces), bool), *(span.covers(*bounds) for span in spans)], 0)

    sure = [span for span in ranges if span.label.shows(pose)]
    unsure = [span for span in ranges if span.label.may_show(pose)]
    right, train = labelled(sure, shots), np.isin(shots["file"], training)
    query_ranges = [span for span in sure if span.label.query is not None]
    query_ranges = query_ranges or [sure[number] for number in evenly_spaced(len(sure), QUERIES)]
    queries = []
    for span in query_ranges:
        person = span.person if span.label.query is None else _person(library, span.label, span.label.query)
        own_group = [file for file, group in groups.items() if group == groups.get(span.file)]
        queries.append(Query(person, ~np.isin(shots["file"], own_group)))
    from_training = [number for number, span in enumerate(query_ranges) if span.file in training]
    examples = [span for span in sure if span.file in training]
    positives = [Sample(span.person, span.start, span.end) for span in examples if span.person]
    usable = np.isin(tracks["file"], training) & ~labelled(sure + unsure, tracks)
    fold = Fold(~train, from_training, positives, negative_tracks=tracks["track"][usable])
    return Task(right, right | ~labelled(unsure, shots), queries, [fold] if examples else [])
