"""Training examples from a table of labelled moments."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from posesearch.errors import Error
from posesearch.labels import LabelledMoment, read_moments
from posesearch.library import Library
from posesearch.moments import PoseSequence
from posesearch.refs import Ref

log = logging.getLogger(__name__)


def read_examples(library: Library, path: Path, name: str) -> tuple[list[PoseSequence], list[PoseSequence]]:
    """Read the examples and the counterexamples of a pose from a table.

    A row is an example if its label is empty, a yes or the pose's name, and is left out if that has a
    question mark. Any other label makes a counterexample; those that are no plain no are logged.

    Args:
        library: Finds the people whom the rows mean.
        path: The table.
        name: The name of the pose.

    Raises:
        Error: The table is faulty, or a row's person cannot be found.
    """
    examples: dict[bool, list[PoseSequence]] = {True: [], False: []}
    other_labels: Counter[str] = Counter()
    for moment in read_moments(path):
        if (shows := moment.shows(name, if_empty=True)) is None:
            continue
        if not shows and moment.answer is None:
            other_labels[moment.label] += 1
        try:
            if ref := _numbered_ref(library, moment):
                examples[shows].append(library.example(ref))
            else:
                log.warning("%s", moment.row.error("nobody was found at x and y; it is left out"))
        except Error as error:
            raise moment.row.error(str(error)) from None
    if other_labels:
        listed = ", ".join(f"{label!r} ({rows})" for label, rows in other_labels.most_common(20))
        log.warning("Rows with these labels are counterexamples of %s: %s", name, listed)
    return examples[True], examples[False]


def _numbered_ref(library: Library, moment: LabelledMoment) -> Ref | None:
    """Return a row's REF, with the number of the person at its neck if it marks one; None if nobody is."""
    if moment.ref.numbers or not moment.neck:
        return moment.ref
    people = library.people(moment.ref.path, moment.ref.middle)
    near = moment.near_neck([person.pose.at("neck")[0] for person in people])
    return replace(moment.ref, numbers=(people[near[0]].number,)) if near else None
