"""How far a classifier's count can be trusted: a random sample, the user's answers, and what follows.

Only the answers are stored. The sample is drawn anew from the count as it stands, so the two cannot
disagree. Its seed is the trained classifier: whoever trains again after seeing a sample gets a fresh one,
and no classifier is ever judged on frames that were chosen before it was made.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, get_args

import numpy as np

from posesearch.analysis import sampling
from posesearch.analysis.counts import counted_frames
from posesearch.analysis.intervals import Estimate, Tallies, audit_estimates
from posesearch.analysis.methods import methods_of
from posesearch.db.audits import Answer, FrameKey
from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.estimation import numbered
from posesearch.labels import LabelledMoment, read_moments
from posesearch.pose.person import Person
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.resolve import stored_people
from posesearch.query.resolve.stored_people import people_at
from posesearch.query.spec import AUDIT_SIZES, ClassifierQuery, SearchOptions
from posesearch.refs import AnyRef, as_ref
from posesearch.texts import name_key

ESTIMATES = ("precision", "recall", "share")


@dataclass(frozen=True)
class Question:
    """One person in one frame of the sample.

    Attributes:
        person: Who is to be judged.
        answer: "right" if they show the pose, "wrong" if not, "unsure", or None before they are judged.
        stratum: Its place in the audit's `strata`. Whoever judges should not see it.
        seconds: How long the frame lasts.
        key: What its answer is stored under.
    """

    person: Person
    answer: Answer | None
    stratum: int
    seconds: float
    key: FrameKey


@dataclass(frozen=True, repr=False)
class Audit:
    """A sample of the frames that a count looks at, and what the answers so far say of that count.

    All figures are of the count's own seconds: those in which a person shows the compared limbs.

    Attributes:
        name: The classifier's name.
        sample: The questions, in a random order. Those that are judged in that order are a sample too.
        strata: The groups of frames from which they were drawn.
        methods: What a methods section needs.
        fingerprint: Differs between audits of different counts or samples.
        earlier: The `record` of the latest finished audit of another sample, if there was one.
        unused: How many stored answers are about frames outside this sample.
    """

    name: str
    sample: list[Question]
    strata: list[sampling.Stratum]
    methods: dict[str, Any]
    fingerprint: str
    earlier: dict[str, Any] | None = None
    unused: int = 0

    @property
    def unanswered(self) -> list[Person]:
        """The people who are still to be judged."""
        return [question.person for question in self.sample if question.answer is None]

    @property
    def precision(self) -> Estimate | None:
        """The share of the counted seconds that show the pose. None before every stratum has an answer."""
        return self._estimates["precision"]

    @property
    def recall(self) -> Estimate | None:
        """The share of the pose's seconds that are counted. None also if no answer is "right"."""
        return self._estimates["recall"]

    @property
    def share(self) -> Estimate | None:
        """The corrected rate: the share of the seconds in view that truly show the pose."""
        return self._estimates["share"]

    @cached_property
    def _estimates(self) -> dict[str, Estimate | None]:
        judged = [question for question in self.sample if question.answer in ("right", "wrong")]
        stratum = np.array([question.stratum for question in judged], int)
        right = np.array([question.answer == "right" for question in judged])
        seconds = np.array([question.seconds for question in judged])

        def by_stratum(weights: Any) -> Any:
            return np.bincount(stratum, weights, len(self.strata))

        if not by_stratum(None).all():
            return dict.fromkeys(ESTIMATES)
        tallies = Tallies(
            counted=np.array([each.counted for each in self.strata]),
            frames=np.array([each.frames for each in self.strata]),
            seconds=np.array([each.seconds for each in self.strata]),
            judged=by_stratum(None),
            right=by_stratum(right).astype(int),
            judged_seconds=by_stratum(seconds),
            right_seconds=by_stratum(seconds * right),
        )
        return audit_estimates(tallies)

    def record(self) -> dict[str, Any]:
        """Return the report as `audit --format json` prints it."""
        answers = [question.answer for question in self.sample]
        seconds = sum(stratum.seconds for stratum in self.strata if stratum.counted)
        in_view = sum(stratum.seconds for stratum in self.strata)
        estimates = {
            name: estimate and {part: round(value, 6) for part, value in estimate._asdict().items()}
            for name, estimate in self._estimates.items()
        }
        return {
            "name": self.name,
            "frames": sum(stratum.frames for stratum in self.strata),
            "sample": len(answers),
            "judged": len(answers) - answers.count(None),
            "unsure": answers.count("unsure"),
            "seconds": round(seconds, 2),
            "in_view": round(in_view, 2),
            "counted_share": round(seconds / in_view, 6),
            **estimates,
            "methods": self.methods,
        }

    def __repr__(self) -> str:
        return f"Audit({self.record()})"


def audit(catalog: Catalog, classifier: Classifier, options: SearchOptions, size: int, seed: int) -> Audit:
    """Draw the sample for a classifier's count, and give it the stored answers.

    Raises:
        Error: The size is out of range, an option does not suit a count, or nobody is in view.
    """
    if not isinstance(size, Integral) or size not in AUDIT_SIZES:
        raise Error(f"a sample of {size} will not do; give from {AUDIT_SIZES[0]} to {AUDIT_SIZES[-1]} frames")
    query, salt = ClassifierQuery(classifier), _salt(classifier, seed)
    digests = dict(map(tuple, catalog.store.rows("SELECT id, digest FROM files")))
    strata = sampling.draw(counted_frames(catalog, query, options), digests, size, salt)
    if not strata:
        raise Error(f"nobody in these films shows the limbs that {classifier.name!r} compares; add others")
    methods = methods_of(catalog, query, options) | ({"seed": seed} if seed else {})
    outline = [(stratum.frames, len(stratum.drawn)) for stratum in strata]
    fingerprint = hashlib.sha256(salt + repr((methods, outline)).encode()).hexdigest()
    return _answered(
        catalog, Audit(classifier.name, _questions(catalog, strata), strata, methods, fingerprint)
    )


def _answered(catalog: Catalog, drawn: Audit) -> Audit:
    """Return an audit with the stored answers, and store its report if it is finished."""
    answers, reports = catalog.audits.answers(drawn.name), catalog.audits.reports(drawn.name)
    sample = [replace(question, answer=answers.get(question.key)) for question in drawn.sample]
    stored = reports.pop(drawn.fingerprint, {})
    unused = len(answers) - sum(question.answer is not None for question in sample)
    found = replace(drawn, sample=sample, earlier=next(reversed(reports.values()), None), unused=unused)
    if not found.unanswered and stored | found.record() != stored:
        with suppress(Error):  # a library that cannot be written can still be audited
            report = found.record() | {"date": str(date.today())}
            catalog.audits.add_report(found.name, found.fingerprint, report)
    return found


def _salt(classifier: Classifier, seed: int) -> bytes:
    """Return a digest of the seed and of all that the classifier has learnt."""
    digest = hashlib.sha256(repr((seed, len(classifier.verdicts))).encode())
    for _, array in sorted(classifier.packed()[1].items()):
        digest.update(np.asarray(array).tobytes())
    return digest.digest()


def _questions(catalog: Catalog, strata: Sequence[sampling.Stratum]) -> list[Question]:
    drawn = np.concatenate([stratum.drawn for stratum in strata])
    stratum_of = np.repeat(np.arange(len(strata)), [len(stratum.drawn) for stratum in strata])
    # The keys' last digits are as random as their first, but say nothing of a frame's stratum.
    order = np.argsort(drawn["key"].view(np.uint64) % 2**20, kind="stable")
    drawn, stratum_of = drawn[order], stratum_of[order]
    files = catalog.files.by_id(drawn["file"].tolist())
    people = people_at(catalog.store, files, drawn["file"], drawn["time"], drawn["track"])
    return [
        Question(person, None, stratum, seconds, frame_key(person))
        for found, stratum, seconds in zip(
            people, stratum_of.tolist(), drawn["seconds"].tolist(), strict=True
        )
        for person in found
    ]


def frame_key(person: Person) -> FrameKey:
    """Return what an answer about a stored person is stored under. Raise `Error` for anybody else."""
    if person.content is None:
        raise Error(f"{person.ref or 'this pose'} is not from the library; judge the people of the sample")
    x, y = np.rint(person.pose.at("neck")[0]).tolist()
    return FrameKey(person.content.digest, round(person.time or 0.0, 3), x, y)


def judge(catalog: Catalog, drawn: Audit, answers: Mapping[Any, Answer | None]) -> Audit:
    """Store answers about stored people or their REFs, all or none, and return the audit with them."""
    catalog.classifiers.load(drawn.name)  # it refuses a classifier that has been removed since
    if unknown := [answer for answer in answers.values() if answer not in (*get_args(Answer), None)]:
        raise Error(f'{unknown[0]!r} is no answer; give "right", "wrong" or "unsure"')
    keyed = [(frame_key(_person(catalog, who)), answer) for who, answer in answers.items()]
    catalog.audits.answer(drawn.name, keyed)
    return _answered(catalog, drawn)


def _person(catalog: Catalog, who: Person | AnyRef) -> Person:
    if isinstance(who, Person):
        return who
    ref = as_ref(who)
    if len(ref.numbers) != 1 or ref.end is not None:
        raise Error(f"{ref} is not one person in one frame; keep the REF as the sample gave it")
    return numbered(ref, stored_people(catalog, ref.path, ref.start))[0]


def read_answers(catalog: Catalog, name: str, path: Path) -> dict[Person, Answer]:
    """Read the filled rows of a sample's table.

    Raises:
        Error: The table is faulty, has no answers, or names somebody who is not in the library.
    """
    answers: dict[FrameKey, tuple[Person, Answer]] = {}
    for moment in read_moments(path):
        if (answer := _answer(moment, name)) is None:
            continue
        try:
            person = _person(catalog, moment.ref)
        except Error as error:
            raise moment.row.error(str(error)) from None
        if answers.setdefault(frame_key(person), (person, answer))[1] != answer:
            raise moment.row.error(f"an earlier row has another verdict for {moment.ref}; keep one")
    if not answers:
        raise Error(f"{path} has no answers; write right, wrong or unsure in its column `verdict`")
    return dict(answers.values())


def _answer(moment: LabelledMoment, name: str) -> Answer | None:
    """Return the verdict in a table's row, or None if it is blank.

    An unknown word is refused: to take a typing error for "wrong" would bend the result.
    """
    word = name_key(moment.label)
    if moment.ambiguous:
        return "unsure"
    if not word:
        return None
    if word != name_key(name) and moment.answer is None:
        raise moment.row.error(f"the verdict is {moment.label!r}; write right, wrong or unsure")
    return "right" if moment.shows(name) else "wrong"
