"""From the people, REFs and tables that a user names to the frames that they stand for."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.estimation import PoseSequence
from posesearch.labels import LabelledMoment, read_moments
from posesearch.pose.person import Person
from posesearch.query import resolve
from posesearch.query.results import Hit
from posesearch.refs import AnyPath, AnyRef, as_ref, resolve_path

Example = Person | Hit | PoseSequence | AnyRef

FRAMES_AN_EXAMPLE = 12  # of a range, evenly spaced

log = logging.getLogger(__name__)


def example_frames(catalog: Catalog, example: Example) -> PoseSequence:
    """Return the frames that an example stands for: one, or for a range those of that person's track."""
    example = example.person if isinstance(example, Hit) else example
    if isinstance(example, PoseSequence | Person):
        return example if isinstance(example, PoseSequence) else PoseSequence.of(example)
    ref = as_ref(example)
    person = resolve.person_in(catalog, ref)
    if ref.start is None or ref.end is None:
        return PoseSequence.of(person)
    return resolve.sequence_of(catalog, person, ref.start, ref.end)


def frames_of_each(catalog: Catalog, examples: Iterable[Example]) -> list[PoseSequence]:
    """Return `example_frames` for each of a list of examples."""
    if isinstance(examples, str) or not isinstance(examples, Iterable):
        raise Error("examples come as a list; put brackets around a single one")
    return [example_frames(catalog, example) for example in examples]


def gather(
    catalog: Catalog, name: str, right: Iterable[Example], wrong: Iterable[Example], table: AnyPath | None
) -> tuple[list[PoseSequence], list[PoseSequence]]:
    """Return the frames of the given examples and counterexamples, followed by those of a table."""
    more_right, more_wrong = read_examples(catalog, resolve_path(Path(table)), name) if table else ([], [])
    return frames_of_each(catalog, right) + more_right, frames_of_each(catalog, wrong) + more_wrong


def read_examples(catalog: Catalog, path: Path, name: str) -> tuple[list[PoseSequence], list[PoseSequence]]:
    """Read the examples and the counterexamples of a pose from a table.

    A row is an example if its label is empty, a yes or the pose's name, and is left out if that has a
    question mark. Any other label makes a counterexample; those that are no plain no are logged.

    Raises:
        Error: The table is faulty, or a row's person cannot be found.
    """
    examples: dict[bool, list[PoseSequence]] = {True: [], False: []}
    moments = read_moments(path)
    for moment in moments:
        shows = moment.shows(name, if_empty=True)
        if shows is not None and (frames := row_frames(catalog, moment)):
            examples[shows].append(frames)
    report_other_labels(moments, name)
    return examples[True], examples[False]


def report_other_labels(moments: list[LabelledMoment], name: str) -> None:
    """Log the labels that count against a pose without being a plain no, as a misspelling would."""
    labels = Counter(each.label for each in moments if each.answer is None and each.shows(name) is False)
    if labels:
        listed = ", ".join(f"{label!r} ({rows})" for label, rows in labels.most_common(20))
        log.warning("Rows with these labels are counterexamples of %s: %s", name, listed)


def row_frames(catalog: Catalog, moment: LabelledMoment) -> PoseSequence | None:
    """Return the frames that a table's row stands for, or None if nobody is at the neck that it marks."""
    ref = moment.ref
    try:
        if moment.neck and not ref.numbers:
            people = resolve.people_in(catalog, ref)
            if not (near := moment.near_neck([person.pose.at("neck")[0] for person in people])):
                log.warning("%s", moment.row.error("nobody was found at x and y; it is left out"))
                return None
            ref = replace(ref, numbers=(people[near[0]].number,))
        return example_frames(catalog, ref)
    except Error as error:
        raise moment.row.error(str(error)) from None
