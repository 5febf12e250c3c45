"""What users answered in audits, and the reports of finished ones. No classifier ever learns from these."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from posesearch.db.store import Store

Answer = Literal["right", "wrong", "unsure"]


class FrameKey(NamedTuple):
    """One person in one frame, wherever the file lies and whatever ids indexing gave their track."""

    digest: str
    time: float  # to the millisecond
    x: float  # of the neck, to the pixel
    y: float


class StoredAudits:
    """The `audit_answers` and `audit_reports` tables, both by a classifier's name."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def answers(self, classifier: str) -> dict[FrameKey, Answer]:
        """Return every answer that was given about a classifier's pose."""
        sql = "SELECT digest, time, x, y, answer FROM audit_answers WHERE classifier = ?"
        return {FrameKey(*key): answer for *key, answer in self._store.rows(sql, [classifier])}

    def answer(self, classifier: str, answers: Iterable[tuple[FrameKey, Answer | None]]) -> None:
        """Store some answers in one transaction. None takes one back."""
        with self._store.writing() as db:
            for key, answer in answers:
                if answer:
                    self._store.insert("audit_answers", classifier=classifier, **key._asdict(), answer=answer)
                else:
                    same = "(classifier, digest, time, x, y) = (?, ?, ?, ?, ?)"
                    db.execute(f"DELETE FROM audit_answers WHERE {same}", [classifier, *key])

    def reports(self, classifier: str) -> dict[str, dict[str, Any]]:
        """Return a classifier's finished reports by their sample's fingerprint, the latest last."""
        sql = "SELECT sample, report FROM audit_reports WHERE classifier = ? ORDER BY rowid"
        return {row["sample"]: json.loads(row["report"]) for row in self._store.rows(sql, [classifier])}

    def add_report(self, classifier: str, sample: str, report: dict[str, Any]) -> None:
        """Store the report of a finished audit, in place of any other for the same sample."""
        self._store.insert("audit_reports", classifier=classifier, sample=sample, report=json.dumps(report))

    def remove(self, classifier: str) -> None:
        """Forget a classifier's answers and reports."""
        with self._store.writing() as db:
            for table in ("audit_answers", "audit_reports"):
                db.table(table).delete_where("classifier = ?", [classifier])
