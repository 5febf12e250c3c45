"""People with annotated joints beside an estimator's poses of them, for training and judging `limbs`.

A data folder holds `flic/`, `lsp/` and `coco/`, each with `images/` and a COCO `keypoints.json`, and
`buffy/`, which is Buffy Stickmen. docs/evaluation.md says where to get them.
"""

import csv
import re
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

import posesearch
from posesearch.pose.formats.annotations import read_annotations
from posesearch.pose.poses import Poses

DATA_SETS = ("flic", "buffy", "lsp", "coco")
NECK_TOLERANCE = 0.35  # torso lengths between an estimated and an annotated neck


@dataclass(frozen=True)
class Annotated:
    """One row for each annotated person."""

    truth: Poses
    estimates: Poses  # meaningless where not `found`
    found: np.ndarray
    source: np.ndarray  # the data set
    film: np.ndarray  # or episode; every other picture is a film of its own
    label: np.ndarray  # from the data set's poses.csv, or ""

    def __getitem__(self, rows: np.ndarray) -> "Annotated":
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})


def estimates_of(folder: Path, estimator: str, cache: Path) -> tuple[np.ndarray, Poses]:
    """Return everybody whom an estimator finds in a data set, with their pictures. They are cached."""
    file = cache / f"{Path(estimator).name}-{folder.name}.npz"
    if not file.exists():
        pictures = sorted((folder / "images").rglob("*.jpg"))
        found = [(p, person) for p in pictures for person in posesearch.estimate(p, estimator=estimator)]
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(
            file,
            files=[picture.relative_to(folder).as_posix() for picture, _ in found],
            points=Poses.join([person.pose for _, person in found]).points,
        )
    with np.load(file) as arrays:
        return arrays["files"], Poses(arrays["points"])


def _film(picture: str) -> str:
    film = re.search(r"([^/]+)-\d{8}\.jpg$", picture) or re.search(r"(buffy_s5e\d)", picture)
    return film[1] if film else picture


def _labels(folder: Path) -> dict[str, list[tuple[complex, str]]]:
    """Return each picture's labelled necks."""
    labels: dict[str, list[tuple[complex, str]]] = {}
    if (folder / "poses.csv").exists():
        for row in csv.DictReader((folder / "poses.csv").read_text("utf-8").splitlines()):
            labels.setdefault(row["file"], []).append(
                (complex(float(row["x"]), float(row["y"])), row["label"])
            )
    return labels


def read_annotated(data: Path, estimator: str, cache: Path) -> Annotated:
    """Pair each annotated person of all data sets with the estimate whose neck is nearest."""
    rows = []
    for folder in (data.resolve() / name for name in DATA_SETS):
        files, everybody = estimates_of(folder, estimator, cache)
        labels = _labels(folder)
        for annotations in sorted([*folder.glob("keypoints.json"), *folder.glob("data/*_sticks.txt")]):
            for path, people in read_annotations(annotations).items():
                picture = path.relative_to(folder).as_posix()
                there = everybody[files == picture]
                for truth in (people[[row]] for row in range(len(people))):
                    gaps = np.linalg.norm(there.at("neck") - truth.at("neck"), axis=1) / truth.torso_length
                    found = gaps.min(initial=np.inf) < NECK_TOLERANCE
                    neck = complex(*truth.at("neck")[0])
                    _, label = min(labels.get(picture, [(neck, "")]), key=lambda row: abs(row[0] - neck))
                    estimate = there[[gaps.argmin()]] if found else truth
                    rows.append((truth, estimate, found, folder.name, _film(picture), label))
    truths, estimates, *columns = zip(*rows, strict=True)
    return Annotated(Poses.join(truths), Poses.join(estimates), *map(np.array, columns))
