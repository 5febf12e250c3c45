"""Verdicts as rows of a table, to correct in a spreadsheet or to take to another library."""

import base64
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.labels import LabelledMoment, read_moments
from posesearch.pose.descriptors import DEFAULT
from posesearch.pose.named import FARTHEST
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import POINTS
from posesearch.query.classifiers import learning
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.classifiers.examples import report_other_labels, row_frames
from posesearch.query.classifiers.extents import with_extents
from posesearch.query.classifiers.verdicts import Verdict, pins_of
from posesearch.query.resolve.stored_people import people_at
from posesearch.refs import Ref

NO_FILE = "(no file)"  # stands in the column `ref` for a pose that comes from no picture
POSES_PREFIX = "poses:"  # then the (N, 37, 4) points as little-endian float32, in base64
SETTINGS = ("descriptor", "parts", "mirror", "detector", "sample", "seed")
SWITCHES = {"on": True, "off": False}
COLUMNS = ("given_as", "digest", "poses", *SETTINGS)  # besides those of any table of labelled moments


def verdict_records(catalog: Catalog, classifier: Classifier) -> list[dict[str, Any]]:
    """Return a row for each verdict. The rows hold all that is needed to train the classifier again."""
    verdicts, training_set = classifier.verdicts, classifier.training_set
    pins = pins_of(catalog, verdicts)
    files = catalog.files.by_id(pins.known["file"].tolist())
    rows = np.flatnonzero(pins.tracks)
    found = people_at(
        catalog.store, files, pins.known["file"][rows], pins.known["time"][rows], pins.tracks[rows]
    )
    refs = {row: people[0].ref for row, people in zip(rows.tolist(), found, strict=True) if people}
    settings = {name: getattr(training_set, name) for name in SETTINGS}
    settings |= {name: "on" if value else "off" for name, value in settings.items() if type(value) is bool}
    records = []
    for row, verdict in enumerate(verdicts):
        file = files.get(pins.known["file"][row])
        place = replace(verdict, path=file.path) if file else verdict
        (x, y), size = verdict.pose.at("neck")[0].tolist(), float(verdict.pose.torso_length[0])
        record = {
            "ref": refs.get(row) or (place.where if place.path else NO_FILE),
            "verdict": "right" if verdict.right else "wrong",
            "given_as": "mark" if verdict.marked else "example",
            "start": round(verdict.start, 4),
            "end": round(verdict.end, 4),
            **{name: round(value, 1) for name, value in {"x": x, "y": y, "size": size}.items()},
            "digest": file.digest if file else verdict.digest,
        }
        poses = POSES_PREFIX + base64.urlsafe_b64encode(verdict.poses.points.astype("<f4").tobytes()).decode()
        records.append(record | settings | {"poses": poses})
    return records


def read_verdicts(catalog: Catalog, name: str, path: Path) -> None:
    """Add a table's verdicts to a classifier, which is made from them if the library has none of that name.

    A row with no verdict is left out. One that `verdict_records` wrote needs no footage.

    Raises:
        Error: The table is faulty or holds no verdict, or a row's person cannot be found.
    """
    moments = [each for each in read_moments(path, COLUMNS) if each.shows(name) is not None]
    if not moments:
        raise Error(f"{path} holds no verdict; write right or wrong in a column named verdict")
    report_other_labels(moments, name)
    verdicts = [verdict for moment in moments if (verdict := _verdict(catalog, moment, name))]
    if name in catalog.classifiers.names():
        judged = learning.judged_by(learning.load(catalog, name))
        learning.add_verdicts(catalog, name, with_extents(catalog, verdicts, judged))
        return
    row = next((each.row for each in moments if each.row.text("descriptor")), moments[0].row)
    mirror, sample = (SWITCHES.get((row.text(column) or "").lower()) for column in ("mirror", "sample"))
    empty = learning.settings(
        row.text("descriptor"),
        row.text("parts"),
        mirror,
        sample is not False or all(verdict.right for verdict in verdicts),
        abs(int(row.number("seed") or 0)),
        row.text("detector"),
    )
    learning.train(catalog, name, empty, verdicts, save=True)


def _verdict(catalog: Catalog, moment: LabelledMoment, name: str) -> Verdict | None:
    row, right = moment.row, bool(moment.shows(name))
    marked = (row.text("given_as") or "").lower() != "example"
    if (text := row.text("poses")) is None:
        if (frames := row_frames(catalog, moment)) is None:
            return None
        return replace(learning.verdicts_on(catalog, [frames], [], DEFAULT, marked)[0], right=right)
    try:
        table = np.frombuffer(base64.urlsafe_b64decode(text[len(POSES_PREFIX) :]), "<f4").reshape(
            -1, len(POINTS), 4
        )
    except ValueError:
        table = np.zeros((0, 0, 0), np.float32)
    if not len(table) or not (np.abs(table) < FARTHEST).all():
        raise row.error("its poses are cut off or damaged; empty that cell to take them from the film")
    ref: Ref = moment.ref
    time = ref.middle or 0.0
    start, end = min(row.time("start") or 0.0, time), max(row.time("end") or 0.0, time)
    path = None if row.text("file") == NO_FILE else ref.path
    return Verdict(
        right, Poses(table), (row.text("digest") or "").lower() or None, path, time, start, end, marked
    )
